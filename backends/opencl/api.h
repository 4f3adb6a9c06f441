/* OpenCL as this backend calls it. The declarations are our own, so that building needs no SDK, and the calls
 * go straight to each driver's dispatch table, so that running needs no ICD loader. */
#ifndef POLYFAT_BACKENDS_OPENCL_API_H
#define POLYFAT_BACKENDS_OPENCL_API_H

#include "common/error.h"

typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;
typedef struct cl_platform_object *cl_platform_id;
typedef struct cl_device_object *cl_device_id;
typedef struct cl_context_object *cl_context;
typedef struct cl_queue_object *cl_command_queue;
typedef struct cl_mem_object *cl_mem;
typedef struct cl_program_object *cl_program;
typedef struct cl_kernel_object *cl_kernel;
typedef struct cl_event_object *cl_event;

enum {
#define PF_CL_CONSTANT(name, value) name = (value),
#define PF_CL_ERROR PF_CL_CONSTANT
#include "backends/opencl/constants.def"
#undef PF_CL_CONSTANT
#undef PF_CL_ERROR
};

/* A function that the platform's version of OpenCL lacks is NULL. */
typedef struct pf_cl_api {
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define PF_CL_USM(name, result, parameters) result(*name) parameters;
#define PF_CL_CORE(name, position, version, result, parameters) result(*name) parameters;
/* NOLINTEND(bugprone-macro-parentheses) */
#include "backends/opencl/functions.def"
#undef PF_CL_CORE
#undef PF_CL_USM
    bool has_core; /* all that OpenCL 2.1 added is there */
    bool has_usm;
} pf_cl_api;

/* Fills the table from a platform's driver. Says whether it is enough to list the devices. */
bool pf_cl_api_bind(void *library, cl_platform_id platform, pf_cl_api *api);

/* An extension's entry point by name, from a driver's library; or NULL. */
void *pf_cl_library_extension(void *library, const char *name);

/* PFAT_OK for CL_SUCCESS. Otherwise fails with the nearest status, as "<action> failed: <code>". */
pfat_status pf_cl_check(cl_int code, const char *action);

#endif
