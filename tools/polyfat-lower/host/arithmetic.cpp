/* Division, shifts and conversions with a GPU's results where C++ defines none. Programs that have only run
 * on GPUs rely on those. */
#include "steps.h"

#include <cmath>

namespace host {
namespace {

/* A GPU gives some number, where x86 raises SIGFPE. */
void guard_division(IRBuilder<> &builder, Instruction &division, bool is_signed) {
    Type *type = division.getType();
    const auto *known = dyn_cast<ConstantInt>(division.getOperand(1));
    if (known != nullptr && !known->isZero() && !known->isMinusOne())
        return;
    Value *divisor = builder.CreateFreeze(division.getOperand(1));
    Value *traps = builder.CreateIsNull(divisor);
    if (is_signed) {
        Value *dividend = builder.CreateFreeze(division.getOperand(0));
        division.setOperand(0, dividend);
        Value *lowest = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
        traps = builder.CreateOr(
            traps, builder.CreateAnd(builder.CreateICmpEQ(dividend, lowest),
                                     builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
    }
    division.setOperand(1, builder.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
}

/* NVIDIA shifts every bit out when the count is too large, so that (1u << 32) - 1 is a full mask. */
void clamp_shift(IRBuilder<> &builder, Instruction &shift) {
    Type *type = shift.getType();
    Value *count = shift.getOperand(1);
    Value *last = ConstantInt::get(type, type->getScalarSizeInBits() - 1);
    const auto *known = dyn_cast<ConstantInt>(count);
    if (known != nullptr && known->getValue().ult(type->getScalarSizeInBits()))
        return;
    if (shift.getOpcode() == Instruction::AShr) {
        shift.setOperand(1, builder.CreateBinaryIntrinsic(Intrinsic::umin, count, last));
        return;
    }
    Value *shifted = builder.Insert(shift.clone());
    replace(shift,
            builder.CreateSelect(builder.CreateICmpULE(count, last), shifted, Constant::getNullValue(type)));
}

/* Conversion to an integer saturates, and NaN gives zero. LLVM's own intrinsic for this is not vectorised on
 * x86. Narrower integers go through 32 bits, as on NVIDIA. */
void saturate_conversion(IRBuilder<> &builder, Instruction &conversion, bool is_signed) {
    const unsigned bits = std::max(32U, conversion.getType()->getScalarSizeInBits());
    Type *type = conversion.getType()->getWithNewBitWidth(bits);
    Value *x = conversion.getOperand(0);
    if (x->getType()->getScalarSizeInBits() < 32)
        x = builder.CreateFPExt(x, x->getType()->getWithNewType(builder.getFloatTy()));
    const double limit = std::ldexp(1.0, static_cast<int>(is_signed ? bits - 1 : bits));
    Value *result = is_signed ? builder.CreateFPToSI(x, type) : builder.CreateFPToUI(x, type);
    result = builder.CreateSelect(
        builder.CreateFCmpOGT(x, ConstantFP::get(x->getType(), is_signed ? -limit : 0)), result,
        ConstantInt::get(type, is_signed ? APInt::getSignedMinValue(bits) : APInt(bits, 0)));
    result = builder.CreateSelect(
        builder.CreateFCmpOGE(x, ConstantFP::get(x->getType(), limit)),
        ConstantInt::get(type, is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits)),
        result);
    if (is_signed)
        result = builder.CreateSelect(builder.CreateFCmpUNO(x, x), Constant::getNullValue(type), result);
    replace(conversion, builder.CreateTrunc(result, conversion.getType()));
}

} // namespace

void define_arithmetic(Function &function) {
    for (Instruction *instruction :
         collect(function, [](Instruction &i) { return i.isBinaryOp() || i.isCast(); })) {
        IRBuilder<> builder(instruction);
        const unsigned code = instruction->getOpcode();
        if (instruction->isIntDivRem())
            guard_division(builder, *instruction, code == Instruction::SDiv || code == Instruction::SRem);
        else if (instruction->isShift())
            clamp_shift(builder, *instruction);
        else if (code == Instruction::FPToSI || code == Instruction::FPToUI)
            saturate_conversion(builder, *instruction, code == Instruction::FPToSI);
    }
}

void saturate_double_conversions(Function &function) {
    for (Instruction *instruction : collect(function, [](Instruction &i) {
             return isa<FPToSIInst>(i) && i.getOperand(0)->getType()->isDoubleTy();
         })) {
        IRBuilder<> builder(instruction);
        saturate_conversion(builder, *instruction, true);
    }
}

} // namespace host
