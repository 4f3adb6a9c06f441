#include "fatbin/kernel_table.h"

#include "fatbin/types.h"
#include "fatbin/util/damage.h"

#include <stdlib.h>
#include <string.h>

void pf_table_add_param(pf_table_builder *builder, pfat_param param) {
    pf_buffer_append(&builder->params, &param, sizeof param);
}

static pfat_param param_at(const pf_table_builder *builder, size_t index) {
    pfat_param param;
    memcpy(&param, builder->params.data + index * sizeof param, sizeof param);
    return param;
}

pfat_status pf_table_place_param(pf_table_builder *builder, uint64_t size, uint64_t alignment,
                                 pfat_param_kind kind) {
    const size_t count = builder->params.size / sizeof(pfat_param);
    const pfat_param last = count ? param_at(builder, count - 1) : (pfat_param){0};
    PF_TRY(
        pf_check_limit("the size or alignment of a parameter", pf_max(size, alignment), PF_MAX_PARAM_BYTES));
    const uint64_t offset = pf_round_up((uint64_t)last.offset + last.size, pf_max(alignment, 1));
    PF_TRY(pf_check_limit("the size of a kernel's parameters", offset + size, PF_MAX_PARAM_BYTES));
    pf_table_add_param(builder,
                       (pfat_param){.offset = (uint32_t)offset, .size = (uint32_t)size, .kind = kind});
    return PFAT_OK;
}

void pf_table_set_type(pf_table_builder *builder, pfat_type type) {
    if (builder->params.size)
        ((pfat_param *)(builder->params.data + builder->params.size))[-1].reserved = type;
}

static void put_entry(pf_buffer *entry, const pf_table_builder *builder, pf_slice name,
                      const pfat_signature *shape) {
    pf_put_counted(entry, name);
    for (size_t axis = 0; axis < 3; axis++)
        pf_put_varint(entry, shape->required_block[axis]);
    for (size_t axis = 0; axis < 3; axis++)
        pf_put_varint(entry, shape->required_cluster[axis]);
    pf_put_varint(entry, shape->max_block_threads);
    pf_put_varint(entry, shape->required_warp_size);
    const size_t count = builder->params.size / sizeof(pfat_param);
    pf_put_varint(entry, count);
    uint32_t end = 0;
    bool typed = false;
    for (size_t i = 0; i < count; i++) {
        const pfat_param param = param_at(builder, i);
        pf_put_varint(entry, (uint32_t)(param.offset - end));
        pf_put_varint(entry, param.size);
        pf_put_varint(entry, param.kind);
        end = param.offset + param.size;
        typed |= pf_stored_type(&param) != PFAT_TYPE_UNKNOWN;
    }
    for (size_t i = 0; typed && i < count; i++)
        pf_put_varint(entry, param_at(builder, i).reserved);
}

static bool is_name(pf_slice name) {
    return name.size && pf_slice_until_nul(name).size == name.size;
}

pfat_status pf_table_add_kernel(pf_table_builder *builder, pf_slice name, const pfat_signature *shape) {
    if (!is_name(name))
        return pf_damaged("a kernel has no valid name");
    PF_TRY(pf_buffer_status(&builder->params));
    pf_buffer entry = {0};
    put_entry(&entry, builder, name, shape);
    pf_put_counted(&builder->entries, pf_slice_of_buffer(&entry));
    builder->entries.failed |= entry.failed;
    pf_buffer_free(&entry);
    pf_buffer_truncate(&builder->params, 0);
    builder->count++;
    PF_TRY(pf_buffer_status(&builder->entries));
    return pf_check_limit("the size of the kernels' signatures", builder->entries.size, PF_MAX_TABLE_SIZE);
}

static pf_slice name_of(pf_slice entry) {
    return pf_take_counted(&(pf_cursor){.rest = entry});
}

pf_slice pf_table_next_name(pf_cursor *table) {
    return name_of(pf_take_counted(table));
}

