#include "tools/polyfat/harness/trial.h"

#include "common/util.h"
#include "tools/polyfat/harness/arg_check.h"
#include "tools/polyfat/harness/buffers.h"
#include "tools/polyfat/harness/trace.h"
#include "tools/polyfat/interrupts.h"

#include <stdlib.h>
#include <string.h>

typedef struct trial {
    const trial_plan *plan;
    pfat_device *device;
    pfat_module *module;
    pfat_kernel *kernel;
    device_buffers memory;
    trial_result result;
} trial;

static pfat_status compile_source(trial *self) {
    const trial_plan *plan = self->plan;
    defer_interrupts();
    const pfat_status status =
        pfat_module_compile_file(self->device, plan->source, &plan->compile.options, &self->module);
    resume_interrupts();
    PF_TRY(status);
    PF_TRY(pfat_module_report(self->module, 0, &self->result.report));
    relay(self->result.report.log);
    return PFAT_OK;
}

static pfat_status load_kernel(trial *self) {
    const trial_plan *plan = self->plan;
    trial_result *result = &self->result;
    const uint64_t start = pf_now_ns();
    PF_TRY(plan->fatbin ? pfat_module_load_fatbin(self->device, plan->fatbin, &plan->load, &self->module)
                        : compile_source(self));
    PF_TRY(pfat_module_unit_kernel(self->module, plan->unit, plan->kernel, &self->kernel));
    result->load_ms = pf_ms_since(start);
    trace_since("load", start);
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    PF_TRY(pfat_kernel_get_info(self->kernel, &info));
    PF_TRY(check_kernel_args(plan->call, &plan->args, self->kernel));
    result->symbol = info.signature->name;
    result->config = complete_launch(&plan->launch, self->kernel, &info);
    return pfat_module_report(self->module, info.unit, &result->report);
}

static pfat_status enqueue(void *context) {
    trial *self = context;
    return pfat_launch(self->kernel, self->memory.stream, &self->result.config, self->memory.values,
                       self->plan->args.count);
}

static pfat_status prepare(void *context) {
    return reset_buffers(&((trial *)context)->memory);
}

static pfat_status read_back(trial *self, size_t position) {
    const kernel_arg *arg = &self->plan->args.items[position];
    buffer_result *buffer = &self->result.buffers[position];
    const size_t size = arg->value.bytes.size;
    buffer->contents = arg->value;
    buffer->contents.bytes = (pf_buffer){0};
    void *bytes = pf_buffer_extend(&buffer->contents.bytes, size);
    if (!bytes)
        return pf_out_of_memory();
    PF_TRY(pfat_download(self->memory.stream, bytes, self->memory.items[position].address, size));
    PF_TRY(pfat_sync(self->memory.stream));
    buffer->changed = memcmp(bytes, arg->value.bytes.data, size) != 0;
    if (arg->expected.type) {
        buffer->difference = difference_between(&buffer->contents, &arg->expected, self->plan->tolerance);
        describe_difference(&buffer->verdict, &buffer->difference, &buffer->contents, &arg->expected);
        self->result.wrong |= buffer->difference.mismatches > 0;
    }
    if (!self->plan->keep_contents)
        pf_buffer_free(&buffer->contents.bytes);
    return buffer->changed && self->plan->restore ? restore_on_reset(&self->memory, position) : PFAT_OK;
}

static pfat_status run_trial(trial *self) {
    const trial_plan *plan = self->plan;
    const measurement work = {.stream = self->memory.stream,
                              .name = plan->kernel,
                              .enqueue = enqueue,
                              .prepare = plan->cold || plan->restore ? prepare : NULL,
                              .context = self,
                              .plan = plan->timing};
    PF_TRY(load_kernel(self));
    uint64_t start = pf_now_ns();
    PF_TRY(upload_buffers(&self->memory));
    trace_since("upload", start);
    PF_TRY(run_first(&work, &self->result.times));

    start = pf_now_ns();
    PF_TRY(check_guards(&self->memory));
    for (size_t i = 0; i < plan->args.count; i++)
        if (plan->args.items[i].form == ARG_BUFFER)
            PF_TRY(read_back(self, i));
    trace_since("download and check", start);
    if (self->result.wrong && !plan->time_if_wrong)
        return PFAT_OK;

    if (plan->cold)
        PF_TRY(flush_on_reset(&self->memory));
    PF_TRY(run_timed(&work, &self->result.times));
    const pfat_status status = check_guards(&self->memory);
    return status == PFAT_OK ? PFAT_OK
                             : pf_fail_within(status, "in the timed runs%s",
                                              plan->restore ? "" : ", whose buffers only --restore resets");
}

