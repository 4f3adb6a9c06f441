/* What `polyfat cc` adds to the host code of a .cu file: its fatbin, and the functions that clang calls to
 * register and launch its kernels. Include polyfat/kernel.h, not this file.
 *
 * clang's names for those are the HIP runtime's, which may be in the process too. So they are static here. */
#ifndef POLYFAT_KERNEL_HOST_PASS_H
#define POLYFAT_KERNEL_HOST_PASS_H

#include "../cudart.h"

/* The build names the file of the fatbin. Relocatable code stays out of the program: the link makes one
 * fatbin of all that it finds. */
#ifdef PFAT_FATBIN_IS_RELOCATABLE
__asm(".pushsection " PFAT_CUDART_RELOCATABLE_SECTION ", \"e\"\n"
      ".incbin \"" PFAT_FATBIN_FILE "\"\n"
      ".popsection");
#define PFAT_FATBIN_SYMBOL PFAT_CUDART_LINKED_SYMBOL
#else
__asm(".pushsection .polyfat.cc, \"a\"\n"
      ".balign 64\n"
      "pfat_fatbin_here: .incbin \"" PFAT_FATBIN_FILE "\"\n"
      ".Lpfat_fatbin_end:\n"
      ".section .rodata\n"
      ".balign 8\n"
      "pfat_fatbin_here_size: .dc.a .Lpfat_fatbin_end - pfat_fatbin_here\n"
      ".popsection");
#define PFAT_FATBIN_SYMBOL "pfat_fatbin_here"
#endif

/* clang registers the kernels after the file's constructors have run, which may use them. So they are
 * registered before as well. */
__asm(".pushsection .init_array.00101, \"aw\"\n"
      ".balign 8\n"
      ".dc.a __hip_module_ctor\n"
      ".popsection");

#define PFAT_CALLED_BY_CLANG(result, name, ...)                                                              \
    __attribute__((used)) static result name(__VA_ARGS__) __asm(#name);                                      \
    static result name(__VA_ARGS__)

PFAT_CALLED_BY_CLANG(cudaError_t, hipLaunchKernel, const void *kernel, dim3 grid, dim3 block,
                     void **arguments, size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

namespace pfat_detail {

extern __attribute__((visibility("hidden"))) const unsigned char fatbin[] __asm(PFAT_FATBIN_SYMBOL);
extern __attribute__((visibility("hidden"))) const size_t fatbin_size __asm(PFAT_FATBIN_SYMBOL "_size");

/* Without a kernel or a variable, clang would make no __hip_module_ctor. */
__attribute__((used)) static __device__ char ensures_registration;

PFAT_CALLED_BY_CLANG(const void *, __hipRegisterFatBinary, void *) {
    pfat_cudart_register_fatbin(fatbin, fatbin_size, PFAT_CUDA_ARCH);
    return fatbin;
}

PFAT_CALLED_BY_CLANG(void, __hipUnregisterFatBinary, void *) {
    pfat_cudart_unregister_fatbin(fatbin);
}

PFAT_CALLED_BY_CLANG(int, __hipRegisterFunction, void *, void *kernel, char *name, char *, int, void *,
                     void *, void *, void *, int *) {
    pfat_cudart_register_symbol(fatbin, kernel, name);
    return 0;
}

PFAT_CALLED_BY_CLANG(void, __hipRegisterVar, void *, void *variable, char *name, char *, int, size_t, int,
                     int) {
    pfat_cudart_register_symbol(fatbin, variable, name);
}

PFAT_CALLED_BY_CLANG(void, __hipRegisterManagedVar, void *, void **pointer, void *initial, char *name,
                     size_t size, int) {
    pfat_cudart_register_managed(fatbin, pointer, initial, size, name);
}

PFAT_CALLED_BY_CLANG(int, __hipPopCallConfiguration, dim3 *grid, dim3 *block, size_t *shared_bytes,
                     cudaStream_t *stream) {
    pfat_cudart_pop_launch(grid, block, shared_bytes, stream);
    return 0;
}

} // namespace pfat_detail

#undef PFAT_CALLED_BY_CLANG
#undef PFAT_FATBIN_SYMBOL

#endif
