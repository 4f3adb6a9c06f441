#include "backends/cpu/scheduler.h"

#include "backends/cpu/imports.h"
#include "common/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LANES = PF_HOST_WARP_SIZE,
    KINDS = PF_HOST_YIELD + 1,
    POLLS_IN_A_TURN = 16
};

typedef struct nested_frame {
    struct nested_frame *outer;
} nested_frame;

typedef struct thread {
    pf_host_thread shared; /* with the kernel's code */
    pf_host_frame *frame;  /* NULL until it starts */
    nested_frame *nested;
} thread;

/* Sets of lanes. Those that the block lacks count as returned. */
typedef struct warp {
    uint32_t ready;
    uint32_t waiting[KINDS]; /* by pf_host_wait */
} warp;

struct pf_cpu_scheduler {
    pf_host_block block; /* first, so that a thread's `block` also points to its scheduler */
    pf_host_resumable_form *start;
    uint32_t thread_count;
    uint32_t warp_count;
    bool moved; /* in this round, some thread did more than poll shared memory in vain */
    uint8_t *frames;
    warp warps[PF_HOST_MAX_THREADS / LANES];
    thread threads[];
};

/* `lanes` is evaluated once. NOLINTNEXTLINE(bugprone-macro-parentheses): `lane` is declared */
#define EACH_LANE(lane, lanes)                                                                               \
    for (uint32_t rest_ = (lanes), lane; rest_ && ((lane) = lowest(rest_), true); rest_ &= rest_ - 1)

static uint32_t lowest(uint32_t lanes) {
    return (uint32_t)__builtin_ctz(lanes);
}

pf_cpu_scheduler *pf_cpu_scheduler_create(const pf_cpu_grid *grid) {
    const uint32_t *size = grid->block.size;
    const uint32_t count = size[0] * size[1] * size[2];
    const size_t static_bytes = pf_round_up(grid->kernel->record.shared_bytes, PF_HOST_ALIGNMENT);
    pf_cpu_scheduler *scheduler = calloc(1, sizeof *scheduler + count * sizeof(thread));
    uint8_t *shared =
        aligned_alloc(PF_HOST_ALIGNMENT,
                      pf_round_up(static_bytes + grid->block.dynamic_shared_bytes + 1, PF_HOST_ALIGNMENT));
    if (!scheduler || !shared) {
        free(scheduler);
        free(shared);
        return NULL;
    }
    scheduler->block = grid->block;
    scheduler->block.shared = shared;
    scheduler->block.dynamic_shared = shared + static_bytes;
    scheduler->start = grid->kernel->resumable;
    scheduler->thread_count = count;
    scheduler->warp_count = (count + LANES - 1) / LANES;
    for (uint32_t z = 0, i = 0; z < size[2]; z++)
        for (uint32_t y = 0; y < size[1]; y++)
            for (uint32_t x = 0; x < size[0]; x++, i++)
                scheduler->threads[i].shared =
                    (pf_host_thread){.block = &scheduler->block, .index = {x, y, z, i}};
    return scheduler;
}

void pf_cpu_scheduler_free(pf_cpu_scheduler *scheduler) {
    if (!scheduler)
        return;
    for (thread *each = scheduler->threads; each < scheduler->threads + scheduler->thread_count; each++)
        while (each->nested) /* after a fault */
            pf_cpu_pop_frame(&each->shared);
    free(scheduler->frames);
    free(scheduler->block.shared);
    free(scheduler);
}

static void *allocate_frames(size_t size, size_t alignment) {
    void *memory = aligned_alloc(alignment, size);
    if (!memory)
        pf_cpu_fault("there is no memory for %zu bytes of its threads' private data", size);
    return memory;
}

void *pf_cpu_push_frame(pf_host_thread *shared, uint64_t size, uint64_t alignment) {
    thread *self = (thread *)shared;
    size = pf_round_up(size, alignment);
    if (self->frame) {
        /* The link goes in the padding before the frame, which is at least a pointer's alignment. */
        nested_frame *nested = allocate_frames(alignment + size, alignment);
        nested->outer = self->nested;
        self->nested = nested;
        return (uint8_t *)nested + alignment;
    }
    pf_cpu_scheduler *scheduler = (pf_cpu_scheduler *)shared->block;
    if (!scheduler->frames)
        scheduler->frames = allocate_frames(size * scheduler->thread_count, alignment);
    self->frame = (pf_host_frame *)(scheduler->frames + size * shared->index[3]);
    return self->frame;
}

