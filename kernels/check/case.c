#include "kernels/check/case.h"

#include "common/error.h"
#include "common/util.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 256 /* of each copy, and the size of the guard on either side of a D */
};

static size_t aligned(size_t size) {
    return pf_round_up(size, ALIGNMENT);
}

pfat_status pf_gemm_case_allocate(pf_gemm_case *test, size_t size, pfat_ptr *out_address) {
    PF_TRY(pfat_alloc(test->device, size ? size : 1, out_address));
    test->allocations[test->allocation_count++] = *out_address;
    return PFAT_OK;
}

/* The last copy ends with its allocation, so that a memory checker sees any read past it. */
static pfat_status allocate_copies(pf_gemm_case *test, size_t size, size_t misalign, pfat_ptr *out_address,
                                   size_t *out_step) {
    *out_step = aligned(size);
    PF_TRY(pf_gemm_case_allocate(test, misalign + (test->copies - 1) * *out_step + size, out_address));
    *out_address += misalign;
    return PFAT_OK;
}

static pfat_status fill_copies(pf_gemm_case *test, pfat_ptr first, size_t size) {
    for (size_t filled = 1; size && filled < test->copies; filled *= 2) {
        const size_t more = pf_min(filled, test->copies - filled);
        PF_TRY(pfat_copy(test->stream, first + filled * aligned(size), first,
                         (more - 1) * aligned(size) + size));
    }
    return PFAT_OK;
}

static pfat_status upload_matrix(pf_gemm_case *test, const void *bytes, size_t size, size_t misalign,
                                 pfat_ptr *out_address, size_t *out_step) {
    PF_TRY(allocate_copies(test, size, misalign, out_address, out_step));
    PF_TRY(pfat_upload(test->stream, *out_address, bytes, size));
    return fill_copies(test, *out_address, size);
}

static pfat_status upload(pf_gemm_case *test, const void *bytes, size_t size, pfat_ptr *out_address) {
    PF_TRY(pf_gemm_case_allocate(test, size, out_address));
    return pfat_upload(test->stream, *out_address, bytes, size);
}

/* The device packs the weights, which puts that under the check too. */
static pfat_status upload_int4(pf_gemm_case *test) {
    pfat_gemm_desc *desc = &test->desc;
    const int64_t matrices = desc->stride_b ? desc->batch : 1;
    const size_t size = (size_t)((matrices - 1) * desc->stride_b) + pfat_gemm_int4_size(desc->n, desc->k);
    pfat_gemm_int4_desc packing = {
        .struct_size = sizeof packing, .n = desc->n, .k = desc->k, .ld = test->host.desc.ldb};
    PF_TRY(upload(test, test->host.b, test->host.b_count, &packing.bytes));
    PF_TRY(allocate_copies(test, size, 0, &desc->b, &test->b_step));
    for (int64_t i = 0; i < matrices; i++, packing.bytes += (uint64_t)test->host.desc.stride_b) {
        packing.packed = desc->b + (uint64_t)(i * desc->stride_b);
        PF_TRY(pfat_gemm_pack_int4(test->gemm, test->stream, &packing));
    }
    return fill_copies(test, desc->b, size);
}

static pfat_status upload_operands(pf_gemm_case *test, const pf_gemm_case_spec *spec) {
    const pf_gemm_operands *host = &test->host;
    pfat_gemm_desc *desc = &test->desc;
    const size_t a_element = desc->a_type ? pfat_gemm_type_size((pfat_gemm_type)desc->a_type) : 1;
    const size_t d_element = pfat_gemm_type_size(desc->d_type);
    PF_TRY(upload_matrix(test, desc->a_type ? host->floats : host->a, host->a_count * a_element,
                         spec->misalign * a_element, &desc->a, &test->a_step));
    if (host->residual && !spec->residual_is_d)
        PF_TRY(upload_matrix(test, host->residual, host->residual_count * d_element,
                             spec->misalign * d_element, &desc->residual, &test->residual_step));
    if (host->group_rows)
        PF_TRY(upload(test, host->group_rows, 4 * (size_t)desc->batch, &desc->group_rows));
    if (desc->b_layout == PFAT_GEMM_B_INT4)
        return upload_int4(test);
    return upload_matrix(test, host->b, host->b_count, spec->misalign, &desc->b, &test->b_step);
}

static pfat_status upload_bias(pf_gemm_case *test) {
    const pfat_gemm_type type = test->desc.flags & PFAT_GEMM_BIAS_AS_D ? test->desc.d_type : PFAT_GEMM_FP32;
    const int64_t count = pf_gemm_b_rows(&test->desc);
    void *bias = calloc((size_t)count + 1, pfat_gemm_type_size(type));
    if (!bias)
        return pf_out_of_memory();
    for (int64_t i = 0; i < count; i++)
        pf_gemm_reference_write(bias, i, type, pf_gemm_reference_convert(test->host.bias[i], type));
    const pfat_status status =
        upload(test, bias, (size_t)count * pfat_gemm_type_size(type), &test->desc.bias);
    const pfat_status synced = pfat_sync(test->stream);
    free(bias);
    return status != PFAT_OK ? status : synced;
}

