#include "fatbin/types.h"

#include "common/util.h"
#include "fatbin/kernel_table.h"
#include "fatbin/names.h"
#include "fatbin/util/damage.h"

#include <polyfat/fatbin.h>

#include <stdlib.h>
#include <string.h>

#define TYPE(name, size) {name, name "*", size}
static const struct {
    const char *name;
    const char *pointer_name;
    uint32_t size;
} elements[] = {
    [PFAT_TYPE_UNKNOWN] = {"?", "void*", 0},  [PFAT_TYPE_BOOL] = TYPE("bool", 1),
    [PFAT_TYPE_I8] = TYPE("i8", 1),           [PFAT_TYPE_U8] = TYPE("u8", 1),
    [PFAT_TYPE_I16] = TYPE("i16", 2),         [PFAT_TYPE_U16] = TYPE("u16", 2),
    [PFAT_TYPE_I32] = TYPE("i32", 4),         [PFAT_TYPE_U32] = TYPE("u32", 4),
    [PFAT_TYPE_I64] = TYPE("i64", 8),         [PFAT_TYPE_U64] = TYPE("u64", 8),
    [PFAT_TYPE_F16] = TYPE("f16", 2),         [PFAT_TYPE_BF16] = TYPE("bf16", 2),
    [PFAT_TYPE_F32] = TYPE("f32", 4),         [PFAT_TYPE_F64] = TYPE("f64", 8),
    [PFAT_TYPE_STRUCT] = {"struct", NULL, 0},
};

#define SCALAR(name, type) {name, PFAT_TYPE_##type, false, false}
#define VECTOR(name, type) {name, PFAT_TYPE_##type, true, true}
#define VECTORS(stem, type)                                                                                  \
    VECTOR(stem "1", type), VECTOR(stem "2", type), VECTOR(stem "3", type), VECTOR(stem "4", type)
const pf_cxx_type pf_cxx_types[] = {SCALAR("bool", BOOL),
                                    SCALAR("char", I8),
                                    SCALAR("signed char", I8),
                                    SCALAR("unsigned char", U8),
                                    SCALAR("short", I16),
                                    SCALAR("unsigned short", U16),
                                    SCALAR("int", I32),
                                    SCALAR("unsigned int", U32),
                                    SCALAR("long", I64),
                                    SCALAR("unsigned long", U64),
                                    SCALAR("long long", I64),
                                    SCALAR("unsigned long long", U64),
                                    SCALAR("_Float16", F16),
                                    SCALAR("float", F32),
                                    SCALAR("double", F64),
                                    {"__half", PFAT_TYPE_F16, true, false},
                                    {"__nv_bfloat16", PFAT_TYPE_BF16, true, false},
                                    {"__hip_bfloat16", PFAT_TYPE_BF16, true, false},
                                    VECTOR("__half2", F16),
                                    VECTOR("__nv_bfloat162", BF16),
                                    VECTORS("char", I8),
                                    VECTORS("uchar", U8),
                                    VECTORS("short", I16),
                                    VECTORS("ushort", U16),
                                    VECTORS("int", I32),
                                    VECTORS("uint", U32),
                                    VECTORS("long", I64),
                                    VECTORS("ulong", U64),
                                    VECTORS("longlong", I64),
                                    VECTORS("ulonglong", U64),
                                    VECTORS("float", F32),
                                    VECTORS("double", F64),
                                    {0}};

static const char blanks[] = " \t\r\n";

const char *pfat_type_name(pfat_type type) {
    const pfat_type element = type & ~(pfat_type)PFAT_TYPE_POINTER;
    if (element >= PF_COUNT(elements))
        return NULL;
    return type & PFAT_TYPE_POINTER ? elements[element].pointer_name : elements[element].name;
}

bool pf_type_is_valid(uint64_t type) {
    return type <= UINT32_MAX && pfat_type_name((pfat_type)type);
}

bool pf_type_suits(pfat_type type, const pfat_param *param) {
    if (type & PFAT_TYPE_POINTER)
        return param->size == sizeof(uint64_t) && param->kind <= PFAT_PARAM_POINTER;
    if (type == PFAT_TYPE_UNKNOWN ||
        type == PFAT_TYPE_STRUCT) /* AMD passes a struct of one pointer as that */
        return type == PFAT_TYPE_UNKNOWN || param->kind != PFAT_PARAM_LOCAL;
    return param->size == elements[type].size &&
           (param->kind == PFAT_PARAM_VALUE || param->kind == PFAT_PARAM_UNKNOWN);
}

