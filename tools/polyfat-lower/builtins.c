#include "builtins.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/prefix.h"
#include "common/util.h"
#include "fail.h"
#include "ir.h"
#include "replacements.h"

enum {
    NAME_SIZE = 128,
    MISSING_LIST_SIZE = 1024
};

static const char builtin_prefix[] = "__spirv_";

bool builtin_is(const builtin_call *call, const char *name) {
    return strcmp(call->name, name) == 0;
}

const char *builtin_after(const builtin_call *call, const char *prefix) {
    const char *rest = call->name;
    return pf_skip_prefix(&rest, prefix) ? rest : NULL;
}

unsigned builtin_constant(const builtin_call *call, unsigned index, unsigned otherwise) {
    if (index >= call->count || !LLVMIsAConstantInt(call->arguments[index]))
        return otherwise;
    return (unsigned)LLVMConstIntGetZExtValue(call->arguments[index]);
}

LLVMValueRef builtin_per_element(lowering *job, const builtin_call *call, builtin_emitter *emit) {
    LLVMValueRef result = LLVMGetPoison(call->type);
    for (unsigned element = 0; element < ir_element_count(call->type); element++) {
        builtin_call scalar = *call;
        scalar.type = ir_element_type(call->type);
        for (unsigned i = 0; i < call->count; i++)
            scalar.arguments[i] = ir_element(job, call->arguments[i], element);
        LLVMValueRef value = emit(job, &scalar);
        if (!value)
            return NULL;
        result = ir_with_element(job, result, element, value);
    }
    return result;
}

LLVMValueRef builtin_truth(lowering *job, const builtin_call *call, LLVMValueRef condition) {
    return LLVMBuildIntCast2(job->builder, condition, call->type, ir_is_vector(call->type), "");
}

/* Takes the function's own name out of a name that is mangled for overloading. */
static void demangle(const char *symbol, char name[NAME_SIZE]) {
    char *start = NULL;
    long length = pf_starts_with(symbol, "_Z") ? strtol(symbol + 2, &start, 10) : 0;
    if (length > 0 && length < NAME_SIZE)
        snprintf(name, NAME_SIZE, "%.*s", (int)length, start);
    else
        snprintf(name, NAME_SIZE, "%s", symbol);
}

/* It alone has any number of arguments. */
static void replace_printf(lowering *job, LLVMValueRef instruction, unsigned count) {
    LLVMValueRef *arguments = (LLVMValueRef *)lower_allocate(count, sizeof(LLVMValueRef));
    LLVMPositionBuilderBefore(job->builder, instruction);
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = LLVMGetOperand(instruction, i);
        LLVMTypeRef type = LLVMTypeOf(arguments[i]);
        if (ir_is_vector(type))
            lower_fail("printf of a vector is not supported. Print its elements");
        if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
            arguments[i] = ir_to_generic(job, arguments[i]);
        else if (!ir_is_integer(type))
            arguments[i] =
                LLVMBuildFPCast(job->builder, arguments[i], LLVMDoubleTypeInContext(job->context), "");
        else if (ir_bit_size(job, type) < 32)
            arguments[i] = LLVMBuildSExt(job->builder, arguments[i], ir_int_type(job, 32), "");
    }
    LLVMReplaceAllUsesWith(instruction, job->machine->vendor->print(job->builder, arguments, count));
    LLVMInstructionEraseFromParent(instruction);
    free((void *)arguments);
}

static bool replace_call(lowering *job, LLVMValueRef instruction, builtin_call call) {
    static builtin_emitter *const emitters[] = {
        emit_grid_builtin,   emit_synchronisation_builtin, emit_subgroup_builtin,
        emit_vector_builtin, emit_conversion_builtin,      emit_math_builtin,
    };
    if (builtin_is(&call, "ocl_printf") && call.count > 0 &&
        LLVMTypeOf(instruction) == ir_int_type(job, 32)) {
        replace_printf(job, instruction, call.count);
        return true;
    }
    if (call.count > BUILTIN_MAX_ARGUMENTS)
        return false;
    call.type = LLVMTypeOf(instruction);
    for (unsigned i = 0; i < call.count; i++)
        call.arguments[i] = LLVMGetOperand(instruction, i);

    LLVMPositionBuilderBefore(job->builder, instruction);
    for (size_t i = 0; i < PF_COUNT(emitters); i++) {
        LLVMValueRef value = emitters[i](job, &call);
        if (!value)
            continue;
        if (LLVMGetFirstUse(instruction)) {
            if (LLVMTypeOf(value) != call.type)
                return false;
            LLVMReplaceAllUsesWith(instruction, value);
        }
        LLVMInstructionEraseFromParent(instruction);
        return true;
    }
    return false;
}

