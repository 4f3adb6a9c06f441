#include "bench/gemm_case.h"

#include "common/error.h"

#include <stdlib.h>
#include <string.h>

void pf_gemm_scale_to_bf16(pf_gemm_case_spec *spec) {
    spec->desc.d_type = PFAT_GEMM_BF16;
    spec->desc.flags |= PFAT_GEMM_SCALE_A_PER_ROW | PFAT_GEMM_SCALE_B_PER_COLUMN;
    spec->epilogue |= PF_GEMM_SCALES | PF_GEMM_BIAS;
}

bool pf_gemm_is_bare(const pf_gemm_case_spec *spec) {
    return !spec->epilogue && !spec->desc.batch && !spec->desc.activation &&
           spec->desc.b_layout == PFAT_GEMM_B_NK;
}

/* Moves past `word` if it comes next. */
static bool take(const char **text, const char *word) {
    const bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool take_count(const char **text, int64_t *out_count) {
    char *end = NULL;
    *out_count = strtoll(*text, &end, 10);
    *text = end;
    return *out_count >= 1 && *out_count <= INT32_MAX;
}

static bool take_groups(const char **text, pf_gemm_named_case *named) {
    pfat_gemm_desc *desc = &named->spec.desc;
    if (!take_count(text, &desc->batch) || desc->batch > PF_GEMM_MOST_GROUPS || named->spec.group_rows)
        return false;
    for (int64_t i = 0; i < desc->batch; i++)
        named->group_rows[i] = (int32_t)desc->m;
    named->spec.group_rows = named->group_rows;
    desc->m *= desc->batch;
    return true;
}

static bool take_option(const char **text, pf_gemm_named_case *named) {
    pf_gemm_case_spec *spec = &named->spec;
    if (take(text, ",bf16")) {
        pf_gemm_scale_to_bf16(spec);
    } else if (take(text, ",floats")) {
        pf_gemm_scale_to_bf16(spec);
        spec->desc.a_type = PFAT_GEMM_A_BF16;
    } else if (take(text, ",int4")) {
        spec->desc.b_layout = PFAT_GEMM_B_INT4;
    } else if (take(text, ",silu")) {
        spec->desc.activation = PFAT_GEMM_SILU;
    } else if (take(text, ",residual")) {
        spec->epilogue |= PF_GEMM_RESIDUAL;
    } else if (take(text, ",kernel=")) {
        spec->desc.kernel = *text;
        *text += strlen(*text);
    } else if (take(text, ",batch=")) {
        return !spec->group_rows && take_count(text, &spec->desc.batch);
    } else {
        return take(text, ",groups=") && take_groups(text, named);
    }
    return true;
}

pfat_status pf_gemm_parse_case(const char *text, pf_gemm_named_case *out_case) {
    out_case->spec = (pf_gemm_case_spec){0};
    pfat_gemm_desc *desc = &out_case->spec.desc;
    const char *next = text;
    bool is_valid = take_count(&next, &desc->m) && take(&next, "x") && take_count(&next, &desc->n) &&
                    take(&next, "x") && take_count(&next, &desc->k);
    while (is_valid && *next)
        is_valid = take_option(&next, out_case);
    if (!is_valid)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "'%s' is not a shape; write MxNxK, as in 16x8192x4096, and then any of ,bf16 ,floats "
                       ",int4 ,silu ,residual ,batch=N ,groups=N ,kernel=NAME",
                       text);
    return PFAT_OK;
}
