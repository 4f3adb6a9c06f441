#include "python/core/core.h"

/* A converter from a dict of pfat_gemm_desc's fields. Those that it lacks are zero. */
static int as_desc(PyObject *fields, void *out_desc) {
    static char *names[] = {"m",
                            "n",
                            "k",
                            "a",
                            "b",
                            "d",
                            "lda",
                            "ldb",
                            "ldd",
                            "b_layout",
                            "d_type",
                            "flags",
                            "scale_a",
                            "scale_b",
                            "bias",
                            "zero_a",
                            "colsum",
                            "workspace",
                            "workspace_size",
                            "a_type",
                            "activation",
                            "residual",
                            "ldr",
                            "batch",
                            "stride_a",
                            "stride_b",
                            "stride_d",
                            "group_rows",
                            NULL};
    pfat_gemm_desc *d = out_desc;
    *d = (pfat_gemm_desc)PFAT_SIZED(pfat_gemm_desc);
    PyObject *nothing = PyTuple_New(0);
    const int parsed =
        nothing &&
        PyArg_ParseTupleAndKeywords(
            nothing, fields, "|LLLKKKLLLiiKKKKKKKKiiKLLLLLK", names, &d->m, &d->n, &d->k, &d->a, &d->b, &d->d,
            &d->lda, &d->ldb, &d->ldd, &d->b_layout, &d->d_type, &d->flags, &d->scale_a, &d->scale_b,
            &d->bias, &d->zero_a, &d->colsum, &d->workspace, &d->workspace_size, &d->a_type, &d->activation,
            &d->residual, &d->ldr, &d->batch, &d->stride_a, &d->stride_b, &d->stride_d, &d->group_rows);
    Py_XDECREF(nothing);
    return parsed;
}

FUNCTION(gemm_create) {
    pfat_device *device;
    PARSE("O&", as_device, &device);
    pfat_gemm *gemm;
    return new_gemm(WITHOUT_GIL(pfat_gemm_create(device, NULL, &gemm)), &gemm);
}

/* Gives the size of the workspace. */
FUNCTION(gemm_prepare) {
    pfat_gemm *gemm;
    pfat_gemm_desc desc;
    PARSE("O&O&", as_gemm, &gemm, as_desc, &desc);
    pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
    const pfat_status status = WITHOUT_GIL(pfat_gemm_prepare(gemm, &desc, &plan));
    return status == PFAT_OK ? PyLong_FromUnsignedLongLong(plan.workspace_size) : raise_error(status);
}

static PyObject *enqueue(PyObject *args,
                         pfat_status (*call)(pfat_gemm *, pfat_stream *, const pfat_gemm_desc *)) {
    pfat_gemm *gemm;
    pfat_stream *stream;
    pfat_gemm_desc desc;
    PARSE("O&O&O&", as_gemm, &gemm, as_stream, &stream, as_desc, &desc);
    return none_or_error(WITHOUT_GIL(call(gemm, stream, &desc)));
}

FUNCTION(gemm_i8) {
    return enqueue(args, pfat_gemm_i8);
}

FUNCTION(gemm_column_sums) {
    return enqueue(args, pfat_gemm_column_sums);
}

FUNCTION(gemm_quantize) {
    pfat_gemm *gemm;
    pfat_stream *stream;
    pfat_gemm_quantize_desc desc = PFAT_SIZED(pfat_gemm_quantize_desc);
    PARSE("O&O&LLKLiKK", as_gemm, &gemm, as_stream, &stream, &desc.rows, &desc.columns, &desc.from,
          &desc.ld_from, &desc.type, &desc.to, &desc.scales);
    return none_or_error(WITHOUT_GIL(pfat_gemm_quantize(gemm, stream, &desc)));
}

FUNCTION(gemm_int4_size) {
    int64_t n;
    int64_t k;
    PARSE("LL", &n, &k);
    return PyLong_FromUnsignedLongLong(pfat_gemm_int4_size(n, k));
}

FUNCTION(gemm_pack_int4) {
    pfat_gemm *gemm;
    pfat_stream *stream;
    pfat_gemm_int4_desc desc = PFAT_SIZED(pfat_gemm_int4_desc);
    PARSE("O&O&LLKLK", as_gemm, &gemm, as_stream, &stream, &desc.n, &desc.k, &desc.bytes, &desc.ld,
          &desc.packed);
    return none_or_error(WITHOUT_GIL(pfat_gemm_pack_int4(gemm, stream, &desc)));
}

PyMethodDef gemm_functions[] = {
    ENTRY(gemm_create),   ENTRY(gemm_prepare),   ENTRY(gemm_i8),        ENTRY(gemm_column_sums),
    ENTRY(gemm_quantize), ENTRY(gemm_int4_size), ENTRY(gemm_pack_int4), {0}};
