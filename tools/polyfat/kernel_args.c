#include "tools/polyfat/kernel_args.h"

#include "common/file.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/signature.h"
#include "tools/polyfat/values.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_BUFFER (UINT64_C(1) << 40)

static bool take_prefix(const char **text, const char *prefix) {
    const bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

static bool take_type(const char **text, kernel_arg *arg) {
    const size_t length = strcspn(*text, ":");
    arg->type = (*text)[length] ? find_element_type(*text, length) : NULL;
    *text += arg->type ? length + 1 : 0;
    return arg->type != NULL;
}

/* SplitMix64, so that every machine fills a buffer alike. */
static uint64_t random_at(uint64_t seed, uint64_t index) {
    uint64_t value = seed + ((index + 1) * 0x9E3779B97F4A7C15U);
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

static pfat_status fill_buffer(invocation *call, kernel_arg *arg, uint64_t count, const char *fill,
                               uint64_t seed) {
    const element_type *type = arg->type;
    const bool random = strcmp(fill, "random") == 0;
    const bool iota = strcmp(fill, "iota") == 0;
    uint64_t bits = 0;
    if (!random && !iota && strcmp(fill, "zeros") != 0 && !parse_element(type, fill, &bits))
        return usage_error(call, "'%s': a buffer is filled with zeros, iota, random or a number of type %s",
                           arg->spelling, type->name);
    uint8_t *elements = pf_buffer_extend(&arg->bytes, count * type->size);
    if (!elements)
        return pf_fail(PFAT_ERROR_OUT_OF_MEMORY, "'%s' does not fit in this machine's memory", arg->spelling);
    for (uint64_t i = 0; i < count; i++) {
        if (random || iota)
            bits = iota ? element_from_index(type, i) : element_from_random(type, random_at(seed, i));
        memcpy(elements + (i * type->size), &bits, type->size);
    }
    return PFAT_OK;
}

static pfat_status read_buffer(kernel_arg *arg, const char *path) {
    const int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pf_fail_errno("%s", path);
    const pfat_status status = pf_read_rest(fd, LARGEST_BUFFER, &arg->bytes);
    close(fd);
    if (status != PFAT_OK)
        return pf_fail_within(status, "%s", path);
    if (arg->bytes.size == 0 || arg->bytes.size % arg->type->size != 0)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s has %zu bytes, which is not one or more values of %s",
                       path, arg->bytes.size, arg->type->name);
    return PFAT_OK;
}

static pfat_status parse_buffer(invocation *call, const char *text, uint64_t seed, kernel_arg *arg) {
    arg->form = ARG_BUFFER;
    const bool typed = take_type(&text, arg);
    if (typed && take_prefix(&text, "@"))
        return read_buffer(arg, text);
    uint64_t count = 0;
    if (!typed || !take_number(&text, &count) || count == 0 || (*text && *text != ':'))
        return usage_error(call,
                           "'%s': write a buffer as buf:TYPE:COUNT[:FILL] or buf:TYPE:@FILE, where TYPE "
                           "is " ELEMENT_TYPE_NAMES,
                           arg->spelling);
    if (count > LARGEST_BUFFER / arg->type->size)
        return usage_error(call, "'%s' is larger than the limit of %s", arg->spelling,
                           pf_size_text(LARGEST_BUFFER).text);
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
    uint64_t number = 0;
    if (take_prefix(&text, "buf:"))
        return parse_buffer(call, text, seed, arg);
    if (strcmp(text, "null") == 0) {
        arg->form = ARG_NULL;
    } else if (take_prefix(&text, "local:")) {
        if (!take_number(&text, &number) || *text || number > UINT32_MAX)
            return usage_error(call, "'%s': local: takes a number of bytes", arg->spelling);
        arg->form = ARG_LOCAL;
        arg->local_bytes = number;
    } else if (take_prefix(&text, "bytes:")) {
        if (!parse_hex(text, &arg->bytes))
            return usage_error(call, "'%s': bytes: takes pairs of hexadecimal digits", arg->spelling);
        arg->form = ARG_BYTES;
    } else if (take_type(&text, arg)) {
        if (!parse_element(arg->type, text, &number))
            return usage_error(call, "'%s' is not a number that %s can hold", text, arg->type->name);
        pf_buffer_append(&arg->bytes, &number, arg->type->size);
    } else {
        return usage_error(
            call, "'%s' needs a type, as in i32:5, f32:0.5 or buf:f32:1024; a type is " ELEMENT_TYPE_NAMES,
            text);
    }
    return pf_buffer_status(&arg->bytes);
}

/* --print N and --save N=FILE */
static pfat_status request_output(invocation *call, const argument *given, kernel_args *args) {
    const bool saving = is_option(given, "save");
    const char *rest = given->value;
    uint64_t position = 0;
    if (!take_number(&rest, &position) || (saving ? !take_prefix(&rest, "=") || !*rest : *rest != 0))
        return usage_error(call, "--%s takes %s, not '%s'", given->option, saving ? "N=FILE" : "a number",
                           given->value);
    if (position < 1 || position > args->count || args->items[position - 1].form != ARG_BUFFER)
        return usage_error(call, "--%s: argument %" PRIu64 " is not a buffer; they count from 1",
                           given->option, position);
    if (saving && strcmp(rest, "-") == 0)
        return usage_error(call, "--save takes a file, since the report goes to stdout");
    if (saving && same_file(rest, operand(call, 0)))
        return usage_error(call, "--save would write over %s, which holds the kernel", rest);
    if (saving)
        args->items[position - 1].save_path = rest;
    else
        args->items[position - 1].print = true;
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
        args->items[i].spelling = operand(call, first_operand + i);
        PF_TRY(parse_arg(call, random_at(seed, i), &args->items[i]));
    }
    for (const argument *given = call->arguments; given < call->arguments + call->count; given++)
        if (is_option(given, "print") || is_option(given, "save"))
            PF_TRY(request_output(call, given, args));
    return PFAT_OK;
}

