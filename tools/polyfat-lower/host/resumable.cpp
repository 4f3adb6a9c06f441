/* The general form: each thread is a coroutine, which tells the driver's scheduler what it waits for.
 *
 * A function that needs the thread gains a pointer to it. One that waits also gains a pointer to its result,
 * and returns its frame instead. Its caller suspends whenever it does, so recursion and indirect calls can
 * wait. */
#include "shared_memory.h"
#include "steps.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>

namespace host {
namespace {

FunctionType *widen(FunctionType *type, bool waits) {
    Type *pointer = PointerType::get(type->getContext(), 0);
    SmallVector<Type *> parameters(type->params());
    parameters.push_back(pointer);
    if (waits && !type->getReturnType()->isVoidTy())
        parameters.push_back(pointer);
    return FunctionType::get(waits ? pointer : type->getReturnType(), parameters, false);
}

/* Only what decides how arguments are passed. What was inferred about the old function no longer holds. */
AttributeList calling_attributes(LLVMContext &context, AttributeList old, unsigned count) {
    AttributeList list;
    for (unsigned i = 0; i < count; i++)
        for (const Attribute::AttrKind kind : {Attribute::ByVal, Attribute::Alignment})
            if (old.hasParamAttr(i, Attribute::ByVal) && old.hasParamAttr(i, kind))
                list = list.addParamAttribute(context, i, old.getParamAttr(i, kind));
    return list;
}

struct Call {
    CallInst *site;
    bool waits;
};

class Rewriter {
  public:
    Rewriter(Function &old, bool can_wait, unsigned &points)
        : function(*move_body(old, widen(old.getFunctionType(), can_wait))), builder(old.getContext()),
          thread(function.getArg(old.arg_size())), waits(can_wait), convergence_points(points) {
        function.setAttributes(calling_attributes(old.getContext(), old.getAttributes(), old.arg_size()));
        function.setDoesNotThrow();
        for (Argument &argument : old.args())
            argument.replaceAllUsesWith(function.getArg(argument.getArgNo()));
        old.replaceAllUsesWith(&function);
        old.eraseFromParent();
    }

    Function *run(ArrayRef<Call> calls, const SharedLayout &layout) {
        SmallVector<CallInst *> primitives;
        for (BasicBlock *block : in_order(function, LoopInfo(DominatorTree(function))))
            for (Instruction &instruction : *block)
                if (primitive_of(instruction) != Primitive::none)
                    primitives.push_back(cast<CallInst>(&instruction));
        builder.SetInsertPoint(&function.front(), function.front().begin());
        block_record = builder.CreateLoad(builder.getPtrTy(), thread);
        place_shared_variables(layout);
        if (waits && function.getSubprogram() != nullptr)
            keep_variables();
        if (waits)
            make_coroutine();
        for (CallInst *site : primitives)
            lower_primitive(*site);
        for (const Call &one : calls)
            pass_thread(*one.site, one.waits);
        relax_shared_accesses(function);
        return &function;
    }

  private:
    Function &function;
    IRBuilder<> builder;
    Value *thread;
    bool waits;
    unsigned &convergence_points; /* so far, in the whole module */
    Value *block_record = nullptr;
    BasicBlock *suspended = nullptr;
    BasicBlock *destroyed = nullptr;

    BasicBlock *add_block() {
        return BasicBlock::Create(function.getContext(), "", &function);
    }

    void tell(size_t offset, Value *value) {
        builder.CreateStore(value, member(builder, thread, offset));
    }

    Value *ask(size_t offset) {
        return builder.CreateLoad(builder.getInt32Ty(), member(builder, thread, offset));
    }

    void place_shared_variables(const SharedLayout &layout) {
        DenseMap<GlobalVariable *, Value *> addresses;
        for (Instruction *user : collect(function, needs_thread))
            for (Use &operand : user->operands()) {
                GlobalVariable *variable = as_shared(operand);
                if (variable == nullptr)
                    continue;
                Value *&address = addresses[variable];
                if (address == nullptr) {
                    const size_t base = variable->isDeclaration() ? offsetof(pf_host_block, dynamic_shared)
                                                                  : offsetof(pf_host_block, shared);
                    address = builder.CreateLoad(variable->getType(), member(builder, block_record, base));
                    address = member(builder, address, layout.lookup(variable));
                }
                operand.set(address);
            }
    }

