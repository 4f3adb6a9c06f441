#include "tools/polyfat/tune/sweep.h"

#include "common/prefix.h"
#include "tools/polyfat/harness/expression.h"
#include "tools/polyfat/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_COMBINATIONS = 100000
};

/* One --sweep, as its entries "NAME=VALUE". */
typedef pf_words axis;

const char *status_name(candidate_status status) {
    static const char *const names[] = {"pending",       "ok",          "wrong", "crashed", "timeout",
                                        "compile-error", "launch-error"};
    return names[status];
}

void reject(candidate *self, candidate_status status) {
    self->status = status;
    pf_buffer_printf(&self->message, "%s", pfat_last_error());
}

const char *find_same_name(const pf_words *list, const char *entry) {
    const size_t length = strcspn(entry, "=");
    for (const char *const *other = pf_words_list(list); *other; other++)
        if (strcspn(*other, "=") == length && strncmp(*other, entry, length) == 0)
            return *other;
    return NULL;
}

static bool is_block(const char *entry) {
    return pf_starts_with(entry, "block=");
}

static pfat_status add_value(invocation *call, const char *given, int name_length, char *value,
                             axis *entries) {
    value += strspn(value, " ");
    size_t length = strlen(value);
    while (length && value[length - 1] == ' ')
        value[--length] = 0;
    if (!length || strchr(value, '\n'))
        return usage_error(call, "--sweep %s has an empty or broken value; write NAME=A,B,...", given);
    /* A compiler would not know 1K. */
    const char *end = value;
    uint64_t size = 0;
    if (take_size(&end, &size) && !*end && !isdigit((unsigned char)end[-1]))
        pf_words_add(entries, "%.*s=%llu", name_length, given, (unsigned long long)size);
    else
        pf_words_add(entries, "%.*s=%s", name_length, given, value);
    return pf_words_status(entries);
}

static pfat_status read_axis(invocation *call, const char *given, pf_words *taken, axis *entries) {
    int length = 0;
    while (isalnum((unsigned char)given[length]) || given[length] == '_')
        length++;
    if (length == 0 || isdigit((unsigned char)*given) || given[length] != '=')
        return usage_error(call, "--sweep takes NAME=A,B,..., such as TILE=16,32, not '%s'", given);
    if (find_same_name(taken, given) || (is_block(given) && has_option(call, "block")))
        return usage_error(call, "%.*s is given twice; put all of its values in one --sweep", length, given);
    pf_words_add(taken, "%s", given);
    for (char *rest = strdupa(given + length + 1); rest;)
        PF_TRY(add_value(call, given, length, strsep(&rest, ","), entries));
    return PFAT_OK;
}

static pfat_status meets_constraints(invocation *call, const pf_words *names, bool *out_met) {
    int64_t value = 1;
    for (const argument *given = call->arguments; value && given < call->arguments + call->count; given++)
        if (is_option(given, "where") && evaluate(given->value, names, &value) != PFAT_OK)
            return usage_error(call, "--where '%s': %s", given->value, pfat_last_error());
    *out_met = value != 0;
    return PFAT_OK;
}

/* A constraint may name the block, and may also be what rules out a block that makes no sense. */
static pfat_status plan_launch(invocation *call, candidate *self, pf_words *names, bool *out_allowed) {
    const char *swept = find_same_name(&self->parameters, "block");
    pf_words_add_list(names, "", pf_words_list(&self->defines));
    const pfat_status status =
        read_block(call, swept ? strchr(swept, '=') + 1 : option_value(call, "block"), names, &self->launch);
    pf_saved_error failure;
    pf_save_error(&failure);
    const pfat_status judged = meets_constraints(call, names, out_allowed);
    if (judged == PFAT_OK && !*out_allowed) {
        call->misused = false;
        return PFAT_OK;
    }
    if (status != PFAT_OK)
        pf_restore_error(&failure);
    PF_TRY(status);
    PF_TRY(judged);
    return read_launch(call, names, &self->launch);
}

static void free_candidate(candidate *self) {
    pf_words_free(&self->parameters);
    pf_words_free(&self->defines);
    pf_buffer_free(&self->name);
    pf_buffer_free(&self->message);
    pf_buffer_free(&self->times.samples);
    pfat_fatbin_release(self->fatbin);
    *self = (candidate){0};
}

