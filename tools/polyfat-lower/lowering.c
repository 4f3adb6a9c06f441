#include "lowering.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "builtins.h"
#include "codegen.h"
#include "entry_points.h"
#include "fail.h"
#include "ir.h"
#include "llvm_extras.h"
#include "math_library.h"

static void prepare_functions(const lowering *job) {
    for (LLVMValueRef f = LLVMGetFirstFunction(job->module); f; f = LLVMGetNextFunction(f)) {
        if (LLVMIsDeclaration(f))
            continue;
        LLVMSetLinkage(f, LLVMInternalLinkage);
        LLVMRemoveEnumAttributeAtIndex(f, LLVMAttributeFunctionIndex, ir_attribute_kind("optnone"));
        /* SPIR-V does not say which functions reach a barrier. The optimiser finds those that
         * do not. */
        ir_add_attribute(job, f, LLVMAttributeFunctionIndex, "convergent", 0);
    }
}

/* clang exports no __device__ variable from SPIR-V, so the name has to tell them from literals and statics.
 */
static bool is_public(LLVMValueRef variable) {
    const char *name = ir_name(variable);
    return LLVMGetLinkage(variable) == LLVMExternalLinkage || strncmp(name, "_ZN", 3) == 0 ||
           (isalpha((unsigned char)name[0]) && !strchr(name, '.'));
}

static void prepare_variable(LLVMValueRef variable) {
    if (LLVMIsDeclaration(variable)) {
        if (LLVMGetFirstUse(variable))
            lower_fail("the variable %s is imported, and nothing defines it", ir_name(variable));
    } else if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == SPACE_SHARED) {
        LLVMSetLinkage(variable, LLVMInternalLinkage);
        LLVMSetInitializer(variable, LLVMGetUndef(LLVMGlobalGetValueType(variable)));
    } else if (is_public(variable)) {
        /* The host can find these by name, and may write to them before a launch. */
        LLVMSetLinkage(variable, LLVMExternalLinkage);
        LLVMSetVisibility(variable, LLVMProtectedVisibility);
        LLVMSetExternallyInitialized(variable, true);
    }
}

void lower_module(const machine *target, LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    lowering job = {
        .machine = target,
        .context = context,
        .module = module,
        .builder = LLVMCreateBuilderInContext(context),
    };
    LLVMStripModuleDebugInfo(module);
    entry_point *kernels = entry_points_survey(&job);

    codegen_retarget(target, module);
    llvm_remap_address_spaces(module);
    target->vendor->prepare_module(&job);
    prepare_functions(&job);
    for (LLVMValueRef v = LLVMGetFirstGlobal(module); v; v = LLVMGetNextGlobal(v))
        prepare_variable(v);

    entry_points_build(&job, kernels);
    builtins_supply(&job);
    math_library_link(&job);
    LLVMDisposeBuilder(job.builder);
}
