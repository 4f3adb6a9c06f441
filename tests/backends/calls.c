/* Each entry of the CUDA and HIP mini-drivers reaches the driver with the right arguments. Most tests use the
 * second device, which is never the thread's current one. */
#include "tests/backends/rig.h"

#include "common/util.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#define CALL(entry, ...) rig->ops->entry(rig->device, __VA_ARGS__)

static pfat_ptr allocate(test_rig *rig, size_t size) {
    pfat_ptr address = 0;
    assert_ok(CALL(alloc, size, false, &address));
    return address;
}

static pf_launch one_block(void) {
    return (pf_launch){.grid = {1, 1, 1}, .block = {32, 1, 1}};
}

static void allocates_each_kind_of_device_memory(test_rig *rig) {
    rig_open_device(rig, 1);
    pfat_ptr managed = 0;
    pfat_ptr ordered = 0;
    uint64_t free_bytes = 0;
    uint64_t total_bytes = 0;
    const pfat_ptr plain = allocate(rig, 100);
    assert_ok(CALL(alloc, 20, true, &managed));
    assert_ok(CALL(stream_alloc, rig->stream, 3, &ordered));
    assert_ok(CALL(memory, &free_bytes, &total_bytes));
    assert_int_equal(total_bytes, rig->fake->devices[1].memory_bytes);
    assert_int_equal(total_bytes - free_bytes, 123);
    assert_int_equal(fake_calls(rig->fake, "cuMemAllocManaged hipMallocManaged"), 1);
    assert_int_equal(fake_calls(rig->fake, "cuMemAllocAsync hipMallocAsync"), 1);
    assert_ok(CALL(free, plain));
    assert_ok(CALL(free, managed));
    assert_ok(CALL(stream_free, rig->stream, ordered));
    assert_error(CALL(free, plain), PFAT_ERROR_INVALID_ARGUMENT, "still alive");
    assert_error(CALL(alloc, (size_t)1 << 40, false, &managed), PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                 rig->is_cuda ? "1099511627776 bytes: cuMemAlloc_v2 gave CUDA_ERROR_OUT_OF_MEMORY (2)"
                              : "1099511627776 bytes: hipMalloc gave hipErrorOutOfMemory (2)");
}

static void pins_host_memory(test_rig *rig) {
    rig_open_device(rig, 1);
    void *pinned = NULL;
    pfat_ptr address = 0;
    assert_ok(CALL(host_alloc, 64, PFAT_HOST_MAPPED | PFAT_HOST_WRITE_COMBINED, &pinned));
    assert_int_equal(rig->fake->last_flags, 6);
    assert_ok(CALL(host_address, pinned, &address));
    assert_int_equal(address, (pfat_ptr)pinned);
    assert_ok(CALL(host_free, pinned));
    assert_error(CALL(host_alloc, (size_t)1 << 40, 0, &pinned), PFAT_ERROR_OUT_OF_MEMORY, "cannot pin");

    char own[64];
    assert_ok(CALL(host_register, own, sizeof own, PFAT_HOST_PORTABLE));
    assert_int_equal(rig->fake->last_flags, 1);
    assert_error(CALL(host_register, own, sizeof own, 0), PFAT_ERROR_EXISTS, "pinned already");
    assert_ok(CALL(host_unregister, own));
    assert_error(CALL(host_unregister, own), PFAT_ERROR_INVALID_ARGUMENT, "that was registered");
}

static void copies_and_fills(test_rig *rig) {
    rig_open_device(rig, 1);
    const pfat_ptr memory = allocate(rig, 20);
    char result[21] = "";
    assert_ok(CALL(fill, rig->stream, memory, 0x64636261, 4, 5));
    assert_ok(CALL(fill, rig->stream, memory + 1, '-', 1, 2));
    assert_ok(CALL(copy, rig->stream, PF_COPY_TO_DEVICE, memory + 8, (pfat_ptr) "XYZ", 3));
    assert_ok(CALL(copy, rig->stream, PF_COPY_ON_DEVICE, memory + 16, memory + 9, 2));
    assert_ok(CALL(copy, rig->stream, PF_COPY_TO_HOST, (pfat_ptr)result, memory, 20));
    assert_string_equal(result, "a--dabcdXYZdabcdYZcd");
    assert_status(CALL(copy, rig->stream, PF_COPY_TO_HOST, (pfat_ptr)result, memory, 21),
                  PFAT_ERROR_INVALID_ARGUMENT);
    assert_ok(CALL(free, memory));
}

