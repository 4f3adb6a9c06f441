/* The search for prefixes. Each pair of siblings is compressed quickly on trial; then the images that stand
 * alone are picked so that the group's total is least, since a prefix cannot have a prefix of its own. */
#include "fatbin/pfat/encode.h"

#include <stdlib.h>

enum {
    LARGEST_GROUP = 24,  /* the trials grow with its square */
    COST_OF_A_PREFIX = 3 /* the bytes of its field in the index */
};

/* An image's trial with itself gives its cost standing alone. */
typedef struct trial {
    const pf_job *image;
    const pf_job *prefix;
    uint64_t cost;
} trial;

/* Images of one unit and one kind. */
typedef struct group {
    pf_job **jobs;
    size_t count;
    const trial *trials; /* [image * count + prefix] */
} group;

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
    trial *pair = (trial *)context + index;
    const bool alone = pair->image == pair->prefix;
    pfat_bytes result;
    PF_TRY(pf_compress_zstd(compressor, pf_slice_of_bytes(pair->image->contents.bytes),
                            alone ? (pf_slice){0} : pf_slice_of_bytes(pair->prefix->contents.bytes),
                            PF_EFFORT_TRIAL, &result));
    pair->cost = result.size + (alone ? 0 : COST_OF_A_PREFIX);
    pfat_bytes_free(&result);
    return PFAT_OK;
}

/* `alone` has a bit for each image that stands alone, and at least one. */
static size_t best_prefix(const group *siblings, uint32_t alone, size_t image) {
    if (alone >> image & 1)
        return image;
    const trial *row = &siblings->trials[image * siblings->count];
    size_t best = SIZE_MAX;
    for (size_t prefix = 0; prefix < siblings->count; prefix++)
        if (alone >> prefix & 1 && (best == SIZE_MAX || row[prefix].cost < row[best].cost))
            best = prefix;
    return best;
}

static uint64_t total_cost(const group *siblings, uint32_t alone) {
    uint64_t total = 0;
    for (size_t image = 0; image < siblings->count; image++)
        total += siblings->trials[image * siblings->count + best_prefix(siblings, alone, image)].cost;
    return total;
}

/* Starts with every image alone, and takes the best change to one or two of them until none helps. */
static uint32_t pick_standalone_images(const group *siblings) {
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
    const uint32_t alone = pick_standalone_images(siblings);
    for (size_t image = 0; image < siblings->count; image++) {
        const size_t prefix = best_prefix(siblings, alone, image);
        siblings->jobs[image]->prefix = prefix == image ? NULL : siblings->jobs[prefix];
    }
}

static void list_trials(const group *siblings, pf_buffer *trials, uint64_t *bytes) {
    for (size_t i = 0; i < trials_in(siblings); i++) {
        const trial pair = {siblings->jobs[i / siblings->count], siblings->jobs[i % siblings->count], 0};
        pf_buffer_append(trials, &pair, sizeof pair);
        *bytes += pair.image->contents.bytes.size + pair.prefix->contents.bytes.size;
    }
}

pfat_status pf_choose_prefixes(pf_workers *workers, pf_job **jobs, size_t count) {
    qsort((void *)jobs, count, sizeof(pf_job *), by_unit_and_kind);
    pf_buffer trials = {0};
    uint64_t bytes = 0;
    group siblings;
    for (size_t at = 0; at < count; at += siblings.count) {
        siblings = group_at(jobs + at, count - at);
        list_trials(&siblings, &trials, &bytes);
    }
    pfat_status status = pf_buffer_status(&trials);
    if (status == PFAT_OK)
        status = pf_workers_run(workers, trials.size / sizeof(trial), bytes, run_trial, trials.data);

    const trial *results = (const trial *)trials.data;
    for (size_t at = 0; results && status == PFAT_OK && at < count; at += siblings.count) {
        siblings = group_at(jobs + at, count - at);
        siblings.trials = results;
        if (trials_in(&siblings))
            assign_prefixes(&siblings);
        results += trials_in(&siblings);
    }
    pf_buffer_free(&trials);
    return status;
}
