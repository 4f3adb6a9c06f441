/* A group's copy. Each thread does its share at once, so waiting is a barrier. */
#ifndef POLYFAT_CUDA_COOPERATIVE_GROUPS_MEMCPY_ASYNC_H
#define POLYFAT_CUDA_COOPERATIVE_GROUPS_MEMCPY_ASYNC_H

#include "../cooperative_groups.h"

namespace cooperative_groups {

template <typename Group>
PFAT_DEVICE_INLINE void memcpy_async(const Group &group, void *to, const void *from, size_t bytes) {
    const size_t words = ((size_t)to | (size_t)from) % 4 == 0 ? bytes / 4 : 0;
    for (size_t i = group.thread_rank(); i < words; i += group.size())
        ((pfat_detail::access_of<4>::type *)to)[i] = ((const pfat_detail::access_of<4>::type *)from)[i];
    for (size_t i = 4 * words + group.thread_rank(); i < bytes; i += group.size())
        ((char *)to)[i] = ((const char *)from)[i];
}

template <typename Group, typename Element>
PFAT_DEVICE_INLINE void memcpy_async(const Group &group, Element *to, size_t to_count, const Element *from,
                                     size_t from_count) {
    memcpy_async(group, to, from, min(to_count, from_count) * sizeof(Element));
}

template <typename Group> PFAT_DEVICE_INLINE void wait(const Group &group) {
    group.sync();
}

template <unsigned stages, typename Group> PFAT_DEVICE_INLINE void wait_prior(const Group &group) {
    group.sync();
}

} // namespace cooperative_groups

#endif