uint32_t pf_required_param_count(const pfat_signature *signature) {
    const uint32_t count = signature->param_count;
    return count - (count > 0 && signature->params[count - 1].kind == PFAT_PARAM_LOCAL);
}

void pf_append_type(pf_buffer *out, pfat_type type, const pfat_param *param) {
    if (param->kind == PFAT_PARAM_LOCAL)
        pf_buffer_printf(out, "local");
    else if (type == PFAT_TYPE_UNKNOWN)
        pf_buffer_printf(out, "%u B", param->size);
    else if (type == PFAT_TYPE_STRUCT)
        pf_buffer_printf(out, "struct:%u", param->size);
    else
        pf_buffer_printf(out, "%s", pfat_type_name(type));
}

static pf_slice trim(pf_slice text) {
    while (text.size && text.data[0] && strchr(blanks, text.data[0]))
        text = (pf_slice){text.data + 1, text.size - 1};
    while (text.size && text.data[text.size - 1] && strchr(blanks, text.data[text.size - 1]))
        text.size--;
    return text;
}

static bool drop_ending(pf_slice *text, const char *ending) {
    const size_t length = strlen(ending);
    const bool found = text->size >= length && memcmp(text->data + text->size - length, ending, length) == 0;
    if (found)
        *text = trim((pf_slice){text->data, text->size - length});
    return found;
}

/* Takes the text up to a comma that no brackets enclose. After the last item, the list's data is NULL. */
static pf_slice take_item(pf_slice *list) {
    const pf_slice whole = *list;
    size_t length = 0;
    for (int depth = 0; length < whole.size && (depth || whole.data[length] != ','); length++)
        depth += (whole.data[length] == '<' || whole.data[length] == '(') -
                 (whole.data[length] == '>' || whole.data[length] == ')');
    *list =
        length < whole.size ? (pf_slice){whole.data + length + 1, whole.size - length - 1} : (pf_slice){0};
    return trim((pf_slice){whole.data, length});
}

static size_t count_items(pf_slice list) {
    size_t count = 0;
    for (const bool empty = !trim(list).size; !empty && list.data; count++)
        take_item(&list);
    return count;
}

/* The demangler puts qualifiers last. Any other name may be an enumeration or depend on a template. */
static pfat_type type_of_declaration(pf_slice text) {
    drop_ending(&text, "restrict");
    const bool pointer = drop_ending(&text, "*");
    drop_ending(&text, " volatile");
    drop_ending(&text, " const");
    const pf_cxx_type *known = pf_cxx_types;
    while (known->name && !pf_slice_is(text, known->name))
        known++;
    if (pointer)
        return PFAT_TYPE_POINTER | known->type;
    return known->is_vector ? PFAT_TYPE_STRUCT : known->type;
}

static pfat_status read_types_from_name(const pfat_signature *signature, pfat_type *types) {
    pf_buffer name = {0};
    const size_t start = pf_written_name(signature->name, &name) + 1;
    pf_slice list = start < name.size ? (pf_slice){name.data + start, name.size - start - 1} : (pf_slice){0};
    const size_t count = count_items(list);
    if (count == signature->param_count || count == pf_required_param_count(signature)) {
        for (size_t i = 0; i < count; i++) {
            const pfat_type type = type_of_declaration(take_item(&list));
            if (type != PFAT_TYPE_UNKNOWN && pf_type_suits(type, &signature->params[i]))
                types[i] = type;
        }
    }
    const pfat_status status = pf_buffer_status(&name);
    pf_buffer_free(&name);
    return status;
}

pfat_status pfat_signature_types(const pfat_signature *signature, pfat_type *out_types) {
    PF_REQUIRE(signature);
    if (!signature->param_count)
        return PFAT_OK;
    PF_REQUIRE(out_types);
    for (uint32_t i = 0; i < signature->param_count; i++) {
        const pfat_param *param = &signature->params[i];
        out_types[i] = param->kind == PFAT_PARAM_POINTER ? PFAT_TYPE_POINTER
                       : param->size > sizeof(uint64_t)  ? PFAT_TYPE_STRUCT
                                                         : PFAT_TYPE_UNKNOWN;
    }
    PF_TRY(read_types_from_name(signature, out_types));
    for (uint32_t i = 0; i < signature->param_count; i++)
        if (pf_stored_type(&signature->params[i]) != PFAT_TYPE_UNKNOWN)
            out_types[i] = pf_stored_type(&signature->params[i]);
    return PFAT_OK;
}

typedef struct written_type {
    pfat_type type;
    uint32_t struct_size;
    bool is_local;
} written_type;

