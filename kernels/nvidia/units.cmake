# The Hopper family: rows x columns as wgmma sees them, and the chunks of a tile held over in registers.
function(hopper_unit name rows columns held swapped)
    gemm_unit(${name} SOURCE nvidia/hopper.cu REQUIRE_NVCC TARGETS sm_90a
        DEFINES GEMM_ROWS=${rows} GEMM_COLUMNS=${columns} GEMM_HELD=${held} GEMM_SWAPPED=${swapped})
endfunction()

hopper_unit(wgmma_128x256 128 256 5 0)
hopper_unit(wgmma_128x224 128 224 5 0)
hopper_unit(wgmma_128x192 128 192 5 0)
hopper_unit(wgmma_128x160 128 160 5 0)
hopper_unit(wgmma_128x128 128 128 3 0)
hopper_unit(wgmma_128x96 128 96 3 0)
hopper_unit(wgmma_128x64 128 64 0 0)
hopper_unit(wgmma_64x128 64 128 0 0)
hopper_unit(wgmma_64x96 64 96 0 0)
hopper_unit(wgmma_64x64 64 64 0 0)
hopper_unit(wgmma_16x64_swapped 64 16 0 1)

function(mma_units m n)
    gemm_unit(mma_async_${m}x${n} SOURCE nvidia/mma.cu TARGETS sm_80 sm_90 sm_100 sm_120 compute_80
        DEFINES GEMM_ASYNC=1 GEMM_TILE_M=${m} GEMM_TILE_N=${n})
    gemm_unit(mma_turing_${m}x${n} SOURCE nvidia/mma.cu TARGETS sm_75 compute_75
        DEFINES GEMM_ASYNC=0 GEMM_TILE_M=${m} GEMM_TILE_N=${n})
endfunction()

mma_units(128 128)
mma_units(32 64)