    /* A debugger shows a variable after a wait only if it is in the frame, where those that escape go. */
    void keep_variables() {
        FunctionType *type = FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false);
        for (Instruction *variable : collect(function, [](Instruction &i) { return isa<AllocaInst>(i); })) {
            builder.SetInsertPoint(variable->getNextNode());
            builder.CreateCall(type, InlineAsm::get(type, "", "r", true), variable);
        }
    }

    void make_coroutine() {
        const SmallVector<Instruction *> returns =
            collect(function, [](Instruction &i) { return isa<ReturnInst>(i); });
        function.setPresplitCoroutine();
        builder.SetInsertPoint(&function.front(), function.front().begin());
        Value *null = Constant::getNullValue(builder.getPtrTy());
        Value *id = builder.CreateIntrinsic(Intrinsic::coro_id, {builder.getInt32(0), null, null, null});
        Value *size = builder.CreateIntrinsic(Intrinsic::coro_size, {builder.getInt64Ty()}, {});
        Value *align = builder.CreateIntrinsic(Intrinsic::coro_align, {builder.getInt64Ty()}, {});
        Value *memory = call_import(builder, "polyfat_push_frame", builder.getPtrTy(), {thread, size, align});
        Value *frame = builder.CreateIntrinsic(Intrinsic::coro_begin, {id, memory});

        builder.SetInsertPoint(destroyed = add_block());
        builder.CreateUnreachable();
        builder.SetInsertPoint(suspended = add_block());
        builder.CreateIntrinsic(Intrinsic::coro_end,
                                {frame, builder.getFalse(), ConstantTokenNone::get(function.getContext())});
        builder.CreateRet(frame);
        for (Instruction *exit : returns) {
            builder.SetInsertPoint(exit);
            if (Value *result = cast<ReturnInst>(exit)->getReturnValue())
                builder.CreateStore(result, function.getArg(function.arg_size() - 1));
            tell(offsetof(pf_host_thread, wait), builder.getInt32(PF_HOST_RETURNED));
            replace(*exit, builder.CreateBr(suspended));
        }
    }

    /* Ends the builder's block. */
    void suspend(BasicBlock *resumed) {
        Value *why = builder.CreateIntrinsic(
            Intrinsic::coro_suspend, {ConstantTokenNone::get(function.getContext()), builder.getFalse()});
        SwitchInst *next = builder.CreateSwitch(why, suspended);
        next->addCase(builder.getInt8(0), resumed);
        next->addCase(builder.getInt8(1), destroyed);
    }

    /* Starts a block at the instruction, and leaves the builder at the open end of the one before. */
    BasicBlock *cut_before(Instruction &instruction) {
        BasicBlock *before = instruction.getParent();
        BasicBlock *after = before->splitBasicBlock(&instruction);
        before->getTerminator()->eraseFromParent();
        builder.SetInsertPoint(before);
        return after;
    }

    void wait(CallInst &site, pf_host_wait kind, Value *mask, Value *value, Value *operand) {
        tell(offsetof(pf_host_thread, wait), builder.getInt32(kind));
        if (mask != nullptr)
            tell(offsetof(pf_host_thread, mask), mask);
        tell(offsetof(pf_host_thread, value), value != nullptr ? value : builder.getInt32(0));
        if (operand != nullptr)
            tell(offsetof(pf_host_thread, operand), operand);
        suspend(cut_before(site));
        builder.SetInsertPoint(&site);
        replace(site, site.use_empty() ? nullptr : ask(offsetof(pf_host_thread, result)));
    }

