/* The product on a CPU. A block is one thread, and makes one tile, whose sums stay in the second cache.
 *
 * For each stretch of K it packs the tile's rows of A, and then one panel of B at a time, which stays in the
 * first cache while the rows pass by. */
#include "../common/locate.h"
#include "output.h"
#include "vectors.h"

#include <utility>

constexpr int STEP_ROWS = REGISTERS == 32 ? 8 : 4; /* by PANEL_VECTORS: the sums that are in registers */
constexpr int PANEL_VECTORS = 2;
constexpr int PANEL_COLUMNS = PANEL_VECTORS * LANES;
constexpr int DEPTH_WORDS = 128;
constexpr int DEPTH = DEPTH_WORDS * WORD_VALUES;
constexpr int TILE_VECTORS = GEMM_TILE_N / LANES;

/* Without a dot product, a multiply and an add cost as much as in floats. Sums of two bytes still fit in 16
 * bits, so one step of Strassen's method is exact, and saves an eighth. */
constexpr bool USES_STRASSEN = WORD_VALUES == 2 && GEMM_TILE_M >= 256;

using tile_row = words[TILE_VECTORS];
using packed_row = words[DEPTH_WORDS / LANES + 1]; /* the spare one has the row's excess from B_OFFSET */
using panel = words[DEPTH_WORDS][PANEL_VECTORS];

/* The rows at `first`, plus `sign` times those that are `second` bytes further on. */
struct operand {
    const int8_t *first;
    int64_t stride;
    int64_t second;
    int16_t sign;

    __device__ __forceinline__ words read(int64_t row, int k, int count) const {
        const int8_t *from = first + row * stride + k;
        if (!USES_STRASSEN || !sign)
            return load_values(from, count);
        return as<words>(as<shorts>(load_values(from)) + as<shorts>(load_values(from + second)) * sign);
    }
};

/* A product is added to the sums at `first`, and `sign` times to those that are `second` vectors further on.
 */
struct destination {
    words *first;
    int second;
    int sign;
};

struct extent {
    int rows, columns, depth;
};

static __device__ void pack_a(const operand a, const extent size, packed_row *__restrict__ to) {
    for (int row = 0; row < (size.rows + STEP_ROWS - 1) / STEP_ROWS * STEP_ROWS; row++) {
        words excess = 0;
        for (int k = 0; k < size.depth; k += VECTOR_VALUES) {
            to[row][k / VECTOR_VALUES] = a.read(min(row, size.rows - 1), k, size.depth - k);
            excess = dot(excess, to[row][k / VECTOR_VALUES], B_OFFSET);
        }
        if (B_OFFSET)
            to[row][DEPTH_WORDS / LANES] = total(excess);
    }
}

/* Swaps the blocks of `Size` words that lie off the diagonal of each square of twice that side. */
template <int Size, int... Lane>
PFAT_DEVICE_INLINE void transpose(words (&square)[LANES], std::integer_sequence<int, Lane...> lanes) {
#pragma unroll
    for (int i = 0; i < LANES; i++) {
        if (i & Size)
            continue;
        const words upper = square[i], lower = square[i + Size];
        square[i] = __builtin_shufflevector(upper, lower, (Lane & Size ? LANES + Lane - Size : Lane)...);
        square[i + Size] =
            __builtin_shufflevector(upper, lower, (Lane & Size ? LANES + Lane : Lane + Size)...);
    }
    if constexpr (Size > 1)
        transpose<Size / 2>(square, lanes);
}

template <bool IsWhole>
PFAT_DEVICE_INLINE void pack_square(const operand &b, const extent &size, int column, int k, words *to) {
    words square[LANES];
    if constexpr (IsWhole) {
#pragma unroll
        for (int i = 0; i < LANES; i++)
            square[i] = b.read(column + i, k, VECTOR_VALUES);
    } else {
#pragma nounroll
        for (int i = 0; i < LANES; i++)
            square[i] = b.read(min(column + i, size.columns - 1), k, size.depth - k);
    }
    transpose<LANES / 2>(square, std::make_integer_sequence<int, LANES>());
#pragma unroll
    for (int i = 0; i < LANES; i++)
        to[i * PANEL_VECTORS] = square[i] ^ B_OFFSET;
}

