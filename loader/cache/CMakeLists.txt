target_sources(polyfat_runtime PRIVATE cache.c entry.c folder.c ledger.c lock.c)
