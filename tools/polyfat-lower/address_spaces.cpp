#include "address_spaces.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace {

constexpr unsigned spir_private = 0;
constexpr unsigned spir_local = 3;
constexpr unsigned spir_generic = 4;
constexpr unsigned target_generic = 0;
constexpr unsigned target_global = 1;
constexpr unsigned target_shared = 3;

class TypeMap final : public ValueMapTypeRemapper {
  public:
    Type *remapType(Type *type) override {
        if (Type *known = known_types.lookup(type))
            return known;
        Type *fresh = rebuild(type);
        known_types[type] = fresh;
        return fresh;
    }

  private:
    DenseMap<Type *, Type *> known_types;

    Type *rebuild(Type *type) {
        if (type->isPointerTy()) {
            const unsigned space = type->getPointerAddressSpace();
            const bool generic = space == spir_private || space == spir_local || space == spir_generic;
            return PointerType::get(type->getContext(), generic ? target_generic : target_global);
        }
        SmallVector<Type *> parts;
        for (Type *part : type->subtypes())
            parts.push_back(remapType(part));
        if (ArrayRef<Type *>(parts) == type->subtypes())
            return type;
        if (auto *function = dyn_cast<FunctionType>(type))
            return FunctionType::get(parts[0], ArrayRef<Type *>(parts).drop_front(), function->isVarArg());
        if (auto *record = dyn_cast<StructType>(type))
            return StructType::get(type->getContext(), parts, record->isPacked());
        if (auto *vector = dyn_cast<VectorType>(type))
            return VectorType::get(parts[0], vector->getElementCount());
        return type->isArrayTy() ? ArrayType::get(parts[0], type->getArrayNumElements()) : type;
    }
};

class Remapper final : public ValueMaterializer {
  public:
    explicit Remapper(Module &subject) : module(subject) {}

    void run() {
        SmallVector<std::pair<GlobalVariable *, GlobalVariable *>> variables;
        SmallVector<std::pair<Function *, Function *>> functions;
        for (GlobalVariable &variable : module.globals())
            variables.emplace_back(&variable, nullptr);
        for (Function &function : module)
            functions.emplace_back(&function, nullptr);

        for (auto &[old, fresh] : variables)
            fresh = declare(*old);
        for (auto &[old, fresh] : functions)
            fresh = declare(*old);
        for (auto &[old, fresh] : variables)
            initialise(*old, *fresh);
        for (auto &[old, fresh] : functions)
            move_body(*old, *fresh);

        values.clear();
        for (auto &[old, fresh] : variables)
            old->dropAllReferences();
        for (auto &[old, fresh] : variables)
            erase(*old);
        for (auto &[old, fresh] : functions) {
            erase(*old);
            rename_intrinsic(*fresh);
        }
    }

    /* A cast between two spaces that have become one must vanish: it would be invalid. */
    Value *materialize(Value *value) override {
        auto *expression = dyn_cast<ConstantExpr>(value);
        if (expression != nullptr && expression->getOpcode() == Instruction::Add)
            return as_address(*expression);
        if (expression == nullptr || expression->getOpcode() != Instruction::AddrSpaceCast)
            return nullptr;
        return ConstantExpr::getPointerBitCastOrAddrSpaceCast(map(expression->getOperand(0)),
                                                              types.remapType(value->getType()));
    }

  private:
    Module &module;
    ValueToValueMapTy values;
    TypeMap types;

    Constant *map(Constant *constant) {
        return MapValue(constant, values, RF_None, &types, this);
    }

    /* In an initialiser, NVPTX's generator drops a sum of an address and an offset, unless it is an address
     * itself. */
    Constant *as_address(ConstantExpr &sum) {
        auto *start = dyn_cast<ConstantExpr>(sum.getOperand(0));
        if (start == nullptr || start->getOpcode() != Instruction::PtrToInt)
            return nullptr;
        return ConstantExpr::getPtrToInt(ConstantExpr::getGetElementPtr(Type::getInt8Ty(sum.getContext()),
                                                                        map(start->getOperand(0)),
                                                                        map(sum.getOperand(1))),
                                         sum.getType());
    }

    GlobalVariable *declare(GlobalVariable &old) {
        const bool shared = old.getAddressSpace() == spir_local;
        auto *fresh = new GlobalVariable(module, types.remapType(old.getValueType()), old.isConstant(),
                                         old.getLinkage(), nullptr, "", nullptr, GlobalValue::NotThreadLocal,
                                         shared ? target_shared : target_global);
        fresh->takeName(&old);
        fresh->setAlignment(old.getAlign());
        values[&old] = ConstantExpr::getPointerBitCastOrAddrSpaceCast(fresh, types.remapType(old.getType()));
        return fresh;
    }

    void initialise(GlobalVariable &old, GlobalVariable &fresh) {
        if (old.hasInitializer())
            fresh.setInitializer(map(old.getInitializer()));
    }

