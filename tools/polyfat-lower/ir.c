#include "ir.h"

#include <llvm-c/Target.h>
#include <string.h>

#include "fail.h"

enum {
    MAX_CALL_ARGUMENTS = 8
};

LLVMTypeRef ir_int_type(const lowering *job, unsigned bits) {
    return LLVMIntTypeInContext(job->context, bits);
}

LLVMValueRef ir_i32(const lowering *job, uint32_t value) {
    return LLVMConstInt(ir_int_type(job, 32), value, false);
}

LLVMValueRef ir_i64(const lowering *job, uint64_t value) {
    return LLVMConstInt(ir_int_type(job, 64), value, false);
}

const char *ir_name(LLVMValueRef value) {
    size_t length = 0;
    return LLVMGetValueName2(value, &length);
}

bool ir_is_vector(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

bool ir_is_integer(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

LLVMTypeRef ir_element_type(LLVMTypeRef type) {
    return ir_is_vector(type) ? LLVMGetElementType(type) : type;
}

unsigned ir_element_count(LLVMTypeRef type) {
    return ir_is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

unsigned ir_bit_size(const lowering *job, LLVMTypeRef type) {
    return (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), type);
}

LLVMValueRef ir_element(lowering *job, LLVMValueRef value, unsigned index) {
    if (!ir_is_vector(LLVMTypeOf(value)))
        return value;
    return LLVMBuildExtractElement(job->builder, value, ir_i32(job, index), "");
}

LLVMValueRef ir_with_element(lowering *job, LLVMValueRef whole, unsigned index, LLVMValueRef element) {
    if (!ir_is_vector(LLVMTypeOf(whole)))
        return element;
    return LLVMBuildInsertElement(job->builder, whole, element, ir_i32(job, index), "");
}

LLVMValueRef ir_resize(lowering *job, LLVMValueRef value, unsigned bits) {
    return LLVMBuildIntCast2(job->builder, value, ir_int_type(job, bits), false, "");
}

LLVMValueRef ir_is_nonzero(lowering *job, LLVMValueRef value) {
    return LLVMBuildIsNotNull(job->builder, value, "");
}

LLVMValueRef ir_to_generic(lowering *job, LLVMValueRef pointer) {
    return LLVMBuildPointerCast(job->builder, pointer, LLVMPointerTypeInContext(job->context, SPACE_GENERIC),
                                "");
}

static LLVMValueRef call_function(lowering *job, LLVMValueRef function, LLVMValueRef *arguments,
                                  size_t count) {
    return LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(function), function, arguments,
                          (unsigned)count, "");
}

LLVMValueRef ir_intrinsic(lowering *job, const char *name, LLVMTypeRef overload, LLVMValueRef *arguments,
                          size_t count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (id == 0)
        lower_fail("this build of LLVM lacks the intrinsic %s", name);
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(job->module, id, &overload, overload != NULL);
    return call_function(job, function, arguments, count);
}

LLVMValueRef ir_call(lowering *job, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                     size_t count) {
    LLVMValueRef function = LLVMGetNamedFunction(job->module, name);
    if (!function) {
        LLVMTypeRef types[MAX_CALL_ARGUMENTS];
        if (count > MAX_CALL_ARGUMENTS)
            lower_fail("too many arguments for %s", name);
        for (size_t i = 0; i < count; i++)
            types[i] = LLVMTypeOf(arguments[i]);
        function =
            LLVMAddFunction(job->module, name, LLVMFunctionType(result, types, (unsigned)count, false));
    }
    return call_function(job, function, arguments, count);
}

unsigned ir_scope_id(const lowering *job, memory_scope scope) {
    const char *name = job->machine->vendor->scope_names[scope];
    return LLVMGetSyncScopeID(job->context, name, strlen(name));
}

void ir_fence(lowering *job, LLVMAtomicOrdering ordering, memory_scope scope) {
    LLVMBuildFenceSyncScope(job->builder, ordering, ir_scope_id(job, scope), "");
}

unsigned ir_attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void ir_add_attribute(const lowering *job, LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                      uint64_t value) {
    LLVMAddAttributeAtIndex(function, index,
                            LLVMCreateEnumAttribute(job->context, ir_attribute_kind(name), value));
}

void ir_add_function_option(const lowering *job, LLVMValueRef function, const char *name, const char *value) {
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(job->context, name, (unsigned)strlen(name), value,
                                                      (unsigned)strlen(value)));
}
