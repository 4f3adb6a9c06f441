/* Graphs, as lists of commands that are enqueued again at each launch. cl_khr_command_buffer could save that
 * time, but it is provisional, few drivers have it, and it takes no host callbacks. */
#include "backends/opencl/command.h"

#include <stdlib.h>

struct pf_cl_graph {
    pf_buffer commands;
    bool incomplete;
};

static const pf_cl_command *commands_of(const pf_cl_graph *graph) {
    return (const void *)graph->commands.data;
}

static size_t command_count(const pf_cl_graph *graph) {
    return graph->commands.size / sizeof(pf_cl_command);
}

pfat_status pf_cl_graph_append(pf_cl_graph *graph, const pf_cl_command *command) {
    void **arguments =
        command->kernel ? pf_cl_kernel_copy_arguments(command->kernel, command->launch.params) : NULL;
    pf_cl_command *kept =
        arguments || !command->kernel ? pf_buffer_extend(&graph->commands, sizeof *kept) : NULL;
    if (!kept) {
        free((void *)arguments);
        graph->incomplete = true;
        return pf_out_of_memory();
    }
    *kept = *command;
    if (command->kernel) {
        kept->launch.params = arguments;
        pf_cl_kernel_retain(command->kernel);
    }
    return PFAT_OK;
}

void pf_cl_graph_destroy(void *handle, void *graph) {
    pf_cl_graph *recorded = graph;
    if (!recorded)
        return;
    for (size_t i = 0; i < command_count(recorded); i++) {
        const pf_cl_command *command = &commands_of(recorded)[i];
        if (command->kernel) {
            free((void *)command->launch.params);
            pf_cl_kernel_release(handle, command->kernel);
        }
    }
    pf_buffer_free(&recorded->commands);
    free(recorded);
}

pfat_status pf_cl_capture_begin(void *handle, void *queue) {
    pf_cl_device *device = handle;
    pf_cl_stream *stream = NULL;
    pthread_mutex_lock(&device->lock);
    pfat_status status = pf_cl_stream_find_live(device, queue, "starting a capture", &stream);
    if (status == PFAT_OK) {
        stream->capture = calloc(1, sizeof *stream->capture);
        status = stream->capture ? PFAT_OK : pf_out_of_memory();
    }
    pthread_mutex_unlock(&device->lock);
    return status;
}

pfat_status pf_cl_capture_end(void *handle, void *queue, void **out_graph) {
    pf_cl_device *device = handle;
    pf_cl_stream *stream = NULL;
    pf_cl_graph *graph = NULL;
    pthread_mutex_lock(&device->lock);
    if (pf_cl_stream_find(device, queue, &stream) == PFAT_OK) {
        graph = stream->capture;
        stream->capture = NULL;
    }
    pthread_mutex_unlock(&device->lock);
    if (!graph)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "the stream is not being captured");
    if (graph->incomplete) {
        pf_cl_graph_destroy(device, graph);
        return pf_out_of_memory();
    }
    *out_graph = graph;
    return PFAT_OK;
}

bool pf_cl_is_capturing(void *handle, void *queue) {
    pf_cl_device *device = handle;
    bool capturing = false;
    pthread_mutex_lock(&device->lock);
    for (const pf_cl_stream *stream = device->streams; stream; stream = stream->next)
        capturing = capturing || (stream->queue == queue && stream->capture);
    pthread_mutex_unlock(&device->lock);
    return capturing;
}

pfat_status pf_cl_graph_launch(void *handle, void *graph, void *queue) {
    return pf_cl_submit(handle, queue, commands_of(graph), command_count(graph));
}
