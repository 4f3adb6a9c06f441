cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

find_package(polyfat ${WANTED_VERSION} REQUIRED COMPONENTS static gemm gemm_static compat compat_static)
find_package(polyfat REQUIRED) # as a second folder of a project would
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON) # so that warnings in the headers count
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(shared main.c)
target_link_libraries(shared PRIVATE polyfat::gemm polyfat::compat)

add_executable(static main.c)
target_link_libraries(static PRIVATE polyfat::gemm_static polyfat::compat_static)

configure_file(main.c main.cpp COPYONLY)
add_executable(cxx main.cpp)
target_link_libraries(cxx PRIVATE polyfat::gemm polyfat::compat)

add_executable(one_file ../quickstart/main.c)
target_link_libraries(one_file PRIVATE polyfat::static)
polyfat_embed(one_file NAME kernels SOURCES ../quickstart/scale.cu TARGETS spirv64)

add_executable(cuda)
polyfat_add_cuda_sources(cuda SOURCES main.cu TARGETS ${CMAKE_SYSTEM_PROCESSOR})
