/* The fast form: each region of regions.h becomes a loop over threads, which LLVM vectorises.
 *
 * `places` holds the site at which each thread stands. A region that only some threads take runs over each
 * run of neighbours that stand at its site, so the body of the loop needs no mask. */
#include "carried.h"
#include "shared_memory.h"
#include "steps.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace host {
namespace {

constexpr unsigned warp = PF_HOST_WARP_SIZE;
constexpr unsigned cache_line = 64;
constexpr uint16_t returned = 0xffff;          /* in `places`, for a thread that has returned */
constexpr uint64_t most_private_to_cut = 1024; /* bytes: a cut gives each thread its own copy of them */

/* A run is some neighbours in one row of the block: their range of x, and the row's first thread, y and z. */
enum RunField : unsigned {
    run_begin,
    run_end,
    run_row,
    run_y,
    run_z,
    run_fields
};

struct Thread {
    Value *index[4];
};

class Builder {
  public:
    Builder(Function &kernel, Regions &plan, unsigned max_threads, bool mask_tails)
        : function(kernel), regions(plan), builder(kernel.getContext()), word(builder.getInt32Ty()),
          place(builder.getInt16Ty()), capacity(alignTo(max_threads, warp)), masks_tails(mask_tails) {}

    /* Returns the bytes of stack that it takes. */
    uint64_t run() {
        for (Instruction &instruction : function.front())
            if (auto *variable = dyn_cast<AllocaInst>(&instruction))
                privates.insert({variable, nullptr});
        places = per_thread(place);
        rows = per_thread(ArrayType::get(place, run_fields));
        runs = per_thread(ArrayType::get(place, run_fields));
        run_count = new AllocaInst(word, 0, "", function.front().begin());
        posted = per_thread(word);
        received = per_thread(word);
        for (const Site &site : regions.sites) {
            numbers[site.block] = static_cast<uint16_t>(numbers.size());
            if (site.wait != nullptr)
                expand_wait(*site.wait);
        }
        carried = carry_values(function, regions);
        for (const Carried &value : carried)
            arrays.push_back(per_thread(in_memory(value.variable->getAllocatedType())));
        if (regions.sites.size() > 1)
            for (auto &[variable, slices] : privates)
                slices = slice(*variable);

        SmallVector<BasicBlock *> old(make_pointer_range(drop_begin(function)));
        build_dispatch();
        for (const Site &site : regions.sites)
            build_region(site);
        for (BasicBlock *block : old)
            block->dropAllReferences();
        for (BasicBlock *block : old)
            block->eraseFromParent();
        promote_carried();
        return stack_bytes;
    }

  private:
    Function &function;
    Regions &regions;
    IRBuilder<> builder;
    Type *word;
    Type *place;
    uint64_t capacity;
    bool masks_tails;
    uint64_t stack_bytes = 0;

    MapVector<AllocaInst *, AllocaInst *> privates; /* and their copies for all threads, if they need them */
    std::vector<Carried> carried;
    SmallVector<AllocaInst *> arrays; /* of the carried values */
    AllocaInst *places = nullptr;
    AllocaInst *rows = nullptr; /* the whole block, as runs */
    AllocaInst *runs = nullptr; /* the threads at the next site */
    AllocaInst *run_count = nullptr;
    AllocaInst *posted = nullptr;   /* what each thread gave to its wait */
    AllocaInst *received = nullptr; /* a shuffle's values, each warp's votes, or a barrier's count */
    DenseMap<const BasicBlock *, uint16_t> numbers;
    DenseMap<const BasicBlock *, Primitive> exchanges;
    SmallVector<BasicBlock *> starts;
    BasicBlock *find_next = nullptr;
    BasicBlock *dispatch = nullptr;
    BasicBlock *finish = nullptr;
    PHINode *next_site = nullptr;
    Value *size[3] = {};
    Value *row_count = nullptr;
    Value *count = nullptr;

    BasicBlock *add_block() {
        return BasicBlock::Create(function.getContext(), "", &function);
    }

