#include "common/util.h"
#include "tools/polyfat/device_report.h"
#include "tools/polyfat/session.h"
#include "tools/support/text.h"

#include <string.h>

static const struct {
    uint64_t bit;
    const char *name;
} capabilities[] = {
    {PFAT_CAN_CLUSTERS, "clusters"},
    {PFAT_CAN_TENSOR_MAPS, "tensor-maps"},
    {PFAT_CAN_COOPERATIVE_LAUNCH, "cooperative-launch"},
    {PFAT_CAN_EARLY_LAUNCH, "early-launch"},
    {PFAT_CAN_GRAPHS, "graphs"},
    {PFAT_CAN_MANAGED_MEMORY, "managed-memory"},
    {PFAT_CAN_MAPPED_MEMORY, "mapped-memory"},
    {PFAT_CAN_REGISTER_MEMORY, "register-memory"},
    {PFAT_CAN_STREAM_ALLOC, "stream-alloc"},
    {PFAT_CAN_GLOBALS, "globals"},
    {PFAT_CAN_CALLBACKS, "callbacks"},
    {PFAT_CAN_OCCUPANCY, "occupancy"},
    {PFAT_CAN_FREE_MEMORY, "free-memory"},
    {PFAT_CAN_WRAP_STREAMS, "wrap-streams"},
    {PFAT_CAN_PREFETCH, "prefetch"},
};

/* The ways from an intermediate image to a device's code. Each needs one of `any_of`, and all of `also`. */
enum {
    PTX_COMPILERS = PFAT_COMPILER_CUDA_DRIVER | PFAT_COMPILER_NVJITLINK
};
static const struct {
    const char *backend;
    const char *from;
    uint32_t any_of;
    uint32_t also;
    const char *needs;
} routes[] = {
    {"cuda", "PTX", PTX_COMPILERS, 0, "the driver's JIT compiler or nvJitLink"},
    {"cuda", "spirv64", PTX_COMPILERS, PFAT_COMPILER_LOWER_PTX, "polyfat-lower"},
    {"hip", "amdgcnspirv", PFAT_COMPILER_HIP_LINK, 0, "ROCm 6.4 or later, built with SPIR-V"},
    {"hip", "spirv64", PFAT_COMPILER_LOWER_HSACO, 0, "polyfat-lower"},
    {"cpu", "spirv64", PFAT_COMPILER_LOWER_HOST | PFAT_COMPILER_POCL, 0, "polyfat-lower"},
    {"opencl", "spirv64", PFAT_COMPILER_OPENCL, 0, "a driver that takes SPIR-V"},
};

typedef struct found_device {
    pfat_device_info info;
    uint32_t compilers;
    char problem[PF_MESSAGE_SIZE]; /* why it cannot be opened, or "" */
} found_device;

static pfat_status examine(pfat_runtime *runtime, size_t index, found_device *found) {
    *found = (found_device){.info = PFAT_SIZED(pfat_device_info)};
    PF_TRY(pfat_runtime_device_info(runtime, index, &found->info));
    pfat_device *device = NULL;
    pfat_profile profile = PFAT_SIZED(pfat_profile);
    if (pfat_device_open(runtime, found->info.id, NULL, &device) || pfat_device_profile(device, &profile))
        snprintf(found->problem, sizeof found->problem, "%s", pfat_last_error());
    found->compilers = profile.compilers;
    pfat_device_release(device);
    return PFAT_OK;
}

/* Those that compile with no device: what `compile` can use. */
static uint32_t standalone_compilers(pfat_runtime *runtime) {
    static const char *const one_of_each_vendor[] = {"sm_80", "gfx942", "x86_64"};
    uint32_t compilers = 0;
    for (size_t i = 0; i < PF_COUNT(one_of_each_vendor); i++) {
        pfat_profile profile = PFAT_SIZED(pfat_profile);
        if (pfat_runtime_profile(runtime, one_of_each_vendor[i], &profile) == PFAT_OK)
            compilers |= profile.compilers;
    }
    return compilers;
}

static void json_device(pf_json *json, const found_device *found) {
    const pfat_device_info *info = &found->info;
    pf_json_object(json, NULL);
    pf_json_string(json, "id", info->id);
    pf_json_string(json, "backend", info->backend);
    pf_json_string(json, "name", info->name);
    pf_json_string(json, "type", device_type_name(info->type));
    pf_json_string(json, "target", info->target);
    pf_json_string(json, "uuid", info->uuid);
    pf_json_string(json, "driver", info->driver);
    pf_json_uint(json, "compute_units", info->compute_units);
    pf_json_uint(json, "memory_bytes", info->memory_bytes);
    pf_json_uint(json, "l2_bytes", info->l2_bytes);
    pf_json_uint(json, "warp_size", info->warp_size);
    pf_json_uint(json, "max_block_threads", info->max_block_threads);
    pf_json_uint(json, "max_shared_bytes", info->max_shared_bytes);
    pf_json_line_array(json, "capabilities");
    for (size_t i = 0; i < PF_COUNT(capabilities); i++)
        if (info->capabilities & capabilities[i].bit)
            pf_json_string(json, NULL, capabilities[i].name);
    pf_json_end(json);
    json_compilers(json, "compilers", found->compilers);
    pf_json_string(json, "error", *found->problem ? found->problem : NULL);
    pf_json_end(json);
}

