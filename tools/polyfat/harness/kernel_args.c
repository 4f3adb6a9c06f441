#include "tools/polyfat/harness/kernel_args.h"

#include "common/prefix.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool take_type(const char **text, array *value) {
    const size_t length = strcspn(*text, ":");
    value->type = (*text)[length] ? find_element_type(*text, length) : NULL;
    *text += value->type ? length + 1 : 0;
    return value->type != NULL;
}

/* Numbers with 'x' between. Gives their product, UINT64_MAX if that is too large, or zero. */
static uint64_t take_shape(const char **text, array *value) {
    uint64_t count = 1;
    do {
        uint64_t *side = &value->shape[value->rank++];
        if (!take_size(text, side) || *side == 0)
            return 0;
        count = *side > UINT64_MAX / count ? UINT64_MAX : count * *side;
    } while (value->rank < MAX_RANK && pf_skip_prefix(text, "x"));
    return count;
}

static pfat_status fill_buffer(invocation *call, kernel_arg *arg, uint64_t count, const char *fill,
                               uint64_t seed) {
    const element_type *type = arg->value.type;
    const bool ranged = pf_skip_prefix(&fill, "random:");
    const bool random = !ranged && strcmp(fill, "random") == 0;
    const bool iota = !ranged && strcmp(fill, "iota") == 0;
    uint64_t bits = 0;
    element_range range = {0};
    if (ranged && !parse_range(type, fill, &range))
        return usage_error(call,
                           "'%s': write a range as LOW..HIGH, with two numbers of type %s, the lower first",
                           arg->spelling, type->name);
    arg->has_data = ranged || random || iota;
    if (!arg->has_data && strcmp(fill, "zeros") != 0 && !parse_element(type, fill, &bits))
        return usage_error(
            call,
            "'%s': a buffer is filled with zeros, iota, random, random:LOW..HIGH or a number of "
            "type %s",
            arg->spelling, type->name);
    uint8_t *elements = pf_buffer_extend(&arg->value.bytes, count * type->size);
    if (!elements)
        return pf_fail(PFAT_ERROR_OUT_OF_MEMORY, "'%s' does not fit in this machine's memory", arg->spelling);
    for (uint64_t i = 0; i < count; i++) {
        if (ranged)
            bits = element_in_range(type, range, random_at(seed, i));
        else if (random || iota)
            bits = iota ? element_from_index(type, i) : element_from_random(type, random_at(seed, i));
        memcpy(elements + (i * type->size), &bits, type->size);
    }
    return PFAT_OK;
}

/* NumPy has no bf16 of its own, so people save one as a 16-bit integer. */
static bool is_saved_bf16(const array *file, const element_type *wanted) {
    return wanted && strcmp(wanted->name, "bf16") == 0 && file->type->size == 2 && !file->type->fraction_bits;
}

static pfat_status read_buffer(kernel_arg *arg, const char *path) {
    const element_type *stated = arg->value.type;
    PF_TRY(read_array(path, stated, &arg->value));
    arg->has_data = true;
    if (is_saved_bf16(&arg->value, stated))
        arg->value.type = stated;
    if (stated && stated != arg->value.type)
        return pf_fail(
            PFAT_ERROR_INVALID_ARGUMENT,
            "%s holds %s, not %s; convert it with astype(), or write buf:@FILE to take its own type",
            input_name(path), arg->value.type->name, stated->name);
    return PFAT_OK;
}

static pfat_status parse_buffer(invocation *call, const char *text, uint64_t seed, kernel_arg *arg) {
    arg->form = ARG_BUFFER;
    const bool typed = take_type(&text, &arg->value);
    if (pf_skip_prefix(&text, "@"))
        return read_buffer(arg, text);
    const uint64_t count = typed ? take_shape(&text, &arg->value) : 0;
    if (count == 0 || (*text && *text != ':'))
        return usage_error(call,
                           "'%s': write a buffer as buf:TYPE:COUNT[:FILL] or buf:TYPE:@FILE, where TYPE "
                           "is " ELEMENT_TYPE_NAMES,
                           arg->spelling);
    if (count > LARGEST_ARRAY / arg->value.type->size)
        return usage_error(call, "'%s' is larger than the limit of %s", arg->spelling,
                           pf_size_text(LARGEST_ARRAY).text);
    return fill_buffer(call, arg, count, *text ? text + 1 : "zeros", seed);
}

static bool parse_hex(const char *text, pf_buffer *bytes) {
    for (; isxdigit((unsigned char)text[0]) && isxdigit((unsigned char)text[1]); text += 2) {
        const uint8_t byte = (uint8_t)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
        pf_buffer_append(bytes, &byte, 1);
    }
    return !*text && bytes->size > 0;
}