    /* Of the parameters' attributes only those that carry no type are kept. */
    static AttributeList without_types(LLVMContext &context, AttributeList list, unsigned count) {
        for (unsigned i = 0; i < count; i++) {
            if (list.hasParamAttr(i, Attribute::ByVal))
                list = list.removeParamAttributes(context, i);
            list = list.removeParamAttribute(context, i, Attribute::StructRet);
        }
        return list;
    }

    Function *declare(Function &old) {
        Function *fresh = Function::Create(cast<FunctionType>(types.remapType(old.getFunctionType())),
                                           old.getLinkage(), 0, "", &module);
        fresh->takeName(&old);
        fresh->updateAfterNameChange(); /* or an intrinsic would be an ordinary function */
        fresh->setAttributes(without_types(old.getContext(), old.getAttributes(), old.arg_size()));
        values[&old] = fresh;
        return fresh;
    }

    /* Makes a variable on the target's stack, and returns a generic pointer to it. */
    Instruction *stack_variable(Type *type, Value *count, Align align, BasicBlock::iterator before) {
        const unsigned space = module.getDataLayout().getAllocaAddrSpace();
        auto *variable = new AllocaInst(type, space, count, align, "", before);
        if (space == target_generic)
            return variable;
        return new AddrSpaceCastInst(variable, PointerType::get(type->getContext(), target_generic), "",
                                     before);
    }

    void copy_struct_parameter(const Argument &old, Argument &fresh) {
        const DataLayout &layout = module.getDataLayout();
        Type *type = types.remapType(old.getParamByValType());
        const Align natural = layout.getABITypeAlign(type);
        const BasicBlock::iterator first = fresh.getParent()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
        Instruction *copy =
            stack_variable(type, nullptr, std::max(natural, old.getParamAlign().valueOrOne()), first);
        fresh.replaceAllUsesWith(copy);
        IRBuilder<>(&*first).CreateMemCpy(copy, natural, &fresh, natural, layout.getTypeAllocSize(type));
    }

    /* clang makes a kernel's pointers generic by way of an integer, which would hide that they are global. */
    static Value *round_tripped_argument(const Instruction &instruction) {
        const auto *integer =
            isa<IntToPtrInst>(instruction) ? dyn_cast<PtrToIntInst>(instruction.getOperand(0)) : nullptr;
        if (integer == nullptr || !integer->getType()->isIntegerTy(64))
            return nullptr;
        return dyn_cast<Argument>(integer->getOperand(0));
    }

    /* Returns whether the instruction has been replaced, or is not needed. */
    bool repair(Instruction &instruction) {
        if (instruction.isLifetimeStartOrEnd())
            return true;
        if (auto *call = dyn_cast<CallInst>(&instruction)) {
            call->setCallingConv(CallingConv::C);
            if (!isa<MemIntrinsic>(call)) /* whose attributes are its alignments */
                call->setAttributes(AttributeList());
            return false;
        }
        if (auto *variable = dyn_cast<AllocaInst>(&instruction)) {
            variable->replaceAllUsesWith(stack_variable(variable->getAllocatedType(),
                                                        variable->getArraySize(), variable->getAlign(),
                                                        variable->getIterator()));
            return true;
        }
        if (Value *argument = round_tripped_argument(instruction)) {
            instruction.replaceAllUsesWith(CastInst::CreatePointerBitCastOrAddrSpaceCast(
                argument, instruction.getType(), "", instruction.getIterator()));
            return true;
        }
        if (isa<AddrSpaceCastInst>(instruction) &&
            instruction.getType() == instruction.getOperand(0)->getType()) {
            instruction.replaceAllUsesWith(instruction.getOperand(0));
            return true;
        }
        return false;
    }

    void move_body(Function &old, Function &fresh) {
        if (old.isDeclaration())
            return;
        fresh.splice(fresh.begin(), &old);
        for (Argument &argument : old.args())
            values[&argument] = fresh.getArg(argument.getArgNo());
        for (BasicBlock &block : fresh)
            for (Instruction &instruction : block)
                RemapInstruction(&instruction, values, RF_IgnoreMissingLocals, &types, this);
        for (BasicBlock &block : fresh)
            for (Instruction &instruction : make_early_inc_range(block))
                if (repair(instruction))
                    instruction.eraseFromParent();
        for (const Argument &argument : old.args())
            if (argument.hasByValAttr())
                copy_struct_parameter(argument, *fresh.getArg(argument.getArgNo()));
    }

    static void erase(GlobalValue &old) {
        old.replaceAllUsesWith(PoisonValue::get(old.getType()));
        old.eraseFromParent();
    }

    /* An intrinsic's name spells out the address spaces of its pointers. */
    static void rename_intrinsic(Function &function) {
        if (!function.isIntrinsic())
            return;
        if (const std::optional<Function *> renamed = Intrinsic::remangleIntrinsicFunction(&function))
            function.replaceAllUsesWith(*renamed);
        if (function.use_empty())
            function.eraseFromParent();
    }
};

} // namespace

void remap_address_spaces(LLVMModuleRef module) {
    Remapper(*unwrap(module)).run();
}
