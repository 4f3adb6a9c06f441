/* AMD: target IDs, and the primitives as AMDGCN intrinsics. */
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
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
    SPACE_CONSTANT = 4,
    /* Offsets into the hidden kernel arguments of code object version 5 and later. */
    HIDDEN_BLOCK_COUNTS = 0,
    HIDDEN_BLOCK_SIZES = 12,
};

static void prepare_module(lowering *job) {
    static const char flag[] = "amdhsa_code_object_version";
    LLVMAddModuleFlag(job->module, LLVMModuleFlagBehaviorError, flag, sizeof flag - 1,
                      LLVMValueAsMetadata(ir_i32(job, job->machine->code_object_version)));
}

static void prepare_kernel(lowering *job, LLVMValueRef kernel, const unsigned block[3]) {
    ir_add_function_option(job, kernel, "uniform-work-group-size", "true");
    if (block[0] == 0)
        return;
    char range[32];
    unsigned threads = block[0] * block[1] * block[2];
    snprintf(range, sizeof range, "%u,%u", threads, threads);
    ir_add_function_option(job, kernel, "amdgpu-flat-work-group-size", range);

    static const char name[] = "reqd_work_group_size";
    LLVMMetadataRef sizes[3];
    for (unsigned axis = 0; axis < 3; axis++)
        sizes[axis] = LLVMValueAsMetadata(ir_i32(job, block[axis]));
    LLVMGlobalSetMetadata(kernel, LLVMGetMDKindIDInContext(job->context, name, sizeof name - 1),
                          LLVMMDNodeInContext2(job->context, sizes, 3));
}

static LLVMValueRef hidden_argument(lowering *job, unsigned offset, unsigned bytes) {
    LLVMValueRef base = ir_intrinsic(job, "llvm.amdgcn.implicitarg.ptr", NULL, NULL, 0);
    LLVMValueRef index = ir_i64(job, offset);
    LLVMValueRef address = LLVMBuildInBoundsGEP2(job->builder, ir_int_type(job, 8), base, &index, 1, "");
    return ir_resize(job, LLVMBuildLoad2(job->builder, ir_int_type(job, 8 * bytes), address, ""), 32);
}

static LLVMValueRef grid(lowering *job, grid_value which, unsigned axis) {
    if (which == GRID_BLOCK_COUNT)
        return hidden_argument(job, HIDDEN_BLOCK_COUNTS + (4 * axis), 4);
    if (which == GRID_BLOCK_SIZE)
        return hidden_argument(job, HIDDEN_BLOCK_SIZES + (2 * axis), 2);
    char name[64];
    snprintf(name, sizeof name, "llvm.amdgcn.%s.id.%c", which == GRID_THREAD_INDEX ? "workitem" : "workgroup",
             "xyz"[axis]);
    return ir_intrinsic(job, name, NULL, NULL, 0);
}

static LLVMValueRef lane(lowering *job) {
    LLVMValueRef all = ir_i32(job, UINT32_MAX);
    LLVMValueRef low = ir_intrinsic(job, "llvm.amdgcn.mbcnt.lo", NULL, IR_VALUES(all, ir_i32(job, 0)));
    if (job->machine->lane_count == 32)
        return low;
    return ir_intrinsic(job, "llvm.amdgcn.mbcnt.hi", NULL, IR_VALUES(all, low));
}

/* A wave runs in lockstep, so the lanes that take part are simply those that are active. */
static LLVMValueRef ballot(lowering *job, LLVMValueRef lanes, LLVMValueRef predicate) {
    (void)lanes;
    LLVMValueRef votes =
        ir_intrinsic(job, "llvm.amdgcn.ballot", ir_int_type(job, job->machine->lane_count), &predicate, 1);
    return ir_resize(job, votes, 64);
}

static LLVMValueRef active_lanes(lowering *job) {
    return ballot(job, NULL, LLVMConstAllOnes(ir_int_type(job, 1)));
}

static LLVMValueRef shuffle(lowering *job, LLVMValueRef lanes, LLVMValueRef value, LLVMValueRef source) {
    (void)lanes;
    LLVMValueRef byte_address = LLVMBuildShl(job->builder, source, ir_i32(job, 2), "");
    return ir_intrinsic(job, "llvm.amdgcn.ds.bpermute", NULL, IR_VALUES(byte_address, value));
}

static void fenced_barrier(lowering *job, const char *intrinsic, memory_scope scope) {
    ir_fence(job, LLVMAtomicOrderingRelease, scope);
    ir_intrinsic(job, intrinsic, NULL, NULL, 0);
    ir_fence(job, LLVMAtomicOrderingAcquire, scope);
}

static void block_barrier(lowering *job) {
    fenced_barrier(job, "llvm.amdgcn.s.barrier", SCOPE_BLOCK);
}

static void subgroup_barrier(lowering *job, LLVMValueRef lanes) {
    (void)lanes;
    fenced_barrier(job, "llvm.amdgcn.wave.barrier", SCOPE_SUBGROUP);
}

EMBED_TEXT(amdgpu_replacements, "amdgpu.ll");

static const vendor amd = {
    .triple = "amdgcn-amd-amdhsa",
    .math_library = PF_LIBCLC_AMDGCN,
    .own_math_library = MATH_OCML,
    .replacements = amdgpu_replacements,
    .kernel_convention = LLVMAMDGPUKERNELCallConv,
    .struct_argument_attribute = "byref",
    .struct_argument_space = SPACE_CONSTANT,
    .scope_names = {"", "agent", "workgroup", "wavefront"},
    .emits_object = true,
    .prepare_module = prepare_module,
    .prepare_kernel = prepare_kernel,
    .grid = grid,
    .lane = lane,
    .active_lanes = active_lanes,
    .shuffle = shuffle,
    .ballot = ballot,
    .block_barrier = block_barrier,
    .subgroup_barrier = subgroup_barrier,
    .print = llvm_print_with_host_calls,
};

/* Turns the ":sramecc+:xnack-" of a target ID into LLVM's ",+sramecc,-xnack". */
static bool append_features(const char *suffix, machine *out) {
    static const char *const known[] = {"sramecc", "xnack"};
    for (size_t i = 0; i < PF_COUNT(known); i++) {
        size_t length = strlen(known[i]);
        if (suffix[0] != ':' || strncmp(suffix + 1, known[i], length) != 0)
            continue;
        char sign = suffix[1 + length];
        if (sign != '+' && sign != '-')
            return false;
        size_t used = strlen(out->features);
        snprintf(out->features + used, sizeof out->features - used, ",%c%s", sign, known[i]);
        suffix += length + 2;
    }
    return *suffix == '\0';
}

bool amdgpu_machine(const char *target, machine *out) {
    size_t length = strcspn(target, ":");
    if (!pf_starts_with(target, "gfx") || length >= sizeof out->processor)
        return false;
    *out = (machine){.vendor = &amd};
    memcpy(out->processor, target, length);
    /* Version 5 loads in more releases of ROCm, but generic processors exist only from version 6. */
    out->code_object_version = strstr(out->processor, "generic") ? 600 : 500;
    out->lane_count = llvm_amdgpu_wave_size(out->processor);
    if (out->lane_count == 0)
        lower_fail("LLVM %d does not know the processor %s. Build polyfat-lower with a newer LLVM",
                   LLVM_VERSION_MAJOR, out->processor);
    snprintf(out->features, sizeof out->features, "+wavefrontsize%u", out->lane_count);
    if (!append_features(target + length, out))
        return false;
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    return true;
}
