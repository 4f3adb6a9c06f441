#include "compilers/clang/dialect.h"

#include "common/util.h"
#include "compilers/math_libraries.h"

#include <stdio.h>
#include <string.h>

void pf_clang_add_dialect_flags(const pf_source_job *job, pf_words *command) {
    if (job->options->dialect == PFAT_DIALECT_PORTABLE) { /* where a program's own cuda_fp16.h comes first */
        pf_words_add(command, "-isystem%s/polyfat/cuda", job->tools->headers);
        return;
    }
    pf_words_add(command, "-I%s/polyfat/cuda", job->tools->headers);
    /* Programs reinterpret memory, fall off the end of functions, and shuffle variables that only one lane
     * has set. nvcc takes no advantage of that, and clang would. */
    PF_WORDS_ADD(command, "-DPFAT_CUDA_DIALECT", "-fno-strict-aliasing", "-fno-strict-return",
                 "-Xclang=-no-enable-noundef-analysis");
    /* From release 18, clang mangles some templates in a way that nvcc does not, and the demangler cannot
     * read. */
    PF_WORDS_ADD(command, "-fclang-abi-compat=17");
    /* The headers use some of C++17, which clang takes in C++14 too. */
    PF_WORDS_ADD(command, "-Wno-c++17-extensions");
}

static void add_library(pf_words *command, const char *path) {
    pf_words_add_list(command, "-Xclang=", (const char *const[]){"-mlink-builtin-bitcode", path, NULL});
}

static void add_libclc(pf_words *command, const char *name) {
    char path[PATH_MAX];
    if (pf_locate_libclc(name, path))
        add_library(command, path);
    else
        PF_WORDS_ADD(command, "-DPFAT_MATH_MISSING");
}

static bool add_rocm_library(pf_words *command, const char *name, const char *variant) {
    char file[2 * PFAT_TARGET_SIZE];
    char path[PATH_MAX];
    (void)snprintf(file, sizeof file, "%s%s.bc", name, variant);
    const bool found = pf_locate_rocm_library(file, path);
    if (found)
        add_library(command, path);
    return found;
}

/* Each oclc_ file defines one setting of ocml and ockl. A release of ROCm has only those that it reads. */
static bool add_rocm_libraries(const pf_target *target, pf_words *command) {
    if (!add_rocm_library(command, "ocml", ""))
        return false;
    const char *version = target->processor + strlen("gfx");
    const bool wave64 = *version != '1';
    add_rocm_library(command, "ockl", "");
    add_rocm_library(command, "oclc_finite_only_", "off");
    add_rocm_library(command, "oclc_unsafe_math_", "off");
    add_rocm_library(command, "oclc_daz_opt_", "off");
    add_rocm_library(command, "oclc_correctly_rounded_sqrt_", "on");
    add_rocm_library(command, "oclc_wavefrontsize64_", wave64 ? "on" : "off");
    add_rocm_library(command, "oclc_abi_version_", pf_target_is_generic(target) ? "600" : "500");
    if (!add_rocm_library(command, "oclc_isa_version_", version)) /* a processor newer than the libraries */
        add_rocm_library(command, "oclc_isa_version_", wave64 ? "942" : "1200");
    return true;
}

/* Only floats become approximate, as with nvcc. clang's own switches would take doubles too. */
static void add_fast_math(pf_target_class class, pf_words *command) {
    PF_WORDS_ADD(command, "-DPFAT_FAST_MATH", "-fgpu-flush-denormals-to-zero");
    if (class == PF_TARGET_COMPUTE)
        PF_WORDS_ADD(command, "-mllvm", "-nvptx-prec-divf32=0", "-mllvm", "-nvptx-prec-sqrtf32=0");
    else if (class == PF_TARGET_GFX || class == PF_TARGET_AMDGCNSPIRV || class == PF_TARGET_SPIRV64)
        PF_WORDS_ADD(command, "-Xclang=-fno-hip-fp32-correctly-rounded-divide-sqrt");
}

/* For the other targets, the library is linked later: by polyfat-lower, or by the driver. */
void pf_clang_add_math_flags(const pf_source_job *job, pf_words *command) {
    const pf_target_class class = job->target.class;
    char path[PATH_MAX];
    if (job->options->flags & PFAT_COMPILE_FAST_MATH)
        add_fast_math(class, command);
    if (class == PF_TARGET_COMPUTE && pf_locate_libdevice(path)) {
        PF_WORDS_ADD(command, "-DPFAT_MATH_LIBDEVICE");
        add_library(command, path);
    } else if (class == PF_TARGET_COMPUTE) {
        add_libclc(command, PF_LIBCLC_NVPTX);
    } else if (class == PF_TARGET_AMDGCNSPIRV ||
               (class == PF_TARGET_GFX && add_rocm_libraries(&job->target, command))) {
        PF_WORDS_ADD(command, "-DPFAT_MATH_OCML");
    } else if (class == PF_TARGET_GFX) {
        add_libclc(command, PF_LIBCLC_AMDGCN);
    }
}

void pf_clang_explain(pf_source_job *job) {
    static const struct {
        const char *signs[3];
        const char *note;
    } features[] = {
        {{"<inline asm>", "' in asm", "for constraint '"}, "inline PTX is supported only on NVIDIA"},
        {{"'thrust/", "/thrust/"}, "Thrust is supported only with nvcc"},
        {{"'cub/", "/cub/"}, "CUB is supported only with nvcc"},
        {{"'cuda/", "/cuda/std/"}, "libcu++ is supported only with nvcc"},
        {{"reference to __global__ function", "device-side kernel", "kernel launch from __device__"},
         "dynamic parallelism is not supported"},
        {{"symbol: __ockl_"},
         "printf and the grid's barrier need ROCm's device libraries. " PF_ROCM_LIBRARIES_REMEDY},
    };
    for (size_t i = 0; i < PF_COUNT(features); i++) {
        bool seen = false;
        for (size_t sign = 0; sign < PF_COUNT(features[i].signs) && features[i].signs[sign]; sign++)
            seen |= strstr(pf_buffer_text(&job->log), features[i].signs[sign]) != NULL;
        if (seen)
            pf_buffer_printf(&job->log, "note: %s\n", features[i].note);
    }
}
