#include "backends/cpu/pocl.h"

#include "backends/cpu/stream.h"
#include "backends/opencl/libraries.h"
#include "compilers/lower/compiler.h"
#include "fatbin/images/spirv_words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct pf_cpu_pocl_kernel {
    pf_cpu_kernel outer;
    pfat_kernel *kernel;
    const pfat_signature *signature;
    pfat_stream *stream;
} pocl_kernel;

static pfat_status open_compiler(const pfat_runtime_options *settings, void *handle, pf_compiler_facts *facts,
                                 void **out_compiler) {
    if ((settings->backends && !strcasestr(settings->backends, "opencl")) ||
        !(settings->opencl_library || pf_cl_pocl_is_installed()))
        return pf_fail(PFAT_ERROR_COMPILE, "there is no PoCL to stand in for polyfat-lower");
    void *lower = NULL;
    if (pf_lower_host_compiler.open(settings, NULL, facts, &lower) == PFAT_OK) {
        pf_lower_host_compiler.close(lower);
        return pf_fail(PFAT_ERROR_COMPILE, "polyfat-lower is used instead of PoCL");
    }
    (void)snprintf(facts->identity, sizeof facts->identity, "SPIR-V for PoCL");
    ((pf_cpu_device *)handle)->settings = settings;
    *out_compiler = handle;
    return PFAT_OK;
}

/* PoCL compiles when the module loads, through the OpenCL driver and its cache. */
static pfat_status pass_through(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    (void)compiler;
    (void)log;
    pf_buffer_append(code, job->inputs->bytes, job->inputs->size);
    return PFAT_OK;
}

const pf_compiler pf_cpu_pocl_compiler = {.open = open_compiler, .compile = pass_through};

static pfat_status open_pocl(pfat_runtime_options settings, pfat_device **out_device) {
    settings.struct_size = sizeof settings;
    settings.backends = "opencl";
    pfat_runtime *runtime = NULL;
    PF_TRY(pfat_runtime_create(&settings, &runtime));
    const pfat_status status = pfat_device_open(runtime, "cpu", NULL, out_device);
    pfat_runtime_release(runtime);
    if (status == PFAT_OK && !pfat_device_can(*out_device, PFAT_CAN_REGISTER_MEMORY))
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "the OpenCL device cannot reach all of the host's memory");
    return status;
}

pfat_status pf_cpu_pocl_load(const pf_cpu_device *device, const void *code, size_t size,
                             pf_cpu_pocl_module *loaded) {
    static const uint32_t magic = PF_SPIRV_MAGIC;
    if (!device->settings || size < sizeof magic || memcmp(code, &magic, sizeof magic) != 0)
        return PFAT_OK;
    const pfat_module_options options = {sizeof options, .flags = PFAT_LOAD_BORROW | PFAT_LOAD_EAGER};
    pfat_device *pocl = NULL;
    pfat_status status = open_pocl(*device->settings, &pocl);
    if (status == PFAT_OK)
        status = pfat_module_load(pocl, code, size, &options, &loaded->module);
    loaded->stream = pfat_device_stream(pocl);
    pfat_device_release(pocl);
    if (status == PFAT_OK || status == PFAT_ERROR_OUT_OF_MEMORY)
        return status;
    return pf_fail_within(PFAT_ERROR_COMPILE, "there is no polyfat-lower to compile SPIR-V, and PoCL failed");
}

pfat_status pf_cpu_pocl_kernel_open(const pf_cpu_pocl_module *module, const char *name,
                                    pfat_kernel_info *info, void **out_kernel) {
    pocl_kernel *self = malloc(sizeof *self);
    if (!self)
        return pf_out_of_memory();
    *self = (pocl_kernel){.outer.pocl = self, .stream = module->stream};
    pfat_status status = pfat_module_kernel(module->module, name, &self->kernel);
    if (status == PFAT_OK)
        status = pfat_kernel_get_info(self->kernel, info);
    if (status != PFAT_OK) {
        pf_cpu_kernel_close(NULL, &self->outer);
        return status;
    }
    self->signature = info->signature;
    *out_kernel = &self->outer;
    return PFAT_OK;
}

void pf_cpu_kernel_close(void *device, void *handle) {
    (void)device;
    pocl_kernel *self = ((pf_cpu_kernel *)handle)->pocl;
    if (self)
        pfat_kernel_release(self->kernel);
    free(self);
}

typedef struct pocl_launch {
    pf_cpu_command command;
    const pocl_kernel *kernel;
    pfat_launch_config config;
    pfat_arg args[]; /* their values follow */
} pocl_launch;

static void run_launch(pf_cpu_device *device, const pf_cpu_command *command) {
    const pocl_launch *launch = (const pocl_launch *)command;
    const pocl_kernel *self = launch->kernel;
    if (pfat_launch(self->kernel, self->stream, &launch->config, launch->args,
                    self->signature->param_count) != PFAT_OK ||
        pfat_sync(self->stream) != PFAT_OK)
        pf_cpu_lose(device, pfat_last_error());
}

pfat_status pf_cpu_pocl_launch(const pf_cpu_kernel *kernel, void *stream, const pf_launch *launch) {
    if (launch->flags & PFAT_LAUNCH_COOPERATIVE)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "PoCL has no cooperative launch; build the kernel with --for cpu");
    const pfat_param *params = kernel->pocl->signature->params;
    const size_t count = kernel->pocl->signature->param_count;
    const size_t value_bytes = count ? params[count - 1].offset + params[count - 1].size : 0;
    pocl_launch *command = malloc(sizeof *command + count * sizeof(pfat_arg) + value_bytes);
    if (!command)
        return pf_out_of_memory();
    *command = (pocl_launch){{.run = run_launch}, kernel->pocl, {.struct_size = sizeof command->config}};
    memcpy(command->config.grid, launch->grid, sizeof launch->grid);
    memcpy(command->config.block, launch->block, sizeof launch->block);
    uint8_t *values = (uint8_t *)(command->args + count);
    /* Backwards, since a local parameter comes as an offset, and lasts until the next one. */
    uint64_t local_end = launch->shared_bytes;
    for (size_t i = count; i-- > 0;) {
        if (params[i].kind == PFAT_PARAM_LOCAL) {
            const uint64_t start = *(const uint64_t *)launch->params[i];
            command->args[i] = (pfat_arg){NULL, local_end - start};
            local_end = start;
        } else {
            command->args[i] = (pfat_arg){
                memcpy(values + params[i].offset, launch->params[i], params[i].size), params[i].size};
        }
    }
    return pf_cpu_submit(stream, &command->command);
}
