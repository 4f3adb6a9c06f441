#include "codegen.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "fail.h"

static void on_fatal_error(const char *reason) {
    lower_fail("LLVM cannot compile this module: %s", reason);
}

static void on_diagnostic(LLVMDiagnosticInfoRef info, void *unused) {
    (void)unused;
    if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
        on_fatal_error(LLVMGetDiagInfoDescription(info));
}

LLVMContextRef codegen_create_context(void) {
    LLVMInstallFatalErrorHandler(on_fatal_error);
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, on_diagnostic, NULL);
    return context;
}

static LLVMTargetMachineRef create_generator(const machine *target) {
    LLVMTargetRef backend = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(target->vendor->triple, &backend, &message))
        on_fatal_error(message);
    return LLVMCreateTargetMachine(backend, target->vendor->triple, target->processor, target->features,
                                   target->unoptimised ? LLVMCodeGenLevelNone : LLVMCodeGenLevelAggressive,
                                   LLVMRelocPIC, LLVMCodeModelDefault);
}

void codegen_retarget(const machine *target, LLVMModuleRef module) {
    LLVMTargetMachineRef generator = create_generator(target);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(generator);
    LLVMSetTarget(module, target->vendor->triple);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    LLVMDisposeTargetMachine(generator);
}

void codegen_run_passes(const machine *target, LLVMModuleRef module, const char *passes) {
    char *message = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        lower_fail("the module is not valid: %s", message);
    LLVMDisposeMessage(message);

    LLVMTargetMachineRef generator = create_generator(target);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopUnrolling(options, true);
    LLVMPassBuilderOptionsSetSLPVectorization(options, true);
    LLVMErrorRef error = LLVMRunPasses(module, passes, generator, options);
    if (error)
        on_fatal_error(LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
    LLVMDisposeTargetMachine(generator);
}

LLVMMemoryBufferRef codegen_generate(const machine *target, LLVMModuleRef module) {
    LLVMTargetMachineRef generator = create_generator(target);
    LLVMMemoryBufferRef code = NULL;
    char *message = NULL;
    LLVMCodeGenFileType type = target->vendor->emits_object ? LLVMObjectFile : LLVMAssemblyFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(generator, module, type, &message, &code))
        on_fatal_error(message);
    LLVMDisposeTargetMachine(generator);
    return code;
}

LLVMMemoryBufferRef codegen_emit(const machine *target, LLVMModuleRef module) {
    codegen_run_passes(target, module, "default<O3>");
    return codegen_generate(target, module);
}
