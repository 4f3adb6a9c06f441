#include "vendor_math.h"

#include <stdio.h>
#include <string.h>

#include "common/prefix.h"
#include "common/util.h"
#include "common/words.h"
#include "compilers/math_libraries.h"
#include "fail.h"
#include "ir.h"
#include "linking.h"
#include "llvm_extras.h"

enum {
    NAME_SIZE = 64
};

static bool is_ocml(const lowering *job) {
    return job->machine->vendor->own_math_library == MATH_OCML;
}

static LLVMModuleRef open_rocm_library(const lowering *job, const char *name) {
    char path[PATH_MAX];
    return pf_locate_rocm_library(name, path) ? link_open(job, path) : NULL;
}

void vendor_math_open(lowering *job) {
    char path[PATH_MAX];
    if (is_ocml(job))
        job->vendor_math = open_rocm_library(job, "ocml.bc");
    else if (job->machine->vendor->own_math_library == MATH_LIBDEVICE && pf_locate_libdevice(path))
        job->vendor_math = link_open(job, path);
}

static LLVMValueRef find(const lowering *job, const char *name, LLVMTypeRef type) {
    static const char *const in_ocml[][2] = {
        {"cyl_bessel_i0", "i0"}, {"cyl_bessel_i1", "i1"}, {"normcdf", "ncdf"}, {"normcdfinv", "ncdfinv"}};
    LLVMTypeKind result = LLVMGetTypeKind(LLVMGetReturnType(type));
    if (!job->vendor_math || (result != LLVMFloatTypeKind && result != LLVMDoubleTypeKind))
        return NULL;
    char symbol[2 * NAME_SIZE];
    if (is_ocml(job)) {
        for (size_t i = 0; i < PF_COUNT(in_ocml); i++)
            name = strcmp(name, in_ocml[i][0]) == 0 ? in_ocml[i][1] : name;
        snprintf(symbol, sizeof symbol, "__ocml_%s_f%d", name, result == LLVMFloatTypeKind ? 32 : 64);
    } else {
        snprintf(symbol, sizeof symbol, "__nv_%s%s", name, result == LLVMFloatTypeKind ? "f" : "");
    }
    LLVMValueRef function = LLVMGetNamedFunction(job->vendor_math, symbol);
    return function && LLVMGlobalGetValueType(function) == type ? function : NULL;
}

/* ROCm's tgamma for floats gives 0 from -31 down, where the result is still a normal float. */
static bool needs_doubles(const lowering *job, const char *name, LLVMTypeRef result) {
    return is_ocml(job) && strcmp(name, "tgamma") == 0 && LLVMGetTypeKind(result) == LLVMFloatTypeKind;
}

static LLVMValueRef call_with_double(lowering *job, const char *name, const builtin_call *call) {
    builtin_call wide = *call;
    wide.type = LLVMDoubleTypeInContext(job->context);
    wide.arguments[0] = LLVMBuildFPExt(job->builder, call->arguments[0], wide.type, "");
    LLVMValueRef result = vendor_math_call(job, name, &wide);
    return result ? LLVMBuildFPTrunc(job->builder, result, call->type, "") : NULL;
}

LLVMValueRef vendor_math_call(lowering *job, const char *name, const builtin_call *call) {
    /* Those that mean the same in CUDA and in OpenCL. */
    static const char names[] =
        "acos acosh asin asinh atan atan2 atanh cbrt cos cosh cospi erf erfc exp exp10 exp2 "
        "expm1 fdim fmod hypot ldexp lgamma log log10 log1p log2 logb nextafter pow remainder "
        "rsqrt sin sinh sinpi tan tanh tgamma";
    if (!pf_has_word(names, name))
        return NULL;
    if (needs_doubles(job, name, call->type))
        return call_with_double(job, name, call);
    builtin_call copy = *call;
    LLVMTypeRef types[BUILTIN_MAX_ARGUMENTS];
    for (unsigned i = 0; i < call->count; i++)
        types[i] = LLVMTypeOf(call->arguments[i]);
    LLVMValueRef function = find(job, name, LLVMFunctionType(call->type, types, call->count, false));
    return function ? ir_call(job, ir_name(function), call->type, copy.arguments, call->count) : NULL;
}

LLVMValueRef vendor_math_special(const lowering *job, LLVMValueRef function) {
    char name[NAME_SIZE];
    char *precision = sscanf(ir_name(function), "__pfat_math_%63s", name) == 1 ? strrchr(name, '_') : NULL;
    if (!precision)
        return NULL;
    *precision = '\0';
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    return needs_doubles(job, name, LLVMGetReturnType(type)) ? NULL : find(job, name, type);
}

bool vendor_math_has(const lowering *job, LLVMValueRef function) {
    return job->vendor_math && LLVMGetNamedFunction(job->vendor_math, ir_name(function));
}

/* ROCm's libraries read their settings from variables that they leave undefined. */
static void define_rocm_settings(lowering *job) {
    const machine *target = job->machine;
    const struct {
        const char *name;
        unsigned value;
    } settings[] = {
        {"__oclc_ABI_version", target->code_object_version},
        {"__oclc_ISA_version", llvm_amdgpu_isa_version(target->processor)},
        {"__oclc_wavefrontsize64", target->lane_count == 64},
        {"__oclc_wavefrontsize_log2", target->lane_count == 64 ? 6 : 5},
        {"__oclc_correctly_rounded_sqrt32", true},
        {"__oclc_daz_opt", false},
        {"__oclc_finite_only_opt", false},
        {"__oclc_unsafe_math_opt", false},
    };
    for (size_t i = 0; i < PF_COUNT(settings); i++) {
        LLVMValueRef variable = LLVMGetNamedGlobal(job->module, settings[i].name);
        if (!variable || !ir_is_integer(LLVMGlobalGetValueType(variable)))
            continue;
        LLVMSetInitializer(variable,
                           LLVMConstInt(LLVMGlobalGetValueType(variable), settings[i].value, false));
        LLVMSetGlobalConstant(variable, true);
        LLVMSetLinkage(variable, LLVMInternalLinkage);
    }
}

/* Otherwise nothing that follows libdevice's inline PTX in a loop is hoisted. */
static void mark_assembly_as_returning(const lowering *job, LLVMValueRef function) {
    LLVMAttributeRef returns = LLVMCreateEnumAttribute(job->context, ir_attribute_kind("willreturn"), 0);
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
        for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
            if (LLVMIsACallInst(i) && LLVMIsAInlineAsm(LLVMGetCalledValue(i)))
                LLVMAddCallSiteAttribute(i, LLVMAttributeFunctionIndex, returns);
}

void vendor_math_link(lowering *job) {
    link_as_needed(job, job->vendor_math);
    job->vendor_math = NULL;
    for (LLVMValueRef f = LLVMGetFirstFunction(job->module); f; f = LLVMGetNextFunction(f))
        if (pf_starts_with(ir_name(f), "__nv_"))
            mark_assembly_as_returning(job, f);
    if (!is_ocml(job))
        return;
    if (LLVMGetNamedFunction(job->module, "__ockl_printf_begin") ||
        LLVMGetNamedFunction(job->module, "__ockl_grid_sync")) {
        LLVMModuleRef library = open_rocm_library(job, "ockl.bc");
        if (!library)
            lower_fail("printf and the grid's barrier need ROCm's device libraries on "
                       "AMD. " PF_ROCM_LIBRARIES_REMEDY);
        link_as_needed(job, library);
    }
    define_rocm_settings(job);
}
