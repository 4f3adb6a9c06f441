/* The handle, which loads each kernel when it is first needed, and the calls on it. */
#include "common/error.h"
#include "common/sized.h"
#include "common/util.h"
#include "kernels/host/enqueue.h"
#include "kernels/host/route_memo.h"
#include "kernels/host/validate.h"
#include "pf_gemm_fatbin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef _Atomic(pfat_kernel *) kernel_slot;

struct pfat_gemm {
    pf_refs refs;
    pfat_device *device; /* kept alive by the module */
    pfat_module *module;
    pf_gemm_machine machine;
    size_t units[PF_GEMM_MAX_KERNELS];
    kernel_slot products[PF_GEMM_MAX_KERNELS];
    kernel_slot pack, column_sums;
};

const void *pfat_gemm_fatbin(size_t *out_size) {
    if (out_size)
        *out_size = pf_gemm_fatbin_size;
    return pf_gemm_fatbin;
}

static pfat_status list_kernels(pfat_gemm *gemm) {
    const size_t units = pfat_fatbin_unit_count(pfat_module_fatbin(gemm->module));
    const bool runs_hopper = pfat_device_can(gemm->device, PFAT_CAN_CLUSTERS | PFAT_CAN_TENSOR_MAPS);
    for (size_t unit = 0; unit < units; unit++) {
        pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
        PF_TRY(pfat_module_report(gemm->module, unit, &report));
        const pf_gemm_kernel *kernel = pf_gemm_find_kernel(report.unit);
        if (!kernel || report.state == PFAT_UNIT_NO_IMAGE || (kernel->family->is_hopper && !runs_hopper))
            continue;
        gemm->machine.kernels |= (uint64_t)1 << pf_gemm_kernel_index(kernel);
        gemm->units[pf_gemm_kernel_index(kernel)] = unit;
    }
    return PFAT_OK;
}

static pfat_status open_module(pfat_gemm *gemm, bool force_jit) {
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    PF_TRY(pfat_device_get_info(gemm->device, &info));
    gemm->machine = (pf_gemm_machine){.compute_units = info.compute_units ? (int32_t)info.compute_units : 1,
                                      .shared_bytes = (int32_t)info.max_shared_bytes};
    pfat_module_options options = {.struct_size = sizeof options, .flags = PFAT_LOAD_BORROW};
    if (force_jit)
        options.force_kind = strcmp(info.backend, "cuda") == 0 ? PFAT_IMAGE_PTX : PFAT_IMAGE_SPIRV;
    PF_TRY(pfat_module_load(gemm->device, pf_gemm_fatbin, pf_gemm_fatbin_size, &options, &gemm->module));
    return list_kernels(gemm);
}

pfat_status pfat_gemm_create(pfat_device *device, const pfat_gemm_options *options, pfat_gemm **out_gemm) {
    PF_REQUIRE(out_gemm);
    *out_gemm = NULL;
    PF_REQUIRE(device);
    pfat_gemm_options chosen;
    PF_TRY(PF_READ_SIZED(&chosen, options));
    if (chosen.flags & ~(uint64_t)PFAT_GEMM_FORCE_JIT)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "pfat_gemm_create: flags 0x%" PRIx64 " are unknown to this polyfat; upgrade it",
                       chosen.flags);
    pfat_gemm *gemm = calloc(1, sizeof *gemm);
    if (!gemm)
        return pf_out_of_memory();
    atomic_init(&gemm->refs, 1);
    gemm->device = device;
    const pfat_status status = open_module(gemm, chosen.flags & PFAT_GEMM_FORCE_JIT);
    if (status != PFAT_OK) {
        pfat_gemm_release(gemm);
        return pf_fail(status, "loading the GEMM's kernels: %s", pfat_last_error());
    }
    *out_gemm = gemm;
    return PFAT_OK;
}

void pfat_gemm_retain(pfat_gemm *gemm) {
    if (gemm)
        pf_retain(&gemm->refs);
}

void pfat_gemm_release(pfat_gemm *gemm) {
    if (!gemm || !pf_release(&gemm->refs))
        return;
    for (size_t i = 0; i < pf_gemm_kernels_count; i++)
        pfat_kernel_release(gemm->products[i]);
    pfat_kernel_release(gemm->pack);
    pfat_kernel_release(gemm->column_sums);
    pfat_module_release(gemm->module);
    free(gemm);
}

/* Threads that race here each look the kernel up; the module loads its unit once, and one handle is kept. */
static pfat_status load(pfat_gemm *gemm, kernel_slot *slot, const char *name, pfat_kernel **out_kernel) {
    *out_kernel = atomic_load_explicit(slot, memory_order_acquire);
    if (*out_kernel)
        return PFAT_OK;
    pfat_kernel *found = NULL;
    PF_TRY(pfat_module_unit_kernel(gemm->module, name, name, &found));
    if (atomic_compare_exchange_strong(slot, out_kernel, found))
        *out_kernel = found;
    else
        pfat_kernel_release(found);
    return PFAT_OK;
}

static pfat_status load_product(pfat_gemm *gemm, const pf_gemm_kernel *kernel, pfat_kernel **out_kernel) {
    return load(gemm, &gemm->products[pf_gemm_kernel_index(kernel)], kernel->name, out_kernel);
}

static pfat_status load_route(pfat_gemm *gemm, const pf_gemm_route *route, pf_gemm_loaded *out_kernels) {
    *out_kernels = (pf_gemm_loaded){0};
    if (route->workspace_size)
        PF_TRY(load(gemm, &gemm->pack, "pack", &out_kernels->pack));
    if (route->tail_kernel)
        PF_TRY(load_product(gemm, route->tail_kernel, &out_kernels->tail));
    return load_product(gemm, route->kernel, &out_kernels->product);
}

