target_sources(polyfat_pure PRIVATE
  add.c amd_processors.c fatbin.c image.c kernel_table.c models.c names.c open.c query.c record.c remove.c scan.c
  stated_types.c target.c tuning.c types.c unit_tables.c verify.c write.c
  containers/archive.c containers/bundle_read.c containers/bundle_write.c containers/host.c containers/md5.c
  containers/nvfatbin_read.c containers/nvfatbin_write.c containers/offload.c containers/sycl.c
  images/cubin.c images/elf_file.c images/host.c images/hsaco.c images/padding.c images/ptx.c images/ptx_clean.c
  images/ptx_lexer.c images/spirv.c images/spirv_words.c
  pfat/encode.c pfat/layout.c pfat/name_index.c pfat/read.c pfat/siblings.c pfat/write.c
  select/amd.c select/compilers.c select/host.c select/nvidia.c select/select.c
  util/compress.c util/cursor.c util/decompress.c util/lzma2.c util/map.c util/sink.c util/source.c util/workers.c)
