/* What a group of threads agrees on, and whether it meets at its waits. */
#ifndef POLYFAT_LOWER_HOST_UNIFORMITY_H
#define POLYFAT_LOWER_HOST_UNIFORMITY_H

#include "passes.h"

#include <llvm/Analysis/LoopInfo.h>

namespace host {

using BlockSet = SmallPtrSet<const BasicBlock *, 32>;

enum class Group {
    block,
    warp, /* given that blockDim.x is a multiple of the warp size */
    row   /* the threads that differ only in x */
};

/* Holds for a kernel without data races, in which threads that read one address together see one value. */
Divergence divergence_within(Group group, Function &kernel);

/* The blocks from which a wait that passes the test can be reached. */
BlockSet blocks_reaching(Function &kernel, function_ref<bool(Primitive)> test);

/* Whether, at each wait that passes the test, every thread of the group is there in the same turn of every
 * loop, or has passed its last wait. Each wait has a basic block to itself. */
bool group_meets(Function &kernel, const LoopInfo &loops, const Divergence &divergent,
                 function_ref<bool(Primitive)> test);

} // namespace host

#endif
