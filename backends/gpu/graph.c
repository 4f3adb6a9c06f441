/* Capturing a stream, and replaying the graph. */
#include "backends/gpu/gpu.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct gpu_graph {
    pthread_mutex_t lock; /* neither vendor lets two threads launch one graph at once */
    void *executable;

    /* Where graphs must finish: the event that follows the latest launch, and its owner. */
    void *finished;
    void *proxy;
} gpu_graph;

/* Only the relaxed mode lets another thread end the capture. */
pfat_status pf_gpu_capture_begin(void *device, void *stream) {
    if (!stream)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "the default stream cannot be captured. Capture one from pfat_stream_create");
    PF_GPU_RETURN(device, pf_gpu(device)->capture_begin, stream, PF_GPU_CAPTURE_MODE_RELAXED);
}

static pfat_status end_recording(void *device, void *stream, void **out_recording) {
    PF_GPU_RETURN(device, pf_gpu(device)->capture_end, stream, out_recording);
}

static pfat_status instantiate(void *device, void *recording, gpu_graph *graph) {
    PF_GPU_RETURN(device, pf_gpu(device)->graph_create, &graph->executable, recording, 0);
}

static pfat_status create_graph(void *device, void *recording, void **out_graph) {
    gpu_graph *graph = malloc(sizeof *graph);
    if (!graph)
        return pf_out_of_memory();
    *graph = (gpu_graph){.lock = PTHREAD_MUTEX_INITIALIZER};
    const pfat_status status = instantiate(device, recording, graph);
    if (status == PFAT_OK)
        *out_graph = graph;
    else
        pf_gpu_graph_destroy(device, graph);
    return status;
}

/* HIP leaves a stream in a spoiled capture until another one has begun and ended. */
static void leave_spoiled_capture(void *device, void *stream) {
    pf_saved_error saved;
    pf_save_error(&saved);
    void *empty = NULL;
    if (pf_gpu_is_capturing(device, stream) && pf_gpu_capture_begin(device, stream) == PFAT_OK &&
        end_recording(device, stream, &empty) == PFAT_OK)
        pf_gpu_quietly(device, pf_gpu(device)->recording_destroy, empty);
    pf_restore_error(&saved);
}

pfat_status pf_gpu_capture_end(void *device, void *stream, void **out_graph) {
    void *recording = NULL;
    pfat_status status = end_recording(device, stream, &recording);
    if (status != PFAT_OK) {
        leave_spoiled_capture(device, stream);
        return status;
    }
    status = create_graph(device, recording, out_graph);
    pf_gpu_quietly(device, pf_gpu(device)->recording_destroy, recording);
    return status;
}

bool pf_gpu_is_capturing(void *device, void *stream) {
    int status = PF_GPU_CAPTURE_STATUS_NONE;
    int result;
    PF_GPU_RUN(result, device, pf_gpu(device)->capture_status(stream, &status));
    return result == PF_GPU_CAPTURE_IMPLICIT ||
           (result == PF_GPU_SUCCESS && status != PF_GPU_CAPTURE_STATUS_NONE);
}

static pfat_status launch(void *device, const gpu_graph *graph, void *stream) {
    PF_GPU_RETURN(device, pf_gpu(device)->graph_launch, graph->executable, stream);
}

/* Each launch waits for the one before, as CUDA's do by themselves, so that one event stands for all. */
static pfat_status launch_tracked(void *device, gpu_graph *graph, void *stream) {
    if (pf_gpu_is_capturing(device, stream)) /* HIP would run it at once */
        return pf_fail(PFAT_ERROR_BUSY, "launching a graph cannot be done during a capture of the stream");
    if (graph->finished)
        PF_TRY(pf_gpu_stream_wait(device, stream, graph->finished));
    PF_TRY(launch(device, graph, stream));
    const pfat_status status = pf_gpu_proxy_record(device, &graph->proxy, stream, &graph->finished);
    if (status != PFAT_OK)
        pf_gpu_quietly(device, pf_gpu(device)->stream_sync, stream);
    return status;
}

pfat_status pf_gpu_graph_launch(void *device, void *graph, void *stream) {
    gpu_graph *self = graph;
    pthread_mutex_lock(&self->lock);
    const pfat_status status = pf_gpu_driver_of(device)->vendor->graphs_must_finish
                                   ? launch_tracked(device, self, stream)
                                   : launch(device, self, stream);
    pthread_mutex_unlock(&self->lock);
    return status;
}

void pf_gpu_graph_destroy(void *device, void *graph) {
    gpu_graph *self = graph;
    if (self->proxy)
        pf_gpu_proxy_destroy(device, self->proxy); /* waits for the launches */
    if (self->executable)
        pf_gpu_quietly(device, pf_gpu(device)->graph_destroy, self->executable);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
