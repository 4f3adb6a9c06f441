/* LLVM's passes, analyses and code generators, set up for kernels on a CPU. */
#ifndef POLYFAT_LOWER_HOST_PASSES_H
#define POLYFAT_LOWER_HOST_PASSES_H

#include "host.h"
#include "primitives.h"

#include <llvm/ADT/Uniformity.h>

namespace host {

/* Gives the module the target's triple and data layout. */
void retarget(Module &module, const pf_host_target &target);

/* Runs passes, spelled as for `opt`, on code that is still one thread's. They treat it as a GPU's compiler
 * would, and so keep apart the threads that a branch divides. */
void run_thread_passes(Module &module, StringRef pipeline);
void run_thread_passes(Function &function, StringRef pipeline);

/* The values that may differ between threads, and the terminators that may divide them. `source` says which
 * instructions do or do not, whatever their operands. */
using Divergence = DenseSet<const Value *>;
Divergence find_divergence(Function &function,
                           function_ref<InstructionUniformity(const Instruction &)> source);

/* Splits the coroutines, optimises and vectorises, and returns an object file. */
LLVMMemoryBufferRef emit_object(Module &module, const host_options &options);

} // namespace host

#endif
