/* Every copy is put in the terms of cudaMemcpy3D. */
#ifndef POLYFAT_COMPAT_CUDART_COPIES_H
#define POLYFAT_COMPAT_CUDART_COPIES_H

#include "compat/cudart/graphs.h"

namespace cudart {

cudaMemcpy3DParms rows_to_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                               size_t height, cudaMemcpyKind kind) noexcept;

/* For a graph. It checks the arguments at once. */
Enqueue saved_copy(const cudaMemcpy3DParms &parameters);

} // namespace cudart

#endif
