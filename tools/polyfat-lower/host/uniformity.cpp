#include "uniformity.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

namespace host {
namespace {

using namespace PatternMatch;

bool is_axis(const Value *value, Primitive which, unsigned axis) {
    return primitive_of(*value) == which &&
           match(cast<CallInst>(value)->getArgOperand(0), m_SpecificInt(axis));
}

/* Whether it is plainly the same in all of a row. */
bool is_row_constant(const Value *value, unsigned depth = 0) {
    constexpr unsigned deepest = 6;
    if (isa<BinaryOperator, CastInst>(value))
        return depth < deepest &&
               all_of(
                   cast<User>(value)->operand_values(),
                   [&](const Value *operand) { return is_row_constant(operand, depth + 1); });
    if (primitive_of(*value) == Primitive::thread_index)
        return is_axis(value, Primitive::thread_index, 1) || is_axis(value, Primitive::thread_index, 2);
    return isa<ConstantInt>(value) || is_index(primitive_of(*value));
}

/* Whether it is also a multiple of the warp size. */
bool is_whole_warps(const Value *value) {
    const Value *a = nullptr;
    const Value *b = nullptr;
    const APInt *constant = nullptr;
    if (!is_row_constant(value))
        return false;
    if (match(value, m_ZExtOrSExt(m_Value(a))))
        return is_whole_warps(a);
    if (match(value, m_Shl(m_Value(a), m_APInt(constant))))
        return constant->uge(Log2_32(PF_HOST_WARP_SIZE)) || is_whole_warps(a);
    if (match(value, m_Mul(m_Value(a), m_Value(b))))
        return is_whole_warps(a) || is_whole_warps(b);
    if (match(value, m_AddLike(m_Value(a), m_Value(b))))
        return is_whole_warps(a) && is_whole_warps(b);
    if (match(value, m_APInt(constant)))
        return constant->urem(PF_HOST_WARP_SIZE) == 0;
    return is_axis(value, Primitive::block_size, 0);
}

/* Whether its low bits are the lane, and the others the same in all of a warp. */
bool counts_lanes(const Value *value) {
    const Value *a = nullptr;
    const Value *b = nullptr;
    if (match(value, m_ZExtOrSExt(m_Value(a))))
        return counts_lanes(a);
    if (match(value, m_AddLike(m_Value(a), m_Value(b))))
        return (counts_lanes(a) && is_whole_warps(b)) || (counts_lanes(b) && is_whole_warps(a));
    return is_axis(value, Primitive::thread_index, 0) || is_axis(value, Primitive::thread_index, linear_axis);
}

bool is_warp_uniform(const Instruction &instruction) {
    const Primitive which = primitive_of(instruction);
    if (which == Primitive::ballot || which == Primitive::shuffle)
        return match(instruction.getOperand(0), m_AllOnes()) &&
               (which == Primitive::ballot || isa<ConstantInt>(instruction.getOperand(2)));
    const APInt *constant = nullptr;
    if (!isa<BinaryOperator, ICmpInst>(instruction) || !counts_lanes(instruction.getOperand(0)) ||
        !match(instruction.getOperand(1), m_APInt(constant)))
        return false;
    const uint64_t lanes = constant->urem(PF_HOST_WARP_SIZE);
    if (const auto *comparison = dyn_cast<ICmpInst>(&instruction))
        return (ICmpInst::isLT(comparison->getPredicate()) && lanes == 0) ||
               (ICmpInst::isGT(comparison->getPredicate()) && lanes == PF_HOST_WARP_SIZE - 1);
    if (match(&instruction, m_Shr(m_Value(), m_Value())))
        return constant->uge(Log2_32(PF_HOST_WARP_SIZE));
    return is_contained({Instruction::And, Instruction::UDiv}, instruction.getOpcode()) && lanes == 0;
}

class Sources {
  public:
    Sources(Group threads, Function &kernel) : group(threads), params(kernel.getArg(0)) {
        for (Instruction &instruction : instructions(kernel)) {
            if (isa<FenceInst>(instruction) || (instruction.isAtomic() && orders_memory(instruction)))
                fenced = true;
            else if (instruction.isAtomic() && !points_to_shared(address_of(instruction)))
                contended.insert(getUnderlyingObject(address_of(instruction), 0));
        }
    }

