#include "compilers/clang/host.h"

#include "common/host_target.h"
#include "common/util.h"
#include "compilers/recipe.h"

/* clang compiles kernels only for GPUs, and NVIDIA's triple lays data out as both CPUs do. polyfat-lower
 * optimises, since it must first see the code as it was written. */
void pf_clang_add_host_flags(const pf_source_job *job, pf_words *command) {
    static const struct {
        const char *name;
        uint32_t any_of;
    } macros[] = {{"X86_64", PF_HOST_X86_64},   {"AVX2", PF_HOST_AVX2},
                  {"AVX512", PF_HOST_AVX512},   {"VNNI", PF_HOST_AVX_VNNI | PF_HOST_AVX512_VNNI},
                  {"AARCH64", PF_HOST_AARCH64}, {"DOTPROD", PF_HOST_DOTPROD}};
    PF_WORDS_ADD(command, "-x", "cuda", "--cuda-path=/nonexistent", "--offload-arch=sm_75",
                 "--cuda-feature=+ptx65", "-ffp-contract=fast-honor-pragmas", "-Xclang=-disable-llvm-passes",
                 "-U__CUDA_ARCH__", "-U__NVPTX__", "-D__POLYFAT_CPU__");
    const uint32_t needs = pf_host_target_find(job->target.processor)->needs;
    for (size_t i = 0; i < PF_COUNT(macros); i++)
        pf_words_add(command, "-DPFAT_CPU_%s=%d", macros[i].name, (needs & macros[i].any_of) != 0);
    /* Lines alone let polyfat-lower say where it refuses something. */
    if (job->options->flags & PFAT_COMPILE_DEBUG)
        PF_WORDS_ADD(command, "-O0", "-g", "-Xclang=-disable-O0-optnone");
    else
        PF_WORDS_ADD(command, "-gline-tables-only");
}

pfat_status pf_clang_lower_for_host(pf_source_job *job, const char *bitcode, const char *output) {
    const uint32_t flags = job->options->flags;
    pf_words command = {0};
    PF_WORDS_ADD(&command, job->tools->lower, "--target", job->target.processor, "-o", output);
    if (flags & PFAT_COMPILE_DEBUG)
        PF_WORDS_ADD(&command, "--debug");
    if (flags & PFAT_COMPILE_CPU_RESUMABLE)
        PF_WORDS_ADD(&command, "--resumable");
    if (flags & PFAT_COMPILE_CPU_REMARKS)
        PF_WORDS_ADD(&command, "--remarks");
    PF_WORDS_ADD(&command, bitcode);
    return pf_job_run(job, &command);
}
