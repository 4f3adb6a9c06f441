/* Many processes and threads on one cache, some of them killed. */
#include "tests/cache/fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

typedef struct tally {
    atomic_int started;
    atomic_int compiles;
    atomic_int compiling;
    atomic_bool four_at_once;
    int expected;
    uint64_t seed;
} tally;

static tally *counts;

static void start_counting(fixture *self, int expected, void (*while_compiling)(fixture *)) {
    counts = shared_memory(sizeof *counts);
    counts->expected = expected;
    self->while_compiling = while_compiling;
}

/* It lasts until all the others have started, so that none of them finds the entry by coming late. */
static void slow_compile(fixture *self) {
    (void)self;
    counts->compiles++;
    while (counts->started < counts->expected)
        sleep_us(1000);
    sleep_us(200000);
}

static const char *load_on_thread(void *context, int index) {
    (void)index;
    counts->started++;
    return load(context, 1) == WRONG_CODE ? "wrong code" : NULL;
}

static void load_in_child(void *context) {
    require(!load_on_thread(context, 0));
}

static void run_processes(fixture *self, int count, pid_t to_kill) {
    pid_t children[32];
    for (int i = 0; i < count; i++)
        children[i] = start_child(load_in_child, self);
    if (to_kill) {
        sleep_us(50000);
        require(kill(to_kill, SIGKILL) == 0);
        assert_int_equal(wait_for_child(to_kill), 128 + SIGKILL);
    }
    for (int i = 0; i < count; i++)
        assert_int_equal(wait_for_child(children[i]), 0);
}

static void thirty_two_processes_compile_once(void **state) {
    fixture *self = *state;
    start_counting(self, 32, slow_compile);
    run_processes(self, 32, 0);
    assert_int_equal(counts->compiles, 1);
    assert_int_equal(usage_of(self->dir).litter, 0);

    require(truncate(entry_path(self, 1), 100) == 0);
    start_counting(self, 32, slow_compile);
    run_processes(self, 32, 0);
    assert_int_equal(counts->compiles, 1);
}

static void sixteen_threads_compile_once(void **state) {
    start_counting(*state, 16, slow_compile);
    run_threads(16, load_on_thread, *state);
    assert_int_equal(counts->compiles, 1);
}

static void endless_compile(fixture *self) {
    (void)self;
    counts->compiling++;
    (void)pause();
}

static void one_waiter_takes_over_from_a_killed_compiler(void **state) {
    fixture *self = *state;
    start_counting(self, 1, endless_compile);
    const pid_t doomed = start_child(load_in_child, self);
    while (!counts->compiling)
        sleep_us(1000);
    start_counting(self, 31, slow_compile);
    run_processes(self, 31, doomed);
    assert_int_equal(counts->compiles, 1);
}

/* It gives three others two seconds to join it, so that a busy machine does not look like a queue. */
static void compile_until_joined(fixture *self) {
    if (++counts->compiling >= 4)
        counts->four_at_once = true;
    slow_compile(self);
    for (int tries = 0; tries < 200 && !counts->four_at_once; tries++)
        sleep_us(10000);
    counts->compiling--;
}

static void waiters_do_not_queue_for_code_that_cannot_be_stored(void **state) {
    fixture *self = *state;
    self->settings.cache_max_size = 1;
    start_counting(self, 16, compile_until_joined);
    run_threads(16, load_on_thread, self);
    assert_int_equal(counts->compiles, 16);
    assert_true(counts->four_at_once);
}

static void wait_for_ever(void *context) {
    (void)context;
    (void)pause();
}

static void a_lock_is_per_key_and_its_holders_alone(void **state) {
    fixture *self = *state;
    const pf_cache_key key = key_of(1);
    const pf_cache_key other = key_of(2);
    self->settings.cache_wait_ms = 20;
    const int lock = pf_cache_lock(self->cache, &key);
    require(lock >= 0);
    assert_true(fcntl(lock, F_GETFD) & FD_CLOEXEC);
    const int other_lock = pf_cache_lock(self->cache, &other);
    require(other_lock >= 0);
    pf_cache_unlock(other_lock);
    assert_ok(pf_cache_clear(self->cache));

    /* The lock has outlasted those, so this gives up waiting and compiles. A reader takes none. */
    assert_int_equal(pf_cache_lock(self->cache, &key), -1);
    assert_int_equal(load(self, 1), COMPILED);
    assert_int_equal(load(self, 1), HIT);

    const pid_t forked = start_child(wait_for_ever, NULL);
    pf_cache_unlock(lock);
    const int again = pf_cache_lock(self->cache, &key);
    pf_cache_unlock(again);
    require(kill(forked, SIGKILL) == 0 && wait_for_child(forked) == 128 + SIGKILL);
    assert_true(again >= 0);
}

enum {
    KEYS = 40
};

static const char *churn_on_thread(void *context, int index) {
    fixture *self = context;
    uint64_t seed = (uint64_t)index;
    for (int i = 0; i < 100; i++) {
        if (load(self, next_random(&seed) % KEYS) == WRONG_CODE)
            return "wrong code";
        if (index == 0 && i % 20 == 0 && pf_cache_clear(self->cache) != PFAT_OK)
            return pfat_last_error();
    }
    return NULL;
}

static void threads_load_evict_and_clear_at_once(void **state) {
    fixture *self = *state;
    self->settings.cache_max_size = 128 * KIB;
    run_threads(16, churn_on_thread, self);
    assert_string_equal(self->last_warning, "");
    assert_in_range(usage_of(self->dir).bytes, 1, 140 * KIB);
}

static void churn_until_killed(void *context) {
    uint64_t seed = counts->seed + (uint64_t)counts->started++;
    for (;;)
        require(load(context, next_random(&seed) % KEYS) != WRONG_CODE);
}

static void two_hundred_kills_do_no_harm(void **state) {
    fixture *self = *state;
    self->code_size = 64 * KIB;
    self->settings.cache_max_size = 8 * self->code_size;
    uint64_t seed = 7;
    for (int round = 0; round < 100; round++) {
        start_counting(self, 0, NULL);
        counts->seed = next_random(&seed);
        const pid_t pair[] = {start_child(churn_until_killed, self), start_child(churn_until_killed, self)};
        while (counts->started < 2)
            sleep_us(100);
        for (size_t i = 0; i < PF_COUNT(pair); i++) {
            sleep_us((long)(next_random(&seed) % 3000));
            require(kill(pair[i], SIGKILL) == 0);
            assert_int_equal(wait_for_child(pair[i]), 128 + SIGKILL);
        }
        const usage used = usage_of(self->dir);
        assert_in_range(used.litter, 0, 1);
        assert_in_range(used.bytes, 0, self->settings.cache_max_size * 11 / 10);
    }
    for (unsigned i = 0; i < KEYS; i++) {
        assert_int_not_equal(load(self, i), WRONG_CODE);
        assert_int_equal(load(self, i), HIT);
    }
    assert_int_equal(usage_of(self->dir).litter, 0);
    assert_string_equal(self->last_warning, ""); /* no entry was ever seen torn */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cache_test(thirty_two_processes_compile_once),
        cache_test(sixteen_threads_compile_once),
        cache_test(one_waiter_takes_over_from_a_killed_compiler),
        cache_test(waiters_do_not_queue_for_code_that_cannot_be_stored),
        cache_test(a_lock_is_per_key_and_its_holders_alone),
        cache_test(threads_load_evict_and_clear_at_once),
        cache_test(two_hundred_kills_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
