/* The warpgroup matrix instruction: sums[64 x Width] (+)= rows[64 x 32] * columns[Width x 32]^T, both from
 * shared memory. Thread t holds sums[i] of row 16 * (t / 32) + t % 32 / 4 + 8 * (i / 2 % 2) and column
 * 8 * (i / 4) + 2 * (t % 4) + i % 2. */
#ifndef PF_GEMM_WGMMA_H
#define PF_GEMM_WGMMA_H

#include <stdint.h>

/* Describes rows of 128 bytes under TMA's 128-byte swizzle, starting at a shared address. */
__device__ __forceinline__ uint64_t wgmma_operand(uint32_t address) {
    constexpr uint64_t swizzle_128 = 1ULL << 62;
    constexpr uint64_t eight_row_stride = (8ULL * 128 / 16) << 32;
    return swizzle_128 | eight_row_stride | ((address & 0x3ffff) >> 4);
}

__device__ __forceinline__ void wgmma_begin() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int StillRunning> __device__ __forceinline__ void wgmma_wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(StillRunning) : "memory");
}

/* Keeps the compiler from reading the sums before the wait that precedes this. */
template <int Count> __device__ __forceinline__ void wgmma_settle(int32_t (&sums)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; i++)
        asm volatile("" : "+r"(sums[i])::"memory");
}

/* Each width needs its registers spelled out. The three inputs are passed as read-write operands because
 * that numbers them first, which lets every list extend the one before. */
// clang-format off
#define WGMMA_8(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3]), \
                   "+r"(sums[i + 4]), "+r"(sums[i + 5]), "+r"(sums[i + 6]), "+r"(sums[i + 7])
#define WGMMA_TEXT_16 "%3,%4,%5,%6,%7,%8,%9,%10"
#define WGMMA_TEXT_32 WGMMA_TEXT_16 ",%11,%12,%13,%14,%15,%16,%17,%18"
#define WGMMA_TEXT_64 WGMMA_TEXT_32 ",%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34"
#define WGMMA_TEXT_96 WGMMA_TEXT_64 ",%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50"
#define WGMMA_TEXT_128 WGMMA_TEXT_96 ",%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65,%66"
#define WGMMA_TEXT_160 WGMMA_TEXT_128 ",%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,%82"
#define WGMMA_TEXT_192 WGMMA_TEXT_160 ",%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97,%98"
#define WGMMA_TEXT_224 WGMMA_TEXT_192 ",%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113,%114"
#define WGMMA_TEXT_256 WGMMA_TEXT_224 ",%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127,%128,%129,%130"
#define WGMMA_SUMS_16 WGMMA_8(0)
#define WGMMA_SUMS_32 WGMMA_SUMS_16, WGMMA_8(8)
#define WGMMA_SUMS_64 WGMMA_SUMS_32, WGMMA_8(16), WGMMA_8(24)
#define WGMMA_SUMS_96 WGMMA_SUMS_64, WGMMA_8(32), WGMMA_8(40)
#define WGMMA_SUMS_128 WGMMA_SUMS_96, WGMMA_8(48), WGMMA_8(56)
#define WGMMA_SUMS_160 WGMMA_SUMS_128, WGMMA_8(64), WGMMA_8(72)
#define WGMMA_SUMS_192 WGMMA_SUMS_160, WGMMA_8(80), WGMMA_8(88)
#define WGMMA_SUMS_224 WGMMA_SUMS_192, WGMMA_8(96), WGMMA_8(104)
#define WGMMA_SUMS_256 WGMMA_SUMS_224, WGMMA_8(112), WGMMA_8(120)

#define WGMMA_DEFINE(width)                                                                            \
    __device__ __forceinline__ void wgmma(int32_t (&sums)[width / 2], uint64_t rows, uint64_t columns, \
                                          uint32_t accumulate) {                                       \
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0;"                                           \
                     "wgmma.mma_async.sync.aligned.m64n" #width "k32.s32.s8.s8 "                       \
                     "{" WGMMA_TEXT_##width "}, %0, %1, p; }"                                          \
                     : "+l"(rows), "+l"(columns), "+r"(accumulate), WGMMA_SUMS_##width);               \
    }
WGMMA_DEFINE(16)
WGMMA_DEFINE(32)
WGMMA_DEFINE(64)
WGMMA_DEFINE(96)
WGMMA_DEFINE(128)
WGMMA_DEFINE(160)
WGMMA_DEFINE(192)
WGMMA_DEFINE(224)
WGMMA_DEFINE(256)

/* The same with the rows in registers, laid out as for mma.sync. They must not change until the instruction ends. */
#define WGMMA_DEFINE_HELD(width, rows_text)                                                            \
    __device__ __forceinline__ void wgmma(int32_t (&sums)[width / 2], const int (&rows)[4],            \
                                          uint64_t columns, uint32_t accumulate) {                     \
        uint64_t unused = 0;                                                                           \
        asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0;"                                           \
                     "wgmma.mma_async.sync.aligned.m64n" #width "k32.s32.s8.s8 "                       \
                     "{" WGMMA_TEXT_##width "}, {" rows_text "}, %1, p; }"                             \
                     : "+l"(unused), "+l"(columns), "+r"(accumulate), WGMMA_SUMS_##width               \
                     : "r"(rows[0]), "r"(rows[1]), "r"(rows[2]), "r"(rows[3]));                        \
    }
WGMMA_DEFINE_HELD(16, "%11,%12,%13,%14")
WGMMA_DEFINE_HELD(64, "%35,%36,%37,%38")
// clang-format on

#endif
