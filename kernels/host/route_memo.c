#include "kernels/host/route_memo.h"

#include "common/error.h"
#include "common/util.h"

#include <string.h>

enum {
    REMEMBERED = 16
};

/* All that a route depends on, with no padding. */
typedef struct question {
    pf_gemm_args args; /* of each address, only what a route may look at */
    pf_gemm_machine machine;
    uint64_t scratch;
} question;

typedef struct memo {
    question questions[REMEMBERED]; /* no product has an M of 0, so unused ones match nothing */
    pf_gemm_route routes[REMEMBERED];
    size_t oldest;
} memo;

static pf_gemm_args without_addresses(pf_gemm_args args) {
    args.a %= 16;
    args.b %= 16;
    args.d %= 16;
    uint64_t *optional[] = {&args.residual, &args.scale_a, &args.scale_b,   &args.bias,
                            &args.zero_a,   &args.colsum,  &args.group_rows};
    for (size_t i = 0; i < PF_COUNT(optional); i++)
        *optional[i] = *optional[i] != 0;
    return args;
}

pfat_status pf_gemm_recall_route(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                                 pf_gemm_scratch scratch, pf_gemm_route *out_route) {
    static _Thread_local memo recent;
    if (forced)
        return pf_gemm_find_route(machine, args, forced, scratch, out_route);
    const question asked = {without_addresses(*args), *machine, scratch};
    for (size_t i = 0; i < REMEMBERED; i++) {
        if (memcmp(&recent.questions[i], &asked, sizeof asked) == 0) {
            *out_route = recent.routes[i];
            return PFAT_OK;
        }
    }
    PF_TRY(pf_gemm_find_route(machine, args, NULL, scratch, out_route));
    recent.questions[recent.oldest] = asked;
    recent.routes[recent.oldest] = *out_route;
    recent.oldest = (recent.oldest + 1) % REMEMBERED;
    return PFAT_OK;
}
