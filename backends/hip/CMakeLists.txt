target_sources(polyfat_runtime PRIVATE driver.c link.c search.c)
