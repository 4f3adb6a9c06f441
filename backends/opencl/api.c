#include "backends/opencl/api.h"

#include "common/library.h"
#include "common/util.h"

#include <string.h>

typedef struct binding {
    const char *name;
    size_t offset;
    unsigned position;
    unsigned version; /* 10 * major + minor; zero for an extension */
} binding;

static const binding bindings[] = {
#define PF_CL_CORE(name, position, version, result, parameters)                                              \
    {#name, offsetof(pf_cl_api, name), position, version},
#define PF_CL_USM(name, result, parameters) {#name, offsetof(pf_cl_api, name), 0, 0},
#include "backends/opencl/functions.def"
#undef PF_CL_CORE
#undef PF_CL_USM
};

void *pf_cl_library_extension(void *library, const char *name) {
    void *(*find)(const char *) = NULL;
    return pf_library_bind(library, "clGetExtensionFunctionAddress", (void *)&find) ? find(name) : NULL;
}

/* Every OpenCL object starts with a pointer to its driver's table. A driver of cl_khr_icd 2.0 may leave that
 * empty and hand its functions out by name instead. */
static void *core_function(void *library, cl_platform_id platform, const binding *wanted) {
    const uintptr_t version_2_tag = (uintptr_t)0x4F50454E434C3331;
    void *const *table = *(void *const *const *)platform;
    void *address = (uintptr_t)table[0] == version_2_tag
                        ? pf_cl_library_extension(library, "clIcdGetFunctionAddressForPlatformKHR")
                        : NULL;
    if (!address)
        return table[wanted->position];
    void *(*by_name)(cl_platform_id, const char *) = NULL;
    memcpy((void *)&by_name, (const void *)&address, sizeof address);
    return by_name(platform, wanted->name);
}

/* Binds the functions that versions `first` to `last` added. Says whether all of them exist. */
static bool bind_versions(void *library, cl_platform_id platform, unsigned first, unsigned last,
                          pf_cl_api *api) {
    bool complete = true;
    for (size_t i = 0; i < PF_COUNT(bindings); i++) {
        const binding *wanted = &bindings[i];
        if (wanted->version < first || wanted->version > last)
            continue;
        void *address = wanted->version
                            ? core_function(library, platform, wanted)
                            : api->clGetExtensionFunctionAddressForPlatform(platform, wanted->name);
        memcpy((char *)api + wanted->offset, (const void *)&address, sizeof address);
        complete = complete && address;
    }
    return complete;
}

bool pf_cl_api_bind(void *library, cl_platform_id platform, pf_cl_api *api) {
    *api = (pf_cl_api){0};
    if (!bind_versions(library, platform, 10, 10, api))
        return false;
    /* An older driver's table is shorter, so it must not be read past its version. */
    char version[1024] = "";
    (void)api->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    api->has_core = strncmp(version, "OpenCL ", 7) == 0 && strcmp(version, "OpenCL 2.1") >= 0 &&
                    bind_versions(library, platform, 11, 21, api);
    api->has_usm = api->has_core && bind_versions(library, platform, 0, 0, api);
    return true;
}

static const char *error_name(cl_int code) {
    switch (code) {
#define PF_CL_CONSTANT(name, value)
#define PF_CL_ERROR(name, value)                                                                             \
    case name:                                                                                               \
        return #name;
#include "backends/opencl/constants.def"
#undef PF_CL_CONSTANT
#undef PF_CL_ERROR
    default:
        return "an OpenCL error";
    }
}

static pfat_status nearest_status(cl_int code) {
    switch (code) {
    case CL_OUT_OF_HOST_MEMORY:
        return PFAT_ERROR_OUT_OF_MEMORY;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return PFAT_ERROR_OUT_OF_DEVICE_MEMORY;
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return PFAT_ERROR_DEVICE_LOST;
    case CL_INVALID_ARG_VALUE:
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_GLOBAL_WORK_SIZE:
        return PFAT_ERROR_LAUNCH;
    case CL_MEM_COPY_OVERLAP:
    case CL_INVALID_COMMAND_QUEUE:
        return PFAT_ERROR_INVALID_ARGUMENT;
    case CL_PROFILING_INFO_NOT_AVAILABLE:
        return PFAT_ERROR_UNSUPPORTED;
    default:
        return PFAT_ERROR_DRIVER;
    }
}

pfat_status pf_cl_check(cl_int code, const char *action) {
    if (code == CL_SUCCESS)
        return PFAT_OK;
    return pf_fail(nearest_status(code), "%s failed: %s (%d)", action, error_name(code), code);
}
