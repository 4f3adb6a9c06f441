#include "kernels/host/table.h"

#include "common/util.h"

#include <string.h>

static const pf_gemm_family wgmma = {"wgmma", .is_hopper = true};
static const pf_gemm_family mma_async = {"mma.sync", .reads_unaligned = true};
static const pf_gemm_family mma_turing = {"mma.sync", .reads_unaligned = true};
static const pf_gemm_family mfma = {.instruction = "mfma"};
static const pf_gemm_family wmma = {.instruction = "wmma"};
static const pf_gemm_family dp4a = {"dp4a", .reads_unaligned = true, .reads_kn = true};

/* Each row must agree with its unit in a units.cmake. */
const pf_gemm_kernel pf_gemm_kernels[] = {
    {"wgmma_128x256", &wgmma, 128, 256, .threads = 384, .held_chunks = 5},
    {"wgmma_128x224", &wgmma, 128, 224, .threads = 384, .held_chunks = 5},
    {"wgmma_128x192", &wgmma, 128, 192, .threads = 384, .held_chunks = 5},
    {"wgmma_128x160", &wgmma, 128, 160, .threads = 384, .held_chunks = 5},
    {"wgmma_128x128", &wgmma, 128, 128, .threads = 384, .held_chunks = 3},
    {"wgmma_128x96", &wgmma, 128, 96, .threads = 384, .held_chunks = 3},
    {"wgmma_128x64", &wgmma, 128, 64, .threads = 320},
    {"wgmma_64x128", &wgmma, 64, 128, .threads = 192},
    {"wgmma_64x96", &wgmma, 64, 96, .threads = 192},
    {"wgmma_64x64", &wgmma, 64, 64, .threads = 192},
    {"wgmma_16x64_swapped", &wgmma, 16, 64, .threads = 192, .swapped = true},
    {"mma_async_128x128", &mma_async, 128, 128, .threads = 128},
    {"mma_async_32x64", &mma_async, 32, 64, .threads = 128},
    {"mma_turing_128x128", &mma_turing, 128, 128, .threads = 128},
    {"mma_turing_32x64", &mma_turing, 32, 64, .threads = 128},
    {"mfma_128x128", &mfma, 128, 128, .threads = 256},
    {"mfma_32x64", &mfma, 32, 64, .threads = 256},
    {"wmma_128x128", &wmma, 128, 128, .threads = 128},
    {"wmma_32x64", &wmma, 32, 64, .threads = 128},
    {"dp4a_128x128", &dp4a, 128, 128, .threads = 256},
    {"dp4a_64x64", &dp4a, 64, 64, .threads = 256},
};

const size_t pf_gemm_kernels_count = PF_COUNT(pf_gemm_kernels);
_Static_assert(PF_COUNT(pf_gemm_kernels) <= PF_GEMM_MAX_KERNELS, "a set of kernels is a uint64_t");

const pf_gemm_kernel *pf_gemm_find_kernel(const char *name) {
    for (size_t i = 0; i < pf_gemm_kernels_count; i++)
        if (strcmp(pf_gemm_kernels[i].name, name) == 0)
            return &pf_gemm_kernels[i];
    return NULL;
}
