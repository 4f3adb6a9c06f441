/* Each device has one pool, from which cudaMallocAsync takes. Its handle is the device's address. */
#include "compat/cudart/streams.h"

namespace cudart {
namespace {

Device &owner_of(cudaMemPool_t pool) {
    return at(reinterpret_cast<Device *>(pool));
}

std::atomic<uint64_t> &pool_attribute(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
    if (attribute != cudaMemPoolAttrReleaseThreshold)
        check(pfat_set_error(PFAT_ERROR_UNSUPPORTED,
                             "a memory pool has only the attribute cudaMemPoolAttrReleaseThreshold"));
    return owner_of(pool).pool_threshold;
}

} // namespace
} // namespace cudart

using namespace cudart;

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    return call([&] { at(pool) = reinterpret_cast<cudaMemPool_t>(&device_at(device)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
    return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
    return call([&] { at(static_cast<uint64_t *>(value)) = pool_attribute(pool, attribute); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
    return call([&] { pool_attribute(pool, attribute) = at(static_cast<uint64_t *>(value)); });
}

/* The pool keeps nothing past a synchronisation. */
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
    return call([&] { owner_of(pool); });
}

cudaError_t cudaMallocFromPoolAsync(void **address, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
    const cudaError_t code = call([&] {
        require(&owner_of(pool) == &stream_for(stream)->device,
                "the pool and the stream are of different devices");
    });
    return code ? code : cudaMallocAsync(address, size, stream);
}
