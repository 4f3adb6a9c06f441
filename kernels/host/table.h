/* The kernels that the fatbin may hold. Each is the only kernel of a unit of the same name. */
#ifndef PF_GEMM_TABLE_H
#define PF_GEMM_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Kernels that multiply with one instruction, and differ only in their tile. */
typedef struct pf_gemm_family {
    const char *instruction;
    bool reads_unaligned; /* rows that are not aligned to 16 bytes */
    bool reads_kn;        /* B stored K x N; such a family gains nothing from repacking */
    bool is_hopper;       /* launched as hopper.h says, not as kernels/common/args.h does */
} pf_gemm_family;

typedef struct pf_gemm_kernel {
    const char *name;
    const pf_gemm_family *family;
    int32_t tile_m, tile_n;
    int32_t threads;
    int32_t held_chunks; /* Hopper: GEMM_HELD */
    bool swapped;        /* Hopper: GEMM_SWAPPED */
} pf_gemm_kernel;

/* Sets of kernels are bits of a uint64_t. */
enum {
    PF_GEMM_MAX_KERNELS = 64
};

/* Grouped by family, fastest first. */
extern const pf_gemm_kernel pf_gemm_kernels[];
extern const size_t pf_gemm_kernels_count;

/* NULL if there is none of that name. */
const pf_gemm_kernel *pf_gemm_find_kernel(const char *name);

static inline size_t pf_gemm_kernel_index(const pf_gemm_kernel *kernel) {
    return (size_t)(kernel - pf_gemm_kernels);
}

/* What choosing a kernel needs to know of a device. */
typedef struct pf_gemm_machine {
    uint64_t kernels; /* those with an image for it */
    int32_t compute_units;
    int32_t shared_bytes; /* the most that a block can have */
} pf_gemm_machine;

static inline bool pf_gemm_machine_has(const pf_gemm_machine *machine, const pf_gemm_kernel *kernel) {
    return machine->kernels >> pf_gemm_kernel_index(kernel) & 1;
}

static inline int64_t pf_gemm_cover(int64_t length, int64_t piece) {
    return (length + piece - 1) / piece;
}

#endif
