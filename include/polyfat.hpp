/* polyfat in C++17: handles that own, kernels with their parameters' types, and exceptions.
 *
 *     polyfat::Device device("best");
 *     auto scale = polyfat::Module::load_file(device, "kernels.pfat").kernel<float *, float, int>("scale");
 *     polyfat::Buffer<float> x(device, values);
 *     scale(device.stream(), pfat_cover(n, 256), x.data(), 2.0f, n);
 *     values = x.download(device.stream());
 *
 * Copies of a handle share its object. get() gives the C handle, for the rest of polyfat.h. */
#ifndef POLYFAT_HPP
#define POLYFAT_HPP

#include <polyfat.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace polyfat {

class Error : public std::runtime_error {
  public:
    explicit Error(pfat_status status) : std::runtime_error(pfat_last_error()), status_(status) {}
    pfat_status status() const noexcept {
        return status_;
    }

  private:
    pfat_status status_;
};

/* Throws unless a call of the C API succeeded. */
inline void check(pfat_status status) {
    if (status != PFAT_OK)
        throw Error(status);
}

/* ---- Parameters' types ---- */

/* The argument of a parameter that points to shared memory, which OpenCL C kernels have. */
struct Local {
    size_t bytes;
};

/* Specialise it for a number of another library: `template <> inline constexpr pfat_type
 * polyfat::type_of<__half> = PFAT_TYPE_F16;` */
template <typename T>
inline constexpr pfat_type type_of = []() -> pfat_type {
    if constexpr (std::is_enum_v<T>)
        return type_of<std::underlying_type_t<T>>;
    else if constexpr (std::is_same_v<T, bool>)
        return PFAT_TYPE_BOOL;
    else if constexpr (std::is_integral_v<T>) {
        static_assert(sizeof(T) <= 8, "a kernel's integers have at most 64 bits");
        const pfat_type is_unsigned = std::is_unsigned_v<T> && !std::is_same_v<T, char>;
        return is_unsigned + (sizeof(T) == 1   ? PFAT_TYPE_I8
                              : sizeof(T) == 2 ? PFAT_TYPE_I16
                              : sizeof(T) == 4 ? PFAT_TYPE_I32
                                               : PFAT_TYPE_I64);
    } else if constexpr (std::is_floating_point_v<T>) {
        static_assert(sizeof(T) == 4 || sizeof(T) == 8, "a kernel's floats are float and double");
        return sizeof(T) == 4 ? PFAT_TYPE_F32 : PFAT_TYPE_F64;
    } else
        return PFAT_TYPE_STRUCT;
}();

namespace detail {

/* The parameter's word for pfat_kernel_expect. */
template <typename T> std::string word_of() {
    if constexpr (std::is_same_v<T, Local>)
        return "local";
    else if constexpr (std::is_pointer_v<T>) {
        constexpr pfat_type element = type_of<std::remove_cv_t<std::remove_pointer_t<T>>>;
        return pfat_type_name(PFAT_TYPE_POINTER + (element == PFAT_TYPE_STRUCT ? 0 : element));
    } else if constexpr (type_of<T> == PFAT_TYPE_STRUCT)
        return "struct:" + std::to_string(sizeof(T));
    else
        return pfat_type_name(type_of<T>);
}

template <typename T> pfat_arg arg_of(const T &value) {
    return {&value, sizeof(T)}; // NOLINT(bugprone-sizeof-expression): a pointer is passed by value
}

inline pfat_arg arg_of(const Local &local) {
    return {nullptr, local.bytes};
}

/* Calls a function whose last parameter is its result. */
template <typename Result, typename Function, typename... Args>
Result result_of(Function call, Args... args) {
    Result result{};
    check(call(args..., &result));
    return result;
}

template <typename Object, void (*Release)(Object *)> class Handle {
  public:
    Handle() = default;
    /* Takes over the caller's reference. */
    explicit Handle(Object *object) : object_(object, Release) {}

    Object *get() const noexcept {
        return object_.get();
    }
    explicit operator bool() const noexcept {
        return get() != nullptr;
    }

  private:
    std::shared_ptr<Object> object_;
};

} // namespace detail

/* ---- Handles ---- */

class Event : public detail::Handle<pfat_event, pfat_event_release> {
  public:
    using Handle::Handle;

    void sync() const {
        check(pfat_event_sync(get()));
    }
    /* Waits for both events. */
    double ms_since(const Event &start) const {
        return detail::result_of<double>(pfat_event_elapsed, start.get(), get());
    }
};

class Stream : public detail::Handle<pfat_stream, pfat_stream_release> {
  public:
    using Handle::Handle;

    void sync() const {
        check(pfat_sync(get()));
    }
    /* An event for the work that the stream has now. */
    Event record() const {
        Event event(detail::result_of<pfat_event *>(pfat_event_create, pfat_stream_device(get())));
        check(pfat_event_record(event.get(), get()));
        return event;
    }
    void wait(const Event &event) const {
        check(pfat_stream_wait(get(), event.get()));
    }
};

class Graph : public detail::Handle<pfat_graph, pfat_graph_release> {
  public:
    using Handle::Handle;

    /* Records what `work` enqueues on the stream. The capture ends even if that throws. */
    template <typename Work> static Graph capture(const Stream &stream, const Work &work) {
        check(pfat_capture_begin(stream.get()));
        try {
            work();
        } catch (...) {
            pfat_graph *unfinished = nullptr;
            (void)pfat_capture_end(stream.get(), &unfinished);
            pfat_graph_release(unfinished);
            throw;
        }
        return Graph(detail::result_of<pfat_graph *>(pfat_capture_end, stream.get()));
    }
    void launch(const Stream &stream) const {
        check(pfat_graph_launch(get(), stream.get()));
    }
};