static __device__ void pack_b(const operand b, const extent size, int first_column, panel &__restrict__ to) {
    for (int v = 0; v < PANEL_VECTORS; v++)
        for (int k = 0, column = first_column + v * LANES; k < size.depth; k += VECTOR_VALUES)
            if (column + LANES <= size.columns && k + VECTOR_VALUES <= size.depth)
                pack_square<true>(b, size, column, k, &to[k / WORD_VALUES][v]);
            else
                pack_square<false>(b, size, column, k, &to[k / WORD_VALUES][v]);
}

/* For B stored K x N. Past the end of K, A is zero. */
static __device__ void pack_b_by_rows(const operand b, const extent size, int first_column,
                                      panel &__restrict__ to) {
    constexpr int bits = 32 / WORD_VALUES;
    for (int k = 0; k < size.depth; k += WORD_VALUES)
        for (int v = 0; v < PANEL_VECTORS; v++) {
            const int column = first_column + v * LANES;
            words word = 0;
#pragma unroll
            for (int i = 0; i < WORD_VALUES; i++) {
                const int8_t *from = b.first + min(k + i, size.depth - 1) * b.stride + column;
                const auto row = load_bytes<vector_of<int8_t, LANES>>(from, size.columns - column);
                word |= (__builtin_convertvector(row, words) & ((1U << bits) - 1)) << (i * bits);
            }
            to[k / WORD_VALUES][v] = word ^ B_OFFSET;
        }
}

PFAT_DEVICE_INLINE void step(const packed_row *a, const panel &b, int depth_words, const destination &to,
                             words *first) {
    words sums[STEP_ROWS][PANEL_VECTORS];
#pragma unroll
    for (int i = 0; i < STEP_ROWS * PANEL_VECTORS; i++)
        sums[i / PANEL_VECTORS][i % PANEL_VECTORS] =
            B_OFFSET ? -a[i / PANEL_VECTORS][DEPTH_WORDS / LANES] : 0;
#pragma nounroll
    for (int64_t w = 0; w < depth_words; w++) {
#pragma unroll
        for (int i = 0; i < STEP_ROWS * PANEL_VECTORS; i++) {
            words &sum = sums[i / PANEL_VECTORS][i % PANEL_VECTORS];
            sum = dot(sum, reinterpret_cast<const uint32_t *>(a[i / PANEL_VECTORS])[w],
                      b[w][i % PANEL_VECTORS]);
        }
    }
    const auto add = [&](words *corner, uint32_t times) __attribute__((always_inline)) {
#pragma unroll
        for (int i = 0; i < STEP_ROWS * PANEL_VECTORS; i++)
            corner[i / PANEL_VECTORS * TILE_VECTORS + i % PANEL_VECTORS] +=
                sums[i / PANEL_VECTORS][i % PANEL_VECTORS] * times;
    };
    add(first, 1);
    if (USES_STRASSEN && to.sign > 0)
        add(first + to.second, 1);
    else if (USES_STRASSEN && to.sign < 0)
        add(first + to.second, -1U);
}

static __device__ __attribute__((noinline)) void multiply(const operand a, const operand b, bool b_is_kn,
                                                          const extent size, const destination to) {
    packed_row packed_a[GEMM_TILE_M];
    panel packed_b;
    pack_a(a, size, packed_a);
    for (int column = 0; column < size.columns; column += PANEL_COLUMNS) {
        if (b_is_kn)
            pack_b_by_rows(b, size, column, packed_b);
        else
            pack_b(b, size, column, packed_b);
        for (int row = 0; row < size.rows; row += STEP_ROWS)
            step(packed_a + row, packed_b, (size.depth + WORD_VALUES - 1) / WORD_VALUES, to,
                 to.first + row * TILE_VECTORS + column / LANES);
    }
}

