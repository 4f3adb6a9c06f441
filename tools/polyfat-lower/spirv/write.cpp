#include "write.h"

#include "steps.h"
#include "tools/polyfat-lower/codegen.h"
#include "tools/polyfat-lower/fail.h"

#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace {

/* Instruction combining would make integer widths, vectors and intrinsics that SPIR-V lacks. It is left to
 * the compiler that reads the module, which knows the device. Loops are unrolled here, where the pragma is
 * known. */
constexpr char simplification[] =
    "globaldce,always-inline,cgscc(inline,function(sroa<modify-cfg>,early-cse,simplifycfg,"
    "loop-mssa(loop-rotate,licm),loop(loop-unroll-full),sroa<modify-cfg>,early-cse,instsimplify,simplifycfg,"
    "adce)),"
    "globaldce";

/* See PFAT_REPLACEABLE in polyfat/kernel/spirv.h. */
bool is_replaceable(const Function &function) {
    return function.getName().starts_with("__pfat_") || function.getName() == "__assertfail";
}

/* Lets the optimiser drop what no kernel reaches. The host may name any variable in global memory. */
void hide_functions(Module &module) {
    for (const char *list : {"llvm.used", "llvm.compiler.used"})
        if (GlobalVariable *used = module.getNamedGlobal(list))
            used->eraseFromParent();
    for (GlobalObject &object : module.global_objects())
        object.setComdat(nullptr);
    for (Function &function : module)
        if (!function.isDeclaration())
            function.setLinkage(function.getCallingConv() == CallingConv::SPIR_KERNEL
                                    ? GlobalValue::ExternalLinkage
                                    : GlobalValue::InternalLinkage);
    for (GlobalVariable &variable : make_early_inc_range(module.globals())) {
        if (variable.getName().starts_with("__hip_cuid_"))
            variable.eraseFromParent();
        else if (variable.isDeclaration())
            continue;
        else if (variable.getAddressSpace() == spirv::local_space || !variable.isExternallyInitialized())
            variable.setLinkage(GlobalValue::InternalLinkage);
        else if (!variable.hasLinkOnceLinkage())
            variable.setLinkage(GlobalValue::ExternalLinkage);
    }
}

/* The generator takes a constant offset in bytes for one in elements. It gets instructions right. */
void expand_constant_expressions(Module &module) {
    SmallVector<Constant *> variables;
    for (GlobalVariable &variable : module.globals())
        variables.push_back(&variable);
    convertUsersOfConstantsToInstructions(variables);
}

/* Only exported names survive the translator's optimisations and those of a driver. */
void export_names(Module &module) {
    for (GlobalObject &object : module.global_objects()) {
        object.setVisibility(GlobalValue::DefaultVisibility);
        if (object.hasLinkOnceLinkage())
            object.setLinkage(GlobalValue::ExternalLinkage);
    }
    for (Function &function : module)
        if (is_replaceable(function))
            function.setLinkage(GlobalValue::ExternalLinkage);
}

} // namespace

void spirv::refuse(const Instruction &where, const Twine &reason) {
    const DILocation *place = where.getDebugLoc();
    /* Past our own headers, to the program's line that used them. */
    while (
        place && place->getInlinedAt() &&
        (place->getFilename().contains("polyfat/kernel/") || place->getFilename().contains("polyfat/cuda/")))
        place = place->getInlinedAt();
    const std::string start = place ? (place->getFilename() + ":" + Twine(place->getLine())).str()
                                    : where.getFunction()->getName().str();
    lower_fail("%s: error: %s", start.c_str(), reason.str().c_str());
}

LLVMMemoryBufferRef spirv_write(LLVMModuleRef reference) {
    vendor portable{};
    portable.triple = "spirv64v1.3-unknown-unknown";
    portable.emits_object = true;
    machine target{};
    target.vendor = &portable;
    target.unoptimised = true;
    /* The generator may think that a printf needs this extension. None does, and mend_constants drops it. */
    const char *const flags[] = {"polyfat-lower", "-spirv-ext=+SPV_EXT_relaxed_printf_string_address_space"};
    LLVMParseCommandLineOptions(std::size(flags), flags, "");
    LLVMInitializeSPIRVTargetInfo();
    LLVMInitializeSPIRVTarget();
    LLVMInitializeSPIRVTargetMC();
    LLVMInitializeSPIRVAsmPrinter();

    Module &module = *unwrap(reference);
    if (!module.getTargetTriple().isSPIRV())
        lower_fail("this bitcode is for %s, not for spirv64", module.getTargetTriple().str().c_str());
    codegen_retarget(&target, reference);
    hide_functions(module);
    if (Function *print = module.getFunction("printf"))
        print->setName(spirv::cuda_printf);
    codegen_run_passes(&target, reference, simplification);

    spirv::remove_function_pointers(module);
    spirv::rewrite_kernel_parameters(module);
    for (Function &function : module) {
        spirv::rewrite_calls(function);
        spirv::fuse_arithmetic(function);
        spirv::legalise(function);
        spirv::widen_integers(function);
    }
    StripDebugInfo(module);
    codegen_run_passes(&target, reference, "function(dce),globaldce");
    const std::vector<spirv::address> addresses = spirv::withhold_addresses(module);
    expand_constant_expressions(module);
    export_names(module);
    return spirv::mend_constants(codegen_generate(&target, reference), addresses);
}
