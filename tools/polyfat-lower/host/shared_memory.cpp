#include "shared_memory.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace host {
namespace {

constexpr const char *shared_mark = "polyfat.shared";

void add_variables(Function &function, SharedLayout &layout, uint64_t &end) {
    const DataLayout &types = function.getDataLayout();
    for (Instruction &instruction : instructions(function))
        for (Value *operand : instruction.operand_values()) {
            GlobalVariable *variable = as_shared(operand);
            if (variable == nullptr || variable->isDeclaration() || layout.contains(variable))
                continue;
            layout[variable] =
                alignTo(end, variable->getAlign().value_or(types.getABITypeAlign(variable->getValueType())));
            end = layout[variable] + types.getTypeAllocSize(variable->getValueType());
        }
}

} // namespace

void expose_shared_variables(Module &module) {
    SmallVector<Constant *> variables;
    for (GlobalVariable &variable : module.globals())
        if (as_shared(&variable) != nullptr)
            variables.push_back(&variable);
    convertUsersOfConstantsToInstructions(variables);
}

SharedLayout lay_out_shared(const Program &program, Kernel *kernel) {
    SharedLayout layout;
    uint64_t end = 0;
    for (Function &function : program.module)
        if (function.hasLocalLinkage())
            add_variables(function, layout, end);
    if (kernel == nullptr)
        return layout;
    add_variables(*kernel->body, layout, end);
    if (end > PF_HOST_MAX_SHARED_BYTES)
        lower_fail("%s has %llu bytes of shared memory, and the CPU gives a block %d",
                   demangle(kernel->name).c_str(), static_cast<unsigned long long>(end),
                   PF_HOST_MAX_SHARED_BYTES);
    kernel->record.shared_bytes = static_cast<uint32_t>(end);
    return layout;
}

void mark_shared_accesses(Function &function) {
    for (Instruction &instruction : instructions(function))
        if (const Value *address = address_of(instruction))
            if ((instruction.isAtomic() || instruction.isVolatile()) && points_to_shared(address))
                instruction.setMetadata(shared_mark, MDNode::get(function.getContext(), {}));
}

void relax_shared_accesses(Function &function) {
    for (Instruction *access : collect(function, [](Instruction &i) { return i.hasMetadata(shared_mark); })) {
        if (auto *update = dyn_cast<AtomicRMWInst>(access)) {
            lowerAtomicRMWInst(update);
        } else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(access)) {
            lowerAtomicCmpXchgInst(swap);
        } else if (auto *load = dyn_cast<LoadInst>(access)) {
            load->setAtomic(AtomicOrdering::NotAtomic);
            load->setVolatile(false);
        } else {
            cast<StoreInst>(access)->setAtomic(AtomicOrdering::NotAtomic);
            cast<StoreInst>(access)->setVolatile(false);
        }
    }
}

} // namespace host
