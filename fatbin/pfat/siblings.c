/* The search for prefixes. Each pair of siblings is compressed quickly on trial; then the images that stand
 * alone are picked so that the group's total is least, since a prefix cannot have a prefix of its own. */
#include "fatbin/pfat/encode.h"

#include <stdlib.h>

enum {
    LARGEST_GROUP = 24,  /* the trials grow with its square */
    COST_OF_A_PREFIX = 3 /* the bytes of its field in the index */
};

/* Images of one unit and one kind. */
typedef struct group {
    pf_job **jobs;
    size_t count;
    uint64_t *costs; /* [image * count + prefix]; an image's cost with itself is that of standing alone */
} group;

typedef struct trial {
    const pf_job *image;
    const pf_job *prefix;
} trial;

typedef struct search {
    trial *trials;
    uint64_t *costs;
    size_t count;
} search;

static int by_unit_and_kind(const void *left, const void *right) {
    const pf_job *a = *(pf_job *const *)left;
    const pf_job *b = *(pf_job *const *)right;
    if (a->unit == b->unit && a->record->facts.kind != b->record->facts.kind)
        return a->record->facts.kind < b->record->facts.kind ? -1 : 1;
    return (a > b) - (a < b);
}

static group group_at(pf_job **jobs, size_t left) {
    size_t count = 1;
    while (count < left && count < LARGEST_GROUP && jobs[count]->unit == jobs[0]->unit &&
           jobs[count]->record->facts.kind == jobs[0]->record->facts.kind)
        count++;
    return (group){.jobs = jobs, .count = count};
}

static size_t trials_in(const group *siblings) {
    return siblings->count > 1 ? siblings->count * siblings->count : 0;
}

static pfat_status run_trial(void *context, size_t index, pf_compressor *compressor) {
    const search *work = context;
    const trial *pair = &work->trials[index];
    const bool alone = pair->image == pair->prefix;
    pfat_bytes result;
    PF_TRY(pf_compress_zstd(compressor, pf_slice_of_bytes(pair->image->contents.bytes),
                            alone ? (pf_slice){0} : pf_slice_of_bytes(pair->prefix->contents.bytes),
                            PF_EFFORT_TRIAL, &result));
    work->costs[index] = result.size + (alone ? 0 : COST_OF_A_PREFIX);
    pfat_bytes_free(&result);
    return PFAT_OK;
}

/* `alone` has a bit for each image that stands alone, and at least one. */
static size_t best_prefix(const group *siblings, uint32_t alone, size_t image) {
    if (alone >> image & 1)
        return image;
    const uint64_t *costs = &siblings->costs[image * siblings->count];
    size_t best = SIZE_MAX;
    for (size_t prefix = 0; prefix < siblings->count; prefix++)
        if (alone >> prefix & 1 && (best == SIZE_MAX || costs[prefix] < costs[best]))
            best = prefix;
    return best;
}

static uint64_t total_cost(const group *siblings, uint32_t alone) {
    uint64_t total = 0;
    for (size_t image = 0; image < siblings->count; image++)
        total += siblings->costs[image * siblings->count + best_prefix(siblings, alone, image)];
    return total;
}

/* Starts with every image alone, and takes the best change to one or two of them until none helps. */
static uint32_t pick_those_alone(const group *siblings) {
    uint32_t best = (UINT32_C(1) << siblings->count) - 1;
    uint64_t least = total_cost(siblings, best);
    for (uint32_t current = 0; current != best;) {
        current = best;
        for (size_t a = 0; a < siblings->count; a++) {
            for (size_t b = a; b < siblings->count; b++) {
                const uint32_t changed = current ^ (UINT32_C(1) << a | UINT32_C(1) << b);
                const uint64_t cost = changed ? total_cost(siblings, changed) : UINT64_MAX;
                if (cost < least) {
                    least = cost;
                    best = changed;
                }
            }
        }
    }
    return best;
}

static void assign_prefixes(const group *siblings) {
    const uint32_t alone = pick_those_alone(siblings);
    for (size_t image = 0; image < siblings->count; image++) {
        const size_t prefix = best_prefix(siblings, alone, image);
        siblings->jobs[image]->prefix = prefix == image ? NULL : siblings->jobs[prefix];
    }
}

/* With no `trials`, only counts them. Gives the bytes that they compress. */
static uint64_t list_trials(search *work, pf_job **jobs, size_t count) {
    uint64_t bytes = 0;
    work->count = 0;
    for (size_t at = 0; at < count;) {
        const group siblings = group_at(jobs + at, count - at);
        for (size_t i = 0; work->trials && i < trials_in(&siblings); i++) {
            work->trials[work->count + i] =
                (trial){siblings.jobs[i / siblings.count], siblings.jobs[i % siblings.count]};
            bytes += siblings.jobs[i / siblings.count]->contents.bytes.size;
        }
        work->count += trials_in(&siblings);
        at += siblings.count;
    }
    return bytes;
}

static pfat_status run_search(pf_crew *crew, search *work, pf_job **jobs, size_t count) {
    const uint64_t bytes = list_trials(work, jobs, count);
    PF_TRY(pf_crew_run(crew, work->count, bytes, run_trial, work));
    for (size_t at = 0, done = 0; at < count;) {
        group siblings = group_at(jobs + at, count - at);
        siblings.costs = work->costs + done;
        if (trials_in(&siblings))
            assign_prefixes(&siblings);
        done += trials_in(&siblings);
        at += siblings.count;
    }
    return PFAT_OK;
}

pfat_status pf_choose_prefixes(pf_crew *crew, pf_job **jobs, size_t count) {
    qsort((void *)jobs, count, sizeof(pf_job *), by_unit_and_kind);
    search work = {0};
    list_trials(&work, jobs, count);
    work.trials = calloc(work.count + 1, sizeof *work.trials);
    work.costs = calloc(work.count + 1, sizeof *work.costs);
    const pfat_status status =
        work.trials && work.costs ? run_search(crew, &work, jobs, count) : pf_out_of_memory();
    free(work.trials);
    free(work.costs);
    return status;
}