static pfat_status parse_arg(invocation *call, uint64_t seed, kernel_arg *arg) {
    const char *text = arg->spelling;
    array *value = &arg->value;
    uint64_t number = 0;
    if (pf_skip_prefix(&text, "buf:"))
        return parse_buffer(call, text, seed, arg);
    if (strcmp(text, "null") == 0) {
        arg->form = ARG_NULL;
    } else if (pf_skip_prefix(&text, "local:")) {
        if (!take_size(&text, &number) || *text || number > UINT32_MAX)
            return usage_error(call, "'%s': local: takes a number of bytes", arg->spelling);
        arg->form = ARG_LOCAL;
        arg->local_bytes = number;
    } else if (pf_skip_prefix(&text, "bytes:")) {
        if (!parse_hex(text, &value->bytes))
            return usage_error(call, "'%s': bytes: takes pairs of hexadecimal digits", arg->spelling);
        arg->form = ARG_BYTES;
    } else if (take_type(&text, value)) {
        if (!parse_element(value->type, text, &number))
            return usage_error(call, "'%s' is not a number that %s can hold", text, value->type->name);
        pf_buffer_append(&value->bytes, &number, value->type->size);
    } else {
        return usage_error(
            call, "'%s' needs a type, as in i32:5, f32:0.5 or buf:f32:1024; a type is " ELEMENT_TYPE_NAMES,
            text);
    }
    return pf_buffer_status(&value->bytes);
}

/* Its type may differ, so that a reference can have more precision. A flat array suits any shape. */
static pfat_status read_expected(kernel_arg *arg, const char *path) {
    const array *value = &arg->value;
    array *expected = &arg->expected;
    pf_buffer_free(&expected->bytes);
    arg->expect_path = input_name(path);
    PF_TRY(read_array(path, value->type, expected));
    if (is_saved_bf16(expected, value->type))
        expected->type = value->type;
    const bool shaped = value->rank > 1 && expected->rank == value->rank;
    if (array_count(expected) == array_count(value) &&
        (!shaped || memcmp(expected->shape, value->shape, sizeof value->shape) == 0))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s holds %s values, and '%s' has %s", arg->expect_path,
                   shape_text(expected).text, arg->spelling, shape_text(value).text);
}

/* --print N, --check N, --save N=FILE and --expect N=FILE */
static pfat_status read_request(invocation *call, const argument *given, kernel_args *args) {
    const bool has_file = is_option(given, "save") || is_option(given, "expect");
    const char *rest = given->value;
    uint64_t position = 0;
    if (!take_number(&rest, &position) || (has_file ? !pf_skip_prefix(&rest, "=") || !*rest : *rest != 0))
        return usage_error(call, "--%s takes %s, not '%s'", given->option, has_file ? "N=FILE" : "a number",
                           given->value);
    if (position < 1 || position > args->count || args->items[position - 1].form != ARG_BUFFER)
        return usage_error(call, "--%s: argument %" PRIu64 " is not a buffer; they count from 1",
                           given->option, position);
    kernel_arg *arg = &args->items[position - 1];
    arg->print |= is_option(given, "print");
    arg->check |= is_option(given, "check");
    if (is_option(given, "save")) {
        arg->save_path = rest;
        return refuse_overwrite(call, "--save", rest);
    }
    return has_file ? read_expected(arg, rest) : PFAT_OK;
}

pfat_status refuse_overwrite(invocation *call, const char *option, const char *path) {
    if (path && strcmp(path, "-") == 0)
        return usage_error(call, "%s takes a file, since the report goes to stdout", option);
    if (path && same_file(path, operand(call, 0)))
        return usage_error(call, "%s would write over %s, which holds the kernel", option, path);
    return PFAT_OK;
}

pfat_status read_kernel_args(invocation *call, size_t first_operand, kernel_args *args) {
    uint64_t seed = 1;
    PF_TRY(number_option(call, "seed", 0, UINT64_MAX, &seed));
    const size_t count = operand_count(call) - first_operand;
    args->items = calloc(count + 1, sizeof *args->items);
    if (!args->items)
        return pf_out_of_memory();
    args->count = count;
    for (size_t i = 0; i < count; i++) {
        kernel_arg *arg = &args->items[i];
        arg->spelling = operand(call, first_operand + i);
        PF_TRY(parse_arg(call, random_at(seed, i), arg));
        arg->check = arg->form == ARG_BUFFER && !has_option(call, "check");
    }
    for (const argument *given = call->arguments; given < call->arguments + call->count; given++)
        if (is_option(given, "print") || is_option(given, "check") || is_option(given, "save") ||
            is_option(given, "expect"))
            PF_TRY(read_request(call, given, args));
    return PFAT_OK;
}

void free_kernel_args(kernel_args *args) {
    for (size_t i = 0; i < args->count; i++) {
        pf_buffer_free(&args->items[i].value.bytes);
        pf_buffer_free(&args->items[i].expected.bytes);
    }
    free(args->items);
    *args = (kernel_args){0};
}
