/* What differs between NVIDIA, AMD and the CPU: the code generator's settings and a few primitives, from
 * which every built-in is made. */
#ifndef POLYFAT_LOWER_MACHINE_H
#define POLYFAT_LOWER_MACHINE_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

struct lowering;

/* All of them number these alike. */
enum {
    SPACE_GENERIC = 0,
    SPACE_SHARED = 3
};

typedef enum grid_value {
    GRID_THREAD_INDEX,
    GRID_BLOCK_INDEX,
    GRID_BLOCK_SIZE,
    GRID_BLOCK_COUNT
} grid_value;

/* SPIR-V's numbers. */
typedef enum memory_scope {
    SCOPE_SYSTEM = 0,
    SCOPE_DEVICE = 1,
    SCOPE_BLOCK = 2,
    SCOPE_SUBGROUP = 3,
    SCOPE_COUNT = 4
} memory_scope;

typedef enum math_library_kind {
    MATH_LIBCLC_ONLY,
    MATH_LIBDEVICE,
    MATH_OCML
} math_library_kind;

typedef struct vendor {
    const char *triple;
    const char *math_library; /* libclc's file for this vendor */
    bool links_math_later;    /* the calls are left for the code generator */
    math_library_kind own_math_library;
    /* LLVM assembly for the functions of replacements.h, and for __pfat_native_NAME, the approximation of a
     * float function. One that it only declares is the code generator's to define. */
    const char *replacements;
    unsigned kernel_convention;
    /* A struct argument is a pointer into `struct_argument_space` with this attribute. */
    const char *struct_argument_attribute;
    unsigned struct_argument_space;
    const char *scope_names[SCOPE_COUNT];
    /* Whether the code generator's output is an object file that has to be linked. */
    bool emits_object;

    void (*prepare_module)(struct lowering *job); /* may be NULL */
    /* `block` is all zeros unless the kernel requires a block size. */
    void (*prepare_kernel)(struct lowering *job, LLVMValueRef kernel, const unsigned block[3]);

    /* These emit code at the builder's position. Values are i32 and lane masks are i64; lanes are
     * the hardware's. */
    LLVMValueRef (*grid)(struct lowering *job, grid_value which, unsigned axis);
    LLVMValueRef (*lane)(struct lowering *job);
    LLVMValueRef (*active_lanes)(struct lowering *job);
    LLVMValueRef (*shuffle)(struct lowering *job, LLVMValueRef lanes, LLVMValueRef value,
                            LLVMValueRef source);
    LLVMValueRef (*ballot)(struct lowering *job, LLVMValueRef lanes, LLVMValueRef predicate);
    /* Barriers also order memory among the threads that meet at them. */
    void (*block_barrier)(struct lowering *job);
    void (*subgroup_barrier)(struct lowering *job, LLVMValueRef lanes);
    /* Takes printf's arguments, and returns its result. */
    LLVMValueRef (*print)(LLVMBuilderRef builder, LLVMValueRef *arguments, unsigned count);
} vendor;

typedef struct machine {
    const struct vendor *vendor;
    char processor[32];
    char features[64];
    unsigned lane_count;
    unsigned code_object_version; /* for AMD, as ROCm writes it: 500 or 600 */
    bool unoptimised;
} machine;

/* Each returns false if `target` is not of its vendor, and fails if it is but cannot be served. */
bool nvptx_machine(const char *target, machine *out);
bool amdgpu_machine(const char *target, machine *out);

/* NVIDIA's prepare_kernel, which serves the CPU too. */
void nvptx_prepare_kernel(struct lowering *job, LLVMValueRef kernel, const unsigned block[3]);

#endif
