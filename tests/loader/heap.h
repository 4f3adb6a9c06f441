/* Watching and failing the allocations of the static library, through the linker's --wrap. One thread only.
 */
#ifndef POLYFAT_TESTS_LOADER_HEAP_H
#define POLYFAT_TESTS_LOADER_HEAP_H

typedef struct heap_watch {
    long fail_countdown; /* fails the allocation that brings it to zero */
    long allocations;
    long live; /* of the blocks allocated since heap_watch_start */
} heap_watch;

heap_watch *heap_watch_start(void);

#endif
