/* Arithmetic: an LLVM intrinsic where every machine computes it exactly, and a math library for the rest. */
#include <stdio.h>
#include <string.h>

#include "builtins.h"
#include "common/prefix.h"
#include "common/util.h"
#include "common/words.h"
#include "ir.h"
#include "math_library.h"
#include "vendor_math.h"

static LLVMValueRef intrinsic(lowering *job, const builtin_call *call, const char *name) {
    static const struct {
        const char *name;
        const char *intrinsic;
        bool takes_poison_flag;
    } intrinsics[] = {
        {"fabs", "llvm.fabs", false},
        {"copysign", "llvm.copysign", false},
        {"floor", "llvm.floor", false},
        {"ceil", "llvm.ceil", false},
        {"trunc", "llvm.trunc", false},
        {"rint", "llvm.roundeven", false},
        {"round", "llvm.round", false},
        {"sqrt", "llvm.sqrt", false},
        {"fma", "llvm.fma", false},
        {"mad", "llvm.fmuladd", false},
        {"fmin", "llvm.minnum", false},
        {"fmax", "llvm.maxnum", false},
        {"fmin_common", "llvm.minnum", false},
        {"fmax_common", "llvm.maxnum", false},
        {"s_min", "llvm.smin", false},
        {"s_max", "llvm.smax", false},
        {"u_min", "llvm.umin", false},
        {"u_max", "llvm.umax", false},
        {"s_add_sat", "llvm.sadd.sat", false},
        {"u_add_sat", "llvm.uadd.sat", false},
        {"s_sub_sat", "llvm.ssub.sat", false},
        {"u_sub_sat", "llvm.usub.sat", false},
        {"popcount", "llvm.ctpop", false},
        {"BitCount", "llvm.ctpop", false},
        {"s_abs", "llvm.abs", true},
        {"clz", "llvm.ctlz", true},
        {"ctz", "llvm.cttz", true},
    };
    for (size_t i = 0; i < PF_COUNT(intrinsics); i++) {
        if (strcmp(name, intrinsics[i].name) != 0)
            continue;
        builtin_call copy = *call;
        if (intrinsics[i].takes_poison_flag)
            copy.arguments[copy.count++] = LLVMConstNull(ir_int_type(job, 1));
        return ir_intrinsic(job, intrinsics[i].intrinsic, LLVMTypeOf(call->arguments[0]), copy.arguments,
                            copy.count);
    }
    return NULL;
}

static LLVMValueRef classify(lowering *job, const builtin_call *call) {
    /* The bits of llvm.is.fpclass. */
    static const struct {
        const char *name;
        unsigned classes;
    } tests[] = {{"IsNan", 0x003}, {"IsInf", 0x204}, {"IsFinite", 0x1f8}, {"IsNormal", 0x108}};
    LLVMValueRef x = call->arguments[0];
    for (size_t i = 0; i < PF_COUNT(tests); i++)
        if (builtin_is(call, tests[i].name))
            return ir_intrinsic(job, "llvm.is.fpclass", LLVMTypeOf(x),
                                IR_VALUES(x, ir_i32(job, tests[i].classes)));
    if (!builtin_is(call, "SignBitSet"))
        return NULL;
    LLVMTypeRef bits = ir_int_type(job, ir_bit_size(job, ir_element_type(LLVMTypeOf(x))));
    if (ir_is_vector(LLVMTypeOf(x)))
        bits = LLVMVectorType(bits, ir_element_count(LLVMTypeOf(x)));
    return LLVMBuildICmp(job->builder, LLVMIntSLT, LLVMBuildBitCast(job->builder, x, bits, ""),
                         LLVMConstNull(bits), "");
}

/* The name in OpenCL.std. A `native_` or `half_` form may be exact. */
static const char *plain_name(const builtin_call *call) {
    static const char *const prefixes[] = {"ocl_native_", "ocl_half_", "ocl_"};
    for (size_t i = 0; i < PF_COUNT(prefixes); i++)
        if (builtin_after(call, prefixes[i]))
            return builtin_after(call, prefixes[i]);
    return call->name;
}

