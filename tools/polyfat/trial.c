#include "tools/polyfat/trial.h"

#include "common/util.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_BLOCK = 256
};

static pfat_status compile_source(trial *self) {
    defer_interrupts();
    const pfat_status status =
        pfat_module_compile_file(self->device, self->plan->source, self->plan->compile, &self->module);
    resume_interrupts();
    PF_TRY(status);
    PF_TRY(pfat_module_report(self->module, 0, &self->report));
    relay(self->report.log);
    return PFAT_OK;
}

static pfat_status load_kernel(trial *self, pfat_kernel_info *info) {
    const trial_plan *plan = self->plan;
    const uint64_t start = pf_now_ns();
    PF_TRY(plan->fatbin ? pfat_module_load_fatbin(self->device, plan->fatbin, &plan->load, &self->module)
                        : compile_source(self));
    PF_TRY(pfat_module_unit_kernel(self->module, plan->unit, plan->kernel, &self->kernel));
    self->load_ms = pf_ms_since(start);
    PF_TRY(pfat_kernel_get_info(self->kernel, info));
    return pfat_module_report(self->module, info->unit, &self->report);
}

/* Unless it is told more, it starts one thread: any more could run past the buffers. */
static void complete_shape(trial *self, const pfat_kernel_info *info) {
    pfat_launch_config *config = &self->config;
    const uint64_t threads = self->plan->threads;
    if (config->block[0] == 0 && info->signature->required_block[0])
        memcpy(config->block, info->signature->required_block, sizeof config->block);
    if (config->block[0] == 0) {
        const uint32_t usual = info->max_block_threads < USUAL_BLOCK ? info->max_block_threads : USUAL_BLOCK;
        config->block[0] = threads < usual ? (uint32_t)threads : usual;
        config->block[1] = config->block[2] = 1;
    }
    if (config->grid[0] == 0)
        memcpy(config->grid, pfat_cover(threads, config->block[0]).grid, sizeof config->grid);
}

static pfat_status bind_arg(trial *self, const kernel_arg *arg, trial_buffer *buffer, pfat_arg *value) {
    if (arg->form == ARG_LOCAL)
        *value = (pfat_arg){NULL, arg->local_bytes};
    else if (arg->form == ARG_SCALAR || arg->form == ARG_BYTES)
        *value = (pfat_arg){arg->bytes.data, arg->bytes.size};
    else
        *value = (pfat_arg){&buffer->address, sizeof buffer->address};
    if (arg->form != ARG_BUFFER)
        return PFAT_OK;
    buffer->result = malloc(arg->bytes.size);
    if (!buffer->result)
        return pf_out_of_memory();
    PF_TRY(pfat_alloc(self->device, arg->bytes.size, &buffer->address));
    return pfat_upload(self->timing.stream, buffer->address, arg->bytes.data, arg->bytes.size);
}

static pfat_status enqueue(void *context) {
    trial *self = context;
    return pfat_launch(self->kernel, self->timing.stream, &self->config, self->values,
                       self->plan->args.count);
}

pfat_status run_trial(const trial_plan *plan, pfat_device *device, trial *self) {
    const kernel_args *args = &plan->args;
    pfat_stream *stream = pfat_device_stream(device);
    *self =
        (trial){.plan = plan,
                .device = device,
                .report = PFAT_SIZED(pfat_unit_report),
                .config = plan->config,
                .buffers = calloc(args->count + 1, sizeof *self->buffers),
                .values = calloc(args->count + 1, sizeof *self->values),
                .timing = {.stream = stream, .enqueue = enqueue, .context = self, .repeat = plan->repeat}};
    if (!self->buffers || !self->values)
        return pf_out_of_memory();
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    PF_TRY(load_kernel(self, &info));
    PF_TRY(check_kernel_args(args, info.signature));
    complete_shape(self, &info);
    for (size_t i = 0; i < args->count; i++)
        PF_TRY(bind_arg(self, &args->items[i], &self->buffers[i], &self->values[i]));

    PF_TRY(run_first(&self->timing));
    for (size_t i = 0; i < args->count; i++)
        if (self->buffers[i].result)
            PF_TRY(pfat_download(stream, self->buffers[i].result, self->buffers[i].address,
                                 args->items[i].bytes.size));
    PF_TRY(pfat_sync(stream));
    return run_timed(&self->timing);
}

void end_trial(trial *self) {
    pf_saved_error failure;
    pf_save_error(&failure);
    (void)pfat_sync(self->timing.stream);
    for (size_t i = 0; self->buffers && i < self->plan->args.count; i++) {
        (void)pfat_free(self->device, self->buffers[i].address);
        free(self->buffers[i].result);
    }
    free(self->buffers);
    free(self->values);
    pfat_kernel_release(self->kernel);
    pfat_module_release(self->module);
    pf_restore_error(&failure);
}
