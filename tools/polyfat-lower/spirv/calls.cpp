#include "steps.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace {

Constant *constant_text(Module &module, StringRef text) {
    Constant *bytes = ConstantDataArray::getString(module.getContext(), text);
    return new GlobalVariable(module, bytes->getType(), true, GlobalValue::InternalLinkage, bytes, ".printed",
                              nullptr, GlobalValue::NotThreadLocal, spirv::constant_space);
}

/* OpenCL's printf wants its strings in constant memory, and spells every 64-bit length `l`. */
void rewrite_printf(CallInst *call) {
    StringRef rest;
    if (!getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), rest))
        spirv::refuse(*call, "for spirv64, the format of printf must be a literal");
    Module &module = *call->getModule();
    SmallVector<Value *> arguments(call->args());
    const Regex conversion("%([-+ #0-9.*]*)(hh|h|ll|l|z|j|t|L)?(.)");
    std::string format;
    size_t next = 1;
    for (SmallVector<StringRef, 4> parts; conversion.match(rest, &parts);) {
        const bool wide = !parts[2].empty() && parts[2][0] != 'h';
        const bool integer = StringRef("diouxX").contains(parts[3]);
        format += (rest.take_front((size_t)(parts[0].begin() - rest.begin())) + "%" + parts[1] +
                   (!wide     ? parts[2]
                    : integer ? "l"
                              : "") +
                   parts[3])
                      .str();
        rest = rest.drop_front((size_t)(parts[0].end() - rest.begin()));
        next += parts[1].count('*');
        if (StringRef text; parts[3] == "s" && next < arguments.size() &&
                            getConstantStringInfo(arguments[next]->stripPointerCasts(), text))
            arguments[next] = constant_text(module, text);
        next += parts[3] != "%";
    }
    arguments[0] = constant_text(module, format + rest.str());

    FunctionCallee opencl = module.getOrInsertFunction(
        "printf", FunctionType::get(call->getType(), {arguments[0]->getType()}, true));
    cast<Function>(opencl.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
    CallInst *fresh = IRBuilder<>(call).CreateCall(opencl, arguments);
    fresh->setCallingConv(CallingConv::SPIR_FUNC);
    spirv::replace(call, fresh);
}

/* An empty statement only holds the compiler back, which a SPIR-V module cannot ask of the next one. */
void remove_assembly(CallInst *call) {
    if (!StringRef(cast<InlineAsm>(call->getCalledOperand())->getAsmString()).trim().empty() ||
        !call->use_empty())
        spirv::refuse(*call, "inline PTX is supported only on NVIDIA");
    call->eraseFromParent();
}

/* polyfat-lower ends the kernel there. An OpenCL device cannot, so the thread at least leaves the function.
 */
void return_after(CallInst *call) {
    BasicBlock *block = call->getParent();
    block->splitBasicBlock(call->getNextNode());
    block->getTerminator()->eraseFromParent();
    Type *result = block->getParent()->getReturnType();
    IRBuilder<> builder(block);
    if (result->isVoidTy())
        builder.CreateRetVoid();
    else
        builder.CreateRet(Constant::getNullValue(result));
}

} // namespace

void spirv::rewrite_calls(Function &function) {
    for (CallInst *call : all<CallInst>(function)) {
        const Function *callee = call->getCalledFunction();
        if (call->isInlineAsm())
            remove_assembly(call);
        else if (!callee)
            refuse(*call, "this call does not match the function's definition");
        else if (callee->hasFnAttribute("dontcall-error"))
            refuse(*call, callee->getFnAttribute("dontcall-error").getValueAsString());
        else if (callee->getName() == spirv::cuda_printf)
            rewrite_printf(call);
        else if (callee->getName() == "__assertfail")
            return_after(call);
    }
}
