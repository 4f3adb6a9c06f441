target_sources(polyfat_runtime PRIVATE driver.c jit.c kernel.c link.c memory.c)
