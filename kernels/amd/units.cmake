# One source serves both kinds of matrix core. They are separate units because their blocks differ in size.
set(mfma_targets gfx90a gfx942 gfx950)
set(wmma_targets gfx1100 gfx1101 gfx1102 gfx1151 gfx11-generic gfx1200 gfx1201 gfx12-generic)

foreach(core mfma wmma)
    gemm_unit(${core}_128x128 SOURCE amd/gemm.cu TARGETS ${${core}_targets}
        DEFINES GEMM_ROWS=128 GEMM_COLUMNS=128 GEMM_DEPTH=64)
    gemm_unit(${core}_32x64 SOURCE amd/gemm.cu TARGETS ${${core}_targets}
        DEFINES GEMM_ROWS=32 GEMM_COLUMNS=64 GEMM_DEPTH=128)
endforeach()
