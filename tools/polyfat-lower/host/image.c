#include "image.h"

#include "common/host_image.h"
#include "common/prefix.h"
#include "compilers/math_libraries.h"
#include "tools/polyfat-lower/fail.h"
#include "tools/polyfat-lower/programs.h"

#include <limits.h>
#include <llvm-c/Core.h>
#include <string.h>

pf_buffer host_image(LLVMModuleRef module, const char *target, host_options options) {
    if (!pf_starts_with(LLVMGetTarget(module), "nvptx64"))
        lower_fail("the bitcode is for %s; for the CPU, compile the source with polyfat build",
                   LLVMGetTarget(module));
    char library[PATH_MAX];
    libclc_path(PF_LIBCLC_NVPTX, library);
    options.target = pf_host_target_find(target);
    options.math_library = library;

    LLVMMemoryBufferRef object = host_compile(module, &options);
    pf_buffer linked =
        link_host_image(LLVMGetBufferStart(object), LLVMGetBufferSize(object), HOST_TABLE_SYMBOL);
    const Elf64_Word mark = PF_HOST_MARK | PF_HOST_VERSION;
    if (linked.size >= sizeof(Elf64_Ehdr))
        memcpy(linked.data + offsetof(Elf64_Ehdr, e_flags), &mark, sizeof mark);
    pf_host_image checked;
    lower_check(pf_host_image_open(linked.data, linked.size, &checked));
    return linked;
}
