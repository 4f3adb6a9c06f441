#include "kernels/host/route.h"

#include "common/error.h"

/* Packed rows start on a line of L2. */
enum {
    PACKED_ALIGNMENT = 128
};

static int64_t packed_stride(const pf_gemm_args *args) {
    return pf_gemm_cover(args->k, PACKED_ALIGNMENT) * PACKED_ALIGNMENT;
}

static bool a_is_awkward(const pf_gemm_args *args) {
    return args->k > 0 && (args->a | (uint64_t)args->lda) % 16 != 0;
}

static bool b_is_awkward(const pf_gemm_args *args) {
    return args->k > 0 && (args->b_is_kn || (args->b | (uint64_t)args->ldb) % 16 != 0);
}

static bool reads_in_place(const pf_gemm_family *family, const pf_gemm_args *args) {
    if (args->b_is_kn)
        return family->reads_kn;
    return family->reads_unaligned || !(a_is_awkward(args) || b_is_awkward(args));
}

static bool can_run(const pf_gemm_family *family, const pf_gemm_args *args, bool has_workspace) {
    /* TMA cannot describe a matrix with no columns. */
    if (family->is_hopper && args->k == 0)
        return false;
    return has_workspace || reads_in_place(family, args);
}

/* The time of a kernel with a block for each tile, in arbitrary units: a block multiplies its tile's area
 * and loads its edges. */
static double tiled_cost(const pf_gemm_machine *machine, const pf_gemm_args *args,
                         const pf_gemm_kernel *kernel) {
    const double products_per_load = 64;
    const int64_t tiles = pf_gemm_cover(args->m, kernel->tile_m) * pf_gemm_cover(args->n, kernel->tile_n);
    return (double)pf_gemm_cover(tiles, machine->compute_units) *
           (kernel->tile_m * kernel->tile_n + products_per_load * (kernel->tile_m + kernel->tile_n));
}

/* Takes `kernel` if it beats the best so far. */
static void consider(const pf_gemm_machine *machine, const pf_gemm_args *args, const pf_gemm_kernel *kernel,
                     pf_gemm_route *route, double *best_cost) {
    pf_hopper_choice hopper = {.k_splits = 1};
    const double cost = kernel->family->is_hopper ? pf_hopper_choose(machine, args, kernel, &hopper)
                                                  : tiled_cost(machine, args, kernel);
    if (route->kernel && cost >= *best_cost)
        return;
    route->kernel = kernel;
    route->hopper = hopper;
    *best_cost = cost;
}

/* The cheapest member of the first family that can run the product. */
static pfat_status choose(const pf_gemm_machine *machine, const pf_gemm_args *args, bool has_workspace,
                          pf_gemm_route *route, double *out_cost) {
    for (size_t i = 0; i < pf_gemm_kernels_count; i++) {
        const pf_gemm_kernel *kernel = &pf_gemm_kernels[i];
        if (route->kernel && kernel->family != route->kernel->family)
            break;
        if (pf_gemm_machine_has(machine, kernel) && can_run(kernel->family, args, has_workspace))
            consider(machine, args, kernel, route, out_cost);
    }
    if (!route->kernel)
        return pf_fail(PFAT_ERROR_NO_IMAGE, "GEMM: no kernel for this device reads these operands in place; "
                                            "pass the workspace that pfat_gemm_prepare asks for");
    return PFAT_OK;
}

static pfat_ptr advanced(pfat_ptr address, int64_t bytes) {
    return address ? address + (uint64_t)bytes : 0;
}

pf_gemm_args pf_gemm_tail_args(const pf_gemm_args *args, int32_t first) {
    pf_gemm_args tail = *args;
    tail.n -= first;
    tail.b = advanced(args->b, first * args->ldb);
    tail.d = advanced(args->d, first * (int64_t)pfat_gemm_type_size((pfat_gemm_type)args->d_type));
    tail.scale_b = advanced(args->scale_b, 4L * first * args->scale_b_step);
    tail.bias = advanced(args->bias, 4L * first);
    tail.colsum = advanced(args->colsum, 4L * first);
    return tail;
}

