# The kernels for few rows, on each vendor's matrix cores. Floats and 4 bits each need a variant.
function(rows_kernel core m n resident suffix quantizes int4)
    gemm_kernel(${core}_rows_${m}x${n}${suffix} FAMILY ${core}_rows SOURCE portable/few_rows.cu ${ARGN}
        TARGETS ${${core}_targets} SET tile_m=${m} tile_n=${n} depth=128 threads=512 resident=${resident}
        quantizes=${quantizes} int4=${int4})
endfunction()

set(mma_targets sm_75 ${async_targets})
#           core m  n  resident suffix      quantizes int4
rows_kernel(mma  16 32 1        ""          0         0)
rows_kernel(mma  16 32 1        _float      1         0 VARIANT_OF mma_rows_16x32)
rows_kernel(mma  16 16 2        _int4       0         1 VARIANT_OF mma_rows_16x32)
rows_kernel(mma  16 64 1        _float_int4 1         1 VARIANT_OF mma_rows_16x32)
rows_kernel(mma  32 32 1        ""          0         0)
rows_kernel(mma  32 32 1        _int4       0         1 VARIANT_OF mma_rows_32x32)
foreach(core mfma wmma)
    rows_kernel(${core} 16 32 1 ""     0 0)
    rows_kernel(${core} 16 32 1 _float 1 0 VARIANT_OF ${core}_rows_16x32)
    rows_kernel(${core} 16 32 1 _int4  0 1 VARIANT_OF ${core}_rows_16x32)
endforeach()

# The small tile is the kernel of last resort, so it is built for every device.
set(dp4a_settings threads=256 depth=64 stages=1 resident=2)
gemm_kernel(dp4a_128x128 FAMILY dp4a SOURCE portable/dp4a.cu SET tile_m=128 tile_n=128 ${dp4a_settings}
    TARGETS sm_90 compute_75 gfx1030 gfx10-3-generic)
gemm_kernel(dp4a_64x64 FAMILY dp4a SOURCE portable/dp4a.cu SET tile_m=64 tile_n=64 ${dp4a_settings}
    TARGETS sm_80 sm_90 compute_75 ${mfma_targets} gfx1030 gfx10-3-generic ${wmma_targets} spirv64)
