/* What must not grow with the size of a module, or wait for another thread's slow work. */
#include "tests/loader/fixture.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

static size_t choices_read;

/* NOLINTBEGIN(misc-use-internal-linkage): the linker's names */
const pfat_choice *__real_pfat_selection_choice(const pfat_selection *selection, size_t position);

const pfat_choice *__wrap_pfat_selection_choice(const pfat_selection *selection, size_t position) {
    choices_read++;
    return __real_pfat_selection_choice(selection, position);
}
/* NOLINTEND(misc-use-internal-linkage) */

enum {
    UNITS = 1000
};

static void assert_lookups_visit_few_units(pfat_module *module) {
    for (int unit = 0; unit < UNITS; unit += 333) {
        pfat_kernel *kernel = NULL;
        choices_read = 0;
        assert_ok(pfat_module_kernel(module, text_of("k%d", unit), &kernel));
        if (unit > 0) /* the first may build a table of the names */
            assert_in_range(choices_read, 1, UNITS / 20);
        pfat_kernel_release(kernel);
    }
    pfat_module_release(module);
}

static void a_lookup_does_not_visit_every_unit(void **state) {
    const fixture *self = *state;
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_create(&fatbin));
    for (int unit = 0; unit < UNITS; unit++) {
        const char *name = text_of("k%d", unit);
        const char *ptx =
            text_of(".version 8.0\n.target sm_80\n.address_size 64\n.entry %s() { ret; }", name);
        assert_ok(pfat_fatbin_add(fatbin, ptx, strlen(ptx),
                                  &(pfat_add_options){sizeof(pfat_add_options), .unit = name}));
    }
    pfat_module *module = NULL;
    assert_ok(pfat_module_load_fatbin(self->device, fatbin, NULL, &module));
    assert_lookups_visit_few_units(module);

    pfat_bytes indexed = {0};
    assert_ok(pfat_fatbin_write(fatbin, NULL, &indexed));
    assert_ok(pfat_module_load(self->device, indexed.data, indexed.size, NULL, &module));
    assert_lookups_visit_few_units(module);
    pfat_bytes_free(&indexed);
    pfat_fatbin_release(fatbin);
}

typedef struct release_attempt {
    pfat_event *event;
    bool finished;
} release_attempt;

static void *release_event(void *event) {
    pfat_event_release(event);
    return NULL;
}

/* A backend's devices are logged while its driver is still loading. */
static void release_on_another_thread(void *user, pfat_log_level level, const char *message) {
    (void)level;
    release_attempt *attempt = user;
    if (strncmp(message, "hip: ", 5) != 0)
        return;
    pthread_t thread;
    const struct timespec deadline = {.tv_sec = time(NULL) + 100};
    attempt->finished = pthread_create(&thread, NULL, release_event, attempt->event) == 0 &&
                        pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

static void a_release_does_not_wait_for_a_driver_to_load(void **state) {
    fixture *self = *state;
    static release_attempt attempt;
    self->options.log = release_on_another_thread;
    self->options.user = &attempt;
    self->options.log_level = PFAT_LOG_INFO;
    fixture_reopen(self);
    assert_ok(pfat_event_create(self->device, &attempt.event));
    size_t count = 0;
    assert_ok(pfat_runtime_device_count(pfat_device_runtime(self->device), &count));
    assert_true(attempt.finished);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        loader_test(a_lookup_does_not_visit_every_unit),
        loader_test(a_release_does_not_wait_for_a_driver_to_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