/* LLVM's SPIR-V generator leaves these functions of OpenCL C as imports, which OpenCL drivers then supply. */
static const char *imported_builtin(const char *name) {
    static const char *const spellings[][2] = {
        {"atomic_inc", "AtomicIIncrement"},         {"atom_inc", "AtomicIIncrement"},
        {"atomic_dec", "AtomicIDecrement"},         {"atom_dec", "AtomicIDecrement"},
        {"sub_group_barrier", "sub_group_barrier"}, {"printf", "ocl_printf"},
    };
    for (size_t i = 0; i < PF_COUNT(spellings); i++)
        if (strcmp(name, spellings[i][0]) == 0)
            return spellings[i][1];
    return NULL;
}

/* Returns false if some use of the function could not be replaced. */
static bool replace_calls(lowering *job, LLVMValueRef function, char *name) {
    const size_t prefix_length = sizeof builtin_prefix - 1;
    const bool is_instruction = pf_starts_with(name, builtin_prefix);
    builtin_call call = {.name = is_instruction ? name + prefix_length : imported_builtin(name),
                         .suffix = ""};
    if (!call.name)
        return !LLVMGetFirstUse(function);
    char *result_type = is_instruction ? strstr(name + prefix_length, "_R") : NULL;
    if (result_type) {
        *result_type = '\0';
        call.suffix = result_type + 2;
    }
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetFirstUse(function)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) || LLVMGetCalledValue(user) != function)
            return false;
        call.count = LLVMGetNumArgOperands(user);
        if (!replace_call(job, user, call))
            return false;
    }
    return true;
}

/* Both code generators compute `frem` as x - trunc(x / y) * y, which is not exact. */
static void replace_remainders(lowering *job, LLVMValueRef function) {
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b)) {
        LLVMValueRef next = NULL;
        for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = next) {
            next = LLVMGetNextInstruction(i);
            if (LLVMGetInstructionOpcode(i) == LLVMFRem &&
                !replace_call(job, i, (builtin_call){.name = "ocl_fmod", .suffix = "", .count = 2}))
                lower_fail("OpFRem is not supported for this type");
        }
    }
}

/* Adds a name to a list, spelled as in the SPIR-V specification. */
static void note_missing(char list[MISSING_LIST_SIZE], const char *name) {
    static const struct {
        const char *prefix;
        const char *spelling;
    } kinds[] = {
        {"__spirv_ocl_", "OpenCL.std "},
        {"__spirv_BuiltIn", "built-in variable "},
        {"__spirv_", "Op"},
        {"", "imported function "},
    };
    size_t kind = 0;
    while (!pf_starts_with(name, kinds[kind].prefix))
        kind++;
    char item[2 * NAME_SIZE];
    snprintf(item, sizeof item, " %s%s,", kinds[kind].spelling, name + strlen(kinds[kind].prefix));
    size_t used = strlen(list);
    if (!strstr(list, item) && used + strlen(item) < MISSING_LIST_SIZE)
        memcpy(list + used, item, strlen(item) + 1);
}

void builtins_supply(lowering *job) {
    char missing[MISSING_LIST_SIZE] = "";
    /* Backwards, because the functions that this declares are appended and need no replacing. */
    LLVMValueRef previous = NULL;
    for (LLVMValueRef f = LLVMGetLastFunction(job->module); f; f = previous) {
        previous = LLVMGetPreviousFunction(f);
        if (!LLVMIsDeclaration(f)) {
            replace_remainders(job, f);
        } else if (LLVMGetIntrinsicID(f) == 0 && !replacements_have(job, f)) {
            char name[NAME_SIZE];
            demangle(ir_name(f), name);
            if (replace_calls(job, f, name))
                LLVMDeleteFunction(f);
            else
                note_missing(missing, name);
        }
    }
    if (missing[0])
        lower_fail("not supported:%.*s. Do without, or pack a native image for this GPU",
                   (int)strlen(missing) - 1, missing);
}
