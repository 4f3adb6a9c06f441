target_sources(polyfat_pure PRIVATE buffer.c digest.c error.c file.c parallel.c program.c sized.c status.c)
target_sources(polyfat_runtime PRIVATE library.c log.c process.c symbols.c)
