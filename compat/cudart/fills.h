/* Setting rows of memory to one value. */
#ifndef POLYFAT_COMPAT_CUDART_FILLS_H
#define POLYFAT_COMPAT_CUDART_FILLS_H

#include "compat/cudart/graphs.h"

namespace cudart {

/* For a graph. It checks the arguments at once. */
Enqueue saved_fill(const cudaMemsetParams &fill);

} // namespace cudart

#endif
