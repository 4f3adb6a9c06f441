/* The compiles of `build`: each unit for each target, in parallel. */
#ifndef POLYFAT_TOOLS_POLYFAT_BUILD_PLAN_H
#define POLYFAT_TOOLS_POLYFAT_BUILD_PLAN_H

#include "compilers/source.h"
#include "tools/polyfat/progress.h"
#include "tools/polyfat/source_options.h"

#include <stdatomic.h>

typedef struct build_step {
    pf_source_job job;
    const char *unit;
    const char *target;
    const char *only_source[2];
    bool optional; /* if it does not compile, it is left out */
    bool failed;
    bool left_out;
} build_step;

typedef struct build_plan {
    invocation *call;
    source_options source;
    pf_toolchain tools;
    pf_words sources;
    pf_words units;
    pf_words targets;
    pf_words named_targets; /* those that were asked for one by one, and so must be built */
    bool ptx_for_cubins;    /* set it before plan_build, and sm_80 stands for compute_80 */
    build_step *steps;
    size_t step_count;
    atomic_size_t steps_done;
    progress_bar bar;
} build_plan;

/* Finds the compilers and reads their options. Free the plan even after a failure. */
pfat_status open_build(invocation *call, build_plan *plan);

/* Checks the sources of an open plan, and lists the steps. */
pfat_status plan_build(build_plan *plan);

/* Prints what the compilers say, each message once. */
pfat_status run_build(build_plan *plan, size_t threads);

/* Adds what the steps have made. Fails if all were left out. */
pfat_status gather_images(const build_plan *plan, pfat_fatbin *fatbin);

/* Adds the files that the compilers read, unless they are there. */
void gather_dependencies(const build_plan *plan, pf_words *files);

void free_build(build_plan *plan);

#endif
