#include "backends/opencl/traits.h"

#include "backends/uuid.h"
#include "common/identity.h"
#include "common/library.h"
#include "common/util.h"
#include "common/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEXT_SIZE = 8192,
    DEVICE_SPIRV_EXTENSIONS = 0x12BA, /* of cl_khr_spirv_queries, which is newer than Debian's headers */
    MAX_DIMENSIONS = 8,
    DEFAULT_WARP_SIZE = 32 /* what polyfat/kernel.h asks for */
};

typedef char text[TEXT_SIZE];

/* Zero if the driver does not know the query. Hosts are little-endian, so this reads any width. */
static uint64_t number(const pf_cl_listing *device, cl_uint query) {
    uint64_t value = 0;
    return device->api.clGetDeviceInfo(device->id, query, sizeof value, &value, NULL) == CL_SUCCESS ? value
                                                                                                    : 0;
}

static uint32_t clamped(uint64_t value) {
    return value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

static const char *read_text(const pf_cl_listing *device, cl_uint query, text out) {
    if (device->api.clGetDeviceInfo(device->id, query, TEXT_SIZE, out, NULL) != CL_SUCCESS)
        out[0] = '\0';
    out[TEXT_SIZE - 1] = '\0';
    return out;
}

/* From a list such as "SPIR-V_1.4 SPIR-V_1.3". */
static uint32_t newest_spirv(const char *versions) {
    static const char prefix[] = "SPIR-V_";
    uint32_t newest = 0;
    for (const char *at = strstr(versions, prefix); at; at = strstr(at + 1, prefix)) {
        char *rest = NULL;
        const unsigned long major = strtoul(at + sizeof prefix - 1, &rest, 10);
        const unsigned long minor = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
        const uint32_t version = clamped((1000 * major) + (10 * minor));
        newest = version > newest ? version : newest;
    }
    return newest;
}

static void add_spirv_extensions(pf_cl_traits *traits, const char *names) {
    const size_t used = strlen(traits->spirv_extensions);
    if (used + strlen(names) + 2 <= sizeof traits->spirv_extensions)
        snprintf(traits->spirv_extensions + used, sizeof traits->spirv_extensions - used, " %s", names);
}

static void read_spirv_extensions(const pf_cl_listing *device, const char *extensions, pf_cl_traits *traits) {
    /* From the OpenCL SPIR-V environment specification and the extensions' own. */
    static const char *const implied[][2] = {
        {"cl_khr_spirv_no_integer_wrap_decoration", "SPV_KHR_no_integer_wrap_decoration"},
        {"cl_khr_spirv_linkonce_odr", "SPV_KHR_linkonce_odr"},
        {"cl_khr_expect_assume", "SPV_KHR_expect_assume"},
        {"cl_khr_extended_bit_ops", "SPV_KHR_bit_instructions"},
        {"cl_khr_integer_dot_product", "SPV_KHR_integer_dot_product"},
        {"cl_khr_subgroup_rotate", "SPV_KHR_subgroup_rotate"},
        {"cl_ext_float_atomics", "SPV_EXT_shader_atomic_float_add SPV_EXT_shader_atomic_float_min_max"},
        {"cl_intel_subgroups", "SPV_INTEL_subgroups"},
    };
    for (size_t i = 0; i < PF_COUNT(implied); i++)
        if (pf_has_word(extensions, implied[i][0]))
            add_spirv_extensions(traits, implied[i][1]);
    /* PoCL takes these hints without announcing them. */
    if (traits->is_pocl)
        add_spirv_extensions(traits, "SPV_KHR_no_integer_wrap_decoration SPV_KHR_expect_assume");

    const char *names[256] = {0};
    if (pf_has_word(extensions, "cl_khr_spirv_queries") &&
        device->api.clGetDeviceInfo(device->id, DEVICE_SPIRV_EXTENSIONS, sizeof names, (void *)names, NULL) ==
            CL_SUCCESS)
        for (size_t i = 0; i < PF_COUNT(names) && names[i]; i++)
            add_spirv_extensions(traits, names[i]);
}

static uint64_t memory_capabilities(const pf_cl_listing *device, bool uses_usm) {
    const uint64_t svm = number(device, CL_DEVICE_SVM_CAPABILITIES);
    const bool fine_grained = svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    const bool managed =
        uses_usm ? number(device, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) != 0 : fine_grained;
    const bool mapped = uses_usm ? number(device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL) != 0 : fine_grained;
    const bool any_address = (svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) ||
                             (uses_usm && number(device, CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL));
    return (managed ? PFAT_CAN_MANAGED_MEMORY : 0) | (mapped ? PFAT_CAN_MAPPED_MEMORY : 0) |
           (any_address ? PFAT_CAN_REGISTER_MEMORY : 0);
}

static void read_uuid(const pf_cl_listing *device, char *out) {
    uint8_t uuid[16];
    if (device->api.clGetDeviceInfo(device->id, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL) == CL_SUCCESS)
        pf_uuid_text(uuid, out);
}

static void read_limits(const pf_cl_listing *device, pfat_device_info *info) {
    info->type = PFAT_DEVICE_DISCRETE_GPU;
    if (number(device, CL_DEVICE_HOST_UNIFIED_MEMORY))
        info->type = PFAT_DEVICE_INTEGRATED_GPU;
    if (number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU)
        info->type = PFAT_DEVICE_CPU;
    info->memory_bytes = number(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->l2_bytes = number(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    info->compute_units = clamped(number(device, CL_DEVICE_MAX_COMPUTE_UNITS));
    info->warp_size = DEFAULT_WARP_SIZE;
    info->max_block_threads = clamped(number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
    info->max_shared_bytes = clamped(number(device, CL_DEVICE_LOCAL_MEM_SIZE));
    size_t sizes[MAX_DIMENSIONS] = {0};
    (void)device->api.clGetDeviceInfo(device->id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    for (size_t axis = 0; axis < 3; axis++) {
        info->max_block[axis] = clamped(sizes[axis]);
        info->max_grid[axis] = INT32_MAX;
    }
}

static void read_names(const pf_cl_listing *device, pf_cl_traits *traits) {
    text platform = "";
    text scratch;
    (void)device->api.clGetPlatformInfo(device->platform, CL_PLATFORM_NAME, TEXT_SIZE - 1, platform, NULL);
    traits->is_pocl = strcmp(platform, "Portable Computing Language") == 0;
    pfat_device_info *info = &traits->info;
    snprintf(info->name, sizeof info->name, "%.127s", read_text(device, CL_DEVICE_NAME, scratch));
    snprintf(info->target, sizeof info->target, "spirv64");
    snprintf(info->driver, sizeof info->driver, "%.31s %.31s", traits->is_pocl ? "PoCL" : platform,
             read_text(device, CL_DRIVER_VERSION, scratch));

    const pf_digest build = pf_identify_program((pf_digest){0}, pf_library_path(device->library));
    snprintf(traits->identity, sizeof traits->identity, "%s|%s|%.128s|%s", info->name, info->driver,
             read_text(device, CL_DEVICE_VERSION, scratch), pf_digest_text_of(build).text);
}

static pfat_status unusable(const pf_cl_traits *traits, const char *reason) {
    return pf_fail(PFAT_ERROR_UNSUPPORTED, "%s (%s) %s", traits->info.name, traits->info.driver, reason);
}

pfat_status pf_cl_traits_read(const pf_cl_listing *device, pf_cl_traits *traits) {
    *traits = (pf_cl_traits){.vendor_id = clamped(number(device, CL_DEVICE_VENDOR_ID))};
    text scratch;
    read_names(device, traits);
    if (device->api.has_core)
        traits->info.driver_version = newest_spirv(read_text(device, CL_DEVICE_IL_VERSION, scratch));
    if (traits->info.driver_version == 0)
        return unusable(traits,
                        traits->is_pocl
                            ? "takes no SPIR-V; install a PoCL that does, such as conda-forge's pocl-cpu"
                            : "takes no SPIR-V");
    if (!number(device, CL_DEVICE_AVAILABLE) || number(device, CL_DEVICE_ADDRESS_BITS) != 64)
        return unusable(traits, "is not an available 64-bit device");

    const char *extensions = read_text(device, CL_DEVICE_EXTENSIONS, scratch);
    traits->uses_usm = device->api.has_usm && pf_has_word(extensions, "cl_intel_unified_shared_memory") &&
                       number(device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL);
    if (!traits->uses_usm &&
        !(number(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
        return unusable(traits, "has neither shared virtual memory (SVM) nor unified shared memory (USM)");

    traits->doubles = pf_has_word(extensions, "cl_khr_fp64");
    traits->atomics_64 = pf_has_word(extensions, "cl_khr_int64_base_atomics");
    traits->exact_division = number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    traits->native_kernels = number(device, CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL;
    traits->info.capabilities = PFAT_CAN_GRAPHS | PFAT_CAN_STREAM_ALLOC | PFAT_CAN_CALLBACKS |
                                PFAT_CAN_WRAP_STREAMS | memory_capabilities(device, traits->uses_usm);
    read_spirv_extensions(device, extensions, traits);
    read_limits(device, &traits->info);
    traits->largest_allocation = number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    /* Before release 24.13, Intel's GPU driver announces SPIR-V 1.2, though its compiler takes 1.3. */
    if (traits->vendor_id == PF_CL_VENDOR_INTEL && traits->info.type != PFAT_DEVICE_CPU &&
        traits->info.driver_version == 1020)
        traits->info.driver_version = 1030;
    if (pf_has_word(extensions, "cl_khr_device_uuid"))
        read_uuid(device, traits->info.uuid);
    return PFAT_OK;
}
