# The parts of the command that touch no driver, which `build`, `cc` and `pack` need.
set(sources advice.c build_plan.c command.c commands/build.c commands/pack.c coverage.c destination.c embed.c
            files.c images.c inputs.c interrupts.c progress.c signature.c source_options.c targets.c values.c)
list(APPEND sources commands/cc.c cc/device_code.c cc/flags.c cc/relocatable.c)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/tools/polyfat/)
add_library(polyfat-cli-core STATIC ${sources} ${PROJECT_SOURCE_DIR}/compilers/program/compile.c
            ${PROJECT_SOURCE_DIR}/compilers/program/link.c)
get_filename_component(msgpack_file ${POLYFAT_LIBRARY_msgpackc} NAME)
target_compile_definitions(polyfat-cli-core PRIVATE PF_MSGPACK_LIBRARY="${msgpack_file}")
target_link_libraries(polyfat-cli-core PUBLIC polyfat-tool-support)

add_executable(polyfat-pack main.c probe.c)
target_link_libraries(polyfat-pack PRIVATE polyfat-cli-core polyfat_pure)
set_target_properties(polyfat-pack PROPERTIES EXPORT_NAME pack)
add_executable(polyfat::pack ALIAS polyfat-pack)
