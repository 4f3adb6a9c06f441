/* A fatbin on a device: its units, which load on first use, and their kernels. */
#ifndef POLYFAT_LOADER_MODULE_H
#define POLYFAT_LOADER_MODULE_H

#include "loader/device.h"
#include "loader/plan.h"

/* Its unit owns it, and its references are the module's. Nothing in it changes. */
struct pfat_kernel {
    pfat_module *module;
    pfat_device *device;
    void *native;
    pfat_kernel_info info;
    bool has_local_params;
};

/* Text that a report has given out. */
typedef struct pf_kept_text {
    struct pf_kept_text *next;
    char text[];
} pf_kept_text;

typedef struct pf_module_unit {
    pfat_selection *selection;

    pthread_mutex_t lock; /* for the rest; held while the unit loads */
    pfat_unit_report report;
    pf_kept_text *texts;

    /* Set once the state is PFAT_UNIT_LOADED. */
    void *native;
    pf_buffer code;
    const pfat_signature *const *signatures;
    pfat_kernel **kernels; /* one slot for each signature, filled on lookup */
    size_t kernel_count;
} pf_module_unit;

struct pfat_module {
    pf_refs refs;
    pfat_device *device;
    pfat_fatbin *fatbin;
    pf_plan plan;
    _Atomic uint64_t latest_capture; /* the device's latest_capture when it was last launched during one */

    /* Under the device's lock. A retired module has no references, and holds none to the device. */
    LIST_ENTRY(pfat_module) link;
    bool retired;
    size_t graphs;

    size_t unit_count;
    pf_module_unit units[];
};

pfat_status pf_unit_init(pfat_module *module, size_t unit);
void pf_unit_destroy(pfat_module *module, size_t unit);

static inline bool pf_unit_fits(const pfat_module *module, size_t unit) {
    return pf_fitting_choice(module->units[unit].selection, 0) != NULL;
}

/* Loads the unit unless it is loaded. */
pfat_status pf_unit_load(pfat_module *module, size_t unit);

/* A kernel of a loaded unit, without a reference. */
pfat_status pf_unit_kernel(pfat_module *module, size_t unit, const char *name, pfat_kernel **out_kernel);

/* For a device that is closing, whose modules are therefore all retired. */
void pf_unload_all_modules(pfat_device *device);

/* Called for each launch. It marks the module as used by every capture now open on its device, since a stream
 * can join a capture through an event; that needs neither a lock nor memory. */
static inline void pf_module_note_launch(pfat_module *module) {
    if (!atomic_load_explicit(&module->device->captures, memory_order_acquire))
        return;
    const uint64_t serial = atomic_load(&module->device->latest_capture);
    uint64_t noted = atomic_load(&module->latest_capture);
    while (noted < serial && !atomic_compare_exchange_weak(&module->latest_capture, &noted, serial))
        continue;
}

#endif
