#include "tools/polyfat/signature.h"

#include "fatbin/names.h"
#include "fatbin/types.h"

#include <stdlib.h>

const char *param_kind_name(pfat_param_kind kind) {
    switch (kind) {
    case PFAT_PARAM_POINTER:
        return "pointer";
    case PFAT_PARAM_VALUE:
        return "value";
    case PFAT_PARAM_LOCAL:
        return "local";
    default:
        return "unknown";
    }
}

static bool same_param(const pfat_param *a, const pfat_param *b) {
    const bool local = a->kind == PFAT_PARAM_LOCAL;
    return local == (b->kind == PFAT_PARAM_LOCAL) && (local || a->size == b->size);
}

bool same_arguments(const pfat_signature *a, const pfat_signature *b) {
    const uint32_t count = pf_required_param_count(a);
    if (count != pf_required_param_count(b))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!same_param(&a->params[i], &b->params[i]))
            return false;
    return true;
}

pfat_type *types_of(const pfat_signature *signature) {
    pfat_type *types = calloc(signature->param_count + 1, sizeof *types);
    if (types && pfat_signature_types(signature, types) == PFAT_OK)
        return types;
    free(types);
    return NULL;
}

void append_signature(pf_buffer *out, const pfat_signature *signature) {
    const size_t start = out->size;
    pf_buffer_truncate(out, start + pf_written_name(signature->name, out));
    pfat_type *types = types_of(signature);
    pf_buffer_printf(out, "(");
    for (uint32_t i = 0; types && i < signature->param_count; i++) {
        pf_buffer_printf(out, "%s%s", i ? ", " : "", types[i] == PFAT_TYPE_POINTER ? "pointer" : "");
        if (types[i] != PFAT_TYPE_POINTER)
            pf_append_type(out, types[i] == PFAT_TYPE_STRUCT ? PFAT_TYPE_UNKNOWN : types[i],
                           &signature->params[i]);
    }
    pf_buffer_printf(out, ")");
    out->failed |= !types;
    free(types);
}

void json_dimensions(pf_json *json, const char *key, const uint32_t dimensions[3]) {
    if (dimensions[0] == 0)
        return;
    pf_json_line_array(json, key);
    for (int axis = 0; axis < 3; axis++)
        pf_json_uint(json, NULL, dimensions[axis]);
    pf_json_end(json);
}
