/* Measures polyfat's handling of files beside the vendors' tools. docs/performance-files.md has the results.
 */
#include "bench/containers/files.h"
#include "common/library.h"
#include "common/util.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    const char *usage;
    int fewest_words;
    pfat_status (*run)(int count, char **words);
} parts[] = {
    {"commands",
     "ROUNDS COMMAND... [-- COMMAND...]...\n    Times whole commands in turn, with their output discarded.",
     2, compare_commands},
    {"pack", "LIBNVFATBIN LIBRARY...\n    Packs fatbins from CUDA libraries with polyfat and with nvFatbin.",
     2, compare_packing},
    {"lazy", "DEVICE FILE KERNEL [UNIT]\n    Counts the bytes that loading one kernel reads.", 3,
     count_bytes_read},
    {"exported",
     "cuda|hip LIBRARY FILE\n    Gives FILE to the vendor's own library, and checks its kernel from "
     "scale.cu.",
     3, run_exported},
};

pfat_status bind_library(const char *path, const wanted_symbol *symbols, size_t count) {
    pf_buffer attempts = {0};
    void *library = pf_library_open(path, &attempts);
    pfat_status status = library ? PFAT_OK : pf_fail(PFAT_ERROR_NOT_FOUND, "%s", pf_buffer_text(&attempts));
    pf_buffer_free(&attempts);
    for (size_t i = 0; i < count && status == PFAT_OK; i++)
        if (!pf_library_bind(library, symbols[i].name, symbols[i].slot))
            status = pf_fail(PFAT_ERROR_NOT_FOUND, "%s has no %s", path, symbols[i].name);
    return status;
}

int main(int argc, char **argv) {
    for (size_t i = 0; i < PF_COUNT(parts); i++) {
        if (argc < 2 + parts[i].fewest_words || strcmp(argv[1], parts[i].name) != 0)
            continue;
        if (parts[i].run(argc - 2, argv + 2) == PFAT_OK)
            return 0;
        fprintf(stderr, "polyfat-bench-files: %s\n", pfat_last_error());
        return 1;
    }
    for (size_t i = 0; i < PF_COUNT(parts); i++)
        fprintf(stderr, "polyfat-bench-files %s %s\n", parts[i].name, parts[i].usage);
    return 2;
}