void pf_cpu_pop_frame(pf_host_thread *shared) {
    thread *self = (thread *)shared;
    nested_frame *ended = self->nested;
    self->nested = ended->outer;
    free(ended);
}

pf_host_block *pf_cpu_scheduler_start(pf_cpu_scheduler *scheduler) {
    for (uint32_t i = 0; i < scheduler->thread_count; i++)
        scheduler->threads[i].frame = NULL;
    for (uint32_t i = 0; i < scheduler->warp_count; i++) {
        const uint32_t lanes = scheduler->thread_count - i * LANES;
        const uint32_t present = lanes >= LANES ? UINT32_MAX : (1U << lanes) - 1;
        scheduler->warps[i] = (warp){.ready = present, .waiting[PF_HOST_RETURNED] = ~present};
    }
    return &scheduler->block;
}

static void release(warp *lanes, pf_host_wait kind, uint32_t group) {
    lanes->waiting[kind] &= ~group;
    lanes->ready |= group;
}

static void run_ready_lanes(pf_cpu_scheduler *scheduler, warp *lanes, thread *threads) {
    bool moved = false;
    EACH_LANE(lane, lanes->ready) {
        thread *self = &threads[lane];
        if (self->frame)
            self->frame->resume(self->frame);
        else
            self->frame = scheduler->start(scheduler->block.params, &self->shared);
        const uint32_t wait = self->shared.wait % KINDS;
        lanes->waiting[wait] |= 1U << lane;
        moved |= wait < PF_HOST_CONVERGE || (wait == PF_HOST_YIELD && !self->shared.value);
    }
    lanes->ready = 0;
    scheduler->moved |= moved;
}

static void hand_out_results(thread *threads, pf_host_wait kind, uint32_t group) {
    uint32_t votes = 0;
    if (kind == PF_HOST_SHUFFLE) {
        EACH_LANE(lane, group) {
            const uint32_t source = threads[lane].shared.operand % LANES;
            threads[lane].shared.result = group >> source & 1 ? threads[source].shared.value : 0;
        }
    } else if (kind == PF_HOST_BALLOT) {
        EACH_LANE(lane, group) {
            votes |= (uint32_t)(threads[lane].shared.value != 0) << lane;
        }
        EACH_LANE(lane, group) {
            threads[lane].shared.result = votes;
        }
    }
}

/* A warp function ends when every live lane of its mask has called one of its kind with that mask. */
static void finish_warp_functions(warp *lanes, thread *threads, pf_host_wait kind) {
    const uint32_t live = ~lanes->waiting[PF_HOST_RETURNED];
    for (uint32_t untried = lanes->waiting[kind]; untried;) {
        const uint32_t mask = threads[lowest(untried)].shared.mask & live;
        uint32_t group = 0;
        EACH_LANE(lane, untried) {
            group |= (uint32_t)((threads[lane].shared.mask & live) == mask) << lane;
        }
        untried &= ~group;
        if ((mask & ~group) == 0) {
            hand_out_results(threads, kind, group);
            release(lanes, kind, group);
        }
    }
}

/* The lanes that are furthest behind go first, so that the others wait for them as a GPU's would. */
static void release_earliest(warp *lanes, thread *threads) {
    uint32_t earliest = UINT32_MAX;
    uint32_t group = 0;
    EACH_LANE(lane, lanes->waiting[PF_HOST_CONVERGE]) {
        const uint32_t place = threads[lane].shared.operand;
        if (place <= earliest)
            group = (place == earliest ? group : 0) | 1U << lane;
        earliest = place < earliest ? place : earliest;
    }
    EACH_LANE(lane, group) {
        threads[lane].shared.result = group;
    }
    release(lanes, PF_HOST_CONVERGE, group);
}

static void run_warp(pf_cpu_scheduler *scheduler, warp *lanes, thread *threads) {
    while (lanes->ready) {
        run_ready_lanes(scheduler, lanes, threads);
        for (pf_host_wait kind = PF_HOST_WARP_BARRIER; kind <= PF_HOST_BALLOT; kind++)
            finish_warp_functions(lanes, threads, kind);
        if (!lanes->ready)
            release_earliest(lanes, threads);
    }
}

