#include "passes.h"
#include "steps.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace host {
namespace {

bool is_import(StringRef name) {
#define HOST_NAME(symbol, function) #symbol,
    static constexpr const char *names[] = {PF_HOST_IMPORTS(HOST_NAME)};
#undef HOST_NAME
    return is_contained(names, name);
}

/* The product of an attribute such as "16,16", or zero. */
uint32_t thread_limit(const Function &kernel, StringRef attribute) {
    SmallVector<StringRef> sizes;
    kernel.getFnAttribute(attribute).getValueAsString().split(sizes, ',', -1, false);
    uint64_t product = sizes.empty() ? 0 : 1;
    for (const StringRef text : sizes) {
        uint32_t size = 0;
        product = text.getAsInteger(10, size) ? 0 : std::min<uint64_t>(product * size, PF_HOST_MAX_THREADS);
    }
    return static_cast<uint32_t>(product);
}

Value *read_parameter(IRBuilder<> &builder, const Argument &old, Value *address, uint64_t size, Align align) {
    if (old.hasByValAttr()) {
        AllocaInst *copy = builder.CreateAlloca(old.getParamByValType());
        copy->setAlignment(std::max(copy->getAlign(), old.getParamAlign().valueOrOne()));
        builder.CreateMemCpy(copy, align, address, align, size);
        return copy;
    }
    if (old.getType()->isIntegerTy(1))
        return builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), address));
    return builder.CreateAlignedLoad(old.getType(), address, align);
}

/* The parameters arrive in one buffer, each at its own alignment. */
Kernel import_kernel(Function &old) {
    Kernel kernel;
    kernel.name = old.getName();
    kernel.record.max_threads =
        std::max(thread_limit(old, "nvvm.maxntid"), thread_limit(old, "nvvm.reqntid"));
    LLVMContext &context = old.getContext();
    const DataLayout &layout = old.getDataLayout();
    kernel.body =
        move_body(old, FunctionType::get(Type::getVoidTy(context), PointerType::get(context, 0), false));
    kernel.body->setConvergent();
    Argument *buffer = kernel.body->getArg(0);
    IRBuilder<> builder(&kernel.body->front(), kernel.body->front().begin());
    uint64_t end = 0;
    for (Argument &argument : old.args()) {
        Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
        Align align = layout.getABITypeAlign(type);
        if (argument.hasByValAttr())
            align = argument.getParamAlign().value_or(align);
        align = std::min(align, Align(PF_HOST_PARAM_ALIGNMENT));
        const uint64_t offset = alignTo(end, align);
        const uint64_t size = layout.getTypeAllocSize(type);
        end = offset + size;
        if (end > PF_HOST_MAX_PARAM_BYTES)
            lower_fail("the parameters of %s take more than %d bytes", demangle(kernel.name).c_str(),
                       PF_HOST_MAX_PARAM_BYTES);
        kernel.params.push_back(
            {static_cast<uint32_t>(offset), static_cast<uint32_t>(size), type->isPointerTy(), 0});
        argument.replaceAllUsesWith(
            read_parameter(builder, argument, member(builder, buffer, offset), size, align));
    }
    kernel.record.param_bytes = static_cast<uint32_t>(end);
    buffer->addAttr(Attribute::NoAlias);
    buffer->addAttr(Attribute::ReadOnly);
    buffer->addAttr(Attribute::getWithAlignment(context, Align(PF_HOST_PARAM_ALIGNMENT)));
    kernel.body->addDereferenceableParamAttr(0, std::max<uint64_t>(end, 1));
    old.removeDeadConstantUsers();
    if (!old.use_empty())
        lower_fail("device code refers to the kernel %s; on the CPU, a kernel cannot launch another",
                   demangle(kernel.name).c_str());
    old.eraseFromParent();
    kernel.body->setLinkage(GlobalValue::ExternalLinkage);
    return kernel;
}

/* The driver calls a kernel, and the host writes a variable, behind the optimiser's back. The rest is
 * internal. A shared variable stays external, since otherwise a barrier would seem unable to change it. */
void find_entry_points(Program &program) {
    Module &module = program.module;
    removeFromUsedLists(module, [](Constant *) { return true; });
    for (Function &function : make_early_inc_range(module)) {
        function.setComdat(nullptr);
        if (function.isDeclaration())
            continue;
        if (function.getCallingConv() == CallingConv::PTX_Kernel)
            program.kernels.push_back(import_kernel(function));
        else if (none_of(program.kernels, [&](const Kernel &kernel) { return kernel.body == &function; }))
            function.setLinkage(GlobalValue::InternalLinkage);
    }
    for (GlobalVariable &variable : module.globals()) {
        variable.setComdat(nullptr);
        if (variable.isDeclaration())
            continue;
        if (variable.getName().starts_with("llvm."))
            lower_fail("a variable has a constructor or a destructor, which device code cannot run");
        const bool shared = variable.getAddressSpace() == shared_space;
        const bool named = !shared && (!variable.hasLocalLinkage() || variable.isExternallyInitialized()) &&
                           variable.getAddressSpace() != 0;
        variable.setLinkage(shared || named ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage);
        if (!named)
            continue;
        program.variables.push_back({variable.getName().str(), &variable});
        if (variable.isExternallyInitialized())
            variable.setConstant(false);
    }
    /* The code generator's own calls, such as of memcpy, must not find a function of the source by that name.
     */
    for (GlobalValue &global : module.global_values())
        if (!global.isDeclaration() && (is_import(global.getName()) || global.getName() == HOST_TABLE_SYMBOL))
            global.setName(global.getName() + ".device");
}

