/* Copies and fills. */
#include "common/sized.h"
#include "loader/device.h"

#include <stdlib.h>

static pfat_status check_range(const char *function, const char *side, pfat_ptr address, uint64_t size) {
    if (!address)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: the %s is NULL", function, side);
    if (size > UINT64_MAX - address)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: the %s runs past the end of memory; check the size",
                       function, side);
    return PFAT_OK;
}

/* The product, or a size that no range can have. */
static uint64_t saturating_product(uint64_t a, uint64_t b) {
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static pfat_status copy(const char *function, pfat_stream *stream, pf_copy_kind kind, pfat_ptr to,
                        pfat_ptr from, size_t size) {
    if (!stream)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: stream is NULL", function);
    PF_TRY(pf_device_enter(stream->device, 0));
    if (!size)
        return PFAT_OK;
    PF_TRY(check_range(function, "destination", to, size));
    PF_TRY(check_range(function, "source", from, size));
    return PF_DRIVE(stream->device, copy, stream->native, kind, to, from, size);
}

pfat_status pfat_upload(pfat_stream *stream, pfat_ptr to, const void *from, size_t size) {
    return copy(__func__, stream, PF_COPY_TO_DEVICE, to, (uintptr_t)from, size);
}

pfat_status pfat_download(pfat_stream *stream, void *to, pfat_ptr from, size_t size) {
    return copy(__func__, stream, PF_COPY_TO_HOST, (uintptr_t)to, from, size);
}

pfat_status pfat_copy(pfat_stream *stream, pfat_ptr to, pfat_ptr from, size_t size) {
    return copy(__func__, stream, PF_COPY_ON_DEVICE, to, from, size);
}

static pfat_status fill(const char *function, pfat_stream *stream, pfat_ptr to, uint32_t value, size_t width,
                        size_t count) {
    PF_TRY(pf_device_enter(stream->device, 0));
    if (!count)
        return PFAT_OK;
    PF_TRY(check_range(function, "destination", to, saturating_product(count, width)));
    if (to % width)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: the address must be a multiple of %zu", function,
                       width);
    return PF_DRIVE(stream->device, fill, stream->native, to, value, width, count);
}

pfat_status pfat_memset(pfat_stream *stream, pfat_ptr to, uint8_t value, size_t size) {
    PF_REQUIRE(stream);
    return fill(__func__, stream, to, value, sizeof value, size);
}

pfat_status pfat_memset32(pfat_stream *stream, pfat_ptr to, uint32_t value, size_t count) {
    PF_REQUIRE(stream);
    return fill(__func__, stream, to, value, sizeof value, count);
}

/* Merges one side's two addresses into `*address`, and fills in its pitch. */
static pfat_status resolve_side(const pfat_copy_2d_desc *desc, const char *side, const void *host,
                                pfat_ptr *address, size_t *pitch) {
    if (host && *address)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "pfat_copy_2d: the %s has a host and a device address; set one", side);
    *address = host ? (uintptr_t)host : *address;
    *pitch = *pitch ? *pitch : desc->row_bytes;
    if (*pitch < desc->row_bytes)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "pfat_copy_2d: the %s's pitch of %zu is less than a row's %zu bytes", side, *pitch,
                       desc->row_bytes);
    return check_range("pfat_copy_2d", side, *address, saturating_product(*pitch, desc->rows));
}

pfat_status pfat_copy_2d(pfat_stream *stream, const pfat_copy_2d_desc *desc) {
    PF_REQUIRE(stream);
    PF_REQUIRE(desc);
    PF_TRY(pf_device_enter(stream->device, 0));
    pfat_copy_2d_desc rect;
    PF_TRY(PF_READ_SIZED(&rect, desc));
    if (!rect.rows || !rect.row_bytes)
        return PFAT_OK;
    if (rect.to_host && rect.from_host)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: both sides are on the host", __func__);
    PF_TRY(resolve_side(&rect, "destination", rect.to_host, &rect.to, &rect.to_pitch));
    PF_TRY(resolve_side(&rect, "source", rect.from_host, &rect.from, &rect.from_pitch));
    pf_copy_kind kind = PF_COPY_ON_DEVICE;
    if (rect.to_host || rect.from_host)
        kind = rect.to_host ? PF_COPY_TO_HOST : PF_COPY_TO_DEVICE;
    return PF_DRIVE(stream->device, copy_2d, stream->native, kind, rect.to, rect.to_pitch, rect.from,
                    rect.from_pitch, rect.row_bytes, rect.rows);
}

/* Makes the later work of `waiter` follow the work now in `ahead`. */
static pfat_status order_after(pfat_stream *waiter, pfat_stream *ahead) {
    if (waiter == ahead)
        return PFAT_OK;
    pfat_event *event = NULL;
    PF_TRY(pfat_event_create(ahead->device, &event));
    pfat_status status = pfat_event_record(event, ahead);
    if (status == PFAT_OK)
        status = pfat_stream_wait(waiter, event);
    pfat_event_release(event);
    return status;
}

static pfat_status stage_part(pfat_stream *to_stream, pfat_ptr to, pfat_stream *from_stream, pfat_ptr from,
                              void *staging, size_t size) {
    PF_TRY(pfat_download(from_stream, staging, from, size));
    PF_TRY(pfat_sync(from_stream));
    PF_TRY(pfat_upload(to_stream, to, staging, size));
    return pfat_sync(to_stream);
}

static pfat_status copy_through_host(pfat_stream *to_stream, pfat_ptr to, pfat_stream *from_stream,
                                     pfat_ptr from, size_t size) {
    if (pf_stream_is_capturing(to_stream) || pf_stream_is_capturing(from_stream))
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "a copy staged through the host cannot be captured in a graph");
    const size_t part = pf_min(size, 16U << 20);
    void *staging = malloc(part);
    if (!staging)
        return pf_out_of_memory();
    pfat_status status = pfat_sync(to_stream);
    for (size_t done = 0; done < size && status == PFAT_OK; done += part)
        status =
            stage_part(to_stream, to + done, from_stream, from + done, staging, pf_min(size - done, part));
    free(staging);
    return status;
}

pfat_status pfat_copy_between(pfat_stream *to_stream, pfat_ptr to, pfat_stream *from_stream, pfat_ptr from,
                              size_t size) {
    PF_REQUIRE(to_stream);
    PF_REQUIRE(from_stream);
    pfat_device *target = to_stream->device;
    pfat_device *source = from_stream->device;
    PF_TRY(pf_device_enter(target, 0));
    PF_TRY(pf_device_enter(source, 0));
    if (!size)
        return PFAT_OK;
    PF_TRY(check_range(__func__, "destination", to, size));
    PF_TRY(check_range(__func__, "source", from, size));
    const bool peers = target->entry->backend == source->entry->backend && target->ops->copy_peer;
    if (target != source && !peers)
        return copy_through_host(to_stream, to, from_stream, from, size);

    PF_TRY(order_after(to_stream, from_stream));
    if (target == source)
        PF_TRY(pfat_copy(to_stream, to, from, size));
    else
        PF_TRY(PF_DRIVE(target, copy_peer, to_stream->native, to, source->native, from, size));
    return order_after(from_stream, to_stream);
}
