#include "loader/jit.h"

#include "common/words.h"
#include "fatbin/image.h"
#include "loader/device.h"
#include "loader/partition.h"

#include <stdlib.h>
#include <string.h>

typedef struct jit {
    pf_build *build;
    const pfat_choice *choice;
    pf_buffer images;  /* the size_t of each input; several only for a link */
    pf_buffer options; /* theirs */
    const char *target;
    uint32_t compilers;
    const pf_tool *chain[PF_COMPILER_COUNT];
    size_t length;
    const pf_tool *absent; /* a compiler of the chain that this machine lacks */
    pf_cache_key key;
    bool is_part; /* the key is that of the build's part */

    /* What became of the cache's entry that ended the search. */
    pfat_status outcome;
    pf_saved_error outcome_message;
} jit;

static size_t input_count(const jit *job) {
    return job->images.size / sizeof(size_t);
}

static size_t image_of(const jit *job, size_t input) {
    return ((const size_t *)job->images.data)[input];
}

/* One linker must take all the inputs, and one that needs no device takes whatever a driver's does. */
static void add_input(jit *job, const pfat_choice *choice) {
    pf_buffer_append(&job->images, &choice->image, sizeof choice->image);
    const char *options = pf_image_info(job->build->fatbin, choice->image).options;
    if (*options && !pf_has_word(pf_buffer_text(&job->options), options))
        pf_buffer_printf(&job->options, "%s%s", job->options.size ? " " : "", options);
    if (!job->compilers || !pf_chain_end(choice->compilers)->driver)
        job->compilers = choice->compilers;
    if (!job->target || strlen(choice->build_target) > strlen(job->target)) /* sm_90a over sm_90 */
        job->target = choice->build_target;
}

/* As this unit falls back on worse choices, so do those that are linked with it. */
static pfat_status gather_inputs(jit *job) {
    const pf_build *build = job->build;
    for (size_t i = 0; i < build->linked_count; i++) {
        size_t position = build->position;
        while (!pf_fitting_choice(build->linked[i], position))
            position--;
        add_input(job, pf_fitting_choice(build->linked[i], position));
    }
    if (!build->linked_count)
        add_input(job, job->choice);
    return job->images.failed || job->options.failed ? pf_out_of_memory() : PFAT_OK;
}

static pfat_status find_chain(jit *job) {
    const pf_plan *plan = job->build->plan;
    PF_TRY(pf_toolset_open(&plan->runtime->tools, &plan->runtime->settings, NULL, job->compilers));
    for (size_t i = 0; i < PF_COMPILER_COUNT; i++) {
        if (!(job->compilers & pf_compiler_list[i].id))
            continue;
        const pf_tool *tool =
            pf_compiler_list[i].driver ? &plan->device->tools.tools[i] : &plan->runtime->tools.tools[i];
        job->chain[job->length++] = tool;
        job->absent = tool->available ? job->absent : tool;
    }
    return job->length ? PFAT_OK
                       : pf_fail(PFAT_ERROR_COMPILE, "this build of polyfat has no compiler for it");
}

static const char *identity_of(const pf_tool *tool) {
    return tool->available && tool->compiler->identify ? tool->compiler->identify(tool->state)
                                                       : tool->facts.identity;
}

static pfat_status make_key(jit *job) {
    pf_cache_key *key = &job->key;
    pfat_fatbin *fatbin = job->build->fatbin;
    PF_TRY(pfat_fatbin_image_digest(fatbin, image_of(job, 0), key->work.bytes));
    key->work =
        pf_digest_chain_text(key->work, pfat_image_kind_name(pf_image_info(fatbin, image_of(job, 0)).kind));
    for (size_t i = 1; i < input_count(job); i++) {
        pf_digest other;
        PF_TRY(pfat_fatbin_image_digest(fatbin, image_of(job, i), other.bytes));
        key->work = pf_digest_chain(key->work, &other, sizeof other);
    }
    key->work = pf_digest_chain_text(key->work, job->target);
    key->work = pf_digest_chain_text(key->work, pf_buffer_text(&job->options));
    for (size_t i = 0; i < job->length; i++)
        key->compiler = pf_digest_chain_text(key->compiler, identity_of(job->chain[i]));
    /* A driver's private binary means nothing to another driver, even from a read-only folder. */
    if (job->chain[job->length - 1]->info->output == PFAT_IMAGE_OTHER)
        key->work = pf_digest_chain(key->work, &key->compiler, sizeof key->compiler);
    return PFAT_OK;
}

static bool offer_entry(void *context, pf_buffer *code) {
    jit *job = context;
    /* With no device, no driver will check the entry, and a read-only folder may hold a driver's own form. */
    const pfat_image_kind kind = job->chain[job->length - 1]->info->output;
    if (!job->build->plan->device && pf_image_check(code->data, code->size, kind) != PFAT_OK)
        return false;
    job->outcome = job->build->accept(job->build, job->choice, code);
    if (job->outcome == PFAT_ERROR_IMAGE_REJECTED)
        return false;
    if (job->outcome != PFAT_OK)
        pf_save_error(&job->outcome_message);
    return true;
}

/* Whether an entry ended the search, with its result in `outcome`. `out_lock` is as for pf_cache_search. */
static bool search_cache(jit *job, int *out_lock) {
    pf_build *build = job->build;
    pf_cache *cache = build->plan->runtime->cache;
    const uint64_t start = pf_now_ns();
    const double driver_ms = build->report.driver_ms;
    const bool settled = job->absent ? pf_cache_find_read_only(cache, &job->key, offer_entry, job)
                                     : pf_cache_search(cache, &job->key, offer_entry, job, out_lock);
    build->report.cache_ms += pf_build_trace(build, "cache", start) - (build->report.driver_ms - driver_ms);
    build->report.cache_hit = settled && job->outcome == PFAT_OK;
    if (settled && job->outcome != PFAT_OK)
        pf_restore_error(&job->outcome_message);
    return settled;
}

