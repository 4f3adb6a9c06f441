/* The runtime of a command, and the devices that it visits. */
#ifndef POLYFAT_TOOLS_SESSION_H
#define POLYFAT_TOOLS_SESSION_H

#include "tools/polyfat/command.h"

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

/* Makes such a runtime, opens `path` unless it is NULL, calls `use`, and releases both. */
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

#endif
