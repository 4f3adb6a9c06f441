#include "carried.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/Local.h>

namespace host {
namespace {

constexpr unsigned most_recomputed = 32; /* instructions, for one value */

BasicBlock *block_of(const Use &use) {
    if (const auto *phi = dyn_cast<PHINode>(use.getUser()))
        return phi->getIncomingBlock(use);
    return cast<Instruction>(use.getUser())->getParent();
}

bool is_shared_by_all(const Value *value) {
    const auto *instruction = dyn_cast<Instruction>(value);
    return instruction == nullptr || instruction->getParent()->isEntryBlock();
}

void hoist_invariants(Function &kernel, const Divergence &divergent) {
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&kernel))
        for (Instruction &instruction : make_early_inc_range(*block)) {
            const auto *load = dyn_cast<LoadInst>(&instruction);
            const bool steady =
                !instruction.mayReadFromMemory() ||
                (load != nullptr && getUnderlyingObject(load->getPointerOperand()) == kernel.getArg(0));
            if (!block->isEntryBlock() && !divergent.contains(&instruction) && steady &&
                all_of(instruction.operand_values(), is_shared_by_all) &&
                isSafeToSpeculativelyExecute(&instruction)) {
                instruction.dropUBImplyingAttrsAndMetadata();
                instruction.moveBefore(kernel.front().getTerminator()->getIterator());
            }
        }
}

class Carrier {
  public:
    explicit Carrier(const Regions &plan) : regions(plan) {
        for (const Site &site : regions.sites)
            site_blocks.insert(site.block);
    }

    SmallPtrSet<const BasicBlock *, 4> sites_crossed(const Instruction &value) const {
        SmallSetVector<const BasicBlock *, 16> live;
        SmallPtrSet<const BasicBlock *, 4> crossed;
        if (is_shared_by_all(&value))
            return crossed;
        for (const Use &use : value.uses())
            live.insert(block_of(use));
        for (size_t i = 0; i < live.size(); i++) {
            if (live[i] == value.getParent())
                continue;
            if (site_blocks.contains(live[i]))
                crossed.insert(live[i]);
            live.insert_range(predecessors(live[i]));
        }
        return crossed;
    }

    void recompute_cheap_values(Function &kernel) {
        const SmallVector<Instruction *> cheap = collect(kernel, [&](Instruction &i) {
            return !is_given(&i) && cost(&i) <= most_recomputed && !sites_crossed(i).empty();
        });
        for (Instruction *value : cheap)
            for (Use &use : make_early_inc_range(value->uses()))
                if (BasicBlock *block = block_of(use); block != value->getParent())
                    use.set(copy_into(block, value));
        SmallVector<WeakTrackingVH> unused(cheap.begin(), cheap.end());
        RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
    }

  private:
    const Regions &regions;
    SmallPtrSet<const BasicBlock *, 16> site_blocks;
    DenseMap<const Value *, unsigned> costs;
    DenseMap<std::pair<BasicBlock *, Value *>, Instruction *> copies;
    DenseMap<BasicBlock *, Instruction *> first_originals;
    DenseMap<const Value *, Value *> originals; /* of the copies */

    /* A uniform value costs one load for a whole region. */
    bool is_given(const Value *value) const {
        return is_shared_by_all(value) || !regions.divergent.contains(value);
    }

    unsigned cost(const Value *value) {
        if (is_given(value))
            return 0;
        if (const auto known = costs.find(value); known != costs.end())
            return known->second;
        const auto *instruction = cast<Instruction>(value);
        unsigned total = most_recomputed + 1;
        if (!instruction->mayReadFromMemory() && isSafeToSpeculativelyExecute(instruction) &&
            !instruction->getType()->isFloatingPointTy()) {
            total = 1;
            for (const Value *operand : instruction->operand_values())
                total = std::min(total + cost(operand), most_recomputed + 1);
        }
        return costs[value] = total;
    }

    Value *copy_into(BasicBlock *block, Value *value) {
        if (is_given(value) && !originals.contains(value))
            return value;
        if (Value *original = originals.lookup(value))
            value = original;
        if (Instruction *known = copies.lookup({block, value}))
            return known;
        Instruction *before =
            first_originals.try_emplace(block, &*block->getFirstInsertionPt()).first->second;
        Instruction *copy = cast<Instruction>(value)->clone();
        for (Use &operand : copy->operands())
            operand.set(copy_into(block, operand));
        copy->insertBefore(before->getIterator());
        originals[copy] = value;
        return copies[{block, value}] = copy;
    }
};

} // namespace

std::vector<Carried> carry_values(Function &kernel, const Regions &regions) {
    hoist_invariants(kernel, regions.divergent);
    Carrier carrier(regions);
    carrier.recompute_cheap_values(kernel);
    std::vector<Carried> carried;
    SmallVector<Instruction *> values;
    for (Instruction &value : instructions(kernel))
        if (auto sites = carrier.sites_crossed(value); !sites.empty()) {
            values.push_back(&value);
            carried.push_back(
                {nullptr, value.getParent(), !regions.divergent.contains(&value), std::move(sites)});
        }
    for (size_t i = 0; i < values.size(); i++)
        carried[i].variable = DemoteRegToStack(*values[i]);
    return carried;
}

} // namespace host
