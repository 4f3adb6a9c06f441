/* Where __shared__ variables lie, and how they are accessed. */
#ifndef POLYFAT_LOWER_HOST_SHARED_MEMORY_H
#define POLYFAT_LOWER_HOST_SHARED_MEMORY_H

#include "steps.h"

#include <llvm/ADT/MapVector.h>

namespace host {

/* Afterwards a shared variable appears only as an instruction's own operand, and in no constant expression.
 */
void expose_shared_variables(Module &module);

/* Where each __shared__ variable of a kernel lies, which also sets the record's shared_bytes. The variables
 * of functions that are not kernels come first, and are the same for all. */
using SharedLayout = MapVector<GlobalVariable *, uint64_t>;
SharedLayout lay_out_shared(const Program &program, Kernel *kernel);

/* One processor thread runs a whole block, so on shared memory plain accesses will do. The first function
 * marks the atomic and volatile ones while their addresses can be told, and the second rewrites them. */
void mark_shared_accesses(Function &function);
void relax_shared_accesses(Function &function);

} // namespace host

#endif