/* A whole tile, over twice the usual depth, as seven products of quarters. */
static __device__ void multiply_by_strassen(const operand a, const operand b, tile_row *sums) {
    /* Quarters are numbered 2 * row + column, as they are stored, which for B is N x K. */
    struct pair {
        int8_t first, sign, second;
    };
    static constexpr pair products[7][3] = {
        {{0, 1, 3}, {0, 1, 3}, {0, 1, 3}},  {{2, 1, 3}, {0, 0, 0}, {2, -1, 3}},
        {{0, 0, 0}, {2, -1, 3}, {1, 1, 3}}, {{3, 0, 0}, {1, -1, 0}, {0, 1, 2}},
        {{0, 1, 1}, {3, 0, 0}, {1, -1, 0}}, {{2, -1, 0}, {0, 1, 2}, {3, 0, 0}},
        {{1, -1, 3}, {1, 1, 3}, {0, 0, 0}}};
    constexpr extent half = {GEMM_TILE_M / 2, GEMM_TILE_N / 2, DEPTH};
    const auto quarters = [](const operand &whole, int rows, pair terms) {
        const auto offset = [&](int quarter) {
            return quarter / 2 * rows * whole.stride + quarter % 2 * DEPTH;
        };
        return operand{whole.first + offset(terms.first), whole.stride,
                       offset(terms.second) - offset(terms.first), terms.sign};
    };
    const auto offset = [](int quarter) {
        return quarter / 2 * half.rows * TILE_VECTORS + quarter % 2 * TILE_VECTORS / 2;
    };
#pragma nounroll
    for (const auto &[of_a, of_b, to] : products)
        multiply(quarters(a, half.rows, of_a), quarters(b, half.columns, of_b), false, half,
                 {sums[0] + offset(to.first), offset(to.second) - offset(to.first), to.sign});
}

extern "C" __global__ void __launch_bounds__(1) GEMM_KERNEL(const pf_gemm_args batch) {
    const pf_gemm_tile tile = pf_gemm_locate<GEMM_TILE_M, GEMM_TILE_N>(batch);
    if (!tile.exists())
        return;
    const pf_gemm_args args = pf_gemm_select(batch, tile.product);
    const int rows = min(GEMM_TILE_M, args.m - tile.m), columns = min(GEMM_TILE_N, args.n - tile.n);
    tile_row sums[GEMM_TILE_M];
    __builtin_memset(sums, 0, (rows + STEP_ROWS - 1) / STEP_ROWS * STEP_ROWS * sizeof(tile_row));

    const bool is_whole = rows == GEMM_TILE_M && columns == GEMM_TILE_N;
    for (int64_t k = 0; k < args.k; k += DEPTH) {
        const int64_t b_offset = args.b_is_kn ? k * args.ldb + tile.n : tile.n * args.ldb + k;
        const operand a = {reinterpret_cast<const int8_t *>(args.a) + tile.m * args.lda + k, args.lda};
        const operand b = {reinterpret_cast<const int8_t *>(args.b) + b_offset, args.ldb};
        if (USES_STRASSEN && is_whole && !args.b_is_kn && args.k - k >= 2 * DEPTH) {
            multiply_by_strassen(a, b, sums);
            k += DEPTH;
        } else {
            multiply(a, b, args.b_is_kn, {rows, columns, min(DEPTH, int(args.k - k))}, {sums[0]});
        }
    }

    const row_output<GEMM_TILE_N> output(args, tile.n, columns);
    for (int row = 0; row < rows; row++)
        output.store(tile.m + row, reinterpret_cast<int32_t *>(sums[row]));
}
