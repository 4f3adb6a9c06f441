#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"
#include "tools/support/table.h"
#include "tools/support/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct tally {
    const char *target;
    pfat_image_kind kind;
    size_t images;
    uint64_t size;
    uint64_t stored_size;
} tally;

typedef struct listing {
    const pfat_fatbin *fatbin;
    image_filter filter;
    bool summary_only;
    tally *tallies; /* one for each kind and target */
    size_t tally_count;
    tally total;
} listing;

static int by_kind_and_target(const void *left, const void *right) {
    const tally *a = left;
    const tally *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strverscmp(a->target, b->target);
}

static void add_tally(tally *sum, const tally *part) {
    sum->images += part->images;
    sum->size += part->size;
    sum->stored_size += part->stored_size;
}

static void count_by_target(listing *list) {
    size_t count = 0;
    for (size_t image = 0; image < pfat_fatbin_image_count(list->fatbin); image++) {
        const pfat_image_info info = image_at(list->fatbin, image);
        if (filter_passes(&list->filter, &info))
            list->tallies[count++] = (tally){info.target, info.kind, 1, info.size, info.stored_size};
    }
    qsort(list->tallies, count, sizeof(tally), by_kind_and_target);
    for (size_t i = 0; i < count; i++) {
        const tally next = list->tallies[i];
        add_tally(&list->total, &next);
        if (i > 0 && by_kind_and_target(&list->tallies[list->tally_count - 1], &next) == 0)
            add_tally(&list->tallies[list->tally_count - 1], &next);
        else
            list->tallies[list->tally_count++] = next;
    }
}

static void print_json(const listing *list) {
    pf_json json = pf_json_start(stdout);
    pf_json_string(&json, "format", pfat_format_name(pfat_fatbin_format(list->fatbin)));
    if (!list->summary_only) {
        pf_json_array(&json, "images");
        for (size_t image = 0; image < pfat_fatbin_image_count(list->fatbin); image++) {
            const pfat_image_info info = image_at(list->fatbin, image);
            if (filter_passes(&list->filter, &info))
                json_image(&json, NULL, list->fatbin, image);
        }
        pf_json_end(&json);
    }
    pf_json_array(&json, "targets");
    for (const tally *each = list->tallies; each < list->tallies + list->tally_count; each++) {
        pf_json_line_object(&json, NULL);
        pf_json_string(&json, "kind", pfat_image_kind_name(each->kind));
        pf_json_string(&json, "target", each->target);
        pf_json_uint(&json, "image_count", each->images);
        pf_json_uint(&json, "size", each->size);
        pf_json_uint(&json, "stored_size", each->stored_size);
        pf_json_end(&json);
    }
    pf_json_finish(&json);
}

static pfat_status print_images(const listing *list) {
    pf_table table = pf_table_start("UNIT|KIND|TARGET|>SIZE|>STORED|LABEL|NOTES");
    for (size_t image = 0; image < pfat_fatbin_image_count(list->fatbin); image++) {
        const pfat_image_info info = image_at(list->fatbin, image);
        if (!filter_passes(&list->filter, &info))
            continue;
        const bool relocatable = info.flags & PFAT_IMAGE_RELOCATABLE;
        pf_table_cell(&table, "%s", unit_at(list->fatbin, info.unit).name);
        pf_table_cell(&table, "%s", pfat_image_kind_name(info.kind));
        pf_table_cell(&table, "%s", info.target);
        pf_table_cell(&table, "%s", pf_size_text(info.size).text);
        pf_table_cell(&table, "%s", pf_size_text(info.stored_size).text);
        pf_table_cell(&table, "%s", info.label);
        pf_table_cell(&table, "%s%s%s", relocatable ? "relocatable" : "",
                      relocatable && *info.options ? ", " : "", info.options);
    }
    PF_TRY(pf_table_print(&table, stdout, ""));
    say("\n");
    return PFAT_OK;
}

static void add_summary_row(pf_table *table, const tally *row, const char *kind, uint64_t all_stored) {
    pf_table_cell(table, "%s", row->target);
    pf_table_cell(table, "%s", kind);
    pf_table_cell(table, "%zu", row->images);
    pf_table_cell(table, "%s", pf_size_text(row->size).text);
    pf_table_cell(table, "%s", pf_size_text(row->stored_size).text);
    pf_table_cell(table, "%.1f%%", all_stored ? 100.0 * (double)row->stored_size / (double)all_stored : 0);
}

static pfat_status print_text(const invocation *call, const listing *list) {
    if (list->total.images == 0) {
        const bool empty = pfat_fatbin_image_count(list->fatbin) == 0;
        say("%s has no %simages\n", input_name(operand(call, 0)), empty ? "" : "such ");
        return PFAT_OK;
    }
    if (!list->summary_only)
        PF_TRY(print_images(list));
    pf_table table = pf_table_start("TARGET|KIND|>IMAGES|>SIZE|>STORED|>SHARE");
    for (const tally *each = list->tallies; each < list->tallies + list->tally_count; each++)
        add_summary_row(&table, each, pfat_image_kind_name(each->kind), list->total.stored_size);
    add_summary_row(&table, &list->total, "", list->total.stored_size);
    PF_TRY(pf_table_print(&table, stdout, ""));
    const pfat_format format = pfat_fatbin_format(list->fatbin);
    if ((format == PFAT_FORMAT_HOST || format == PFAT_FORMAT_ARCHIVE) && !has_option(call, "deep"))
        say("\nThese are in the usual sections. Some libraries keep more elsewhere, which --deep finds.\n");
    return PFAT_OK;
}

static pfat_status list_images(invocation *call, pfat_fatbin *fatbin) {
    listing list = {.fatbin = fatbin, .summary_only = has_option(call, "summary"), .total.target = "total"};
    PF_TRY(read_filter(call, fatbin, &list.filter));
    list.tallies = calloc(pfat_fatbin_image_count(fatbin) + 1, sizeof(tally));
    if (!list.tallies)
        return pf_out_of_memory();
    count_by_target(&list);
    pfat_status status = PFAT_OK;
    if (has_option(call, "json"))
        print_json(&list);
    else
        status = print_text(call, &list);
    free(list.tallies);
    return status;
}

static pfat_status list(invocation *call) {
    return with_input(call, list_images);
}

const command list_command = {
    .name = "list",
    .synopsis = "FILE [--deep] [--summary] [--json]",
    .summary = "List a file's images, and its bytes by target",
    .options = (const option_spec[]){OPTION_DEEP,
                                     {.name = "summary", .help = "only the bytes by target"},
                                     FILTER_OPTIONS,
                                     OPTION_JSON,
                                     {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = list,
};
