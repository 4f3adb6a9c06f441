/* Kernels. Each gets a new entry point in the vendor's convention, which calls the old body. */
#ifndef POLYFAT_LOWER_ENTRY_POINTS_H
#define POLYFAT_LOWER_ENTRY_POINTS_H

#include "lowering.h"

typedef struct entry_point entry_point;

/* Notes what remapping the address spaces would erase. Returns a list, or NULL if there are no
 * kernels. Also settles `job->subgroup_size`. */
entry_point *entry_points_survey(lowering *job);

/* Makes the new entry points, and frees the list. Arguments keep their order, size and alignment.
 * A local pointer becomes a 64-bit offset into the launch's dynamic shared memory. */
void entry_points_build(lowering *job, entry_point *list);

#endif
