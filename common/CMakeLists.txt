target_sources(polyfat_pure PRIVATE
  buffer.c digest.c elf_query.c error.c file.c host_image.c host_target.c identity.c library.c parallel.c program.c
  search.c sized.c status.c symbols.c words.c)
target_sources(polyfat_runtime PRIVATE log.c process.c)