static pfat_status choose_with_tail(const pf_gemm_machine *machine, const pf_gemm_args *args,
                                    bool has_workspace, pf_gemm_route *route) {
    const double second_launch_us = 8; /* the doubt in two more estimates */
    double whole_us = 0;
    double body_us = 0;
    double tail_us = 0;
    PF_TRY(choose(machine, args, has_workspace, route, &whole_us));
    if (!route->kernel->family->is_hopper)
        return PFAT_OK;
    const int32_t first = pf_hopper_full_waves_n(machine, args, route->kernel, &route->hopper, &body_us);
    if (!first || body_us + second_launch_us >= whole_us)
        return PFAT_OK;
    pf_gemm_args rest = *args;
    rest.n -= first;
    pf_gemm_route tail = {0};
    PF_TRY(choose(machine, &rest, has_workspace, &tail, &tail_us));
    if (body_us + tail_us + second_launch_us < whole_us) {
        route->tail_kernel = tail.kernel;
        route->tail_hopper = tail.hopper;
        route->tail_n = first;
    }
    return PFAT_OK;
}

static pfat_status force(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *name,
                         bool has_workspace, pf_gemm_route *route) {
    const pf_gemm_kernel *kernel = pf_gemm_find_kernel(name);
    if (!kernel)
        return pf_fail(PFAT_ERROR_NOT_FOUND, "GEMM: there is no kernel '%s'; pfat_gemm_kernel_at lists them",
                       name);
    if (!pf_gemm_machine_has(machine, kernel))
        return pf_fail(
            PFAT_ERROR_NO_IMAGE,
            "GEMM: kernel '%s' has no image for this device; pfat_gemm_kernel_at lists those that do", name);
    /* With K of 0 nothing is multiplied, so it does not matter by what. */
    double cost = 0;
    if (args->k == 0)
        return choose(machine, args, has_workspace, route, &cost);
    if (!can_run(kernel->family, args, has_workspace))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: kernel '%s' needs these operands repacked; pass the workspace that "
                       "pfat_gemm_prepare asks for",
                       name);
    consider(machine, args, kernel, route, &cost);
    return PFAT_OK;
}

pfat_status pf_gemm_find_route(const pf_gemm_machine *machine, const pf_gemm_args *args, const char *forced,
                               bool has_workspace, pf_gemm_route *out_route) {
    *out_route = (pf_gemm_route){0};
    PF_TRY(forced ? force(machine, args, forced, has_workspace, out_route)
                  : choose_with_tail(machine, args, has_workspace, out_route));
    if (!has_workspace || out_route->kernel->family->reads_kn)
        return PFAT_OK;
    out_route->packs_a = a_is_awkward(args);
    out_route->packs_b = b_is_awkward(args);
    const int64_t rows = (int64_t)(out_route->packs_a ? args->m : 0) + (out_route->packs_b ? args->n : 0);
    if (rows)
        out_route->workspace_size = (uint64_t)(rows * packed_stride(args)) + PACKED_ALIGNMENT;
    return PFAT_OK;
}

pf_gemm_args pf_gemm_packed_args(const pf_gemm_route *route, const pf_gemm_args *args, pfat_ptr workspace) {
    pf_gemm_args packed = *args;
    pfat_ptr next = (workspace + PACKED_ALIGNMENT - 1) / PACKED_ALIGNMENT * PACKED_ALIGNMENT;
    if (route->packs_a) {
        packed.a = next;
        packed.lda = packed_stride(args);
        next += (uint64_t)(args->m * packed.lda);
    }
    if (route->packs_b) {
        packed.b = next;
        packed.ldb = packed_stride(args);
        packed.b_is_kn = 0;
    }
    return packed;
}
