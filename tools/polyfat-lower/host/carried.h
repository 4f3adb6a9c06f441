/* The values that a thread carries from one region of the loop form to another. */
#ifndef POLYFAT_LOWER_HOST_CARRIED_H
#define POLYFAT_LOWER_HOST_CARRIED_H

#include "regions.h"

namespace host {

struct Carried {
    AllocaInst *variable; /* stands for the value: its definition stores there, and its uses load */
    BasicBlock *defined_in;
    bool uniform;
    SmallPtrSet<const BasicBlock *, 4> sites; /* where it is live */
};

/* Carries as little as it can. What is the same throughout the block moves to the entry, and what follows
 * cheaply from the thread's index is computed again, which also shows the vectoriser how addresses step. */
std::vector<Carried> carry_values(Function &kernel, const Regions &regions);

} // namespace host

#endif
