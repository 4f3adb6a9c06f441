#include "primitives.h"

#include <llvm/Analysis/ValueTracking.h>

namespace host {
namespace {

struct Declaration {
    Primitive which;
    StringLiteral name;
    unsigned argument_count;
    bool has_result;
    unsigned result_limit; /* results are below it; zero if any may occur */
};

constexpr unsigned grid_limit = 1U << 31;
constexpr Declaration declarations[] = {
    {Primitive::thread_index, "__pfat_thread_index", 1, true, PF_HOST_MAX_THREADS},
    {Primitive::block_index, "__pfat_block_index", 1, true, grid_limit},
    {Primitive::block_size, "__pfat_block_size", 1, true, PF_HOST_MAX_THREADS + 1},
    {Primitive::grid_size, "__pfat_grid_size", 1, true, grid_limit},
    {Primitive::dynamic_shared_size, "__pfat_dynamic_shared_size", 0, true, 0},
    {Primitive::barrier, "__pfat_barrier", 0, false, 0},
    {Primitive::barrier_count, "__pfat_barrier_count", 1, true, 0},
    {Primitive::grid_barrier, "__pfat_grid_barrier", 0, false, 0},
    {Primitive::warp_barrier, "__pfat_warp_barrier", 1, false, 0},
    {Primitive::shuffle, "__pfat_shuffle", 3, true, 0},
    {Primitive::ballot, "__pfat_ballot", 2, true, 0},
    {Primitive::active_mask, "__pfat_active_mask", 0, true, 0},
    {Primitive::yield, "__pfat_yield", 0, false, 0},
    {Primitive::spin, "__pfat_spin", 1, false, 0},
    {Primitive::split, "__pfat_split", 0, false, 0},
};

bool all_objects(const Value *pointer, function_ref<bool(const Value *)> test) {
    SmallVector<const Value *> objects;
    getUnderlyingObjects(pointer, objects, nullptr, 0);
    return all_of(objects, test);
}

Value *read_constant(IRBuilder<> &builder, Type *type, Value *address) {
    LoadInst *value = builder.CreateLoad(type, address);
    value->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
    return value;
}

} // namespace

Primitive primitive_of(const Function *function) {
    if (function != nullptr && function->isDeclaration())
        for (const Declaration &entry : declarations)
            if (function->getName() == entry.name)
                return entry.which;
    return Primitive::none;
}

Primitive primitive_of(const Value &value) {
    const auto *site = dyn_cast<CallInst>(&value);
    return site != nullptr ? primitive_of(site->getCalledFunction()) : Primitive::none;
}

Function *declare(Module &module, Primitive which) {
    const Declaration &entry = *find_if(declarations, [&](const Declaration &d) { return d.which == which; });
    LLVMContext &context = module.getContext();
    Type *word = Type::getInt32Ty(context);
    FunctionType *type = FunctionType::get(entry.has_result ? word : Type::getVoidTy(context),
                                           SmallVector<Type *>(entry.argument_count, word), false);
    auto *function = dyn_cast<Function>(module.getOrInsertFunction(entry.name, type).getCallee());
    if (function == nullptr || function->getFunctionType() != type)
        lower_fail("%s is declared with the wrong type", entry.name.str().c_str());
    function->setAttributes({});
    function->setDoesNotThrow();
    if (is_wait(which)) {
        function->setConvergent();
        function->addFnAttr(Attribute::NoMerge);
        return function;
    }
    function->setDoesNotAccessMemory();
    function->setSpeculatable();
    function->setWillReturn();
    if (entry.result_limit != 0)
        function->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, entry.result_limit)));
    return function;
}

CallInst *call(IRBuilder<> &builder, Primitive which, ArrayRef<Value *> arguments) {
    return builder.CreateCall(declare(*builder.GetInsertBlock()->getModule(), which), arguments);
}

CallInst *call_import(IRBuilder<> &builder, StringRef name, Type *result, ArrayRef<Value *> arguments) {
    SmallVector<Type *> types;
    for (const Value *argument : arguments)
        types.push_back(argument->getType());
    Module &module = *builder.GetInsertBlock()->getModule();
    CallInst *site = builder.CreateCall(
        module.getOrInsertFunction(name, FunctionType::get(result, types, false)), arguments);
    site->setDoesNotThrow();
    return site;
}

Value *member(IRBuilder<> &builder, Value *record, size_t offset) {
    return builder.CreateInBoundsPtrAdd(record, builder.getInt64(offset));
}

Value *read_block_value(IRBuilder<> &builder, Value *block, const CallInst &primitive) {
    const Primitive which = primitive_of(primitive);
    Type *word = builder.getInt32Ty();
    if (which == Primitive::dynamic_shared_size)
        return read_constant(builder, word,
                             member(builder, block, offsetof(pf_host_block, dynamic_shared_bytes)));
    const size_t array = which == Primitive::block_index  ? offsetof(pf_host_block, index)
                         : which == Primitive::block_size ? offsetof(pf_host_block, size)
                                                          : offsetof(pf_host_block, grid_size);
    return builder.CreateLoad(
        word, builder.CreateGEP(word, member(builder, block, array), primitive.getArgOperand(0)));
}

GlobalVariable *as_shared(Value *operand) {
    auto *variable = dyn_cast<GlobalVariable>(operand);
    return variable != nullptr && variable->getAddressSpace() == shared_space ? variable : nullptr;
}

bool points_to_shared(const Value *pointer) {
    return all_objects(pointer, [](const Value *object) {
        return object->getType()->getPointerAddressSpace() == shared_space;
    });
}

bool points_to_private(const Value *pointer) {
    return all_objects(pointer, [](const Value *object) { return isa<AllocaInst>(object); });
}

bool needs_thread(Instruction &instruction) {
    return primitive_of(instruction) != Primitive::none || any_of(instruction.operand_values(), as_shared);
}

} // namespace host
