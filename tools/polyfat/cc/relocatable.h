/* The device link of -rdc: one fatbin from the relocatable code in objects and static libraries. */
#ifndef POLYFAT_TOOLS_POLYFAT_CC_RELOCATABLE_H
#define POLYFAT_TOOLS_POLYFAT_CC_RELOCATABLE_H

#include "tools/polyfat/cc/flags.h"

/* `inputs` are those of the host's link, whose -l and -L it follows. It writes an object that holds the
 * fatbin, unless no input has such code, or one has been linked already. */
pfat_status link_device_code(const invocation *call, const cc_flags *flags, const char *const *inputs,
                             const char *scratch, const char *object, bool *out_written);

#endif
