cmake_minimum_required(VERSION 3.22)
project(quickstart C)

if(NOT TARGET polyfat::polyfat)
  find_package(polyfat REQUIRED)
endif()

add_executable(quickstart main.c)
target_link_libraries(quickstart PRIVATE polyfat::polyfat)
# With no TARGETS, the kernel is built for all common GPUs that the compilers here can serve, and for the CPU.
polyfat_embed(quickstart NAME kernels SOURCES scale.cu)
