/* Shuffles, broadcasts and votes within a subgroup. A subgroup is a warp or a wave, or an aligned
 * part of one when the kernels require a smaller size. */
#include <string.h>

#include "builtins.h"
#include "ir.h"

static LLVMValueRef own_index(lowering *job) {
    return LLVMBuildAnd(job->builder, job->machine->vendor->lane(job), ir_i32(job, job->subgroup_size - 1),
                        "");
}

static LLVMValueRef first_lane(lowering *job) {
    if (job->subgroup_size == job->machine->lane_count)
        return ir_i32(job, 0);
    return LLVMBuildAnd(job->builder, job->machine->vendor->lane(job), ir_i32(job, ~(job->subgroup_size - 1)),
                        "");
}

static LLVMValueRef all_indices(const lowering *job) {
    return ir_i64(job, UINT64_MAX >> (64 - job->subgroup_size));
}

LLVMValueRef subgroup_lanes(lowering *job) {
    return LLVMBuildShl(job->builder, all_indices(job), ir_resize(job, first_lane(job), 64), "");
}

/* A mask over the subgroup's own indices. */
static LLVMValueRef ballot(lowering *job, LLVMValueRef lanes, LLVMValueRef predicate) {
    LLVMValueRef votes = job->machine->vendor->ballot(job, lanes, predicate);
    votes = LLVMBuildLShr(job->builder, votes, ir_resize(job, first_lane(job), 64), "");
    return LLVMBuildAnd(job->builder, votes, all_indices(job), "");
}

static LLVMValueRef first_active_index(lowering *job, LLVMValueRef lanes) {
    LLVMValueRef yes = LLVMConstAllOnes(ir_int_type(job, 1));
    LLVMValueRef active = ballot(job, lanes, yes);
    return ir_resize(job, ir_intrinsic(job, "llvm.cttz", LLVMTypeOf(active), IR_VALUES(active, yes)), 32);
}

/* Moves a number or a vector of any size, 32 bits at a time. */
static LLVMValueRef shuffle(lowering *job, LLVMValueRef lanes, LLVMValueRef value, LLVMValueRef index) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef within = LLVMBuildAnd(builder, index, ir_i32(job, job->subgroup_size - 1), "");
    LLVMValueRef source = LLVMBuildOr(builder, first_lane(job), within, "");

    unsigned bits = ir_bit_size(job, LLVMTypeOf(value));
    unsigned word_count = (bits + 31) / 32;
    LLVMValueRef padded =
        ir_resize(job, LLVMBuildBitCast(builder, value, ir_int_type(job, bits), ""), 32 * word_count);
    LLVMValueRef words =
        LLVMBuildBitCast(builder, padded, LLVMVectorType(ir_int_type(job, 32), word_count), "");
    for (unsigned i = 0; i < word_count; i++) {
        LLVMValueRef word = ir_element(job, words, i);
        words = ir_with_element(job, words, i, job->machine->vendor->shuffle(job, lanes, word, source));
    }
    padded = LLVMBuildBitCast(builder, words, LLVMTypeOf(padded), "");
    return LLVMBuildBitCast(builder, ir_resize(job, padded, bits), LLVMTypeOf(value), "");
}

/* The index to read from, for the operations that take a value and one more operand. */
static LLVMValueRef source_index(lowering *job, const char *name, LLVMValueRef operand) {
    if (!ir_is_integer(LLVMTypeOf(operand)))
        return NULL;
    operand = ir_resize(job, operand, 32);
    if (strcmp(name, "Shuffle") == 0 || strcmp(name, "Broadcast") == 0)
        return operand;
    if (strcmp(name, "ShuffleXor") == 0)
        return LLVMBuildXor(job->builder, own_index(job), operand, "");
    if (strcmp(name, "ShuffleUp") == 0)
        return LLVMBuildSub(job->builder, own_index(job), operand, "");
    if (strcmp(name, "ShuffleDown") == 0)
        return LLVMBuildAdd(job->builder, own_index(job), operand, "");
    return NULL;
}

static LLVMValueRef shuffle_by(lowering *job, const char *name, LLVMValueRef lanes,
                               const LLVMValueRef operands[2]) {
    LLVMValueRef index = source_index(job, name, operands[1]);
    return index ? shuffle(job, lanes, operands[0], index) : NULL;
}

static LLVMValueRef vote(lowering *job, const builtin_call *call, const char *name, LLVMValueRef lanes) {
    LLVMBuilderRef builder = job->builder;
    if (!ir_is_integer(LLVMTypeOf(call->arguments[1])))
        return NULL;
    LLVMValueRef predicate = ir_is_nonzero(job, call->arguments[1]);
    if (strcmp(name, "Any") == 0)
        return builtin_truth(job, call, ir_is_nonzero(job, ballot(job, lanes, predicate)));
    if (strcmp(name, "All") == 0) {
        LLVMValueRef against = ballot(job, lanes, LLVMBuildNot(builder, predicate, ""));
        return builtin_truth(job, call, LLVMBuildIsNull(builder, against, ""));
    }
    if (strcmp(name, "Ballot") == 0)
        return LLVMBuildBitCast(builder, ir_resize(job, ballot(job, lanes, predicate), 128), call->type, "");
    return NULL;
}

/* `lanes` take part; the first argument is the scope. */
static LLVMValueRef group_operation(lowering *job, const builtin_call *call, const char *name,
                                    LLVMValueRef lanes) {
    if (call->count == 3)
        return shuffle_by(job, name, lanes, call->arguments + 1);
    if (call->count == 2 && strcmp(name, "BroadcastFirst") == 0)
        return shuffle(job, lanes, call->arguments[1], first_active_index(job, lanes));
    if (call->count == 2)
        return vote(job, call, name, lanes);
    if (strcmp(name, "Elect") == 0) {
        LLVMValueRef first = first_active_index(job, lanes);
        return builtin_truth(job, call, LLVMBuildICmp(job->builder, LLVMIntEQ, own_index(job), first, ""));
    }
    return NULL;
}

LLVMValueRef emit_subgroup_builtin(lowering *job, const builtin_call *call) {
    if (builtin_is(call, "SubgroupShuffleINTEL") && call->count == 2)
        return shuffle_by(job, "Shuffle", job->machine->vendor->active_lanes(job), call->arguments);
    if (builtin_is(call, "SubgroupShuffleXorINTEL") && call->count == 2)
        return shuffle_by(job, "ShuffleXor", job->machine->vendor->active_lanes(job), call->arguments);

    if (!builtin_after(call, "Group") || builtin_constant(call, 0, SCOPE_COUNT) != SCOPE_SUBGROUP)
        return NULL;
    const char *name = builtin_after(call, "GroupNonUniform");
    if (name)
        return group_operation(job, call, name, job->machine->vendor->active_lanes(job));
    return group_operation(job, call, builtin_after(call, "Group"), subgroup_lanes(job));
}
