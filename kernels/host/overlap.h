/* Whether arrays share a byte. Rows may lie in the gaps between another array's rows, as slices of a tensor
 * do. */
#ifndef PF_GEMM_OVERLAP_H
#define PF_GEMM_OVERLAP_H

#include <polyfat.h>

/* Everything is in bytes. With an address of 0, or no bytes, it is absent. */
typedef struct pf_gemm_region {
    const char *name;
    pfat_ptr address;
    int64_t row_bytes;
    int64_t rows, row_stride; /* which is at least row_bytes, if there are several rows */
    int64_t matrices, matrix_stride;
} pf_gemm_region;

static inline pf_gemm_region pf_gemm_range(const char *name, pfat_ptr address, int64_t bytes) {
    return (pf_gemm_region){name, address, bytes, .rows = 1, .matrices = 1};
}

bool pf_gemm_overlap(const pf_gemm_region *first, const pf_gemm_region *second);

/* Fails if any of the first `written` regions overlaps another of the `count`. */
pfat_status pf_gemm_require_apart(const pf_gemm_region *regions, size_t written, size_t count);

#endif
