#include "entry_points.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"
#include "ir.h"

enum {
    SPIR_LOCAL_SPACE = 3,
    DYNAMIC_SHARED_ALIGNMENT = 16
};

typedef struct parameter {
    bool is_local;
    /* Zero unless the argument is a struct passed by value. */
    unsigned struct_size;
    unsigned struct_alignment;
} parameter;

struct entry_point {
    entry_point *next;
    char *name;
    unsigned block[3];
    parameter parameters[];
};

/* Reads up to `count` integers from the function's metadata of that name, if it has any. */
static void read_metadata(const lowering *job, LLVMValueRef function, const char *name, unsigned *values,
                          unsigned count) {
    unsigned kind = LLVMGetMDKindIDInContext(job->context, name, (unsigned)strlen(name));
    size_t entry_count = 0;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &entry_count);
    for (unsigned i = 0; i < entry_count; i++) {
        if (LLVMValueMetadataEntriesGetKind(entries, i) != kind)
            continue;
        LLVMValueRef node =
            LLVMMetadataAsValue(job->context, LLVMValueMetadataEntriesGetMetadata(entries, i));
        for (unsigned k = 0; k < count && k < LLVMGetMDNodeNumOperands(node); k++)
            values[k] = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(node, k));
    }
    LLVMDisposeValueMetadataEntries(entries);
}

static LLVMAttributeRef parameter_attribute(LLVMValueRef function, unsigned index, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, index + 1, ir_attribute_kind(name));
}

static parameter survey_parameter(const lowering *job, LLVMValueRef kernel, unsigned index) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel, index));
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return (parameter){0};
    LLVMAttributeRef by_value = parameter_attribute(kernel, index, "byval");
    if (!by_value)
        return (parameter){.is_local = LLVMGetPointerAddressSpace(type) == SPIR_LOCAL_SPACE};

    /* The module still has SPIR's data layout, in which every pointer is 64 bits wide. */
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(job->module);
    LLVMTypeRef record = LLVMGetTypeAttributeValue(by_value);
    unsigned size = (unsigned)LLVMABISizeOfType(layout, record);
    LLVMAttributeRef stated = parameter_attribute(kernel, index, "align");
    return (parameter){
        .struct_size = size ? size : 1,
        .struct_alignment =
            stated ? (unsigned)LLVMGetEnumAttributeValue(stated) : LLVMABIAlignmentOfType(layout, record),
    };
}

/* Functions are shared between kernels, so a module has one subgroup size. One below the hardware's
 * is met by splitting each wave. */
static void require_subgroup_size(lowering *job, LLVMValueRef kernel) {
    unsigned size = 0;
    read_metadata(job, kernel, "intel_reqd_sub_group_size", &size, 1);
    if (size == 0)
        return;
    if (size > job->machine->lane_count || (size & (size - 1)) != 0)
        lower_fail("kernel %s requires subgroups of %u; %s offers powers of two up to %u", ir_name(kernel),
                   size, job->machine->processor, job->machine->lane_count);
    if (job->subgroup_size != 0 && job->subgroup_size != size)
        lower_fail("kernels require different subgroup sizes (%u and %u). Put them in separate "
                   "units",
                   job->subgroup_size, size);
    job->subgroup_size = size;
}

static entry_point *survey_kernel(const lowering *job, LLVMValueRef kernel) {
    unsigned count = LLVMCountParams(kernel);
    entry_point *entry = lower_allocate(1, sizeof *entry + (count * sizeof(parameter)));
    size_t name_size = strlen(ir_name(kernel)) + 1;
    entry->name = memcpy(lower_allocate(name_size, 1), ir_name(kernel), name_size);
    read_metadata(job, kernel, "reqd_work_group_size", entry->block, 3);
    for (unsigned i = 0; i < count; i++)
        entry->parameters[i] = survey_parameter(job, kernel, i);
    return entry;
}

entry_point *entry_points_survey(lowering *job) {
    entry_point *list = NULL;
    for (LLVMValueRef f = LLVMGetLastFunction(job->module); f; f = LLVMGetPreviousFunction(f)) {
        if (LLVMGetFunctionCallConv(f) != LLVMSPIRKERNELCallConv || LLVMIsDeclaration(f))
            continue;
        require_subgroup_size(job, f);
        entry_point *entry = survey_kernel(job, f);
        entry->next = list;
        list = entry;
    }
    if (job->subgroup_size == 0)
        job->subgroup_size = job->machine->lane_count;
    return list;
}