static void copies_rectangles(test_rig *rig) {
    rig_open_device(rig, 1);
    const pfat_ptr first = allocate(rig, 12);
    const pfat_ptr second = allocate(rig, 15);
    char result[] = "............";
    assert_ok(CALL(copy_2d, rig->stream, PF_COPY_TO_DEVICE, first, 4, (pfat_ptr) "ab_cd_ef_", 3, 2, 3));
    assert_ok(CALL(copy_2d, rig->stream, PF_COPY_ON_DEVICE, second, 5, first, 4, 2, 3));
    assert_ok(CALL(copy_2d, rig->stream, PF_COPY_TO_HOST, (pfat_ptr)result, 4, second, 5, 2, 3));
    assert_string_equal(result, "ab..cd..ef..");

    const size_t pitch = (size_t)1 << 31;
    char *wide =
        mmap(NULL, pitch + 3, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(wide != MAP_FAILED);
    assert_ok(CALL(copy_2d, rig->stream, PF_COPY_TO_HOST, (pfat_ptr)wide, pitch, second, 5, 2, 2));
    assert_string_equal(wide, "ab");
    assert_string_equal(wide + pitch, "cd");
    munmap(wide, pitch + 3);
    assert_ok(CALL(free, first));
    assert_ok(CALL(free, second));
}

static void copies_from_another_device(test_rig *rig) {
    rig_open_device(rig, 1);
    void *other = NULL;
    pfat_ptr from = 0;
    assert_ok(rig->backend->device_open(rig->driver, 0, &other));
    assert_ok(rig->ops->alloc(other, 5, false, &from));
    const pfat_ptr to = allocate(rig, 5);
    memcpy((void *)from, "peer", 5);
    assert_ok(CALL(copy_peer, rig->stream, to, other, from, 5));
    assert_string_equal((const char *)to, "peer");
    assert_error(rig->ops->stream_check(other, rig->stream), PFAT_ERROR_INVALID_ARGUMENT, "another device");
    assert_ok(CALL(stream_check, rig->stream));
    assert_ok(CALL(stream_check, NULL));
    assert_ok(CALL(free, to));
    assert_ok(rig->ops->free(other, from));
    rig->ops->close(other);
}

static void opens_kernels_and_globals(test_rig *rig) {
    rig_open_device(rig, 1);
    rig_open_kernel(rig);
    const pfat_kernel_info *info = &rig->kernel_info;
    assert_int_equal(info->warp_size, 32);
    assert_int_equal(info->max_block_threads, 1024);
    assert_int_equal(info->static_shared_bytes, FAKE_STATIC_SHARED_BYTES);
    assert_int_equal(info->max_dynamic_shared_bytes,
                     (rig->is_cuda ? 163 : 64) * 1024 - FAKE_STATIC_SHARED_BYTES);
    assert_int_equal(info->registers, 32);
    assert_int_equal(info->local_bytes, 8);
    assert_int_equal(fake_calls(rig->fake, "cuFuncLoad"), rig->kind == FAKE_CUDA);

    pfat_ptr address = 0;
    size_t size = 0;
    void *unused = NULL;
    assert_ok(CALL(module_global, rig->module, "table", &address, &size));
    assert_int_equal(size, FAKE_GLOBAL_BYTES);
    assert_ok(CALL(fill, rig->stream, address, 0, 1, size));
    assert_error(CALL(module_global, rig->module, "absent", &address, &size), PFAT_ERROR_NOT_FOUND,
                 "\"absent\"");
    assert_error(
        CALL(kernel_open, rig->module, &(pfat_signature){.name = "absent"}, &rig->kernel_info, &unused),
        PFAT_ERROR_NOT_FOUND, "\"absent\"");
    assert_error(CALL(module_load, "no ELF", 7, &unused), PFAT_ERROR_IMAGE_REJECTED, "(200)");

    uint32_t blocks = 0;
    pf_launch shape = {.block = {64, 2, 2}};
    assert_ok(CALL(kernel_occupancy, rig->kernel, &shape, &blocks));
    assert_int_equal(blocks, FAKE_THREADS_PER_UNIT / 256 * FAKE_COMPUTE_UNITS);
    shape.shared_bytes = info->max_dynamic_shared_bytes;
    assert_ok(CALL(kernel_occupancy, rig->kernel, &shape, &blocks));
    assert_int_equal(blocks, FAKE_COMPUTE_UNITS);
}

static void store_argument(void *user, const fake_launch *launch) {
    memcpy(user, launch->params[0], sizeof(int));
}

static void launches(test_rig *rig) {
    rig_open_device(rig, 1);
    rig_open_kernel(rig);
    int argument = 42;
    int received = 0;
    rig->fake->on_launch = store_argument;
    rig->fake->user = &received;
    pf_launch launch = {.grid = {2, 3, 4},
                        .block = {5, 6, 7},
                        .shared_bytes = rig->kernel_info.max_dynamic_shared_bytes,
                        .params = (void *[]){&argument}};
    const fake_launch *seen = &rig->fake->last_launch;
    for (int cooperative = 0; cooperative < 2; cooperative++, argument++) {
        launch.flags = cooperative ? PFAT_LAUNCH_COOPERATIVE : 0;
        assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
        assert_int_equal(received, argument);
        assert_string_equal(seen->kernel, "scale");
        assert_int_equal(seen->device, 1);
        assert_ptr_equal(seen->stream, rig->stream);
        assert_memory_equal(seen->grid, launch.grid, sizeof launch.grid);
        assert_memory_equal(seen->block, launch.block, sizeof launch.block);
        assert_int_equal(seen->shared_bytes, launch.shared_bytes);
        assert_int_equal(seen->cooperative, cooperative);
    }
    assert_int_equal(fake_calls(rig->fake, "cuLaunchKernelEx"), 0);
    launch.grid[0] = 1000;
    assert_error(CALL(launch, rig->kernel, rig->stream, &launch), PFAT_ERROR_LAUNCH, "pfat_kernel_occupancy");
}

/* The driver's calls are nearly all of a launch's cost. */
static void a_launch_switches_only_if_it_must(test_rig *rig) {
    static const char switches[] = "cuCtxPushCurrent cuCtxPopCurrent hipSetDevice";
    rig_open_device(rig, 1);
    rig_open_kernel(rig);
    const pf_launch launch = one_block();
    for (int current = rig->is_cuda ? -1 : 0; current < 2; current++) {
        const bool must = current == 0 || (current < 0 && rig->fake->version < 13000);
        rig->fake->set_current(current);
        memset(rig->fake->calls, 0, sizeof rig->fake->calls);
        assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
        assert_int_equal(fake_calls(rig->fake, switches), must ? 2 : 0);
        long all = 0;
        for (const fake_call_count *call = rig->fake->calls; call->name; call++)
            all += call->count;
        if (!must)
            assert_int_equal(all, 2); /* asking what is current, and launching */
        assert_int_equal(rig->fake->current(), current);
    }
}

static void launches_clusters(test_rig *rig) {
    rig_open_device(rig, 0);
    rig_open_kernel(rig);
    pf_launch launch = {
        .grid = {16, 4, 1}, .block = {32, 1, 1}, .cluster = {2, 2, 1}, .shared_bytes = 200000};
    const fake_launch *seen = &rig->fake->last_launch;
    assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
    assert_memory_equal(seen->cluster, launch.cluster, sizeof launch.cluster);
    assert_memory_equal(seen->grid, launch.grid, sizeof launch.grid);
    assert_true(seen->shared_bytes == 200000 && seen->stream == rig->stream && !seen->early &&
                !seen->cooperative);

    uint32_t blocks = 0;
    assert_ok(CALL(kernel_occupancy, rig->kernel, &(pf_launch){.block = {32, 1, 1}, .cluster = {2, 2, 1}},
                   &blocks));
    assert_int_equal(blocks, FAKE_COMPUTE_UNITS / 4 * 4);

    launch.flags = PFAT_LAUNCH_EARLY | PFAT_LAUNCH_COOPERATIVE;
    launch.cluster[0] = 8;
    assert_error(CALL(launch, rig->kernel, rig->stream, &launch), PFAT_ERROR_LAUNCH, "LARGE_CLUSTERS");
    assert_ok(CALL(kernel_set_attribute, rig->kernel, PFAT_KERNEL_LARGE_CLUSTERS, 1));
    assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
    assert_true(seen->cluster[0] == 8 && seen->early && seen->cooperative);

    assert_ok(CALL(kernel_set_attribute, rig->kernel, PFAT_KERNEL_SHARED_CARVEOUT, 75));
    assert_int_equal(rig->fake->kernel_attributes[9], 75);
}

static void encodes_tensor_maps(test_rig *rig) {
    rig_open_device(rig, 0);
    pfat_tensor_map_desc desc = {.address = 4096,
                                 .extent = {100, 200, 3},
                                 .stride = {7, 800, 160000},
                                 .box = {8, 16, 1},
                                 .rank = 3,
                                 .element_bytes = 8,
                                 .swizzle_bytes = 64,
                                 .l2_promotion_bytes = 256};
    pfat_tensor_map map;
    fake_tensor_map seen;
    assert_ok(CALL(tensor_map_encode, &desc, &map));
    memcpy(&seen, &map, sizeof seen);
    assert_true(seen.address == 4096 && seen.rank == 3 && seen.type == 4 && seen.swizzle == 2 &&
                seen.promotion == 3);
    assert_memory_equal(seen.extent, desc.extent, sizeof seen.extent);
    assert_memory_equal(seen.stride, desc.stride + 1, sizeof seen.stride);
    assert_memory_equal(seen.box, desc.box, sizeof seen.box);
    for (int step = 0; step < 4; step++) {
        desc.element_bytes = 1U << step;
        desc.swizzle_bytes = step ? 16U << step : 0;
        desc.l2_promotion_bytes = step ? 32U << step : 0;
        assert_ok(CALL(tensor_map_encode, &desc, &map));
        memcpy(&seen, &map, sizeof seen);
        assert_true(seen.type == (step == 3 ? 4 : step) && seen.swizzle == step && seen.promotion == step);
    }
}

static void hip_refuses_what_it_would_get_wrong(test_rig *rig) {
    rig_open_device(rig, 0);
    rig_open_kernel(rig);
    assert_int_equal(rig->kernel_info.warp_size, 64);
    pf_launch launch = {.grid = {(1U << 22) - 1, 1, 1}, .block = {1024, 1, 1}};
    assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
    launch.grid[0]++;
    assert_error(CALL(launch, rig->kernel, rig->stream, &launch), PFAT_ERROR_LAUNCH,
                 "4194304 blocks of 1024 threads along x");

    void *graph = NULL;
    launch = one_block();
    launch.flags = PFAT_LAUNCH_COOPERATIVE;
    assert_ok(CALL(capture_begin, rig->stream));
    assert_error(CALL(launch, rig->kernel, rig->stream, &launch), PFAT_ERROR_UNSUPPORTED,
                 "outside the graph");
    assert_ok(CALL(capture_end, rig->stream, &graph));
    CALL(graph_destroy, graph);
}

static void hip_keeps_our_errors_apart_from_the_hosts(test_rig *rig) {
    rig_open_device(rig, 0);
    int (*last_error)(void) = pf_hip(rig->device)->take_last_error;
    pfat_ptr address = 0;
    assert_status(CALL(alloc, (size_t)1 << 40, false, &address), PFAT_ERROR_OUT_OF_DEVICE_MEMORY);
    assert_int_equal(last_error(), 0);
    assert_int_equal(pf_gpu(rig->device)->free(1), 1);
    assert_ok(CALL(stream_sync, rig->stream));
    assert_int_equal(last_error(), 1);

    rig_open_kernel(rig);
    rig->fake->hold_work = true;
    const pf_launch launch = one_block();
    assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
    assert_int_equal(pf_gpu(rig->device)->stream_sync(&address), 400);
    rig->fake->misuse[0] = 0;
    assert_status(CALL(stream_query, rig->stream), PFAT_ERROR_BUSY);
    assert_int_equal(last_error(), 400);
}

static void count(void *counter) {
    ++*(int *)counter;
}

static void orders_and_times_work(test_rig *rig) {
    rig_open_device(rig, 1);
    rig_open_kernel(rig);
    rig->fake->hold_work = true;
    const pf_launch launch = one_block();
    void *start = NULL;
    void *end = NULL;
    assert_ok(CALL(event_create, &start));
    assert_ok(CALL(event_create, &end));
    assert_ok(CALL(event_record, start, rig->stream));
    for (int i = 0; i < 3; i++)
        assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
    assert_ok(CALL(event_record, end, rig->stream));
    assert_status(CALL(event_query, end), PFAT_ERROR_BUSY);
    assert_status(CALL(stream_query, rig->stream), PFAT_ERROR_BUSY);
    assert_ok(CALL(stream_query, NULL));
    assert_ok(rig->ops->check(rig->device));
    assert_ok(CALL(event_sync, end));
    assert_ok(CALL(event_query, end));
    double ms = 0;
    assert_ok(CALL(event_elapsed, start, end, &ms));
    assert_true(ms == 3.0);

    void *waiter = NULL;
    assert_ok(CALL(stream_create, &waiter));
    assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
    assert_ok(CALL(event_record, end, rig->stream));
    assert_ok(CALL(stream_wait, waiter, end));
    assert_status(CALL(stream_query, waiter), PFAT_ERROR_BUSY);
    CALL(stream_destroy, waiter);
    assert_ok(CALL(stream_query, rig->stream));

    int calls = 0;
    assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
    assert_ok(CALL(stream_callback, rig->stream, count, &calls));
    assert_ok(rig->ops->sync(rig->device));
    assert_ok(CALL(stream_query, rig->stream));
    assert_int_equal(calls, 1);
    CALL(event_destroy, start);
    CALL(event_destroy, end);
}

static void captures_and_replays(test_rig *rig) {
    rig_open_device(rig, 1);
    rig_open_kernel(rig);
    const pf_launch launch = one_block();
    void *graph = NULL;
    void *second = NULL;
    assert_false(CALL(is_capturing, rig->stream));
    assert_ok(CALL(capture_begin, rig->stream));
    assert_true(CALL(is_capturing, rig->stream));
    assert_ok(CALL(launch, rig->kernel, rig->stream, &launch));
    assert_ok(rig->ops->check(rig->device));
    assert_ok(CALL(capture_end, rig->stream, &graph));
    assert_int_equal(rig->fake->launches, 0);
    assert_ok(CALL(stream_create, &second));
    assert_ok(CALL(graph_launch, graph, rig->stream));
    assert_ok(CALL(graph_launch, graph, second));
    assert_int_equal(rig->fake->launches, 2);
    CALL(stream_destroy, second);

    void *spoiled = NULL;
    assert_ok(CALL(capture_begin, rig->stream));
    assert_error(CALL(graph_launch, graph, rig->stream), PFAT_ERROR_BUSY, "during a capture");
    assert_int_equal(rig->fake->launches, 2);
    CALL(graph_destroy, graph); /* it is running, and its streams are captured or gone */
    if (CALL(capture_end, rig->stream, &spoiled) == PFAT_OK)
        CALL(graph_destroy, spoiled);

    assert_ok(CALL(capture_begin, rig->stream));
    assert_error(CALL(stream_sync, rig->stream), PFAT_ERROR_BUSY, "during a capture");
    assert_error(CALL(capture_end, rig->stream, &graph), PFAT_ERROR_DRIVER, "spoiled the capture");
    assert_false(CALL(is_capturing, rig->stream));

    fake_fail(rig->fake, "cuGraphInstantiateWithFlags hipGraphInstantiateWithFlags", 2, 1);
    assert_ok(CALL(capture_begin, rig->stream));
    assert_status(CALL(capture_end, rig->stream, &graph), PFAT_ERROR_OUT_OF_DEVICE_MEMORY);
}

static void spares_another_librarys_capture(test_rig *rig) {
    rig->fake->foreign_capture = true;
    rig_open_device(rig, 1);
    rig_open_kernel(rig);
    assert_ok(CALL(free, allocate(rig, 8)));
    assert_ok(CALL(stream_sync, rig->stream));
    assert_ok(rig->ops->check(rig->device));
    int mode = 0;
    assert_int_equal(pf_gpu(rig->device)->exchange_capture_mode(&mode), 0);
    assert_int_equal(mode, 0);
}

static void a_fault_loses_one_device(test_rig *rig) {
    static const int sticky[] = {214, 700, 702, 710, 719, /* CUDA's own: */ 220, 714, 715, 716, 717, 718};
    rig_open_device(rig, 1);
    void *other = NULL;
    assert_ok(rig->backend->device_open(rig->driver, 0, &other));
    for (size_t i = 0; i < (rig->is_cuda ? PF_COUNT(sticky) : 5); i++) {
        void *module = NULL;
        rig->fake->devices[1].fault = sticky[i];
        assert_error(rig->ops->check(rig->device), PFAT_ERROR_DEVICE_LOST, text_of("(%d)", sticky[i]));
        assert_status(CALL(stream_sync, rig->stream), PFAT_ERROR_DEVICE_LOST);
        assert_status(CALL(module_load, "", 1, &module), PFAT_ERROR_DEVICE_LOST);
        assert_ok(rig->ops->check(other));
    }
    rig->ops->close(other);
}

static void a_failed_assertion_gives_its_text(test_rig *rig) {
    const struct {
        Elf64_Ehdr header;
        char names[sizeof PFAT_ASSERT_CHANNEL_SYMBOL];
    } code = {{ELFMAG, .e_machine = rig->is_cuda ? EM_CUDA : EM_AMDGPU, .e_shoff = sizeof code},
              PFAT_ASSERT_CHANNEL_SYMBOL};
    rig_open_device(rig, 1);
    rig_open_kernel(rig);
    assert_int_equal(rig->fake->live[FAKE_PINNED], 0); /* that module does not assert */
    void *modules[2];
    pfat_assert_report *report = NULL;
    for (size_t i = 0; i < PF_COUNT(modules); i++) {
        pfat_ptr channel = 0;
        size_t size = 0;
        assert_ok(CALL(module_load, &code, sizeof code, &modules[i]));
        assert_ok(CALL(module_global, modules[i], PFAT_ASSERT_CHANNEL_SYMBOL, &channel, &size));
        assert_non_null(report = *(pfat_assert_report **)channel);
    }
    assert_int_equal(rig->fake->live[FAKE_PINNED], 1);

    *report = (pfat_assert_report){0, 12, {1, 2, 3}, {4, 5, 6}, "i < n", "k.cu", "scale"};
    assert_ok(CALL(stream_sync, rig->stream)); /* the kernel is still writing */
    report->complete = 1;
    rig->fake->devices[1].fault = rig->is_cuda ? 710 : 0;
    static const char text[] = "k.cu:12: scale: block [1,2,3], thread [4,5,6]: assertion `i < n` failed";
    assert_error(CALL(stream_sync, rig->stream), PFAT_ERROR_DEVICE_LOST, text);
    assert_error(rig->ops->sync(rig->device), PFAT_ERROR_DEVICE_LOST, text);
    assert_error(rig->ops->check(rig->device), PFAT_ERROR_DEVICE_LOST, text);
    for (size_t i = 0; i < PF_COUNT(modules); i++)
        CALL(module_unload, modules[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_FAKE(allocates_each_kind_of_device_memory),
        ON_EACH_FAKE(pins_host_memory),
        ON_EACH_FAKE(copies_and_fills),
        ON_EACH_FAKE(copies_rectangles),
        ON_EACH_FAKE(copies_from_another_device),
        ON_EACH_FAKE(opens_kernels_and_globals),
        ON_EACH_FAKE(launches),
        ON_EACH_VENDOR(a_launch_switches_only_if_it_must),
        ON_FAKE(launches_clusters, FAKE_CUDA),
        ON_FAKE(launches_clusters, FAKE_OLD_CUDA),
        ON_FAKE(encodes_tensor_maps, FAKE_CUDA),
        ON_FAKE(hip_refuses_what_it_would_get_wrong, FAKE_HIP),
        ON_FAKE(hip_keeps_our_errors_apart_from_the_hosts, FAKE_NEW_HIP),
        ON_EACH_FAKE(orders_and_times_work),
        ON_EACH_FAKE(captures_and_replays),
        ON_EACH_VENDOR(spares_another_librarys_capture),
        ON_EACH_VENDOR(a_fault_loses_one_device),
        ON_EACH_VENDOR(a_failed_assertion_gives_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
