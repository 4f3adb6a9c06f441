/* The tests' side of the fakes. */
#include "tests/fakes/fake.h"

#include "tests/fakes/names.h"
#include "tests/support/support.h"

#include <dlfcn.h>

fake_driver *fake_load(fake_kind kind) {
    static const char *const files[FAKE_KIND_COUNT] = {
        [FAKE_CUDA] = "cuda/libcuda.so.1",           [FAKE_OLD_CUDA] = "old-cuda/libcuda.so.1",
        [FAKE_HIP] = "hip/libamdhip64.so.6",         [FAKE_OLD_HIP] = "old-hip/libamdhip64.so.5",
        [FAKE_NEW_HIP] = "new-hip/libamdhip64.so.7",
    };
    static const char *paths[FAKE_KIND_COUNT];
    if (!paths[kind])
        paths[kind] = build_path(text_of("lib/fakes/%s", files[kind]));
    void *library = dlopen(paths[kind], RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    fake_driver *fake = library ? dlsym(library, "fake_state") : NULL;
    if (!fake)
        fail_test("cannot load the fake driver: %s", dlerror());
    fake->reset();
    fake->path = paths[kind];
    return fake;
}

long fake_calls(const fake_driver *fake, const char *names) {
    long count = 0;
    for (const fake_call_count *call = fake->calls; call->name; call++)
        if (fake_is_named(call->name, names))
            count += call->count;
    return count;
}

void fake_fail(fake_driver *fake, const char *names, int code, long times) {
    fake->failing_names = names;
    fake->failing_code = code;
    fake->failing_times = times;
}

void fake_assert_clean(const fake_driver *fake) {
    static const char *const kinds[FAKE_OBJECT_KIND_COUNT] = {
        "contexts", "allocations", "pinned allocations", "registrations", "modules",
        "streams",  "events",      "recordings",         "graphs",        "links"};
    const char *after = fake->failed_call ? text_of(" after %s failed", fake->failed_call) : "";
    if (fake->misuse[0])
        fail_test("the driver was misused%s: %s", after, fake->misuse);
    for (int kind = 0; kind < FAKE_OBJECT_KIND_COUNT; kind++)
        if (fake->live[kind])
            fail_test("%ld %s leaked%s", fake->live[kind], kinds[kind], after);
}
