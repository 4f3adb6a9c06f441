/* A product with made-up operands on a device, and the means to verify its result. The command, the tests and
 * the benchmark share it. */
#ifndef PF_GEMM_CHECK_H
#define PF_GEMM_CHECK_H

#include <polyfat/gemm.h>

typedef enum pf_gemm_pattern {
    PF_GEMM_RANDOM,
    PF_GEMM_IDENTITY, /* A has ones on its diagonal, so D repeats B */
    PF_GEMM_RAMP,     /* each element follows from its row and column, so a misplaced one shows */
    PF_GEMM_EXTREME   /* whole rows of -128 and 127: the largest sums of either sign */
} pf_gemm_pattern;

/* The parts of the epilogue to supply. desc.flags says which of them are vectors. */
enum {
    PF_GEMM_SCALE_A = 1 << 0, /* an A of floats brings its own, and takes no zero point */
    PF_GEMM_SCALE_B = 1 << 1,
    PF_GEMM_SCALES = PF_GEMM_SCALE_A | PF_GEMM_SCALE_B,
    PF_GEMM_BIAS = 1 << 2,
    PF_GEMM_ZERO_POINT = 1 << 3,
    PF_GEMM_RESIDUAL = 1 << 4
};

typedef struct pf_gemm_case_spec {
    pfat_gemm_desc desc; /* without addresses or struct_size. Here a batch's stride of 0 packs the matrices */
    pf_gemm_pattern pattern; /* floats and weights of 4 bits are always random */
    unsigned epilogue;
    uint64_t seed;
    size_t copies;             /* of A, B and D, for rotating through more memory than L2 holds; 0 means 1 */
    size_t misalign;           /* how many elements past an aligned address each matrix starts */
    const int32_t *group_rows; /* desc.batch counts, or NULL */
    bool shares_a, shares_b;   /* among the batch */
    bool residual_is_d;
    bool no_workspace;
} pf_gemm_case_spec;

typedef struct pf_gemm_case pf_gemm_case;

typedef struct pf_gemm_verdict {
    bool exact;
    const char *method; /* "full" or "freivalds" */
    char mismatch[160]; /* the first fault found; "" if exact */
} pf_gemm_verdict;

/* Prepares the product, uploads its operands and poisons D. `gemm` must outlive the case. */
pfat_status pf_gemm_case_create(pfat_device *device, const pf_gemm_case_spec *spec, pfat_gemm *gemm,
                                pf_gemm_case **out_case);
void pf_gemm_case_destroy(pf_gemm_case *test);

/* What to give to pfat_gemm_i8: for the first copy, or for any (numbers wrap round). */
const pfat_gemm_desc *pf_gemm_case_desc(const pf_gemm_case *test);
pfat_gemm_desc pf_gemm_case_copy(const pf_gemm_case *test, size_t copy);
const pfat_gemm_plan *pf_gemm_case_plan(const pf_gemm_case *test);

/* Fills every D, and the bytes around and between its rows, with a marker, and waits for that. A D that is
 * its own residual gets that back. */
pfat_status pf_gemm_case_poison(pf_gemm_case *test);

/* Verifies every bit of every D, and that the bytes around it still hold the marker. It waits for the
 * device's own stream; the caller waits for any other. A wrong result is a verdict, not a failure. */
pfat_status pf_gemm_case_check(pf_gemm_case *test, pf_gemm_verdict *out_verdict);

/* For making that comparison on the device: each of the copies must equal `expected`. */
typedef struct pf_gemm_outputs {
    pfat_ptr expected, first;
    size_t size; /* of each, and from one to the next: a multiple of 256 */
    size_t copies;
} pf_gemm_outputs;

pfat_status pf_gemm_case_outputs(pf_gemm_case *test, pf_gemm_outputs *out_outputs);

#endif