class Device : public detail::Handle<pfat_device, pfat_device_release> {
  public:
    Device() = default;
    /* As pfat_device_open. */
    explicit Device(const char *which, const pfat_device_options *options = nullptr,
                    pfat_runtime *runtime = nullptr)
        : Device(detail::result_of<pfat_device *>(pfat_device_open, runtime, which, options)) {}
    /* Takes over the caller's reference. */
    explicit Device(pfat_device *device) : Handle(device) {
        pfat_stream_retain(pfat_device_stream(device));
        stream_ = Stream(pfat_device_stream(device));
    }

    pfat_device_info info() const {
        auto result = PFAT_SIZED(pfat_device_info);
        check(pfat_device_get_info(get(), &result));
        return result;
    }
    /* The device's own. */
    const Stream &stream() const noexcept {
        return stream_;
    }
    Stream create_stream() const {
        return Stream(detail::result_of<pfat_stream *>(pfat_stream_create, get()));
    }
    void sync() const {
        check(pfat_device_sync(get()));
    }
    void collect() const {
        check(pfat_device_collect(get()));
    }

  private:
    Stream stream_;
};

template <typename... Params> class Kernel : public detail::Handle<pfat_kernel, pfat_kernel_release> {
    static_assert((std::is_trivially_copyable_v<Params> && ...), "a kernel's arguments are copied as bytes");

  public:
    Kernel() = default;
    /* Takes over the caller's reference, and throws if the kernel has other parameters. */
    explicit Kernel(pfat_kernel *kernel) : Handle(kernel) {
        const std::string types = (std::string() + ... + ("," + detail::word_of<std::remove_cv_t<Params>>()));
        check(pfat_kernel_expect(kernel, types.c_str() + !types.empty()));
    }

    void operator()(const Stream &stream, const pfat_launch_config &config, const Params &...values) const {
        const pfat_arg args[] = {detail::arg_of(values)..., {nullptr, 0}};
        check(pfat_launch(get(), stream.get(), &config, args, sizeof...(values)));
    }
};

class Module : public detail::Handle<pfat_module, pfat_module_release> {
  public:
    using Handle::Handle;

    static Module load(const Device &device, const void *bytes, size_t size,
                       const pfat_module_options *options = nullptr) {
        return Module(detail::result_of<pfat_module *>(pfat_module_load, device.get(), bytes, size, options));
    }
    static Module load_file(const Device &device, const char *path,
                            const pfat_module_options *options = nullptr) {
        return Module(detail::result_of<pfat_module *>(pfat_module_load_file, device.get(), path, options));
    }
    static Module compile(const Device &device, const char *source,
                          const pfat_compile_options *options = nullptr) {
        return Module(detail::result_of<pfat_module *>(pfat_module_compile, device.get(), source, options));
    }

    /* The kernel keeps its module loaded. */
    template <typename... Params>
    Kernel<Params...> kernel(const char *name, const char *unit = nullptr) const {
        return Kernel<Params...>(
            detail::result_of<pfat_kernel *>(pfat_module_unit_kernel, get(), unit, name));
    }
};

/* ---- Memory ---- */

/* Device memory, which can be moved but not copied. Its destructor waits for the device. During a capture it
 * cannot, and leaves the memory allocated. */
template <typename T> class Buffer {
    static_assert(std::is_trivially_copyable_v<T>, "elements are copied as bytes");

  public:
    Buffer() = default;
    Buffer(const Device &device, size_t count) : count_(count), data_(nullptr, Free(device)) {
        if (count > SIZE_MAX / sizeof(T))
            throw Error(pfat_set_error(PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                                       "%zu elements of %zu bytes exceed the address space", count,
                                       sizeof(T)));
        data_.reset(
            reinterpret_cast<T *>(detail::result_of<pfat_ptr>(pfat_alloc, device.get(), count * sizeof(T))));
    }
    /* A copy, ready for any stream. */
    Buffer(const Device &device, const std::vector<T> &values) : Buffer(device, values.size()) {
        check(pfat_upload(device.stream().get(), address(), values.data(), size() * sizeof(T)));
        device.stream().sync();
    }

    /* For kernels: the host must not read through it. */
    T *data() const noexcept {
        return data_.get();
    }
    pfat_ptr address() const noexcept {
        return reinterpret_cast<pfat_ptr>(data());
    }
    size_t size() const noexcept {
        return data_ ? count_ : 0;
    }
    /* Waits for the stream. */
    std::vector<T> download(const Stream &stream) const {
        stream.sync(); // refuses a capture, which would keep the vector's address
        std::vector<T> values(size());
        check(pfat_download(stream.get(), values.data(), address(), size() * sizeof(T)));
        stream.sync();
        return values;
    }

  private:
    class Free {
      public:
        explicit Free(Device device = {}) : device_(std::move(device)) {}
        void operator()(T *memory) const noexcept {
            if (pfat_device_sync(device_.get()) != PFAT_ERROR_BUSY)
                (void)pfat_free(device_.get(), reinterpret_cast<pfat_ptr>(memory));
        }

      private:
        Device device_;
    };
    size_t count_ = 0;
    std::unique_ptr<T, Free> data_;
};

} // namespace polyfat

#endif
