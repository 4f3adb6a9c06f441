# The small tile is the kernel of last resort, so it is built for every device.
gemm_unit(dp4a_64x64 SOURCE portable/dp4a.cu DEFINES GEMM_TILE=64
    TARGETS sm_80 sm_90 compute_75 gfx90a gfx942 gfx950 gfx1030 gfx10-3-generic
        gfx1100 gfx1101 gfx1102 gfx1151 gfx11-generic gfx1200 gfx1201 gfx12-generic spirv64)
gemm_unit(dp4a_128x128 SOURCE portable/dp4a.cu DEFINES GEMM_TILE=128
    TARGETS sm_90 compute_75 gfx1030 gfx10-3-generic)