    InstructionUniformity operator()(const Instruction &instruction) const {
        const Primitive which = primitive_of(instruction);
        const bool across_rows = is_axis(&instruction, Primitive::thread_index, 1) ||
                                 is_axis(&instruction, Primitive::thread_index, 2);
        if (which == Primitive::barrier_count || (group != Group::block && across_rows) ||
            (group == Group::warp && is_warp_uniform(instruction)))
            return InstructionUniformity::AlwaysUniform;
        const bool differs = which == Primitive::thread_index || isa<AllocaInst>(instruction) ||
                             (!instruction.getType()->isVoidTy() && instruction.mayReadOrWriteMemory() &&
                              !is_steady_load(instruction));
        return differs ? InstructionUniformity::NeverUniform : InstructionUniformity::Default;
    }

  private:
    Group group;
    const Value *params;
    bool fenced = false;                     /* then threads can order plain accesses without a barrier */
    SmallPtrSet<const Value *, 4> contended; /* kernels often peek at what they update atomically */

    static bool orders_memory(const Instruction &access) {
        if (const auto *update = dyn_cast<AtomicRMWInst>(&access))
            return isStrongerThanMonotonic(update->getOrdering());
        if (const auto *swap = dyn_cast<AtomicCmpXchgInst>(&access))
            return isStrongerThanMonotonic(swap->getMergedOrdering());
        const auto *load = dyn_cast<LoadInst>(&access);
        return load != nullptr && isStrongerThanMonotonic(load->getOrdering());
    }

    bool is_steady_load(const Instruction &instruction) const {
        const auto *load = dyn_cast<LoadInst>(&instruction);
        if (load == nullptr || !load->isSimple())
            return false;
        const Value *object = getUnderlyingObject(load->getPointerOperand(), 0);
        return object == params || (!fenced && !contended.contains(object));
    }
};

bool holds(const BasicBlock &block, function_ref<bool(Primitive)> test) {
    return any_of(block, [&](const Instruction &i) { return test(primitive_of(i)); });
}

} // namespace

Divergence divergence_within(Group group, Function &kernel) {
    return find_divergence(kernel, Sources(group, kernel));
}

BlockSet blocks_reaching(Function &kernel, function_ref<bool(Primitive)> test) {
    SmallSetVector<const BasicBlock *, 32> found;
    for (const BasicBlock &block : kernel)
        if (holds(block, test))
            found.insert(&block);
    for (size_t i = 0; i < found.size(); i++)
        found.insert_range(predecessors(found[i]));
    return {found.begin(), found.end()};
}

/* The threads that a branch divides must join again first. So it needs a post-dominator in the graph where
 * paths end at such a wait, at the back edge of a loop around one, and where none is left to reach. Paths
 * with no further wait of any kind are left out: those threads are gone by the time the others meet. */
bool group_meets(Function &kernel, const LoopInfo &loops, const Divergence &divergent,
                 function_ref<bool(Primitive)> test) {
    const BlockSet waiting = blocks_reaching(kernel, is_wait);
    const BlockSet meeting = blocks_reaching(kernel, test);
    BlockSet latches;
    DenseMap<const BasicBlock *, unsigned> numbers;
    SmallVector<const BasicBlock *> inner;
    for (const BasicBlock *block : post_order(&kernel)) {
        numbers.try_emplace(block, numbers.size());
        if (holds(*block, test))
            for (const Loop *loop = loops.getLoopFor(block); loop != nullptr; loop = loop->getParentLoop())
                latches.insert(loop->getLoopLatch());
        else if (meeting.contains(block))
            inner.push_back(block);
    }
    std::vector<BitVector> after(numbers.size(), BitVector(numbers.size())); /* the strict post-dominators */
    for (const BasicBlock *block : inner)
        after[numbers[block]].set();
    for (bool changed = true; changed;) {
        changed = false;
        for (const BasicBlock *block : inner) {
            BitVector common(numbers.size(), true);
            for (const BasicBlock *next : successors(block)) {
                if (latches.contains(block) && loops.isLoopHeader(next))
                    common.reset();
                else if (waiting.contains(next))
                    common &= BitVector(after[numbers[next]]).set(numbers[next]);
            }
            changed |= common != after[numbers[block]];
            after[numbers[block]] = std::move(common);
        }
    }
    return all_of(inner, [&](const BasicBlock *block) {
        const auto ways =
            count_if(successors(block), [&](const BasicBlock *next) { return waiting.contains(next); });
        return ways < 2 || !divergent.contains(block->getTerminator()) || after[numbers[block]].any();
    });
}

} // namespace host
