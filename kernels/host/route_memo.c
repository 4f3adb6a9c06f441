#include "kernels/host/route_memo.h"

#include "common/error.h"

#include <string.h>

enum {
    REMEMBERED = 16
};

/* All that a route depends on, with no padding. */
typedef struct question {
    pf_gemm_machine machine;
    int64_t lda, ldb;
    int32_t m, n, k;
    uint8_t d_type, b_is_kn, has_workspace;
    uint8_t misalignments; /* of A and B, in four bits each */
} question;

typedef struct memo {
    question questions[REMEMBERED]; /* no product has an M of 0, so unused ones match nothing */
    pf_gemm_route routes[REMEMBERED];
    size_t oldest;
} memo;

pfat_status pf_gemm_recall_route(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                                 bool has_workspace, pf_gemm_route *out_route) {
    static _Thread_local memo recent;
    if (forced)
        return pf_gemm_find_route(machine, args, forced, has_workspace, out_route);
    const question asked = {.machine = *machine,
                            .lda = args->lda,
                            .ldb = args->ldb,
                            .m = args->m,
                            .n = args->n,
                            .k = args->k,
                            .d_type = (uint8_t)args->d_type,
                            .b_is_kn = (uint8_t)args->b_is_kn,
                            .has_workspace = has_workspace,
                            .misalignments = (uint8_t)(args->a % 16 * 16 + args->b % 16)};
    for (size_t i = 0; i < REMEMBERED; i++) {
        if (memcmp(&recent.questions[i], &asked, sizeof asked) == 0) {
            *out_route = recent.routes[i];
            return PFAT_OK;
        }
    }
    PF_TRY(pf_gemm_find_route(machine, args, NULL, has_workspace, out_route));
    recent.questions[recent.oldest] = asked;
    recent.routes[recent.oldest] = *out_route;
    recent.oldest = (recent.oldest + 1) % REMEMBERED;
    return PFAT_OK;
}
