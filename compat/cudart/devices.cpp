#include "compat/cudart/devices.h"

#include "compat/cudart/memory.h"
#include "compat/cudart/modules.h"
#include "compat/cudart/streams.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>

namespace cudart {
namespace {

int ordinal_in(const pfat_device_info &info) {
    return static_cast<int>(strtol(strchr(info.id, ':') + 1, nullptr, 10));
}

std::atomic<bool> exiting;

/* If its constructor fails, the next call tries again. */
struct Machine {
    Owned<pfat_runtime, pfat_runtime_release> runtime{pfat_runtime_create, nullptr};
    std::deque<Device> devices;

    Machine() {
        std::vector<pfat_device_info> found = list();
        /* Most programs need more than OpenCL has, so it serves only where it is alone. */
        const auto suits = [](const pfat_device_info &info) {
            return (info.capabilities & PFAT_CAN_GLOBALS) && has_code_for(info);
        };
        const auto best = std::find_if(found.begin(), found.end(), suits);
        const std::string backend = (best == found.end() ? found.front() : *best).backend;
        std::stable_sort(found.begin(), found.end(),
                         [](const auto &a, const auto &b) { return ordinal_in(a) < ordinal_in(b); });
        for (const pfat_device_info &info : found)
            if (info.backend == backend)
                devices.emplace_back(static_cast<int>(devices.size()), info);
    }

    /* Best first. */
    std::vector<pfat_device_info> list() const {
        size_t count = 0;
        check(pfat_runtime_device_count(runtime.get(), &count));
        if (!count) { /* opening one says why */
            pfat_device *none = nullptr;
            fail(pfat_device_open(runtime.get(), "best", nullptr, &none));
        }
        std::vector<pfat_device_info> infos(count, PFAT_SIZED(pfat_device_info));
        for (size_t i = 0; i < count; i++)
            check(pfat_runtime_device_info(runtime.get(), i, &infos[i]));
        return infos;
    }
};

thread_local int current_ordinal;

pfat_limit limit_named(cudaLimit limit) {
    switch (limit) {
    case cudaLimitStackSize:
        return PFAT_LIMIT_STACK;
    case cudaLimitPrintfFifoSize:
        return PFAT_LIMIT_PRINTF;
    case cudaLimitMallocHeapSize:
        return PFAT_LIMIT_HEAP;
    default:
        fail(cudaErrorUnsupportedLimit,
             "polyfat has only the limits of the stack, of printf and of the heap");
    }
}

} // namespace

pfat_device *Device::handle() {
    if (pfat_device *device = opened.load(std::memory_order_acquire))
        return device;
    const std::lock_guard guard(opening);
    if (!opened) {
        pfat_device *device = nullptr;
        check(pfat_device_open(singleton<Machine>().runtime.get(), info.id, nullptr, &device));
        opened = device;
        static_cast<void>(std::atexit([] { exiting = true; })); /* it runs before the driver's own */
    }
    return opened;
}

bool Device::is_nvidia() const {
    return strcmp(info.backend, "cuda") == 0;
}

Device &device_at(int ordinal) {
    std::deque<Device> &devices = singleton<Machine>().devices;
    if (ordinal < 0 || static_cast<size_t>(ordinal) >= devices.size())
        fail(cudaErrorInvalidDevice, "there is no device " + std::to_string(ordinal) + "; the backend " +
                                         devices[0].info.backend + " has " + std::to_string(devices.size()));
    return devices[static_cast<size_t>(ordinal)];
}

bool is_exiting() {
    return exiting;
}

Device &current_device() {
    return device_at(current_ordinal);
}

} // namespace cudart

using namespace cudart;

cudaError_t cudaRuntimeGetVersion(int *version) {
    return call([&] { at(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int *version) {
    return call([&] {
        const Device &device = current_device();
        at(version) = device.is_nvidia() ? static_cast<int>(device.info.driver_version) : CUDART_VERSION;
    });
}

cudaError_t cudaGetDeviceCount(int *count) {
    return call([&] {
        at(count) = 0;
        *count = static_cast<int>(singleton<Machine>().devices.size());
    });
}

cudaError_t cudaGetDevice(int *device) {
    return call([&] { at(device) = current_device().ordinal; });
}

cudaError_t cudaSetDevice(int device) {
    return call([&] {
        device_at(device).handle();
        current_ordinal = device;
    });
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
    return call([&] { at(flags) = current_device().flags; });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    return call([&] { current_device().flags = flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference) {
    return call([&] { at(preference) = current_device().cache_preference; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
    return call([&] { current_device().cache_preference = preference; });
}

/* No GPU that polyfat runs on has banks of another width. */
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) {
    return call([] { current_device(); });
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
    return call(
        [&] { check(pfat_device_get_limit(current_device().handle(), limit_named(limit), &at(value))); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    return call([&] { check(pfat_device_set_limit(current_device().handle(), limit_named(limit), value)); });
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    return call([&] {
        device_at(device);
        device_at(peer);
        at(can) = 0;
    });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
    return call([&] {
        device_at(peer);
        const char *message =
            "a kernel cannot reach another device's memory under polyfat; copy it with cudaMemcpyPeer";
        print_once(message);
        fail(cudaErrorPeerAccessUnsupported, message);
    });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
    return call([&] {
        device_at(peer);
        fail(cudaErrorPeerAccessNotEnabled, {});
    });
}

cudaError_t cudaDeviceSynchronize() {
    return call([] { synchronize(current_device()); });
}

cudaError_t cudaDeviceReset() {
    return call([] {
        Device &device = current_device();
        if (!try_to_synchronize(device)) /* a lost device takes no more calls */
            return;
        destroy_streams(device);
        unload_modules(device);
        free_allocations(device);
    });
}

cudaError_t cudaThreadSynchronize() {
    return cudaDeviceSynchronize();
}

cudaError_t cudaThreadExit() {
    return cudaDeviceReset();
}

/* As in CUDA when no profiler is attached. */
cudaError_t cudaProfilerStart() {
    return cudaSuccess;
}

cudaError_t cudaProfilerStop() {
    return cudaSuccess;
}