    void lower_primitive(CallInst &site) {
        builder.SetInsertPoint(&site);
        const auto argument = [&](unsigned i) {
            return i < site.arg_size() ? site.getArgOperand(i) : nullptr;
        };
        switch (primitive_of(site)) {
        case Primitive::thread_index: {
            Value *axes = member(builder, thread, offsetof(pf_host_thread, index));
            return replace(site, builder.CreateLoad(site.getType(),
                                                    builder.CreateGEP(site.getType(), axes, argument(0))));
        }
        case Primitive::barrier:
        case Primitive::barrier_count:
            return wait(site, PF_HOST_BARRIER, nullptr, argument(0), nullptr);
        case Primitive::grid_barrier:
            return wait(site, PF_HOST_GRID_BARRIER, nullptr, nullptr, nullptr);
        case Primitive::warp_barrier:
            return wait(site, PF_HOST_WARP_BARRIER, argument(0), nullptr, nullptr);
        case Primitive::shuffle:
            return wait(site, PF_HOST_SHUFFLE, argument(0), argument(1), argument(2));
        case Primitive::ballot:
            return wait(site, PF_HOST_BALLOT, argument(0), argument(1), nullptr);
        case Primitive::active_mask:
            /* Numbered in the order of the code, since the scheduler lets the earliest go first. */
            return wait(site, PF_HOST_CONVERGE, nullptr, nullptr, builder.getInt32(convergence_points++));
        case Primitive::yield:
        case Primitive::spin:
            return wait(site, PF_HOST_YIELD, nullptr, argument(0), nullptr);
        default:
            return replace(site, read_block_value(builder, block_record, site));
        }
    }

    void pass_thread(CallInst &site, bool callee_waits) {
        SmallVector<Value *> arguments(site.args());
        arguments.push_back(thread);
        if (callee_waits && !site.getType()->isVoidTy())
            arguments.push_back(new AllocaInst(site.getType(), 0, "", function.front().begin()));
        builder.SetInsertPoint(&site);
        CallInst *fresh = builder.CreateCall(widen(site.getFunctionType(), callee_waits),
                                             site.getCalledOperand(), arguments);
        fresh->setAttributes(calling_attributes(site.getContext(), site.getAttributes(), site.arg_size()));
        if (!callee_waits)
            return replace(site, fresh);

        BasicBlock *after = cut_before(site);
        BasicBlock *test = add_block();
        BasicBlock *pause = add_block();
        BasicBlock *again = add_block();
        builder.CreateBr(test);
        builder.SetInsertPoint(test);
        builder.CreateCondBr(
            builder.CreateICmpEQ(ask(offsetof(pf_host_thread, wait)), builder.getInt32(PF_HOST_RETURNED)),
            after, pause);
        builder.SetInsertPoint(pause);
        suspend(again);
        builder.SetInsertPoint(again);
        builder.CreateIntrinsic(Intrinsic::coro_resume, {fresh});
        builder.CreateBr(test);
        builder.SetInsertPoint(&site);
        call_import(builder, "polyfat_pop_frame", builder.getVoidTy(), thread);
        replace(site,
                site.getType()->isVoidTy() ? nullptr : builder.CreateLoad(site.getType(), arguments.back()));
    }
};

} // namespace

void build_resumable_forms(Program &program) {
    const FunctionSet need_thread = functions_reaching(program.module, needs_thread);
    const FunctionSet waiting =
        functions_reaching(program.module, [](Instruction &i) { return is_wait(primitive_of(i)); });
    struct Job {
        Function *function;
        Kernel *kernel;
        bool waits;
        SharedLayout layout;
        SmallVector<Call> calls;
    };
    /* All is decided first, since each rewrite replaces a member of the sets. */
    std::vector<Job> jobs;
    for (Kernel &kernel : program.kernels)
        if (kernel.body != nullptr)
            jobs.push_back(
                {kernel.body, &kernel, waiting.contains(kernel.body), lay_out_shared(program, &kernel), {}});
    const SharedLayout common = lay_out_shared(program, nullptr);
    for (Function &function : program.module)
        if (function.hasLocalLinkage() && need_thread.contains(&function))
            jobs.push_back({&function, nullptr, waiting.contains(&function), common, {}});
    for (Job &job : jobs)
        for (Instruction &instruction : instructions(job.function))
            if (calls_into(instruction, need_thread))
                job.calls.push_back({cast<CallInst>(&instruction), calls_into(instruction, waiting)});

    unsigned points = 0;
    for (const Job &job : reverse(jobs)) { /* so that the lanes in a call come before those past it */
        Function *form =
            Rewriter(*job.function, job.waits || job.kernel != nullptr, points).run(job.calls, job.layout);
        if (job.kernel != nullptr) {
            job.kernel->body = nullptr;
            job.kernel->resumable = form;
        }
    }
}

} // namespace host
