#include "tools/polyfat/harness/npy.h"

#include "common/prefix.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    VERSION_AT = 6,
    LENGTH_AT = 8,
    LARGEST_HEADER = 65535,
    ALIGNMENT = 64
};

/* The header is a Python dictionary with three keys. */
typedef struct header {
    const char *at;
    char descr[16];
    bool fortran_order;
    unsigned keys_seen;
} header;

bool is_npy(const pf_buffer *file) {
    return pf_starts_with(pf_buffer_text(file), MAGIC);
}

static bool take(header *self, const char *word) {
    self->at += strspn(self->at, " \t\r\n");
    return pf_skip_prefix(&self->at, word);
}

static bool take_string(header *self, char text[16]) {
    if (!take(self, "'") && !take(self, "\""))
        return false;
    const char *end = strchr(self->at, self->at[-1]);
    if (!end)
        return false;
    snprintf(text, 16, "%.*s", (int)(end - self->at), self->at);
    self->at = end + 1;
    return true;
}

static bool take_shape(header *self, array *out) {
    if (!take(self, "("))
        return false;
    for (out->rank = 0; !take(self, ")");) {
        if (out->rank == MAX_RANK || !isdigit((unsigned char)*self->at))
            return false;
        char *end = NULL;
        out->shape[out->rank++] = strtoull(self->at, &end, 10);
        self->at = end + (*end == 'L'); /* from Python 2 */
        take(self, ",");
    }
    return true;
}

static bool take_entry(header *self, array *out) {
    char key[16];
    if (!take_string(self, key) || !take(self, ":"))
        return false;
    if (strcmp(key, "descr") == 0) {
        self->keys_seen |= 1;
        return take_string(self, self->descr);
    }
    if (strcmp(key, "shape") == 0) {
        self->keys_seen |= 2;
        return take_shape(self, out);
    }
    self->keys_seen |= 4;
    self->fortran_order = take(self, "True");
    return strcmp(key, "fortran_order") == 0 && (self->fortran_order || take(self, "False"));
}

static pfat_status read_header(header *self, array *out) {
    bool well_formed = take(self, "{");
    while (well_formed && !take(self, "}")) {
        well_formed = take_entry(self, out);
        take(self, ",");
    }
    if (well_formed && self->keys_seen == 7)
        return PFAT_OK;
    if (*self->at == '[' && !*self->descr)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "it is a structured array; save one field, or array.view('u1')");
    return pf_fail(PFAT_ERROR_CORRUPT, "its .npy header is malformed");
}

/* Such as "f4". */
static pf_phrase code_of(const element_type *type) {
    pf_phrase code = {"V2"};
    if (strcmp(type->name, "bf16") != 0)
        snprintf(code.text, sizeof code.text, "%c%zu", type->name[0], type->size);
    return code;
}

static pfat_status find_type(const char *descr, const element_type **out_type) {
    const char *code = descr + (*descr && strchr("<>|=", *descr));
    for (size_t i = 0; (*out_type = element_type_at(i)); i++)
        if (strcmp(strcmp(code, "b1") == 0 ? "u1" : code, code_of(*out_type).text) == 0)
            return PFAT_OK;
    return pf_fail(PFAT_ERROR_UNSUPPORTED,
                   "its dtype is '%s', and polyfat reads bool, integers, and floats of up to 64 bits; %s",
                   descr,
                   *code == 'c' ? "save complex numbers as pairs, with view()" : "convert it with astype()");
}

static pfat_status check_size(const array *self, size_t found) {
    uint64_t bytes = self->type->size;
    for (size_t axis = 0; axis < self->rank; axis++)
        if (__builtin_mul_overflow(bytes, self->shape[axis], &bytes) || bytes > LARGEST_ARRAY)
            return pf_fail(PFAT_ERROR_LIMIT, "its shape is larger than the limit of %s",
                           pf_size_text(LARGEST_ARRAY).text);
    if (bytes == found)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_CORRUPT, "its shape needs %" PRIu64 " bytes, and it has %zu; %s", bytes, found,
                   bytes > found ? "it is cut short" : "save one array in a file");
}

static void swap_bytes(array *self) {
    const size_t width = self->type->size;
    for (uint8_t *at = self->bytes.data; at < self->bytes.data + self->bytes.size; at += width) {
        uint64_t bits = 0;
        memcpy(&bits, at, width);
        bits = __builtin_bswap64(bits << (8 * (sizeof bits - width)));
        memcpy(at, &bits, width);
    }
}

static pfat_status to_c_order(array *self) {
    const size_t width = self->type->size;
    pf_buffer ordered = {0};
    uint8_t *elements = pf_buffer_extend(&ordered, self->bytes.size);
    if (!elements)
        return pf_out_of_memory();
    for (size_t from = 0; from < array_count(self); from++) {
        size_t to = 0;
        for (size_t axis = 0, rest = from; axis < self->rank; rest /= self->shape[axis++])
            to = (to * self->shape[axis]) + (rest % self->shape[axis]);
        memcpy(elements + (to * width), array_at(self, from), width);
    }
    pf_buffer_free(&self->bytes);
    self->bytes = ordered;
    return PFAT_OK;
}

pfat_status decode_npy(array *self) {
    pf_buffer *file = &self->bytes;
    const unsigned version = file->size > VERSION_AT ? file->data[VERSION_AT] : 1;
    if (version < 1 || version > 3)
        return pf_fail(PFAT_ERROR_VERSION, "it is a .npy file of version %u, and polyfat reads 1 to 3",
                       version);
    const size_t start = LENGTH_AT + (version == 1 ? 2 : 4);
    uint32_t length = 0;
    if (file->size >= start)
        memcpy(&length, file->data + LENGTH_AT, start - LENGTH_AT);
    if (file->size < start + length)
        return pf_fail(PFAT_ERROR_CORRUPT, "it is cut short within its .npy header");
    if (length > LARGEST_HEADER)
        return pf_fail(PFAT_ERROR_LIMIT, "its .npy header is past the limit of %d bytes", LARGEST_HEADER);

    header fields = {.at = strndupa((const char *)file->data + start, length)};
    PF_TRY(read_header(&fields, self));
    PF_TRY(find_type(fields.descr, &self->type));
    const size_t size = file->size - start - length;
    PF_TRY(check_size(self, size));
    memmove(file->data, file->data + start + length, size);
    pf_buffer_truncate(file, size);
    if (*fields.descr == '>')
        swap_bytes(self);
    return fields.fortran_order ? to_c_order(self) : PFAT_OK;
}

void append_npy_header(pf_buffer *out, const array *self) {
    pf_buffer text = {0};
    pf_buffer_printf(&text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                     self->type->size == 1 ? '|' : '<', code_of(self->type).text);
    for (size_t axis = 0; axis < self->rank; axis++)
        pf_buffer_printf(&text, "%s%" PRIu64, axis ? ", " : "", self->shape[axis]);
    pf_buffer_printf(&text, "%s), }", self->rank == 1 ? "," : "");
    pf_buffer_printf(&text, "%*s\n", ALIGNMENT - 1 - (int)((LENGTH_AT + 2 + text.size) % ALIGNMENT), "");
    const uint16_t length = (uint16_t)text.size;
    pf_buffer_append(out, MAGIC "\1\0", LENGTH_AT);
    pf_buffer_append(out, &length, sizeof length);
    pf_buffer_append(out, text.data, text.size);
    out->failed |= text.failed;
    pf_buffer_free(&text);
}
