/* The device's own compiler, from SPIR-V to its binary, and loading such binaries. */
#include "backends/opencl/device.h"
#include "backends/opencl/pocl_workarounds.h"
#include "backends/spirv/divergence.h"
#include "compilers/spirv/screen.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static void append_build_log(const pf_cl_device *device, cl_program program, pf_buffer *log) {
    const pf_cl_api *api = &device->api;
    size_t size = 0;
    if (api->clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS ||
        size <= 1)
        return;
    const size_t start = log->size;
    char *text = pf_buffer_extend(log, size);
    if (!text)
        return;
    const cl_int code =
        api->clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, text, NULL);
    pf_buffer_truncate(log, start + (code == CL_SUCCESS ? strnlen(text, size) : 0));
}

static pfat_status append_binary(const pf_cl_device *device, cl_program program, pf_buffer *code) {
    static const char action[] = "generating the program's binary";
    size_t size = 0;
    PF_TRY(pf_cl_check(
        device->api.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL), action));
    if (size == 0)
        return pf_fail(PFAT_ERROR_COMPILE, "the OpenCL driver gave an empty binary");
    void *binary = pf_buffer_extend(code, size);
    if (!binary)
        return pf_out_of_memory();
    return pf_cl_check(
        device->api.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL),
        action);
}

static pfat_status build(const pf_cl_device *device, const pf_spirv *spirv, const char *options,
                         pf_buffer *code, pf_buffer *log) {
    cl_int result = CL_SUCCESS;
    cl_program program = device->api.clCreateProgramWithIL(device->context, spirv->words,
                                                           spirv->count * sizeof(uint32_t), &result);
    PF_TRY(pf_cl_check(result, "reading the SPIR-V"));
    pfat_status status = pf_cl_check(device->api.clBuildProgram(program, 1, &device->id, options, NULL, NULL),
                                     "building the program");
    if (status == PFAT_OK)
        status = append_binary(device, program, code);
    append_build_log(device, program, log);
    (void)device->api.clReleaseProgram(program);
    return status;
}

/* PoCL runs a translator and a linker, and takes them to have failed if it cannot collect their status. */
static pfat_status check_can_wait_for_children(const pf_cl_device *device) {
    struct sigaction action = {0};
    if (!device->traits.is_pocl || sigaction(SIGCHLD, NULL, &action) != 0 ||
        (action.sa_handler != SIG_IGN && !(action.sa_flags & SA_NOCLDWAIT)))
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_COMPILE,
                   "PoCL cannot compile in a process that ignores SIGCHLD; restore its default");
}

/* PoCL makes each subgroup operation a barrier of the whole block, and drops code if only some threads get
 * there. */
static pfat_status require_whole_block_subgroup_use(const pf_spirv *module) {
    const char *function = NULL;
    PF_TRY(pf_spirv_find_partial_subgroup_use(module, &function));
    if (!function)
        return PFAT_OK;
    return pf_fail(
        PFAT_ERROR_COMPILE,
        "%s has a warp function under a condition that depends on the thread, and PoCL runs those correctly "
        "only when every thread of the block reaches them; move it out of the condition, and guard only the "
        "loads and stores",
        function[0] ? function : "a kernel");
}

static pfat_status prepare_spirv(const pf_cl_traits *traits, const pf_compile_job *job, pf_spirv *module) {
    const pf_spirv_support support = {
        .consumer = traits->info.driver,
        .extensions = traits->spirv_extensions,
        .version = traits->info.driver_version,
        .doubles = traits->doubles,
        .atomics_64 = traits->atomics_64,
    };
    PF_TRY(pf_spirv_read(job->inputs->bytes, job->inputs->size, module));
    PF_TRY(pf_spirv_screen(module, &support));
    if (!traits->is_pocl)
        return PFAT_OK;
    PF_TRY(require_whole_block_subgroup_use(module));
    PF_TRY(pf_spirv_copy_arguments(module));
    return pf_spirv_pin_loads(module);
}

static pfat_status compile(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    const pf_cl_device *device = compiler;
    PF_TRY(check_can_wait_for_children(device));
    pf_spirv spirv = {0};
    pf_buffer options = {0};
    pf_buffer_printf(&options, "%s %s",
                     device->traits.exact_division ? "-cl-fp32-correctly-rounded-divide-sqrt" : "",
                     job->options);
    pfat_status status = pf_buffer_status(&options);
    if (status == PFAT_OK)
        status = prepare_spirv(&device->traits, job, &spirv);
    if (status == PFAT_OK)
        status = build(device, &spirv, pf_buffer_text(&options), code, log);
    pf_buffer_free(&options);
    pf_spirv_free(&spirv);
    if (status != PFAT_ERROR_DRIVER)
        return status;
    return pf_fail(PFAT_ERROR_COMPILE, "%s: %s\n%s", device->traits.info.driver, pfat_last_error(),
                   pf_buffer_text(log));
}

static pfat_status open_compiler(const pfat_runtime_options *settings, void *handle, pf_compiler_facts *facts,
                                 void **out_compiler) {
    (void)settings;
    const pf_cl_device *device = handle;
    /* Raise the number whenever this backend changes what it hands to the driver. */
    snprintf(facts->identity, sizeof facts->identity, "opencl 4 %.500s", device->traits.identity);
    *out_compiler = handle;
    return PFAT_OK;
}

const pf_compiler pf_opencl_compiler = {
    .open = open_compiler,
    .compile = compile,
};

pfat_status pf_cl_module_load(void *handle, const void *code, size_t size, void **out_program) {
    const pf_cl_device *device = handle;
    /* PoCL also compiles at the first launch with each block size, where a failure would lose the device. */
    PF_TRY(check_can_wait_for_children(device));
    const unsigned char *binary = code;
    cl_int result = CL_SUCCESS;
    cl_program program =
        device->api.clCreateProgramWithBinary(device->context, 1, &device->id, &size, &binary, NULL, &result);
    if (result == CL_SUCCESS)
        result = device->api.clBuildProgram(program, 1, &device->id, NULL, NULL, NULL);
    const pfat_status status = pf_cl_check(result, "loading the program's binary");
    if (status == PFAT_OK) {
        *out_program = program;
        return PFAT_OK;
    }
    if (program)
        pf_cl_module_unload(handle, program);
    return status == PFAT_ERROR_DRIVER ? PFAT_ERROR_IMAGE_REJECTED : status;
}

void pf_cl_module_unload(void *handle, void *program) {
    const pf_cl_device *device = handle;
    (void)device->api.clReleaseProgram(program);
}