void free_kernel_args(kernel_args *args) {
    for (size_t i = 0; i < args->count; i++)
        pf_buffer_free(&args->items[i].bytes);
    free(args->items);
    *args = (kernel_args){0};
}

static pfat_status check_arg(const kernel_arg *arg, const pfat_param *param) {
    const bool pointer = arg->form == ARG_BUFFER || arg->form == ARG_NULL;
    const size_t size = pointer ? sizeof(uint64_t) : arg->bytes.size;
    if (param->kind == PFAT_PARAM_LOCAL)
        return arg->form == ARG_LOCAL ? PFAT_OK
                                      : pf_fail(PFAT_ERROR_LAUNCH, "must be shared memory: local:BYTES");
    if (arg->form == ARG_LOCAL)
        return pf_fail(PFAT_ERROR_LAUNCH,
                       "is not shared memory; --shared gives a kernel dynamic shared memory");
    if (param->kind == PFAT_PARAM_POINTER && !pointer)
        return pf_fail(PFAT_ERROR_LAUNCH, "must be a pointer: buf:TYPE:COUNT, or null");
    if (param->kind == PFAT_PARAM_VALUE && pointer)
        return pf_fail(PFAT_ERROR_LAUNCH, "must be a value of %u bytes, not a pointer", param->size);
    if (size != param->size)
        return pf_fail(PFAT_ERROR_LAUNCH, "must have %u bytes, but has %zu", param->size, size);
    return PFAT_OK;
}

static pfat_status check_all(const kernel_args *args, const pfat_signature *signature) {
    const uint32_t required = required_param_count(signature);
    if (args->count < required || args->count > signature->param_count)
        return pf_fail(PFAT_ERROR_LAUNCH, "the kernel takes %s, but was given %zu",
                       pf_count_text(required, "argument").text, args->count);
    for (size_t i = 0; i < args->count; i++)
        if (check_arg(&args->items[i], &signature->params[i]) != PFAT_OK)
            return pf_fail(PFAT_ERROR_LAUNCH, "argument %zu ('%s') %s", i + 1, args->items[i].spelling,
                           pfat_last_error());
    return PFAT_OK;
}

pfat_status check_kernel_args(const kernel_args *args, const pfat_signature *signature) {
    if (check_all(args, signature) == PFAT_OK)
        return PFAT_OK;
    pf_buffer text = {0};
    append_signature(&text, signature);
    const pfat_status status =
        pf_fail(PFAT_ERROR_LAUNCH, "%s\n  The kernel is %s", pfat_last_error(), pf_buffer_text(&text));
    pf_buffer_free(&text);
    return status;
}
