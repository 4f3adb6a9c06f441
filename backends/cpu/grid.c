/* Sharing a grid's blocks among workers. Blocks start in the order of their indices, as on a GPU. */
#include "backends/cpu/imports.h"
#include "backends/cpu/kernel.h"
#include "backends/cpu/scheduler.h"
#include "common/util.h"

#include <fenv.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A worker whose blocks are all waiting lets this long pass before it takes more than its share, so that
 * workers which are still waking get theirs. */
#define WAKE_DELAY_NS UINT64_C(2000000)

typedef struct grid_run {
    pf_cpu_device *device;
    const pf_cpu_grid *grid;
    uint64_t block_count;
    _Atomic uint64_t next_block;

    /* For the resumable form. */
    _Atomic uint32_t resident;
    _Atomic uint64_t barriers_passed;
    pthread_mutex_t lock; /* guards the two counts */
    uint64_t at_barrier;
    uint64_t finished;
} grid_run;

/* A block that a worker has begun in the resumable form. */
typedef struct resident {
    pf_cpu_scheduler *scheduler; /* it stays for the next block */
    const pf_host_block *block;
    uint64_t awaited_barrier; /* barriers_passed must have reached it */
} resident;

typedef struct worker {
    grid_run *run;
    const pf_host_block *block; /* the one that is running */
    resident *residents;
    size_t resident_count;
    jmp_buf fault;
} worker;

static _Thread_local worker *this_worker;

void pf_cpu_fault(const char *format, ...) {
    worker *self = this_worker;
    char fault[sizeof self->run->device->fault];
    const uint32_t *index = self->block->index;
    const int used = snprintf(fault, sizeof fault,
                              "kernel \"%.500s\", block (%u, %u, %u): ", self->run->grid->kernel->name,
                              index[0], index[1], index[2]);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault + used, sizeof fault - (size_t)used, format, arguments);
    va_end(arguments);
    pf_cpu_lose(self->run->device, fault);
    longjmp(self->fault, 1);
}

void pf_cpu_trap(void) {
    pf_cpu_fault("a thread trapped");
}

void pf_cpu_assert(const char *text, const char *file, uint32_t line, const char *function, uint32_t x,
                   uint32_t y, uint32_t z) {
    pf_cpu_fault("thread (%u, %u, %u): %s:%u: %s: assertion `%s` failed", x, y, z, file, line,
                 function ? function : "?", text);
}

static bool is_lost(const grid_run *run) {
    return atomic_load_explicit(&run->device->lost, memory_order_relaxed);
}

static void set_index(pf_host_block *block, uint64_t number) {
    for (size_t axis = 0; axis < 3; axis++) {
        block->index[axis] = (uint32_t)(number % block->grid_size[axis]);
        number /= block->grid_size[axis];
    }
}

/* Guided scheduling: a chunk is a fraction of the blocks left, so workers seldom contend and still end
 * together. */
static uint64_t take_chunk(grid_run *run, uint64_t *out_first) {
    const uint64_t parts = 4 * run->device->pool.core_count;
    uint64_t count = 0;
    *out_first = atomic_load(&run->next_block);
    do
        count = (run->block_count - *out_first + parts - 1) / parts;
    while (count && !atomic_compare_exchange_weak(&run->next_block, out_first, *out_first + count));
    return count;
}

static void run_loop_form(worker *self) {
    _Alignas(PF_HOST_ALIGNMENT) uint8_t dynamic_shared[PF_HOST_MAX_SHARED_BYTES];
    grid_run *run = self->run;
    pf_host_block block = run->grid->block;
    block.dynamic_shared = dynamic_shared;
    self->block = &block;
    for (uint64_t first = 0, count; !is_lost(run) && (count = take_chunk(run, &first));)
        for (set_index(&block, first); count-- && !is_lost(run);) {
            run->grid->kernel->loops(&block);
            for (size_t axis = 0; axis < 3 && ++block.index[axis] == block.grid_size[axis]; axis++)
                block.index[axis] = 0;
        }
    self->block = NULL;
}

