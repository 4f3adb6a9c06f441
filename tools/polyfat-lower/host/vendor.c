/* SPIR-V's built-ins as the CPU's primitives. The module takes NVPTX's shape, as one from clang has. */
#include "vendor.h"

#include "common/host_abi.h"
#include "common/host_target.h"
#include "compilers/math_libraries.h"
#include "tools/polyfat-lower/ir.h"
#include "tools/polyfat-lower/llvm_extras.h"
#include "tools/polyfat-lower/replacements.h"

#include <llvm-c/Target.h>

static LLVMValueRef grid(lowering *job, grid_value which, unsigned axis) {
    static const char *const names[] = {
        [GRID_THREAD_INDEX] = "__pfat_thread_index",
        [GRID_BLOCK_INDEX] = "__pfat_block_index",
        [GRID_BLOCK_SIZE] = "__pfat_block_size",
        [GRID_BLOCK_COUNT] = "__pfat_grid_size",
    };
    return ir_call(job, names[which], ir_int_type(job, 32), IR_VALUES(ir_i32(job, axis)));
}

static LLVMValueRef lane(lowering *job) {
    return ir_call(job, "__pfat_lane", ir_int_type(job, 32), NULL, 0);
}

static LLVMValueRef active_lanes(lowering *job) {
    return ir_resize(job, ir_call(job, "__pfat_active_mask", ir_int_type(job, 32), NULL, 0), 64);
}

static LLVMValueRef shuffle(lowering *job, LLVMValueRef lanes, LLVMValueRef value, LLVMValueRef source) {
    return ir_call(job, "__pfat_shuffle", ir_int_type(job, 32),
                   IR_VALUES(ir_resize(job, lanes, 32), value, source));
}

static LLVMValueRef ballot(lowering *job, LLVMValueRef lanes, LLVMValueRef predicate) {
    LLVMValueRef arguments[] = {ir_resize(job, lanes, 32), ir_resize(job, predicate, 32)};
    return ir_resize(job, ir_call(job, "__pfat_ballot", ir_int_type(job, 32), arguments, 2), 64);
}

static void block_barrier(lowering *job) {
    ir_call(job, "__pfat_barrier", LLVMVoidTypeInContext(job->context), NULL, 0);
}

static void subgroup_barrier(lowering *job, LLVMValueRef lanes) {
    LLVMValueRef mask = ir_resize(job, lanes, 32);
    ir_call(job, "__pfat_warp_barrier", LLVMVoidTypeInContext(job->context), &mask, 1);
}

EMBED_TEXT(host_replacements, "host/vendor.ll");

static const vendor cpu = {
    .triple = "nvptx64-nvidia-cuda",
    .math_library = PF_LIBCLC_NVPTX,
    .links_math_later = true,
    .replacements = host_replacements,
    .kernel_convention = LLVMPTXKernelCallConv,
    .struct_argument_attribute = "byval",
    .struct_argument_space = SPACE_GENERIC,
    .scope_names = {"", "device", "block", "block"},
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

bool host_machine(const char *target, machine *out) {
    if (!pf_host_target_find(target))
        return false;
    *out = (machine){.vendor = &cpu, .processor = "sm_75", .lane_count = PF_HOST_WARP_SIZE};
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    return true;
}