/* Whether every thread that has not returned is at this kind of wait. */
static bool all_wait(const pf_cpu_scheduler *scheduler, pf_host_wait kind) {
    for (const warp *lanes = scheduler->warps; lanes < scheduler->warps + scheduler->warp_count; lanes++)
        if ((lanes->waiting[kind] | lanes->waiting[PF_HOST_RETURNED]) != UINT32_MAX)
            return false;
    return true;
}

static bool release_all(pf_cpu_scheduler *scheduler, pf_host_wait kind) {
    bool any = false;
    for (warp *lanes = scheduler->warps; lanes < scheduler->warps + scheduler->warp_count; lanes++) {
        any |= lanes->waiting[kind] != 0;
        release(lanes, kind, lanes->waiting[kind]);
    }
    return any;
}

static void finish_barrier(pf_cpu_scheduler *scheduler) {
    thread *const end = scheduler->threads + scheduler->thread_count;
    uint32_t count = 0;
    for (const thread *each = scheduler->threads; each < end; each++)
        count += each->shared.wait == PF_HOST_BARRIER && each->shared.value;
    for (thread *each = scheduler->threads; each < end; each++)
        each->shared.result = count;
    release_all(scheduler, PF_HOST_BARRIER);
}

/* Names the first thread at each kind of wait. */
static _Noreturn void report_deadlock(const pf_cpu_scheduler *scheduler) {
    static const char *const descriptions[KINDS] = {[PF_HOST_BARRIER] = "waits at __syncthreads",
                                                    [PF_HOST_GRID_BARRIER] = "waits at a grid barrier",
                                                    [PF_HOST_WARP_BARRIER] = "waits at __syncwarp",
                                                    [PF_HOST_SHUFFLE] = "waits at a shuffle",
                                                    [PF_HOST_BALLOT] = "waits at a vote",
                                                    [PF_HOST_YIELD] =
                                                        "polls shared memory that no thread can change"};
    char text[512] = "";
    const pf_host_thread *named[KINDS] = {0};
    int masks = 0;
    for (uint32_t i = 0; i < scheduler->thread_count; i++) {
        const pf_host_thread *each = &scheduler->threads[i].shared;
        const uint32_t wait = each->wait % KINDS;
        const bool has_mask = wait >= PF_HOST_WARP_BARRIER && wait <= PF_HOST_BALLOT;
        if (!descriptions[wait] ||
            (named[wait] && !(has_mask && named[wait]->mask != each->mask && masks++ == 0)))
            continue;
        named[wait] = each;
        size_t used = strlen(text);
        (void)snprintf(text + used, sizeof text - used, "%sthread (%u, %u, %u) %s", used ? ", while " : "",
                       each->index[0], each->index[1], each->index[2], descriptions[wait]);
        used = strlen(text);
        if (has_mask)
            (void)snprintf(text + used, sizeof text - used, " for the lanes 0x%08x", each->mask);
    }
    pf_cpu_fault("deadlock: %s; each thread that a barrier or a mask waits for must reach it, or return",
                 text);
}

pf_cpu_outcome pf_cpu_scheduler_run(pf_cpu_scheduler *scheduler) {
    for (int polls = 0; polls < POLLS_IN_A_TURN;) {
        scheduler->moved = false;
        for (size_t i = 0; i < scheduler->warp_count; i++)
            run_warp(scheduler, &scheduler->warps[i], &scheduler->threads[i * LANES]);
        if (all_wait(scheduler, PF_HOST_RETURNED))
            return PF_CPU_FINISHED;
        if (all_wait(scheduler, PF_HOST_BARRIER)) {
            finish_barrier(scheduler);
        } else if (all_wait(scheduler, PF_HOST_GRID_BARRIER)) {
            release_all(scheduler, PF_HOST_GRID_BARRIER);
            return PF_CPU_AT_GRID_BARRIER;
        } else if (scheduler->moved && release_all(scheduler, PF_HOST_YIELD)) {
            polls++;
        } else {
            report_deadlock(scheduler);
        }
    }
    return PF_CPU_POLLING;
}
