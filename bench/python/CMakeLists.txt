add_library(polyfat-bench-from-c MODULE from_c.c)
target_link_libraries(polyfat-bench-from-c PRIVATE polyfat::polyfat)
set_target_properties(polyfat-bench-from-c PROPERTIES PREFIX "")
