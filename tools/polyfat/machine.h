/* The runtime and the devices of a command, and how reports describe a device and a load on it. */
#ifndef POLYFAT_TOOLS_MACHINE_H
#define POLYFAT_TOOLS_MACHINE_H

#include "tools/polyfat/command.h"
#include "tools/support/json.h"
#include "tools/support/table.h"

#include <polyfat.h>

#define OPTION_DEVICE(description) {.name = "device", .letter = 'd', .value = "DEVICE", .help = (description)}
#define OPTION_CACHE_DIR {.name = "cache-dir", .value = "DIR", .help = "use this folder as the JIT cache"}
#define OPTION_NO_CACHE {.name = "no-cache", .help = "neither read nor write the JIT cache"}
#define FORCE_OPTIONS                                                                                        \
    {.name = "kind", .value = "KIND", .help = "consider only cubin, ptx, hsaco or spirv images"},            \
        {.name = "image", .value = "NAME", .help = "consider only images with this target or label"}

/* What a command works with. `fatbin` is NULL if it takes no file. */
typedef struct session {
    invocation *call;
    pfat_runtime *runtime;
    pfat_fatbin *fatbin;
} session;

/* As --cache-dir and --no-cache say. */
pfat_runtime_options runtime_options_of(const invocation *call);

/* Makes such a runtime, opens `path` unless it is NULL, calls `use`, and
 * releases both. */
pfat_status with_session(invocation *call, const char *path, pfat_status (*use)(session *work));

typedef pfat_status device_visitor(session *work, pfat_device *device, void *context);

/* Visits the device that `which` names, or each one for "all". One that fails does not stop the others: the
 * result is a failure if any failed, or if all gave PFAT_ERROR_NO_IMAGE. */
pfat_status visit_devices(session *work, const char *which, device_visitor *visit, void *context);

/* The two halves of visiting all, for a command that opens its devices in other processes. The ids have
 * spaces between. */
typedef pfat_status id_visitor(const char *id, void *context);
pfat_status list_device_ids(pfat_runtime *runtime, pf_buffer *ids);
pfat_status visit_device_ids(invocation *call, const char *ids, id_visitor *visit, void *context);

pfat_device_info device_info_of(const pfat_device *device);

/* "discrete-gpu", "integrated-gpu" or "cpu". */
const char *device_type_name(pfat_device_type type);

/* "cuda:0, NVIDIA H100 (sm_90, CUDA 13.0)". It says so if the device is a CPU. */
typedef struct device_phrase {
    char text[384];
} device_phrase;
device_phrase describe_device(const pfat_device_info *device);

/* "device", "backend", "device_name", "device_type", "device_target" and "driver", into an open object. */
void json_device_members(pf_json *json, const pfat_device_info *device);

/* The names of PFAT_COMPILER_* bits: in a line with `separator` between, or as an array. */
void append_compilers(pf_buffer *out, uint32_t compilers, const char *separator);
void json_compilers(pf_json *json, const char *key, uint32_t compilers);

/* The image that a unit was loaded from, why, and at what cost: as the members "image" and "load", or as rows
 * of a table with two columns. */
void json_load_members(pf_json *json, const pfat_unit_report *report, double load_ms);
void add_load_rows(pf_table *table, const pfat_unit_report *report, double load_ms);

/* Fills the first cell of such a row. */
pf_table *start_row(pf_table *table, const char *heading);

/* Adds such a row for each line of a text, with the heading beside the first. */
void add_lines(pf_table *table, const char *heading, const char *lines);

#endif
