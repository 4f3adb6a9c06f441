/* Messages for a runtime's log callback, or for stderr. */
#ifndef POLYFAT_COMMON_LOG_H
#define POLYFAT_COMMON_LOG_H

#include "common/error.h"

#include <polyfat.h>

/* `settings` are a runtime's options with the defaults applied. Leaves pfat_last_error() and errno alone. */
void pf_log(const pfat_runtime_options *settings, pfat_log_level level, const char *format, ...) PF_PRINTF(3);

/* "off", "error", "warning", "info" or "debug". */
const char *pf_log_level_name(pfat_log_level level);

#endif