    Type *in_memory(Type *type) {
        return type->isIntegerTy(1) ? builder.getInt8Ty() : type;
    }

    /* The spare warp lets `places` be read past its end, and keeps the arrays out of each other's cache sets.
     */
    AllocaInst *per_thread(Type *type) {
        Type *array = ArrayType::get(type, capacity + warp);
        const DataLayout &layout = function.getDataLayout();
        stack_bytes += layout.getTypeAllocSize(array);
        return new AllocaInst(array, 0, nullptr, std::max(Align(cache_line), layout.getABITypeAlign(type)),
                              "", function.front().begin());
    }

    AllocaInst *slice(const AllocaInst &variable) {
        const uint64_t bytes =
            variable.getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero());
        AllocaInst *slices =
            per_thread(ArrayType::get(builder.getInt8Ty(), alignTo(bytes, variable.getAlign())));
        slices->setAlignment(std::max(slices->getAlign(), variable.getAlign()));
        return slices;
    }

    Value *element(AllocaInst *array, Value *index) {
        return builder.CreateInBoundsGEP(array->getAllocatedType()->getArrayElementType(), array,
                                         builder.CreateZExt(index, builder.getInt64Ty()));
    }

    /* Threads post their operand before the site, and read their result after it. */
    void expand_wait(CallInst &wait) {
        const Primitive which = primitive_of(wait);
        BasicBlock *before = wait.getParent()->getSinglePredecessor();
        BasicBlock *after = wait.getParent()->getSingleSuccessor();
        if (wait.use_empty()) {
            wait.eraseFromParent();
            return;
        }
        exchanges[wait.getParent()] = which;
        builder.SetInsertPoint(before->getTerminator());
        Value *operand = which == Primitive::active_mask
                             ? builder.getInt32(1)
                             : wait.getArgOperand(which == Primitive::barrier_count ? 0 : 1);
        CallInst *poster = call(builder, Primitive::thread_index, builder.getInt32(linear_axis));
        builder.CreateStore(operand, element(posted, poster));
        for (const Instruction &added : make_range(poster->getIterator(), before->end()))
            regions.divergent.insert(&added);

        Instruction &first = after->front();
        builder.SetInsertPoint(&first);
        Value *thread = call(builder, Primitive::thread_index, builder.getInt32(linear_axis));
        Value *source = builder.getInt32(0);
        if (which == Primitive::shuffle)
            source = builder.CreateOr(builder.CreateAnd(thread, ~(warp - 1)),
                                      builder.CreateAnd(wait.getArgOperand(2), warp - 1));
        else if (which != Primitive::barrier_count)
            source = builder.CreateLShr(thread, Log2_32(warp));
        Value *result = builder.CreateLoad(word, element(received, source));
        if (which == Primitive::ballot)
            result = builder.CreateAnd(result, wait.getArgOperand(0));
        for (Instruction &added : make_range(after->begin(), first.getIterator()))
            regions.divergent.insert(&added);
        regions.divergent.erase(&wait);
        replace(wait, result);
    }

    /* Emits `for (i = from; i < to; i += step) body(i)`, for a range that is not empty. */
    BranchInst *repeat(Value *from, Value *to, unsigned step, function_ref<void(Value *)> body) {
        BasicBlock *before = builder.GetInsertBlock();
        BasicBlock *head = add_block();
        builder.CreateBr(head);
        builder.SetInsertPoint(head);
        PHINode *index = builder.CreatePHI(word, 2);
        index->addIncoming(from, before);
        body(index);
        Value *next = builder.CreateAdd(index, builder.getInt32(step), "", true, true);
        index->addIncoming(next, builder.GetInsertBlock());
        BranchInst *back = builder.CreateCondBr(builder.CreateICmpULT(next, to), head, add_block());
        builder.SetInsertPoint(back->getSuccessor(1));
        back->setMetadata(LLVMContext::MD_loop, loop_hints({hint("llvm.loop.unroll.disable"),
                                                            hint("llvm.loop.vectorize.width", number(1))}));
        return back;
    }

    Metadata *number(unsigned value) {
        return ConstantAsMetadata::get(builder.getInt32(value));
    }

