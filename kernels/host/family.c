#include "kernels/host/family.h"

#include "common/util.h"

#include <string.h>

const pf_gemm_kernel pf_gemm_kernels[] = {
#include "pf_gemm_kernels.inc"
};

const size_t pf_gemm_kernels_count = PF_COUNT(pf_gemm_kernels);
_Static_assert(PF_COUNT(pf_gemm_kernels) <= PF_GEMM_MAX_KERNELS, "a set of kernels is a uint64_t");

const pf_gemm_rates pf_gemm_fitted_rates = {
#define PF_GEMM_RATE(name, value) .name = (value),
#include "kernels/host/rates.def"
#undef PF_GEMM_RATE
};

const pf_gemm_kernel *pf_gemm_find_kernel(const char *name) {
    for (size_t i = 0; i < pf_gemm_kernels_count; i++)
        if (strcmp(pf_gemm_kernels[i].name, name) == 0)
            return &pf_gemm_kernels[i];
    return NULL;
}

pfat_status pf_gemm_launch(const pf_gemm_launcher *launcher, int64_t blocks, int32_t threads,
                           int32_t shared_bytes, const pfat_arg *values, size_t count) {
    pfat_launch_config config = pfat_cover((uint64_t)(blocks * threads), (uint32_t)threads);
    config.shared_bytes = (uint32_t)shared_bytes;
    config.flags = launcher->flags;
    return pfat_launch(launcher->kernel, launcher->stream, &config, values, count);
}

double pf_gemm_storing_us(const pf_gemm_job *job, int64_t tiles) {
    const int32_t m = pf_gemm_typical_m(job->args);
    const int32_t rows = m < job->kernel->tile_m ? m : job->kernel->tile_m;
    return (double)tiles * rows * job->kernel->tile_n *
           (double)pfat_gemm_type_size((pfat_gemm_type)job->args->d_type) /
           job->machine->rates->tiled_store_bytes_per_us;
}
