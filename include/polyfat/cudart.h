/* How the objects that `polyfat cc` makes hand their kernels to libpolyfat-cudart. Programs have no use for
 * this header: they include cuda_runtime.h. Registering anything twice does nothing. */
#ifndef POLYFAT_CUDART_H
#define POLYFAT_CUDART_H

#include "cuda/cuda_runtime_api.h"

/* With -rdc: the section of an object that holds its device code, and the fatbin that the link makes. */
#define PFAT_CUDART_RELOCATABLE_SECTION ".polyfat_relocatable"
#define PFAT_CUDART_LINKED_SYMBOL "pfat_linked_fatbin"

/* The bytes must last until they are unregistered. `cuda_arch` is __CUDA_ARCH__ in the code that is not for
 * NVIDIA. */
PFAT_CUDART_API void pfat_cudart_register_fatbin(const void *fatbin, size_t size, int cuda_arch);
PFAT_CUDART_API void pfat_cudart_unregister_fatbin(const void *fatbin);

/* `address` is what stands for the kernel or the variable in host code, and `name` is its symbol. */
PFAT_CUDART_API void pfat_cudart_register_symbol(const void *fatbin, const void *address, const char *name);

/* Loads the variable at once, and sets the pointer through which host code reaches it. With no device, that
 * is `initial`. */
PFAT_CUDART_API void pfat_cudart_register_managed(const void *fatbin, void **pointer, void *initial,
                                                  size_t size, const char *name);

/* What stands in <<<>>> is pushed before the arguments are evaluated, and popped by the kernel's stub. */
PFAT_CUDART_API unsigned pfat_cudart_push_launch(dim3 grid, dim3 block, size_t shared_bytes,
                                                 cudaStream_t stream);
PFAT_CUDART_API void pfat_cudart_pop_launch(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                            cudaStream_t *stream);

#endif
