target_sources(polyfat_runtime PRIVATE screen.c words.c)
