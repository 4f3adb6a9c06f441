/* Loading one unit into the driver, whole or part by part. */
#include "loader/module.h"
#include "loader/partition.h"

#include <stdlib.h>

pfat_status pf_unit_init(pfat_module *module, size_t unit) {
    pf_module_unit *self = &module->units[unit];
    PF_TRY(pf_plan_select(&module->plan, unit, &self->selection));
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->fallback.lock, NULL);
    const pfat_choice *best = pf_fitting_choice(self->selection, 0);
    self->report = (pfat_unit_report){
        .unit = pf_unit_name(module->fatbin, unit),
        .state = best ? PFAT_UNIT_PENDING : PFAT_UNIT_NO_IMAGE,
        .image = PFAT_NO_INDEX,
        .target = "",
        .log = "",
    };
    if (best)
        pf_report_choice(module->fatbin, best, &self->report);
    if (pf_needs_link(self->selection))
        pf_buffer_append(&module->relocatable.selections, (const void *)&self->selection,
                         sizeof(pfat_selection *));
    return PFAT_OK;
}

static void unload(const pfat_device *device, pf_part *part) {
    if (part->native)
        device->ops->module_unload(device->native, part->native);
    pf_buffer_free(&part->code);
    pfat_fatbin_release(part->linked);
    pthread_mutex_destroy(&part->lock);
}

static void free_parts(const pfat_module *module, pf_module_unit *self) {
    if (!self->shares_part) {
        for (size_t i = 0; i < self->part_count; i++)
            unload(module->device, &self->parts[i]);
        free(self->parts);
    }
    self->parts = NULL;
    self->part_count = 0;
}

void pf_unit_destroy(pfat_module *module, size_t unit) {
    pf_module_unit *self = &module->units[unit];
    const pfat_device *device = module->device;
    for (pfat_kernel *kernel = self->kernels, *next = NULL; kernel; kernel = next) {
        next = kernel->next;
        if (device->ops->kernel_close)
            device->ops->kernel_close(device->native, kernel->native);
        free(kernel);
    }
    pf_map_free(&self->kernel_of);
    free_parts(module, self);
    unload(device, &self->fallback);
    pf_partition_close(self->partition);
    pf_buffer_free(&self->passed_over);
    pf_buffer_free(&self->log);
    for (pf_kept_text *text = self->texts, *next = NULL; text; text = next) {
        next = text->next;
        free(text);
    }
    pfat_selection_release(self->selection);
    pthread_mutex_destroy(&self->lock);
}

typedef struct destination {
    pfat_module *module;
    pf_part *part;
} destination;

/* A driver's output need not be in a form that we read; the units' own tables then serve. */
static pfat_status open_linked(const pf_buffer *code, pf_part *part) {
    const pfat_open_options options = {sizeof options, PFAT_OPEN_BORROW};
    const pfat_status status = pfat_fatbin_open(code->data, code->size, &options, &part->linked);
    return status == PFAT_ERROR_OUT_OF_MEMORY ? status : PFAT_OK;
}

static pfat_status give_to_driver(pf_build *build, const pfat_choice *choice, pf_buffer *code) {
    const destination *to = build->context;
    pf_part loaded = {0};
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    PF_TRY(choice->flags & PFAT_CHOICE_LINKS
               ? open_linked(code, &loaded)
               : pfat_fatbin_image_kernels(build->fatbin, choice->image, &kernels, &count));

    const uint64_t start = pf_now_ns();
    const pfat_status status =
        PF_DRIVE(to->module->device, module_load, code->data, code->size, &loaded.native);
    build->report.driver_ms += pf_build_trace(build, "driver", start);
    if (status != PFAT_OK) {
        pfat_fatbin_release(loaded.linked);
        return status;
    }
    to->part->native = loaded.native;
    to->part->linked = loaded.linked;
    to->part->image = choice->image;
    to->part->code = *code;
    *code = (pf_buffer){0};
    return PFAT_OK;
}

static pf_build start_build(destination *to, size_t unit) {
    return (pf_build){.plan = &to->module->plan,
                      .fatbin = to->module->fatbin,
                      .unit = unit,
                      .accept = give_to_driver,
                      .context = to};
}

static pfat_status create_parts(pf_module_unit *self, size_t count) {
    self->parts = calloc(count, sizeof *self->parts);
    if (!self->parts)
        return pf_out_of_memory();
    for (; self->part_count < count; self->part_count++)
        pthread_mutex_init(&self->parts[self->part_count].lock, NULL);
    return PFAT_OK;
}

static pfat_status keep_partition(pfat_module *module, pf_module_unit *self, pf_build *build) {
    free_parts(module, self);
    const pfat_status status = create_parts(self, pf_partition_size(build->partition));
    if (status != PFAT_OK) {
        pf_partition_close(build->partition);
        return status;
    }
    self->partition = build->partition;
    self->position = build->position;
    self->passed_over = build->reasons;
    build->reasons = (pf_buffer){0};
    pf_unit_add_costs(self, &build->report, pf_buffer_text(&build->log));
    return PFAT_OK;
}