static LLVMValueRef dynamic_shared_address(lowering *job, LLVMValueRef offset) {
    static const char name[] = "polyfat_dynamic_shared";
    LLVMTypeRef byte = ir_int_type(job, 8);
    LLVMValueRef base = LLVMGetNamedGlobal(job->module, name);
    if (!base) {
        base = LLVMAddGlobalInAddressSpace(job->module, LLVMArrayType2(byte, 0), name, SPACE_SHARED);
        LLVMSetAlignment(base, DYNAMIC_SHARED_ALIGNMENT);
    }
    return LLVMBuildGEP2(job->builder, byte, base, &offset, 1, "");
}

static LLVMTypeRef parameter_type(const lowering *job, parameter kind, LLVMValueRef original) {
    if (kind.is_local)
        return ir_int_type(job, 64);
    if (kind.struct_size)
        return LLVMPointerTypeInContext(job->context, job->machine->vendor->struct_argument_space);
    return LLVMTypeOf(original);
}

/* Describes parameter `index` of the new kernel, and returns the value to hand to the body. */
static LLVMValueRef pass_parameter(lowering *job, LLVMValueRef kernel, LLVMValueRef body, unsigned index,
                                   parameter kind) {
    LLVMValueRef value = LLVMGetParam(kernel, index);
    if (kind.is_local)
        return ir_to_generic(job, dynamic_shared_address(job, value));
    if (kind.struct_size) {
        unsigned attribute = ir_attribute_kind(job->machine->vendor->struct_argument_attribute);
        LLVMTypeRef bytes = LLVMArrayType2(ir_int_type(job, 8), kind.struct_size);
        LLVMAddAttributeAtIndex(kernel, index + 1, LLVMCreateTypeAttribute(job->context, attribute, bytes));
        ir_add_attribute(job, kernel, index + 1, "align", kind.struct_alignment);
        return ir_to_generic(job, value);
    }
    /* The code generators use read-only caches only for what the kernel's own signature promises. */
    if (parameter_attribute(body, index, "noalias"))
        ir_add_attribute(job, kernel, index + 1, "noalias", 0);
    return value;
}

static void build_kernel(lowering *job, const entry_point *entry) {
    LLVMValueRef body = LLVMGetNamedFunction(job->module, entry->name);
    LLVMSetValueName2(body, "", 0);
    LLVMRemoveEnumAttributeAtIndex(body, LLVMAttributeFunctionIndex, ir_attribute_kind("noinline"));
    ir_add_attribute(job, body, LLVMAttributeFunctionIndex, "alwaysinline", 0);

    unsigned count = LLVMCountParams(body);
    LLVMTypeRef *types = (LLVMTypeRef *)lower_allocate(count, sizeof(LLVMTypeRef));
    LLVMValueRef *arguments = (LLVMValueRef *)lower_allocate(count, sizeof(LLVMValueRef));
    for (unsigned i = 0; i < count; i++)
        types[i] = parameter_type(job, entry->parameters[i], LLVMGetParam(body, i));
    LLVMValueRef kernel = LLVMAddFunction(
        job->module, entry->name, LLVMFunctionType(LLVMVoidTypeInContext(job->context), types, count, false));
    LLVMSetFunctionCallConv(kernel, job->machine->vendor->kernel_convention);
    LLVMSetVisibility(kernel, LLVMProtectedVisibility);
    ir_add_attribute(job, kernel, LLVMAttributeFunctionIndex, "convergent", 0);
    job->machine->vendor->prepare_kernel(job, kernel, entry->block);

    LLVMPositionBuilderAtEnd(job->builder, LLVMAppendBasicBlockInContext(job->context, kernel, ""));
    for (unsigned i = 0; i < count; i++)
        arguments[i] = pass_parameter(job, kernel, body, i, entry->parameters[i]);
    LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(body), body, arguments, count, "");
    LLVMBuildRetVoid(job->builder);
    free((void *)arguments);
    free((void *)types);
}

void entry_points_build(lowering *job, entry_point *list) {
    while (list) {
        entry_point *next = list->next;
        build_kernel(job, list);
        free(list->name);
        free(list);
        list = next;
    }
}