    MDNode *hint(StringRef name, Metadata *value = nullptr) {
        SmallVector<Metadata *> parts{MDString::get(function.getContext(), name)};
        if (value != nullptr)
            parts.push_back(value);
        return MDNode::get(function.getContext(), parts);
    }

    MDNode *loop_hints(SmallVector<Metadata *> hints) {
        hints.insert(hints.begin(), nullptr);
        MDNode *node = MDNode::getDistinct(function.getContext(), hints);
        node->replaceOperandWith(0, node);
        return node;
    }

    Value *load_warp(AllocaInst *array, Type *type, Value *first) {
        return builder.CreateAlignedLoad(FixedVectorType::get(type, warp), element(array, first), Align(2));
    }

    /* Which of the 32 threads from `first` on stand at the site. */
    Value *standing_at(Value *site, Value *first) {
        return builder.CreateICmpEQ(load_warp(places, place, first), builder.CreateVectorSplat(warp, site));
    }

    /* The first thread from `from` on that does, or does not, stand at the site; `to` if none before it does.
     */
    Value *find(Value *site, bool standing, Value *from, Value *to) {
        BasicBlock *before = builder.GetInsertBlock();
        BasicBlock *head = add_block();
        builder.CreateBr(head);
        builder.SetInsertPoint(head);
        PHINode *first = builder.CreatePHI(word, 2);
        Value *bits = builder.CreateBitCast(standing_at(site, first), word);
        bits = standing ? bits : builder.CreateNot(bits);
        Value *next = builder.CreateAdd(first, builder.getInt32(warp));
        first->addIncoming(from, before);
        first->addIncoming(next, head);
        BranchInst *back = builder.CreateCondBr(
            builder.CreateAnd(builder.CreateIsNull(bits), builder.CreateICmpULT(next, to)), head,
            add_block());
        back->setMetadata(LLVMContext::MD_loop, loop_hints({hint("llvm.loop.unroll.disable")}));
        builder.SetInsertPoint(back->getSuccessor(1));
        Value *found = builder.CreateAdd(
            first, builder.CreateBinaryIntrinsic(Intrinsic::cttz, bits, builder.getFalse()));
        return builder.CreateBinaryIntrinsic(Intrinsic::umin, found, to);
    }

    /* Folds a value over the block's warps. */
    Value *fold_warps(Value *initial, function_ref<Value *(Value *first, Value *so_far)> step) {
        BasicBlock *before = builder.GetInsertBlock();
        Value *result = nullptr;
        repeat(builder.getInt32(0), count, warp, [&](Value *first) {
            PHINode *so_far = builder.CreatePHI(initial->getType(), 2);
            result = step(first, so_far);
            so_far->addIncoming(initial, before);
            so_far->addIncoming(result, builder.GetInsertBlock());
        });
        return result;
    }

    void build_dispatch() {
        for (size_t i = 0; i < regions.sites.size(); i++)
            starts.push_back(add_block());
        function.front().getTerminator()->eraseFromParent();
        builder.SetInsertPoint(&function.front());
        for (unsigned axis = 0; axis < 3; axis++)
            size[axis] = builder.CreateBinaryIntrinsic(
                Intrinsic::umin, call(builder, Primitive::block_size, builder.getInt32(axis)),
                builder.getInt32(PF_HOST_MAX_THREADS));
        row_count = builder.CreateMul(size[1], size[2]);
        count = builder.CreateMul(size[0], row_count);
        Constant *gone = Constant::getAllOnesValue(FixedVectorType::get(place, warp));
        builder.CreateAlignedStore(gone, element(places, count), Align(2));
        list_rows();
        builder.CreateBr(starts[0]);

        builder.SetInsertPoint(finish = add_block());
        builder.CreateRetVoid();
        builder.SetInsertPoint(dispatch = add_block());
        next_site = builder.CreatePHI(place, 2);
        SwitchInst *choice = builder.CreateSwitch(next_site, finish);
        for (size_t i = 1; i < starts.size(); i++)
            choice->addCase(builder.getInt16(static_cast<uint16_t>(i)), starts[i]);
        builder.SetInsertPoint(find_next = add_block());
        Value *lowest = builder.CreateIntMinReduce(fold_warps(gone, [&](Value *first, Value *so_far) {
            return builder.CreateBinaryIntrinsic(Intrinsic::umin, so_far, load_warp(places, place, first));
        }));
        list_runs(lowest);
        go_to(lowest);
    }