/* The first of the units to need the link makes it, and the others find it made. */
static pfat_status link_unit(pfat_module *module, pf_module_unit *self, pf_build *build) {
    pf_link *link = &module->relocatable;
    pthread_mutex_lock(&link->lock);
    pfat_status status = PFAT_OK;
    if (link->part) {
        free_parts(module, self);
        self->parts = link->part;
        self->part_count = 1;
        self->shares_part = true;
        build->report = link->report;
        pf_report_choice(module->fatbin, pf_fitting_choice(self->selection, 0), &build->report);
    } else {
        const size_t count = link->refused ? 0 : link->selections.size / sizeof(pfat_selection *);
        status = pf_build_linked(build, self->selection, (const pfat_selection *const *)link->selections.data,
                                 count);
        link->refused |= status == PFAT_OK && !build->linked_count;
        link->part = status == PFAT_OK && !link->refused ? self->parts : NULL;
        link->report = build->report;
    }
    pthread_mutex_unlock(&link->lock);
    return status;
}

static pfat_status open_locked(pfat_module *module, size_t unit) {
    pf_module_unit *self = &module->units[unit];
    PF_TRY(create_parts(self, 1));
    destination to = {module, self->parts};
    pf_build build = start_build(&to, unit);
    build.may_split = true;
    pfat_status status = pf_needs_link(self->selection) ? link_unit(module, self, &build)
                                                        : pf_build_unit(&build, self->selection);
    if (build.partition)
        status = keep_partition(module, self, &build);
    else
        pf_unit_record_build(self, &build, status);
    if (status != PFAT_OK)
        free_parts(module, self);
    pf_build_free(&build);
    return status;
}

pfat_status pf_unit_open(pfat_module *module, size_t unit) {
    pthread_mutex_lock(&module->units[unit].lock);
    const pfat_status status = module->units[unit].parts ? PFAT_OK : open_locked(module, unit);
    pthread_mutex_unlock(&module->units[unit].lock);
    return status;
}

static bool has_fallback(pf_module_unit *self) {
    pthread_mutex_lock(&self->lock);
    const bool loaded = self->fallback.native != NULL;
    pthread_mutex_unlock(&self->lock);
    return loaded;
}

/* With the unit's lock. All of a unit must come from one image, since another may divide its variables among
 * its kernels in another way. So once a part is in use, there is no falling back. */
static pfat_status settle_part(pf_module_unit *self, pf_build *build, destination *to, pfat_status status) {
    if (self->fallback.native)
        return PFAT_OK;
    if (pf_blames_the_image(status) && !self->parts_loaded) {
        pf_unit_add_costs(self, &build->report, "");
        to->part = &self->fallback;
        status = pf_build_unit(build, self->selection);
    } else if (status == PFAT_OK && ++self->parts_loaded == self->part_count) {
        pf_partition_drop_source(self->partition);
    }
    pf_unit_record_build(self, build, status);
    return status;
}

static pfat_status load_part_locked(pfat_module *module, size_t unit, size_t part) {
    pf_module_unit *self = &module->units[unit];
    destination to = {module, &self->parts[part]};
    pf_build build = start_build(&to, unit);
    build.position = self->position;
    build.partition = self->partition;
    build.part = part;
    pf_buffer_append(&build.reasons, pf_buffer_text(&self->passed_over), self->passed_over.size);
    pfat_status status = pf_build_unit(&build, self->selection);
    pthread_mutex_lock(&self->lock);
    status = settle_part(self, &build, &to, status);
    pthread_mutex_unlock(&self->lock);
    pf_build_free(&build);
    return status;
}

pfat_status pf_unit_load_part(pfat_module *module, size_t unit, size_t part) {
    pf_part *wanted = &module->units[unit].parts[part];
    if (!module->units[unit].partition || has_fallback(&module->units[unit]))
        return PFAT_OK;
    pthread_mutex_lock(&wanted->lock);
    const pfat_status status = wanted->native ? PFAT_OK : load_part_locked(module, unit, part);
    pthread_mutex_unlock(&wanted->lock);
    return status;
}

pfat_status pf_unit_load_name(pfat_module *module, size_t unit, const char *name, const pf_part **out_part) {
    pf_module_unit *self = &module->units[unit];
    *out_part = NULL;
    PF_TRY(pf_unit_open(module, unit));
    const size_t part = self->partition ? pf_partition_find(self->partition, name) : 0;
    if (part != PFAT_NO_INDEX)
        PF_TRY(pf_unit_load_part(module, unit, part));
    if (has_fallback(self))
        *out_part = &self->fallback;
    else if (part != PFAT_NO_INDEX)
        *out_part = &self->parts[part];
    return PFAT_OK;
}

pfat_status pf_part_kernels(pfat_module *module, size_t unit, const pf_part *part,
                            const pfat_signature *const **out_kernels, size_t *out_count) {
    if (part->linked)
        return pfat_fatbin_image_kernels(part->linked, 0, out_kernels, out_count);
    const size_t image = pf_unit_image(&module->units[unit], part);
    return pfat_fatbin_image_kernels(module->fatbin, image, out_kernels, out_count);
}
