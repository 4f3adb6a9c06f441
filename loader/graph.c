/* Capturing and replaying graphs, which keep the modules that they launch loaded. */
#include "loader/module.h"

#include <stdlib.h>

struct pfat_graph {
    pf_refs refs;
    pfat_device *device;
    void *native;
    size_t module_count;
    pfat_module *modules[];
};

static void forget_capture(pfat_stream *stream) {
    stream->capture = 0;
    atomic_store(&stream->before_capture, NULL);
    atomic_fetch_sub(&stream->device->captures, 1);
}

static pfat_status begin_locked(pfat_stream *stream) {
    pfat_device *device = stream->device;
    if (stream->capture || pf_stream_is_capturing(stream))
        return pf_fail(PFAT_ERROR_BUSY, "the stream is already being captured; call pfat_capture_end first");
    void *before = NULL;
    if (device->ops->proxy_record && atomic_load(&stream->holds) > 1) /* events refer to the stream */
        PF_TRY(PF_DRIVE(device, proxy_record, &stream->proxy, stream->native, &before));
    atomic_store(&stream->before_capture, before);
    /* Counted first, so that no launch enters the capture unnoticed. */
    const uint64_t serial = atomic_fetch_add(&device->latest_capture, 1) + 1;
    atomic_fetch_add(&device->captures, 1);
    const pfat_status status = PF_DRIVE(device, capture_begin, stream->native);
    if (status == PFAT_OK)
        stream->capture = serial;
    else
        forget_capture(stream);
    return status;
}

pfat_status pfat_capture_begin(pfat_stream *stream) {
    PF_REQUIRE(stream);
    PF_TRY(pf_device_enter(stream->device, PFAT_CAN_GRAPHS));
    pthread_mutex_lock(&stream->device->capture_lock);
    const pfat_status status = begin_locked(stream);
    pthread_mutex_unlock(&stream->device->capture_lock);
    return status;
}

/* A graph that holds every module launched since capture `serial` began, retired ones included. */
static pfat_graph *hold_modules(pfat_device *device, uint64_t serial, void *native) {
    pthread_mutex_lock(&device->lock);
    size_t room = 0;
    for (const pfat_module *module = LIST_FIRST(&device->modules); module; module = LIST_NEXT(module, link))
        room++;
    pfat_graph *graph = malloc(sizeof *graph + room * sizeof(pfat_module *));
    if (graph) {
        *graph = (pfat_graph){.refs = 1, .device = device, .native = native};
        for (pfat_module *module = LIST_FIRST(&device->modules); module; module = LIST_NEXT(module, link)) {
            if (atomic_load(&module->latest_capture) >= serial) {
                module->graphs++;
                graph->modules[graph->module_count++] = module;
            }
        }
    }
    pthread_mutex_unlock(&device->lock);
    return graph;
}

/* Ends the capture whatever happens. With a NULL `out_graph` it drops what was recorded. */
static pfat_status end_locked(pfat_stream *stream, pfat_graph **out_graph) {
    pfat_device *device = stream->device;
    const uint64_t serial = stream->capture;
    if (!serial)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "the stream is not being captured; call pfat_capture_begin first");
    void *native = NULL;
    const pfat_status status = PF_DRIVE(device, capture_end, stream->native, &native);
    forget_capture(stream);
    PF_TRY(status);
    pfat_graph *graph = out_graph ? hold_modules(device, serial, native) : NULL;
    if (!graph) {
        device->ops->graph_destroy(device->native, native);
        return out_graph ? pf_out_of_memory() : PFAT_OK;
    }
    pfat_device_retain(device);
    *out_graph = graph;
    return PFAT_OK;
}

pfat_status pfat_capture_end(pfat_stream *stream, pfat_graph **out_graph) {
    PF_REQUIRE(out_graph);
    *out_graph = NULL;
    PF_REQUIRE(stream);
    PF_TRY(pf_device_enter(stream->device, PFAT_CAN_GRAPHS));
    pthread_mutex_lock(&stream->device->capture_lock);
    const pfat_status status = end_locked(stream, out_graph);
    pthread_mutex_unlock(&stream->device->capture_lock);
    return status;
}

void pf_capture_abandon(pfat_stream *stream) {
    if (!stream->capture) /* read without the lock: the stream has no other user left */
        return;
    pf_saved_error saved;
    pf_save_error(&saved);
    pthread_mutex_lock(&stream->device->capture_lock);
    (void)end_locked(stream, NULL);
    pthread_mutex_unlock(&stream->device->capture_lock);
    pf_restore_error(&saved);
}

pfat_status pfat_graph_launch(pfat_graph *graph, pfat_stream *stream) {
    PF_REQUIRE(graph);
    PF_REQUIRE(stream);
    PF_TRY(pf_device_enter(graph->device, 0));
    PF_TRY(pf_check_stream(graph->device, stream, "the graph"));
    for (size_t i = 0; i < graph->module_count; i++)
        pf_module_note_launch(graph->modules[i]);
    return PF_DRIVE(graph->device, graph_launch, graph->native, stream->native);
}

void pfat_graph_retain(pfat_graph *graph) {
    if (graph)
        pf_retain(&graph->refs);
}

void pfat_graph_release(pfat_graph *graph) {
    if (!graph || pf_device_forked(graph->device) || !pf_release(&graph->refs))
        return;
    pfat_device *device = graph->device;
    device->ops->graph_destroy(device->native, graph->native);
    pthread_mutex_lock(&device->lock);
    for (size_t i = 0; i < graph->module_count; i++)
        graph->modules[i]->graphs--;
    pthread_mutex_unlock(&device->lock);
    free(graph);
    pfat_device_release(device);
}
