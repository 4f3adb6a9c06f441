set(mfma_targets gfx908 gfx90a gfx942 gfx950)
set(wmma_targets gfx1100 gfx1101 gfx1102 gfx1151 gfx11-generic gfx1200 gfx1201 gfx12-generic)

# One source serves both kinds of matrix core. They are separate units because their waves differ in size.
function(amd_kernel core m n threads depth resident)
    set(targets ${${core}_targets})
    if(n EQUAL 256)
        list(REMOVE_ITEM targets gfx908) # half of its registers can hold only sums
    endif()
    gemm_kernel(${core}_${m}x${n} FAMILY ${core} SOURCE amd/gemm.cu TARGETS ${targets}
        SET tile_m=${m} tile_n=${n} threads=${threads} depth=${depth} stages=1 resident=${resident})
endfunction()

#          core m   n   threads depth resident
amd_kernel(mfma 256 256 512     128   1)
amd_kernel(mfma 256 128 512     128   1)
amd_kernel(mfma 128 128 256     128   2)
amd_kernel(mfma 32  64  256     256   4)
amd_kernel(wmma 256 128 512     128   1)
amd_kernel(wmma 128 128 256     128   2)
amd_kernel(wmma 32  64  128     256   4)
