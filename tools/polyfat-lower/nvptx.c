/* NVIDIA: the choice of PTX target, and the primitives as NVVM intrinsics. */
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/prefix.h"
#include "common/util.h"
#include "compilers/math_libraries.h"
#include "fail.h"
#include "ir.h"
#include "llvm_extras.h"
#include "machine.h"
#include "replacements.h"

enum {
    WARP_SIZE = 32
};

/* Plain targets, whose PTX runs on every later GPU, each with the first PTX version that has both
 * the target and `activemask`. A driver that knows the GPU therefore knows the version. */
static const struct {
    unsigned sm;
    unsigned ptx;
} ptx_targets[] = {
    {50, 62}, {52, 62}, {60, 62}, {61, 62}, {70, 62},  {75, 63},
    {80, 70}, {86, 71}, {89, 78}, {90, 78}, {100, 86}, {120, 87},
};

/* libdevice asks for this setting, which is nvcc's default. */
static void prepare_module(lowering *job) {
    static const char flag[] = "nvvm-reflect-prec-sqrt";
    LLVMAddModuleFlag(job->module, LLVMModuleFlagBehaviorOverride, flag, sizeof flag - 1,
                      LLVMValueAsMetadata(ir_i32(job, 1)));
}

void nvptx_prepare_kernel(lowering *job, LLVMValueRef kernel, const unsigned block[3]) {
    if (block[0] == 0)
        return;
    char sizes[48];
    snprintf(sizes, sizeof sizes, "%u,%u,%u", block[0], block[1], block[2]);
    ir_add_function_option(job, kernel, "nvvm.reqntid", sizes);
}

static LLVMValueRef grid(lowering *job, grid_value which, unsigned axis) {
    static const char *const registers[] = {
        [GRID_THREAD_INDEX] = "tid",
        [GRID_BLOCK_INDEX] = "ctaid",
        [GRID_BLOCK_SIZE] = "ntid",
        [GRID_BLOCK_COUNT] = "nctaid",
    };
    char name[64];
    snprintf(name, sizeof name, "llvm.nvvm.read.ptx.sreg.%s.%c", registers[which], "xyz"[axis]);
    return ir_intrinsic(job, name, NULL, NULL, 0);
}

static LLVMValueRef lane(lowering *job) {
    return ir_intrinsic(job, "llvm.nvvm.read.ptx.sreg.laneid", NULL, NULL, 0);
}

static LLVMValueRef active_lanes(lowering *job) {
    return ir_resize(job, ir_intrinsic(job, "llvm.nvvm.activemask", NULL, NULL, 0), 64);
}

static LLVMValueRef shuffle(lowering *job, LLVMValueRef lanes, LLVMValueRef value, LLVMValueRef source) {
    return ir_intrinsic(job, "llvm.nvvm.shfl.sync.idx.i32", NULL,
                        IR_VALUES(ir_resize(job, lanes, 32), value, source, ir_i32(job, WARP_SIZE - 1)));
}

static LLVMValueRef ballot(lowering *job, LLVMValueRef lanes, LLVMValueRef predicate) {
    LLVMValueRef votes = ir_intrinsic(job, "llvm.nvvm.vote.ballot.sync", NULL,
                                      IR_VALUES(ir_resize(job, lanes, 32), predicate));
    return ir_resize(job, votes, 64);
}

static void block_barrier(lowering *job) {
    ir_intrinsic(job, "llvm.nvvm.barrier.cta.sync.aligned.all", NULL, IR_VALUES(ir_i32(job, 0)));
}

static void subgroup_barrier(lowering *job, LLVMValueRef lanes) {
    ir_intrinsic(job, "llvm.nvvm.bar.warp.sync", NULL, IR_VALUES(ir_resize(job, lanes, 32)));
}

EMBED_TEXT(nvptx_replacements, "nvptx.ll");

static const vendor nvidia = {
    .triple = "nvptx64-nvidia-cuda",
    .math_library = PF_LIBCLC_NVPTX,
    .own_math_library = MATH_LIBDEVICE,
    .replacements = nvptx_replacements,
    .kernel_convention = LLVMPTXKernelCallConv,
    .struct_argument_attribute = "byval",
    .struct_argument_space = SPACE_GENERIC,
    .scope_names = {"", "device", "block", "block"},
    .prepare_module = prepare_module,
    .prepare_kernel = nvptx_prepare_kernel,
    .grid = grid,
    .lane = lane,
    .active_lanes = active_lanes,
    .shuffle = shuffle,
    .ballot = ballot,
    .block_barrier = block_barrier,
    .subgroup_barrier = subgroup_barrier,
    .print = llvm_print_with_vprintf,
};

bool nvptx_machine(const char *target, machine *out) {
    if (!pf_starts_with(target, "sm_"))
        return false;
    char *suffix = NULL;
    unsigned long sm = strtoul(target + 3, &suffix, 10);
    if (*suffix && strcmp(suffix, "a") != 0 && strcmp(suffix, "f") != 0)
        return false;

    size_t fitting = 0;
    while (fitting < PF_COUNT(ptx_targets) && ptx_targets[fitting].sm <= sm)
        fitting++;
    if (fitting == 0)
        lower_fail("%s is not supported: the oldest NVIDIA target is sm_%u", target, ptx_targets[0].sm);

    *out = (machine){.vendor = &nvidia, .lane_count = WARP_SIZE};
    snprintf(out->processor, sizeof out->processor, "sm_%u", ptx_targets[fitting - 1].sm);
    snprintf(out->features, sizeof out->features, "+ptx%u", ptx_targets[fitting - 1].ptx);
    /* About as far as nvcc unrolls. */
    LLVMParseCommandLineOptions(2, (const char *const[]){"polyfat-lower", "-unroll-partial-threshold=200"},
                                "");
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    return true;
}