    void go_to(Value *site) {
        next_site->addIncoming(site, builder.GetInsertBlock());
        builder.CreateBr(dispatch);
    }

    /* Turns what the threads at the site posted into their results. Absent lanes count as zero. */
    void exchange(const Site &site, Primitive which) {
        Type *words = FixedVectorType::get(word, warp);
        Value *total = fold_warps(builder.getInt32(0), [&](Value *first, Value *so_far) -> Value * {
            Value *present =
                site.partial
                    ? standing_at(builder.getInt16(numbers[site.block]), first)
                    : builder.CreateICmpULT(builder.CreateStepVector(words),
                                            builder.CreateVectorSplat(warp, builder.CreateSub(count, first)));
            Value *values =
                builder.CreateSelect(present, load_warp(posted, word, first), Constant::getNullValue(words));
            if (which == Primitive::shuffle) {
                builder.CreateAlignedStore(values, element(received, first), received->getAlign());
                return so_far;
            }
            Value *votes = builder.CreateBitCast(builder.CreateIsNotNull(values), word);
            builder.CreateStore(votes, element(received, builder.CreateLShr(first, Log2_32(warp))));
            return builder.CreateAdd(so_far, builder.CreateUnaryIntrinsic(Intrinsic::ctpop, votes));
        });
        if (which == Primitive::barrier_count)
            builder.CreateStore(total, received);
    }

    Value *run_field(AllocaInst *list, Value *run, RunField field) {
        return builder.CreateConstInBoundsGEP1_32(place, element(list, run), field);
    }

    /* The mask tells LLVM that indices cannot overflow. */
    Value *read_run(AllocaInst *list, Value *run, RunField field) {
        Value *value = builder.CreateZExt(builder.CreateLoad(place, run_field(list, run, field)), word);
        return builder.CreateAnd(value,
                                 (field == run_end ? 2 * PF_HOST_MAX_THREADS : PF_HOST_MAX_THREADS) - 1);
    }

    void write_run(AllocaInst *list, Value *run, const std::array<Value *, run_fields> &values) {
        for (unsigned field = 0; field < run_fields; field++)
            builder.CreateStore(builder.CreateTrunc(values[field], place),
                                run_field(list, run, static_cast<RunField>(field)));
    }

    void list_rows() {
        Value *zero = builder.getInt32(0);
        repeat(zero, size[2], 1, [&](Value *z) {
            repeat(zero, size[1], 1, [&](Value *y) {
                Value *row = builder.CreateAdd(builder.CreateMul(z, size[1]), y);
                write_run(rows, row, {zero, size[0], builder.CreateMul(row, size[0]), y, z});
            });
        });
    }

    void list_runs(Value *site) {
        builder.CreateStore(builder.getInt32(0), run_count);
        repeat(builder.getInt32(0), row_count, 1, [&](Value *number) {
            Value *row = read_run(rows, number, run_row);
            Value *end = builder.CreateAdd(row, size[0]);
            BasicBlock *before = builder.GetInsertBlock();
            BasicBlock *head = add_block();
            BasicBlock *found = add_block();
            BasicBlock *done = add_block();
            builder.CreateBr(head);
            builder.SetInsertPoint(head);
            PHINode *cursor = builder.CreatePHI(word, 2);
            cursor->addIncoming(row, before);
            Value *from = find(site, true, cursor, end);
            builder.CreateCondBr(builder.CreateICmpULT(from, end), found, done);
            builder.SetInsertPoint(found);
            Value *to = find(site, false, from, end);
            Value *so_far = builder.CreateLoad(word, run_count);
            write_run(runs, so_far,
                      {builder.CreateSub(from, row), builder.CreateSub(to, row), row,
                       read_run(rows, number, run_y), read_run(rows, number, run_z)});
            builder.CreateStore(builder.CreateAdd(so_far, builder.getInt32(1)), run_count);
            cursor->addIncoming(to, builder.GetInsertBlock());
            builder.CreateCondBr(builder.CreateICmpULT(to, end), head, done);
            builder.SetInsertPoint(done);
        });
    }

