/* PTX: its header and its kernels' declarations. Judging the code itself is left to a compiler. */
#include "common/util.h"
#include "fatbin/images/images.h"
#include "fatbin/images/ptx_lexer.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

static pfat_status expected(const pf_ptx_lexer *lex, const char *what) {
    if (!lex->token.size)
        return pf_damaged("the PTX ends where %s should be", what);
    size_t line = 1;
    for (const uint8_t *at = lex->start; at < lex->token.data; at++)
        line += *at == '\n';
    return pf_fail(PFAT_ERROR_CORRUPT,
                   "line %zu of the PTX has \"%.*s\" where %s should be; correct it, or "
                   "build it again",
                   line, (int)pf_min(lex->token.size, 40), lex->token.data, what);
}

static pfat_status take_number(pf_ptx_lexer *lex, uint32_t *out_number) {
    char text[24] = "";
    memcpy(text, lex->token.data, pf_min(lex->token.size, sizeof text - 1));
    char *rest = NULL;
    const unsigned long long number = strtoull(text, &rest, 0);
    if (!pf_ptx_is_digit((uint8_t)text[0]) || (*rest && strcmp(rest, "U") != 0) || number > UINT32_MAX)
        return expected(lex, "a number");
    *out_number = (uint32_t)number;
    pf_ptx_advance(lex);
    return PFAT_OK;
}

static pfat_status read_version(pf_ptx_lexer *lex, pf_facts *facts) {
    uint32_t major = 0;
    PF_TRY(take_number(lex, &major));
    const pf_slice minor = lex->token;
    if (major > 99 || minor.size < 2 || minor.size > 3 || minor.data[0] != '.' ||
        !pf_ptx_is_digit(minor.data[1]) || !pf_ptx_is_digit(minor.data[minor.size - 1]))
        return expected(lex, "a version such as 8.0");
    uint32_t number = 0;
    for (size_t i = 1; i < minor.size; i++)
        number = 10 * number + (uint32_t)(minor.data[i] - '0');
    facts->version = 1000 * major + 10 * number;
    pf_ptx_advance(lex);
    return PFAT_OK;
}

/* ".target sm_90a, texmode_independent, debug", in any order. */
static pfat_status read_target(pf_ptx_lexer *lex, pf_facts *facts) {
    if (!pf_ptx_accept(lex, ".target"))
        return expected(lex, "the .target line");
    const pf_ptx_lexer first = *lex;
    do {
        char name[PFAT_TARGET_SIZE] = "";
        memcpy(name, lex->token.data, pf_min(lex->token.size, sizeof name - 1));
        pf_target target;
        if (pf_target_try_parse(name, &target) && pf_target_is_nvidia(&target)) {
            target.class = PF_TARGET_COMPUTE;
            pf_target_format(&target, facts->target);
        }
        pf_ptx_advance(lex);
    } while (pf_ptx_accept(lex, ","));
    return facts->target[0] ? PFAT_OK : expected(&first, "a target such as sm_80");
}

typedef struct declaration {
    uint64_t element_size;
    uint32_t lanes;
    uint32_t alignment;
    pfat_param_kind kind;
    pfat_type type; /* known only for floats: a pointer and a signed integer are .u64 too */
} declaration;

/* ".u32", ".f16x2", ".b128"; a texture, sampler or surface is a 64-bit handle. Zero for any other word. */
static uint64_t size_of_type(pf_slice word) {
    static const struct {
        const char *name;
        uint64_t size;
    } types[] = {{".u64", 8},    {".u32", 4},     {".b8", 1},        {".b64", 8},   {".b32", 4},
                 {".f32", 4},    {".f64", 8},     {".u8", 1},        {".u16", 2},   {".b16", 2},
                 {".s8", 1},     {".s16", 2},     {".s32", 4},       {".s64", 8},   {".f16", 2},
                 {".bf16", 2},   {".f16x2", 4},   {".bf16x2", 4},    {".b128", 16}, {".pred", 1},
                 {".texref", 8}, {".surfref", 8}, {".samplerref", 8}};
    for (size_t i = 0; i < PF_COUNT(types); i++)
        if (pf_slice_is(word, types[i].name))
            return types[i].size;
    return 0;
}

/* After ".ptr", a space and an alignment describe what is pointed to, not the parameter. */
static pfat_status read_qualifier(pf_ptx_lexer *lex, declaration *param) {
    const bool pointer = param->kind == PFAT_PARAM_POINTER || param->kind == PFAT_PARAM_LOCAL;
    uint32_t of_pointee = 0;
    if (pf_ptx_accept(lex, ".align"))
        return take_number(lex, pointer ? &of_pointee : &param->alignment);
    const pf_slice word = lex->token;
    if (size_of_type(word))
        param->element_size = size_of_type(word);
    if (pf_slice_is(word, ".f32") || pf_slice_is(word, ".f64")) {
        param->kind = PFAT_PARAM_VALUE;
        param->type = param->element_size == sizeof(float) ? PFAT_TYPE_F32 : PFAT_TYPE_F64;
    }
    if (pf_slice_is(word, ".ptr"))
        param->kind = PFAT_PARAM_POINTER;
    else if (pointer && pf_slice_is(word, ".shared"))
        param->kind = PFAT_PARAM_LOCAL;
    else if (word.size == 3 && word.data[1] == 'v' && pf_ptx_is_digit(word.data[2]))
        param->lanes = (uint32_t)(word.data[2] - '0');
    pf_ptx_advance(lex);
    return PFAT_OK;
}

