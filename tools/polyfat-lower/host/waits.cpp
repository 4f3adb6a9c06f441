/* Adds the waits that a source leaves out because a GPU needs none: there the lanes of a warp move together,
 * and a thread that polls does not starve the others. */
#include "passes.h"
#include "steps.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace host {
namespace {

bool is_volatile_access(Instruction &instruction) {
    return isa<LoadInst, StoreInst>(instruction) && instruction.isVolatile() &&
           !points_to_private(address_of(instruction));
}

/* Old reductions rely on the lanes of a warp making each volatile access together. */
void converge_at_volatile_accesses(Function &function) {
    const Instruction *previous = nullptr;
    for (Instruction *access : collect(function, is_volatile_access)) {
        if (previous == nullptr || previous->getParent() != access->getParent() || !isa<LoadInst>(previous) ||
            !isa<LoadInst>(access)) {
            IRBuilder<> builder(access);
            call(builder, Primitive::active_mask);
        }
        previous = access;
    }
}

bool may_be_another_lanes(const Value *stored, const Value *loaded) {
    return stored != loaded && getUnderlyingObject(stored, 0) == getUnderlyingObject(loaded, 0);
}

/* Programs also leave out `volatile`, and read what another lane has just put in shared memory. CUDA calls
 * that a race, but on a GPU it works. */
void converge_after_shared_stores(Function &function) {
    DenseMap<const BasicBlock *, SmallPtrSet<const Value *, 4>> stored_since_wait;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
        SmallPtrSet<const Value *, 4> stored;
        for (const BasicBlock *before : predecessors(block))
            stored.insert_range(stored_since_wait[before]);
        for (Instruction &instruction : *block) {
            const Value *address = address_of(instruction);
            if (isa<LoadInst>(instruction) &&
                any_of(stored, [&](const Value *other) { return may_be_another_lanes(other, address); })) {
                IRBuilder<> builder(&instruction);
                call(builder, Primitive::active_mask);
                stored.clear();
            } else if (is_wait(primitive_of(instruction))) {
                stored.clear();
            } else if (isa<StoreInst>(instruction) && points_to_shared(address)) {
                stored.insert(address);
            }
        }
        stored_since_wait[block] = std::move(stored);
    }
}

/* A compare-and-swap that next expects what it last saw needs no other thread to move. */
bool is_retry(const Instruction &instruction) {
    const auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction);
    if (swap == nullptr)
        return false;
    SmallSetVector<const Value *, 8> sources;
    sources.insert(swap->getCompareOperand());
    for (size_t i = 0; i < sources.size(); i++)
        if (const Value *value = sources[i];
            isa<PHINode, SelectInst, CastInst, ExtractValueInst, FreezeInst>(value))
            sources.insert_range(cast<User>(value)->operand_values());
    return sources.contains(swap);
}

/* Whether it may see what another thread has just done. */
bool is_poll(Instruction &instruction) {
    if (isa<FenceInst>(instruction))
        return true;
    if (const auto *site = dyn_cast<CallInst>(&instruction))
        return site->getCalledOperand()->getName() == "polyfat_clock";
    return !instruction.use_empty() && !is_retry(instruction) &&
           (instruction.isAtomic() || is_volatile_access(instruction));
}

/* Whether what the loop polls can decide when it ends. */
bool is_polling(const Loop &loop, const DominatorTree &dominators, const FunctionSet &polling_functions) {
    const auto polls = [&](Instruction &i) { return is_poll(i) || calls_into(i, polling_functions); };
    const auto has = [&](function_ref<bool(Instruction &)> test) {
        return any_of(loop.blocks(), [&](BasicBlock *block) { return any_of(*block, test); });
    };
    if (!has(polls))
        return false;
    if (loop.hasNoExitBlocks())
        return true;
    const bool fenced = has([](Instruction &i) { return isa<FenceInst>(i); });

    SmallSetVector<Instruction *, 32> deciding;
    const auto add_branches = [&] {
        for (BasicBlock *block : loop.blocks())
            deciding.insert(block->getTerminator());
    };
    for (BasicBlock *block : loop.blocks()) {
        if (loop.isLoopExiting(block))
            deciding.insert(block->getTerminator());
        if (loop.isLoopExiting(block) && !dominators.dominates(block, loop.getLoopLatch()))
            add_branches();
    }
    for (size_t i = 0; i < deciding.size(); i++) {
        Instruction *step = deciding[i];
        if (polls(*step))
            return true;
        if (const auto *load = dyn_cast<LoadInst>(step))
            if (fenced || points_to_private(load->getPointerOperand()) ||
                points_to_shared(load->getPointerOperand()))
                return true;
        if (isa<PHINode>(step) && step->getParent() != loop.getHeader())
            add_branches();
        for (Value *operand : step->operand_values())
            if (auto *source = dyn_cast<Instruction>(operand); source != nullptr && loop.contains(source))
                deciding.insert(source);
    }
    return false;
}

