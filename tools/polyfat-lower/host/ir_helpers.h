/* Searching and rewriting LLVM's IR, with no knowledge of kernels. */
#ifndef POLYFAT_LOWER_HOST_IR_HELPERS_H
#define POLYFAT_LOWER_HOST_IR_HELPERS_H

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace llvm {
class LoopInfo;
}

namespace host {

using namespace llvm;

using FunctionSet = SmallPtrSet<const Function *, 16>;

/* The address that a load, store or atomic operation uses, or NULL. */
Value *address_of(Instruction &instruction);

/* The functions with an instruction that passes the test, and those that may call them. If one of these has
 * its address taken, then all that have are included, since an indirect call must treat them alike. */
FunctionSet functions_reaching(Module &module, function_ref<bool(Instruction &)> test);

/* Whether the instruction may call a function of a set that functions_reaching made. */
bool calls_into(const Instruction &instruction, const FunctionSet &set);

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