    void for_each_thread(const Site &site, function_ref<void(const Thread &)> body) {
        AllocaInst *list = site.partial ? runs : rows;
        Value *zero = builder.getInt32(0);
        repeat(zero, site.partial ? builder.CreateLoad(word, run_count) : row_count, 1, [&](Value *run) {
            Value *row = read_run(list, run, run_row);
            Value *y = read_run(list, run, run_y);
            Value *z = read_run(list, run, run_z);
            Value *from = site.partial ? read_run(list, run, run_begin) : zero;
            Value *to = site.partial ? read_run(list, run, run_end) : size[0];
            BasicBlock *last_before = &function.back();
            BranchInst *back = repeat(
                from, to, 1, [&](Value *x) { body({{x, y, z, builder.CreateAdd(row, x, "", true, true)}}); });
            mark_parallel(*back, *last_before->getNextNode());
        });
    }

    /* Within a region, threads do not depend on each other's plain accesses. One untagged access withdraws
     * the claim for the whole loop. */
    void mark_parallel(BranchInst &back, BasicBlock &first) {
        MDNode *accesses = MDNode::getDistinct(function.getContext(), {});
        const bool share_variables = !privates.empty() && regions.sites.size() == 1;
        for (BasicBlock &block : make_range(first.getIterator(), function.end()))
            for (Instruction &access : block)
                if (!share_variables && isa<LoadInst, StoreInst, MemIntrinsic>(access) && !access.isAtomic())
                    access.setMetadata(LLVMContext::MD_access_group, accesses);
        SmallVector<Metadata *> hints{hint("llvm.loop.parallel_accesses", accesses),
                                      hint("llvm.loop.unroll.runtime.disable"),
                                      hint("llvm.loop.interleave.count", number(1))};
        if (masks_tails)
            hints.push_back(
                hint("llvm.loop.vectorize.predicate.enable", ConstantAsMetadata::get(builder.getTrue())));
        back.setMetadata(LLVMContext::MD_loop, loop_hints(hints));
    }

    Value *restore(size_t i, Value *thread) {
        Type *type = carried[i].variable->getAllocatedType();
        return builder.CreateTrunc(builder.CreateLoad(in_memory(type), element(arrays[i], thread)), type);
    }

    void save(size_t i, Value *thread) {
        Type *type = carried[i].variable->getAllocatedType();
        builder.CreateStore(
            builder.CreateZExt(builder.CreateLoad(type, carried[i].variable), in_memory(type)),
            element(arrays[i], thread));
    }

    /* The sites at which a region can end; NULL stands for returning. */
    SmallSetVector<BasicBlock *, 4> exits_of(const Site &site) const {
        SmallSetVector<BasicBlock *, 4> exits;
        for (BasicBlock *block : site.region) {
            if (isa<ReturnInst>(block->getTerminator()))
                exits.insert(nullptr);
            for (BasicBlock *next : successors(block))
                if (numbers.contains(next))
                    exits.insert(next);
        }
        return exits;
    }

