/* Built-ins that treat a vector as a whole: loads, stores, shuffles, selections and reductions. */
#include <string.h>

#include "builtins.h"
#include "ir.h"

static LLVMValueRef element_address(lowering *job, LLVMTypeRef element, LLVMValueRef base,
                                    LLVMValueRef offset, unsigned stride, unsigned index) {
    LLVMValueRef first = LLVMBuildMul(job->builder, ir_resize(job, offset, 64), ir_i64(job, stride), "");
    LLVMValueRef position = LLVMBuildAdd(job->builder, first, ir_i64(job, index), "");
    return LLVMBuildGEP2(job->builder, element, base, &position, 1, "");
}

/* The aligned forms, vloada_half3 and vstorea_half3, step over four elements. */
static unsigned stride_of(const builtin_call *call, unsigned count) {
    return count == 3 && strstr(call->name, "a_half") ? 4 : count;
}

static LLVMValueRef load(lowering *job, const builtin_call *call) {
    LLVMTypeRef element = ir_element_type(call->type);
    LLVMTypeRef stored = strstr(call->name, "_half") ? LLVMHalfTypeInContext(job->context) : element;
    unsigned count = ir_element_count(call->type);
    LLVMValueRef result = LLVMGetPoison(call->type);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef address =
            element_address(job, stored, call->arguments[1], call->arguments[0], stride_of(call, count), i);
        LLVMValueRef value = LLVMBuildLoad2(job->builder, stored, address, "");
        if (stored != element)
            value = LLVMBuildFPExt(job->builder, value, element, "");
        result = ir_with_element(job, result, i, value);
    }
    return result;
}

static LLVMValueRef store(lowering *job, const builtin_call *call) {
    enum {
        ROUND_TO_NEAREST_EVEN = 0
    };
    if (call->count > 3 && builtin_constant(call, 3, UINT32_MAX) != ROUND_TO_NEAREST_EVEN)
        return NULL;
    LLVMValueRef data = call->arguments[0];
    unsigned count = ir_element_count(LLVMTypeOf(data));
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef value = ir_element(job, data, i);
        if (strstr(call->name, "_half"))
            value = LLVMBuildFPTrunc(job->builder, value, LLVMHalfTypeInContext(job->context), "");
        LLVMBuildStore(job->builder, value,
                       element_address(job, LLVMTypeOf(value), call->arguments[2], call->arguments[1],
                                       stride_of(call, count), i));
    }
    return data;
}

/* shuffle(x, mask) and shuffle2(x, y, mask). Bits of the mask above the needed ones are ignored. */
static LLVMValueRef shuffle(lowering *job, const builtin_call *call) {
    LLVMBuilderRef builder = job->builder;
    unsigned size = ir_element_count(LLVMTypeOf(call->arguments[0]));
    LLVMValueRef result = LLVMGetPoison(call->type);
    for (unsigned i = 0; i < ir_element_count(call->type); i++) {
        LLVMValueRef choice = ir_resize(job, ir_element(job, call->arguments[call->count - 1], i), 32);
        LLVMValueRef index = LLVMBuildAnd(builder, choice, ir_i32(job, size - 1), "");
        LLVMValueRef value = LLVMBuildExtractElement(builder, call->arguments[0], index, "");
        if (call->count == 3) {
            LLVMValueRef second = ir_is_nonzero(job, LLVMBuildAnd(builder, choice, ir_i32(job, size), ""));
            LLVMValueRef other = LLVMBuildExtractElement(builder, call->arguments[1], index, "");
            value = LLVMBuildSelect(builder, second, other, value, "");
        }
        result = ir_with_element(job, result, i, value);
    }
    return result;
}

/* A vector chooses by each element's top bit, a scalar by being nonzero. */
static LLVMValueRef select_elements(lowering *job, const builtin_call *call) {
    LLVMValueRef choice = call->arguments[2];
    LLVMValueRef second = LLVMBuildICmp(job->builder, ir_is_vector(call->type) ? LLVMIntSLT : LLVMIntNE,
                                        choice, LLVMConstNull(LLVMTypeOf(choice)), "");
    return LLVMBuildSelect(job->builder, second, call->arguments[1], call->arguments[0], "");
}

static LLVMValueRef any_or_all(lowering *job, const builtin_call *call) {
    LLVMValueRef truths = ir_is_nonzero(job, call->arguments[0]);
    const char *reduction = builtin_is(call, "Any") ? "llvm.vector.reduce.or" : "llvm.vector.reduce.and";
    return builtin_truth(job, call, ir_intrinsic(job, reduction, LLVMTypeOf(truths), &truths, 1));
}

static LLVMValueRef dot(lowering *job, const builtin_call *call) {
    LLVMValueRef products = LLVMBuildFMul(job->builder, call->arguments[0], call->arguments[1], "");
    LLVMValueRef sum = ir_element(job, products, 0);
    for (unsigned i = 1; i < ir_element_count(LLVMTypeOf(products)); i++)
        sum = LLVMBuildFAdd(job->builder, sum, ir_element(job, products, i), "");
    return sum;
}

LLVMValueRef emit_vector_builtin(lowering *job, const builtin_call *call) {
    if (builtin_after(call, "ocl_vload") && call->count >= 2)
        return load(job, call);
    if (builtin_after(call, "ocl_vstore") && call->count >= 3)
        return store(job, call);
    if (builtin_after(call, "ocl_shuffle") && call->count >= 2)
        return shuffle(job, call);
    if (builtin_is(call, "ocl_select") && call->count == 3)
        return select_elements(job, call);
    if (builtin_is(call, "ocl_prefetch"))
        return call->arguments[0];
    if ((builtin_is(call, "Any") || builtin_is(call, "All")) && call->count == 1)
        return any_or_all(job, call);
    if (builtin_is(call, "Dot") && call->count == 2)
        return dot(job, call);
    return NULL;
}
