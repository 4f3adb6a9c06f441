#include "backends/cpu/stream.h"

#include <stdlib.h>

pfat_status pf_cpu_capture_begin(void *handle, void *native) {
    pf_cpu_device *device = handle;
    pf_cpu_stream *stream = native;
    pf_cpu_graph *graph = malloc(sizeof *graph);
    if (!graph)
        return pf_out_of_memory();
    pthread_mutex_lock(&device->lock);
    const bool joined = stream->capturing != NULL;
    *graph = (pf_cpu_graph){.refs = 1, .capture = ++device->captures};
    STAILQ_INIT(&graph->commands);
    if (!joined)
        stream->capturing = graph;
    pthread_mutex_unlock(&device->lock);
    if (!joined)
        return PFAT_OK;
    free(graph);
    return pf_fail(PFAT_ERROR_BUSY, "the stream is part of another stream's capture; end that first");
}

pfat_status pf_cpu_capture_end(void *handle, void *native, void **out_graph) {
    pf_cpu_device *device = handle;
    pthread_mutex_lock(&device->lock);
    pf_cpu_graph *graph = ((pf_cpu_stream *)native)->capturing;
    for (pf_cpu_stream *stream = LIST_FIRST(&device->streams); stream; stream = LIST_NEXT(stream, link))
        if (stream->capturing == graph)
            stream->capturing = NULL;
    pthread_mutex_unlock(&device->lock);
    *out_graph = graph;
    return PFAT_OK;
}

bool pf_cpu_is_capturing(void *handle, void *native) {
    pf_cpu_device *device = handle;
    pthread_mutex_lock(&device->lock);
    const bool capturing = ((pf_cpu_stream *)native)->capturing != NULL;
    pthread_mutex_unlock(&device->lock);
    return capturing;
}

void pf_cpu_graph_destroy(void *device, void *handle) {
    (void)device;
    pf_cpu_graph *graph = handle;
    if (!pf_release(&graph->refs))
        return;
    for (pf_cpu_command *command = STAILQ_FIRST(&graph->commands); command;) {
        pf_cpu_command *next = STAILQ_NEXT(command, link);
        pf_cpu_free_command(command);
        command = next;
    }
    free(graph);
}

typedef struct replay {
    pf_cpu_command command;
    pf_cpu_graph *graph;
} replay;

static void run_replay(pf_cpu_device *device, const pf_cpu_command *command) {
    const pf_cpu_graph *graph = ((const replay *)command)->graph;
    for (const pf_cpu_command *step = STAILQ_FIRST(&graph->commands); step; step = STAILQ_NEXT(step, link))
        pf_cpu_run_command(device, step);
}

static void release_replay(pf_cpu_command *command) {
    pf_cpu_graph_destroy(NULL, ((replay *)command)->graph);
}

pfat_status pf_cpu_graph_launch(void *device, void *graph, void *stream) {
    (void)device;
    replay *command = malloc(sizeof *command);
    if (!command)
        return pf_out_of_memory();
    *command = (replay){{.run = run_replay, .release = release_replay}, graph};
    pf_retain(&command->graph->refs);
    return pf_cpu_submit(stream, &command->command);
}
