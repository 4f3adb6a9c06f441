/* polyfat.hpp, on the best device. */
#include <polyfat.hpp>

#include <csetjmp>
#include <cstdarg>
#include <cstring>
#include <utility>

extern "C" {
#include <cmocka.h>
}

struct Half {
    uint16_t bits;
};
template <> inline constexpr pfat_type polyfat::type_of<Half> = PFAT_TYPE_F16;

namespace {

using polyfat::Buffer;
using polyfat::Device;
using polyfat::Module;
using Floats = std::vector<float>;

const char source[] = R"(
    #include <cuda_fp16.h>
    struct Line { double slope; float offset; };
    enum class Mode : short { negate = -1 };
    extern "C" __global__ void scale(float *x, float factor, int n) {
        if (threadIdx.x < n) x[threadIdx.x] *= factor;
    }
    extern "C" __global__ void mix(double *out, const Line *unused, Line line, char c, unsigned char u,
                                   bool flag, unsigned long long big, __half half, Mode mode) {
        *out = (int)mode * (line.slope + line.offset + c + u + flag + big + __half2float(half));
    }
    extern "C" __global__ void nothing() {}
)";

struct Line {
    double slope;
    float offset;
};
enum class Mode : short {
    negate = -1
};

template <typename Work> bool throws(pfat_status status, const char *part, const Work &work) {
    try {
        work();
    } catch (const polyfat::Error &error) {
        return error.status() == status && std::strstr(error.what(), part);
    }
    return false;
}

void a_kernel_outlives_its_module_and_its_device(void **) {
    Device device("best");
    const auto scale = Module::compile(device, source).kernel<float *, float, int>("scale");
    const Buffer<float> x(device, Floats{1, 2, 3});
    const polyfat::Stream stream = device.create_stream();
    device.collect();
    device = Device();
    const polyfat::Event start = stream.record();
    scale(stream, pfat_cover(3, 32), x.data(), 2, 3); // converted as in any call
    assert_true(stream.record().ms_since(start) >= 0);
    assert_true((x.download(stream) == Floats{2, 4, 6}));
}

void every_kind_of_parameter_arrives(void **) {
    const Device device("best");
    const Module kernels = Module::compile(device, source);
    const Buffer<double> out(device, 1);
    kernels.kernel<double *, const Line *, Line, char, uint8_t, bool, uint64_t, Half, Mode>("mix")(
        device.stream(), pfat_cover(1, 1), out.data(), nullptr, {0.5, 0.25F}, 3, 200, true, 1ULL << 40,
        {0x4000}, Mode::negate);
    kernels.kernel<>("nothing")(device.stream(), pfat_cover(1, 1));
    assert_true(out.download(device.stream())[0] == -(206.75 + 0x1p40));
}

void other_parameters_are_refused(void **) {
    const Module kernels = Module::compile(Device("best"), source);
    assert_true(
        throws(PFAT_ERROR_LAUNCH, "parameter 2", [&] { kernels.kernel<float *, int, float>("scale"); }));
    assert_true(
        throws(PFAT_ERROR_LAUNCH, "parameter 1", [&] { kernels.kernel<int *, float, int>("scale"); }));
    assert_true(throws(PFAT_ERROR_LAUNCH, "(f32*, f32, i32)", [&] { kernels.kernel<>("scale"); }));
    assert_true(throws(PFAT_ERROR_NOT_FOUND, "absent", [&] { kernels.kernel<>("absent"); }));
    assert_true(
        throws(PFAT_ERROR_INVALID_ARGUMENT, "kernel", [] { polyfat::Kernel<>()({}, pfat_cover(1, 1)); }));
}

void a_capture_ends_when_its_work_throws(void **) {
    const Device device("best");
    const polyfat::Stream &stream = device.stream();
    const auto scale = Module::compile(device, source).kernel<float *, float, int>("scale");
    const Buffer<float> x(device, Floats{1});
    assert_true(throws(PFAT_ERROR_BUSY, "captured",
                       [&] { polyfat::Graph::capture(stream, [&] { x.download(stream); }); }));
    const auto graph =
        polyfat::Graph::capture(stream, [&] { scale(stream, pfat_cover(1, 1), x.data(), 3, 1); });
    graph.launch(stream);
    graph.launch(stream);
    assert_true(x.download(stream) == Floats{9});
}

void a_buffer_moves_and_checks_its_size(void **) {
    const Device device("best");
    Buffer<float> first(device, Floats{5, 6});
    Buffer<float> second;
    assert_true(second.download(device.stream()).empty());
    second = Buffer<float>(device, 7);
    second = std::move(first);
    assert_true((second.download(device.stream()) == Floats{5, 6}));
    assert_true(throws(PFAT_ERROR_OUT_OF_DEVICE_MEMORY, "address space",
                       [&] { const Buffer<float> huge(device, SIZE_MAX / 4 + 2); }));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_outlives_its_module_and_its_device),
        cmocka_unit_test(every_kind_of_parameter_arrives),
        cmocka_unit_test(other_parameters_are_refused),
        cmocka_unit_test(a_capture_ends_when_its_work_throws),
        cmocka_unit_test(a_buffer_moves_and_checks_its_size),
    };
    return cmocka_run_group_tests_name("polyfat.hpp", tests, nullptr, nullptr);
}
