target_sources(polyfat_runtime PRIVATE divergence.c emit.c flow.c)
