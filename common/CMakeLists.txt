target_sources(polyfat_pure PRIVATE buffer.c digest.c error.c file.c sized.c status.c)
target_sources(polyfat_runtime PRIVATE library.c llvm_clash.c log.c process.c)
