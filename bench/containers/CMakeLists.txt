# NVIDIA's libnvfatbin and the drivers are opened at run time, so this builds without them.
add_executable(polyfat-bench-files main.c commands.c exported.c lazy.c pack.c)
target_include_directories(polyfat-bench-files PRIVATE ${PROJECT_SOURCE_DIR}/compat/include)
target_link_libraries(polyfat-bench-files PRIVATE polyfat-tool-support polyfat::static)
