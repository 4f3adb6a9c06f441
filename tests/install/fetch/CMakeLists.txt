cmake_minimum_required(VERSION 3.22)
project(fetching C)

include(FetchContent)
FetchContent_Declare(polyfat GIT_REPOSITORY ${POLYFAT_URL} GIT_TAG main)
FetchContent_MakeAvailable(polyfat)
add_subdirectory(quickstart)
install(TARGETS quickstart)
