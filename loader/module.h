/* A fatbin on a device: its units, which load on first use, and their kernels. */
#ifndef POLYFAT_LOADER_MODULE_H
#define POLYFAT_LOADER_MODULE_H

#include "fatbin/util/map.h"
#include "loader/build.h"
#include "loader/device.h"
#include "loader/name_table.h"

/* Its unit owns it, and its references are the module's. Nothing in it changes. */
struct pfat_kernel {
    pfat_module *module;
    pfat_device *device;
    void *native;
    pfat_kernel_info info;
    size_t image;
    bool has_local_params;
    struct pfat_kernel *next; /* of its unit */
};

/* Text that a report has given out. */
typedef struct pf_kept_text {
    struct pf_kept_text *next;
    char text[];
} pf_kept_text;

/* Code in the driver: a whole unit, one part of one, or several that are linked. It does not change once it
 * is loaded. */
typedef struct pf_part {
    pthread_mutex_t lock; /* held while it loads; taken before its unit's */
    void *native;         /* NULL until it is loaded */
    pf_buffer code;
    size_t image;
    pfat_fatbin *linked; /* the linker's output, for its kernel table; NULL if there is none that we read */
} pf_part;

typedef struct pf_module_unit {
    pfat_selection *selection;

    pthread_mutex_t lock;    /* for the rest; held while the unit opens */
    pfat_unit_report report; /* its log is not kept up to date */
    pf_buffer log;
    uint32_t source_compiler; /* of a module that was made from source */
    bool compiled;            /* some of it was not in the cache */
    pf_kept_text *texts;

    /* Set once it is open. Its one part is then loaded, unless it has a partition. */
    pf_part *parts;
    size_t part_count;
    size_t parts_loaded;
    bool shares_part; /* it is linked with the unit that owns the part */
    pf_partition *partition;
    size_t position;       /* of the choice that was split */
    pf_buffer passed_over; /* the reasons of those before it */
    pf_part fallback;      /* a worse choice, whole, if the split one failed before any part was loaded */

    pfat_kernel *kernels;
    pf_map kernel_of; /* by the address of its signature */
} pf_module_unit;

/* The units that hold only relocatable code, which are linked together. */
typedef struct pf_link {
    pf_buffer selections; /* the const pfat_selection * of each */
    pthread_mutex_t lock; /* for the rest; taken after a unit's */
    pf_part *part;        /* once they are linked */
    pfat_unit_report report;
    bool refused; /* they do not link, so each is on its own */
} pf_link;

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

    pf_link relocatable;
    pf_name_tables names;
    size_t unit_count;
    pf_module_unit units[];
};

/* Unloads and frees it. None of its work may be running. */
void pf_module_destroy(pfat_module *module);

pfat_status pf_unit_init(pfat_module *module, size_t unit);
void pf_unit_destroy(pfat_module *module, size_t unit);

static inline bool pf_unit_fits(const pfat_module *module, size_t unit) {
    return pf_fitting_choice(module->units[unit].selection, 0) != NULL;
}

/* The unit's own image for a loaded part. Linked units share one part, which names only its owner's. */
static inline size_t pf_unit_image(const pf_module_unit *unit, const pf_part *part) {
    return unit->shares_part ? unit->report.image : part->image;
}

/* Loads the unit unless it is loaded, or divides it into parts that are still to be. */
pfat_status pf_unit_open(pfat_module *module, size_t unit);

/* Loads a part of an open unit, unless it is loaded. */
pfat_status pf_unit_load_part(pfat_module *module, size_t unit, size_t part);

/* Opens the unit, and loads the part that would have this kernel or variable. Gives NULL if none would. */
pfat_status pf_unit_load_name(pfat_module *module, size_t unit, const char *name, const pf_part **out_part);

/* The kernels in a loaded part of the unit, sorted by name. */
pfat_status pf_part_kernels(pfat_module *module, size_t unit, const pf_part *part,
                            const pfat_signature *const **out_kernels, size_t *out_count);

/* Loads what a kernel needs, and gives it without a reference. */
pfat_status pf_unit_kernel(pfat_module *module, size_t unit, const char *name, pfat_kernel **out_kernel);

/* Adds what a build did to the unit's report. Call it with the unit's lock, or before any other thread has
 * the module. */
void pf_unit_add_costs(pf_module_unit *unit, const pfat_unit_report *costs, const char *log);

/* The same, and also sets the state, the image and the reasons. */
void pf_unit_record_build(pf_module_unit *self, const pf_build *build, pfat_status status);

/* Loads every unit that fits, on all cores. */
pfat_status pf_load_eagerly(pfat_module *module);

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
