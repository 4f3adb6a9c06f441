/* The handle: what it knows of its device, and its kernels, each loaded when it is first needed. */
#ifndef PF_GEMM_HANDLE_H
#define PF_GEMM_HANDLE_H

#include "common/util.h"
#include "kernels/host/route.h"

/* The kernels of kernels/passes. */
typedef enum pf_gemm_pass {
    PF_GEMM_COLUMN_SUMS,
    PF_GEMM_PACK,
    PF_GEMM_PACK_INT4,
    PF_GEMM_QUANTIZE,
    PF_GEMM_REDUCE,
    PF_GEMM_UNPACK_INT4,
    PF_GEMM_PASS_COUNT
} pf_gemm_pass;

typedef struct pf_gemm_slot {
    _Atomic(pfat_kernel *) kernel;
    _Atomic uint64_t launch_flags; /* set before the kernel is */
} pf_gemm_slot;

struct pfat_gemm {
    pf_refs refs;
    pfat_device *device; /* kept alive by the module */
    pfat_module *module;
    pf_gemm_machine machine; /* as it was at first; the next two are learnt later */
    _Atomic uint64_t refused_kernels, resident_clusters;
    size_t units[PF_GEMM_MAX_KERNELS];
    pf_gemm_slot products[PF_GEMM_MAX_KERNELS];
    pf_gemm_slot passes[PF_GEMM_PASS_COUNT];
};

/* The device as it is known by now. */
pf_gemm_machine pf_gemm_machine_of(const pfat_gemm *gemm);

/* Finds a route and loads its kernels. Where one that was not forced fails to load, it finds another. */
pfat_status pf_gemm_load_route(pfat_gemm *gemm, const pf_gemm_args *args, const char *forced,
                               pf_gemm_scratch scratch, pf_gemm_machine *out_machine,
                               pf_gemm_route *out_route);

pfat_status pf_gemm_load_pass(pfat_gemm *gemm, pf_gemm_pass pass);

/* For a slot that is loaded. With `overlap` the kernel starts early, if its image waits for its predecessor.
 */
pf_gemm_launcher pf_gemm_launcher_of(const pf_gemm_slot *slot, pfat_stream *stream, bool overlap);

pfat_status pf_gemm_check_stream(const pfat_gemm *gemm, const pfat_stream *stream);

#endif
