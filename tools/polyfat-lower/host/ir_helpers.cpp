#include "ir_helpers.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace host {

Value *address_of(Instruction &instruction) {
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
        return instruction.getOperand(0);
    return getLoadStorePointerOperand(&instruction);
}

bool calls_into(const Instruction &instruction, const FunctionSet &set) {
    const auto *site = dyn_cast<CallInst>(&instruction);
    if (site == nullptr || site->isInlineAsm())
        return false;
    if (const auto *callee = dyn_cast<Function>(site->getCalledOperand()))
        return set.contains(callee);
    return set.contains(nullptr); /* which stands for the functions whose address is taken */
}

FunctionSet functions_reaching(Module &module, function_ref<bool(Instruction &)> test) {
    FunctionSet set;
    for (Function &function : module)
        if (any_of(instructions(function), test))
            set.insert(&function);
    for (size_t before = 0; before != set.size();) {
        before = set.size();
        for (Function &function : module) {
            if (function.isDeclaration())
                continue;
            const bool taken = function.hasAddressTaken();
            if (set.contains(&function)) {
                if (taken)
                    set.insert(nullptr);
            } else if ((taken && set.contains(nullptr)) ||
                       any_of(instructions(function),
                              [&](const Instruction &i) { return calls_into(i, set); })) {
                set.insert(&function);
            }
        }
    }
    return set;
}

Function *move_body(Function &old, FunctionType *type) {
    Function *fresh = Function::Create(type, old.getLinkage(), "", old.getParent());
    fresh->takeName(&old);
    fresh->splice(fresh->begin(), &old);
    fresh->setSubprogram(old.getSubprogram());
    old.setSubprogram(nullptr);
    fresh->setDoesNotThrow();
    return fresh;
}

SmallVector<Instruction *> collect(Function &function, function_ref<bool(Instruction &)> test) {
    SmallVector<Instruction *> found;
    for (Instruction &instruction : instructions(function))
        if (test(instruction))
            found.push_back(&instruction);
    return found;
}

SmallVector<BasicBlock *> in_order(Function &function, const LoopInfo &loops) {
    const ReversePostOrderTraversal<Function *> traversal(&function);
    SmallVector<BasicBlock *> order;
    const std::function<void(const Loop *)> add = [&](const Loop *outer) {
        for (BasicBlock *block : traversal) {
            const Loop *loop = loops.getLoopFor(block);
            if (loop == outer)
                order.push_back(block);
            else if (loop != nullptr && loop->getParentLoop() == outer && loop->getHeader() == block)
                add(loop);
        }
    };
    add(nullptr);
    return order;
}

void replace(Instruction &instruction, Value *value) {
    if (!instruction.use_empty())
        instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
}

std::string place_of(const Instruction &instruction) {
    std::string text;
    if (const DILocation *line = instruction.getDebugLoc())
        text = (line->getFilename() + ":" + Twine(line->getLine()) + ": ").str();
    return text + "in " + demangle(instruction.getFunction()->getName());
}

} // namespace host
