/* Built-in variables: where a thread is in its subgroup, block and grid. */
#include <string.h>

#include "builtins.h"
#include "common/util.h"
#include "ir.h"

typedef LLVMValueRef axis_reader(lowering *job, unsigned axis);

static LLVMValueRef read_grid(lowering *job, grid_value which, unsigned axis) {
    return ir_resize(job, job->machine->vendor->grid(job, which, axis), 64);
}

static LLVMValueRef multiply_add(lowering *job, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c) {
    return LLVMBuildNUWAdd(job->builder, LLVMBuildNUWMul(job->builder, a, b, ""), c, "");
}

static LLVMValueRef thread_index(lowering *job, unsigned axis) {
    return read_grid(job, GRID_THREAD_INDEX, axis);
}

static LLVMValueRef block_index(lowering *job, unsigned axis) {
    return read_grid(job, GRID_BLOCK_INDEX, axis);
}

static LLVMValueRef block_size(lowering *job, unsigned axis) {
    return read_grid(job, GRID_BLOCK_SIZE, axis);
}

static LLVMValueRef block_count(lowering *job, unsigned axis) {
    return read_grid(job, GRID_BLOCK_COUNT, axis);
}

static LLVMValueRef global_index(lowering *job, unsigned axis) {
    LLVMValueRef block = block_index(job, axis);
    LLVMValueRef size = block_size(job, axis);
    return multiply_add(job, block, size, thread_index(job, axis));
}

static LLVMValueRef global_size(lowering *job, unsigned axis) {
    LLVMValueRef count = block_count(job, axis);
    return LLVMBuildNUWMul(job->builder, count, block_size(job, axis), "");
}

static LLVMValueRef global_offset(lowering *job, unsigned axis) {
    (void)axis;
    return ir_i64(job, 0);
}

static LLVMValueRef linear_index(lowering *job, axis_reader *index, axis_reader *size) {
    LLVMValueRef linear = index(job, 2);
    for (unsigned axis = 2; axis-- > 0;) {
        LLVMValueRef extent = size(job, axis);
        linear = multiply_add(job, linear, extent, index(job, axis));
    }
    return linear;
}

static LLVMValueRef threads_in_block(lowering *job) {
    LLVMValueRef count = block_size(job, 0);
    for (unsigned axis = 1; axis < 3; axis++)
        count = LLVMBuildNUWMul(job->builder, count, block_size(job, axis), "");
    return count;
}

/* The axis may be a run-time value. OpenCL defines `beyond` as the answer for axes past z. */
static LLVMValueRef on_axis(lowering *job, axis_reader *read, LLVMValueRef axis, unsigned beyond) {
    LLVMValueRef value = ir_i64(job, beyond);
    for (unsigned candidate = 0; candidate < 3; candidate++) {
        LLVMValueRef matches =
            LLVMBuildICmp(job->builder, LLVMIntEQ, ir_resize(job, axis, 32), ir_i32(job, candidate), "");
        value = LLVMBuildSelect(job->builder, matches, read(job, candidate), value, "");
    }
    return value;
}

static LLVMValueRef axis_variable(lowering *job, const char *name, LLVMValueRef axis) {
    static const struct {
        const char *name;
        axis_reader *read;
        unsigned beyond;
    } variables[] = {
        {"LocalInvocationId", thread_index, 0}, {"WorkgroupId", block_index, 0},
        {"WorkgroupSize", block_size, 1},       {"EnqueuedWorkgroupSize", block_size, 1},
        {"NumWorkgroups", block_count, 1},      {"GlobalInvocationId", global_index, 0},
        {"GlobalSize", global_size, 1},         {"GlobalOffset", global_offset, 0},
    };
    for (size_t i = 0; i < PF_COUNT(variables); i++)
        if (strcmp(name, variables[i].name) == 0)
            return on_axis(job, variables[i].read, axis, variables[i].beyond);
    return NULL;
}

/* The last subgroup of a block may be short. */
static LLVMValueRef own_subgroup_size(lowering *job, LLVMValueRef full) {
    LLVMValueRef index = linear_index(job, thread_index, block_size);
    LLVMValueRef first = LLVMBuildAnd(job->builder, index, LLVMConstNeg(full), "");
    LLVMValueRef left = LLVMBuildSub(job->builder, threads_in_block(job), first, "");
    return ir_intrinsic(job, "llvm.umin", LLVMTypeOf(left), IR_VALUES(left, full));
}

static LLVMValueRef scalar_variable(lowering *job, const char *name) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef subgroup = ir_i64(job, job->subgroup_size);
    LLVMValueRef last_lane = ir_i64(job, job->subgroup_size - 1);
    if (strcmp(name, "WorkDim") == 0)
        return ir_i64(job, 3);
    if (strcmp(name, "LocalInvocationIndex") == 0)
        return linear_index(job, thread_index, block_size);
    if (strcmp(name, "GlobalLinearId") == 0)
        return linear_index(job, global_index, global_size);
    if (strcmp(name, "SubgroupMaxSize") == 0)
        return subgroup;
    if (strcmp(name, "SubgroupSize") == 0)
        return own_subgroup_size(job, subgroup);
    if (strcmp(name, "SubgroupId") == 0)
        return LLVMBuildUDiv(builder, linear_index(job, thread_index, block_size), subgroup, "");
    if (strcmp(name, "SubgroupLocalInvocationId") == 0)
        return LLVMBuildAnd(builder, ir_resize(job, job->machine->vendor->lane(job), 64), last_lane, "");
    if (strcmp(name, "NumSubgroups") == 0 || strcmp(name, "NumEnqueuedSubgroups") == 0)
        return LLVMBuildUDiv(builder, LLVMBuildAdd(builder, threads_in_block(job), last_lane, ""), subgroup,
                             "");
    return NULL;
}

LLVMValueRef emit_grid_builtin(lowering *job, const builtin_call *call) {
    const char *name = builtin_after(call, "BuiltIn");
    if (!name || !ir_is_integer(call->type))
        return NULL;
    LLVMValueRef value =
        call->count == 1 ? axis_variable(job, name, call->arguments[0]) : scalar_variable(job, name);
    return value ? ir_resize(job, value, LLVMGetIntTypeWidth(call->type)) : NULL;
}
