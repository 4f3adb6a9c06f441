/* Checking the command's arguments against a kernel's parameters. */
#ifndef POLYFAT_TOOLS_HARNESS_ARG_CHECK_H
#define POLYFAT_TOOLS_HARNESS_ARG_CHECK_H

#include "tools/polyfat/harness/kernel_args.h"

/* Goes further than a launch can, since it knows the arguments' types. Heeds --no-type-check. */
pfat_status check_kernel_args(const invocation *call, const kernel_args *args, const pfat_kernel *kernel);

#endif