    void build_region(const Site &site) {
        const SmallSetVector<BasicBlock *, 4> exits = exits_of(site);
        const bool scatters = site.partial || any_of(exits, [&](const BasicBlock *exit) {
                                  return exit != nullptr && regions.sites[numbers[exit]].partial;
                              });
        builder.SetInsertPoint(starts[numbers[site.block]]);
        if (exchanges.contains(site.block))
            exchange(site, exchanges[site.block]);
        Value *any_thread = builder.getInt32(0);
        if (site.partial)
            any_thread =
                builder.CreateAdd(read_run(runs, any_thread, run_row), read_run(runs, any_thread, run_begin));
        DenseMap<size_t, Value *> uniforms;
        for (size_t i = 0; i < carried.size(); i++)
            if (carried[i].uniform && carried[i].sites.contains(site.block))
                uniforms[i] = restore(i, any_thread);

        for_each_thread(site, [&](const Thread &thread) {
            for (size_t i = 0; i < carried.size(); i++)
                builder.CreateStore(!carried[i].sites.contains(site.block)
                                        ? PoisonValue::get(carried[i].variable->getAllocatedType())
                                    : carried[i].uniform ? uniforms[i]
                                                         : restore(i, thread.index[linear_axis]),
                                    carried[i].variable);
            copy_region(site, exits.getArrayRef(), thread, scatters || exits.size() > 1);
        });
        if (scatters)
            builder.CreateBr(find_next);
        else if (exits.size() > 1)
            go_to(builder.CreateLoad(place, places));
        else
            builder.CreateBr(exits.empty() || exits[0] == nullptr ? finish : starts[numbers[exits[0]]]);
    }

    void copy_region(const Site &site, ArrayRef<BasicBlock *> exits, const Thread &thread, bool notes_place) {
        Value *linear = thread.index[linear_axis];
        ValueToValueMapTy copies;
        for (const auto &[variable, slices] : privates)
            if (slices != nullptr)
                copies[variable] = element(slices, linear);
        const SmallPtrSet<const BasicBlock *, 16> inside(site.region.begin(), site.region.end());
        SmallVector<BasicBlock *> blocks;
        for (BasicBlock *block : site.region) {
            blocks.push_back(CloneBasicBlock(block, copies, "", &function));
            copies[block] = blocks.back();
            for (PHINode &phi : blocks.back()->phis())
                phi.removeIncomingValueIf(
                    [&](unsigned i) { return !inside.contains(phi.getIncomingBlock(i)); }, false);
        }
        builder.CreateBr(blocks.front());

        BasicBlock *end = add_block();
        builder.SetInsertPoint(end);
        PHINode *stop = builder.CreatePHI(place, 2);
        BasicBlock *return_block = nullptr;
        for (BasicBlock *exit : exits) {
            BasicBlock *way = add_block();
            builder.SetInsertPoint(way);
            for (size_t i = 0; i < carried.size(); i++)
                if (carried[i].sites.contains(exit) && inside.contains(carried[i].defined_in))
                    save(i, linear);
            builder.CreateBr(end);
            stop->addIncoming(builder.getInt16(exit != nullptr ? numbers[exit] : returned), way);
            if (exit != nullptr)
                copies[exit] = way;
            else
                return_block = way;
        }
        remapInstructionsInBlocks(blocks, copies);
        for (BasicBlock *block : blocks)
            for (Instruction &instruction : make_early_inc_range(*block))
                adapt(instruction, thread, return_block);
        builder.SetInsertPoint(end);
        if (notes_place && !exits.empty())
            builder.CreateStore(stop, element(places, linear));
        else
            stop->eraseFromParent();
    }

    void adapt(Instruction &instruction, const Thread &thread, BasicBlock *return_block) {
        builder.SetInsertPoint(&instruction);
        if (isa<ReturnInst>(instruction)) {
            replace(instruction, builder.CreateBr(return_block));
        } else if (primitive_of(instruction) == Primitive::thread_index) {
            Value *index = thread.index[linear_axis];
            for (unsigned axis = 0; axis < linear_axis; axis++)
                index = builder.CreateSelect(
                    builder.CreateICmpEQ(instruction.getOperand(0), builder.getInt32(axis)),
                    thread.index[axis], index);
            replace(instruction, index);
        }
    }

    void promote_carried() {
        SmallVector<AllocaInst *> variables;
        for (const Carried &value : carried)
            variables.push_back(value.variable);
        DominatorTree dominators(function);
        PromoteMemToReg(variables, dominators);
    }
};