/* A result travels as its structs, and then what they point to. Both ends are one program. */

enum {
    TEXT_COUNT = 5,
    PART_COUNT = 3
};

typedef struct result_fields {
    const char **texts[TEXT_COUNT];
    pf_buffer *parts[PART_COUNT];
} result_fields;

static result_fields fields_of(trial_result *result) {
    pfat_unit_report *report = &result->report;
    return (result_fields){{&result->symbol, &report->unit, &report->target, &report->reasons, &report->log},
                           {&result->texts, &result->times.samples, &result->spans}};
}

static pfat_status send_part(worker *self, const pf_buffer *part) {
    return part->failed ? pf_out_of_memory() : worker_send(self, part->data, part->size);
}

static pfat_status send_result(worker *self, trial_result *result) {
    const result_fields fields = fields_of(result);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        pf_buffer_append(&result->texts, *fields.texts[i], strlen(*fields.texts[i]) + 1);
    PF_TRY(worker_send(self, result, sizeof *result));
    for (size_t i = 0; i < PART_COUNT; i++)
        PF_TRY(send_part(self, fields.parts[i]));
    for (buffer_result *each = result->buffers; each < result->buffers + result->buffer_count; each++) {
        PF_TRY(worker_send(self, each, sizeof *each));
        PF_TRY(send_part(self, &each->contents.bytes));
        PF_TRY(send_part(self, &each->verdict));
    }
    return PFAT_OK;
}

pfat_status receive_trial(worker *self, trial_result *result) {
    *result = (trial_result){0};
    PF_TRY(worker_receive_struct(self, result, sizeof *result));
    const result_fields fields = fields_of(result);
    for (size_t i = 0; i < PART_COUNT; i++)
        *fields.parts[i] = (pf_buffer){0};
    result->buffers = calloc(result->buffer_count + 1, sizeof *result->buffers);
    if (!result->buffers)
        return pf_out_of_memory();
    for (size_t i = 0; i < PART_COUNT; i++)
        PF_TRY(worker_receive(self, fields.parts[i]));
    const char *text = pf_buffer_text(&result->texts);
    for (size_t i = 0; i < TEXT_COUNT; i++, text += strlen(text) + 1)
        *fields.texts[i] = text;
    for (buffer_result *each = result->buffers; each < result->buffers + result->buffer_count; each++) {
        PF_TRY(worker_receive_struct(self, each, sizeof *each));
        each->contents.bytes = each->verdict = (pf_buffer){0};
        PF_TRY(worker_receive(self, &each->contents.bytes));
        PF_TRY(worker_receive(self, &each->verdict));
    }
    return PFAT_OK;
}

void free_trial_result(trial_result *result) {
    for (size_t i = 0; result->buffers && i < result->buffer_count; i++) {
        pf_buffer_free(&result->buffers[i].contents.bytes);
        pf_buffer_free(&result->buffers[i].verdict);
    }
    free(result->buffers);
    const result_fields fields = fields_of(result);
    for (size_t i = 0; i < PART_COUNT; i++)
        pf_buffer_free(fields.parts[i]);
    *result = (trial_result){0};
}

pfat_status send_trial(worker *self, const trial_plan *plan, pfat_device *device) {
    trial work = {.plan = plan,
                  .device = device,
                  .memory = {.args = &plan->args,
                             .stream = pfat_device_stream(device),
                             .guard_bytes = plan->guard_bytes},
                  .result = {.device = device_info_of(device),
                             .report = PFAT_SIZED(pfat_unit_report),
                             .buffers = calloc(plan->args.count + 1, sizeof(buffer_result)),
                             .buffer_count = plan->args.count}};
    if (has_option(plan->call, "trace"))
        begin_trace();
    pfat_status status = work.result.buffers ? run_trial(&work) : pf_out_of_memory();
    end_watch();
    work.result.spans = end_trace();
    /* Before anything is freed, which could crash after a stray write on a CPU. */
    status = status == PFAT_OK ? send_result(self, &work.result) : worker_send_failure(self, status);
    free_trial_result(&work.result);
    free_buffers(&work.memory);
    pfat_kernel_release(work.kernel);
    pfat_module_release(work.module);
    return status;
}
