#include "fatbin/tuning.h"

#include "common/sized.h"
#include "fatbin/fatbin.h"
#include "fatbin/util/damage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Each text is stored with its NUL, so that it can be given out in place. */
static const char *take_string(pf_cursor *cursor) {
    const pf_slice text = pf_take_counted(cursor);
    cursor->failed |= pf_slice_until_nul(text).size + 1 != text.size;
    return cursor->failed ? "" : (const char *)text.data;
}

static void put_string(pf_buffer *out, const char *text) {
    pf_put_counted(out, (pf_slice){(const uint8_t *)text, strlen(text) + 1});
}

/* False at the end, and if it is malformed, which also fails the cursor. */
static bool take_tuning(pf_cursor *tunings, pfat_tuning *tuning) {
    if (!pf_cursor_has_more(tunings))
        return false;
    pf_cursor fields = {.rest = pf_take_counted(tunings)};
    tuning->struct_size = sizeof *tuning;
    tuning->model = take_string(&fields);
    tuning->kernel = take_string(&fields);
    tuning->defines = take_string(&fields);
    for (size_t axis = 0; axis < 3; axis++) {
        tuning->grid[axis] = pf_take_varint32(&fields);
        tuning->block[axis] = pf_take_varint32(&fields);
        tuning->cluster[axis] = pf_take_varint32(&fields);
    }
    tuning->shared_bytes = pf_take_varint32(&fields);
    tuning->launch_flags = pf_take_varint(&fields);
    tuning->run_ns = pf_take_varint(&fields);
    tunings->failed |= fields.failed || !*tuning->model || !*tuning->kernel;
    return !tunings->failed;
}

static void put_tuning(pf_buffer *tunings, const pfat_tuning *tuning) {
    pf_buffer fields = {0};
    put_string(&fields, tuning->model);
    put_string(&fields, tuning->kernel);
    put_string(&fields, tuning->defines ? tuning->defines : "");
    for (size_t axis = 0; axis < 3; axis++) {
        pf_put_varint(&fields, tuning->grid[axis]);
        pf_put_varint(&fields, tuning->block[axis]);
        pf_put_varint(&fields, tuning->cluster[axis]);
    }
    pf_put_varint(&fields, tuning->shared_bytes);
    pf_put_varint(&fields, tuning->launch_flags);
    pf_put_varint(&fields, tuning->run_ns);
    pf_put_counted(tunings, pf_slice_of_buffer(&fields));
    tunings->failed |= fields.failed;
    pf_buffer_free(&fields);
}

pfat_status pf_tunings_check(pf_slice tunings) {
    PF_TRY(pf_check_limit("the size of an image's tunings", tunings.size, PFAT_MAX_TEXT_SIZE));
    pf_cursor cursor = {.rest = tunings};
    for (pfat_tuning tuning; take_tuning(&cursor, &tuning);)
        continue;
    return cursor.failed ? pf_damaged("an image's tuning is malformed") : PFAT_OK;
}

bool pf_tunings_find(pf_slice tunings, const char *kernel, const char *model, pfat_tuning *found) {
    pf_cursor cursor = {.rest = tunings};
    bool any = false;
    for (pfat_tuning tuning; take_tuning(&cursor, &tuning);) {
        if (kernel && strcmp(tuning.kernel, kernel) != 0)
            continue;
        const bool for_model = model && strcmp(tuning.model, model) == 0;
        if (for_model || !any)
            *found = tuning;
        any = true;
        if (for_model)
            break;
    }
    return any;
}

pfat_status pfat_fatbin_image_tuning(const pfat_fatbin *fatbin, size_t image, size_t index,
                                     pfat_tuning *tuning) {
    PF_REQUIRE(fatbin);
    PF_TRY(pf_check_image_number(fatbin, image));
    pf_cursor cursor = {.rest = (*pf_record_slot(fatbin, image))->tunings};
    size_t count = 0;
    for (pfat_tuning ours; take_tuning(&cursor, &ours); count++)
        if (count == index)
            return PF_WRITE_SIZED(tuning, &ours);
    return pf_fail(PFAT_ERROR_NOT_FOUND, "image %zu has %zu tunings, and none with the number %zu", image,
                   count, index);
}

/* Keeps all but the tuning for the same model and kernel. They are copied as bytes, which keeps what a later
 * release has added to them. */
static void keep_others(pf_slice tunings, const pfat_tuning *replaced, pf_buffer *kept) {
    pf_cursor cursor = {.rest = tunings};
    const uint8_t *start = tunings.data;
    for (pfat_tuning tuning; take_tuning(&cursor, &tuning); start = cursor.rest.data)
        if (strcmp(tuning.model, replaced->model) != 0 || strcmp(tuning.kernel, replaced->kernel) != 0)
            pf_buffer_append(kept, start, (size_t)(cursor.rest.data - start));
}

pfat_status pfat_fatbin_add_tuning(pfat_fatbin *fatbin, size_t image, const pfat_tuning *tuning) {
    PF_REQUIRE(fatbin);
    PF_TRY(pf_check_image_number(fatbin, image));
    pfat_tuning ours;
    PF_TRY(PF_READ_SIZED(&ours, tuning));
    if (!ours.model || !*ours.model || !ours.kernel || !*ours.kernel)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: a tuning needs a model and a kernel", __func__);

    pf_record **slot = pf_record_slot(fatbin, image);
    pf_buffer tunings = {0};
    keep_others((*slot)->tunings, &ours, &tunings);
    put_tuning(&tunings, &ours);
    pf_record draft = pf_record_draft(*slot);
    draft.tunings = pf_slice_of_buffer(&tunings);
    pf_record *record = NULL;
    const pfat_status status = tunings.failed ? pf_out_of_memory() : pf_record_create(&draft, &record);
    pf_buffer_free(&tunings);
    PF_TRY(status);
    pf_record_release(*slot);
    *slot = record;
    pf_fatbin_renumber(fatbin, pf_unit_of_image(fatbin, image), false);
    return PFAT_OK;
}

pfat_status pfat_tuning_value(const pfat_tuning *tuning, const char *name, int64_t *out_value) {
    PF_REQUIRE(name);
    PF_REQUIRE(out_value);
    pfat_tuning ours;
    PF_TRY(PF_READ_SIZED(&ours, tuning));
    const size_t length = strlen(name);
    for (const char *line = ours.defines; line && *line; line += *line == '\n') {
        const char *end = strchrnul(line, '\n');
        if (strncmp(line, name, length) == 0 && line[length] == '=') {
            const char *digits = line + length + 1;
            char *rest = NULL;
            errno = 0;
            const int64_t value = strtoll(digits, &rest, 0);
            if (errno || rest == digits || rest + strspn(rest, "uUlL") != end)
                return pf_fail(PFAT_ERROR_FORMAT, "the macro %.*s is no whole number", (int)(end - line),
                               line);
            *out_value = value;
            return PFAT_OK;
        }
        line = end;
    }
    return pf_fail(PFAT_ERROR_NOT_FOUND,
                   "the tuning has no macro %s; 'polyfat list --json' shows those that it has", name);
}
