#include "fatbin/names.h"

#include "common/prefix.h"
#include "common/util.h"

#include <stdlib.h>
#include <string.h>

/* From libsupc++. Its header is for C++, though this function is plain C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

static const char word_characters[] = "0123456789_$abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
static const char blanks[] = " \t\r\n";

/* The length before the parentheses that end the text; all of it if none do. */
static size_t length_before_parameters(const char *text, size_t length) {
    size_t depth = 0;
    for (size_t at = length; at-- > 0 && text[length - 1] == ')';) {
        depth += (size_t)(text[at] == ')') - (text[at] == '(');
        if (depth == 0)
            return at;
    }
    return length;
}

/* With -rdc, nvcc puts "__nv_static_21__", 21 characters that stand for the file, and "_" before a static
 * name. */
static const char *without_file_prefix(const char *symbol) {
    const char *at = symbol;
    char *end = NULL;
    const size_t length = pf_skip_prefix(&at, "__nv_static_") ? strtoul(at, &end, 10) : 0;
    return length && length < strlen(end) && strlen(end) - length > 2 ? end + length + 2 : symbol;
}

/* The length of the parentheses that start the text, with all that they hold. */
static size_t length_of_group(const char *text) {
    size_t length = 0;
    for (size_t depth = 0; text[length] && (depth || !length); length++)
        depth += (size_t)(text[length] == '(') - (text[length] == ')');
    return length;
}

/* The demangler writes a function's address as "&(f(int))", or as "&ns::f" in a namespace. */
static void append_without_file(pf_buffer *out, const char *at, const char *end) {
    while (at < end) {
        const size_t word = strspn(at, word_characters);
        const size_t group = pf_starts_with(at, "&(") ? length_of_group(at + 1) : 0;
        if (pf_starts_with(at, "_INTERNAL_") && pf_starts_with(at + word, "::")) {
            at += word + 2; /* nvcc's namespace for what is static */
        } else if (group > 2 && at[group - 1] == ')') {
            pf_buffer_append(out, "&", 1);
            append_without_file(out, at + 2, at + 2 + length_before_parameters(at + 2, group - 2));
            at += 1 + group;
        } else {
            pf_buffer_append(out, at, word ? word : 1);
            at += word ? word : 1;
        }
    }
}

/* With -rdc, clang ends a static name with one of these marks and a hash that stands for the file. */
static const char *find_file_suffix(const char *symbol, const char **out_hash) {
    static const char *const marks[] = {".intern.", ".static.", "__intern__", "__static__"};
    for (size_t i = 0; i < PF_COUNT(marks); i++) {
        const char *found = strstr(symbol, marks[i]);
        *out_hash = found ? found + strlen(marks[i]) : NULL;
        if (found && **out_hash && !(*out_hash)[strspn(*out_hash, "0123456789abcdef")])
            return found;
    }
    return NULL;
}

static void append_demangled(pf_buffer *out, const char *symbol) {
    int status = 0;
    char *demangled = pf_starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    out->failed |= status == -1;
    const char *name = demangled ? demangled : symbol;
    append_without_file(out, name, name + strlen(name));
    free(demangled);
}

void pf_source_name(const char *symbol, pf_buffer *out) {
    const char *hash = NULL;
    const char *suffix = pf_is_mangled(symbol) ? find_file_suffix(symbol, &hash) : NULL;
    if (!suffix) {
        append_demangled(out, without_file_prefix(symbol));
        return;
    }
    pf_buffer stem = {0};
    pf_buffer_append(&stem, symbol, (size_t)(suffix - symbol));
    pf_buffer_printf(out, "file_%s::", hash);
    append_demangled(out, pf_buffer_text(&stem));
    out->failed |= stem.failed;
    pf_buffer_free(&stem);
}

size_t pf_written_name(const char *symbol, pf_buffer *out) {
    pf_buffer name = {0};
    pf_source_name(symbol, &name);
    out->failed |= name.failed;
    const size_t start = out->size;
    const char *at = pf_buffer_text(&name);
    pf_skip_prefix(&at, "void "); /* only a template's name has its return type */
    while (*at)
        if (!pf_skip_prefix(&at, "(anonymous namespace)::"))
            pf_buffer_append(out, at++, 1);
    pf_buffer_free(&name);
    return length_before_parameters(pf_buffer_text(out) + start, out->size - start);
}

