#include "tools/polyfat/harness/buffers.h"

#include "common/util.h"
#include "tools/polyfat/session.h"

#include <stdlib.h>
#include <string.h>

enum {
    FILLER_PER_L2 = 4,
    SMALLEST_FILLER = 8 << 20
};

/* Guards hold random values of the buffer's type, and each buffer has its own. A kernel that scales, adds to
 * or copies an element past the end would leave a fixed pattern, or a NaN, as it was. */
static pfat_status upload_buffer(device_buffers *self, size_t position) {
    const array *first = &self->args->items[position].value;
    device_buffer *buffer = &self->items[position];
    const size_t guard = self->guard_bytes;
    const size_t width = first->type->size;
    for (size_t i = 0; i < 2 * guard / width; i++) {
        const uint64_t bits = element_from_random(first->type, random_at(~position, i));
        pf_buffer_append(&buffer->guards, &bits, width);
    }
    PF_TRY(pf_buffer_status(&buffer->guards));
    const char *guards = pf_buffer_text(&buffer->guards);
    PF_TRY(
        pfat_alloc(pfat_stream_device(self->stream), first->bytes.size + (2 * guard), &buffer->allocation));
    buffer->address = buffer->allocation + guard;
    PF_TRY(pfat_upload(self->stream, buffer->allocation, guards, guard));
    PF_TRY(pfat_upload(self->stream, buffer->address, first->bytes.data, first->bytes.size));
    return pfat_upload(self->stream, buffer->address + first->bytes.size, guards + guard, guard);
}

pfat_status upload_buffers(device_buffers *self) {
    self->items = calloc(self->args->count + 1, sizeof *self->items);
    self->values = calloc(self->args->count + 1, sizeof *self->values);
    if (!self->items || !self->values)
        return pf_out_of_memory();
    for (size_t i = 0; i < self->args->count; i++) {
        const kernel_arg *arg = &self->args->items[i];
        if (arg->form == ARG_LOCAL)
            self->values[i] = (pfat_arg){NULL, arg->local_bytes};
        else if (arg->form == ARG_SCALAR || arg->form == ARG_BYTES)
            self->values[i] = (pfat_arg){arg->value.bytes.data, arg->value.bytes.size};
        else
            self->values[i] = (pfat_arg){&self->items[i].address, sizeof(pfat_ptr)};
        if (arg->form == ARG_BUFFER)
            PF_TRY(upload_buffer(self, i));
    }
    return pfat_sync(self->stream);
}

void free_buffers(device_buffers *self) {
    pfat_device *device = pfat_stream_device(self->stream);
    (void)pfat_sync(self->stream);
    for (size_t i = 0; self->items && i < self->args->count; i++) {
        (void)pfat_free(device, self->items[i].allocation);
        (void)pfat_free(device, self->items[i].original);
        pf_buffer_free(&self->items[i].guards);
    }
    (void)pfat_free(device, self->filler);
    free(self->items);
    free(self->values);
}

static pfat_status check_guard(const device_buffers *self, size_t position, bool after, uint8_t *found) {
    const kernel_arg *arg = &self->args->items[position];
    const device_buffer *buffer = &self->items[position];
    const size_t size = self->guard_bytes;
    const size_t width = arg->value.type->size;
    PF_TRY(pfat_download(self->stream, found,
                         after ? buffer->address + arg->value.bytes.size : buffer->allocation, size));
    PF_TRY(pfat_sync(self->stream));
    const uint8_t *kept = buffer->guards.data + (after ? size : 0);
    if (memcmp(found, kept, size) == 0)
        return PFAT_OK;
    size_t first = 0;
    size_t last = size - 1;
    while (found[first] == kept[first])
        first++;
    while (found[last] == kept[last])
        last--;
    const long long origin = after ? (long long)array_count(&arg->value) : -(long long)(size / width);
    return pf_fail(
        PFAT_ERROR_CORRUPT,
        "the kernel wrote %s of buffer %zu ('%s'), at [%lld] to [%lld]; check its bounds against the "
        "buffer's size and the launch's shape",
        after ? "past the end" : "before the start", position + 1, arg->spelling,
        origin + (long long)(first / width), origin + (long long)(last / width));
}

pfat_status check_guards(const device_buffers *self) {
    uint8_t *found = malloc(self->guard_bytes + 1);
    pfat_status status = found ? PFAT_OK : pf_out_of_memory();
    for (size_t i = 0; i < 2 * self->args->count && status == PFAT_OK; i++)
        if (self->items[i / 2].guards.size)
            status = check_guard(self, i / 2, i % 2 == 0, found);
    free(found);
    return status;
}

pfat_status restore_on_reset(device_buffers *self, size_t position) {
    const pf_buffer *first = &self->args->items[position].value.bytes;
    PF_TRY(pfat_alloc(pfat_stream_device(self->stream), first->size, &self->items[position].original));
    return pfat_upload(self->stream, self->items[position].original, first->data, first->size);
}

pfat_status flush_on_reset(device_buffers *self) {
    pfat_device *device = pfat_stream_device(self->stream);
    const size_t bytes = FILLER_PER_L2 * device_info_of(device).l2_bytes;
    self->filler_bytes = pf_max(bytes, SMALLEST_FILLER);
    return pfat_alloc(device, self->filler_bytes, &self->filler);
}

pfat_status reset_buffers(const device_buffers *self) {
    for (size_t i = 0; i < self->args->count; i++)
        if (self->items[i].original)
            PF_TRY(pfat_copy(self->stream, self->items[i].address, self->items[i].original,
                             self->args->items[i].value.bytes.size));
    return pfat_memset(self->stream, self->filler, 0, self->filler_bytes);
}
