#include "kernels/host/route.h"

#include "common/error.h"

#include <stdio.h>
#include <string.h>

enum {
    SHORTEST_PART = 256
};

static const pf_gemm_choice plain_choice = {1, 1, 1, 1};

static double passes_us(const pf_gemm_job *job, pf_gemm_passes passes, const pf_gemm_choice *choice) {
    const int32_t k_parts = choice->k_parts;
    const pf_gemm_rates *rates = job->machine->rates;
    const pf_gemm_args *args = job->args;
    const double units = job->machine->compute_units;
    const double row_us = args->k / (rates->pass_bytes_per_us * units);
    /* Blocks that follow a long pass take the SMs as those fall free, so only a cluster's share their loads.
     */
    const double scattered = choice->cluster_rows * choice->cluster_columns > 1 ? 0 : rates->scattered_blocks;
    double us = 0;
    if (passes.quantizes_a)
        us += rates->quantize_us + (1 + scattered) * row_us * args->m *
                                       pf_gemm_matrices(args, args->stride_a) *
                                       (double)pfat_gemm_type_size((pfat_gemm_type)args->a_type);
    if (passes.unpacks_b)
        us += rates->unpack_us + 1.5 * row_us * args->n * pf_gemm_matrices(args, args->stride_b);
    if (k_parts > 1)
        us +=
            rates->reduce_us + 4.0 * args->m * args->n * (k_parts + 1) / (rates->reduce_bytes_per_us * units);
    return us;
}

typedef struct visitor {
    void (*visit)(void *context, const pf_gemm_route *route);
    void *context;
} visitor;

/* False if the kernel cannot run the product in these stages. */
static bool lay_out(const pf_gemm_job *whole, pf_gemm_passes passes, int32_t k_parts, pf_gemm_scratch scratch,
                    pf_gemm_stages *out_stages) {
    *out_stages = pf_gemm_lay_out(whole->args, passes, k_parts, 0);
    const pf_gemm_family *family = whole->kernel->family;
    return (scratch != PF_GEMM_NO_SCRATCH || !out_stages->workspace_size) &&
           (!family->supports ||
            family->supports(&(pf_gemm_job){whole->machine, whole->kernel, &out_stages->kernel}));
}

double pf_gemm_estimate_route(const pf_gemm_machine *machine, const pf_gemm_args *args,
                              const pf_gemm_route *route) {
    const pf_gemm_stages stages = pf_gemm_lay_out(args, route->passes, route->choice.k_parts, 0);
    return passes_us(&(pf_gemm_job){machine, route->kernel, args}, route->passes, &route->choice) +
           route->kernel->family->estimate_us(&(pf_gemm_job){machine, route->kernel, &stages.kernel},
                                              &route->choice);
}

static void visit_choices(const pf_gemm_job *whole, pf_gemm_passes passes, int32_t k_parts,
                          pf_gemm_scratch scratch, visitor to) {
    const pf_gemm_family *family = whole->kernel->family;
    pf_gemm_stages stages;
    if (!lay_out(whole, passes, k_parts, scratch, &stages))
        return;
    const pf_gemm_job job = {whole->machine, whole->kernel, &stages.kernel};
    pf_gemm_choice choices[PF_GEMM_MAX_CHOICES];
    choices[0] = plain_choice;
    const size_t count = family->list_choices ? family->list_choices(&job, choices) : 1;
    pf_gemm_route route = {.kernel = job.kernel, .passes = passes, .workspace_size = stages.workspace_size};
    for (size_t i = 0; i < count; i++) {
        route.choice = choices[i];
        route.choice.k_parts = k_parts;
        route.us = passes_us(whole, passes, &route.choice) + family->estimate_us(&job, &route.choice);
        to.visit(to.context, &route);
    }
}

