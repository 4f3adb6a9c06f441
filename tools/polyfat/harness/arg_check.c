#include "tools/polyfat/harness/arg_check.h"

#include "fatbin/types.h"
#include "tools/polyfat/signature.h"

#include <stdlib.h>
#include <string.h>

static pfat_status check_form(const kernel_arg *arg, const pfat_param *param) {
    const bool pointer = arg->form == ARG_BUFFER || arg->form == ARG_NULL;
    const size_t size = pointer ? sizeof(uint64_t) : arg->value.bytes.size;
    if (param->kind == PFAT_PARAM_LOCAL)
        return arg->form == ARG_LOCAL ? PFAT_OK
                                      : pf_fail(PFAT_ERROR_LAUNCH, "must be shared memory: local:BYTES");
    if (arg->form == ARG_LOCAL)
        return pf_fail(PFAT_ERROR_LAUNCH,
                       "is not shared memory; --shared gives a kernel dynamic shared memory");
    if (param->kind == PFAT_PARAM_POINTER && !pointer)
        return pf_fail(PFAT_ERROR_LAUNCH, "must be a pointer: buf:TYPE:COUNT, or null");
    if (param->kind == PFAT_PARAM_VALUE && pointer)
        return pf_fail(PFAT_ERROR_LAUNCH, "must be a value of %u bytes, not a pointer", param->size);
    if (size != param->size)
        return pf_fail(PFAT_ERROR_LAUNCH, "must have %u bytes, but has %zu", param->size, size);
    return PFAT_OK;
}

/* The argument's word for pfat_kernel_expect. An integer suits either sign, and anything suits a struct. */
static pf_phrase type_word(const kernel_arg *arg, pfat_type declared) {
    const element_type *type = arg->value.type;
    const element_type *integer = integer_type_of(declared & ~(pfat_type)PFAT_TYPE_POINTER);
    pf_phrase word = {"?"};
    if (!type || declared == PFAT_TYPE_STRUCT)
        return word;
    const bool alike = integer && !type->fraction_bits && integer->size == type->size;
    snprintf(word.text, sizeof word.text, "%s%s",
             alike ? pfat_type_name(declared & ~(pfat_type)PFAT_TYPE_POINTER) : type->name,
             arg->form == ARG_BUFFER ? "*" : "");
    return word;
}

/* Whether a buffer of the wrong type gets only a warning: u8 may hold anything, and a kernel may move any
 * data as integers. A .npy file states its type, so there a mismatch is an error. */
static bool may_be_meant(const kernel_arg *arg, pfat_type declared) {
    return arg->form == ARG_BUFFER && declared & PFAT_TYPE_POINTER && !arg->value.is_from_npy &&
           (strcmp(arg->value.type->name, "u8") == 0 ||
            integer_type_of(declared & ~(pfat_type)PFAT_TYPE_POINTER));
}

/* Asks about one argument at a time, so that the message can quote it. */
static pfat_status check_type(const kernel_args *args, size_t position, const pfat_kernel *kernel,
                              pfat_type declared) {
    const pf_phrase word = type_word(&args->items[position], declared);
    pf_buffer list = {0};
    for (size_t i = 0; i < args->count; i++)
        pf_buffer_printf(&list, "%s%s", i ? "," : "", i == position ? word.text : "?");
    const pfat_status status =
        list.failed ? pf_out_of_memory() : pfat_kernel_expect(kernel, pf_buffer_text(&list));
    pf_buffer_free(&list);
    if (status != PFAT_ERROR_LAUNCH)
        return status;
    return pf_fail(status, "is %s, and the kernel takes %s; if that is meant, give --no-type-check",
                   word.text, pfat_type_name(declared));
}

static pfat_status check_all(const invocation *call, const kernel_args *args, const pfat_kernel *kernel,
                             const pfat_signature *signature, const pfat_type *types) {
    const uint32_t required = pf_required_param_count(signature);
    if (args->count < required || args->count > signature->param_count)
        return pf_fail(PFAT_ERROR_LAUNCH, "the kernel takes %s, but was given %zu",
                       pf_count_text(required, "argument").text, args->count);
    for (size_t i = 0; i < args->count; i++) {
        const kernel_arg *arg = &args->items[i];
        const bool formed = check_form(arg, &signature->params[i]) == PFAT_OK;
        if (formed && (has_option(call, "no-type-check") || check_type(args, i, kernel, types[i]) == PFAT_OK))
            continue;
        const pfat_status status =
            pf_fail(PFAT_ERROR_LAUNCH, "argument %zu ('%s') %s", i + 1, arg->spelling, pfat_last_error());
        if (!formed || !may_be_meant(arg, types[i]) || has_option(call, "sweep"))
            return status;
        warn(call, "%s", pfat_last_error());
    }
    return PFAT_OK;
}

pfat_status check_kernel_args(const invocation *call, const kernel_args *args, const pfat_kernel *kernel) {
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    PF_TRY(pfat_kernel_get_info(kernel, &info));
    pfat_type *types = types_of(info.signature);
    pfat_status status = types ? check_all(call, args, kernel, info.signature, types) : pf_out_of_memory();
    free(types);
    if (status != PFAT_ERROR_LAUNCH)
        return status;
    pf_buffer text = {0};
    append_signature(&text, info.signature);
    status = pf_fail(status, "%s\n  The kernel is %s", pfat_last_error(), pf_buffer_text(&text));
    pf_buffer_free(&text);
    return status;
}