/* Returns false if no block is left, or as many are resident as occupancy promised. */
static bool begin_block(worker *self) {
    grid_run *run = self->run;
    const bool has_room = atomic_fetch_add(&run->resident, 1) < run->grid->most_resident;
    const uint64_t number = has_room ? atomic_fetch_add(&run->next_block, 1) : UINT64_MAX;
    if (number >= run->block_count) {
        atomic_fetch_sub(&run->resident, 1);
        return false;
    }
    resident *fresh = &self->residents[self->resident_count++];
    if (!fresh->scheduler)
        fresh->scheduler = pf_cpu_scheduler_create(run->grid);
    if (!fresh->scheduler)
        pf_cpu_fault("there is no memory for its threads");
    pf_host_block *block = pf_cpu_scheduler_start(fresh->scheduler);
    set_index(block, number);
    fresh->block = block;
    fresh->awaited_barrier = 0;
    return true;
}

/* A grid barrier waits for the blocks that have not finished. Gives the number of the next to be passed. */
static uint64_t count_block(grid_run *run, uint64_t *count) {
    pthread_mutex_lock(&run->lock);
    const uint64_t barrier = atomic_load(&run->barriers_passed) + 1;
    ++*count;
    if (run->at_barrier + run->finished == run->block_count) {
        run->at_barrier = 0;
        atomic_store(&run->barriers_passed, barrier);
    }
    pthread_mutex_unlock(&run->lock);
    return barrier;
}

/* Gives each of the worker's blocks a turn, and says whether any made progress. */
static bool run_residents(worker *self) {
    grid_run *run = self->run;
    bool advanced = false;
    for (size_t i = 0; i < self->resident_count; i++) {
        resident *turn = &self->residents[i];
        if (atomic_load(&run->barriers_passed) < turn->awaited_barrier)
            continue;
        self->block = turn->block;
        const pf_cpu_outcome outcome = pf_cpu_scheduler_run(turn->scheduler);
        advanced |= outcome != PF_CPU_POLLING;
        if (outcome == PF_CPU_AT_GRID_BARRIER) {
            if (!run->grid->cooperative)
                pf_cpu_fault("a grid barrier needs a cooperative launch");
            turn->awaited_barrier = count_block(run, &run->at_barrier);
        } else if (outcome == PF_CPU_FINISHED) {
            if (run->grid->cooperative)
                count_block(run, &run->finished);
            atomic_fetch_sub(&run->resident, 1);
            const resident spare = *turn;
            *turn = self->residents[--self->resident_count];
            self->residents[self->resident_count] = spare;
        }
    }
    return advanced;
}

/* A worker takes on more blocks only while all that it has are waiting, since they may be waiting for those.
 */
static void run_resumable_form(worker *self) {
    grid_run *run = self->run;
    const size_t cores = run->device->pool.core_count;
    const uint64_t fair_share = run->grid->cooperative ? (run->block_count + cores - 1) / cores : 1;
    self->residents = calloc(run->grid->most_resident, sizeof *self->residents);
    if (!self->residents)
        pf_cpu_fault("there is no memory for its threads");
    for (uint64_t stuck_since = 0; !is_lost(run);) {
        if (self->resident_count == 0 && !begin_block(self))
            return;
        if (run_residents(self)) {
            stuck_since = 0;
            continue;
        }
        const uint64_t now = pf_now_ns();
        stuck_since = stuck_since ? stuck_since : now;
        if ((self->resident_count >= fair_share && now - stuck_since < WAKE_DELAY_NS) || !begin_block(self))
            sched_yield();
    }
}

static void run_until_fault(worker *self) {
    const pf_cpu_grid *grid = self->run->grid;
    if (setjmp(self->fault))
        return;
    const bool has_ragged_warps = grid->block.size[0] % PF_HOST_WARP_SIZE != 0;
    if (!grid->kernel->loops || (grid->kernel->record.flags & PF_HOST_KERNEL_WHOLE_WARPS && has_ragged_warps))
        run_resumable_form(self);
    else
        run_loop_form(self);
}

static void work(void *context) {
    grid_run *run = context;
    worker self = {.run = run, .block = &run->grid->block};
    this_worker = &self;
    fesetenv(FE_DFL_ENV); /* a thread inherits the host's rounding, flushing and traps */
    run_until_fault(&self);
    this_worker = NULL;
    for (size_t i = 0; self.residents && i < run->grid->most_resident; i++)
        pf_cpu_scheduler_free(self.residents[i].scheduler);
    free(self.residents);
}

void pf_cpu_run_grid(pf_cpu_device *device, const pf_cpu_grid *grid) {
    const uint32_t *size = grid->block.grid_size;
    grid_run run = {.device = device,
                    .grid = grid,
                    .block_count = (uint64_t)size[0] * size[1] * size[2],
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    pf_cpu_pool_run(&device->pool, run.block_count, work, &run);
    pthread_mutex_destroy(&run.lock);
}
