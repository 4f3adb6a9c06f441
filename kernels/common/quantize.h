/* Quantising a row of floats to bytes, 16 at a time: first its largest magnitude, then the bytes. */
#ifndef PF_GEMM_QUANTIZE_H
#define PF_GEMM_QUANTIZE_H

#include "bytes.h"
#include "epilogue.h"

/* What a row's largest magnitude, given as the bits of a float, makes of it. */
struct pf_gemm_quantizer {
    float largest, factor;
    bool is_finite;

    /* The floor keeps the factor finite. */
    __device__ __forceinline__ explicit pf_gemm_quantizer(uint32_t magnitude)
        : largest(__uint_as_float(max(magnitude, __float_as_uint(0x1p-96f)))), factor(127.0f / largest),
          is_finite(magnitude < 0x7f800000) {}

    __device__ __forceinline__ float scale() const {
        return is_finite ? largest / 127.0f : __uint_as_float(0x7fc00000);
    }
};

template <int Type> struct pf_gemm_floats {
    static constexpr int size = Type == PF_GEMM_FP32 ? 4 : 2;
    static constexpr int word_count = 4 * size;
    uint32_t words[word_count];

    __device__ __forceinline__ void set(int i, pf_gemm_chunk chunk) {
        words[4 * i] = chunk.x;
        words[4 * i + 1] = chunk.y;
        words[4 * i + 2] = chunk.z;
        words[4 * i + 3] = chunk.w;
    }

    template <bool Once = false> __device__ __forceinline__ void load_aligned(uint64_t address) {
#pragma unroll
        for (int i = 0; i < size; i++)
            set(i, Once ? pf_gemm_read_once<true>(address + 16 * i)
                        : pf_gemm_read<pf_gemm_chunk>(address + 16 * i));
    }

    /* Only `count` elements are inside the row: some, all or none. The rest become zeros. */
    template <bool Once> __device__ __forceinline__ void load(uint64_t address, int32_t count) {
        if (count >= 16 && address % PF_GEMM_CHUNK_BYTES == 0)
            return load_aligned<Once>(address);
#pragma unroll
        for (int i = 0; i < size; i++)
            set(i, pf_gemm_load_bytes(address + 16 * i, max(0, min(count, 16)) * size - 16 * i));
    }

    __device__ __forceinline__ float value(int i) const {
        if constexpr (Type == PF_GEMM_FP32)
            return __uint_as_float(words[i]);
        else if constexpr (Type == PF_GEMM_BF16)
            return __uint_as_float(i % 2 ? words[i / 2] & 0xffff0000 : words[i / 2] << 16);
        else
            return pfat_f16_to_float(uint16_t(words[i / 2] >> (i % 2 * 16)));
    }

    /* As the bits of a float, which order magnitudes as integers do, with NaN above all. */
    __device__ __forceinline__ uint32_t magnitude() const {
        uint32_t most = 0;
#pragma unroll
        for (const uint32_t word : words)
            most = size == 4 ? max(most, word << 1) : max(most, max(word << 1, word << 17));
        if constexpr (size == 4)
            return most >> 1;
        return __float_as_uint(pf_gemm_to_float(most >> 17, Type)) & 0x7fffffff;
    }

    __device__ __forceinline__ pf_gemm_chunk quantized(const pf_gemm_quantizer &quantizer) const {
        int packed[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            uint32_t bytes = 0;
#pragma unroll
            for (int j = 0; j < 4; j++)
                bytes |=
                    (__float_as_uint(__fmaf_rn(value(4 * i + j), quantizer.factor, PF_GEMM_ROUNDER)) & 0xff)
                    << (8 * j);
            packed[i] = quantizer.is_finite ? int(bytes) : 0;
        }
        return pf_gemm_chunk{packed[0], packed[1], packed[2], packed[3]};
    }
};

/* Calls `use` with an empty pf_gemm_floats of this type. */
template <typename Use> __device__ __forceinline__ void pf_gemm_with_floats(int32_t type, Use use) {
    if (type == PF_GEMM_BF16)
        use(pf_gemm_floats<PF_GEMM_BF16>{});
    else if (type == PF_GEMM_FP16)
        use(pf_gemm_floats<PF_GEMM_FP16>{});
    else
        use(pf_gemm_floats<PF_GEMM_FP32>{});
}

#endif