void pf_gemm_visit_routes(const pf_gemm_job *job, pf_gemm_scratch scratch,
                          void (*visit)(void *context, const pf_gemm_route *route), void *context) {
    const pf_gemm_args *args = job->args;
    pf_gemm_passes passes;
    if (!pf_gemm_find_passes(job->kernel, args, scratch != PF_GEMM_NO_SCRATCH, &passes))
        return;
    visit_choices(job, passes, 1, scratch, (visitor){visit, context});
    if (scratch != PF_GEMM_ANY_SCRATCH || args->batch > 1 || args->group_rows)
        return;
    /* Enough parts of K for half a block on each compute unit, then for one, two, three and four. */
    const int64_t tiles = pf_gemm_typical_tiles(job);
    int32_t latest = 1;
    for (int64_t halves = 1; halves <= 8; halves += halves > 1 ? 2 : 1) {
        const int64_t filling = halves * job->machine->compute_units / (2 * tiles);
        const int64_t wanted = filling < args->k / SHORTEST_PART ? filling : args->k / SHORTEST_PART;
        const int32_t k_parts = wanted > 1 ? pf_gemm_whole_parts(args->k, wanted) : 1;
        if (k_parts <= latest)
            continue;
        visit_choices(job, passes, k_parts, scratch, (visitor){visit, context});
        latest = k_parts;
    }
}

pf_gemm_route_name pf_gemm_name_route(const pf_gemm_route *route) {
    const pf_gemm_choice *choice = &route->choice;
    pf_gemm_route_name name;
    (void)snprintf(name.text, sizeof name.text, "%s:%dx%dx%dx%d", route->kernel->name, choice->cluster_rows,
                   choice->cluster_columns, choice->k_splits, choice->k_parts);
    return name;
}

/* A name stands for a kernel and its variants, or for every kernel that multiplies with an instruction. */
static uint64_t kernels_named(const char *forced) {
    pf_gemm_route_name kernel_name;
    const char *name = kernel_name.text;
    (void)snprintf(kernel_name.text, sizeof kernel_name.text, "%.*s", (int)strcspn(forced, ":"), forced);
    uint64_t kernels = 0;
    for (const pf_gemm_kernel *kernel = pf_gemm_kernels;
         *name && kernel < pf_gemm_kernels + pf_gemm_kernels_count; kernel++)
        if (strcmp(kernel->name, name) == 0 || strcmp(kernel->variant_of, name) == 0 ||
            strcmp(kernel->family->instruction, name) == 0)
            kernels |= pf_gemm_kernel_bit(kernel);
    return kernels;
}

static bool has_route(const pf_gemm_job *whole, pf_gemm_scratch scratch) {
    pf_gemm_passes passes;
    pf_gemm_stages stages;
    return pf_gemm_find_passes(whole->kernel, whole->args, scratch != PF_GEMM_NO_SCRATCH, &passes) &&
           lay_out(whole, passes, 1, scratch, &stages);
}

/* The lowest tier that has a route, and the specialists. With K of 0 nothing is multiplied, so it does not
 * matter by what. */
uint64_t pf_gemm_candidates(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                            pf_gemm_scratch scratch) {
    const uint64_t allowed = machine->kernels & (forced && args->k ? kernels_named(forced) : UINT64_MAX);
    const pf_gemm_family *first = NULL;
    uint64_t candidates = 0;
    for (const pf_gemm_kernel *kernel = pf_gemm_kernels; kernel < pf_gemm_kernels + pf_gemm_kernels_count;
         kernel++) {
        const pf_gemm_family *family = kernel->family;
        if (!(allowed & pf_gemm_kernel_bit(kernel)) ||
            (first && family->tier > first->tier && !family->is_specialist) ||
            !has_route(&(pf_gemm_job){machine, kernel, args}, scratch))
            continue;
        candidates |= pf_gemm_kernel_bit(kernel);
        first = first || family->is_specialist ? first : family;
    }
    return candidates;
}

typedef struct search {
    const char *name; /* of the one route that will do, or NULL */
    pf_gemm_route best;
} search;

