/* The compilers of source code on this machine, and the targets that they can build. This part needs only the
 * C library, because CMake compiles it while it configures. */
#ifndef POLYFAT_COMPILERS_TOOLCHAIN_H
#define POLYFAT_COMPILERS_TOOLCHAIN_H

#include "common/program.h"
#include "common/search.h"
#include "common/words.h"
#include "fatbin/target.h"

#include <pthread.h>

/* NULL leaves each to its environment variable, and then to a search. "OFF" does without a program. */
typedef struct pf_toolchain_options {
    const char *nvcc;            /* POLYFAT_NVCC */
    const char *clang;           /* POLYFAT_CLANG */
    const char *lower;           /* POLYFAT_LOWER */
    const char *headers;         /* POLYFAT_HEADERS: the folder that holds polyfat/kernel.h */
    const char *const *launcher; /* the words of a command such as ccache; may be NULL */
    uint32_t timeout_ms;         /* POLYFAT_BUILD_TIMEOUT_MS, for each program */
} pf_toolchain_options;

/* A path is "" for what is absent. Any number of threads may share it. */
typedef struct pf_toolchain {
    char nvcc[PATH_MAX];
    char clang[PATH_MAX];
    char lower[PATH_MAX];
    char headers[PATH_MAX];
    pf_words launcher;
    uint32_t timeout_ms;

    pthread_mutex_t lock;
    pf_words answers; /* each command that has been asked, then what it printed */
} pf_toolchain;

/* Starts no program. Close it even after a failure. */
pfat_status pf_toolchain_open(const pf_toolchain_options *options, pf_toolchain *tools);
void pf_toolchain_close(pf_toolchain *tools);

/* What a command prints, without the last newline; "" if it fails. Each runs once, and the text lasts as long
 * as the toolchain. */
const char *pf_toolchain_ask(pf_toolchain *tools, const char *const *argv);
#define PF_ASK(tools, ...) pf_toolchain_ask(tools, (const char *const[]){__VA_ARGS__, NULL})

/* One way to compile source. compilers/recipes.def has the list. */
typedef enum pf_recipe {
#define PF_RECIPE(name, ...) PF_RECIPE_##name,
#include "compilers/recipes.def"
#undef PF_RECIPE
} pf_recipe;

/* Each recipe's check, which fails with the reason and the remedy. Unless it is `thorough` it need not ask
 * whether the compiler knows the target, which a compile will show. */
#define PF_RECIPE(name, ...)                                                                                 \
    pfat_status pf_##name##_check(pf_toolchain *tools, const pf_target *target, bool thorough);
#include "compilers/recipes.def"
#undef PF_RECIPE

/* The first recipe that can build a target here; otherwise PFAT_ERROR_COMPILE, with what each lacks. */
pfat_status pf_toolchain_choose(pf_toolchain *tools, const pf_target *target, bool thorough,
                                pf_recipe *out_recipe);

#endif
