#include "kernels/host/handle.h"

#include "common/error.h"
#include "common/sized.h"
#include "kernels/host/route_memo.h"
#include "pf_gemm_fatbin.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const void *pfat_gemm_fatbin(size_t *out_size) {
    if (out_size)
        *out_size = pf_gemm_fatbin_size;
    return pf_gemm_fatbin;
}

static pfat_status list_kernels(pfat_gemm *gemm) {
    const size_t units = pfat_fatbin_unit_count(pfat_module_fatbin(gemm->module));
    for (size_t unit = 0; unit < units; unit++) {
        pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
        PF_TRY(pfat_module_report(gemm->module, unit, &report));
        const pf_gemm_kernel *kernel = pf_gemm_find_kernel(report.unit);
        if (!kernel || report.state == PFAT_UNIT_NO_IMAGE ||
            !pfat_device_can(gemm->device, kernel->family->capabilities) ||
            pf_gemm_ring_bytes(kernel) > gemm->machine.shared_bytes)
            continue;
        gemm->machine.kernels |= pf_gemm_kernel_bit(kernel);
        gemm->units[kernel - pf_gemm_kernels] = unit;
    }
    return PFAT_OK;
}

static pfat_status open_module(pfat_gemm *gemm, bool force_jit) {
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    PF_TRY(pfat_device_get_info(gemm->device, &info));
    gemm->machine = (pf_gemm_machine){.rates = &pf_gemm_fitted_rates,
                                      .compute_units = info.compute_units ? (int32_t)info.compute_units : 1,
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
        pfat_kernel_release(gemm->products[i].kernel);
    for (size_t i = 0; i < PF_GEMM_PASS_COUNT; i++)
        pfat_kernel_release(gemm->passes[i].kernel);
    pfat_module_release(gemm->module);
    free(gemm);
}

/* A kernel waits for its predecessor itself only if it was compiled for a GPU that overlaps kernels. A cubin
 * for such a GPU was; PTX may be for an older one. */
static pfat_status find_launch_flags(const pfat_gemm *gemm, const pfat_kernel *kernel, uint64_t *out_flags) {
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    PF_TRY(pfat_kernel_get_info(kernel, &info));
    PF_TRY(pfat_module_report(gemm->module, info.unit, &report));
    const bool waits =
        report.kind == PFAT_IMAGE_CUBIN && pfat_device_can(gemm->device, PFAT_CAN_EARLY_LAUNCH);
    *out_flags = waits ? PFAT_LAUNCH_EARLY : 0;
    return PFAT_OK;
}

/* Threads that race here each look the kernel up; the module loads its unit once, and one handle is kept. */
static pfat_status load(pfat_gemm *gemm, pf_gemm_slot *slot, const char *name) {
    if (slot->kernel)
        return PFAT_OK;
    pfat_kernel *found = NULL;
    pfat_kernel *none = NULL;
    uint64_t flags = 0;
    PF_TRY(pfat_module_unit_kernel(gemm->module, name, name, &found));
    const pfat_status status = find_launch_flags(gemm, found, &flags);
    if (status == PFAT_OK)
        slot->launch_flags = flags;
    if (status != PFAT_OK || !atomic_compare_exchange_strong(&slot->kernel, &none, found))
        pfat_kernel_release(found);
    return status;
}

pfat_status pf_gemm_load_pass(pfat_gemm *gemm, pf_gemm_pass pass) {
    static const char *const names[PF_GEMM_PASS_COUNT] = {"column_sums", "pack",   "pack_int4",
                                                          "quantize",    "reduce", "unpack_int4"};
    return load(gemm, &gemm->passes[pass], names[pass]);
}

static pfat_status load_passes(pfat_gemm *gemm, const pf_gemm_route *route) {
    const bool needed[PF_GEMM_PASS_COUNT] = {[PF_GEMM_PACK] = route->passes.packs_a || route->passes.packs_b,
                                             [PF_GEMM_QUANTIZE] = route->passes.quantizes_a,
                                             [PF_GEMM_REDUCE] = route->choice.k_parts > 1,
                                             [PF_GEMM_UNPACK_INT4] = route->passes.unpacks_b};
    for (int pass = 0; pass < PF_GEMM_PASS_COUNT; pass++)
        if (needed[pass])
            PF_TRY(pf_gemm_load_pass(gemm, (pf_gemm_pass)pass));
    return PFAT_OK;
}

pf_gemm_launcher pf_gemm_launcher_of(const pf_gemm_slot *slot, pfat_stream *stream, bool overlap) {
    return (pf_gemm_launcher){
        .stream = stream, .kernel = slot->kernel, .flags = overlap ? slot->launch_flags : 0};
}

pf_gemm_machine pf_gemm_machine_of(const pfat_gemm *gemm) {
    pf_gemm_machine machine = gemm->machine;
    machine.kernels &= ~gemm->refused_kernels;
    machine.resident_clusters = gemm->resident_clusters;
    return machine;
}

/* A cluster cannot span the chip's groups of SMs, and their sizes differ from one chip to the next. The
 * device answers only for a loaded kernel. */
static pfat_status ask_residency(pfat_gemm *gemm, const pf_gemm_kernel *kernel, pf_gemm_machine *machine) {
    uint64_t counts = 0;
    for (uint32_t size = 1; size <= PF_GEMM_LARGEST_CLUSTER; size++) {
        const pfat_launch_config config = {.struct_size = sizeof config,
                                           .block = {(uint32_t)kernel->threads},
                                           .cluster = {size},
                                           .shared_bytes =
                                               (uint32_t)machine->shared_bytes / 2 + 1024}; /* one to an SM */
        uint32_t blocks = 0;
        PF_TRY(pfat_kernel_occupancy(gemm->products[kernel - pf_gemm_kernels].kernel, &config, &blocks));
        counts |= (uint64_t)(blocks / size < UINT8_MAX ? blocks / size : UINT8_MAX) << 8 * (size - 1);
    }
    gemm->resident_clusters = machine->resident_clusters = counts;
    return PFAT_OK;
}

/* On failure, *out_failed is the kernel to blame, if one is. */
static pfat_status try_route(pfat_gemm *gemm, const pf_gemm_args *args, const char *forced,
                             pf_gemm_scratch scratch, pf_gemm_machine *machine, pf_gemm_route *route,
                             const pf_gemm_kernel **out_failed) {
    *out_failed = NULL;
    PF_TRY(pf_gemm_recall_route(machine, args, forced, scratch, route));
    const pf_gemm_kernel *kernels[] = {route->kernel, route->tail_kernel};
    for (size_t i = 0; i < (route->tail_kernel ? 2U : 1U); i++) {
        *out_failed = kernels[i];
        PF_TRY(load(gemm, &gemm->products[kernels[i] - pf_gemm_kernels], kernels[i]->name));
        *out_failed = NULL;
    }
    if (!machine->resident_clusters && (route->kernel->family->capabilities & PFAT_CAN_CLUSTERS)) {
        PF_TRY(ask_residency(gemm, route->kernel, machine));
        if (machine->resident_clusters)
            return try_route(gemm, args, forced, scratch, machine, route, out_failed);
    }
    return load_passes(gemm, route);
}

/* Whether a failure may be the kernel's own, and not one that any other would meet. */
static bool is_refusal(pfat_status status) {
    return status == PFAT_ERROR_IMAGE_REJECTED || status == PFAT_ERROR_COMPILE ||
           status == PFAT_ERROR_NO_IMAGE || status == PFAT_ERROR_DRIVER || status == PFAT_ERROR_UNSUPPORTED ||
           status == PFAT_ERROR_CORRUPT;
}

pfat_status pf_gemm_load_route(pfat_gemm *gemm, const pf_gemm_args *args, const char *forced,
                               pf_gemm_scratch scratch, pf_gemm_machine *out_machine,
                               pf_gemm_route *out_route) {
    const pf_gemm_kernel *failed = NULL;
    *out_machine = pf_gemm_machine_of(gemm);
    if (forced)
        out_machine->kernels = gemm->machine.kernels;
    const pfat_status first = try_route(gemm, args, forced, scratch, out_machine, out_route, &failed);
    if (!failed || forced || !is_refusal(first))
        return first;

    char message[PF_MESSAGE_SIZE];
    (void)snprintf(message, sizeof message, "%s", pfat_last_error());
    pfat_status status = first;
    while (failed && is_refusal(status)) {
        out_machine->kernels &= ~pf_gemm_kernel_bit(failed);
        status = try_route(gemm, args, NULL, scratch, out_machine, out_route, &failed);
    }
    if (status != PFAT_OK)
        return pf_fail(first, "%s", message);
    /* Only a kernel that another has replaced is given up, so a call that fails is tried afresh. */
    gemm->refused_kernels |= gemm->machine.kernels & ~out_machine->kernels;
    return PFAT_OK;
}

pfat_status pf_gemm_check_stream(const pfat_gemm *gemm, const pfat_stream *stream) {
    if (pfat_stream_device(stream) != gemm->device)
        return pf_fail(
            PFAT_ERROR_INVALID_ARGUMENT,
            "GEMM: the stream is of another device than the handle; make a handle for each device");
    return PFAT_OK;
}

/* Variants for floats or 4 bits cannot run an ordinary product. Forcing their base reaches them. */
static bool is_listed(const pfat_gemm *gemm, const pf_gemm_kernel *kernel) {
    return (gemm->machine.kernels & pf_gemm_kernel_bit(kernel)) && !kernel->quantizes && !kernel->int4;
}

size_t pfat_gemm_kernel_count(const pfat_gemm *gemm) {
    size_t count = 0;
    for (size_t i = 0; gemm && i < pf_gemm_kernels_count; i++)
        count += is_listed(gemm, &pf_gemm_kernels[i]);
    return count;
}

pfat_status pfat_gemm_kernel_at(const pfat_gemm *gemm, size_t index, pfat_gemm_kernel_info *out_info) {
    PF_REQUIRE(gemm);
    size_t seen = 0;
    for (size_t i = 0; i < pf_gemm_kernels_count; i++) {
        const pf_gemm_kernel *kernel = &pf_gemm_kernels[i];
        if (!is_listed(gemm, kernel) || seen++ != index)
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
