/* Cuts a kernel into regions, each of which the loop form runs for all of its threads before the next.
 *
 * A region starts at a site: the kernel's entry, a wait, or a cut made so that the loop over threads is the
 * innermost. Sites are numbered in the order of the code, with each loop's sites together, and a loop that
 * has any has one that every turn passes last. So running the lowest site at which a thread stands moves the
 * block in lockstep: the threads at a site are in the same turn of every loop, and agree on every uniform
 * value. */
#ifndef POLYFAT_LOWER_HOST_REGIONS_H
#define POLYFAT_LOWER_HOST_REGIONS_H

#include "passes.h"

namespace host {

struct Site {
    BasicBlock *block; /* holds only the wait and a branch; for the entry, what all regions share */
    CallInst *wait;    /* NULL for the entry */
    bool partial;      /* some threads of the block may be elsewhere */
    SmallVector<BasicBlock *> region;
};

struct Regions {
    std::string obstacle; /* why lockstep might differ from CUDA's rules; if so, the rest is not set */
    bool needs_whole_warps = false;
    std::vector<Site> sites;
    Divergence divergent; /* within the block */
};

/* With `cut_loops`, inner loops are cut where that is likely to pay. */
Regions find_regions(Function &kernel, bool cut_loops);

} // namespace host

#endif
