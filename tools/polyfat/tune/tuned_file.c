#include "tools/polyfat/tune/tuned_file.h"

#include "common/file.h"
#include "compilers/source.h"
#include "fatbin/names.h"
#include "tools/polyfat/advice.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/images.h"

#include <string.h>
#include <sys/stat.h>

typedef struct tuned_file {
    const sweep *owner;
    const char *path;
    pfat_fatbin *fatbin;
    pf_buffer unit;
    size_t old_image; /* the unit's image for this model; PFAT_NO_INDEX if it has none */
} tuned_file;

static void find_old_image(tuned_file *self) {
    size_t unit = 0;
    self->old_image = PFAT_NO_INDEX;
    if (find_unit(self->fatbin, pf_buffer_text(&self->unit), &unit) != PFAT_OK)
        return;
    const pfat_unit_info range = unit_at(self->fatbin, unit);
    pfat_tuning tuning;
    for (size_t image = range.first_image; image < range.first_image + range.image_count; image++)
        if (tuning_at(self->fatbin, image, 0, &tuning) && strcmp(tuning.model, self->owner->device.name) == 0)
            self->old_image = image;
}

static pfat_status open_file(const sweep *owner, const char *path, tuned_file *self) {
    const char *unit = option_value(owner->plan.call, "unit");
    *self = (tuned_file){.owner = owner, .path = path};
    if (unit)
        pf_buffer_printf(&self->unit, "%s", unit);
    else
        pf_source_unit_name(owner->plan.source, &self->unit);
    PF_TRY(pf_buffer_status(&self->unit));
    struct stat file;
    const bool has_contents = stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0;
    PF_TRY(has_contents ? pfat_fatbin_open_file(path, NULL, &self->fatbin)
                        : pfat_fatbin_create(&self->fatbin));
    if (pfat_fatbin_format(self->fatbin) != PFAT_FORMAT_PFAT)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "%s is not a .pfat, the one format that holds tunings; give -o "
                       "another name, or convert it with 'polyfat pack'",
                       path);
    find_old_image(self);
    return PFAT_OK;
}

static void close_file(tuned_file *self) {
    pfat_fatbin_release(self->fatbin);
    pf_buffer_free(&self->unit);
}

/* Steps through the old image's tunings of other kernels. */
static bool next_sibling(const tuned_file *self, size_t *index, pfat_tuning *tuning) {
    while (self->old_image != PFAT_NO_INDEX && tuning_at(self->fatbin, self->old_image, (*index)++, tuning)) {
        pf_name_match match = PF_NAME_DIFFERS;
        const char *kernel = self->owner->plan.kernel;
        if (strcmp(kernel, tuning->kernel) != 0 &&
            (pf_match_name(kernel, tuning->kernel, &match) != PFAT_OK || match < PF_NAME_LOOSE))
            return true;
    }
    return false;
}

static pfat_status inherit(const tuned_file *self, const pfat_tuning *sibling, pf_words *inherited) {
    const sweep *owner = self->owner;
    for (char *rest = strdupa(sibling->defines); rest && *rest;) {
        const char *define = strsep(&rest, "\n");
        for (const candidate *each = owner->candidates; each < owner->candidates + owner->count; each++) {
            const char *own = find_same_name(&each->defines, define);
            if (own && strcmp(own, define) != 0)
                return pf_fail(
                    PFAT_ERROR_EXISTS,
                    "%s has kernel %s tuned with %s on this model, and the same image would now get %s; "
                    "sweep a macro of this kernel's own, or give it a unit of its own with --unit",
                    self->path, sibling->kernel, define, own);
        }
        if (!find_same_name(&owner->candidates->defines, define) && !pf_words_have(inherited, define))
            pf_words_add(inherited, "%s", define);
    }
    return pf_words_status(inherited);
}

static pfat_status inherit_all(const tuned_file *self, pf_words *inherited) {
    pfat_tuning sibling;
    for (size_t index = 0; next_sibling(self, &index, &sibling);)
        PF_TRY(inherit(self, &sibling, inherited));
    return PFAT_OK;
}

pfat_status check_writable(const char *path) {
    pf_output output;
    PF_TRY(pf_output_open(path, &output));
    (void)pf_output_close(&output, PFAT_ERROR_BUSY); /* any failure discards it */
    return PFAT_OK;
}

pfat_status read_tuned_file(sweep *self, const destination *to) {
    tuned_file file;
    pfat_status status = open_file(self, to->path, &file);
    if (status == PFAT_OK)
        status = inherit_all(&file, &self->inherited);
    close_file(&file);
    return status;
}

