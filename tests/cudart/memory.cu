#include "tests/cudart/suite.h"

#include <numeric>

static cudaMemoryType type_of(const void *address) {
    cudaPointerAttributes attributes;
    assert_cuda(cudaPointerGetAttributes(&attributes, address));
    return attributes.type;
}

static void a_copy_finds_its_own_direction(void **) {
    alignas(4096) static int registered[1024];
    int pageable[2] = {};
    int *memory[6] = {pageable, nullptr, nullptr, nullptr, nullptr, registered};
    assert_cuda(cudaMalloc(&memory[1], sizeof pageable));
    assert_cuda(cudaMallocManaged(&memory[2], sizeof pageable));
    assert_cuda(cudaMallocHost(&memory[3], sizeof pageable));
    assert_cuda(cudaMallocAsync(&memory[4], sizeof pageable, nullptr));
    assert_cuda(cudaHostRegister(registered, sizeof registered, cudaHostRegisterDefault));
    const cudaMemoryType types[] = {cudaMemoryTypeUnregistered, cudaMemoryTypeDevice, cudaMemoryTypeManaged,
                                    cudaMemoryTypeHost,         cudaMemoryTypeDevice, cudaMemoryTypeHost};
    for (int from = 0; from < 6; from++) {
        assert_int_equal(type_of(memory[from] + 1), types[from]);
        for (int to = 0; to < 6; to++) {
            int value = 10 * from + to;
            assert_cuda(cudaMemcpy(memory[from], &value, sizeof value, cudaMemcpyDefault));
            assert_cuda(cudaMemcpyAsync(memory[to] + 1, memory[from], sizeof value, cudaMemcpyDefault));
            value = -1;
            assert_cuda(cudaMemcpy(&value, memory[to] + 1, sizeof value, cudaMemcpyDefault));
            assert_int_equal(value, 10 * from + to);
        }
    }
    assert_fails(cudaHostRegister(registered, sizeof registered, 0), cudaErrorHostMemoryAlreadyRegistered);
    assert_fails(cudaFree(pageable), cudaErrorInvalidValue);
    assert_fails(cudaFree(memory[1] + 1), cudaErrorInvalidValue);
    assert_cuda(cudaFree(memory[1]));
    assert_fails(cudaFree(memory[1]), cudaErrorInvalidValue);
    assert_cuda(cudaFree(memory[2]));
    assert_cuda(cudaFreeHost(memory[3]));
    assert_cuda(cudaFreeAsync(memory[4], nullptr));
    assert_cuda(cudaHostUnregister(registered));
    assert_fails(cudaHostUnregister(registered), cudaErrorHostMemoryNotRegistered);
    assert_cuda(cudaFree(nullptr));
}

static void pageable_memory_is_free_when_the_call_returns(void **) {
    int *numbers = zeros<int>(4);
    append_digit<<<1, 1>>>(numbers + 3, 9, true);
    for (int i = 0, value = 1; i < 3; i++, value++)
        assert_cuda(cudaMemcpyAsync(numbers + i, &value, sizeof value, cudaMemcpyHostToDevice));
    int seen[4] = {};
    append_digit<<<1, 1>>>(numbers + 3, 8, true);
    assert_cuda(cudaMemcpyAsync(seen, numbers, sizeof seen, cudaMemcpyDeviceToHost));
    const int expected[] = {1, 2, 3, 98};
    assert_memory_equal(seen, expected, sizeof seen);
    assert_cuda(cudaFree(numbers));
}

