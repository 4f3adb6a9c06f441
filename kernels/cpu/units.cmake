# The library runs on one architecture, so it carries only that one's images.
if("aarch64" IN_LIST POLYFAT_NATIVE_CPU_TARGETS)
    set(cpu_targets aarch64 aarch64+dotprod)
else()
    set(cpu_targets x86_64 x86_64-v3 x86_64-v3+vnni x86_64-v4 x86_64-v4+vnni)
endif()

gemm_kernel(cpu_256x256 FAMILY cpu_tiles SOURCE cpu/tiles.cu TARGETS ${cpu_targets} SET tile_m=256 tile_n=256 threads=1)
gemm_kernel(cpu_64x128 FAMILY cpu_tiles SOURCE cpu/tiles.cu TARGETS ${cpu_targets} SET tile_m=64 tile_n=128 threads=1)
gemm_kernel(cpu_rows_16x64 FAMILY cpu_rows SOURCE cpu/rows.cu TARGETS ${cpu_targets} SET tile_m=16 tile_n=64 threads=1)
