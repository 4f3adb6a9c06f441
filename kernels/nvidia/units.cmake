function(hopper_kernel name m n threads held swapped general int4 quantizes)
    gemm_kernel(${name} FAMILY wgmma SOURCE nvidia/hopper.cu REQUIRE_NVCC ${ARGN} TARGETS sm_90a
        SET tile_m=${m} tile_n=${n} threads=${threads} held_chunks=${held} swapped=${swapped} general=${general}
        int4=${int4} quantizes=${quantizes})
endfunction()

#             name                    m   n   threads held swapped general int4 quantizes
hopper_kernel(wgmma_128x256           128 256 384     5    0       0       0    0)
hopper_kernel(wgmma_128x224           128 224 384     5    0       0       0    0)
hopper_kernel(wgmma_128x192           128 192 384     5    0       0       0    0)
hopper_kernel(wgmma_128x160           128 160 384     5    0       0       0    0)
hopper_kernel(wgmma_128x128           128 128 384     3    0       0       0    0)
hopper_kernel(wgmma_128x96            128 96  384     3    0       0       0    0)
hopper_kernel(wgmma_128x64            128 64  320     0    0       0       0    0)
hopper_kernel(wgmma_64x128            64  128 192     0    0       0       0    0)
hopper_kernel(wgmma_64x96             64  96  192     0    0       0       0    0)
hopper_kernel(wgmma_64x64             64  64  192     0    0       0       0    0)
hopper_kernel(wgmma_64x32             64  32  192     0    0       0       0    0)
hopper_kernel(wgmma_16x64_swapped     16  64  192     0    1       0       0    0)
hopper_kernel(wgmma_32x64_swapped     32  64  192     0    1       0       0    0)
hopper_kernel(wgmma_16x64_float       16  64  192     0    1       0       0    1 VARIANT_OF wgmma_16x64_swapped)
hopper_kernel(wgmma_16x64_int4        16  64  192     0    1       0       1    0 VARIANT_OF wgmma_16x64_swapped)
hopper_kernel(wgmma_16x128_int4       16  128 320     0    1       0       1    0 VARIANT_OF wgmma_16x64_swapped)
hopper_kernel(wgmma_16x128_float_int4 16  128 320     0    1       0       1    1 VARIANT_OF wgmma_16x64_swapped)
hopper_kernel(wgmma_64x128_int4       64  128 320     0    1       0       1    0 VARIANT_OF wgmma_64x128)
hopper_kernel(wgmma_128x256_general   128 256 384     3    0       1       0    0 VARIANT_OF wgmma_128x256)
hopper_kernel(wgmma_128x128_general   128 128 384     3    0       1       0    0 VARIANT_OF wgmma_128x128)
hopper_kernel(wgmma_64x128_general    64  128 192     0    0       1       0    0 VARIANT_OF wgmma_64x128)
hopper_kernel(wgmma_64x64_general     64  64  192     0    0       1       0    0 VARIANT_OF wgmma_64x64)

set(async_targets sm_80 sm_90 sm_100 sm_120 compute_80)
set(turing_targets sm_75 compute_75)

# No ring is over 96 KiB, which every GPU from Ampere on gives to a block.
function(mma_kernel family m n threads depth stages resident)
    gemm_kernel(mma_${family}_${m}x${n} FAMILY mma_${family} SOURCE nvidia/mma.cu TARGETS ${${family}_targets}
        SET tile_m=${m} tile_n=${n} threads=${threads} depth=${depth} stages=${stages} resident=${resident})
endfunction()

#          family m   n   threads depth stages resident
mma_kernel(async  128 256 256     64    4      1)
mma_kernel(async  128 128 128     128   3      2)
mma_kernel(async  64  128 128     128   4      2)
mma_kernel(async  64  64  128     128   6      2)
mma_kernel(async  32  64  128     128   4      4)
mma_kernel(turing 128 128 128     64    2      2)
mma_kernel(turing 32  64  128     128   2      4)
