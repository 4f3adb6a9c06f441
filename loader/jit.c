/* Running a chain of compilers on one image, once for all the processes that share a cache. */
#include "fatbin/image.h"
#include "loader/build.h"
#include "loader/device.h"

#include <string.h>

typedef struct jit {
    pf_build *build;
    const pfat_choice *choice;
    pfat_image_info image;
    const pf_tool *chain[PF_COMPILER_COUNT];
    size_t length;
    const pf_tool *absent; /* a link of the chain that this machine lacks */
    pf_cache_key key;

    /* What became of the cache's entry that ended the search. */
    pfat_status outcome;
    pf_saved_error outcome_message;
} jit;

static pfat_status find_chain(jit *job) {
    const pf_plan *plan = job->build->plan;
    for (size_t i = 0; i < PF_COMPILER_COUNT; i++) {
        if (!(job->choice->compilers & pf_compiler_list[i].id))
            continue;
        const pf_toolset *tools = NULL;
        if (pf_compiler_list[i].driver)
            tools = &plan->device->tools;
        else
            PF_TRY(pf_runtime_tools(plan->runtime, &tools));
        const pf_tool *tool = &tools->tools[i];
        job->chain[job->length++] = tool;
        job->absent = tool->available ? job->absent : tool;
    }
    return job->length ? PFAT_OK
                       : pf_fail(PFAT_ERROR_COMPILE, "this build of polyfat has no compiler for it");
}

static pf_digest chain_text(pf_digest so_far, const char *text) {
    return pf_digest_chain(so_far, text, strlen(text));
}

static pfat_status make_key(jit *job) {
    pf_cache_key *key = &job->key;
    PF_TRY(pfat_fatbin_image_digest(job->build->fatbin, job->choice->image, key->work.bytes));
    key->work = chain_text(key->work, pfat_image_kind_name(job->image.kind));
    key->work = chain_text(key->work, job->choice->build_target);
    key->work = chain_text(key->work, job->image.options);
    for (size_t i = 0; i < job->length; i++)
        key->compiler = chain_text(key->compiler, job->chain[i]->facts.identity);
    /* A driver's private binary means nothing to another driver, even from a read-only folder. */
    if (job->chain[job->length - 1]->info->output == PFAT_IMAGE_OTHER)
        key->work = pf_digest_chain(key->work, &key->compiler, sizeof key->compiler);
    return PFAT_OK;
}

static bool offer_entry(void *context, pf_buffer *code) {
    jit *job = context;
    /* With no driver to judge it: a read-only folder may hold what only a driver can load. */
    const pfat_image_kind kind = job->chain[job->length - 1]->info->output;
    if (!job->build->plan->device && pf_image_check(code->data, code->size, kind) != PFAT_OK)
        return false;
    job->outcome = job->build->accept(job->build, job->choice->image, code);
    if (job->outcome == PFAT_ERROR_IMAGE_REJECTED)
        return false;
    if (job->outcome != PFAT_OK)
        pf_save_error(&job->outcome_message);
    return true;
}

/* Whether the cache settled the matter. If not, `*out_lock` is the key's lock, or -1. */
static bool search_cache(jit *job, int *out_lock) {
    pf_cache *cache = job->build->plan->runtime->cache;
    if (pf_cache_find_read_only(cache, &job->key, offer_entry, job))
        return true;
    if (job->absent)
        return false;
    if (pf_cache_find(cache, &job->key, offer_entry, job))
        return true;
    *out_lock = pf_cache_lock(cache, &job->key);
    return pf_cache_find(cache, &job->key, offer_entry, job); /* the lock's last holder may have stored it */
}

/* Replaces `code` with the compiler's output. */
static pfat_status run_compiler(jit *job, const pf_tool *tool, const char *options, pf_buffer *code) {
    const pf_compile_input input = {code->data, code->size, pf_image_sniff(pf_slice_of_buffer(code))};
    const pf_compile_job request = {&input, 1, job->choice->build_target, options, true};
    pf_buffer output = {0};
    pfat_status status = tool->compiler->compile(tool->state, &request, &output, &job->build->log);
    pf_buffer_free(code);
    *code = output;
    if (status == PFAT_OK)
        status = pf_buffer_status(code);
    /* What a driver makes for itself is its own business, and need not be in a form that we read. */
    if (status != PFAT_OK || tool->info->driver)
        return status;
    status = pf_image_check(code->data, code->size, tool->info->output);
    if (status == PFAT_OK || status == PFAT_ERROR_OUT_OF_MEMORY)
        return status;
    return pf_fail_within(PFAT_ERROR_COMPILE, "%s gave an unusable %s", pfat_compiler_name(tool->info->id),
                          pfat_image_kind_name(tool->info->output));
}

static pfat_status compile_and_store(jit *job, pf_buffer *code) {
    pf_build *build = job->build;
    if (job->absent)
        return pf_fail(PFAT_ERROR_NO_IMAGE, "it is in no cache folder, and cannot be compiled: %s",
                       job->absent->problem);
    PF_TRY(pf_build_decode(build, job->choice->image, code));

    uint64_t start = pf_now_ns();
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < job->length && status == PFAT_OK; i++)
        status = run_compiler(job, job->chain[i], i == 0 ? job->image.options : "", code);
    build->report.compile_ms += pf_build_trace(build, "compile", start);
    PF_TRY(status);

    start = pf_now_ns();
    pf_cache_store(build->plan->runtime->cache, &job->key, code->data, code->size);
    build->report.cache_ms += pf_build_trace(build, "cache", start);
    return PFAT_OK;
}

pfat_status pf_jit(pf_build *build, const pfat_choice *choice) {
    jit job = {.build = build, .choice = choice, .image = pf_image_info(build->fatbin, choice->image)};
    PF_TRY(find_chain(&job));
    PF_TRY(make_key(&job));

    const uint64_t start = pf_now_ns();
    const double driver_ms = build->report.driver_ms;
    int lock = -1;
    const bool settled = search_cache(&job, &lock);
    build->report.cache_ms += pf_build_trace(build, "cache", start) - (build->report.driver_ms - driver_ms);

    pf_buffer code = {0};
    pfat_status status = settled ? job.outcome : compile_and_store(&job, &code);
    pf_cache_unlock(lock);
    if (settled && status != PFAT_OK)
        pf_restore_error(&job.outcome_message);
    /* These bytes are used as they are: on NFS, reading the new entry back can fail. */
    if (!settled && status == PFAT_OK)
        status = build->accept(build, choice->image, &code);
    pf_buffer_free(&code);
    build->report.cache_hit = settled && status == PFAT_OK;
    return status;
}
