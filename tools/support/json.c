#include "tools/support/json.h"

#include "tools/support/text.h"

#include <inttypes.h>
#include <math.h>

static void put_string(FILE *out, const char *text) {
    (void)fputc('"', out);
    while (*text) {
        const size_t length = pf_utf8_length(text);
        if (length == 0)
            (void)fputs("\\ufffd", out);
        else if (*text == '"' || *text == '\\')
            (void)fprintf(out, "\\%c", *text);
        else if (*text == '\n')
            (void)fputs("\\n", out);
        else if ((unsigned char)*text < ' ')
            (void)fprintf(out, "\\u%04x", (unsigned)*text);
        else
            (void)fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
    (void)fputc('"', out);
}

static void start_line(const pf_json *json) {
    (void)fprintf(json->out, "\n%*s", 2 * json->depth, "");
}

static void start_member(pf_json *json, const char *key) {
    if (json->has_members)
        (void)fputs(json->one_line_depth ? ", " : ",", json->out);
    if (!json->one_line_depth && json->depth > 0)
        start_line(json);
    if (key) {
        put_string(json->out, key);
        (void)fputs(": ", json->out);
    }
    json->has_members = true;
}

static void open_level(pf_json *json, const char *key, char bracket, bool one_line) {
    start_member(json, key);
    (void)fputc(bracket, json->out);
    json->arrays = json->arrays << 1 | (bracket == '[');
    json->depth++;
    json->has_members = false;
    if (one_line && !json->one_line_depth)
        json->one_line_depth = json->depth;
}

pf_json pf_json_start(FILE *out) {
    pf_json json = {.out = out};
    pf_json_object(&json, NULL);
    return json;
}

void pf_json_object(pf_json *json, const char *key) {
    open_level(json, key, '{', false);
}

void pf_json_array(pf_json *json, const char *key) {
    open_level(json, key, '[', false);
}

void pf_json_line_object(pf_json *json, const char *key) {
    open_level(json, key, '{', true);
}

void pf_json_line_array(pf_json *json, const char *key) {
    open_level(json, key, '[', true);
}

void pf_json_end(pf_json *json) {
    json->depth--;
    if (json->has_members && !json->one_line_depth)
        start_line(json);
    (void)fputc(json->arrays & 1 ? ']' : '}', json->out);
    json->arrays >>= 1;
    json->has_members = true;
    if (json->one_line_depth > json->depth)
        json->one_line_depth = 0;
    if (json->depth == 0)
        (void)fputc('\n', json->out);
}

void pf_json_finish(pf_json *json) {
    while (json->depth > 0)
        pf_json_end(json);
}

void pf_json_string(pf_json *json, const char *key, const char *value) {
    start_member(json, key);
    if (value)
        put_string(json->out, value);
    else
        (void)fputs("null", json->out);
}

void pf_json_uint(pf_json *json, const char *key, uint64_t value) {
    start_member(json, key);
    (void)fprintf(json->out, "%" PRIu64, value);
}

void pf_json_int(pf_json *json, const char *key, int64_t value) {
    start_member(json, key);
    (void)fprintf(json->out, "%" PRId64, value);
}

void pf_json_bool(pf_json *json, const char *key, bool value) {
    start_member(json, key);
    (void)fputs(value ? "true" : "false", json->out);
}

void pf_json_number(pf_json *json, const char *key, double value) {
    pf_json_digits(json, key, value, 6);
}

void pf_json_digits(pf_json *json, const char *key, double value, int significant_digits) {
    start_member(json, key);
    if (isfinite(value))
        (void)fprintf(json->out, "%.*g", significant_digits, value);
    else
        (void)fputs("null", json->out);
}
