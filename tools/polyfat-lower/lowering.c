#include "lowering.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "address_spaces.h"
#include "builtins.h"
#include "codegen.h"
#include "common/prefix.h"
#include "entry_points.h"
#include "fail.h"
#include "ir.h"
#include "linking.h"
#include "llvm_extras.h"
#include "replacements.h"
#include "vendor_math.h"

static void prepare_functions(const lowering *job) {
    for (LLVMValueRef f = LLVMGetFirstFunction(job->module); f; f = LLVMGetNextFunction(f)) {
        if (LLVMIsDeclaration(f))
            continue;
        LLVMSetLinkage(f, LLVMInternalLinkage);
        LLVMRemoveEnumAttributeAtIndex(f, LLVMAttributeFunctionIndex, ir_attribute_kind("optnone"));
        if (pf_starts_with(ir_name(f), "__pfat_")) /* it was noinline only to keep its name */
            LLVMRemoveEnumAttributeAtIndex(f, LLVMAttributeFunctionIndex, ir_attribute_kind("noinline"));
        /* SPIR-V does not say which functions reach a barrier. The optimiser finds those that
         * do not. */
        ir_add_attribute(job, f, LLVMAttributeFunctionIndex, "convergent", 0);
    }
}

/* clang exports no __device__ variable from SPIR-V, so the name has to tell them from literals and statics.
 */
static bool is_public(LLVMValueRef variable) {
    const char *name = ir_name(variable);
    return LLVMGetLinkage(variable) == LLVMExternalLinkage || pf_starts_with(name, "_ZN") ||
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

    /* The translator leaves this mark unless a kernel has the mode ContractionOff. */
    static const char contraction[] = "opencl.enable.FP_CONTRACT";
    if (LLVMGetNamedMetadata(module, contraction, sizeof contraction - 1))
        llvm_allow_contraction(module);

    codegen_retarget(target, module);
    remap_address_spaces(module);
    if (target->vendor->prepare_module)
        target->vendor->prepare_module(&job);
    prepare_functions(&job);
    for (LLVMValueRef v = LLVMGetFirstGlobal(module); v; v = LLVMGetNextGlobal(v))
        prepare_variable(v);

    entry_points_build(&job, kernels);
    vendor_math_open(&job);
    replacements_choose(&job);
    builtins_supply(&job);
    replacements_link(&job);
    vendor_math_link(&job);
    if (!target->vendor->links_math_later)
        link_as_needed(&job, job.math_library);
    link_finish(&job);
    LLVMDisposeBuilder(job.builder);
}
