#ifndef POLYFAT_LOWER_HOST_VENDOR_H
#define POLYFAT_LOWER_HOST_VENDOR_H

#include "tools/polyfat-lower/machine.h"

/* The machine through which SPIR-V reaches host_compile. Returns false if `target` is not a CPU's. */
bool host_machine(const char *target, machine *out);

#endif
