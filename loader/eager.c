/* Loading all of a module at once. */
#include "common/parallel.h"
#include "loader/module.h"

typedef struct task {
    size_t unit;
    size_t part;
} task;

typedef struct eager_load {
    pfat_module *module;
    pf_buffer tasks;
    bool only_relocatable;
} eager_load;

/* Beside units that need no link, one that cannot be linked fails only when it is used: a static library may
 * hold objects whose other halves are elsewhere. */
static pfat_status open_unit(void *context, size_t unit, size_t thread) {
    const eager_load *load = context;
    (void)thread;
    if (!pf_unit_fits(load->module, unit))
        return PFAT_OK;
    const pfat_status status = pf_unit_open(load->module, unit);
    const bool optional = pf_needs_link(load->module->units[unit].selection) && !load->only_relocatable;
    return optional && pf_blames_the_image(status) ? PFAT_OK : status;
}

static pfat_status load_part(void *context, size_t index, size_t thread) {
    const eager_load *load = context;
    const task *next = (const task *)load->tasks.data + index;
    (void)thread;
    return pf_unit_load_part(load->module, next->unit, next->part);
}

pfat_status pf_load_eagerly(pfat_module *module) {
    eager_load load = {.module = module, .only_relocatable = true};
    size_t to_compile = 0;
    for (size_t unit = 0; unit < module->unit_count; unit++) {
        const pfat_choice *best = pf_fitting_choice(module->units[unit].selection, 0);
        to_compile += best && best->compilers;
        load.only_relocatable &= !best || best->flags & PFAT_CHOICE_LINKS;
    }
    /* Drivers load native code one module at a time, so only compiles are worth a thread. */
    PF_TRY(pf_parallel_for(module->unit_count, to_compile > 1 ? 0 : 1, open_unit, &load));
    for (size_t unit = 0; unit < module->unit_count; unit++)
        for (size_t part = 0; module->units[unit].partition && part < module->units[unit].part_count; part++)
            pf_buffer_append(&load.tasks, &(task){unit, part}, sizeof(task));
    const pfat_status status = load.tasks.failed
                                   ? pf_out_of_memory()
                                   : pf_parallel_for(load.tasks.size / sizeof(task), 0, load_part, &load);
    pf_buffer_free(&load.tasks);
    return status;
}
