/* The objects of one type that a program holds, so that a stale handle is an error. */
#ifndef POLYFAT_COMPAT_CUDART_HANDLES_H
#define POLYFAT_COMPAT_CUDART_HANDLES_H

#include "compat/cudart/errors.h"
#include "compat/cudart/singleton.h"

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

namespace cudart {

template <typename Object> class Handles {
  public:
    Object *add(const std::shared_ptr<Object> &object) {
        const std::lock_guard guard(lock);
        return objects.emplace(object.get(), object).first->second.get();
    }

    std::shared_ptr<Object> find(const Object *handle) {
        const std::shared_lock guard(lock);
        const auto found = objects.find(handle);
        if (found == objects.end())
            fail(cudaErrorInvalidResourceHandle, "the handle was never created, or has been destroyed");
        return found->second;
    }

    /* The object may wait for the device as it goes, so that happens outside the lock. */
    std::shared_ptr<Object> remove(const Object *handle) {
        std::shared_ptr<Object> object = find(handle);
        const std::lock_guard guard(lock);
        objects.erase(handle);
        return object;
    }

    std::vector<std::shared_ptr<Object>> all() {
        const std::shared_lock guard(lock);
        std::vector<std::shared_ptr<Object>> list;
        list.reserve(objects.size());
        for (const auto &entry : objects)
            list.push_back(entry.second);
        return list;
    }

  private:
    std::shared_mutex lock;
    std::unordered_map<const Object *, std::shared_ptr<Object>> objects;
};

template <typename Handle, void (*release)(Handle *)> struct Release {
    void operator()(Handle *handle) const {
        release(handle);
    }
};

/* A reference to one of polyfat's handles. */
template <typename Handle, void (*release)(Handle *)>
class Owned : public std::unique_ptr<Handle, Release<Handle, release>> {
  public:
    Owned() = default;

    /* Calls a function of polyfat whose last parameter receives the handle. */
    template <typename Create, typename... Arguments> explicit Owned(Create create, Arguments... arguments) {
        Handle *handle = nullptr;
        check(create(arguments..., &handle));
        this->reset(handle);
    }
};

using OwnedEvent = Owned<pfat_event, pfat_event_release>;
using OwnedStream = Owned<pfat_stream, pfat_stream_release>;

} // namespace cudart

#endif