bool pf_is_mangled(const char *name) {
    return pf_starts_with(name, "_Z") || without_file_prefix(name) != name;
}

static pfat_status match_symbols(const char *wanted, const char *symbol, pf_name_match *out_match) {
    pf_buffer names[2] = {{0}};
    pf_source_name(wanted, &names[0]);
    pf_source_name(symbol, &names[1]);
    *out_match =
        strcmp(pf_buffer_text(&names[0]), pf_buffer_text(&names[1])) == 0 ? PF_NAME_SAME : PF_NAME_DIFFERS;
    const bool failed = names[0].failed || names[1].failed;
    pf_buffer_free(&names[0]);
    pf_buffer_free(&names[1]);
    return failed ? pf_out_of_memory() : PFAT_OK;
}

pf_slice pf_base_name(const char *written) {
    pf_skip_prefix(&written, "(anonymous namespace)::");
    pf_slice last = {0};
    size_t depth = 0;
    for (const char *at = written; *at && (depth || *at != '(');) {
        const size_t length = strspn(at, word_characters);
        if (length && !depth)
            last = (pf_slice){(const uint8_t *)at, length};
        depth += (size_t)(*at == '<') - (*at == '>' && depth);
        at += length ? length : 1;
    }
    return last;
}

/* What a word counts as in a loose comparison. */
static pf_slice loosen(pf_slice word) {
    static const char *const synonyms[][2] = {{"const", ""},
                                              {"volatile", ""},
                                              {"__restrict__", ""},
                                              {"struct", ""},
                                              {"class", ""},
                                              {"true", "1"},
                                              {"false", "0"},
                                              {"half", "__half"},
                                              {"size_t", "unsignedlong"},
                                              {"int8_t", "signedchar"},
                                              {"uint8_t", "unsignedchar"},
                                              {"int16_t", "short"},
                                              {"uint16_t", "unsignedshort"},
                                              {"int64_t", "long"},
                                              {"uint64_t", "unsignedlong"},
                                              {"uint32_t", "unsigned"},
                                              {"int32_t", "int"}};
    for (size_t i = 0; i < PF_COUNT(synonyms); i++)
        if (pf_slice_is(word, synonyms[i][0]))
            return pf_slice_of_text(synonyms[i][1]);
    return word;
}

static bool ends_with(const pf_buffer *text, const char *ending) {
    return text->size >= strlen(ending) &&
           strcmp(pf_buffer_text(text) + text->size - strlen(ending), ending) == 0;
}

/* The demangler writes an argument of an enumeration or a narrow type as "(type)3". */
static void skip_cast(const char **text) {
    const char *end = **text == '(' ? strchr(*text, ')') : NULL;
    if (end && end[1] && strchr("-0123456789", end[1]))
        *text = end + 1;
}

static void append_loosely(pf_buffer *out, pf_slice word) {
    char *end = NULL;
    const unsigned long long number = strtoull((const char *)word.data, &end, 0);
    const size_t digits = (size_t)(end - (const char *)word.data);
    if (word.data[0] >= '0' && word.data[0] <= '9' && digits + strspn(end, "uUlL") == word.size) {
        pf_buffer_printf(out, "%llu", number);
    } else if (!pf_slice_is(word, "int") ||
               !(ends_with(out, "unsigned") || ends_with(out, "long") || ends_with(out, "short"))) {
        word = loosen(word);
        pf_buffer_append(out, word.data, word.size);
    }
}

/* A form in which equal names are equal text. */
static void normalise(const char *text, bool loosely, pf_buffer *out) {
    text += strspn(text, blanks);
    pf_skip_prefix(&text, "::");
    while (*(text += strspn(text, blanks))) {
        if (pf_skip_prefix(&text, "(anonymous namespace)::") || (loosely && pf_skip_prefix(&text, "std::")))
            continue;
        if (loosely)
            skip_cast(&text);
        const size_t length = strspn(text, word_characters);
        if (loosely && length)
            append_loosely(out, (pf_slice){(const uint8_t *)text, length});
        else
            pf_buffer_append(out, text, length ? length : 1);
        text += length ? length : 1;
    }
}