static void keep_fastest(void *context, const pf_gemm_route *route) {
    search *found = context;
    if (found->name ? strcmp(pf_gemm_name_route(route).text, found->name) == 0
                    : !found->best.kernel || route->us < found->best.us)
        found->best = *route;
}

/* The route has no kernel if there is none. */
static pf_gemm_route choose(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                            pf_gemm_scratch scratch) {
    const uint64_t candidates = pf_gemm_candidates(machine, args, forced, scratch);
    search found = {.name = forced && args->k && strchr(forced, ':') ? forced : NULL};
    for (size_t i = 0; i < pf_gemm_kernels_count; i++)
        if (candidates >> i & 1)
            pf_gemm_visit_routes(&(pf_gemm_job){machine, &pf_gemm_kernels[i], args}, scratch, keep_fastest,
                                 &found);
    return found.best;
}

static void add_tail(const pf_gemm_machine *machine, const pf_gemm_args *args, pf_gemm_route *route) {
    const double second_launch_us = 8; /* the doubt in two more estimates */
    const pf_gemm_family *family = route->kernel->family;
    if (!family->whole_waves_n || route->choice.k_parts > 1 || args->batch > 1 || args->group_rows)
        return;
    pf_gemm_args part = pf_gemm_lay_out(args, route->passes, 1, 0).converted;
    const pf_gemm_job job = {machine, route->kernel, &part};
    const double whole_us = family->estimate_us(&job, &route->choice);
    part.n = family->whole_waves_n(&job, &route->choice);
    if (part.n == 0 || part.n == args->n)
        return;
    const int32_t first = part.n;
    const double body_us = family->estimate_us(&job, &route->choice) + second_launch_us;
    if (body_us >= whole_us)
        return;
    part.n = args->n - first;
    const pf_gemm_route tail = choose(machine, &part, NULL, PF_GEMM_NO_SCRATCH);
    if (tail.kernel && body_us + tail.us < whole_us) {
        route->tail_kernel = tail.kernel;
        route->tail_choice = tail.choice;
        route->tail_n = first;
    }
}

static pfat_status force(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *name,
                         pf_gemm_scratch scratch, pf_gemm_route *route) {
    const uint64_t kernels = kernels_named(name);
    if (!kernels)
        return pf_fail(PFAT_ERROR_NOT_FOUND, "GEMM: there is no kernel '%s'; pfat_gemm_kernel_at lists them",
                       name);
    if (!(kernels & machine->kernels))
        return pf_fail(
            PFAT_ERROR_NO_IMAGE,
            "GEMM: kernel '%s' has no image for this device; pfat_gemm_kernel_at lists those that do", name);
    *route = choose(machine, args, name, scratch);
    if (route->kernel)
        return PFAT_OK;
    if (choose(machine, args, name, PF_GEMM_ANY_SCRATCH).kernel)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: kernel '%s' needs scratch memory for this product; pass the workspace that "
                       "pfat_gemm_prepare asks for",
                       name);
    return pf_fail(PFAT_ERROR_UNSUPPORTED,
                   "GEMM: kernel '%s' cannot run this product; leave the choice to the library", name);
}

pfat_status pf_gemm_find_route(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                               pf_gemm_scratch scratch, pf_gemm_route *out_route) {
    *out_route = (pf_gemm_route){0};
    if (forced)
        return force(machine, args, forced, scratch, out_route);
    *out_route = choose(machine, args, NULL, scratch);
    if (!out_route->kernel && scratch != PF_GEMM_NO_SCRATCH)
        return pf_fail(PFAT_ERROR_NO_IMAGE, "GEMM: no kernel for this device can run this product");
    if (!out_route->kernel)
        return pf_fail(args->a_type != PF_GEMM_INT8 || args->b_is_int4 ? PFAT_ERROR_INVALID_ARGUMENT
                                                                       : PFAT_ERROR_NO_IMAGE,
                       "GEMM: no kernel for this device reads these operands in place; "
                       "pass the workspace that pfat_gemm_prepare asks for");
    add_tail(machine, args, out_route);
    return PFAT_OK;
}
