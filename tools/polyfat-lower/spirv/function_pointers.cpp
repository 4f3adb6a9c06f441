#include "steps.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace {

/* The number that stands for a function's address. Member function pointers need it even. */
uint64_t number_of(size_t index) {
    return 16 * (index + 1);
}

void choose_among(CallInst *call, ArrayRef<Function *> functions) {
    BasicBlock *before = call->getParent();
    BasicBlock *after = before->splitBasicBlock(call);
    before->getTerminator()->eraseFromParent();
    LLVMContext &context = call->getContext();
    BasicBlock *none = BasicBlock::Create(context, "", before->getParent(), after);
    IRBuilder<>(none).CreateUnreachable();

    IRBuilder<> builder(before);
    builder.SetCurrentDebugLocation(call->getDebugLoc());
    SwitchInst *choice =
        builder.CreateSwitch(builder.CreatePtrToInt(call->getCalledOperand(), builder.getInt64Ty()), none);
    PHINode *result =
        call->getType()->isVoidTy() ? nullptr : PHINode::Create(call->getType(), 0, "", after->begin());
    for (size_t i = 0; i < functions.size(); i++) {
        if (functions[i]->getFunctionType() != call->getFunctionType() ||
            functions[i]->getCallingConv() != call->getCallingConv())
            continue;
        builder.SetInsertPoint(BasicBlock::Create(context, "", before->getParent(), after));
        choice->addCase(builder.getInt64(number_of(i)), builder.GetInsertBlock());
        auto *direct = cast<CallInst>(builder.Insert(call->clone()));
        direct->setCalledOperand(functions[i]);
        builder.CreateBr(after);
        if (result)
            result->addIncoming(direct, builder.GetInsertBlock());
    }
    if (result)
        call->replaceAllUsesWith(result->getNumIncomingValues() ? (Value *)result
                                                                : PoisonValue::get(call->getType()));
    if (result && result->getNumIncomingValues() == 0)
        result->eraseFromParent();
    call->eraseFromParent();
}

} // namespace

void spirv::remove_function_pointers(Module &module) {
    SmallVector<Function *> taken;
    for (Function &function : module) {
        if (!function.hasAddressTaken())
            continue;
        function.replaceUsesWithIf(
            ConstantExpr::getIntToPtr(
                ConstantInt::get(Type::getInt64Ty(module.getContext()), number_of(taken.size())),
                function.getType()),
            [](Use &use) {
                const auto *call = dyn_cast<CallInst>(use.getUser());
                return !call || !call->isCallee(&use);
            });
        taken.push_back(&function);
    }
    for (Function &function : module)
        for (CallInst *call : all<CallInst>(function))
            if (!call->isInlineAsm() && !isa<Function>(call->getCalledOperand()))
                choose_among(call, taken);
}
