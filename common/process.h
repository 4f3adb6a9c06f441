/* What the kernel knows of this process. */
#ifndef POLYFAT_COMMON_PROCESS_H
#define POLYFAT_COMMON_PROCESS_H

#include <stdbool.h>

/* Whether it was forked and has not called exec since. Also true where the system does not say. */
bool pf_process_may_be_a_fork(void);

#endif
