# What the command and the benchmarks share. It calls common/, so link it with polyfat_pure or polyfat::static.
add_library(polyfat-tool-support STATIC json.c table.c text.c timing.c)
target_link_libraries(polyfat-tool-support PUBLIC m)
