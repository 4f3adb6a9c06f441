#include "regions.h"
#include "uniformity.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace host {
namespace {

bool is_block_wait(Primitive which) {
    return which == Primitive::barrier || which == Primitive::barrier_count;
}

bool is_warp_wait(Primitive which) {
    return which == Primitive::warp_barrier || which == Primitive::shuffle || which == Primitive::ballot;
}

bool is_site(const BasicBlock *block) {
    return is_wait(primitive_of(block->front()));
}

class Planner {
  public:
    explicit Planner(Function &function) : kernel(function) {
        run_thread_passes(kernel, "lower-switch,mergereturn,fix-irreducible,loop-simplify,lcssa");
        for (Instruction *variable : collect(kernel, [](Instruction &i) { return isa<AllocaInst>(i); }))
            variable->moveBefore(kernel.front().begin());
        dominators.recalculate(kernel);
        loops.analyze(dominators);
        split_before(*kernel.front().getFirstNonPHIOrDbgOrAlloca());
        for (Instruction *wait : collect(kernel, [](Instruction &i) { return is_wait(primitive_of(i)); }))
            isolate(*wait);
    }

    Regions run(bool cut_loops) {
        Regions result;
        divergent = divergence_within(Group::block, kernel);
        if (!all_of(loops.getLoopsInPreorder(), [](const Loop *loop) { return loop->isLoopSimplifyForm(); }))
            result.obstacle = "a loop has no simple form";
        else if (!group_meets(kernel, loops, divergent, is_block_wait))
            result.obstacle = "its threads may reach a barrier by different paths";
        else if (!group_meets(kernel, loops, divergent, is_warp_wait))
            result.needs_whole_warps = true;
        if (result.needs_whole_warps &&
            !group_meets(kernel, loops, divergence_within(Group::warp, kernel), is_warp_wait))
            result.obstacle = "the lanes of a warp may reach a warp function by different paths";
        if (!result.obstacle.empty())
            return result;

        find_leaving_blocks();
        if (cut_loops)
            for (Loop *loop : loops_worth_cutting())
                cut_loop(*loop);
        cut_joins();
        const SmallVector<Loop *, 4> outer_first = loops.getLoopsInPreorder();
        for (Loop *loop : reverse(outer_first))
            close_loop(*loop);

        result.divergent = divergence_within(Group::block, kernel);
        const BlockSet partial = partial_blocks(result.divergent);
        for (BasicBlock *block : in_order(kernel, loops))
            if (block->isEntryBlock() || is_site(block))
                result.sites.push_back({block,
                                        block->isEntryBlock() ? nullptr : cast<CallInst>(&block->front()),
                                        partial.contains(block), region_after(block)});
        return result;
    }

  private:
    Function &kernel;
    DominatorTree dominators;
    LoopInfo loops;
    Divergence divergent;
    BlockSet leaving;

    void split_before(Instruction &instruction) {
        SplitBlock(instruction.getParent(), &instruction, &dominators, &loops);
    }

    void isolate(Instruction &wait) {
        split_before(wait);
        split_before(*wait.getNextNode());
    }

    void cut(BasicBlock &block) {
        IRBuilder<> builder(&block, block.getFirstInsertionPt());
        isolate(*call(builder, Primitive::split));
    }

    /* A wait may go ahead only when the threads that will never come have returned, so their way out is not
     * cut. */
    void find_leaving_blocks() {
        const BlockSet waiting = blocks_reaching(kernel, is_wait);
        const BlockSet partial = partial_blocks(divergent);
        for (const BasicBlock *block : waiting)
            for (const BasicBlock *next : successors(block))
                if (!waiting.contains(next) && succ_size(block) > 1 &&
                    (partial.contains(block) || divergent.contains(block->getTerminator())))
                    leaving.insert_range(depth_first(next));
    }

