#include "steps.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace {

/* Calls a function of OpenCL C whose operands and result have one type. */
Value *call_opencl(IRBuilder<> &builder, StringRef name, ArrayRef<Value *> operands) {
    Type *type = operands[0]->getType();
    const Type *element = type->getScalarType();
    std::string code = element->isHalfTy() ? "Dh" : element->isFloatTy() ? "f" : "d";
    std::string symbol = ("_Z" + Twine(name.size()) + name).str();
    if (const auto *vector = dyn_cast<FixedVectorType>(type)) {
        symbol += ("Dv" + Twine(vector->getNumElements()) + "_").str();
        symbol += std::exchange(code, "S_");
    } else {
        symbol += code;
    }
    for (size_t i = 1; i < operands.size(); i++)
        symbol += code;
    FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
        symbol, FunctionType::get(type, SmallVector<Type *>(operands.size(), type), false));
    cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
    CallInst *call = builder.CreateCall(callee, operands);
    call->setCallingConv(CallingConv::SPIR_FUNC);
    return call;
}

BinaryOperator *fusable_product(Value *value) {
    auto *product = dyn_cast<BinaryOperator>(value);
    return product && product->getOpcode() == Instruction::FMul && product->hasAllowContract() ? product
                                                                                               : nullptr;
}

/* `mad` is fused where that is fast. Of two products, nvcc fuses the first. */
void fuse(BinaryOperator *sum) {
    BinaryOperator *first = fusable_product(sum->getOperand(0));
    BinaryOperator *second = fusable_product(sum->getOperand(1));
    if (!first && !second)
        return;
    IRBuilder<> builder(sum);
    const bool takes_first = first && (!second || first->getNumUses() <= second->getNumUses());
    const BinaryOperator *product = takes_first ? first : second;
    Value *operands[] = {product->getOperand(0), product->getOperand(1),
                         sum->getOperand(takes_first ? 1 : 0)};
    if (sum->getOpcode() == Instruction::FSub) {
        Value *&negated = operands[takes_first ? 2 : 0];
        negated = builder.CreateFNeg(negated);
    }
    spirv::replace(sum, call_opencl(builder, "mad", operands));
}

Value *reverse_bits(IRBuilder<> &builder, Value *value) {
    const unsigned width = value->getType()->getScalarSizeInBits();
    for (unsigned run = 1; run < width; run *= 2) {
        Constant *low =
            ConstantInt::get(value->getType(), APInt::getSplat(width, APInt::getLowBitsSet(2 * run, run)));
        Value *moved_up = builder.CreateShl(builder.CreateAnd(value, low), run);
        value = builder.CreateOr(moved_up, builder.CreateAnd(builder.CreateLShr(value, run), low));
    }
    return value;
}

void legalise_intrinsic(IntrinsicInst *call) {
    IRBuilder<> builder(call);
    switch (call->getIntrinsicID()) {
    case Intrinsic::bitreverse:
        return spirv::replace(call, reverse_bits(builder, call->getArgOperand(0)));
    case Intrinsic::sqrt: /* clang states an error only where --fast-math allows one */
        if (call->hasMetadata(LLVMContext::MD_fpmath))
            spirv::replace(call, call_opencl(builder, "native_sqrt", {call->getArgOperand(0)}));
        return;
    case Intrinsic::expect:
        return spirv::replace(call, call->getArgOperand(0));
    case Intrinsic::trap:
        builder.CreateCall(call->getModule()->getOrInsertFunction("__pfat_trap", builder.getVoidTy()));
        [[fallthrough]];
    case Intrinsic::assume:
    case Intrinsic::experimental_noalias_scope_decl:
    case Intrinsic::invariant_start:
    case Intrinsic::lifetime_start:
    case Intrinsic::lifetime_end:
        call->eraseFromParent();
        return;
    default:
        return;
    }
}

/* clang makes a kernel's pointers generic by way of memory, which becomes a round trip through an integer. */
void legalise_round_trip(IntToPtrInst *pointer) {
    const auto *integer = dyn_cast<PtrToIntInst>(pointer->getOperand(0));
    if (integer && integer->getType()->isIntegerTy(64) && pointer->getAddressSpace() == spirv::generic_space)
        spirv::replace(pointer, IRBuilder<>(pointer).CreatePointerBitCastOrAddrSpaceCast(
                                    integer->getOperand(0), pointer->getType()));
}

} // namespace

void spirv::fuse_arithmetic(Function &function) {
    for (BinaryOperator *operation : all<BinaryOperator>(function)) {
        const unsigned opcode = operation->getOpcode();
        if ((opcode == Instruction::FAdd || opcode == Instruction::FSub) && operation->hasAllowContract()) {
            fuse(operation);
        } else if (opcode == Instruction::FDiv && operation->hasMetadata(LLVMContext::MD_fpmath)) {
            IRBuilder<> builder(operation);
            replace(operation, call_opencl(builder, "native_divide",
                                           {operation->getOperand(0), operation->getOperand(1)}));
        }
    }
}

void spirv::legalise(Function &function) {
    for (IntrinsicInst *call : all<IntrinsicInst>(function))
        legalise_intrinsic(call);
    for (IntToPtrInst *pointer : all<IntToPtrInst>(function))
        legalise_round_trip(pointer);
}