static pfat_status prepare_product(pfat_gemm *gemm, const pfat_gemm_desc *desc, const pf_gemm_args *args,
                                   pfat_gemm_plan *plan) {
    pf_gemm_route route;
    pf_gemm_loaded kernels;
    PF_TRY(pf_gemm_find_route(&gemm->machine, args, desc->kernel, true, &route));
    PF_TRY(load_route(gemm, &route, &kernels));
    plan->workspace_size = route.workspace_size;
    plan->kernel = route.kernel->name;
    plan->unit = gemm->units[pf_gemm_kernel_index(route.kernel)];
    plan->k_splits = (uint64_t)route.hopper.k_splits;

    if (pf_gemm_find_route(&gemm->machine, args, desc->kernel, false, &route) != PFAT_OK)
        return PFAT_OK;
    plan->kernel_without_workspace = route.kernel->name;
    return desc->workspace ? PFAT_OK : load_route(gemm, &route, &kernels);
}

pfat_status pfat_gemm_prepare(pfat_gemm *gemm, const pfat_gemm_desc *desc, pfat_gemm_plan *out_plan) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(desc);
    pfat_gemm_desc product;
    pf_gemm_args args;
    PF_TRY(PF_READ_SIZED(&product, desc));
    PF_TRY(pf_gemm_make_args(&product, &args));
    pfat_gemm_plan plan = {
        .kernel = "none", .kernel_without_workspace = "none", .module = gemm->module, .unit = PFAT_NO_INDEX};
    if (args.m && args.n)
        PF_TRY(prepare_product(gemm, &product, &args, &plan));
    return out_plan ? PF_WRITE_SIZED(out_plan, &plan) : PFAT_OK;
}

static pfat_status check_stream(const pfat_gemm *gemm, const pfat_stream *stream) {
    if (pfat_stream_device(stream) != gemm->device)
        return pf_fail(
            PFAT_ERROR_INVALID_ARGUMENT,
            "GEMM: the stream is of another device than the handle; make a handle for each device");
    return PFAT_OK;
}

pfat_status pfat_gemm_i8(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_desc *desc) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(stream);
    PF_REQUIRE(desc);
    pfat_gemm_desc product;
    pf_gemm_args args;
    PF_TRY(check_stream(gemm, stream));
    PF_TRY(PF_READ_SIZED(&product, desc));
    PF_TRY(pf_gemm_make_args(&product, &args));
    if (!args.m || !args.n)
        return PFAT_OK;
    PF_TRY(pf_gemm_require_addresses(&args));

    pf_gemm_route route;
    PF_TRY(pf_gemm_recall_route(&gemm->machine, &args, product.kernel, product.workspace != 0, &route));
    if (product.workspace_size < route.workspace_size)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                       "GEMM: workspace_size is %" PRIu64 ", and this product needs %" PRIu64
                       " bytes; ask pfat_gemm_prepare with the same addresses",
                       product.workspace_size, route.workspace_size);
    pf_gemm_loaded kernels;
    PF_TRY(load_route(gemm, &route, &kernels));
    const bool overlap =
        !(product.flags & PFAT_GEMM_NO_OVERLAP) && pfat_device_can(gemm->device, PFAT_CAN_EARLY_LAUNCH);
    return pf_gemm_enqueue(stream, &gemm->machine, &route, &kernels, &args, product.workspace, overlap);
}

pfat_status pfat_gemm_column_sums(pfat_gemm *gemm, pfat_stream *stream, const pfat_gemm_desc *desc) {
    PF_REQUIRE(gemm);
    PF_REQUIRE(stream);
    PF_REQUIRE(desc);
    pfat_gemm_desc given;
    PF_TRY(check_stream(gemm, stream));
    PF_TRY(PF_READ_SIZED(&given, desc));
    const pfat_gemm_desc b_only = {.n = given.n,
                                   .k = given.k,
                                   .b = given.b,
                                   .ldb = given.ldb,
                                   .b_layout = given.b_layout,
                                   .colsum = given.colsum};
    pf_gemm_args args;
    PF_TRY(pf_gemm_make_args(&b_only, &args));
    args.colsum = given.colsum;
    if (!args.n)
        return PFAT_OK;
    if (!args.colsum || (args.k && !args.b))
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "GEMM: %s is 0; give its address in device memory",
                       args.colsum ? "b" : "colsum");
    pfat_kernel *kernel = NULL;
    PF_TRY(load(gemm, &gemm->column_sums, "column_sums", &kernel));
    return pf_gemm_enqueue_column_sums(stream, kernel, &args);
}

size_t pfat_gemm_kernel_count(const pfat_gemm *gemm) {
    return gemm ? (size_t)__builtin_popcountll(gemm->machine.kernels) : 0;
}

pfat_status pfat_gemm_kernel_at(const pfat_gemm *gemm, size_t index, pfat_gemm_kernel_info *out_info) {
    PF_REQUIRE(gemm);
    size_t seen = 0;
    for (size_t i = 0; i < pf_gemm_kernels_count; i++) {
        const pf_gemm_kernel *kernel = &pf_gemm_kernels[i];
        if (!pf_gemm_machine_has(&gemm->machine, kernel) || seen++ != index)
            continue;
        const pfat_gemm_kernel_info info = {.name = kernel->name,
                                            .instruction = kernel->family->instruction,
                                            .tile_m = (uint32_t)kernel->tile_m,
                                            .tile_n = (uint32_t)kernel->tile_n};
        return PF_WRITE_SIZED(out_info, &info);
    }
    return pf_fail(PFAT_ERROR_NOT_FOUND, "pfat_gemm_kernel_at: index %zu is past this device's %zu kernels",
                   index, seen);
}
