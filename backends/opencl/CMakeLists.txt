target_sources(polyfat_runtime PRIVATE api.c command.c copy_arguments.c driver.c event.c graph.c kernel.c
                                       libraries.c memory.c pin_loads.c program.c stream.c traits.c)
