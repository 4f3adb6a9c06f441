/* The libFuzzer target for cutting PTX into parts. */
#include "compilers/ptx/split.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

/* A part is no longer than the whole, and has the first name that is listed for it. */
static void check_part(const void *split, size_t number, const char *names, size_t whole_size) {
    pf_buffer part = {0};
    require(pf_ptx_splitter.cut(split, number, &part) == PFAT_OK);
    require(part.size > 0 && part.size <= whole_size);
    require(memmem(part.data, part.size, names, strcspn(names, " \n")));
    pf_buffer_free(&part);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    void *split = NULL;
    require(pf_ptx_splitter.open(&(pf_compile_input){data, size, PFAT_IMAGE_PTX}, &split) == PFAT_OK);
    pf_buffer lines = {0};
    pf_ptx_splitter.list(split, &lines);
    size_t number = 0;
    for (const char *line = pf_buffer_text(&lines); *line; line += strcspn(line, "\n") + 1)
        check_part(split, number++, line, size);
    pf_buffer_free(&lines);
    pf_ptx_splitter.close(split);
    return 0;
}
