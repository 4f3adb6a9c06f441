/* The libFuzzer target for what the OpenCL backend does to SPIR-V before a driver sees it. */
#include "backends/opencl/pocl_workarounds.h"
#include "backends/spirv/divergence.h"
#include "compilers/spirv/screen.h"
#include "tests/fuzz/fuzzer.h"

enum {
    LARGEST_BOUND = 1 << 16 /* each pass clears a table of this many ids, which would take all the time */
};

static void require_success(pfat_status status) {
    require_no_problem(status == PFAT_OK ? NULL : pfat_status_name(status));
}

/* The next pass walks a rewritten module without checking it again. */
static void require_whole_instructions(const pf_spirv *module) {
    pf_spirv again = {0};
    require_success(pf_spirv_read(module->words, module->count * sizeof *module->words, &again));
    pf_spirv_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const pf_spirv_support support = {
        .consumer = "the fuzzer", .extensions = "SPV_KHR_linkonce_odr", .version = 1060, .doubles = true};
    pf_spirv module = {0};
    if (pf_spirv_read(data, size, &module) == PFAT_OK && module.words[PF_SPIRV_BOUND_WORD] <= LARGEST_BOUND &&
        pf_spirv_screen(&module, &support) == PFAT_OK) {
        const char *function = NULL;
        require_success(pf_spirv_find_partial_subgroup_use(&module, &function));
        require_success(pf_spirv_copy_arguments(&module));
        require_whole_instructions(&module);
        require_success(pf_spirv_pin_loads(&module));
        require_whole_instructions(&module);
    }
    pf_spirv_free(&module);
    return 0;
}