static pfat_status check_siblings_unchanged(const tuned_file *self) {
    pf_words now = {0};
    pfat_status status = inherit_all(self, &now);
    for (const char *const *define = pf_words_list(&now); *define && status == PFAT_OK; define++)
        if (!pf_words_have(&self->owner->inherited, *define))
            status =
                pf_fail(PFAT_ERROR_BUSY, "another kernel was tuned into %s meanwhile, with %s; tune again",
                        self->path, *define);
    pf_words_free(&now);
    return status;
}

static pfat_status add_own_tuning(const sweep *self, const candidate *winner, pfat_fatbin *built) {
    pf_buffer defines = {0};
    for (const char *const *define = pf_words_list(&winner->defines); *define; define++)
        pf_buffer_printf(&defines, "%s\n", *define);
    pfat_tuning tuning = {.struct_size = sizeof tuning,
                          .model = self->device.name,
                          .kernel = pf_buffer_text(&self->symbol),
                          .defines = pf_buffer_text(&defines),
                          .shared_bytes = winner->config.shared_bytes,
                          .launch_flags = winner->config.flags,
                          .run_ns = (uint64_t)(winner->ms.median * 1e6)};
    memcpy(tuning.grid, winner->config.grid, sizeof tuning.grid);
    memcpy(tuning.block, winner->config.block, sizeof tuning.block);
    memcpy(tuning.cluster, winner->config.cluster, sizeof tuning.cluster);
    const pfat_status status =
        defines.failed ? pf_out_of_memory() : pfat_fatbin_add_tuning(built, 0, &tuning);
    pf_buffer_free(&defines);
    return status;
}

static pfat_status warn_of_untuned_kernels(const sweep *self, const candidate *winner, pfat_fatbin *built) {
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    pfat_tuning tuning;
    PF_TRY(pfat_fatbin_image_kernels(built, 0, &kernels, &count));
    if (count && tuning_at(built, 0, count - 1, &tuning))
        return PFAT_OK;
    if (winner->defines.count > self->plan.compile.defines.count)
        warn(self->plan.call,
             "the source's other kernels are built with %s too; tune any whose launch depends on that",
             pf_buffer_text(&winner->name));
    return PFAT_OK;
}

/* `polyfat compile` may have given the model a second image. */
static pfat_status remove_old_images(tuned_file *self) {
    for (; self->old_image != PFAT_NO_INDEX; find_old_image(self))
        PF_TRY(pfat_fatbin_remove_images(self->fatbin, &self->old_image, 1));
    return PFAT_OK;
}

static pfat_status add_winner(tuned_file *self, const candidate *winner) {
    const sweep *owner = self->owner;
    pfat_fatbin *built = owner->candidates[winner->build].fatbin;
    pfat_tuning sibling;
    PF_TRY(check_siblings_unchanged(self));
    for (size_t index = 0; next_sibling(self, &index, &sibling);)
        PF_TRY(pfat_fatbin_add_tuning(built, 0, &sibling));
    PF_TRY(add_own_tuning(owner, winner, built));
    PF_TRY(warn_of_untuned_kernels(owner, winner, built));
    PF_TRY(remove_old_images(self));
    const pfat_add_options options = {.struct_size = sizeof options,
                                      .flags = PFAT_ADD_MERGE_UNITS | PFAT_ADD_REPLACE,
                                      .unit = pf_buffer_text(&self->unit),
                                      .label = owner->device.name};
    PF_TRY(pfat_fatbin_add_fatbin(self->fatbin, built, &options));
    size_t unit = 0;
    PF_TRY(find_unit(self->fatbin, options.unit, &unit));
    return warn_if_kernels_differ(owner->plan.call, self->fatbin, unit,
                                  "Build and tune the unit from one version of its source.");
}

pfat_status store_winner(const sweep *self, const candidate *winner, destination *to) {
    const int lock = lock_output(to->path);
    tuned_file file;
    pfat_status status = open_file(self, to->path, &file);
    if (status == PFAT_OK)
        status = add_winner(&file, winner);
    to->options.flags |= has_option(self->plan.call, "compress") ? 0 : PFAT_WRITE_KEEP_ENCODING;
    if (status == PFAT_OK)
        status = write_fatbin(self->plan.call, file.fatbin, to);
    close_file(&file);
    unlock_file(lock);
    return status;
}
