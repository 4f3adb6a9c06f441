/* Sugar over pfat_launch. polyfat.h includes it.
 *
 *     PFAT_LAUNCH(kernel, stream, config, arguments...)
 *
 * evaluates each argument once and passes it with the size of its own type, so 2.0 for a float is an error at
 * launch, not a wrong result. In C it takes up to 32 arguments, and a compound literal needs parentheses.
 */
#ifndef POLYFAT_LAUNCH_H
#define POLYFAT_LAUNCH_H

#include <polyfat.h>

/* A one-dimensional launch with at least `threads` threads, in blocks of `block`. */
static inline pfat_launch_config pfat_cover(uint64_t threads, uint32_t block) {
    /* A block of zero, or a grid past 32 bits, gives a shape that the launch refuses. */
    const uint64_t blocks = block ? threads / block + (threads % block != 0) : 1;
    const uint32_t grid = blocks < UINT32_MAX ? (uint32_t)blocks : UINT32_MAX;
    const pfat_launch_config config = {sizeof config, {grid, 1, 1}, {block, 1, 1}, {0, 0, 0}, 0, 0};
    return config;
}

#ifdef __cplusplus

template <typename... Args>
inline pfat_status pfat_launch_values_(pfat_kernel *kernel, pfat_stream *stream,
                                       const pfat_launch_config &config, const Args &...values) {
    const pfat_arg args[] = {{&values, sizeof values}..., {nullptr, 0}};
    return pfat_launch(kernel, stream, &config, args, sizeof...(values));
}

#define PFAT_LAUNCH(...) ::pfat_launch_values_(__VA_ARGS__)

#else

/* A pfat_arg for any expression, valid to the end of the enclosing block. */
#define PFAT_ARG(x) {(const __typeof__((void)0, (x))[1]){x}, sizeof(__typeof__((void)0, (x)))}

#define PFAT_LAUNCH(kernel, stream, ...)                                                                     \
    PFAT_LAUNCH_N_(kernel, stream, PFAT_COUNT_(__VA_ARGS__), __VA_ARGS__, 0)

#define PFAT_LAUNCH_N_(...) PFAT_LAUNCH_WITH_(__VA_ARGS__)
#define PFAT_LAUNCH_WITH_(kernel, stream, n, config, ...)                                                    \
    pfat_launch(kernel, stream, (const pfat_launch_config[1]){config},                                       \
                (const pfat_arg[]){PFAT_ARGS_##n##_(__VA_ARGS__)}, n)
#define PFAT_COUNT_(...)                                                                                     \
    PFAT_PICK_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13,  \
               12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0)
#define PFAT_PICK_(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, \
                   a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, n, ...)                  \
    n
#define PFAT_ARGS_0_(...) {NULL, 0}
#define PFAT_ARGS_1_(x, ...) PFAT_ARG(x), PFAT_ARGS_0_(__VA_ARGS__)
#define PFAT_ARGS_2_(x, ...) PFAT_ARG(x), PFAT_ARGS_1_(__VA_ARGS__)
#define PFAT_ARGS_3_(x, ...) PFAT_ARG(x), PFAT_ARGS_2_(__VA_ARGS__)
#define PFAT_ARGS_4_(x, ...) PFAT_ARG(x), PFAT_ARGS_3_(__VA_ARGS__)
#define PFAT_ARGS_5_(x, ...) PFAT_ARG(x), PFAT_ARGS_4_(__VA_ARGS__)
#define PFAT_ARGS_6_(x, ...) PFAT_ARG(x), PFAT_ARGS_5_(__VA_ARGS__)
#define PFAT_ARGS_7_(x, ...) PFAT_ARG(x), PFAT_ARGS_6_(__VA_ARGS__)
#define PFAT_ARGS_8_(x, ...) PFAT_ARG(x), PFAT_ARGS_7_(__VA_ARGS__)
#define PFAT_ARGS_9_(x, ...) PFAT_ARG(x), PFAT_ARGS_8_(__VA_ARGS__)
#define PFAT_ARGS_10_(x, ...) PFAT_ARG(x), PFAT_ARGS_9_(__VA_ARGS__)
#define PFAT_ARGS_11_(x, ...) PFAT_ARG(x), PFAT_ARGS_10_(__VA_ARGS__)
#define PFAT_ARGS_12_(x, ...) PFAT_ARG(x), PFAT_ARGS_11_(__VA_ARGS__)
#define PFAT_ARGS_13_(x, ...) PFAT_ARG(x), PFAT_ARGS_12_(__VA_ARGS__)
#define PFAT_ARGS_14_(x, ...) PFAT_ARG(x), PFAT_ARGS_13_(__VA_ARGS__)
#define PFAT_ARGS_15_(x, ...) PFAT_ARG(x), PFAT_ARGS_14_(__VA_ARGS__)
#define PFAT_ARGS_16_(x, ...) PFAT_ARG(x), PFAT_ARGS_15_(__VA_ARGS__)
#define PFAT_ARGS_17_(x, ...) PFAT_ARG(x), PFAT_ARGS_16_(__VA_ARGS__)
#define PFAT_ARGS_18_(x, ...) PFAT_ARG(x), PFAT_ARGS_17_(__VA_ARGS__)
#define PFAT_ARGS_19_(x, ...) PFAT_ARG(x), PFAT_ARGS_18_(__VA_ARGS__)
#define PFAT_ARGS_20_(x, ...) PFAT_ARG(x), PFAT_ARGS_19_(__VA_ARGS__)
#define PFAT_ARGS_21_(x, ...) PFAT_ARG(x), PFAT_ARGS_20_(__VA_ARGS__)
#define PFAT_ARGS_22_(x, ...) PFAT_ARG(x), PFAT_ARGS_21_(__VA_ARGS__)
#define PFAT_ARGS_23_(x, ...) PFAT_ARG(x), PFAT_ARGS_22_(__VA_ARGS__)
#define PFAT_ARGS_24_(x, ...) PFAT_ARG(x), PFAT_ARGS_23_(__VA_ARGS__)
#define PFAT_ARGS_25_(x, ...) PFAT_ARG(x), PFAT_ARGS_24_(__VA_ARGS__)
#define PFAT_ARGS_26_(x, ...) PFAT_ARG(x), PFAT_ARGS_25_(__VA_ARGS__)
#define PFAT_ARGS_27_(x, ...) PFAT_ARG(x), PFAT_ARGS_26_(__VA_ARGS__)
#define PFAT_ARGS_28_(x, ...) PFAT_ARG(x), PFAT_ARGS_27_(__VA_ARGS__)
#define PFAT_ARGS_29_(x, ...) PFAT_ARG(x), PFAT_ARGS_28_(__VA_ARGS__)
#define PFAT_ARGS_30_(x, ...) PFAT_ARG(x), PFAT_ARGS_29_(__VA_ARGS__)
#define PFAT_ARGS_31_(x, ...) PFAT_ARG(x), PFAT_ARGS_30_(__VA_ARGS__)
#define PFAT_ARGS_32_(x, ...) PFAT_ARG(x), PFAT_ARGS_31_(__VA_ARGS__)

#endif

#endif
