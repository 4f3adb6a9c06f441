/* A device in CUDA's terms. What polyfat does not know, or does not have, is zero. */
#include "compat/cudart/devices.h"
#include "compat/cudart/kernels.h"
#include "compat/cudart/memory.h"
#include "compat/cudart/modules.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace cudart {
namespace {

int as_int(uint64_t value) {
    return static_cast<int>(std::min<uint64_t>(value, INT_MAX));
}

cudaUUID_t uuid_of(const char *text) {
    cudaUUID_t uuid{};
    for (size_t i = 0; *text; text += 2) {
        text += *text == '-';
        uuid.bytes[i++] = static_cast<char>(strtol(std::string(text, 2).c_str(), nullptr, 16));
    }
    return uuid;
}

void add_sizes(const pfat_device_info &info, cudaDeviceProp &to) {
    to.totalGlobalMem = info.memory_bytes;
    to.totalConstMem = 64 << 10;
    to.memPitch = INT_MAX;
    to.textureAlignment = to.surfaceAlignment = pitch_alignment;
    to.texturePitchAlignment = 32;
    to.l2CacheSize = as_int(info.l2_bytes);
    to.sharedMemPerBlock = std::min(info.max_shared_bytes, default_shared_bytes);
    to.sharedMemPerBlockOptin = info.max_shared_bytes;
    to.sharedMemPerMultiprocessor = std::max(info.unit_shared_bytes, info.max_shared_bytes);
    to.regsPerBlock = to.regsPerMultiprocessor = as_int(info.unit_registers);
    to.warpSize = 32;
    to.multiProcessorCount = as_int(info.compute_units);
    to.maxThreadsPerBlock = as_int(info.max_block_threads);
    to.maxThreadsPerMultiProcessor = as_int(std::max(info.unit_threads, info.max_block_threads));
    to.maxBlocksPerMultiProcessor =
        as_int(info.unit_blocks ? info.unit_blocks
                                : static_cast<unsigned>(to.maxThreadsPerMultiProcessor) / info.warp_size);
    std::transform(info.max_block, info.max_block + 3, to.maxThreadsDim, as_int);
    std::transform(info.max_grid, info.max_grid + 3, to.maxGridSize, as_int);
}

void add_abilities(const Device &device, cudaDeviceProp &to) {
    const bool is_cpu = device.info.type == PFAT_DEVICE_CPU;
    to.integrated = device.info.type != PFAT_DEVICE_DISCRETE_GPU;
    to.deviceOverlap = to.asyncEngineCount = to.concurrentKernels = 1;
    to.globalL1CacheSupported = to.localL1CacheSupported = 1;
    to.cooperativeLaunch = device.can(PFAT_CAN_COOPERATIVE_LAUNCH);
    to.canMapHostMemory = to.unifiedAddressing = device.can(PFAT_CAN_MAPPED_MEMORY);
    to.managedMemory = device.can(PFAT_CAN_MANAGED_MEMORY);
    to.concurrentManagedAccess = device.can(PFAT_CAN_PREFETCH);
    to.hostRegisterSupported = device.can(PFAT_CAN_REGISTER_MEMORY);
    to.memoryPoolsSupported = device.can(PFAT_CAN_STREAM_ALLOC);
    to.pageableMemoryAccess = to.pageableMemoryAccessUsesHostPageTables = is_cpu;
    to.directManagedMemAccessFromHost = to.hostNativeAtomicSupported = to.canUseHostPointerForRegisteredMem =
        is_cpu;
}

cudaDeviceProp properties_of(const Device &device) {
    const pfat_device_info &info = device.info;
    cudaDeviceProp properties{};
    snprintf(properties.name, sizeof properties.name, "%s", info.name);
    properties.uuid = uuid_of(info.uuid);
    properties.major = compute_capability(device) / 10;
    properties.minor = compute_capability(device) % 10;
    properties.clockRate = as_int(info.clock_khz);
    properties.memoryClockRate = as_int(info.memory_clock_khz);
    properties.memoryBusWidth = as_int(info.memory_bus_bits);
    properties.pciDomainID = as_int(info.pci_domain);
    properties.pciBusID = as_int(info.pci_bus);
    properties.pciDeviceID = as_int(info.pci_device);
    add_sizes(info, properties);
    add_abilities(device, properties);
    return properties;
}

int attribute_of(const cudaDeviceProp &properties, cudaDeviceAttr attribute) {
    switch (attribute) {
#define ATTRIBUTE(name, field)                                                                               \
    case cudaDevAttr##name:                                                                                  \
        return static_cast<int>(properties.field);
#include "compat/cudart/attributes.def"
#undef ATTRIBUTE
    case cudaDevAttrCanFlushRemoteWrites:
    case cudaDevAttrHostRegisterReadOnlySupported:
    case cudaDevAttrMemoryPoolSupportedHandleTypes:
        return 0;
    }
    fail(cudaErrorInvalidValue, "polyfat does not know device attribute " + std::to_string(attribute));
}

} // namespace
} // namespace cudart

using namespace cudart;

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    return call([&] { at(properties) = properties_of(device_at(device)); });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    return call([&] { at(value) = attribute_of(properties_of(device_at(device)), attribute); });
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device) {
    return call([&] {
        const pfat_device_info &info = device_at(device).info;
        require(size > 0, "the text has no room");
        snprintf(&at(text), static_cast<size_t>(size), "%04X:%02X:%02X.0", info.pci_domain, info.pci_bus,
                 info.pci_device);
    });
}
