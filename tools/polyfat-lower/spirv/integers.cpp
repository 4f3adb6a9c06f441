/* Widens the integers of 24 bits and the like that bit-fields and copies of small structs make. LLVM's SPIR-V
 * generator would silently take them for the next wider type. */
#include "steps.h"

using namespace llvm;

namespace {

bool is_odd(const Type *type) {
    const unsigned width = type->isIntOrIntVectorTy() ? type->getScalarSizeInBits() : 1;
    return width != 1 && (width < 8 || width > 64 || !isPowerOf2_32(width));
}

bool has_odd_type(const Instruction &instruction) {
    return is_odd(instruction.getType()) ||
           any_of(instruction.operands(), [](const Use &operand) { return is_odd(operand->getType()); });
}

bool is_narrow(const Type *type) {
    return type->isIntegerTy() && type->getIntegerBitWidth() < 64 && is_odd(type);
}

Value *extended(IRBuilder<> &builder, Value *value, bool is_signed = false) {
    Value *wide = builder.CreateZExt(value, builder.getInt64Ty());
    const unsigned spare = 64 - value->getType()->getIntegerBitWidth();
    return is_signed ? builder.CreateAShr(builder.CreateShl(wide, spare), spare) : wide;
}

Value *load_bytes(IRBuilder<> &builder, LoadInst *load) {
    Value *whole = builder.getInt64(0);
    for (unsigned bit = 0; bit < load->getType()->getIntegerBitWidth(); bit += 8) {
        Value *address = builder.CreateConstGEP1_32(builder.getInt8Ty(), load->getPointerOperand(), bit / 8);
        Value *byte = builder.CreateLoad(builder.getInt8Ty(), address, load->isVolatile());
        whole = builder.CreateOr(builder.CreateShl(extended(builder, byte), bit), whole);
    }
    return whole;
}

Value *store_bytes(IRBuilder<> &builder, StoreInst *store) {
    Value *whole = extended(builder, store->getValueOperand());
    for (unsigned bit = 0; bit < store->getValueOperand()->getType()->getIntegerBitWidth(); bit += 8) {
        Value *address = builder.CreateConstGEP1_32(builder.getInt8Ty(), store->getPointerOperand(), bit / 8);
        builder.CreateStore(builder.CreateTrunc(builder.CreateLShr(whole, bit), builder.getInt8Ty()), address,
                            store->isVolatile());
    }
    return whole;
}

Value *merge(IRBuilder<> &builder, PHINode *narrow) {
    PHINode *wide = builder.CreatePHI(builder.getInt64Ty(), narrow->getNumIncomingValues());
    for (BasicBlock *from : narrow->blocks()) {
        builder.SetInsertPoint(from->getTerminator());
        const int known = wide->getBasicBlockIndex(from);
        wide->addIncoming(known >= 0 ? wide->getIncomingValue((unsigned)known)
                                     : extended(builder, narrow->getIncomingValueForBlock(from)),
                          from);
    }
    builder.SetInsertPoint(narrow->getParent()->getFirstInsertionPt());
    return wide;
}

/* The instruction's work in 64 bits, or null if it is of another kind. */
Value *in_64_bits(IRBuilder<> &builder, Instruction *narrow) {
    const auto operand = [&](unsigned i, bool is_signed = false) {
        return extended(builder, narrow->getOperand(i), is_signed);
    };
    const unsigned opcode = narrow->getOpcode();
    if (auto *store = dyn_cast<StoreInst>(narrow))
        return is_narrow(store->getValueOperand()->getType()) ? store_bytes(builder, store) : nullptr;
    if (auto *comparison = dyn_cast<ICmpInst>(narrow);
        comparison && is_narrow(narrow->getOperand(0)->getType()))
        return builder.CreateICmp(comparison->getPredicate(), operand(0, comparison->isSigned()),
                                  operand(1, comparison->isSigned()));
    if (opcode == Instruction::SExt && is_narrow(narrow->getOperand(0)->getType()))
        return operand(0, true);
    if ((opcode == Instruction::ZExt || opcode == Instruction::Trunc) &&
        is_narrow(narrow->getOperand(0)->getType()))
        return operand(0);
    if (!is_narrow(narrow->getType()))
        return nullptr;
    if (auto *load = dyn_cast<LoadInst>(narrow))
        return load_bytes(builder, load);
    if (auto *phi = dyn_cast<PHINode>(narrow))
        return merge(builder, phi);
    if (opcode == Instruction::Select)
        return builder.CreateSelect(narrow->getOperand(0), operand(1), operand(2));
    if (isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(narrow))
        return operand(0, opcode == Instruction::SExt);
    const bool is_signed =
        opcode == Instruction::AShr || opcode == Instruction::SDiv || opcode == Instruction::SRem;
    return narrow->isBinaryOp() ? builder.CreateBinOp((Instruction::BinaryOps)opcode, operand(0, is_signed),
                                                      operand(1, is_signed))
                                : nullptr;
}

} // namespace

void spirv::widen_integers(Function &function) {
    for (Instruction *narrow : all<Instruction>(function)) {
        if (!has_odd_type(*narrow))
            continue;
        IRBuilder<> builder(narrow);
        const auto too_wide = [](const Type *type) {
            return type->isIntOrIntVectorTy() && type->getScalarSizeInBits() > 64;
        };
        if (too_wide(narrow->getType()) ||
            any_of(narrow->operands(), [&](const Use &use) { return too_wide(use->getType()); }))
            refuse(*narrow, "integers of over 64 bits are not supported for spirv64");
        Value *wide = in_64_bits(builder, narrow);
        if (!wide)
            refuse(*narrow, "this use of an integer of an unusual width is not supported for spirv64");
        if (!narrow->use_empty())
            narrow->replaceAllUsesWith(builder.CreateTrunc(wide, narrow->getType()));
        narrow->eraseFromParent();
    }
    /* What is left is pairs: a truncation to the odd width, and an extension from it. */
    for (ZExtInst *extension : all<ZExtInst>(function))
        if (auto *cut = dyn_cast<TruncInst>(extension->getOperand(0)); cut && is_odd(cut->getType()))
            replace(extension, IRBuilder<>(extension).CreateAnd(
                                   cut->getOperand(0),
                                   maskTrailingOnes<uint64_t>(cut->getType()->getIntegerBitWidth())));
}