static bool same_defines(const candidate *a, const candidate *b) {
    for (size_t i = a->defines.count; i-- > 0;)
        if (strcmp(pf_words_list(&a->defines)[i], pf_words_list(&b->defines)[i]) != 0)
            return false;
    return true;
}

/* The last axis varies fastest. */
static pfat_status add_combination(sweep *self, const axis *axes, size_t total, size_t number) {
    candidate *next = &self->candidates[self->count++];
    pf_words_add_list(&next->defines, "", self->plan.compile.options.defines);
    for (const axis *each = axes; each->count; each++) {
        total /= each->count;
        const char *entry = pf_words_list(each)[number / total % each->count];
        pf_words_add(&next->parameters, "%s", entry);
        pf_buffer_printf(&next->name, "%s%s", each == axes ? "" : " ", entry);
        if (!is_block(entry))
            pf_words_add(&next->defines, "%s", entry);
    }
    PF_TRY(pf_words_status(&next->parameters));
    PF_TRY(pf_words_status(&next->defines));
    pf_words names = {0};
    bool allowed = false;
    const pfat_status status = plan_launch(self->plan.call, next, &names, &allowed);
    pf_words_free(&names);
    if (status != PFAT_OK)
        return pf_fail_within(status, "with %s", pf_buffer_text(&next->name));
    while (allowed && next->build + 1 < self->count && !same_defines(&self->candidates[next->build], next))
        next->build++;
    if (!allowed) {
        free_candidate(&self->candidates[--self->count]);
        self->excluded++;
    }
    return PFAT_OK;
}

static pfat_status combine(sweep *self, axis *axes, pf_words *taken) {
    invocation *call = self->plan.call;
    size_t total = 1;
    axis *next = axes;
    pf_words_add_list(taken, "", self->plan.compile.options.defines);
    for (const argument *given = call->arguments; given < call->arguments + call->count; given++) {
        if (!is_option(given, "sweep"))
            continue;
        PF_TRY(read_axis(call, given->value, taken, next));
        total *= next++->count;
        if (total > MOST_COMBINATIONS)
            return usage_error(call, "there are more than %d combinations", MOST_COMBINATIONS);
    }
    self->candidates = calloc(total + 1, sizeof *self->candidates);
    if (!self->candidates)
        return pf_out_of_memory();
    for (size_t number = 0; number < total; number++)
        PF_TRY(add_combination(self, axes, total, number));
    return self->count ? PFAT_OK : usage_error(call, "--where rules out all %zu combinations", total);
}

pfat_status read_sweep(sweep *self) {
    const size_t count = option_count(self->plan.call, "sweep");
    axis *axes = calloc(count + 1, sizeof *axes);
    pf_words taken = {0};
    const pfat_status status = axes ? combine(self, axes, &taken) : pf_out_of_memory();
    for (size_t i = 0; axes && i < count; i++)
        pf_words_free(&axes[i]);
    free(axes);
    pf_words_free(&taken);
    return status;
}

void free_sweep(sweep *self) {
    for (size_t i = 0; i < self->count; i++)
        free_candidate(&self->candidates[i]);
    free(self->candidates);
    pf_words_free(&self->inherited);
    pf_buffer_free(&self->symbol);
    free_trial_plan(&self->plan);
}

static int by_rank(const void *left, const void *right, void *candidates) {
    const candidate *a = (const candidate *)candidates + *(const size_t *)left;
    const candidate *b = (const candidate *)candidates + *(const size_t *)right;
    if ((a->status == CANDIDATE_OK) != (b->status == CANDIDATE_OK))
        return a->status == CANDIDATE_OK ? -1 : 1;
    if (a->status == CANDIDATE_OK && a->ms.median != b->ms.median)
        return a->ms.median < b->ms.median ? -1 : 1;
    return (a > b) - (a < b);
}

size_t *ranking_of(const sweep *self) {
    size_t *ranking = calloc(self->count + 1, sizeof *ranking);
    for (size_t i = 0; ranking && i < self->count; i++)
        ranking[i] = i;
    if (ranking)
        qsort_r(ranking, self->count, sizeof *ranking, by_rank, self->candidates);
    return ranking;
}