static pfat_status upload_vectors(pf_gemm_case *test) {
    const pf_gemm_operands *host = &test->host;
    pfat_gemm_desc *desc = &test->desc;
    const size_t a_size = 4 * (size_t)pf_gemm_a_rows(desc);
    const size_t b_size = 4 * (size_t)pf_gemm_b_rows(desc);
    if (host->epilogue & PF_GEMM_SCALE_A)
        PF_TRY(upload(test, host->scale_a, desc->flags & PFAT_GEMM_SCALE_A_PER_ROW ? a_size : 4,
                      &desc->scale_a));
    if (host->epilogue & PF_GEMM_SCALE_B)
        PF_TRY(upload(test, host->scale_b, desc->flags & PFAT_GEMM_SCALE_B_PER_COLUMN ? b_size : 4,
                      &desc->scale_b));
    if (host->epilogue & PF_GEMM_BIAS)
        PF_TRY(upload_bias(test));
    if (!(host->epilogue & PF_GEMM_ZERO_POINT))
        return PFAT_OK;
    PF_TRY(upload(test, host->zero_a, desc->flags & PFAT_GEMM_ZERO_A_PER_ROW ? a_size : 4, &desc->zero_a));
    /* The device makes its own column sums, which puts them under the check too. */
    PF_TRY(pf_gemm_case_allocate(test, b_size, &desc->colsum));
    return pfat_gemm_column_sums(test->gemm, test->stream, desc);
}

static pfat_status allocate_outputs(pf_gemm_case *test, const pf_gemm_case_spec *spec) {
    pfat_gemm_desc *desc = &test->desc;
    const size_t element = pfat_gemm_type_size(desc->d_type);
    test->d_offset = ALIGNMENT + spec->misalign * element;
    test->d_step =
        aligned(test->d_offset + pf_gemm_span(desc, desc->m, desc->n, desc->ldd, desc->stride_d) * element +
                ALIGNMENT);
    PF_TRY(pf_gemm_case_allocate(test, test->copies * test->d_step, &desc->d));
    desc->d += test->d_offset;
    if (test->host.residual && spec->residual_is_d) {
        desc->residual = desc->d;
        test->residual_step = test->d_step;
    }

    PF_TRY(pfat_gemm_prepare(test->gemm, desc, &test->plan));
    if (spec->no_workspace || !test->plan.workspace_size)
        return PFAT_OK;
    desc->workspace_size = test->plan.workspace_size;
    PF_TRY(pf_gemm_case_allocate(test, spec->misalign + desc->workspace_size, &desc->workspace));
    desc->workspace += spec->misalign;
    return pfat_memset(test->stream, desc->workspace, PF_GEMM_POISON, desc->workspace_size);
}

/* The library judges the sizes, and the device's memory bounds them, before the host allocates. */
static pfat_status check_sizes(pf_gemm_case *test, const pf_gemm_case_spec *spec) {
    pfat_gemm_desc one = spec->desc;
    one.struct_size = sizeof one;
    one.batch = 0;
    if (spec->desc.batch)
        one.kernel = NULL;
    PF_TRY(pfat_gemm_prepare(test->gemm, &one, NULL));
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    PF_TRY(pfat_device_get_info(test->device, &info));
    const double batch = spec->desc.batch ? (double)spec->desc.batch : 1;
    const double m = (double)one.m * (spec->group_rows ? 1 : batch);
    const double n = (double)one.n;
    const double bytes = (m + batch * n) * (double)one.k + m * n * (double)pfat_gemm_type_size(one.d_type);
    if (bytes > (double)info.memory_bytes)
        return pf_fail(PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                       "the matrices take %.1f GB, and %s has %.1f GB; choose a smaller shape", bytes / 1e9,
                       info.id, (double)info.memory_bytes / 1e9);
    return PFAT_OK;
}

static pfat_status build(pf_gemm_case *test, const pf_gemm_case_spec *spec) {
    PF_TRY(check_sizes(test, spec));
    test->desc = pf_gemm_spec_desc(spec);
    PF_TRY(pf_gemm_operands_make(&test->host, spec));
    PF_TRY(upload_operands(test, spec));
    PF_TRY(upload_vectors(test));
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
    pf_saved_error error;
    pf_save_error(&error);
    (void)pfat_sync(test->stream);
    for (size_t i = 0; i < test->allocation_count; i++)
        (void)pfat_free(test->device, test->allocations[i]);
    pf_restore_error(&error);
    pf_gemm_operands_free(&test->host);
    free(test->expected);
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
    desc.residual += copy % test->copies * test->residual_step;
    return desc;
}

const pfat_gemm_plan *pf_gemm_case_plan(const pf_gemm_case *test) {
    return &test->plan;
}

static bool adds_to_d(const pf_gemm_case *test) {
    return test->desc.residual == test->desc.d;
}

void pf_gemm_case_blank(const pf_gemm_case *test, uint8_t *out_step) {
    memset(out_step, PF_GEMM_POISON, test->d_step);
    if (adds_to_d(test))
        memcpy(out_step + test->d_offset, test->host.residual,
               test->host.residual_count * pfat_gemm_type_size(test->desc.d_type));
}

pfat_status pf_gemm_case_poison(pf_gemm_case *test) {
    PF_TRY(pfat_memset(test->stream, test->desc.d - test->d_offset, PF_GEMM_POISON,
                       test->copies * test->d_step));
    for (size_t copy = 0; adds_to_d(test) && copy < test->copies; copy++)
        PF_TRY(pfat_upload(test->stream, test->desc.d + copy * test->d_step, test->host.residual,
                           test->host.residual_count * pfat_gemm_type_size(test->desc.d_type)));
    return pfat_sync(test->stream);
}
