#include "kernels/check/check.h"

#include "common/error.h"
#include "kernels/check/reference.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    POISON = 0xa5,
    ALIGNMENT = 256, /* of each copy, and the size of the guard on either side of a D */
    MAX_ALLOCATIONS = 9,
    FULL_CHECK_PRODUCTS = 1 << 24 /* past this many multiplications, the sums get Freivalds' test */
};

struct pf_gemm_case {
    pfat_device *device;
    pfat_stream *stream;
    pfat_gemm *gemm;
    pf_gemm_operands host;
    pfat_gemm_desc desc;
    pfat_gemm_plan plan;
    size_t copies;
    size_t a_step, b_step, d_step; /* bytes from one copy to the next */
    size_t d_offset;               /* of D within its step */
    int32_t *sums;                 /* NULL until they are known to be right */
    pfat_ptr allocations[MAX_ALLOCATIONS];
    size_t allocation_count;
};

static size_t aligned(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static pfat_status allocate(pf_gemm_case *test, size_t size, pfat_ptr *out_address) {
    PF_TRY(pfat_alloc(test->device, size ? size : 1, out_address));
    test->allocations[test->allocation_count++] = *out_address;
    return PFAT_OK;
}

/* The last copy ends with its allocation, so that a memory checker sees any read past it. */
static pfat_status upload_matrix(pf_gemm_case *test, const int8_t *bytes, size_t size, size_t misalign,
                                 pfat_ptr *out_address) {
    PF_TRY(allocate(test, misalign + (test->copies - 1) * aligned(size) + size, out_address));
    *out_address += misalign;
    PF_TRY(pfat_upload(test->stream, *out_address, bytes, size));
    for (size_t copy = 1; copy < test->copies; copy++)
        PF_TRY(pfat_copy(test->stream, *out_address + copy * aligned(size), *out_address, size));
    return PFAT_OK;
}

static pfat_status upload_term(pf_gemm_case *test, unsigned term, const void *values, int64_t count,
                               pfat_ptr *out_address) {
    if (!(test->host.terms & term))
        return PFAT_OK;
    PF_TRY(allocate(test, 4 * (size_t)count, out_address));
    return pfat_upload(test->stream, *out_address, values, 4 * (size_t)count);
}

static pfat_status upload_terms(pf_gemm_case *test) {
    const pf_gemm_operands *host = &test->host;
    pfat_gemm_desc *desc = &test->desc;
    PF_TRY(upload_term(test, PF_GEMM_SCALE_A, host->scale_a,
                       desc->flags & PFAT_GEMM_SCALE_A_PER_ROW ? desc->m : 1, &desc->scale_a));
    PF_TRY(upload_term(test, PF_GEMM_SCALE_B, host->scale_b,
                       desc->flags & PFAT_GEMM_SCALE_B_PER_COLUMN ? desc->n : 1, &desc->scale_b));
    PF_TRY(upload_term(test, PF_GEMM_BIAS, host->bias, desc->n, &desc->bias));
    PF_TRY(upload_term(test, PF_GEMM_ZERO_POINT, host->zero_a,
                       desc->flags & PFAT_GEMM_ZERO_A_PER_ROW ? desc->m : 1, &desc->zero_a));
    if (!desc->zero_a)
        return PFAT_OK;
    /* The device makes its own column sums, which puts them under the check too. */
    PF_TRY(allocate(test, 4 * (size_t)desc->n, &desc->colsum));
    return pfat_gemm_column_sums(test->gemm, test->stream, desc);
}

static pfat_status allocate_outputs(pf_gemm_case *test, const pf_gemm_case_spec *spec) {
    pfat_gemm_desc *desc = &test->desc;
    const size_t element = pfat_gemm_type_size(desc->d_type);
    test->d_offset = ALIGNMENT + spec->misalign * element;
    test->d_step = aligned(test->d_offset + pf_gemm_span(desc->m, desc->n, desc->ldd) * element + ALIGNMENT);
    PF_TRY(allocate(test, test->copies * test->d_step, &desc->d));
    desc->d += test->d_offset;

    PF_TRY(pfat_gemm_prepare(test->gemm, desc, &test->plan));
    if (spec->no_workspace || !test->plan.workspace_size)
        return PFAT_OK;
    desc->workspace_size = test->plan.workspace_size;
    PF_TRY(allocate(test, spec->misalign + desc->workspace_size, &desc->workspace));
    desc->workspace += spec->misalign;
    return pfat_memset(test->stream, desc->workspace, POISON, desc->workspace_size);
}

static pfat_status build(pf_gemm_case *test, const pf_gemm_case_spec *spec) {
    /* The library judges the sizes, and the device's memory bounds them, before the host allocates. */
    test->desc = spec->desc;
    test->desc.struct_size = sizeof test->desc;
    PF_TRY(pfat_gemm_prepare(test->gemm, &test->desc, NULL));
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    PF_TRY(pfat_device_get_info(test->device, &info));
    const double m = (double)spec->desc.m;
    const double n = (double)spec->desc.n;
    const double bytes =
        (m + n) * (double)spec->desc.k + m * n * (double)pfat_gemm_type_size(spec->desc.d_type);
    if (bytes > (double)info.memory_bytes)
        return pf_fail(PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                       "the matrices take %.1f GB, and %s has %.1f GB; choose a smaller shape", bytes / 1e9,
                       info.id, (double)info.memory_bytes / 1e9);

    PF_TRY(pf_gemm_operands_make(&test->host, spec));
    test->desc = test->host.desc;
    test->a_step = aligned(test->host.a_bytes);
    test->b_step = aligned(test->host.b_bytes);
    PF_TRY(upload_matrix(test, test->host.a, test->host.a_bytes, spec->misalign, &test->desc.a));
    PF_TRY(upload_matrix(test, test->host.b, test->host.b_bytes, spec->misalign, &test->desc.b));
    PF_TRY(upload_terms(test));
    PF_TRY(allocate_outputs(test, spec));
    return pf_gemm_case_poison(test);
}

pfat_status pf_gemm_case_create(pfat_device *device, const pf_gemm_case_spec *spec, pfat_gemm *gemm,
                                pf_gemm_case **out_case) {
    *out_case = NULL;
    pf_gemm_case *test = malloc(sizeof *test);
    if (!test)
        return pf_out_of_memory();
    *test = (pf_gemm_case){.device = device,
                           .stream = pfat_device_stream(device),
                           .gemm = gemm,
                           .plan = PFAT_SIZED(pfat_gemm_plan),
                           .copies = spec->copies ? spec->copies : 1};
    const pfat_status status = build(test, spec);
    if (status != PFAT_OK) {
        pf_gemm_case_destroy(test);
        return status;
    }
    *out_case = test;
    return PFAT_OK;
}

void pf_gemm_case_destroy(pf_gemm_case *test) {
    if (!test)
        return;
    /* After a fault the calls below fail too, and would hide its message. */
    char message[PF_MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "%s", pfat_last_error());
    (void)pfat_sync(test->stream);
    for (size_t i = 0; i < test->allocation_count; i++)
        (void)pfat_free(test->device, test->allocations[i]);
    (void)pfat_set_error(PFAT_OK, "%s", message);
    pf_gemm_operands_free(&test->host);
    free(test->sums);
    free(test);
}

const pfat_gemm_desc *pf_gemm_case_desc(const pf_gemm_case *test) {
    return &test->desc;
}

pfat_gemm_desc pf_gemm_case_copy(const pf_gemm_case *test, size_t copy) {
    pfat_gemm_desc desc = test->desc;
    desc.a += copy % test->copies * test->a_step;
    desc.b += copy % test->copies * test->b_step;
    desc.d += copy % test->copies * test->d_step;
    return desc;
}

const pfat_gemm_plan *pf_gemm_case_plan(const pf_gemm_case *test) {
    return &test->plan;
}

pfat_status pf_gemm_case_poison(pf_gemm_case *test) {
    PF_TRY(pfat_memset(test->stream, test->desc.d - test->d_offset, POISON, test->copies * test->d_step));
    return pfat_sync(test->stream);
}

/* Rounded results cannot take Freivalds' test, so the device is asked for the bare sums, and those take it.
 */
static pfat_status fetch_sums(pf_gemm_case *test, int32_t *sums, size_t size) {
    pfat_gemm_desc bare = test->desc;
    bare.d_type = PFAT_GEMM_INT32;
    bare.ldd = bare.n;
    bare.scale_a = bare.scale_b = bare.bias = bare.zero_a = bare.colsum = 0;
    PF_TRY(pfat_alloc(test->device, size, &bare.d));
    pfat_status status = pfat_gemm_i8(test->gemm, test->stream, &bare);
    if (status == PFAT_OK)
        status = pfat_download(test->stream, sums, bare.d, size);
    if (status == PFAT_OK)
        status = pfat_sync(test->stream);
    const pfat_status freed = pfat_free(test->device, bare.d);
    return status != PFAT_OK ? status : freed;
}

static bool is_small(const pfat_gemm_desc *desc) {
    return (double)desc->m * (double)desc->n * (double)desc->k <= FULL_CHECK_PRODUCTS;
}

static pfat_status learn_sums(pf_gemm_case *test, pf_gemm_verdict *verdict) {
    const size_t size = (size_t)(test->desc.m * test->desc.n) * sizeof *test->sums;
    int32_t *sums = malloc(size ? size : 1);
    if (!sums)
        return pf_out_of_memory();
    pfat_status status = PFAT_OK;
    int64_t wrong_row = -1;
    if (is_small(&test->desc)) {
        pf_gemm_reference_sums(&test->host, sums);
    } else {
        status = fetch_sums(test, sums, size);
        if (status == PFAT_OK)
            status = pf_gemm_freivalds(&test->host, sums, &wrong_row);
    }
    if (wrong_row >= 0)
        (void)snprintf(verdict->mismatch, sizeof verdict->mismatch,
                       "row %" PRId64 " of the sums fails Freivalds' test", wrong_row);
    if (status == PFAT_OK && wrong_row < 0)
        test->sums = sums;
    else
        free(sums);
    return status;
}

static void describe_mismatch(const pf_gemm_case *test, const uint8_t *got, const uint8_t *expected,
                              pf_gemm_verdict *verdict) {
    const size_t size = pfat_gemm_type_size(test->desc.d_type);
    size_t offset = 0;
    while (memcmp(got + offset, expected + offset, size) == 0)
        offset += size;
    uint32_t got_bits = 0;
    uint32_t expected_bits = 0;
    memcpy(&got_bits, got + offset, size);
    memcpy(&expected_bits, expected + offset, size);
    const int64_t index = ((int64_t)offset - (int64_t)test->d_offset) / (int64_t)size;
    const int64_t stride = test->desc.ldd ? test->desc.ldd : 1;
    const bool inside = index >= 0 && index / stride < test->desc.m && index % stride < test->desc.n;
    (void)snprintf(verdict->mismatch, sizeof verdict->mismatch,
                   "D[%" PRId64 ",%" PRId64 "]%s is 0x%" PRIx32 ", not 0x%" PRIx32, index / stride,
                   index % stride, inside ? "" : ", outside the matrix,", got_bits, expected_bits);
}

static pfat_status compare_copies(pf_gemm_case *test, uint8_t *got, uint8_t *expected,
                                  pf_gemm_verdict *verdict) {
    const pfat_gemm_desc *desc = &test->desc;
    const size_t row_bytes = (size_t)desc->ldd * pfat_gemm_type_size(desc->d_type);
    memset(expected, POISON, test->d_step);
    for (int64_t m = 0; m < desc->m && desc->n; m++)
        pf_gemm_reference_row(&test->host, m, test->sums + m * desc->n,
                              expected + test->d_offset + (size_t)m * row_bytes);
    for (size_t copy = 0; copy < test->copies; copy++) {
        PF_TRY(
            pfat_download(test->stream, got, desc->d - test->d_offset + copy * test->d_step, test->d_step));
        PF_TRY(pfat_sync(test->stream));
        if (memcmp(got, expected, test->d_step) != 0) {
            describe_mismatch(test, got, expected, verdict);
            return PFAT_OK;
        }
    }
    verdict->exact = true;
    return PFAT_OK;
}

pfat_status pf_gemm_case_check(pf_gemm_case *test, pf_gemm_verdict *out_verdict) {
    *out_verdict = (pf_gemm_verdict){.method = is_small(&test->desc) ? "full" : "freivalds"};
    if (!test->sums)
        PF_TRY(learn_sums(test, out_verdict));
    if (!test->sums)
        return PFAT_OK;
    uint8_t *buffers = malloc(2 * test->d_step);
    if (!buffers)
        return pf_out_of_memory();
    const pfat_status status = compare_copies(test, buffers, buffers + test->d_step, out_verdict);
    free(buffers);
    return status;
}