/* Whether each turn of the loop is like the last, unless another thread changes shared memory. */
bool only_watches_shared(const Loop &loop) {
    if (isa<PHINode>(loop.getHeader()->front()))
        return false;
    return all_of(loop.blocks(), [](BasicBlock *block) {
        return all_of(*block, [](Instruction &i) {
            if (const auto *load = dyn_cast<LoadInst>(&i))
                return points_to_shared(load->getPointerOperand());
            if (const auto *update = dyn_cast<AtomicRMWInst>(&i)) /* atomicAdd(&flag, 0) */
                return points_to_shared(update->getPointerOperand()) &&
                       is_contained({AtomicRMWInst::Add, AtomicRMWInst::Or}, update->getOperation()) &&
                       isa<Constant>(update->getValOperand()) &&
                       cast<Constant>(update->getValOperand())->isNullValue();
            return !i.mayReadOrWriteMemory() || isa<FenceInst>(i);
        });
    });
}

void yield_in_polling_loops(Function &function, const FunctionSet &polling_functions) {
    run_thread_passes(function, "lower-switch,fix-irreducible,loop-simplify");
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    SmallVector<std::pair<const Loop *, bool>> polling;
    for (const Loop *loop : loops.getLoopsInPreorder())
        if (is_polling(*loop, dominators, polling_functions))
            polling.emplace_back(loop, only_watches_shared(*loop));
    for (const auto &[loop, watches] : polling) {
        BasicBlock *header = loop->getHeader();
        BasicBlock *preheader = loop->getLoopPreheader();
        BasicBlock *edge = SplitBlockPredecessors(header, loop->getLoopLatch(), ".spin");
        IRBuilder<> builder(header, header->begin());
        Value *idle = builder.getInt32(0);
        if (watches) { /* the first turn follows other work */
            PHINode *again = builder.CreatePHI(builder.getInt32Ty(), 2);
            again->addIncoming(builder.getInt32(0), preheader);
            again->addIncoming(builder.getInt32(1), edge);
            idle = again;
        }
        builder.SetInsertPoint(edge->getTerminator());
        call(builder, Primitive::spin, idle);
    }
}

/* Without this, a lane that skips the last convergence point of an iteration would get ahead in the next. */
void converge_at_back_edges(Function &function) {
    const auto converges = [](const Instruction &i) { return primitive_of(i) == Primitive::active_mask; };
    if (none_of(instructions(function), converges))
        return;
    run_thread_passes(function, "lower-switch,fix-irreducible,loop-simplify");
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    for (const Loop *loop : loops.getLoopsInPreorder()) {
        const BasicBlock *latch = loop->getLoopLatch();
        if (latch != nullptr && any_of(loop->blocks(), [&](const BasicBlock *block) {
                return any_of(*block, converges) &&
                       (loops.getLoopFor(block) != loop || !dominators.dominates(block, latch));
            })) {
            IRBuilder<> builder(loop->getLoopLatch()->getTerminator());
            call(builder, Primitive::active_mask);
        }
    }
}

} // namespace

void add_implied_waits(Module &module) {
    const FunctionSet polling = functions_reaching(module, is_poll);
    for (Function &function : module) {
        if (function.isDeclaration())
            continue;
        if (polling.contains(&function))
            yield_in_polling_loops(function, polling);
        converge_at_volatile_accesses(function);
        converge_after_shared_stores(function);
        converge_at_back_edges(function);
    }
}

} // namespace host
