/* The recipe for AMD code objects, SPIR-V and host images, and for PTX where there is no nvcc. */
#include "common/file.h"
#include "compilers/clang/dialect.h"
#include "compilers/clang/host.h"
#include "compilers/clang/relocatable.h"
#include "compilers/ptx/negation.h"
#include "compilers/ptx/version.h"
#include "compilers/recipe.h"
#include "compilers/spirv/validate.h"

#include <string.h>

/* 1.3 is the first version with shuffles. */
static const char spirv_triple[] = "--target=spirv64v1.3-unknown-unknown";

/* Vectorising, and replacing a loop by its closed form, make types and intrinsics that SPIR-V lacks. */
static void add_spirv_limits(pf_words *command) {
    PF_WORDS_ADD(command, "-fno-vectorize", "-fno-slp-vectorize", "-mllvm", "-replexitval=never");
}

/* polyfat-lower takes unoptimised bitcode, with lines for its messages. */
static void add_spirv_flags(const pf_source_job *job, pf_words *command) {
    PF_WORDS_ADD(command, "-x", "hip", "--offload=spirv64");
    if (job->tools->lower[0])
        PF_WORDS_ADD(command, "-DPFAT_SPIRV_PREPARED", "-Xclang=-disable-llvm-passes",
                     "-Xclang=-debug-info-kind=line-tables-only");
    else
        add_spirv_limits(command);
}

static void add_ptx_flags(const pf_source_job *job, pf_words *command) {
    char processor[PFAT_TARGET_SIZE];
    pf_target_format(&(pf_target){.class = PF_TARGET_SM, .sm = job->target.sm, .suffix = job->target.suffix},
                     processor);
    /* With no toolkit in sight, clang asks for no PTX version but ours. */
    PF_WORDS_ADD(command, "-x", "cuda", "--cuda-path=/nonexistent", "-ffp-contract=fast-honor-pragmas");
    PF_WORDS_ADD(command, "-mllvm", "-unroll-partial-threshold=200"); /* about as far as nvcc unrolls */
    pf_words_add(command, "--offload-arch=%s", processor);
    pf_words_add(command, "--cuda-feature=+ptx%u", pf_oldest_ptx_version(&job->target));
}

static void add_amd_flags(const pf_source_job *job, pf_words *command) {
    char target[PFAT_TARGET_SIZE];
    pf_target_format(&job->target, target);
    PF_WORDS_ADD(command, "-x", "hip", "--no-gpu-bundle-output");
    pf_words_add(command, "--offload-arch=%s", target);
    if (job->target.class == PF_TARGET_AMDGCNSPIRV)
        PF_WORDS_ADD(command, "-use-spirv-backend");
    else /* generic code needs version 6, which ROCm before 6.3 refuses */
        pf_words_add(command, "-mcode-object-version=%d", pf_target_is_generic(&job->target) ? 6 : 5);
    /* By default clang picks atomic instructions that do nothing on managed or mapped memory. */
    if (!(job->options->flags & PFAT_COMPILE_COARSE_GRAINED_ATOMICS))
        PF_WORDS_ADD(command, "-fatomic-fine-grained-memory", "-fatomic-remote-memory");
    PF_WORDS_ADD(command, "-fatomic-ignore-denormal-mode"); /* CUDA's float atomics flush them too */
    if (job->options->flags & PFAT_COMPILE_DEBUG && job->target.class == PF_TARGET_GFX)
        PF_WORDS_ADD(command, "-gline-tables-only");
}

static void add_cuda_flags(const pf_source_job *job, pf_words *command) {
    /* A compilation unit's ID is a hash of its path, which would make images differ between build folders. */
    PF_WORDS_ADD(command, "-O3", "--offload-device-only", "-nogpulib", "-nogpuinc", "-fuse-cuid=none",
                 "-include", "polyfat/kernel.h", pf_default_standard(job->options->clang_options));
    pf_clang_add_math_flags(job, command);
    if (job->target.class == PF_TARGET_COMPUTE) {
        add_ptx_flags(job, command);
    } else if (job->target.class == PF_TARGET_HOST) {
        pf_clang_add_host_flags(job, command);
    } else if (job->target.class == PF_TARGET_SPIRV64) {
        add_spirv_flags(job, command);
    } else {
        add_amd_flags(job, command);
    }
}

static void add_opencl_flags(const pf_source_job *job, pf_words *command) {
    PF_WORDS_ADD(command, "-x", "cl", "-cl-std=CL3.0", spirv_triple, "-O2");
    add_spirv_limits(command);
    if (job->options->flags & PFAT_COMPILE_FAST_MATH)
        PF_WORDS_ADD(command, "-cl-mad-enable", "-cl-denorms-are-zero");
}

/* Adds all of a compile but its output. `mode` says what to make of the source. */
static void add_compile(const pf_source_job *job, const char *source, const pf_words *mode,
                        pf_words *command) {
    PF_WORDS_ADD(command, job->tools->clang, "-fno-crash-diagnostics");
    if (!pf_is_opencl_name(source))
        pf_clang_add_dialect_flags(job, command);
    pf_job_add_preprocessor_flags(job, command);
    if (pf_is_opencl_name(source))
        add_opencl_flags(job, command);
    else
        add_cuda_flags(job, command);
    pf_words_add_list(command, "", pf_words_list(mode));
    pf_words_add_list(command, "", job->options->clang_options);
    pf_job_add_source(command, source);
    command->pointers.failed |= mode->pointers.failed;
}

/* clang ignores -MD for HIP device code. Its front end can still be asked, but a launcher such as ccache
 * would not know of that file, so behind one it takes a run of its own. */