static bool parse_struct_size(pf_slice digits, uint32_t *out_size) {
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9' || *out_size > PF_MAX_PARAM_BYTES)
            return false;
        *out_size = 10 * *out_size + (uint32_t)(digits.data[i] - '0');
    }
    return *out_size > 0 && *out_size <= PF_MAX_PARAM_BYTES;
}

static pfat_status parse_type(pf_slice item, written_type *out) {
    static const char prefix[] = "struct:";
    *out = (written_type){.type = PFAT_TYPE_STRUCT};
    if (pf_slice_starts_with(item, prefix) &&
        parse_struct_size((pf_slice){item.data + strlen(prefix), item.size - strlen(prefix)},
                          &out->struct_size))
        return PFAT_OK;
    pf_slice name = item;
    const pfat_type pointer = drop_ending(&name, "*") ? PFAT_TYPE_POINTER : 0;
    *out = (written_type){.type = pointer, .is_local = pf_slice_is(item, "local")};
    if (out->is_local || pf_slice_is(name, pointer ? "void" : "?"))
        return PFAT_OK;
    for (pfat_type element = PFAT_TYPE_BOOL; element < PFAT_TYPE_STRUCT; element++) {
        out->type = pointer | element;
        if (pf_slice_is(name, elements[element].name))
            return PFAT_OK;
    }
    return pf_fail(
        PFAT_ERROR_INVALID_ARGUMENT,
        "\"%.*s\" is no type; write bool, i8 to i64, u8 to u64, f16, bf16, f32 or f64, each with or "
        "without a *, or void*, struct:BYTES, local or ?",
        (int)pf_min(item.size, 40), item.size ? (const char *)item.data : "");
}

static bool agrees(written_type written, pfat_type known, const pfat_param *param) {
    if (written.is_local)
        return param->kind == PFAT_PARAM_LOCAL;
    if (!pf_type_suits(written.type, param) || (written.struct_size && written.struct_size != param->size))
        return false;
    if (written.type == known || written.type == PFAT_TYPE_UNKNOWN || known == PFAT_TYPE_UNKNOWN)
        return true;
    if (known == PFAT_TYPE_POINTER)
        return written.type & PFAT_TYPE_POINTER ||
               (written.type == PFAT_TYPE_STRUCT && param->kind == PFAT_PARAM_POINTER);
    return written.type == PFAT_TYPE_POINTER && known & PFAT_TYPE_POINTER;
}

/* Adds the kernel's own types to the message of a disagreement. */
static pfat_status add_own_types(const pfat_signature *signature, pfat_type *types) {
    pf_buffer own = {0};
    PF_TRY(pfat_signature_types(signature, types));
    for (uint32_t i = 0; i < signature->param_count; i++) {
        pf_buffer_printf(&own, "%s", i ? ", " : "");
        pf_append_type(&own, types[i], &signature->params[i]);
    }
    const pfat_status status =
        pf_fail_within(PFAT_ERROR_LAUNCH, "kernel \"%s\" takes (%s)", signature->name, pf_buffer_text(&own));
    pf_buffer_free(&own);
    return status;
}

static pfat_status compare(const pfat_signature *signature, pf_slice list, pfat_type *types) {
    const size_t count = count_items(list);
    written_type written;
    pf_slice rest = list;
    for (size_t i = 0; i < count; i++)
        PF_TRY(parse_type(take_item(&rest), &written));
    if (count != signature->param_count && count != pf_required_param_count(signature))
        return pf_fail(PFAT_ERROR_LAUNCH, "it was expected to have %zu parameters", count);
    for (size_t i = 0; i < count; i++) {
        const pf_slice item = take_item(&list);
        PF_TRY(parse_type(item, &written));
        if (!agrees(written, types[i], &signature->params[i]))
            return pf_fail(PFAT_ERROR_LAUNCH, "parameter %zu was expected to be %.*s", i + 1, (int)item.size,
                           (const char *)item.data);
        if (written.type != PFAT_TYPE_UNKNOWN && (written.type != PFAT_TYPE_POINTER || !types[i]))
            types[i] = written.type;
    }
    return PFAT_OK;
}

pfat_status pf_check_types(const pfat_signature *signature, pf_slice list, pfat_type *out_types) {
    PF_TRY(pf_check_limit("the length of a list of types", list.size, PFAT_MAX_TEXT_SIZE));
    PF_TRY(pfat_signature_types(signature, out_types));
    const pfat_status status = compare(signature, list, out_types);
    return status == PFAT_ERROR_LAUNCH ? add_own_types(signature, out_types) : status;
}
