/* The devices that a program sees: those of one backend, in its own order. */
#ifndef POLYFAT_COMPAT_CUDART_DEVICES_H
#define POLYFAT_COMPAT_CUDART_DEVICES_H

#include "compat/cudart/errors.h"

#include <atomic>
#include <mutex>

namespace cudart {

class Device {
  public:
    Device(int number, const pfat_device_info &described) : ordinal(number), info(described) {}

    /* Opens it on first use. */
    pfat_device *handle();

    bool can(uint64_t capability) const {
        return (info.capabilities & capability) != 0;
    }
    bool is_nvidia() const;

    const int ordinal;
    const pfat_device_info info;

    /* Hints, which a program may set and read back. */
    std::atomic<unsigned> flags{cudaDeviceMapHost};
    std::atomic<cudaFuncCache> cache_preference{cudaFuncCachePreferNone};
    std::atomic<uint64_t> pool_threshold{0};

  private:
    std::mutex opening;
    std::atomic<pfat_device *> opened{nullptr};
};

Device &device_at(int ordinal);

/* Whether the process is exiting, when a driver may have shut down already. */
bool is_exiting();

/* That of this thread. */
Device &current_device();

} // namespace cudart

#endif