static pfat_status read_param(pf_ptx_lexer *lex, pf_table_builder *kernels) {
    if (!pf_ptx_accept(lex, ".param"))
        return expected(lex, "a parameter");
    declaration param = {.lanes = 1};
    while (pf_slice_starts_with(lex->token, "."))
        PF_TRY(read_qualifier(lex, &param));
    if (!param.element_size || !lex->token.size || !pf_ptx_is_word(lex->token.data[0]))
        return expected(lex, "a parameter's type and name");
    pf_ptx_advance(lex);

    const uint64_t natural_alignment = param.element_size * param.lanes;
    uint64_t size = natural_alignment;
    while (pf_ptx_accept(lex, "[")) {
        uint32_t length = 0;
        PF_TRY(take_number(lex, &length));
        if (!pf_ptx_accept(lex, "]"))
            return expected(lex, "\"]\"");
        size = pf_min(size * length, UINT32_MAX);
    }
    if (param.element_size != sizeof(uint64_t) || size != sizeof(uint64_t))
        param.kind = PFAT_PARAM_VALUE;
    PF_TRY(pf_table_place_param(kernels, size, pf_max(param.alignment, natural_alignment), param.kind));
    if (size == param.element_size)
        pf_table_set_type(kernels, param.type);
    return PFAT_OK;
}

static pfat_status read_sizes(pf_ptx_lexer *lex, uint32_t sizes[3]) {
    sizes[1] = sizes[2] = 1;
    size_t axis = 0;
    do
        PF_TRY(take_number(lex, &sizes[axis++]));
    while (axis < 3 && pf_ptx_accept(lex, ","));
    return PFAT_OK;
}

/* The directives between the parameters and the body. */
static pfat_status read_shape(pf_ptx_lexer *lex, pfat_signature *shape) {
    while (lex->token.size && !pf_slice_is(lex->token, "{") && !pf_slice_is(lex->token, ";")) {
        if (pf_ptx_accept(lex, ".reqntid")) {
            PF_TRY(read_sizes(lex, shape->required_block));
        } else if (pf_ptx_accept(lex, ".reqnctapercluster")) {
            PF_TRY(read_sizes(lex, shape->required_cluster));
        } else if (pf_ptx_accept(lex, ".maxntid")) {
            uint32_t most[3] = {0};
            PF_TRY(read_sizes(lex, most));
            shape->max_block_threads = most[0] * most[1] * most[2];
        } else if (pf_ptx_accept(lex, ".pragma")) {
            while (lex->token.size && !pf_ptx_accept(lex, ";"))
                pf_ptx_advance(lex);
        } else {
            pf_ptx_advance(lex);
        }
    }
    return PFAT_OK;
}

/* Stops at the "{" of the body, or at the ";" of a mere declaration. */
static pfat_status read_entry(pf_ptx_lexer *lex, pf_table_builder *kernels) {
    const pf_slice name = lex->token;
    if (!name.size || !pf_ptx_is_word(name.data[0]))
        return expected(lex, "a kernel's name");
    pf_ptx_advance(lex);
    pf_buffer_truncate(&kernels->params, 0);
    if (pf_ptx_accept(lex, "(") && !pf_ptx_accept(lex, ")")) {
        do
            PF_TRY(read_param(lex, kernels));
        while (pf_ptx_accept(lex, ","));
        if (!pf_ptx_accept(lex, ")"))
            return expected(lex, "\")\"");
    }
    pfat_signature shape = {0};
    PF_TRY(read_shape(lex, &shape));
    if (!lex->token.size)
        return expected(lex, "a kernel's body");
    return pf_slice_is(lex->token, "{") ? pf_table_add_kernel(kernels, name, &shape) : PFAT_OK;
}

static pfat_status read_statements(pf_ptx_lexer *lex, pf_table_builder *kernels) {
    bool unfinished = false;
    while (lex->token.size) {
        if (pf_ptx_accept(lex, ".entry"))
            PF_TRY(read_entry(lex, kernels));
        if (pf_slice_is(lex->token, "}"))
            return expected(lex, "a declaration");
        if (pf_slice_is(lex->token, "{")) {
            PF_TRY(pf_ptx_skip_body(lex));
            unfinished = false;
        } else if (!pf_ptx_skip_line_directive(lex)) {
            unfinished = !pf_slice_is(lex->token, ";");
            pf_ptx_advance(lex);
        }
    }
    return unfinished || lex->in_comment ? pf_damaged("the PTX ends within a statement or comment") : PFAT_OK;
}

bool pf_ptx_sniff(pf_slice head) {
    if (!head.size)
        return false;
    const pf_ptx_lexer lex = pf_ptx_lexer_of(head);
    if (lex.at == head.data + head.size &&
        (!lex.token.size || lex.token.data[0] == '.' || lex.token.data[0] == '/'))
        return true; /* the first directive may lie further on */
    return pf_slice_is(lex.token, ".version") || pf_slice_is(lex.token, ".target");
}

pfat_status pf_ptx_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels) {
    pf_ptx_lexer lex = pf_ptx_lexer_of(bytes);
    if (!pf_ptx_accept(&lex, ".version"))
        return pf_fail(PFAT_ERROR_FORMAT, "it is text, but has no .version line to start it as PTX; compile "
                                          "source code first, and get a whole copy of PTX that was cut");
    for (const uint8_t *at = lex.end; at < bytes.data + bytes.size; at++)
        if (*at && !pf_ptx_is_blank(*at))
            return pf_damaged("the PTX has a NUL at byte %td, before its end", lex.end - lex.start);
    PF_TRY(read_version(&lex, facts));
    PF_TRY(read_target(&lex, facts));
    return read_statements(&lex, kernels);
}
