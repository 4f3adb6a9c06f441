/* The contract between a host image and the cpu driver. Stored images depend on every number and layout here,
 * so a change needs a new PF_HOST_VERSION. docs/format.md describes the file. */
#ifndef POLYFAT_COMMON_HOST_ABI_H
#define POLYFAT_COMMON_HOST_ABI_H

#include <stdint.h>

enum {
    /* The ELF header's e_flags is PF_HOST_MARK | PF_HOST_VERSION. Other files have zero there. */
    PF_HOST_MARK = 0x50464800,
    PF_HOST_VERSION_BITS = 0xff,
    PF_HOST_VERSION = 1,

    PF_HOST_WARP_SIZE = 32,
    PF_HOST_MAX_THREADS = 1024,
    PF_HOST_MAX_SHARED_BYTES = 256 * 1024,
    PF_HOST_MAX_PRIVATE_BYTES = 512 * 1024, /* of one thread */
    PF_HOST_MAX_PARAM_BYTES = 32 * 1024,
    PF_HOST_ALIGNMENT = 1024,      /* of shared memory and frames */
    PF_HOST_PARAM_ALIGNMENT = 128, /* of the parameters' buffer */
    PF_HOST_STACK_BYTES = 16 << 20 /* of a worker; a kernel's own frame takes at most half */
};

/* ---- The table, at the file's entry address. Each int64_t is a distance from the table's start. ---- */

enum {
    PF_HOST_IMAGE_DEBUG = 1 << 0 /* it has debug information */
};

typedef struct pf_host_table {
    char target[32];
    uint32_t size; /* with the records and names that follow */
    uint32_t flags;
    uint32_t kernel_count;   /* pf_host_kernel records follow, */
    uint32_t variable_count; /* and then pf_host_variable records */
} pf_host_table;

enum {
    /* The loop form is right only if the block's x size is a multiple of the warp size. */
    PF_HOST_KERNEL_WHOLE_WARPS = 1 << 0
};

typedef struct pf_host_kernel {
    int64_t name;
    int64_t params;    /* pf_host_param records */
    int64_t loops;     /* a pf_host_loop_form, or zero */
    int64_t resumable; /* a pf_host_resumable_form, or zero */
    uint32_t param_count;
    uint32_t param_bytes;
    uint32_t shared_bytes;
    uint32_t private_bytes;
    uint32_t max_threads; /* zero: not declared */
    uint32_t flags;
} pf_host_kernel;

typedef struct pf_host_param {
    uint32_t offset;
    uint32_t size;
    uint32_t is_pointer;
    uint32_t reserved;
} pf_host_param;

typedef struct pf_host_variable {
    int64_t name;
    int64_t address;
    uint64_t size;
} pf_host_variable;

/* ---- Running ---- */

typedef struct pf_host_block {
    const void *params;
    void *shared; /* the resumable form's __shared__ variables; the loop form has them on its stack */
    void *dynamic_shared;
    uint32_t dynamic_shared_bytes;
    uint32_t index[3];
    uint32_t size[3];
    uint32_t grid_size[3];
} pf_host_block;

/* Why a resumable thread has stopped. */
typedef enum pf_host_wait {
    PF_HOST_RETURNED = 0,
    PF_HOST_BARRIER = 1,      /* the result counts the threads whose value is not zero */
    PF_HOST_GRID_BARRIER = 2, /* of every block */
    PF_HOST_WARP_BARRIER = 3, /* this and the next two wait for the live lanes of `mask` */
    PF_HOST_SHUFFLE = 4,      /* the result is the value of the lane `operand` */
    PF_HOST_BALLOT = 5,       /* the result has the lanes whose value is not zero */
    PF_HOST_CONVERGE = 6,     /* the result has the lanes that are at the same place, `operand` */
    PF_HOST_YIELD = 7 /* a value that is not zero: only another thread of the block can end this loop */
} pf_host_wait;

typedef struct pf_host_thread {
    const pf_host_block *block;
    uint32_t index[4]; /* x, y, z, and the place in the block */
    uint32_t wait;     /* a pf_host_wait */
    uint32_t mask;
    uint32_t value;
    uint32_t operand;
    uint32_t result; /* set by the driver before it resumes the thread */
    uint32_t reserved;
} pf_host_thread;

/* Runs every thread of a block to its end. */
typedef void pf_host_loop_form(const pf_host_block *block);

/* The start of a coroutine's frame. */
typedef struct pf_host_frame {
    void (*resume)(struct pf_host_frame *frame);
} pf_host_frame;

/* Runs one thread until it first waits or returns. Its frame comes from polyfat_push_frame. */
typedef pf_host_frame *pf_host_resumable_form(const void *params, pf_host_thread *thread);

/* All that an image may import: X(symbol, the driver's function). */
#define PF_HOST_IMPORTS(X)                                                                                   \
    X(polyfat_push_frame, pf_cpu_push_frame)                                                                 \
    X(polyfat_pop_frame, pf_cpu_pop_frame)                                                                   \
    X(polyfat_print, pf_cpu_print)                                                                           \
    X(polyfat_assert, pf_cpu_assert)                                                                         \
    X(polyfat_trap, pf_cpu_trap)                                                                             \
    X(polyfat_clock, pf_now_ns)                                                                              \
    X(__extendhfsf2, pf_cpu_half_to_float)                                                                   \
    X(__truncsfhf2, pf_cpu_float_to_half)                                                                    \
    X(__truncdfhf2, pf_cpu_double_to_half)                                                                   \
    X(__truncsfbf2, pf_cpu_float_to_bfloat)                                                                  \
    X(__truncdfbf2, pf_cpu_double_to_bfloat)                                                                 \
    X(malloc, malloc)                                                                                        \
    X(free, free)                                                                                            \
    X(memcpy, memcpy)                                                                                        \
    X(memmove, memmove)                                                                                      \
    X(memset, memset)                                                                                        \
    PF_HOST_MATH_IMPORTS(X, )                                                                                \
    PF_HOST_MATH_IMPORTS(X, f)

/* What LLVM calls where the processor has no instruction. Each has one right result. */
#define PF_HOST_MATH_IMPORTS(X, f)                                                                           \
    X(ceil##f, ceil##f)                                                                                      \
    X(floor##f, floor##f)                                                                                    \
    X(fma##f, fma##f)                                                                                        \
    X(fmax##f, fmax##f)                                                                                      \
    X(fmin##f, fmin##f)                                                                                      \
    X(fmod##f, fmod##f)                                                                                      \
    X(frexp##f, frexp##f)                                                                                    \
    X(ldexp##f, ldexp##f)                                                                                    \
    X(llround##f, llround##f)                                                                                \
    X(lround##f, lround##f)                                                                                  \
    X(nearbyint##f, nearbyint##f)                                                                            \
    X(rint##f, rint##f)                                                                                      \
    X(round##f, round##f)                                                                                    \
    X(roundeven##f, roundeven##f)                                                                            \
    X(trunc##f, trunc##f)

#endif