static pfat_status run_compiler(jit *job, const pf_tool *tool, const pf_compile_job *request,
                                pf_buffer *code) {
    PF_TRY(tool->compiler->compile(tool->state, request, code, &job->build->log));
    PF_TRY(pf_buffer_status(code));
    /* The output of a driver's compiler is only for that driver, and need not be in a form that we read. */
    const pfat_status status =
        tool->info->driver ? PFAT_OK : pf_image_check(code->data, code->size, tool->info->output);
    if (status == PFAT_OK || status == PFAT_ERROR_OUT_OF_MEMORY)
        return status;
    return pf_fail_within(PFAT_ERROR_COMPILE, "%s gave an unusable %s", tool->info->name,
                          pfat_image_kind_name(tool->info->output));
}

static pfat_status run_chain(jit *job, const pf_compile_input *inputs, pf_buffer *code) {
    const uint64_t start = pf_now_ns();
    const pf_compile_job first = {inputs, input_count(job), job->target, pf_buffer_text(&job->options),
                                  !job->is_part};
    pfat_status status = run_compiler(job, job->chain[0], &first, code);
    for (size_t i = 1; i < job->length && status == PFAT_OK; i++) {
        pf_buffer previous = *code;
        const pf_compile_input input = {previous.data, previous.size, job->chain[i - 1]->info->output};
        *code = (pf_buffer){0};
        status = run_compiler(job, job->chain[i], &(pf_compile_job){&input, 1, job->target, "", true}, code);
        pf_buffer_free(&previous);
    }
    job->build->report.compile_ms += pf_build_trace(job->build, "compile", start);
    return status;
}

static pfat_status read_input(jit *job, size_t index, pf_compile_input *input) {
    pf_buffer bytes = {0};
    input->kind = pf_image_info(job->build->fatbin, image_of(job, index)).kind;
    const pfat_status status = job->is_part
                                   ? pf_partition_cut(job->build, &bytes)
                                   : pf_build_decode(job->build, image_of(job, index), &bytes, &input->kind);
    input->bytes = bytes.data;
    input->size = bytes.size;
    return status;
}

static pfat_status compile_and_store(jit *job, pf_buffer *code) {
    pf_build *build = job->build;
    if (job->absent)
        return pf_fail(PFAT_ERROR_NO_IMAGE, "it is in no cache folder, and cannot be compiled: %s",
                       job->absent->problem);
    pf_compile_input *inputs = calloc(input_count(job), sizeof *inputs);
    if (!inputs)
        return pf_out_of_memory();
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < input_count(job) && status == PFAT_OK; i++)
        status = read_input(job, i, &inputs[i]);
    if (status == PFAT_OK)
        status = run_chain(job, inputs, code);
    for (size_t i = 0; i < input_count(job); i++)
        free((void *)inputs[i].bytes);
    free(inputs);
    PF_TRY(status);

    const uint64_t start = pf_now_ns();
    pf_cache_store(build->plan->runtime->cache, &job->key, code->data, code->size);
    build->report.cache_ms += pf_build_trace(build, "cache", start);
    return PFAT_OK;
}

static pfat_status offer(jit *job) {
    int lock = -1;
    const bool settled = search_cache(job, &lock);
    pf_buffer code = {0};
    pfat_status status = settled ? job->outcome : compile_and_store(job, &code);
    pf_cache_unlock(lock);
    /* These bytes are used as they are: on NFS, reading the new entry back can fail. */
    if (!settled && status == PFAT_OK)
        status = job->build->accept(job->build, job->choice, &code);
    pf_buffer_free(&code);
    return status;
}

/* If the part fails, the whole image is compiled instead: the splitter may have been at fault. */
static pfat_status offer_part(jit *job) {
    const size_t log_size = job->build->log.size;
    job->is_part = true;
    job->key = pf_partition_key(job->build->partition, job->build->part);
    const pfat_status status = offer(job);
    if (!pf_blames_the_image(status) || job->absent)
        return status;
    pf_buffer_truncate(&job->build->log, log_size);
    job->is_part = false;
    job->key = pf_partition_key(job->build->partition, PFAT_NO_INDEX);
    return offer(job);
}

/* A whole image that `cache warm` has compiled is taken as it is. */
static pfat_status split_or_offer(jit *job, const pf_splitter *splitter) {
    if (search_cache(job, NULL))
        return job->outcome;
    PF_TRY(pf_partition_open(job->build, job->choice->image, splitter, &job->key));
    return job->build->partition ? PFAT_OK : offer(job);
}

static pfat_status run_job(jit *job) {
    pf_build *build = job->build;
    PF_TRY(gather_inputs(job));
    PF_TRY(find_chain(job));
    if (build->partition)
        return offer_part(job);
    PF_TRY(make_key(job));
    const pf_splitter *splitter = job->chain[0]->compiler->splitter;
    if (!build->may_split || !splitter || job->choice->flags & PFAT_CHOICE_LINKS)
        return offer(job);
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    PF_TRY(pfat_fatbin_image_kernels(build->fatbin, job->choice->image, &kernels, &count));
    return count > 1 ? split_or_offer(job, splitter) : offer(job);
}

pfat_status pf_jit(pf_build *build, const pfat_choice *choice) {
    jit job = {.build = build, .choice = choice};
    const pfat_status status = run_job(&job);
    pf_buffer_free(&job.images);
    pf_buffer_free(&job.options);
    return status;
}
