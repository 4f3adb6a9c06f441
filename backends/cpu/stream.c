#include "backends/cpu/stream.h"

#include <stdlib.h>
#include <string.h>

void pf_cpu_run_command(pf_cpu_device *device, const pf_cpu_command *command) {
    if (command->run && !atomic_load(&device->lost))
        command->run(device, command);
}

void pf_cpu_free_command(pf_cpu_command *command) {
    if (command->release)
        command->release(command);
    free(command);
}

static void *serve(void *argument) {
    pf_cpu_stream *stream = argument;
    pf_cpu_device *device = stream->device;
    pthread_mutex_lock(&device->lock);
    while (!stream->closing || !STAILQ_EMPTY(&stream->queue)) {
        pf_cpu_command *command = STAILQ_FIRST(&stream->queue);
        if (!command) {
            pthread_cond_wait(&stream->work, &device->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&stream->queue, link);
        pthread_mutex_unlock(&device->lock);
        pf_cpu_run_command(device, command);
        pf_cpu_free_command(command);
        pthread_mutex_lock(&device->lock);
        if (++stream->finished == stream->awaited) {
            stream->awaited = 0;
            pthread_cond_broadcast(&device->progress);
        }
    }
    pthread_mutex_unlock(&device->lock);
    return NULL;
}

static pfat_status enqueue(pf_cpu_stream *stream, pf_cpu_command *command) {
    PF_TRY(pf_cpu_check(stream->device));
    if (stream->capturing) {
        STAILQ_INSERT_TAIL(&stream->capturing->commands, command, link);
        return PFAT_OK;
    }
    const int error =
        stream->started ? 0 : pf_cpu_start_thread(&stream->device->pool, &stream->thread, serve, stream);
    if (error)
        return pf_fail(PFAT_ERROR_OUT_OF_MEMORY,
                       "cannot start the stream's thread: %s; raise the limit on address space or on threads",
                       strerror(error));
    stream->started = true;
    STAILQ_INSERT_TAIL(&stream->queue, command, link);
    stream->submitted++;
    return PFAT_OK;
}

pfat_status pf_cpu_submit(pf_cpu_stream *stream, pf_cpu_command *command) {
    pthread_mutex_lock(&stream->device->lock);
    const pfat_status status = enqueue(stream, command);
    pthread_mutex_unlock(&stream->device->lock);
    if (status == PFAT_OK)
        pthread_cond_signal(&stream->work);
    else
        pf_cpu_free_command(command);
    return status;
}

pfat_status pf_cpu_stream_create(void *handle, void **out_stream) {
    pf_cpu_device *device = handle;
    pf_cpu_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return pf_out_of_memory();
    stream->device = device;
    STAILQ_INIT(&stream->queue);
    pthread_cond_init(&stream->work, NULL);
    pthread_mutex_lock(&device->lock);
    LIST_INSERT_HEAD(&device->streams, stream, link);
    pthread_mutex_unlock(&device->lock);
    *out_stream = stream;
    return PFAT_OK;
}

void pf_cpu_stream_destroy(void *handle, void *native) {
    pf_cpu_device *device = handle;
    pf_cpu_stream *stream = native;
    pthread_mutex_lock(&device->lock);
    stream->closing = true;
    pthread_cond_signal(&stream->work);
    pthread_mutex_unlock(&device->lock);
    if (stream->started)
        pthread_join(stream->thread, NULL);
    pthread_mutex_lock(&device->lock);
    LIST_REMOVE(stream, link);
    pthread_mutex_unlock(&device->lock);
    pthread_cond_destroy(&stream->work);
    free(stream);
}

/* Asks to be told when the stream has finished that many commands, unless it has. */
static bool must_await(pf_cpu_stream *stream, uint64_t count) {
    if (stream->finished >= count)
        return false;
    if (!stream->awaited || count < stream->awaited)
        stream->awaited = count;
    return true;
}

pfat_status pf_cpu_stream_sync(void *handle, void *native) {
    pf_cpu_device *device = handle;
    pf_cpu_stream *stream = native;
    pthread_mutex_lock(&device->lock);
    for (const uint64_t count = stream->submitted; must_await(stream, count);)
        pthread_cond_wait(&device->progress, &device->lock);
    pthread_mutex_unlock(&device->lock);
    return pf_cpu_check(device);
}

/* Waits only for the work that is there now, since other threads may keep adding more. */
pfat_status pf_cpu_sync(void *handle) {
    pf_cpu_device *device = handle;
    pthread_mutex_lock(&device->lock);
    for (pf_cpu_stream *stream = LIST_FIRST(&device->streams); stream; stream = LIST_NEXT(stream, link))
        stream->due = stream->submitted;
    for (pf_cpu_stream *stream = LIST_FIRST(&device->streams); stream;) {
        if (must_await(stream, stream->due)) {
            pthread_cond_wait(&device->progress, &device->lock);
            stream = LIST_FIRST(&device->streams); /* that one may be gone */
        } else {
            stream = LIST_NEXT(stream, link);
        }
    }
    pthread_mutex_unlock(&device->lock);
    return pf_cpu_check(device);
}

pfat_status pf_cpu_stream_query(void *handle, void *native) {
    pf_cpu_device *device = handle;
    const pf_cpu_stream *stream = native;
    pthread_mutex_lock(&device->lock);
    const bool busy = stream->finished < stream->submitted;
    pthread_mutex_unlock(&device->lock);
    PF_TRY(pf_cpu_check(device));
    return busy ? pf_fail(PFAT_ERROR_BUSY, "the stream still has work") : PFAT_OK;
}

typedef struct callback {
    pf_cpu_command command;
    void (*function)(void *);
    void *user;
} callback;

static void run_callback(pf_cpu_device *device, const pf_cpu_command *command) {
    (void)device;
    const callback *call = (const callback *)command;
    call->function(call->user);
}

pfat_status pf_cpu_stream_callback(void *device, void *stream, void (*function)(void *), void *user) {
    (void)device;
    callback *call = malloc(sizeof *call);
    if (!call)
        return pf_out_of_memory();
    *call = (callback){{.run = run_callback}, function, user};
    return pf_cpu_submit(stream, &call->command);
}