static void json_backend(pf_json *json, const pfat_backend_info *backend) {
    pf_json_object(json, NULL);
    pf_json_string(json, "name", backend->name);
    pf_json_string(json, "status", pfat_status_name(backend->status));
    pf_json_uint(json, "device_count", backend->device_count);
    pf_json_string(json, "library", backend->library);
    pf_json_string(json, "message", backend->message);
    pf_json_end(json);
}

static pfat_status print_json(pfat_runtime *runtime, size_t count) {
    pf_json json = pf_json_start(stdout);
    pf_json_array(&json, "devices");
    for (size_t i = 0; i < count; i++) {
        found_device found;
        PF_TRY(examine(runtime, i, &found));
        json_device(&json, &found);
    }
    pf_json_end(&json);
    pf_json_array(&json, "backends");
    for (size_t i = 0; i < pfat_backend_count(); i++) {
        pfat_backend_info backend = PFAT_SIZED(pfat_backend_info);
        PF_TRY(pfat_runtime_backend_info(runtime, i, &backend));
        json_backend(&json, &backend);
    }
    pf_json_end(&json);
    json_compilers(&json, "standalone_compilers", standalone_compilers(runtime));
    pf_json_end(&json);
    return PFAT_OK;
}

static void add_route_rows(pf_table *table, const found_device *found) {
    const char *heading = "JIT";
    for (size_t i = 0; i < PF_COUNT(routes); i++) {
        if (strcmp(routes[i].backend, found->info.backend) != 0)
            continue;
        const uint32_t last_step = found->compilers & routes[i].any_of;
        pf_buffer text = {0};
        if (last_step && (found->compilers & routes[i].also) == routes[i].also) {
            pf_buffer_printf(&text, ", by ");
            append_compilers(&text, routes[i].also, "");
            pf_buffer_printf(&text, "%s", routes[i].also ? ", then " : "");
            append_compilers(&text, last_step, " or ");
        } else {
            pf_buffer_printf(&text, " is not available: it needs %s", routes[i].needs);
        }
        pf_table_cell(start_row(table, heading), "%s%s", routes[i].from, pf_buffer_text(&text));
        pf_buffer_free(&text);
        heading = "";
    }
}

static pfat_status print_device(const found_device *found) {
    const pfat_device_info *info = &found->info;
    say("%s\n", describe_device(info).text);
    pf_table table = pf_table_start("|");
    pf_table_cell(start_row(&table, "Compute"), "%s, warps of %u, blocks of up to %u threads",
                  pf_count_text(info->compute_units, "unit").text, info->warp_size, info->max_block_threads);
    pf_table_cell(start_row(&table, "Memory"), "%s; L2 %s; shared %s a block",
                  pf_size_text(info->memory_bytes).text, pf_size_text(info->l2_bytes).text,
                  pf_size_text(info->max_shared_bytes).text);
    if (*info->uuid)
        pf_table_cell(start_row(&table, "UUID"), "%s", info->uuid);
    if (*found->problem)
        add_lines(&table, "Problem", found->problem);
    else
        add_route_rows(&table, found);
    PF_TRY(pf_table_print(&table, stdout, "  "));
    say("\n");
    return PFAT_OK;
}

static pfat_status print_backends(pfat_runtime *runtime) {
    pf_table table = pf_table_start("|");
    for (size_t i = 0; i < pfat_backend_count(); i++) {
        pfat_backend_info backend = PFAT_SIZED(pfat_backend_info);
        if (pfat_runtime_backend_info(runtime, i, &backend) != PFAT_OK)
            continue;
        const pf_phrase devices = pf_count_text(backend.device_count, "device");
        pf_table_cell(start_row(&table, backend.name), "%s%s%s",
                      backend.status == PFAT_OK ? devices.text : pfat_status_name(backend.status),
                      *backend.library ? ", from " : "", backend.library);
        add_lines(&table, "", backend.message);
    }
    say("Drivers\n");
    return pf_table_print(&table, stdout, "  ");
}

static pfat_status print_text(pfat_runtime *runtime, size_t count) {
    if (count == 0)
        say("No device was found.\n\n");
    for (size_t i = 0; i < count; i++) {
        found_device found;
        PF_TRY(examine(runtime, i, &found));
        PF_TRY(print_device(&found));
    }
    PF_TRY(print_backends(runtime));
    pf_buffer compilers = {0};
    append_compilers(&compilers, standalone_compilers(runtime), ", ");
    say("\nCompilers that need no device: %s\n", compilers.size ? pf_buffer_text(&compilers) : "none");
    pf_buffer_free(&compilers);
    return PFAT_OK;
}

static pfat_status list_devices(session *work) {
    size_t count = 0;
    PF_TRY(pfat_runtime_device_count(work->runtime, &count));
    return has_option(work->call, "json") ? print_json(work->runtime, count)
                                          : print_text(work->runtime, count);
}

static pfat_status devices(invocation *call) {
    return with_session(call, NULL, list_devices);
}

const command devices_command = {
    .name = "devices",
    .synopsis = "[--json]",
    .summary = "List the devices, best first, and say why a driver is absent",
    .options = (const option_spec[]){OPTION_JSON, {0}},
    .run = devices,
};
