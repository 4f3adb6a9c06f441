/* How reports describe a device, and the load of a unit on it. */
#ifndef POLYFAT_TOOLS_DEVICE_REPORT_H
#define POLYFAT_TOOLS_DEVICE_REPORT_H

#include "tools/support/json.h"
#include "tools/support/table.h"

#include <polyfat.h>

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
