#ifndef POLYFAT_LOWER_HOST_IMAGE_H
#define POLYFAT_LOWER_HOST_IMAGE_H

#include "common/buffer.h"
#include "host.h"

/* Compiles and links a host image, and checks it as the driver will. Sets the options' target and library. */
pf_buffer host_image(LLVMModuleRef module, const char *target, host_options options);

#endif
