#include "steps.h"

#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace {

/* The functions that use the value, directly or through calls. */
SmallPtrSet<Function *, 8> functions_reaching(Value &value) {
    SmallPtrSet<Function *, 8> found;
    SmallVector<Value *> pending{&value};
    while (!pending.empty())
        for (User *user : pending.pop_back_val()->users())
            if (auto *instruction = dyn_cast<Instruction>(user);
                instruction && found.insert(instruction->getFunction()).second)
                pending.push_back(instruction->getFunction());
    return found;
}

/* All `extern __shared__` arrays start at one address. Returns one variable that stands for them, or null. */
GlobalVariable *merge_dynamic_arrays(Module &module) {
    GlobalVariable *first = nullptr;
    for (GlobalVariable &variable : make_early_inc_range(module.globals())) {
        if (!variable.isDeclaration() || variable.getAddressSpace() != spirv::local_space)
            continue;
        if (first) {
            variable.replaceAllUsesWith(first);
            variable.eraseFromParent();
        } else {
            first = &variable;
        }
    }
    if (first)
        convertUsersOfConstantsToInstructions({first});
    return first;
}

bool ends_with_local_pointer(const Function &function) {
    const Type *last = function.arg_empty() ? nullptr : function.getFunctionType()->params().back();
    return last && last->isPointerTy() && last->getPointerAddressSpace() == spirv::local_space;
}

/* Moves the body to a function of another type, and returns that. The old one keeps its callers. */
Function *move_body(Function &old, ArrayRef<Type *> parameters) {
    Function *fresh = Function::Create(FunctionType::get(old.getReturnType(), parameters, false),
                                       old.getLinkage(), old.getAddressSpace());
    old.getParent()->getFunctionList().insert(old.getIterator(), fresh);
    fresh->copyAttributesFrom(&old);
    fresh->copyMetadata(&old, 0);
    fresh->takeName(&old);
    fresh->splice(fresh->begin(), &old);
    old.clearMetadata();
    IRBuilder<> builder(&*fresh->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    for (Argument &argument : old.args()) {
        Argument *given = fresh->getArg(argument.getArgNo());
        argument.replaceAllUsesWith(given->getType() == argument.getType() ? given
                                                                           : builder.CreateIsNotNull(given));
    }
    return fresh;
}

/* A SPIR-V Boolean has no size, so a kernel takes a byte. */
void widen_booleans(Function &kernel) {
    SmallVector<Type *> parameters(kernel.getFunctionType()->params());
    std::replace(parameters.begin(), parameters.end(), (Type *)Type::getInt1Ty(kernel.getContext()),
                 (Type *)Type::getInt8Ty(kernel.getContext()));
    if (ArrayRef<Type *>(parameters) == kernel.getFunctionType()->params())
        return;
    kernel.replaceAllUsesWith(move_body(kernel, parameters));
    kernel.eraseFromParent();
}

/* Each function that reaches the array takes its address as a last parameter, and hands that to those it
 * calls. */
void pass_dynamic_array(GlobalVariable &array) {
    const auto own_pointer = [](const Instruction *user) {
        return user->getFunction()->getArg((unsigned)user->getFunction()->arg_size() - 1);
    };
    SmallVector<std::pair<Function *, Function *>> moved;
    const SmallPtrSet<Function *, 8> reaching = functions_reaching(array);
    for (Function &function : *array.getParent()) {
        if (!reaching.contains(&function) ||
            (function.getCallingConv() == CallingConv::SPIR_KERNEL && ends_with_local_pointer(function)))
            continue;
        SmallVector<Type *> parameters(function.getFunctionType()->params());
        parameters.push_back(array.getType());
        moved.emplace_back(&function, move_body(function, parameters));
    }
    for (Use &use : make_early_inc_range(array.uses()))
        if (auto *user = dyn_cast<Instruction>(use.getUser()))
            use.set(own_pointer(user));
    for (auto [old, fresh] : moved) {
        for (User *user : make_early_inc_range(old->users())) {
            auto *call = dyn_cast<CallInst>(user);
            if (!call)
                continue;
            SmallVector<Value *> arguments(call->args());
            arguments.push_back(own_pointer(call));
            CallInst *longer = IRBuilder<>(call).CreateCall(fresh, arguments);
            longer->setCallingConv(call->getCallingConv());
            longer->setAttributes(call->getAttributes());
            spirv::replace(call, longer);
        }
        old->replaceAllUsesWith(fresh);
        old->eraseFromParent();
    }
}

} // namespace

void spirv::rewrite_kernel_parameters(Module &module) {
    if (GlobalVariable *array = merge_dynamic_arrays(module))
        pass_dynamic_array(*array);
    for (Function &function : make_early_inc_range(module))
        if (function.getCallingConv() == CallingConv::SPIR_KERNEL && !function.isDeclaration())
            widen_booleans(function);
}
