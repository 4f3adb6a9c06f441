/* Conversions that saturate or round in a stated direction. Plain ones are LLVM instructions. */
#include <stdio.h>
#include <string.h>

#include "builtins.h"
#include "common/util.h"
#include "ir.h"
#include "math_library.h"

typedef struct conversion {
    const char *name;
    bool from_unsigned;
    bool to_unsigned;
} conversion;

static const conversion *find_conversion(const builtin_call *call) {
    static const conversion conversions[] = {
        {"ConvertFToS", false, false},   {"ConvertFToU", false, true},    {"ConvertSToF", false, false},
        {"ConvertUToF", true, false},    {"SConvert", false, false},      {"UConvert", true, true},
        {"SatConvertSToU", false, true}, {"SatConvertUToS", true, false}, {"FConvert", false, false},
    };
    for (size_t i = 0; i < PF_COUNT(conversions); i++)
        if (builtin_is(call, conversions[i].name))
            return &conversions[i];
    return NULL;
}

static const char *opencl_type_name(const lowering *job, LLVMTypeRef type) {
    bool integer = ir_is_integer(type);
    switch (ir_bit_size(job, type)) {
    case 8:
        return "char";
    case 16:
        return integer ? "short" : "half";
    case 32:
        return integer ? "int" : "float";
    default:
        return integer ? "long" : "double";
    }
}

/* Rounds, then saturates: right whether or not saturation was asked for. */
static LLVMValueRef float_to_integer(lowering *job, const builtin_call *call, const char *rounding,
                                     bool to_unsigned) {
    static const char *const roundings[][2] = {
        {"_rte", "llvm.roundeven"},
        {"_rtp", "llvm.ceil"},
        {"_rtn", "llvm.floor"},
    };
    LLVMValueRef value = call->arguments[0];
    for (size_t i = 0; i < PF_COUNT(roundings); i++)
        if (strcmp(rounding, roundings[i][0]) == 0)
            value = ir_intrinsic(job, roundings[i][1], LLVMTypeOf(value), &value, 1);
    char name[48];
    snprintf(name, sizeof name, "llvm.fpto%ci.sat.i%u.f%u", to_unsigned ? 'u' : 's',
             ir_bit_size(job, call->type), ir_bit_size(job, LLVMTypeOf(value)));
    return ir_call(job, name, call->type, &value, 1);
}

static LLVMValueRef convert_scalar(lowering *job, const builtin_call *call) {
    const conversion *kind = find_conversion(call);
    LLVMValueRef value = call->arguments[0];
    const char *stated = strstr(call->suffix, "_rt");
    const char *rounding = stated ? stated : "";
    bool to_integer = ir_is_integer(call->type);
    if (!ir_is_integer(LLVMTypeOf(value))) {
        if (to_integer)
            return float_to_integer(job, call, rounding, kind->to_unsigned);
        if (!stated || strcmp(rounding, "_rte") == 0)
            return LLVMBuildFPCast(job->builder, value, call->type, "");
    }
    bool saturates = builtin_after(call, "Sat") || strstr(call->suffix, "_sat");
    const char *saturation = saturates ? "_sat" : "";
    char name[48];
    snprintf(name, sizeof name, "convert_%s%s%s", kind->to_unsigned ? "u" : "",
             opencl_type_name(job, call->type), to_integer ? saturation : rounding);
    return math_library_call(job, name, call, kind->from_unsigned);
}

LLVMValueRef emit_conversion_builtin(lowering *job, const builtin_call *call) {
    if (call->count != 1 || !find_conversion(call))
        return NULL;
    return builtin_per_element(job, call, convert_scalar);
}
