/* polyfat-lower: portable SPIR-V to PTX, an AMD code object or a host image. docs/spirv.md is the manual. */
#include "codegen.h"
#include "common/file.h"
#include "common/prefix.h"
#include "compilers/lower/protocol.h"
#include "compilers/ptx/negation.h"
#include "compilers/spirv/screen.h"
#include "fail.h"
#include "host/image.h"
#include "host/vendor.h"
#include "lowering.h"
#include "programs.h"
#include "spirv/write.h"

#include <fcntl.h>
#include <getopt.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
    MAX_INPUT_SIZE = 1 << 30
};

static const char usage[] =
    "Usage: polyfat-lower --target TARGET [-o OUTPUT] [INPUT]\n"
    "Compiles portable SPIR-V (spirv64) for a device, or clang's bitcode for a CPU or to SPIR-V.\n"
    "The library runs it when needed.\n"
    "\n"
    "  --target TARGET  sm_90 gives PTX; gfx942 or gfx90a:xnack- gives a code object;\n"
    "                   x86_64-v3 or aarch64 gives a host image; spirv64 gives SPIR-V\n"
    "  -o OUTPUT        default: standard output. INPUT defaults to standard input\n"
    "  --receipt        end by printing the output's size on standard error\n"
    "  --debug          CPU: keep the debug information, and do not optimise\n"
    "  --resumable      CPU: give no kernel the loop form\n"
    "  --remarks        CPU: say which form each kernel got, and why\n"
    "  --help, --version\n";

static const pf_spirv_support support = {
    .consumer = "polyfat-lower",
    .extensions = "SPV_KHR_no_integer_wrap_decoration SPV_KHR_linkonce_odr SPV_KHR_expect_assume "
                  "SPV_KHR_bit_instructions SPV_KHR_non_semantic_info SPV_EXT_shader_atomic_float_add "
                  "SPV_EXT_shader_atomic_float_min_max SPV_INTEL_subgroups SPV_INTEL_optnone "
                  "SPV_INTEL_fp_fast_math_mode SPV_INTEL_arbitrary_precision_integers "
                  "SPV_INTEL_unstructured_loop_controls SPV_INTEL_memory_access_aliasing",
    .version = 1060,
    .doubles = true,
    .atomics_64 = true,
};

typedef struct request {
    const char *target;
    const char *input;
    const char *output;
    bool receipt;
    host_options host;
} request;

static request parse_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'}, {"receipt", no_argument, NULL, 'r'},
        {"debug", no_argument, NULL, 'g'},        {"resumable", no_argument, NULL, 's'},
        {"remarks", no_argument, NULL, 'm'},      {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},      {0}};
    request wanted = {0};
    bool valid = true;
    for (int option; (option = getopt_long(argc, argv, "o:h", options, NULL)) != -1;) {
        switch (option) {
        case 't':
            wanted.target = optarg;
            break;
        case 'o':
            wanted.output = strcmp(optarg, "-") != 0 ? optarg : NULL;
            break;
        case 'r':
            wanted.receipt = true;
            break;
        case 'g':
            wanted.host.debug = true;
            break;
        case 's':
            wanted.host.resumable_only = true;
            break;
        case 'm':
            wanted.host.remarks = true;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        case 'v':
            printf("polyfat-lower %d.%d.%d (LLVM %s)\n", PFAT_VERSION_MAJOR, PFAT_VERSION_MINOR,
                   PFAT_VERSION_PATCH, LLVM_VERSION_STRING);
            exit(EXIT_SUCCESS);
        default:
            valid = false;
        }
    }
    if (!valid || !wanted.target || argc - optind > 1) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    wanted.input = optind < argc && strcmp(argv[optind], "-") != 0 ? argv[optind] : NULL;
    return wanted;
}

static pf_buffer read_input(const char *path) {
    const int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0)
        lower_check(pf_fail_errno("cannot open %s", path));
    pf_buffer bytes = {0};
    lower_check(pf_read_rest(fd, MAX_INPUT_SIZE, &bytes));
    return bytes;
}

static LLVMModuleRef parse_bitcode(LLVMContextRef context, const pf_buffer *bitcode) {
    LLVMMemoryBufferRef view =
        LLVMCreateMemoryBufferWithMemoryRange(pf_buffer_text(bitcode), bitcode->size, "", false);
    LLVMModuleRef module = NULL;
    if (LLVMParseBitcodeInContext2(context, view, &module))
        lower_fail("the module is not LLVM bitcode");
    LLVMSetSourceFileName(module, "", 0);
    LLVMDisposeMemoryBuffer(view);
    return module;
}

static LLVMModuleRef lower_spirv(LLVMContextRef context, const machine *target, const pf_buffer *bytes) {
    pf_spirv spirv = {0};
    lower_check(pf_spirv_read(bytes->data, bytes->size, &spirv));
    lower_check(pf_spirv_screen(&spirv, &support));
    pf_buffer bitcode = translate_to_bitcode(&spirv);
    LLVMModuleRef module = parse_bitcode(context, &bitcode);
    pf_buffer_free(&bitcode);
    pf_spirv_free(&spirv);
    lower_module(target, module);
    return module;
}

static pf_buffer copy_of(LLVMMemoryBufferRef code) {
    pf_buffer bytes = {0};
    pf_buffer_append(&bytes, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
    lower_check(pf_buffer_status(&bytes));
    return bytes;
}

static pf_buffer compile_for_gpu(const machine *target, LLVMModuleRef module) {
    LLVMMemoryBufferRef code = codegen_emit(target, module);
    if (target->vendor->emits_object)
        return link_code_object(LLVMGetBufferStart(code), LLVMGetBufferSize(code));
    pf_buffer ptx = copy_of(code);
    lower_check(pf_ptx_mend_negations(&ptx));
    return ptx;
}

static pf_buffer compile(const request *wanted) {
    LLVMContextRef context = codegen_create_context();
    if (strcmp(wanted->target, "spirv64") == 0) {
        const pf_buffer bitcode = read_input(wanted->input);
        return copy_of(spirv_write(parse_bitcode(context, &bitcode)));
    }
    machine target;
    const bool for_cpu = host_machine(wanted->target, &target);
    if (!for_cpu && !nvptx_machine(wanted->target, &target) && !amdgpu_machine(wanted->target, &target))
        lower_fail("'%s' is not a target; they look like sm_90, gfx942, gfx90a:sramecc+:xnack- or x86_64-v3",
                   wanted->target);
    const pf_buffer input = read_input(wanted->input);
    const bool is_bitcode = pf_starts_with(pf_buffer_text(&input), "BC\xC0\xDE");
    LLVMModuleRef module =
        for_cpu && is_bitcode ? parse_bitcode(context, &input) : lower_spirv(context, &target, &input);
    return for_cpu ? host_image(module, wanted->target, wanted->host) : compile_for_gpu(&target, module);
}

int main(int argc, char **argv) {
    const request wanted = parse_arguments(argc, argv);
    signal(SIGCHLD, SIG_DFL); /* an ignored one is inherited, and would hide the translator's status */
    const pf_buffer result = compile(&wanted);
    lower_check(wanted.output ? pf_replace_file(wanted.output, result.data, result.size)
                              : pf_write_all(STDOUT_FILENO, result.data, result.size));
    if (wanted.receipt)
        fprintf(stderr, PF_LOWER_RECEIPT, result.size);
    _Exit(EXIT_SUCCESS); /* taking LLVM's objects apart would only cost time */
}