static void boxes_keep_their_pitches(void **) {
    uint8_t source[3][4][5];
    uint8_t result[4][6][8];
    std::iota(&source[0][0][0], &source[0][0][0] + sizeof source, 1);
    cudaPitchedPtr box;
    assert_cuda(cudaMalloc3D(&box, make_cudaExtent(8, 6, 4)));
    assert_cuda(cudaMemset3D(box, 0, make_cudaExtent(8, 6, 4)));
    assert_cuda(cudaMemset3D(box, 200, make_cudaExtent(1, 3, 2)));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(source, 5, 5, 4);
    copy.srcPos = make_cudaPos(1, 0, 1);
    copy.dstPtr = box;
    copy.dstPos = make_cudaPos(2, 1, 2);
    copy.extent = make_cudaExtent(4, 3, 2);
    copy.kind = cudaMemcpyHostToDevice;
    assert_cuda(cudaMemcpy3D(&copy));
    assert_cuda(cudaMemcpy2D(result, 8, box.ptr, box.pitch, 8, 6 * 4, cudaMemcpyDeviceToHost));
    for (int z = 0; z < 4; z++)
        for (int y = 0; y < 6; y++)
            for (int x = 0; x < 8; x++) {
                const bool copied = z >= 2 && y >= 1 && y < 4 && x >= 2 && x < 6;
                assert_int_equal(result[z][y][x], copied                 ? source[z - 1][y - 1][x - 1]
                                                  : z < 2 && y < 3 && !x ? 200
                                                                         : 0);
            }
    assert_fails(cudaMemcpy2D(result, 4, box.ptr, box.pitch, 8, 2, cudaMemcpyDeviceToHost),
                 cudaErrorInvalidPitchValue);
    assert_cuda(cudaFree(box.ptr));
}

static void the_host_and_kernels_share_memory(void **) {
    int *managed = nullptr;
    int *pinned = nullptr;
    int *mapped = nullptr;
    assert_cuda(cudaMallocManaged(&managed, sizeof *managed));
    assert_cuda(cudaHostAlloc(&pinned, 2 * sizeof *pinned, cudaHostAllocMapped));
    assert_cuda(cudaHostGetDevicePointer(&mapped, pinned + 1, 0));
    *managed = 1;
    pinned[1] = 2;
    assert_cuda(cudaMemPrefetchAsync(managed, sizeof *managed, {cudaMemLocationTypeDevice, 0}, 0));
    append_digit<<<1, 1>>>(managed, 3, true);
    append_digit<<<1, 1>>>(mapped, 4, true);
    assert_cuda(cudaDeviceSynchronize());
    assert_int_equal(*managed, 13);
    assert_int_equal(pinned[1], 24);
    assert_cuda(cudaFree(managed));
    assert_cuda(cudaFreeHost(pinned));
}

__managed__ int total = 5;
static __managed__ int digits[2];

static __global__ void add_digits() {
    total += digits[0] + digits[1];
}

static void managed_variables_are_one_copy(void **) {
    assert_int_equal(total, 5);
    total *= 100;
    digits[0] = 7;
    append_digit<<<1, 1>>>(digits + 1, 2, false);
    add_digits<<<1, 1>>>();
    assert_cuda(cudaDeviceSynchronize());
    assert_int_equal(total, 509);
    int copied = 0;
    assert_cuda(cudaMemcpyFromSymbol(&copied, total, sizeof copied));
    assert_int_equal(copied, 509);
}

static void a_reset_frees_everything(void **) {
    int *old = zeros<int>(1);
    assert_cuda(cudaDeviceReset());
    assert_int_equal(type_of(old), cudaMemoryTypeUnregistered);
    int *number = zeros<int>(1);
    append_digit<<<1, 1>>>(number, 4, false);
    assert_int_equal(read_and_free(number, 1)[0], 4);
}

int run_memory_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_finds_its_own_direction),
        cmocka_unit_test(pageable_memory_is_free_when_the_call_returns),
        cmocka_unit_test(boxes_keep_their_pitches),
        cmocka_unit_test(the_host_and_kernels_share_memory),
        cmocka_unit_test(managed_variables_are_one_copy),
        cmocka_unit_test(a_reset_frees_everything),
    };
    return cmocka_run_group_tests_name("memory", tests, nullptr, nullptr);
}
