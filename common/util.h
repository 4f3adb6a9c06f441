/* One-line helpers. */
#ifndef POLYFAT_COMMON_UTIL_H
#define POLYFAT_COMMON_UTIL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define PF_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Whether `size` bytes at `offset` lie within `total`, without overflow. */
static inline bool pf_within(uint64_t offset, uint64_t size, uint64_t total) {
    return offset <= total && size <= total - offset;
}

static inline uint64_t pf_round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t pf_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t pf_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t pf_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* A reference count starts at 1. */
typedef atomic_size_t pf_refs;

static inline void pf_retain(pf_refs *refs) {
    atomic_fetch_add_explicit(refs, 1, memory_order_relaxed);
}

/* Whether that was the last reference. */
static inline bool pf_release(pf_refs *refs) {
    return atomic_fetch_sub_explicit(refs, 1, memory_order_acq_rel) == 1;
}

#endif