static pfat_status compile_source(pf_source_job *job, const char *source, const pf_words *mode,
                                  const char *output) {
    const pf_path depfile = pf_job_file(job, "source.d");
    pf_words command = {0};
    pf_words_add_list(&command, "", pf_words_list(&job->tools->launcher));
    add_compile(job, source, mode, &command);
    PF_WORDS_ADD(&command, "-o", output);
    if (job->tools->launcher.count) {
        PF_TRY(pf_job_run(job, &command));
        add_compile(job, source, mode, &command);
        PF_WORDS_ADD(&command, "-w", "-E", "-o", "/dev/null");
    }
    pf_words_add_list(
        &command, "-Xclang=",
        (const char *const[]){"-dependency-file", depfile.text, "-MT", "image", "-sys-header-deps", NULL});
    PF_TRY(pf_job_run(job, &command));
    return pf_job_read_depfile(job, depfile.text);
}

/* Unoptimised, so that the compile which links it sees the code as it was written. A relocatable job gets
 * text. */
static pfat_status compile_to_bitcode(pf_source_job *job, const char *source, const char *bitcode) {
    pf_words mode = {0};
    PF_WORDS_ADD(&mode, job->relocatable ? "-S" : "-c", "-emit-llvm", "-Xclang=-disable-llvm-passes");
    if (!pf_is_opencl_name(source)) /* each defines a variable that is named after this */
        pf_words_add(&mode, "-cuid=%s", job->relocatable ? job->unit_id.text : source);
    if (job->relocatable)
        PF_WORDS_ADD(&mode, "-Xclang=-fgpu-rdc");
    const pfat_status status = compile_source(job, source, &mode, bitcode);
    pf_words_free(&mode);
    return status;
}

static void link_bitcode(pf_words *mode, const char *path) {
    pf_words_add_list(mode, "-Xclang=", (const char *const[]){"-mlink-bitcode-file", path, NULL});
}

/* The objects, and the sources after the first, become bitcode that `mode` links into the first one's
 * compile. */
static pfat_status gather_bitcode(pf_source_job *job, pf_words *mode) {
    for (size_t i = 0; i < job->object_count; i++) {
        const pf_path bitcode = pf_job_file(job, "object%zu.bc", i);
        PF_TRY(pf_scratch_write(bitcode.text, job->objects[i].data, job->objects[i].size));
        link_bitcode(mode, bitcode.text);
    }
    for (size_t i = 1; job->sources[i]; i++) {
        const pf_path bitcode = pf_job_file(job, "source%zu.bc", i);
        PF_TRY(compile_to_bitcode(job, job->sources[i], bitcode.text));
        link_bitcode(mode, bitcode.text);
    }
    return PFAT_OK;
}

/* kernel/language.h gives managed variables this alignment, for want of an attribute. */
static pfat_status mark_managed_variables(pf_buffer *ptx) {
    static const char mark[] = ".global .align 2048 ";
    pf_buffer marked = {0};
    const char *rest = pf_buffer_text(ptx);
    for (const char *found; (found = strstr(rest, mark)); rest = found + strlen(mark))
        pf_buffer_printf(&marked, "%.*s.global .attribute(.managed) .align 2048 ", (int)(found - rest), rest);
    pf_buffer_printf(&marked, "%s", rest);
    pf_buffer_free(ptx);
    *ptx = marked;
    return pf_buffer_status(ptx);
}

static pfat_status translate_to_spirv(pf_source_job *job, const char *bitcode, const char *output) {
    pf_words command = {0};
    if (job->tools->lower[0])
        PF_WORDS_ADD(&command, job->tools->lower, "--target", "spirv64");
    else
        PF_WORDS_ADD(&command, job->tools->clang, spirv_triple, "-Wno-override-module",
                     "-fno-crash-diagnostics", "-c");
    PF_WORDS_ADD(&command, bitcode, "-o", output);
    return pf_job_run(job, &command);
}

pfat_status pf_clang_compile(pf_source_job *job) {
    const pf_target_class class = job->target.class;
    /* In one step from CUDA to portable SPIR-V, clang would want chipStar's tools. */
    const bool through_bitcode =
        class == PF_TARGET_HOST || (class == PF_TARGET_SPIRV64 && !pf_is_opencl_name(job->sources[0]));
    const pf_path bitcode = pf_job_file(job, "image.bc");
    const pf_path image = pf_job_file(job, "image");
    pf_words mode = {0};
    PF_WORDS_ADD(&mode, class == PF_TARGET_COMPUTE ? "-S" : "-c", through_bitcode ? "-emit-llvm" : NULL);
    pfat_status status = gather_bitcode(job, &mode);
    if (status == PFAT_OK && job->relocatable)
        status = compile_to_bitcode(job, job->sources[0], bitcode.text);
    else if (status == PFAT_OK)
        status = compile_source(job, job->sources[0], &mode, through_bitcode ? bitcode.text : image.text);
    pf_words_free(&mode);
    if (status != PFAT_OK)
        pf_clang_explain(job);
    PF_TRY(status);
    if (job->relocatable)
        return pf_clang_finish_relocatable(job, bitcode.text);
    if (class == PF_TARGET_HOST)
        PF_TRY(pf_clang_lower_for_host(job, bitcode.text, image.text));
    else if (through_bitcode)
        PF_TRY(translate_to_spirv(job, bitcode.text, image.text));
    PF_TRY(pf_job_read_image(job, image.text));
    if (class == PF_TARGET_COMPUTE) {
        PF_TRY(pf_ptx_mend_negations(&job->image));
        return mark_managed_variables(&job->image);
    }
    return class == PF_TARGET_SPIRV64 ? pf_spirv_validate(job, image.text) : PFAT_OK;
}
