#include "math_library.h"

#include <stdio.h>
#include <string.h>

#include "common/util.h"
#include "fail.h"
#include "ir.h"
#include "linking.h"
#include "programs.h"

enum {
    SYMBOL_SIZE = 192
};

static LLVMModuleRef open_library(lowering *job) {
    if (job->math_library)
        return job->math_library;
    char path[PATH_MAX];
    libclc_path(job->machine->vendor->math_library, path);
    job->math_library = link_open(job, path);
    if (!job->math_library)
        lower_fail("cannot read the math library %s. Install libclc, or set POLYFAT_LIBCLC_DIR", path);
    return job->math_library;
}

typedef struct symbol {
    char text[SYMBOL_SIZE];
    /* The Itanium ABI abbreviates repeated types. No function here has two kinds of vector before
     * its last argument, so only the first one can repeat. */
    LLVMTypeRef first_vector;
} symbol;

static void append(symbol *out, const char *text) {
    size_t used = strlen(out->text);
    snprintf(out->text + used, sizeof out->text - used, "%s", text);
}

static const char *scalar_code(const lowering *job, LLVMTypeRef type, bool is_unsigned) {
    static const struct {
        unsigned bits;
        const char *floating;
        const char *integer[2];
    } codes[] = {
        {8, "?", {"c", "h"}},
        {16, "Dh", {"s", "t"}},
        {32, "f", {"i", "j"}},
        {64, "d", {"l", "m"}},
    };
    for (size_t i = 0; i < PF_COUNT(codes); i++)
        if (codes[i].bits == ir_bit_size(job, type))
            return ir_is_integer(type) ? codes[i].integer[is_unsigned] : codes[i].floating;
    return "?";
}

static void append_type(const lowering *job, symbol *out, LLVMTypeRef type, bool is_unsigned) {
    if (type == out->first_vector) {
        append(out, "S_");
        return;
    }
    if (ir_is_vector(type)) {
        char prefix[16];
        snprintf(prefix, sizeof prefix, "Dv%u_", ir_element_count(type));
        append(out, prefix);
        if (!out->first_vector)
            out->first_vector = type;
    }
    append(out, scalar_code(job, ir_element_type(type), is_unsigned));
}

/* What a function's pointer argument points to: a second result, or an exponent, sign or quotient. */
static LLVMTypeRef pointee_type(const lowering *job, const char *name, LLVMTypeRef result) {
    if (strcmp(name, "frexp") != 0 && strcmp(name, "remquo") != 0 && strcmp(name, "lgamma_r") != 0)
        return result;
    LLVMTypeRef integer = ir_int_type(job, 32);
    return ir_is_vector(result) ? LLVMVectorType(integer, ir_element_count(result)) : integer;
}

LLVMValueRef math_library_call(lowering *job, const char *name, const builtin_call *call,
                               bool unsigned_integers) {
    symbol function = {0};
    snprintf(function.text, sizeof function.text, "_Z%zu%s", strlen(name), name);
    LLVMValueRef arguments[BUILTIN_MAX_ARGUMENTS];
    for (unsigned i = 0; i < call->count; i++) {
        arguments[i] = call->arguments[i];
        LLVMTypeRef type = LLVMTypeOf(arguments[i]);
        if (LLVMGetTypeKind(type) == LLVMPointerTypeKind) {
            arguments[i] = ir_to_generic(job, arguments[i]);
            append(&function, "P");
            type = pointee_type(job, name, call->type);
        }
        append_type(job, &function, type, unsigned_integers);
    }
    if (!LLVMGetNamedFunction(open_library(job), function.text))
        return NULL;
    /* The kernels' own functions are internal by now, so one with the same name can give way. */
    LLVMValueRef namesake = LLVMGetNamedFunction(job->module, function.text);
    if (namesake && !LLVMIsDeclaration(namesake))
        LLVMSetValueName2(namesake, "", 0);
    return ir_call(job, function.text, call->type, arguments, call->count);
}
