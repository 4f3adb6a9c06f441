#include "kernels/host/overlap.h"

#include "common/error.h"

static int64_t matrix_span(const pf_gemm_region *region) {
    return (region->rows - 1) * region->row_stride + region->row_bytes;
}

static uint64_t span(const pf_gemm_region *region) {
    return (uint64_t)((region->matrices - 1) * region->matrix_stride + matrix_span(region));
}

static bool is_absent(const pf_gemm_region *region) {
    return !region->address || !region->row_bytes || !region->rows;
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* The distance at which all of a region's rows repeat; 0 if it has only one. */
static int64_t period(const pf_gemm_region *region) {
    return common_divisor(region->rows > 1 ? region->row_stride : 0,
                          region->matrices > 1 ? region->matrix_stride : 0);
}

/* Of pieces of this length, a stride apart from 0 on, the first that ends after `start`. */
static int64_t first_ending_after(int64_t start, int64_t length, int64_t stride) {
    if (start < length)
        return 0;
    return stride ? (start - length) / stride + 1 : INT64_MAX;
}

/* Whether the region has a byte from `start` up to `end`, counted from its address. */
static bool reaches(const pf_gemm_region *region, int64_t start, int64_t end) {
    for (int64_t matrix = first_ending_after(start, matrix_span(region), region->matrix_stride);
         matrix < region->matrices && matrix * region->matrix_stride < end; matrix++) {
        const int64_t base = matrix * region->matrix_stride;
        const int64_t row = first_ending_after(start - base, region->row_bytes, region->row_stride);
        if (row < region->rows && base + row * region->row_stride < end)
            return true;
    }
    return false;
}

bool pf_gemm_overlap(const pf_gemm_region *first, const pf_gemm_region *second) {
    if (is_absent(first) || is_absent(second) ||
        (first->address - second->address >= span(second) && second->address - first->address >= span(first)))
        return false;
    if (first->rows * first->matrices > second->rows * second->matrices)
        return pf_gemm_overlap(second, first);
    const int64_t offset = (int64_t)(first->address - second->address);

    /* Slices of one tensor keep to their own columns, which shows without a look at each row. */
    const int64_t width = common_divisor(period(first), period(second));
    const int64_t column = width ? (offset % width + width) % width : 0;
    if (column >= second->row_bytes && column + first->row_bytes <= width)
        return false;
    for (int64_t matrix = 0; matrix < first->matrices; matrix++) {
        for (int64_t row = 0; row < first->rows; row++) {
            const int64_t start = offset + matrix * first->matrix_stride + row * first->row_stride;
            if (reaches(second, start, start + first->row_bytes))
                return true;
        }
    }
    return false;
}

pfat_status pf_gemm_require_apart(const pf_gemm_region *regions, size_t written, size_t count) {
    for (size_t i = 0; i < written; i++)
        for (size_t j = i + 1; j < count; j++)
            if (pf_gemm_overlap(&regions[i], &regions[j]))
                return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                               "GEMM: %s overlaps %s, and this cannot run in place; give %s its own memory",
                               regions[i].name, regions[j].name, regions[i].name);
    return PFAT_OK;
}
