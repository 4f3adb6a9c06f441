#include "tools/polyfat/signature.h"

#include "fatbin/names.h"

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

uint32_t required_param_count(const pfat_signature *signature) {
    const uint32_t count = signature->param_count;
    return count - (count > 0 && signature->params[count - 1].kind == PFAT_PARAM_LOCAL);
}

static bool same_param(const pfat_param *a, const pfat_param *b) {
    const bool local = a->kind == PFAT_PARAM_LOCAL;
    return local == (b->kind == PFAT_PARAM_LOCAL) && (local || a->size == b->size);
}

bool same_arguments(const pfat_signature *a, const pfat_signature *b) {
    const uint32_t count = required_param_count(a);
    if (count != required_param_count(b))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!same_param(&a->params[i], &b->params[i]))
            return false;
    return true;
}

void append_signature(pf_buffer *out, const pfat_signature *signature) {
    const size_t start = out->size;
    pf_buffer_truncate(out, start + pf_written_name(signature->name, out));
    pf_buffer_printf(out, "(");
    for (uint32_t i = 0; i < signature->param_count; i++) {
        const pfat_param *param = &signature->params[i];
        if (param->kind == PFAT_PARAM_POINTER || param->kind == PFAT_PARAM_LOCAL)
            pf_buffer_printf(out, "%s%s", i ? ", " : "", param_kind_name(param->kind));
        else
            pf_buffer_printf(out, "%s%u B", i ? ", " : "", param->size);
    }
    pf_buffer_printf(out, ")");
}

void json_dimensions(pf_json *json, const char *key, const uint32_t dimensions[3]) {
    if (dimensions[0] == 0)
        return;
    pf_json_line_array(json, key);
    for (int axis = 0; axis < 3; axis++)
        pf_json_uint(json, NULL, dimensions[axis]);
    pf_json_end(json);
}
