/* What a kernel asks of the machine: calls to functions named __pfat_*, which each form replaces. */
#ifndef POLYFAT_LOWER_HOST_PRIMITIVES_H
#define POLYFAT_LOWER_HOST_PRIMITIVES_H

#include "common/host_abi.h"
#include "ir_helpers.h"
#include "tools/polyfat-lower/fail.h"

namespace host {

constexpr unsigned shared_space = 3;
constexpr unsigned linear_axis = 3;

enum class Primitive {
    none,
    /* These read a number. */
    thread_index, /* (axis); linear_axis gives the place in the block */
    block_index,  /* (axis) */
    block_size,   /* (axis) */
    grid_size,    /* (axis) */
    dynamic_shared_size,
    /* These wait for other threads. */
    barrier,
    barrier_count, /* (predicate) */
    grid_barrier,
    warp_barrier, /* (mask) */
    shuffle,      /* (mask, value, lane) */
    ballot,       /* (mask, predicate) */
    active_mask,
    yield,
    spin, /* (idle): a yield that the compiler put in a polling loop */
    split /* waits for nothing: it only ends a region of the loop form */
};

Primitive primitive_of(const Function *function);
Primitive primitive_of(const Value &value); /* of a call */

inline bool is_wait(Primitive which) {
    return which >= Primitive::barrier;
}

inline bool is_index(Primitive which) {
    return which != Primitive::none && !is_wait(which);
}

/* Declares it with the attributes that say what the optimiser may do. */
Function *declare(Module &module, Primitive which);
CallInst *call(IRBuilder<> &builder, Primitive which, ArrayRef<Value *> arguments = {});

/* Calls one of PF_HOST_IMPORTS. */
CallInst *call_import(IRBuilder<> &builder, StringRef name, Type *result, ArrayRef<Value *> arguments);

/* The address of a member of a struct of host_abi.h. */
Value *member(IRBuilder<> &builder, Value *record, size_t offset);

/* The value of an index primitive other than thread_index. */
Value *read_block_value(IRBuilder<> &builder, Value *block, const CallInst &primitive);

/* The __shared__ variable that an operand is, or NULL. */
GlobalVariable *as_shared(Value *operand);

/* Whether the pointer can only be to shared memory, or only to the thread's own. */
bool points_to_shared(const Value *pointer);
bool points_to_private(const Value *pointer);

/* Whether it uses an index, a wait or shared memory. */
bool needs_thread(Instruction &instruction);

} // namespace host

#endif
