#include "passes.h"
#include "shared_memory.h"
#include "steps.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/Local.h>

namespace host {
namespace {

bool meets_other_threads(Instruction &instruction) {
    return needs_thread(instruction) || instruction.isAtomic() || instruction.isVolatile();
}

/* Optimises each kernel as one thread's code, with all that concerns other threads inlined where it can be.
 */
void simplify(Module &module, bool debug) {
    expose_shared_variables(module);
    const FunctionSet meeting = functions_reaching(module, meets_other_threads);
    for (Function &function : module) {
        if (debug || !function.hasLocalLinkage() || !meeting.contains(&function))
            continue;
        function.removeFnAttr(Attribute::NoInline);
        function.addFnAttr(Attribute::AlwaysInline);
        /* To LLVM, __restrict__ would mean that no other thread writes there across a barrier. */
        for (Argument &argument : function.args())
            argument.removeAttr(Attribute::NoAlias);
    }
    run_thread_passes(module, debug ? "always-inline,globaldce" : "thinlto-pre-link<O3>,globaldce");
    for (Function &function : module)
        if (!function.isDeclaration())
            removeUnreachableBlocks(function);
}

void measure_private_memory(Kernel &kernel) {
    uint64_t bytes = 0;
    for (const Instruction &instruction : instructions(kernel.body))
        if (const auto *variable = dyn_cast<AllocaInst>(&instruction))
            if (const std::optional<TypeSize> size =
                    variable->getAllocationSize(kernel.body->getDataLayout()))
                bytes += alignTo(size->getFixedValue(), variable->getAlign());
    if (bytes > PF_HOST_MAX_PRIVATE_BYTES)
        lower_fail("%s has %llu bytes of private memory, and a thread may have %d",
                   demangle(kernel.name).c_str(), static_cast<unsigned long long>(bytes),
                   PF_HOST_MAX_PRIVATE_BYTES);
    kernel.record.private_bytes = static_cast<uint32_t>(bytes);
}

void build_forms(Program &program, const host_options &options) {
    const FunctionSet need_thread = functions_reaching(program.module, needs_thread);
    for (Kernel &kernel : program.kernels) {
        measure_private_memory(kernel);
        lay_out_shared(program, &kernel);
        const std::string obstacle = options.debug || options.resumable_only
                                         ? "that was asked for"
                                         : build_loop_form(kernel, need_thread, *options.target);
        const bool whole_warps = (kernel.record.flags & PF_HOST_KERNEL_WHOLE_WARPS) != 0;
        if (options.remarks)
            errs() << demangle(kernel.name) << ": "
                   << (!obstacle.empty() ? "resumable, because " + obstacle
                       : whole_warps     ? "loops, if blockDim.x is a multiple of 32"
                                         : "loops")
                   << "\n";
        if (obstacle.empty() && !whole_warps) {
            kernel.body->eraseFromParent();
            kernel.body = nullptr;
        }
    }
    build_resumable_forms(program);
    for (GlobalVariable &variable : program.module.globals())
        if (as_shared(&variable) != nullptr && !variable.isDeclaration())
            variable.setLinkage(GlobalValue::InternalLinkage);
    run_thread_passes(program.module, "globaldce");
}

} // namespace
} // namespace host

LLVMMemoryBufferRef host_compile(LLVMModuleRef reference, const host_options *options) {
    using namespace host;
    const char *const flags[] = {
        "polyfat-lower",
        /* Dividing or converting 128 bits would otherwise call the compiler's run-time library. */
        "-expand-div-rem-bits=64", "-expand-fp-convert-bits=64",
        /* In a prologue that LLVM 22 has moved from the function's start, the stack probe overwrites r11
         * while that is in use. */
        "-enable-shrink-wrap=false",
        /* In a loop that is marked parallel, LLVM groups strided accesses with no regard for their order
         * within one thread. */
        "-enable-interleaved-mem-accesses=false"};
    cl::ParseCommandLineOptions(std::size(flags), flags);

    Module &module = *unwrap(reference);
    Program program = import_module(module, *options);
    simplify(module, options->debug);
    refuse_what_cannot_run(module);
    if (!options->debug)
        StripDebugInfo(module);
    add_implied_waits(module);
    expose_shared_variables(module);
    for (Function &function : module)
        mark_shared_accesses(function);
    build_forms(program, *options);
    build_table(program, *options);
    return emit_object(module, *options);
}
