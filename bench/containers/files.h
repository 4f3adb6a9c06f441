/* The parts of polyfat-bench-files. Each takes the words after its name, and prints its results. */
#ifndef POLYFAT_BENCH_FILES_H
#define POLYFAT_BENCH_FILES_H

#include "common/error.h"

pfat_status compare_commands(int count, char **words);
pfat_status compare_packing(int count, char **words);
pfat_status count_bytes_read(int count, char **words);
pfat_status run_exported(int count, char **words);

/* A function of a vendor's library, and the pointer to store it in. */
typedef struct wanted_symbol {
    const char *name;
    void *slot;
} wanted_symbol;

pfat_status bind_library(const char *path, const wanted_symbol *symbols, size_t count);

#endif
