/* PTX: its header and its kernels' declarations. Judging the code itself is left to a compiler. */
#include "common/util.h"
#include "fatbin/images/images.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

static const char byte_order_mark[] = "\xEF\xBB\xBF";

typedef struct lexer {
    const uint8_t *start;
    const uint8_t *at;
    const uint8_t *end;
    pf_slice token;  /* empty at the end */
    bool in_comment; /* the text ended within one */
} lexer;

static bool is_blank(uint8_t c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(uint8_t c) {
    return c >= '0' && c <= '9';
}

static bool is_word(uint8_t c) {
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' || c == '%';
}

static bool ends_line(uint8_t c) {
    return c == '\n' || c == '\r';
}

static void skip_line(lexer *lex) {
    while (lex->at < lex->end && !ends_line(*lex->at))
        lex->at++;
}

static void skip_block_comment(lexer *lex) {
    const uint8_t *ending = memmem(lex->at + 2, (size_t)(lex->end - lex->at - 2), "*/", 2);
    lex->at = ending ? ending + 2 : lex->end;
    lex->in_comment = !ending;
}

/* A line that starts with '#' is the preprocessor's. */
static bool skip_comment(lexer *lex) {
    const bool slash = lex->at[0] == '/' && lex->at + 1 < lex->end;
    if (slash && lex->at[1] == '*')
        skip_block_comment(lex);
    else if ((slash && lex->at[1] == '/') || lex->at[0] == '#')
        skip_line(lex);
    else
        return false;
    return true;
}

static void skip_string(lexer *lex) {
    while (lex->at < lex->end && *lex->at != '"' && !ends_line(*lex->at))
        lex->at += *lex->at == '\\' && lex->at + 1 < lex->end ? 2 : 1;
    lex->at += lex->at < lex->end;
}

/* A token is a name, a number, a .directive, a string, or one other character. */
static void advance(lexer *lex) {
    while (lex->at < lex->end) {
        if (is_blank(*lex->at))
            lex->at++;
        else if (!skip_comment(lex))
            break;
    }
    const uint8_t *first = lex->at;
    if (first < lex->end) {
        lex->at++;
        if (*first == '"')
            skip_string(lex);
        else if (*first == '.' || is_word(*first))
            while (lex->at < lex->end && is_word(*lex->at))
                lex->at++;
    }
    lex->token = (pf_slice){first, (size_t)(lex->at - first)};
}

static bool accept(lexer *lex, const char *token) {
    if (!pf_slice_is(lex->token, token))
        return false;
    advance(lex);
    return true;
}

static lexer lexer_of(pf_slice bytes) {
    const pf_slice text = pf_slice_until_nul(bytes);
    lexer lex = {.start = text.data, .at = text.data, .end = text.data + text.size};
    if (pf_slice_starts_with(text, byte_order_mark))
        lex.at += strlen(byte_order_mark);
    advance(&lex);
    return lex;
}

static pfat_status expected(const lexer *lex, const char *what) {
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

static pfat_status take_number(lexer *lex, uint32_t *out_number) {
    char text[24] = "";
    memcpy(text, lex->token.data, pf_min(lex->token.size, sizeof text - 1));
    char *rest = NULL;
    const unsigned long long number = strtoull(text, &rest, 0);
    if (!is_digit((uint8_t)text[0]) || (*rest && strcmp(rest, "U") != 0) || number > UINT32_MAX)
        return expected(lex, "a number");
    *out_number = (uint32_t)number;
    advance(lex);
    return PFAT_OK;
}

static pfat_status read_version(lexer *lex, pf_facts *facts) {
    uint32_t major = 0;
    PF_TRY(take_number(lex, &major));
    const pf_slice minor = lex->token;
    if (major > 99 || minor.size < 2 || minor.size > 3 || minor.data[0] != '.' || !is_digit(minor.data[1]) ||
        !is_digit(minor.data[minor.size - 1]))
        return expected(lex, "a version such as 8.0");
    uint32_t number = 0;
    for (size_t i = 1; i < minor.size; i++)
        number = 10 * number + (uint32_t)(minor.data[i] - '0');
    facts->version = 1000 * major + 10 * number;
    advance(lex);
    return PFAT_OK;
}

/* ".target sm_90a, texmode_independent, debug", in any order. */
static pfat_status read_target(lexer *lex, pf_facts *facts) {
    if (!accept(lex, ".target"))
        return expected(lex, "the .target line");
    const lexer first = *lex;
    do {
        char name[PFAT_TARGET_SIZE] = "";
        memcpy(name, lex->token.data, pf_min(lex->token.size, sizeof name - 1));
        pf_target target;
        if (pf_target_try_parse(name, &target) && pf_target_is_nvidia(&target)) {
            target.class = PF_TARGET_COMPUTE;
            pf_target_format(&target, facts->target);
        }
        advance(lex);
    } while (accept(lex, ","));
    return facts->target[0] ? PFAT_OK : expected(&first, "a target such as sm_80");
}

typedef struct declaration {
    uint64_t element_size;
    uint32_t lanes;
    uint32_t alignment;
    pfat_param_kind kind;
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
static pfat_status read_qualifier(lexer *lex, declaration *param) {
    const bool pointer = param->kind == PFAT_PARAM_POINTER || param->kind == PFAT_PARAM_LOCAL;
    uint32_t of_pointee = 0;
    if (accept(lex, ".align"))
        return take_number(lex, pointer ? &of_pointee : &param->alignment);
    const pf_slice word = lex->token;
    if (size_of_type(word))
        param->element_size = size_of_type(word);
    if (pf_slice_is(word, ".f64"))
        param->kind = PFAT_PARAM_VALUE;
    else if (pf_slice_is(word, ".ptr"))
        param->kind = PFAT_PARAM_POINTER;
    else if (pointer && pf_slice_is(word, ".shared"))
        param->kind = PFAT_PARAM_LOCAL;
    else if (word.size == 3 && word.data[1] == 'v' && is_digit(word.data[2]))
        param->lanes = (uint32_t)(word.data[2] - '0');
    advance(lex);
    return PFAT_OK;
}

static pfat_status read_param(lexer *lex, pf_table_builder *kernels) {
    if (!accept(lex, ".param"))
        return expected(lex, "a parameter");
    declaration param = {.lanes = 1};
    while (pf_slice_starts_with(lex->token, "."))
        PF_TRY(read_qualifier(lex, &param));
    if (!param.element_size || !lex->token.size || !is_word(lex->token.data[0]))
        return expected(lex, "a parameter's type and name");
    advance(lex);

    const uint64_t natural_alignment = param.element_size * param.lanes;
    uint64_t size = natural_alignment;
    while (accept(lex, "[")) {
        uint32_t length = 0;
        PF_TRY(take_number(lex, &length));
        if (!accept(lex, "]"))
            return expected(lex, "\"]\"");
        size = pf_min(size * length, UINT32_MAX);
    }
    if (param.element_size != sizeof(uint64_t) || size != sizeof(uint64_t))
        param.kind = PFAT_PARAM_VALUE;
    return pf_table_place_param(kernels, size, pf_max(param.alignment, natural_alignment), param.kind);
}

static pfat_status read_sizes(lexer *lex, uint32_t sizes[3]) {
    sizes[1] = sizes[2] = 1;
    size_t axis = 0;
    do
        PF_TRY(take_number(lex, &sizes[axis++]));
    while (axis < 3 && accept(lex, ","));
    return PFAT_OK;
}

/* The directives between the parameters and the body. */
static pfat_status read_shape(lexer *lex, pfat_signature *shape) {
    while (lex->token.size && !pf_slice_is(lex->token, "{") && !pf_slice_is(lex->token, ";")) {
        if (accept(lex, ".reqntid")) {
            PF_TRY(read_sizes(lex, shape->required_block));
        } else if (accept(lex, ".reqnctapercluster")) {
            PF_TRY(read_sizes(lex, shape->required_cluster));
        } else if (accept(lex, ".maxntid")) {
            uint32_t most[3] = {0};
            PF_TRY(read_sizes(lex, most));
            shape->max_block_threads = most[0] * most[1] * most[2];
        } else if (accept(lex, ".pragma")) {
            while (lex->token.size && !accept(lex, ";"))
                advance(lex);
        } else {
            advance(lex);
        }
    }
    return PFAT_OK;
}

/* Stops at the "{" of the body, or at the ";" of a mere declaration. */
static pfat_status read_entry(lexer *lex, pf_table_builder *kernels) {
    const pf_slice name = lex->token;
    if (!name.size || !is_word(name.data[0]))
        return expected(lex, "a kernel's name");
    advance(lex);
    pf_buffer_truncate(&kernels->params, 0);
    if (accept(lex, "(") && !accept(lex, ")")) {
        do
            PF_TRY(read_param(lex, kernels));
        while (accept(lex, ","));
        if (!accept(lex, ")"))
            return expected(lex, "\")\"");
    }
    pfat_signature shape = {0};
    PF_TRY(read_shape(lex, &shape));
    if (!lex->token.size)
        return expected(lex, "a kernel's body");
    return pf_slice_is(lex->token, "{") ? pf_table_add_kernel(kernels, name, &shape) : PFAT_OK;
}

/* Bodies are nearly all of the text, so they are skipped without making tokens. */
static pfat_status skip_body(lexer *lex) {
    static const bool matters[256] = {['{'] = true, ['}'] = true, ['"'] = true, ['/'] = true};
    for (size_t depth = 1; depth;) {
        const uint8_t *at = lex->at;
        while (at < lex->end && !matters[*at])
            at++;
        lex->at = at;
        if (at == lex->end)
            return pf_damaged("the PTX ends before a \"{\" is closed");
        if (skip_comment(lex))
            continue;
        lex->at++;
        if (*at == '"')
            skip_string(lex);
        depth += *at == '{';
        depth -= *at == '}';
    }
    advance(lex);
    return PFAT_OK;
}

/* These end with their line, where every other statement ends with ";" or "}". */
static bool skip_line_directive(lexer *lex) {
    lexer ahead = *lex;
    if (accept(&ahead, ".address_size") && (accept(&ahead, "64") || accept(&ahead, "32"))) {
        *lex = ahead;
        return true;
    }
    if (!pf_slice_is(lex->token, ".file") && !pf_slice_is(lex->token, ".target") &&
        !pf_slice_is(lex->token, "@"))
        return false;
    skip_line(lex);
    advance(lex);
    return true;
}

static pfat_status read_statements(lexer *lex, pf_table_builder *kernels) {
    bool unfinished = false;
    while (lex->token.size) {
        if (accept(lex, ".entry"))
            PF_TRY(read_entry(lex, kernels));
        if (pf_slice_is(lex->token, "}"))
            return expected(lex, "a declaration");
        if (pf_slice_is(lex->token, "{")) {
            PF_TRY(skip_body(lex));
            unfinished = false;
        } else if (!skip_line_directive(lex)) {
            unfinished = !pf_slice_is(lex->token, ";");
            advance(lex);
        }
    }
    return unfinished || lex->in_comment ? pf_damaged("the PTX ends within a statement or comment") : PFAT_OK;
}

bool pf_ptx_sniff(pf_slice head) {
    if (!head.size)
        return false;
    const lexer lex = lexer_of(head);
    if (lex.at == head.data + head.size &&
        (!lex.token.size || lex.token.data[0] == '.' || lex.token.data[0] == '/'))
        return true; /* the first directive may lie further on */
    return pf_slice_is(lex.token, ".version") || pf_slice_is(lex.token, ".target");
}

pfat_status pf_ptx_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels) {
    lexer lex = lexer_of(bytes);
    if (!accept(&lex, ".version"))
        return pf_fail(PFAT_ERROR_FORMAT, "it is text, but has no .version line to start it as PTX; compile "
                                          "source code first, and get a whole copy of PTX that was cut");
    for (const uint8_t *at = lex.end; at < bytes.data + bytes.size; at++)
        if (*at && !is_blank(*at))
            return pf_damaged("the PTX has a NUL at byte %td, before its end", lex.end - lex.start);
    PF_TRY(read_version(&lex, facts));
    PF_TRY(read_target(&lex, facts));
    return read_statements(&lex, kernels);
}

static bool is_ascii(pf_slice text) {
    uint64_t bits = 0;
    size_t at = 0;
    for (; at + sizeof bits <= text.size; at += sizeof bits)
        bits |= pf_u64(text.data + at);
    for (; at < text.size; at++)
        bits |= text.data[at];
    return !(bits & UINT64_C(0x8080808080808080));
}

/* NVIDIA's compilers refuse a byte past ASCII even in a comment. Its packers hide that by dropping comments.
 */
static void make_comments_ascii(uint8_t *text, size_t size) {
    lexer lex = {.start = text, .at = text, .end = text + size};
    while (lex.at < lex.end) {
        uint8_t *first = text + (lex.at - text);
        if (skip_comment(&lex))
            for (; first < lex.at; first++)
                *first = *first < 0x80 ? *first : '?';
        else if (*lex.at++ == '"')
            skip_string(&lex);
    }
}

void pf_ptx_clean(pfat_bytes *text) {
    char *start = text->data;
    const char *from = start;
    const char *end = start + strnlen(start, text->size);
    if (pf_slice_starts_with(pf_slice_of_bytes(*text), byte_order_mark))
        from += strlen(byte_order_mark);
    char *to = start;
    while (from < end) {
        const char *stop = memchr(from, '\r', (size_t)(end - from));
        const size_t length = (size_t)((stop ? stop : end) - from);
        if (to != from)
            memmove(to, from, length);
        to += length;
        from += length + (stop != NULL);
        if (stop && (from == end || *from != '\n'))
            *to++ = '\n';
    }
    *to = 0;
    text->size = (size_t)(to - start);
    if (!is_ascii(pf_slice_of_bytes(*text)))
        make_comments_ascii(text->data, text->size);
}
