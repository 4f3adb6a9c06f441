/* Finding the device that a caller's words and options mean. */
#include "common/sized.h"
#include "loader/device.h"
#include "loader/plan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct search {
    pfat_runtime *runtime;
    pfat_device_options options;
    const char *which;
    const pf_driver *driver; /* NULL: any */
    long ordinal;            /* negative: any */
    char uuid[33];           /* its digits alone; empty: any */
    bool cpu_only;

    pf_buffer notes;     /* the devices that were found instead, which are the likelier cause */
    pf_buffer absent;    /* the backends that have none */
    pfat_status failure; /* what to return if nothing is found */
} search;

/* Takes a UUID with or without its dashes and the "GPU-" that nvidia-smi prints. */
static bool uuid_digits(const char *text, char out_digits[33]) {
    size_t count = 0;
    for (text += strncasecmp(text, "GPU-", 4) == 0 ? 4 : 0; *text; text++) {
        if (*text == '-')
            continue;
        if (count == 32 || !isxdigit((unsigned char)*text))
            return false;
        out_digits[count++] = (char)tolower((unsigned char)*text);
    }
    out_digits[count] = 0;
    return count == 32;
}

static bool parse_backend(search *wanted) {
    const size_t length = strcspn(wanted->which, ":");
    for (const pf_driver *const *driver = pf_drivers; *driver; driver++)
        if (strlen((*driver)->name) == length && strncasecmp(wanted->which, (*driver)->name, length) == 0)
            wanted->driver = *driver;
    if (!wanted->driver || !wanted->which[length])
        return wanted->driver != NULL;
    const char *number = wanted->which + length + 1;
    char *end = NULL;
    wanted->ordinal = strtol(number, &end, 10);
    return isdigit((unsigned char)*number) && !*end;
}

static pfat_status parse(search *wanted) {
    wanted->cpu_only = strcasecmp(wanted->which, "cpu") == 0;
    if (wanted->cpu_only || strcasecmp(wanted->which, "best") == 0 || parse_backend(wanted) ||
        uuid_digits(wanted->which, wanted->uuid))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                   "\"%s\" names no device; give best, a backend (cuda, hip, cpu, opencl), an id such as "
                   "cuda:0, or a UUID",
                   wanted->which);
}

static bool is_named(const search *wanted, const pf_device_entry *entry) {
    char digits[33];
    if (wanted->uuid[0])
        return uuid_digits(entry->info.uuid, digits) && strcmp(digits, wanted->uuid) == 0;
    if (wanted->cpu_only)
        return entry->info.type == PFAT_DEVICE_CPU;
    return wanted->ordinal < 0 || wanted->ordinal == entry->ordinal;
}

static pfat_status open_if_suitable(const search *wanted, pf_device_entry *entry, pfat_device **out_device) {
    if (wanted->options.require_gpu && entry->info.type == PFAT_DEVICE_CPU)
        return pf_fail(PFAT_ERROR_NO_DEVICE, "%s (%s) is a CPU, and a GPU is required", entry->info.id,
                       entry->info.name);
    PF_TRY(pf_device_acquire(wanted->runtime, entry, out_device));
    if (!wanted->options.must_fit)
        return PFAT_OK;
    pf_plan plan;
    pfat_status status = pf_plan_for_device(*out_device, wanted->options.must_fit, &plan);
    if (status == PFAT_OK)
        status = pf_plan_require_fit(&plan);
    if (status != PFAT_OK) {
        pfat_device_release(*out_device);
        *out_device = NULL;
    }
    return status;
}

/* Leaves `*out_device` NULL if the backend has none to offer: a device that fails does not hide the next. */
static pfat_status try_devices(search *wanted, pf_backend *backend, pfat_device_type type,
                               pfat_device **out_device) {
    for (size_t i = 0; i < backend->device_count && !*out_device; i++) {
        pf_device_entry *entry = &backend->devices[i];
        if (entry->info.type != type)
            continue;
        if (!is_named(wanted, entry)) {
            pf_buffer_printf(&wanted->notes, "\nthere is %s (%s)", entry->info.id, entry->info.name);
            continue;
        }
        const pfat_status status = open_if_suitable(wanted, entry, out_device);
        if (status == PFAT_ERROR_OUT_OF_MEMORY)
            return status;
        if (status != PFAT_OK) {
            wanted->failure = status;
            pf_buffer_printf(&wanted->notes, "\n%s", pfat_last_error());
        }
    }
    return PFAT_OK;
}

static void note_backend(search *wanted, const pf_backend *backend) {
    if (backend->message.size)
        pf_buffer_printf(backend->status == PFAT_OK ? &wanted->notes : &wanted->absent, "\n%s: %s",
                         backend->driver->name, pf_buffer_text(&backend->message));
    if (backend->status == PFAT_ERROR_FORKED)
        wanted->failure = PFAT_ERROR_FORKED;
    else if (wanted->failure == PFAT_ERROR_NO_DRIVER && backend->status != PFAT_ERROR_NO_DRIVER)
        wanted->failure = backend->status == PFAT_OK ? PFAT_ERROR_NO_DEVICE : backend->status;
}

/* Backends load as the search reaches them, so a discrete GPU of the first one spares loading the others. */
static pfat_status find(search *wanted, pfat_device **out_device) {
    for (pfat_device_type type = PFAT_DEVICE_DISCRETE_GPU; type <= PFAT_DEVICE_CPU; type++) {
        for (size_t index = 0; pf_drivers[index]; index++) {
            if (wanted->driver && wanted->driver != pf_drivers[index])
                continue;
            pf_backend *backend = NULL;
            PF_TRY(pf_runtime_backend(wanted->runtime, index, &backend));
            if (type == PFAT_DEVICE_DISCRETE_GPU)
                note_backend(wanted, backend);
            /* Moving on to the CPU would hide the cause behind a slow run. */
            if (backend->status == PFAT_ERROR_FORKED && !wanted->cpu_only)
                return pf_fail_forked();
            PF_TRY(try_devices(wanted, backend, type, out_device));
            if (*out_device)
                return PFAT_OK;
        }
    }
    return pf_fail(wanted->failure, "no device is usable as \"%s\":%s%s", wanted->which,
                   pf_buffer_text(&wanted->notes), pf_buffer_text(&wanted->absent));
}

/* "cpu" names a backend and a type of device. Others are loaded only if that backend will not do. */
static pfat_status find_cpu(search *wanted, pfat_device **out_device) {
    if (parse_backend(wanted) && find(wanted, out_device) == PFAT_OK)
        return PFAT_OK;
    wanted->driver = NULL;
    pf_buffer_truncate(&wanted->notes, 0);
    pf_buffer_truncate(&wanted->absent, 0);
    return find(wanted, out_device);
}

pfat_status pfat_device_open(pfat_runtime *runtime, const char *which, const pfat_device_options *options,
                             pfat_device **out_device) {
    PF_REQUIRE(out_device);
    *out_device = NULL;
    search wanted = {
        .runtime = runtime, .which = which ? which : "best", .ordinal = -1, .failure = PFAT_ERROR_NO_DRIVER};
    PF_TRY(PF_READ_SIZED(&wanted.options, options));
    PF_TRY(parse(&wanted));
    if (!runtime)
        PF_TRY(pfat_runtime_create(NULL, &wanted.runtime));
    const pfat_status status = wanted.cpu_only ? find_cpu(&wanted, out_device) : find(&wanted, out_device);
    pf_buffer_free(&wanted.notes);
    pf_buffer_free(&wanted.absent);
    if (!runtime)
        pfat_runtime_release(wanted.runtime);
    return status;
}