/* The order of strcmp. */
static int compare_names(pf_slice a, pf_slice b) {
    const int order = memcmp(a.data, b.data, pf_min(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static int compare_entries(const void *left, const void *right) {
    const pf_slice *a = left;
    const pf_slice *b = right;
    const int order = compare_names(name_of(*a), name_of(*b));
    return order ? order : (a->data > b->data) - (a->data < b->data);
}

pfat_status pf_table_finish(const pf_table_builder *builder, pf_buffer *out_table) {
    pf_slice *entries = calloc(builder->count + 1, sizeof *entries);
    if (!entries)
        return pf_out_of_memory();
    pf_cursor cursor = {.rest = pf_slice_of_buffer(&builder->entries)};
    for (size_t i = 0; i < builder->count; i++)
        entries[i] = pf_take_counted(&cursor);
    qsort(entries, builder->count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < builder->count; i++)
        if (i == 0 || !pf_slice_equal(name_of(entries[i - 1]), name_of(entries[i])))
            pf_put_counted(out_table, entries[i]);
    free(entries);
    return pf_buffer_status(out_table);
}

void pf_table_builder_free(pf_table_builder *builder) {
    pf_buffer_free(&builder->entries);
    pf_buffer_free(&builder->params);
}

/* Reads an entry up to its parameters. */
static pf_slice take_head(pf_cursor *entry, pfat_signature *signature) {
    const pf_slice name = pf_take_counted(entry);
    *signature = (pfat_signature)PFAT_SIZED(pfat_signature);
    for (size_t axis = 0; axis < 3; axis++)
        signature->required_block[axis] = pf_take_varint32(entry);
    for (size_t axis = 0; axis < 3; axis++)
        signature->required_cluster[axis] = pf_take_varint32(entry);
    signature->max_block_threads = pf_take_varint32(entry);
    signature->required_warp_size = pf_take_varint32(entry);
    signature->param_count = pf_take_varint32(entry);
    return name;
}

/* With no `params`, only checks them. */
static void take_params(pf_cursor *entry, uint32_t count, pfat_param *params) {
    uint32_t end = 0;
    for (uint32_t i = 0; i < count && !entry->failed; i++) {
        pfat_param param = {.offset = end + pf_take_varint32(entry)};
        param.size = pf_take_varint32(entry);
        const uint32_t kind = pf_take_varint32(entry);
        param.kind = kind <= PFAT_PARAM_LOCAL ? (pfat_param_kind)kind : PFAT_PARAM_UNKNOWN;
        entry->failed |= !pf_within(param.offset, param.size, PF_MAX_PARAM_BYTES);
        end = param.offset + param.size;
        if (params)
            params[i] = param;
    }
}

/* A type that is missing, from a later release or at odds with its parameter counts as unknown. */
static void take_types(pf_cursor *entry, uint32_t count, pfat_param *params) {
    for (uint32_t i = 0; i < count && pf_cursor_has_more(entry); i++) {
        const uint64_t type = pf_take_varint(entry);
        if (pf_type_is_valid(type) && pf_type_suits((pfat_type)type, &params[i]))
            params[i].reserved = (pfat_type)type;
    }
}

typedef struct totals {
    size_t kernels;
    size_t params;
    size_t name_bytes;
} totals;

static bool measure(pf_slice table, totals *total) {
    pf_cursor cursor = {.rest = table};
    pf_slice previous = pf_slice_of_text("");
    while (pf_cursor_has_more(&cursor)) {
        pf_cursor entry = {.rest = pf_take_counted(&cursor)};
        pfat_signature signature;
        const pf_slice name = take_head(&entry, &signature);
        take_params(&entry, signature.param_count, NULL);
        if (entry.failed || !is_name(name) || compare_names(previous, name) >= 0)
            return false;
        previous = name;
        total->kernels++;
        total->params += signature.param_count;
        total->name_bytes += name.size + 1;
    }
    return !cursor.failed;
}

pfat_status pf_kernels_parse(pf_slice table, pf_kernels **out_kernels) {
    totals total = {0};
    if (!measure(table, &total))
        return pf_damaged("a kernel table is malformed");
    pf_kernels *kernels =
        calloc(1, sizeof *kernels + total.kernels * (sizeof(void *) + sizeof(pfat_signature)) +
                      total.params * sizeof(pfat_param) + total.name_bytes);
    if (!kernels)
        return pf_out_of_memory();
    pfat_signature *signatures = (pfat_signature *)(kernels->signatures + total.kernels);
    pfat_param *params = (pfat_param *)(signatures + total.kernels);
    char *names = (char *)(params + total.params);

    pf_cursor cursor = {.rest = table};
    for (; kernels->count < total.kernels; kernels->count++) {
        pfat_signature *signature = &signatures[kernels->count];
        pf_cursor entry = {.rest = pf_take_counted(&cursor)};
        const pf_slice name = take_head(&entry, signature);
        take_params(&entry, signature->param_count, params);
        take_types(&entry, signature->param_count, params);
        signature->name = memcpy(names, name.data, name.size);
        signature->params = params;
        names += name.size + 1;
        params += signature->param_count;
        kernels->signatures[kernels->count] = signature;
    }
    *out_kernels = kernels;
    return PFAT_OK;
}

static int compare_with_name(const void *name, const void *signature) {
    return compare_names(*(const pf_slice *)name,
                         pf_slice_of_text((*(const pfat_signature *const *)signature)->name));
}

const pfat_signature *pf_kernels_find(const pf_kernels *kernels, pf_slice name) {
    const pfat_signature *const *found = (const pfat_signature *const *)bsearch(
        &name, (const void *)kernels->signatures, kernels->count, sizeof(void *), compare_with_name);
    return found ? *found : NULL;
}
