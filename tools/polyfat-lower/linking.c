#include "linking.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

#include "fail.h"
#include "ir.h"

LLVMModuleRef link_open(const lowering *job, const char *path) {
    LLVMMemoryBufferRef file = NULL;
    char *message = NULL;
    LLVMModuleRef library = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &file, &message))
        LLVMDisposeMessage(message);
    else if (LLVMGetBitcodeModuleInContext2(job->context, file, &library))
        lower_fail("%s is not LLVM bitcode", path);
    return library;
}

/* The linker takes a link-once definition only if it is used, and the optimiser may then drop it. */
static void make_optional(LLVMValueRef global) {
    if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage)
        LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
}

static void make_internal(LLVMValueRef global) {
    if (LLVMGetLinkage(global) == LLVMLinkOnceODRLinkage)
        LLVMSetLinkage(global, LLVMInternalLinkage);
}

static void for_each_global(LLVMModuleRef module, void (*visit)(LLVMValueRef)) {
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        visit(f);
    for (LLVMValueRef v = LLVMGetFirstGlobal(module); v; v = LLVMGetNextGlobal(v))
        visit(v);
}

void link_as_needed(lowering *job, LLVMModuleRef library) {
    if (!library)
        return;
    for_each_global(library, make_optional);
    LLVMSetTarget(library, LLVMGetTarget(job->module));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(job->module));
    if (LLVMLinkModules2(job->module, library))
        lower_fail("cannot link a device library");
}

void link_finish(lowering *job) {
    static const char features[] = "target-features";
    for_each_global(job->module, make_internal);
    /* A library was built for the oldest GPU, and would otherwise be compiled for it. */
    for (LLVMValueRef f = LLVMGetFirstFunction(job->module); f; f = LLVMGetNextFunction(f))
        LLVMRemoveStringAttributeAtIndex(f, LLVMAttributeFunctionIndex, features, sizeof features - 1);
}