static LLVMValueRef upsample(lowering *job, const builtin_call *call) {
    unsigned bits = ir_bit_size(job, call->type);
    LLVMValueRef high = LLVMBuildShl(job->builder, ir_resize(job, call->arguments[0], bits),
                                     LLVMConstInt(call->type, bits / 2, false), "");
    return LLVMBuildOr(job->builder, high, ir_resize(job, call->arguments[1], bits), "");
}

static LLVMValueRef library_scalar(lowering *job, const builtin_call *call) {
    const char *name = plain_name(call);
    LLVMValueRef result = vendor_math_call(job, name, call);
    if (result)
        return result;
    if (strcmp(name, "divide") == 0)
        return LLVMBuildFDiv(job->builder, call->arguments[0], call->arguments[1], "");
    if (strcmp(name, "recip") == 0)
        return LLVMBuildFDiv(job->builder, LLVMConstReal(call->type, 1), call->arguments[0], "");
    if (strstr(name, "_upsample"))
        return upsample(job, call);
    if (strcmp(name, "fclamp") == 0)
        return math_library_call(job, "clamp", call, false);
    bool is_unsigned = pf_starts_with(name, "u_");
    if (is_unsigned || pf_starts_with(name, "s_"))
        return math_library_call(job, name + 2, call, is_unsigned);
    return math_library_call(job, name, call, strcmp(name, "nan") == 0);
}

/* libclc has no half-precision math for NVIDIA, so it is done in single precision everywhere. */
static LLVMValueRef library_half(lowering *job, const builtin_call *call) {
    builtin_call wide = *call;
    wide.type = LLVMFloatTypeInContext(job->context);
    for (unsigned i = 0; i < call->count; i++)
        if (LLVMTypeOf(call->arguments[i]) == call->type)
            wide.arguments[i] = LLVMBuildFPExt(job->builder, call->arguments[i], wide.type, "");
    LLVMValueRef result = library_scalar(job, &wide);
    return result ? LLVMBuildFPTrunc(job->builder, result, call->type, "") : NULL;
}

static LLVMValueRef library(lowering *job, const builtin_call *call, const char *name) {
    static const char whole_vectors[] =
        "cross length distance normalize fast_length fast_distance fast_normalize "
        "fract modf sincos frexp remquo lgamma_r";
    static const char depend_on_format[] = "nextafter bitselect nan";
    if (pf_has_word(whole_vectors, name))
        return math_library_call(job, name, call, false);
    bool widen = LLVMGetTypeKind(ir_element_type(call->type)) == LLVMHalfTypeKind &&
                 !pf_has_word(depend_on_format, name);
    return builtin_per_element(job, call, widen ? library_half : library_scalar);
}

static LLVMValueRef approximation(lowering *job, const builtin_call *call) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "__pfat_native_%s", plain_name(call));
    LLVMValueRef function = LLVMGetNamedFunction(job->replacements, symbol);
    if (!function || LLVMCountParams(function) != call->count ||
        LLVMGetTypeKind(call->type) != LLVMFloatTypeKind)
        return NULL;
    builtin_call copy = *call;
    return ir_call(job, symbol, call->type, copy.arguments, call->count);
}

LLVMValueRef emit_math_builtin(lowering *job, const builtin_call *call) {
    if (call->count == 0 || call->count >= BUILTIN_MAX_ARGUMENTS ||
        LLVMGetTypeKind(call->type) == LLVMVoidTypeKind)
        return NULL;
    LLVMValueRef result = classify(job, call);
    if (result)
        return builtin_truth(job, call, result);
    result = builtin_after(call, "ocl_native_") ? builtin_per_element(job, call, approximation) : NULL;
    if (result)
        return result;
    const char *name = plain_name(call);
    result = intrinsic(job, call, name);
    if (result)
        return LLVMTypeOf(result) == call->type
                   ? result
                   : LLVMBuildIntCast2(job->builder, result, call->type, false, "");
    return builtin_after(call, "ocl_") ? library(job, call, name) : NULL;
}
