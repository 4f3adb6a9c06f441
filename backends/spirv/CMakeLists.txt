target_sources(polyfat_runtime PRIVATE emit.c screen.c words.c)