static pfat_status are_alike(const char *written, const char *full_name, bool loosely, bool *out_alike) {
    pf_buffer wanted = {0};
    pf_buffer found = {0};
    normalise(written, loosely, &wanted);
    normalise(full_name, loosely, &found);
    if (!ends_with(&wanted, ")"))
        pf_buffer_truncate(&found, length_before_parameters(pf_buffer_text(&found), found.size));
    *out_alike = strcmp(pf_buffer_text(&wanted), pf_buffer_text(&found)) == 0;
    const bool failed = wanted.failed || found.failed;
    pf_buffer_free(&wanted);
    pf_buffer_free(&found);
    return failed ? pf_out_of_memory() : PFAT_OK;
}

pfat_status pf_match_name(const char *written, const char *symbol, pf_name_match *out_match) {
    if (pf_is_mangled(written))
        return match_symbols(written, symbol, out_match);
    const pf_slice base = pf_base_name(written);
    *out_match = PF_NAME_DIFFERS;
    if (!base.size || !memmem(symbol, strlen(symbol), base.data, base.size))
        return PFAT_OK;
    pf_buffer name = {0};
    pf_written_name(symbol, &name);
    bool same = false;
    bool loose = false;
    pfat_status status = pf_buffer_status(&name);
    if (status == PFAT_OK)
        status = are_alike(written, pf_buffer_text(&name), false, &same);
    if (status == PFAT_OK && !same)
        status = are_alike(written, pf_buffer_text(&name), true, &loose);
    if (same || loose)
        *out_match = same ? PF_NAME_SAME : PF_NAME_LOOSE;
    else if (pf_slice_equal(base, pf_base_name(pf_buffer_text(&name))))
        *out_match = PF_NAME_RELATED;
    pf_buffer_free(&name);
    return status;
}

void pf_variable_symbol(const char *written, pf_buffer *out) {
    pf_skip_prefix(&written, "::");
    const bool nested = strstr(written, "::") != NULL;
    pf_buffer_printf(out, "%s", nested ? "_ZN" : written);
    for (const char *at = written; nested && *at; at += strspn(at, ":")) {
        const size_t length = strcspn(at, ":");
        pf_buffer_printf(out, "%zu%.*s%s", length, (int)length, at, at[length] ? "" : "E");
        at += length;
    }
}

pfat_status pf_find_spellings(pf_slice image, const char *name, pf_words *symbols) {
    pf_buffer word = {0};
    pf_buffer plain = {0};
    pf_source_name(name, &plain);
    if (!plain.failed && pf_buffer_text(&plain)[strspn(pf_buffer_text(&plain), word_characters)] == 0)
        pf_words_add(symbols, "%s", pf_buffer_text(&plain)); /* nvcc does not mangle a static variable's */
    pfat_status status = pf_buffer_status(&plain);
    for (size_t at = 0, end = 0; at < image.size && status == PFAT_OK; at = end + 1) {
        for (end = at; end < image.size && image.data[end] && strchr(word_characters, image.data[end]);)
            end++;
        if (end == at || image.data[at] != '_')
            continue;
        pf_buffer_truncate(&word, 0);
        pf_buffer_append(&word, image.data + at, end - at);
        const char *symbol = pf_buffer_text(&word);
        pf_name_match match = PF_NAME_DIFFERS;
        if (pf_is_mangled(symbol) && !pf_words_have(symbols, symbol))
            status = pf_match_name(name, symbol, &match);
        if (match == PF_NAME_SAME)
            pf_words_add(symbols, "%s", symbol);
    }
    symbols->pointers.failed |= word.failed;
    pf_buffer_free(&word);
    pf_buffer_free(&plain);
    return status == PFAT_OK ? pf_words_status(symbols) : status;
}
