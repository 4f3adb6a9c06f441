/* What a kernel asks of the machine: calls to functions named __pfat_*, which each form replaces. */
#ifndef POLYFAT_LOWER_HOST_PRIMITIVES_H
#define POLYFAT_LOWER_HOST_PRIMITIVES_H

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "common/host_abi.h"

extern "C" [[noreturn]] void lower_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

namespace llvm {
class LoopInfo;
}

namespace host {

using namespace llvm;

using FunctionSet = SmallPtrSet<const Function *, 16>;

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

/* The address of a member of a struct of host_abi.h, and the value of one that never changes. */
Value *member(IRBuilder<> &builder, Value *record, size_t offset);
Value *read_constant(IRBuilder<> &builder, Type *type, Value *address);

/* The value of an index primitive other than thread_index. */
Value *read_block_value(IRBuilder<> &builder, Value *block, const CallInst &primitive);

/* The __shared__ variable that an operand is, or NULL. */
GlobalVariable *as_shared(Value *operand);

/* Whether the pointer can only be to shared memory, or only to the thread's own. */
bool points_to_shared(const Value *pointer);
bool points_to_private(const Value *pointer);

/* The address that a load, store or atomic operation uses, or NULL. */
Value *address_of(Instruction &instruction);

/* The functions with an instruction that passes the test, and those that may call them. If one of these has
 * its address taken, then all that have are included, since an indirect call must treat them alike. */
FunctionSet functions_reaching(Module &module, function_ref<bool(Instruction &)> test);

/* Whether the instruction may call a function of a set that functions_reaching made. */
bool calls_into(const Instruction &instruction, const FunctionSet &set);

/* Whether it uses an index, a wait or shared memory. */
bool needs_thread(Instruction &instruction);

/* Moves the body into a new function of another type, which takes the name. The arguments are the caller's to
 * replace. */
Function *move_body(Function &old, FunctionType *type);

/* The instructions that pass a test, so that the caller can change the function. */
SmallVector<Instruction *> collect(Function &function, function_ref<bool(Instruction &)> test);

/* A topological order but for back edges, with the blocks of each loop together. */
SmallVector<BasicBlock *> in_order(Function &function, const LoopInfo &loops);

void replace(Instruction &instruction, Value *value);

/* The function's name as people write it, after the file and line if the module has them. */
std::string place_of(const Instruction &instruction);

} // namespace host

#endif
