/* Barriers, fences and atomics. */
#include <string.h>

#include "builtins.h"
#include "common/util.h"
#include "ir.h"

/* SPIR-V's memory semantics. */
enum {
    SEMANTICS_ACQUIRE = 0x2,
    SEMANTICS_RELEASE = 0x4,
    SEMANTICS_SEQUENTIAL = 0x10,
    SEMANTICS_ANY_ORDER = 0x1e,
};

/* A scope or an order that is only known at run time is taken to be the strongest. */
static memory_scope scope_argument(const builtin_call *call, unsigned index) {
    unsigned scope = builtin_constant(call, index, SCOPE_SYSTEM);
    return scope < SCOPE_COUNT ? (memory_scope)scope : SCOPE_DEVICE;
}

static unsigned order_argument(const builtin_call *call, unsigned index) {
    return builtin_constant(call, index, SEMANTICS_SEQUENTIAL) & SEMANTICS_ANY_ORDER;
}

static void fence(lowering *job, unsigned order, memory_scope scope) {
    ir_fence(job,
             order & SEMANTICS_SEQUENTIAL ? LLVMAtomicOrderingSequentiallyConsistent
                                          : LLVMAtomicOrderingAcquireRelease,
             scope);
}

static LLVMValueRef control_barrier(lowering *job, const builtin_call *call) {
    unsigned execution = builtin_constant(call, 0, SCOPE_COUNT);
    if (execution != SCOPE_BLOCK && execution != SCOPE_SUBGROUP)
        return NULL;
    memory_scope memory = scope_argument(call, 1);
    bool reaches_further = (unsigned)memory < execution;
    if (reaches_further)
        fence(job, SEMANTICS_RELEASE, memory);
    if (execution == SCOPE_BLOCK)
        job->machine->vendor->block_barrier(job);
    else
        job->machine->vendor->subgroup_barrier(job, subgroup_lanes(job));
    if (reaches_further)
        fence(job, SEMANTICS_ACQUIRE, memory);
    return call->arguments[0];
}

static LLVMValueRef as_relaxed_atomic(lowering *job, LLVMValueRef access, LLVMTypeRef type, unsigned scope) {
    LLVMSetAlignment(access, ir_bit_size(job, type) / 8);
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    LLVMSetAtomicSyncScopeID(access, scope);
    return access;
}

static LLVMValueRef read_modify_write(lowering *job, const builtin_call *call, const char *name,
                                      unsigned scope) {
    static const struct {
        const char *name;
        LLVMAtomicRMWBinOp operation;
    } operations[] = {
        {"Exchange", LLVMAtomicRMWBinOpXchg},  {"IAdd", LLVMAtomicRMWBinOpAdd},
        {"ISub", LLVMAtomicRMWBinOpSub},       {"IIncrement", LLVMAtomicRMWBinOpAdd},
        {"IDecrement", LLVMAtomicRMWBinOpSub}, {"SMin", LLVMAtomicRMWBinOpMin},
        {"UMin", LLVMAtomicRMWBinOpUMin},      {"SMax", LLVMAtomicRMWBinOpMax},
        {"UMax", LLVMAtomicRMWBinOpUMax},      {"And", LLVMAtomicRMWBinOpAnd},
        {"Or", LLVMAtomicRMWBinOpOr},          {"Xor", LLVMAtomicRMWBinOpXor},
        {"FAddEXT", LLVMAtomicRMWBinOpFAdd},   {"FMinEXT", LLVMAtomicRMWBinOpFMin},
        {"FMaxEXT", LLVMAtomicRMWBinOpFMax},
    };
    for (size_t i = 0; i < PF_COUNT(operations); i++) {
        if (strcmp(name, operations[i].name) != 0)
            continue;
        LLVMValueRef operand = call->count > 3 ? call->arguments[3] : LLVMConstInt(call->type, 1, false);
        return LLVMBuildAtomicRMWSyncScope(job->builder, operations[i].operation, call->arguments[0], operand,
                                           LLVMAtomicOrderingMonotonic, scope);
    }
    return NULL;
}

/* The arguments of every atomic start with the pointer, the scope and the semantics. */
static LLVMValueRef relaxed_atomic(lowering *job, const builtin_call *call, const char *name,
                                   unsigned scope) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef pointer = call->arguments[0];
    if (strcmp(name, "Load") == 0)
        return as_relaxed_atomic(job, LLVMBuildLoad2(builder, call->type, pointer, ""), call->type, scope);
    if (strcmp(name, "Store") == 0 || strcmp(name, "FlagClear") == 0) {
        LLVMValueRef value = call->count > 3 ? call->arguments[3] : ir_i32(job, 0);
        return as_relaxed_atomic(job, LLVMBuildStore(builder, value, pointer), LLVMTypeOf(value), scope);
    }
    if (strcmp(name, "FlagTestAndSet") == 0) {
        LLVMValueRef old = LLVMBuildAtomicRMWSyncScope(builder, LLVMAtomicRMWBinOpXchg, pointer,
                                                       ir_i32(job, 1), LLVMAtomicOrderingMonotonic, scope);
        return builtin_truth(job, call, ir_is_nonzero(job, old));
    }
    if (builtin_after(call, "AtomicCompareExchange") && call->count == 6) {
        LLVMValueRef pair =
            LLVMBuildAtomicCmpXchgSyncScope(builder, pointer, call->arguments[5], call->arguments[4],
                                            LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, scope);
        return LLVMBuildExtractValue(builder, pair, 0, "");
    }
    return read_modify_write(job, call, name, scope);
}

/* Order comes from fences, because NVPTX drops the order of a read-modify-write instruction. */
static LLVMValueRef atomic(lowering *job, const builtin_call *call, const char *name) {
    memory_scope scope = scope_argument(call, 1);
    unsigned order = order_argument(call, 2);
    if (order & ~(unsigned)SEMANTICS_ACQUIRE)
        fence(job, order, scope);
    /* Compilers give OpenCL 1.2's atomics the scope of a block, though they are atomic across the device. */
    memory_scope reach = scope == SCOPE_SYSTEM ? SCOPE_SYSTEM : SCOPE_DEVICE;
    LLVMValueRef result = relaxed_atomic(job, call, name, ir_scope_id(job, reach));
    if (order & ~(unsigned)SEMANTICS_RELEASE)
        fence(job, SEMANTICS_ACQUIRE, scope);
    return result;
}

LLVMValueRef emit_synchronisation_builtin(lowering *job, const builtin_call *call) {
    if (builtin_is(call, "ControlBarrier") && call->count == 3)
        return control_barrier(job, call);
    if (builtin_is(call, "MemoryBarrier") && call->count == 2) {
        fence(job, order_argument(call, 1), scope_argument(call, 0));
        return call->arguments[0];
    }
    if (builtin_is(call, "sub_group_barrier") && call->count == 1) {
        job->machine->vendor->subgroup_barrier(job, subgroup_lanes(job));
        return call->arguments[0];
    }
    const char *name = builtin_after(call, "Atomic");
    if (name && call->count == 1) /* imported from OpenCL 1.2, where atomics are relaxed */
        return read_modify_write(job, call, name, ir_scope_id(job, SCOPE_DEVICE));
    return name && call->count >= 3 ? atomic(job, call, name) : NULL;
}
