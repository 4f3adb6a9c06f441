/* polyfat-lower: portable SPIR-V to PTX or an AMD code object. docs/spirv.md is the manual. */
#include "codegen.h"
#include "common/file.h"
#include "compilers/lower/protocol.h"
#include "compilers/spirv/screen.h"
#include "fail.h"
#include "lowering.h"
#include "programs.h"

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
    "Compiles portable SPIR-V (spirv64) for a GPU. The library runs it when needed.\n"
    "\n"
    "  --target TARGET  sm_90 gives PTX; gfx942 or gfx90a:xnack- gives a code object\n"
    "  -o OUTPUT        default: standard output. INPUT defaults to standard input\n"
    "  --receipt        end by printing the output's size on standard error\n"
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
} request;

static request parse_arguments(int argc, char **argv) {
    static const struct option options[] = {{"target", required_argument, NULL, 't'},
                                            {"receipt", no_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'v'},
                                            {0}};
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

static void require_success(pfat_status status) {
    if (status != PFAT_OK)
        lower_fail("%s", pfat_last_error());
}

static LLVMModuleRef read_module(LLVMContextRef context, const char *path) {
    const int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0)
        require_success(pf_fail_errno("cannot open %s", path));
    pf_buffer bytes = {0};
    pf_spirv spirv = {0};
    require_success(pf_read_rest(fd, MAX_INPUT_SIZE, &bytes));
    require_success(pf_spirv_read(bytes.data, bytes.size, &spirv));
    require_success(pf_spirv_screen(&spirv, &support));
    pf_buffer bitcode = translate_to_bitcode(&spirv);

    LLVMMemoryBufferRef view =
        LLVMCreateMemoryBufferWithMemoryRange(pf_buffer_text(&bitcode), bitcode.size, "", false);
    LLVMModuleRef module = NULL;
    if (LLVMParseBitcodeInContext2(context, view, &module))
        lower_fail("the translator's output is not LLVM bitcode");
    LLVMSetSourceFileName(module, "", 0);
    LLVMDisposeMemoryBuffer(view);
    pf_buffer_free(&bitcode);
    pf_spirv_free(&spirv);
    pf_buffer_free(&bytes);
    return module;
}

static void write_result(const request *wanted, const void *bytes, size_t size) {
    require_success(wanted->output ? pf_replace_file(wanted->output, bytes, size)
                                   : pf_write_all(STDOUT_FILENO, bytes, size));
    if (wanted->receipt)
        fprintf(stderr, PF_LOWER_RECEIPT, size);
}

int main(int argc, char **argv) {
    const request wanted = parse_arguments(argc, argv);
    signal(SIGCHLD, SIG_DFL); /* an ignored one is inherited, and would hide the translator's status */
    machine target;
    if (!nvptx_machine(wanted.target, &target) && !amdgpu_machine(wanted.target, &target))
        lower_fail("'%s' is not a target; they look like sm_90, gfx942 or gfx90a:sramecc+:xnack-",
                   wanted.target);

    LLVMModuleRef module = read_module(codegen_create_context(), wanted.input);
    lower_module(&target, module);
    LLVMMemoryBufferRef code = codegen_emit(&target, module);
    if (target.vendor->emits_object) {
        pf_buffer linked = link_code_object(LLVMGetBufferStart(code), LLVMGetBufferSize(code));
        write_result(&wanted, linked.data, linked.size);
        pf_buffer_free(&linked);
    } else {
        write_result(&wanted, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
    }
    /* Taking LLVM's objects apart would only cost time. */
    _Exit(EXIT_SUCCESS);
}