void import_call(CallInst &site) {
    IRBuilder<> builder(&site);
    const auto *callee = dyn_cast<Function>(site.getCalledOperand());
    if (callee == nullptr || !callee->isDeclaration())
        return;
    const StringRef name = callee->getName();
    const SmallVector<Value *> arguments(site.args());
    const auto thread = [&](unsigned axis) {
        return call(builder, Primitive::thread_index, builder.getInt32(axis));
    };
    if (primitive_of(callee) != Primitive::none) {
        declare(*site.getModule(), primitive_of(callee));
        site.setAttributes({});
    } else if (name == "llvm.nvvm.barrier.cta.sync.aligned.all") {
        replace(site, call(builder, Primitive::barrier));
    } else if (name == "__pfat_lane") {
        replace(site, builder.CreateAnd(thread(linear_axis), PF_HOST_WARP_SIZE - 1));
    } else if (name == "__pfat_clock") {
        replace(site, call_import(builder, "polyfat_clock", site.getType(), {}));
    } else if (name == "vprintf") {
        replace(site, call_import(builder, "polyfat_print", site.getType(), arguments));
    } else if (name == "llvm.trap" || name == "llvm.debugtrap" || name == "__cxa_pure_virtual") {
        call_import(builder, "polyfat_trap", builder.getVoidTy(), {})->setDoesNotReturn();
        site.eraseFromParent();
    } else if (name == "__assertfail" && arguments.size() >= 4) {
        call_import(builder, "polyfat_assert", builder.getVoidTy(),
                    {arguments[0], arguments[1], arguments[2], arguments[3], thread(0), thread(1), thread(2)})
            ->setDoesNotReturn();
        site.eraseFromParent();
    }
}

/* A CPU has one scope. A fence within the block has only the compiler to restrain. */
void import_scope(Instruction &instruction) {
    const std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&instruction);
    if (!scope)
        return;
    const bool in_block = *scope == SyncScope::SingleThread ||
                          *scope == instruction.getContext().getOrInsertSyncScopeID("block");
    setAtomicSyncScopeID(&instruction, in_block && isa<FenceInst>(instruction) ? SyncScope::SingleThread
                                                                               : SyncScope::System);
}

/* The table of a class with a pure virtual function has the address of a function that nothing defines. */
void define_pure_virtual(Module &module) {
    Function *function = module.getFunction("__cxa_pure_virtual");
    if (function == nullptr || !function->isDeclaration())
        return;
    IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", function));
    builder.CreateIntrinsic(Intrinsic::trap, {});
    builder.CreateUnreachable();
}

} // namespace

Program import_module(Module &module, const host_options &options) {
    retarget(module, *options.target);
    define_pure_virtual(module);
    Program program{module, {}, {}};
    find_entry_points(program);
    run_thread_passes(module, "globaldce");
    for (Function &function : module) {
        define_arithmetic(function);
        for (Instruction *site : collect(function, [](Instruction &i) { return isa<CallInst>(i); }))
            import_call(*cast<CallInst>(site));
    }
    link_math_library(module, options.math_library);
    for (Function &function : module) {
        for (const char *attribute :
             {"target-cpu", "target-features", "frame-pointer", "denormal-fp-math-f32"})
            function.removeFnAttr(attribute);
        if (!options.debug)
            function.removeFnAttr(Attribute::OptimizeNone);
        for (Instruction &instruction : instructions(function)) {
            import_scope(instruction);
            instruction.setMetadata(LLVMContext::MD_tbaa, nullptr); /* kernels reinterpret memory freely */
            instruction.setMetadata(LLVMContext::MD_tbaa_struct, nullptr);
        }
    }
    return program;
}

void refuse_what_cannot_run(const Module &module) {
    for (const Function &function : module)
        for (const Instruction &instruction : instructions(function)) {
            const auto *site = dyn_cast<CallInst>(&instruction);
            if (site == nullptr)
                continue;
            if (site->isInlineAsm() && !cast<InlineAsm>(site->getCalledOperand())->getAsmString().empty())
                lower_fail("%s: inline PTX cannot run on the CPU; guard it with #if PFAT_TARGET_NVIDIA",
                           place_of(*site).c_str());
            const auto *callee = dyn_cast<Function>(site->getCalledOperand());
            if (callee == nullptr || !callee->isDeclaration())
                continue;
            const std::string name = demangle(callee->getName());
            if (callee->getName().starts_with("llvm.nvvm.") || isa<VAStartInst>(site))
                lower_fail("%s: %s cannot run on the CPU", place_of(*site).c_str(),
                           isa<VAStartInst>(site) ? "a function with variable arguments" : name.c_str());
            if (!callee->isIntrinsic() && primitive_of(callee) == Primitive::none && !is_import(name))
                lower_fail("%s: %s is called, and nothing defines it", place_of(*site).c_str(), name.c_str());
        }
    for (const GlobalVariable &variable : module.globals())
        if (variable.isDeclaration() && variable.getAddressSpace() != shared_space && !variable.use_empty())
            lower_fail("the variable %s is used, and nothing defines it",
                       demangle(variable.getName()).c_str());
}

} // namespace host