    /* Threads that each read their own run of memory do best one after another. */
    static bool streams(const Loop &loop, ScalarEvolution &evolution, const Divergence &along_x) {
        constexpr unsigned instructions_for_each_stream = 40;
        constexpr unsigned longest_step = 16;
        unsigned streaming = 0;
        unsigned others = 0;
        unsigned size = 0;
        for (BasicBlock *block : loop.blocks())
            for (Instruction &instruction : *block) {
                size++;
                Value *address = address_of(instruction);
                if (address == nullptr || !along_x.contains(address))
                    continue;
                const auto *walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(address));
                const auto *step =
                    walk != nullptr ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution)) : nullptr;
                (step != nullptr && step->getAPInt().abs().ule(longest_step) ? streaming : others)++;
            }
        return streaming > others && size < streaming * instructions_for_each_stream;
    }

    static bool prevents_vectors(const Instruction &instruction) {
        if (isa<CallInst>(instruction))
            return !isa<IntrinsicInst>(instruction) && !is_index(primitive_of(instruction));
        return instruction.getType()->isVectorTy() || isa<AtomicCmpXchgInst>(instruction);
    }

    SmallVector<Loop *> loops_worth_cutting() {
        SmallVector<Loop *> chosen;
        if (loops.empty())
            return chosen;
        const Divergence along_x = divergence_within(Group::row, kernel);
        const TargetLibraryInfoImpl libraries(kernel.getParent()->getTargetTriple());
        TargetLibraryInfo library(libraries);
        AssumptionCache assumptions(kernel);
        ScalarEvolution evolution(kernel, library, assumptions, dominators, loops);
        for (Loop *loop : loops.getLoopsInPreorder())
            if (loop->isInnermost() && !leaving.contains(loop->getHeader()) &&
                none_of(loop->blocks(),
                        [](const BasicBlock *block) { return any_of(*block, prevents_vectors); }) &&
                !streams(*loop, evolution, along_x))
                chosen.push_back(loop);
        return chosen;
    }

    /* Rewrites i = first, i += step as first + offset, so that the vectoriser can still see that neighbouring
     * threads use neighbouring addresses. */
    void separate_inductions(const Loop &loop) {
        for (PHINode &phi : make_early_inc_range(loop.getHeader()->phis())) {
            auto *next = dyn_cast<BinaryOperator>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
            if (!divergent.contains(&phi) || next == nullptr || next->getOpcode() != Instruction::Add ||
                !is_contained(next->operand_values(), &phi))
                continue;
            Value *step = next->getOperand(next->getOperand(0) == &phi ? 1 : 0);
            if (divergent.contains(step) || !loop.isLoopInvariant(step))
                continue;
            IRBuilder<> builder(loop.getHeader(), loop.getHeader()->begin());
            PHINode *offset = builder.CreatePHI(phi.getType(), 2);
            builder.SetInsertPoint(next);
            offset->addIncoming(Constant::getNullValue(phi.getType()), loop.getLoopPreheader());
            offset->addIncoming(builder.CreateAdd(offset, step), loop.getLoopLatch());
            builder.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
            Value *sum = builder.CreateAdd(phi.getIncomingValueForBlock(loop.getLoopPreheader()), offset);
            divergent.erase(&phi);
            replace(phi, sum);
        }
    }

    /* Whether any work lies between the block's start and the next site or return. */
    static bool leads_to_work(const BasicBlock *block) {
        BlockSet seen;
        for (; block != nullptr && !is_site(block); block = block->getSingleSuccessor())
            if (!block->getFirstNonPHIIt()->isTerminator() || succ_size(block) > 1 ||
                !seen.insert(block).second)
                return true;
        return false;
    }

    void cut_loop(Loop &loop) {
        SmallVector<BasicBlock *> exits;
        loop.getUniqueExitBlocks(exits);
        separate_inductions(loop);
        cut(*loop.getHeader());
        for (BasicBlock *exit : exits)
            if (!leaving.contains(exit) && leads_to_work(exit))
                cut(*exit);
    }

    /* A block is copied into every region that reaches it. This keeps the copies few. */
    void cut_joins() {
        constexpr unsigned most_copies = 3;
        DenseMap<const BasicBlock *, SmallPtrSet<const BasicBlock *, 4>> owners;
        for (BasicBlock *block : in_order(kernel, loops)) {
            SmallPtrSet<const BasicBlock *, 4> sites;
            for (const BasicBlock *before : predecessors(block))
                sites.insert_range(owners[before]);
            const bool crowded = sites.size() > most_copies && !leaving.contains(block) &&
                                 !loops.isLoopHeader(block) && leads_to_work(block);
            if (crowded || block->isEntryBlock() || is_site(block))
                sites = {block};
            if (crowded) {
                cut(*block);
                block = block->getSingleSuccessor()->getSingleSuccessor();
            }
            owners[block] = sites;
        }
    }

    /* Keeps a thread from starting the next turn while another has a site left in this one. */
    void close_loop(Loop &loop) {
        const BasicBlock *last = nullptr;
        if (none_of(loop.blocks(), is_site))
            return;
        for (const BasicBlock *block : in_order(kernel, loops))
            if (loop.contains(block) && is_site(block))
                last = block;
        if (loops.getLoopFor(last) == &loop && dominators.dominates(last, loop.getLoopLatch()))
            return;
        separate_inductions(loop);
        cut(*SplitEdge(loop.getLoopLatch(), loop.getHeader(), &dominators, &loops));
    }

    /* The blocks between a divergent branch and the place where its threads join. */
    BlockSet partial_blocks(const Divergence &differing) const {
        const PostDominatorTree post_dominators(kernel);
        BlockSet partial;
        for (BasicBlock &block : kernel) {
            if (!differing.contains(block.getTerminator()))
                continue;
            const BasicBlock *join = post_dominators.getNode(&block)->getIDom()->getBlock();
            SmallSetVector<const BasicBlock *, 16> between(succ_begin(&block), succ_end(&block));
            for (size_t i = 0; i < between.size(); i++)
                if (between[i] != join) {
                    partial.insert(between[i]);
                    between.insert_range(successors(between[i]));
                }
        }
        return partial;
    }

    static SmallVector<BasicBlock *> region_after(BasicBlock *site) {
        SmallSetVector<BasicBlock *, 16> region;
        region.insert(site->getSingleSuccessor());
        for (size_t i = 0; i < region.size(); i++)
            for (BasicBlock *next : successors(region[i]))
                if (!is_site(next))
                    region.insert(next);
        return {region.begin(), region.end()};
    }
};

} // namespace

Regions find_regions(Function &kernel, bool cut_loops) {
    return Planner(kernel).run(cut_loops);
}

} // namespace host
