/* The steps from clang's bitcode to what LLVM's SPIR-V generator translates correctly. */
#ifndef POLYFAT_LOWER_SPIRV_STEPS_H
#define POLYFAT_LOWER_SPIRV_STEPS_H

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace spirv {

enum address_space : unsigned {
    global_space = 1,
    constant_space = 2,
    local_space = 3,
    generic_space = 4
};

/* The name that the source's printf takes, to leave its own to OpenCL's. */
constexpr char cuda_printf[] = "cuda.printf";

/* Ends the program with a message that starts with the place in the source. */
[[noreturn]] void refuse(const llvm::Instruction &where, const llvm::Twine &reason);

/* The function's instructions of one class, as a list that stays valid while they are replaced. */
template <typename Kind> llvm::SmallVector<Kind *> all(llvm::Function &function) {
    llvm::SmallVector<Kind *> found;
    for (llvm::Instruction &instruction : llvm::instructions(function))
        if (auto *wanted = llvm::dyn_cast<Kind>(&instruction))
            found.push_back(wanted);
    return found;
}

inline void replace(llvm::Instruction *old, llvm::Value *value) {
    old->replaceAllUsesWith(value);
    old->eraseFromParent();
}

/* Gives `extern __shared__` arrays the memory of a last, local pointer parameter, and widens bool parameters.
 */
void rewrite_kernel_parameters(llvm::Module &module);

/* Numbers the functions whose address is taken, and makes each indirect call choose among them. */
void remove_function_pointers(llvm::Module &module);

struct address {
    std::string variable;
    uint64_t offset;
};

/* The generator makes invalid code of a variable that starts out with another's address. The first of these
 * puts a placeholder for each such address, and the second puts the addresses into the generator's output. */
std::vector<address> withhold_addresses(llvm::Module &module);
LLVMMemoryBufferRef mend_constants(LLVMMemoryBufferRef code, const std::vector<address> &addresses);

/* Makes calls of printf OpenCL's, and refuses inline assembly and the functions that are marked as errors. */
void rewrite_calls(llvm::Function &function);

/* Contracts products and sums where clang allows it, since SPIR-V 1.3 cannot pass that permission on. */
void fuse_arithmetic(llvm::Function &function);

/* Replaces the intrinsics that SPIR-V lacks. */
void legalise(llvm::Function &function);

/* Computes in 64 bits with the integers whose width SPIR-V lacks. */
void widen_integers(llvm::Function &function);

} // namespace spirv

#endif
