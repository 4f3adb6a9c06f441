#include "llvm_extras.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/TargetParser.h>
#include <llvm/Transforms/Utils/AMDGPUEmitPrintf.h>

using namespace llvm;

unsigned llvm_amdgpu_wave_size(const char *processor) {
    const AMDGPU::GPUKind kind = AMDGPU::parseArchAMDGCN(processor);
    if (kind == AMDGPU::GK_NONE)
        return 0;
    return (AMDGPU::getArchAttrAMDGCN(kind) & AMDGPU::FEATURE_WAVE32) != 0 ? 32 : 64;
}

unsigned llvm_amdgpu_isa_version(const char *processor) {
    const AMDGPU::IsaVersion version = AMDGPU::getIsaVersion(processor);
    return (version.Major * 1000) + (version.Minor * 100) + version.Stepping;
}

void llvm_allow_contraction(LLVMModuleRef module) {
    for (Function &function : *unwrap(module))
        for (Instruction &instruction : instructions(function))
            if (isa<BinaryOperator>(instruction) && isa<FPMathOperator>(instruction))
                instruction.setHasAllowContract(true);
}

LLVMValueRef llvm_print_with_vprintf(LLVMBuilderRef builder, LLVMValueRef *arguments, unsigned count) {
    IRBuilder<> &at = *unwrap(builder);
    const ArrayRef<Value *> values(unwrap(arguments) + 1, count - 1);
    SmallVector<Type *> types;
    for (const Value *value : values)
        types.push_back(value->getType());
    StructType *record = StructType::get(at.getContext(), types);
    Function &function = *at.GetInsertBlock()->getParent();
    Value *packed = IRBuilder<>(&function.getEntryBlock().front()).CreateAlloca(record);
    for (unsigned i = 0; i < values.size(); i++)
        at.CreateStore(values[i], at.CreateStructGEP(record, packed, i));
    const FunctionCallee print =
        function.getParent()->getOrInsertFunction("vprintf", at.getInt32Ty(), at.getPtrTy(), at.getPtrTy());
    return wrap(at.CreateCall(print, {unwrap(arguments[0]), packed}));
}

LLVMValueRef llvm_print_with_host_calls(LLVMBuilderRef builder, LLVMValueRef *arguments, unsigned count) {
    return wrap(emitAMDGPUPrintfCall(*unwrap(builder), {unwrap(arguments), count}, false));
}