std::string find_obstacle(Function &kernel, const FunctionSet &need_thread) {
    for (const Instruction &instruction : instructions(kernel)) {
        const Primitive which = primitive_of(instruction);
        const auto *variable = dyn_cast<AllocaInst>(&instruction);
        if (calls_into(instruction, need_thread))
            return "a recursive or indirect call needs the thread's index or shared memory, or waits";
        if (which == Primitive::grid_barrier)
            return "it has a grid barrier";
        if (which == Primitive::yield || which == Primitive::spin)
            return "a loop may be waiting for another thread";
        if (variable != nullptr && !variable->isStaticAlloca())
            return "it allocates on its stack";
    }
    return {};
}

/* Lifetimes and alias scopes speak of one thread's run through the code. */
void forget_thread_facts(Function &kernel) {
    for (Instruction &instruction : make_early_inc_range(instructions(kernel))) {
        instruction.setMetadata(LLVMContext::MD_alias_scope, nullptr);
        instruction.setMetadata(LLVMContext::MD_noalias, nullptr);
        if (instruction.isLifetimeStartOrEnd() || isa<NoAliasScopeDeclInst, AssumeInst>(instruction))
            instruction.eraseFromParent();
    }
}

/* Makes it a pf_host_loop_form. Shared variables go on its stack, where LLVM can tell them apart. */
Function *bind_to_block(Function &old) {
    Function *form = move_body(old, old.getFunctionType());
    Value *block = form->getArg(0);
    IRBuilder<> builder(&form->front(), form->front().begin());
    old.getArg(0)->replaceAllUsesWith(builder.CreateLoad(builder.getPtrTy(), block));
    old.eraseFromParent();
    DenseMap<GlobalVariable *, Value *> addresses;
    for (Instruction *user : collect(*form, needs_thread)) {
        builder.SetInsertPoint(&form->front(), form->front().begin());
        for (Use &operand : user->operands()) {
            GlobalVariable *variable = as_shared(operand);
            if (variable == nullptr)
                continue;
            Value *&address = addresses[variable];
            if (address == nullptr && variable->isDeclaration()) {
                address = builder.CreateLoad(variable->getType(),
                                             member(builder, block, offsetof(pf_host_block, dynamic_shared)));
            } else if (address == nullptr) {
                AllocaInst *memory = builder.CreateAlloca(variable->getValueType());
                memory->setAlignment(std::max(Align(cache_line), variable->getAlign().valueOrOne()));
                address = builder.CreateAddrSpaceCast(memory, variable->getType());
            }
            operand.set(address);
        }
        if (is_index(primitive_of(*user))) {
            builder.SetInsertPoint(user);
            replace(*user, read_block_value(builder, block, *cast<CallInst>(user)));
        }
    }
    relax_shared_accesses(*form);
    return form;
}

} // namespace

std::string build_loop_form(Kernel &kernel, const FunctionSet &need_thread, const pf_host_target &target) {
    std::string obstacle = find_obstacle(*kernel.body, need_thread);
    if (!obstacle.empty())
        return obstacle;
    ValueToValueMapTy copies;
    Function *function = CloneFunction(kernel.body, copies);
    function->setName(kernel.name + ".loops");
    forget_thread_facts(*function);
    const unsigned max_threads =
        kernel.record.max_threads != 0 ? kernel.record.max_threads : unsigned{PF_HOST_MAX_THREADS};
    Regions regions =
        find_regions(*function, max_threads > 1 && kernel.record.private_bytes <= most_private_to_cut);
    obstacle = regions.obstacle;
    if (regions.sites.size() >= returned)
        obstacle = "it waits in too many places";
    if (obstacle.empty() &&
        Builder(*function, regions, max_threads, (target.needs & PF_HOST_AVX512) != 0).run() >
            PF_HOST_STACK_BYTES * 3 / 8)
        obstacle = "its threads keep too much across a wait";
    if (!obstacle.empty()) {
        function->eraseFromParent();
        return obstacle;
    }
    kernel.loops = bind_to_block(*function);
    if (regions.needs_whole_warps)
        kernel.record.flags |= PF_HOST_KERNEL_WHOLE_WARPS;
    return {};
}

} // namespace host
