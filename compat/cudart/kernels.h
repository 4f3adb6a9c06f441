/* Launching kernels, now or from a graph. */
#ifndef POLYFAT_COMPAT_CUDART_KERNELS_H
#define POLYFAT_COMPAT_CUDART_KERNELS_H

#include "compat/cudart/graphs.h"
#include "compat/cudart/modules.h"

namespace cudart {

/* What CUDA lets a block have unless the program asks for more. */
constexpr uint32_t default_shared_bytes = 48 << 10;

/* A launch with its own copy of the arguments. */
class SavedLaunch {
  public:
    SavedLaunch(Device &on, const cudaKernelNodeParams &given, uint64_t launch_flags);
    SavedLaunch(const SavedLaunch &) = delete;
    SavedLaunch &operator=(const SavedLaunch &) = delete;

    void enqueue(pfat_stream *stream) const;

    Device &device;
    const uint64_t flags;
    cudaKernelNodeParams parameters;

  private:
    const std::shared_ptr<Kernel> kernel;
    std::vector<std::vector<char>> values;
    std::vector<void *> addresses;
};

/* `flags` are PFAT_LAUNCH_*. */
Operation saved_launch(Device &device, const cudaKernelNodeParams &parameters, uint64_t flags);

/* Gives a kernel's node other parameters. */
void change_launch(Operation &operation, const cudaKernelNodeParams &parameters);

} // namespace cudart

#endif
