target_sources(polyfat_runtime PRIVATE assertion.c describe.c device.c graph.c link.c memory.c module.c status.c
                                       stream.c)
