#include "fatbin/stated_types.h"

#include "common/prefix.h"
#include "fatbin/images/ptx_lexer.h"
#include "fatbin/types.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

static const char separators[] = " \t\r\n;";

/* With no list, the kernel keeps the types that it has. */
static pfat_status add_kernel(pf_table_builder *builder, const pfat_signature *kernel, pf_slice list) {
    pfat_type *types = calloc(kernel->param_count + 1, sizeof *types);
    if (!types)
        return pf_out_of_memory();
    const pfat_status status = list.data ? pf_check_types(kernel, list, types) : PFAT_OK;
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        pf_table_add_param(builder, kernel->params[i]);
        if (types[i] != PFAT_TYPE_UNKNOWN)
            pf_table_set_type(builder, types[i]);
    }
    free(types);
    PF_TRY(status == PFAT_ERROR_LAUNCH ? PFAT_ERROR_INVALID_ARGUMENT : status);
    return pf_table_add_kernel(builder, pf_slice_of_text(kernel->name), kernel);
}

static pfat_status add_declared(pf_table_builder *builder, const pf_kernels *kernels, const char *text) {
    while (*(text += strspn(text, separators))) {
        const size_t length = strcspn(text, "( \t\r\n");
        const char *open = text + length + strspn(text + length, " \t");
        const char *close = strchr(open, ')');
        if (!length || *open != '(' || !close)
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                           "\"%.40s\" is no declaration; write one as \"scale(f32*, f32, i32)\"", text);
        const pfat_signature *kernel = pf_kernels_find(kernels, (pf_slice){(const uint8_t *)text, length});
        if (kernel)
            PF_TRY(add_kernel(builder, kernel,
                              (pf_slice){(const uint8_t *)open + 1, (size_t)(close - open - 1)}));
        text = close + 1;
    }
    return PFAT_OK;
}

pfat_status pf_table_with_types(const pf_kernels *kernels, const char *declarations, pf_buffer *out_table) {
    PF_TRY(pf_check_limit("the length of the stated types", strlen(declarations), PF_MAX_TABLE_SIZE));
    pf_skip_prefix(&declarations, PF_BYTE_ORDER_MARK);
    pf_table_builder builder = {0};
    pfat_status status = add_declared(&builder, kernels, declarations);
    for (size_t i = 0; i < kernels->count && status == PFAT_OK; i++) /* the first of a name stays */
        status = add_kernel(&builder, kernels->signatures[i], (pf_slice){0});
    if (status == PFAT_OK)
        status = pf_table_finish(&builder, out_table);
    pf_table_builder_free(&builder);
    return status;
}
