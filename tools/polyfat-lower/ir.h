/* Shorthand over LLVM's C API. Functions that make instructions do so at the builder's position. */
#ifndef POLYFAT_LOWER_IR_H
#define POLYFAT_LOWER_IR_H

#include <llvm-c/Core.h>
#include <stdint.h>

#include "lowering.h"

/* Expands to a pointer and a count. */
#define IR_VALUES(...)                                                                                       \
    (LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)

LLVMTypeRef ir_int_type(const lowering *job, unsigned bits);
LLVMValueRef ir_i32(const lowering *job, uint32_t value);
LLVMValueRef ir_i64(const lowering *job, uint64_t value);
const char *ir_name(LLVMValueRef value);

bool ir_is_vector(LLVMTypeRef type);
bool ir_is_integer(LLVMTypeRef type);
/* A scalar counts as its own element, and has one of them. */
LLVMTypeRef ir_element_type(LLVMTypeRef type);
unsigned ir_element_count(LLVMTypeRef type);
unsigned ir_bit_size(const lowering *job, LLVMTypeRef type);
/* A scalar is returned whatever the index. */
LLVMValueRef ir_element(lowering *job, LLVMValueRef value, unsigned index);
/* Sets one element of `whole`, which is replaced altogether if it is a scalar. */
LLVMValueRef ir_with_element(lowering *job, LLVMValueRef whole, unsigned index, LLVMValueRef element);

/* Zero-extends or truncates. */
LLVMValueRef ir_resize(lowering *job, LLVMValueRef value, unsigned bits);
LLVMValueRef ir_is_nonzero(lowering *job, LLVMValueRef value);
LLVMValueRef ir_to_generic(lowering *job, LLVMValueRef pointer);

/* Calls an intrinsic. `overload` is NULL for one that has a single form. */
LLVMValueRef ir_intrinsic(lowering *job, const char *name, LLVMTypeRef overload, LLVMValueRef *arguments,
                          size_t count);
/* Calls the function of that name, declaring it from the arguments' types if need be. */
LLVMValueRef ir_call(lowering *job, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                     size_t count);

unsigned ir_scope_id(const lowering *job, memory_scope scope);
void ir_fence(lowering *job, LLVMAtomicOrdering ordering, memory_scope scope);

unsigned ir_attribute_kind(const char *name);
void ir_add_attribute(const lowering *job, LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                      uint64_t value);
void ir_add_function_option(const lowering *job, LLVMValueRef function, const char *name, const char *value);

#endif
