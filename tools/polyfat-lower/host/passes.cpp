#include "passes.h"

#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

namespace host {
namespace {

using Source = function_ref<InstructionUniformity(const Instruction &)>;

class ThreadModel final : public TargetTransformInfoImplCRTPBase<ThreadModel> {
  public:
    ThreadModel(const DataLayout &layout, Source sources)
        : TargetTransformInfoImplCRTPBase(layout), source(sources) {}

    bool hasBranchDivergence(const Function * /*function*/) const override {
        return true;
    }

    InstructionUniformity getInstructionUniformity(const Value *value) const override {
        const auto *instruction = dyn_cast<Instruction>(value);
        return source && instruction != nullptr ? source(*instruction) : InstructionUniformity::Default;
    }

    /* A call keeps the loop over threads from being vectorised. */
    unsigned getInliningThresholdMultiplier() const override {
        return 11;
    }

    bool isNoopAddrSpaceCast(unsigned /*from*/, unsigned /*to*/) const override {
        return true;
    }

  private:
    Source source;
};

class Passes {
  public:
    /* With no machine, the code is one thread's. */
    Passes(const Module &module, TargetMachine *machine, Source source = {})
        : library(module.getTargetTriple()), builder(machine, tuning()) {
        /* An image imports little, so no pass may invent a call. */
        library.disableAllFunctions();
        for (const LibFunc allowed : {LibFunc_memcpy, LibFunc_memmove, LibFunc_memset})
            library.setAvailable(allowed);
        functions.registerPass([&] { return TargetLibraryAnalysis(library); });
        if (machine == nullptr)
            functions.registerPass([&] {
                return TargetIRAnalysis([source](const Function &function) {
                    return TargetTransformInfo(
                        std::make_unique<ThreadModel>(function.getDataLayout(), source));
                });
            });
        builder.registerModuleAnalyses(modules);
        builder.registerCGSCCAnalyses(components);
        builder.registerFunctionAnalyses(functions);
        builder.registerLoopAnalyses(loops);
        builder.crossRegisterProxies(loops, functions, components, modules);
    }

    void run(Module &module, StringRef pipeline) {
        ModulePassManager manager;
        cantFail(builder.parsePassPipeline(manager, pipeline));
        manager.run(module, modules);
    }

    void run(Function &function, StringRef pipeline) {
        FunctionPassManager manager;
        cantFail(builder.parsePassPipeline(manager, pipeline));
        manager.run(function, functions);
    }

    UniformityInfo &uniformity(Function &function) {
        return functions.getResult<UniformityInfoAnalysis>(function);
    }

  private:
    TargetLibraryInfoImpl library;
    PassBuilder builder;
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;

    static PipelineTuningOptions tuning() {
        PipelineTuningOptions options;
        options.SLPVectorization = true;
        return options;
    }
};

LLVMTargetMachineRef create_machine(const pf_host_target &target, bool optimise) {
    const bool arm = (target.needs & PF_HOST_AARCH64) != 0;
    if (arm) {
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64Target();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64AsmPrinter();
    } else {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
    }
    const char *triple = arm ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu";
    LLVMTargetRef backend = nullptr;
    char *message = nullptr;
    if (LLVMGetTargetFromTriple(triple, &backend, &message) != 0)
        lower_fail("LLVM cannot compile for %s: %s", target.name, message);
    return LLVMCreateTargetMachine(backend, triple, target.processor, target.features,
                                   optimise ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone, LLVMRelocPIC,
                                   LLVMCodeModelDefault);
}

TargetMachine *unwrap_machine(LLVMTargetMachineRef machine) {
    return reinterpret_cast<TargetMachine *>(machine);
}

} // namespace

void retarget(Module &module, const pf_host_target &target) {
    LLVMTargetMachineRef machine = create_machine(target, false);
    module.setTargetTriple(unwrap_machine(machine)->getTargetTriple());
    module.setDataLayout(unwrap_machine(machine)->createDataLayout());
    LLVMDisposeTargetMachine(machine);
}

void run_thread_passes(Module &module, StringRef pipeline) {
    Passes(module, nullptr).run(module, pipeline);
}

void run_thread_passes(Function &function, StringRef pipeline) {
    Passes(*function.getParent(), nullptr).run(function, pipeline);
}

Divergence find_divergence(Function &function, Source source) {
    Passes passes(*function.getParent(), nullptr, source);
    UniformityInfo &info = passes.uniformity(function);
    Divergence divergent;
    for (const Instruction &instruction : instructions(function))
        if (info.isDivergent(&instruction))
            divergent.insert(&instruction);
    return divergent;
}

LLVMMemoryBufferRef emit_object(Module &module, const host_options &options) {
    for (Function &function : module) {
        if (function.isDeclaration())
            continue;
        function.removeFnAttr(Attribute::Convergent);
        function.addFnAttr("prefer-vector-width", "512");
        /* So that a large frame cannot skip the guard page. */
        function.addFnAttr("probe-stack", "inline-asm");
        if (options.debug)
            function.setUWTableKind(UWTableKind::Default);
        for (Instruction &instruction : instructions(function))
            if (auto *site = dyn_cast<CallInst>(&instruction))
                site->setNotConvergent();
    }
    std::string problems;
    raw_string_ostream stream(problems);
    if (verifyModule(module, &stream))
        lower_fail("the module is not valid: %.2000s", problems.c_str());

    LLVMTargetMachineRef machine = create_machine(*options.target, !options.debug);
    Passes(module, unwrap_machine(machine)).run(module, options.debug ? "default<O0>" : "default<O3>");
    LLVMMemoryBufferRef code = nullptr;
    char *message = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, wrap(&module), LLVMObjectFile, &message, &code) != 0)
        lower_fail("LLVM cannot compile this module: %s", message);
    LLVMDisposeTargetMachine(machine);
    return code;
}

} // namespace host
