/* The libFuzzer target for .npy files. What is read must be the same after it is written and read again. */
#include "tools/polyfat/harness/npy.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

static void require_round_trip(const array *first) {
    array again = {0};
    append_npy_header(&again.bytes, first);
    pf_buffer_append(&again.bytes, first->bytes.data, first->bytes.size);
    require(is_npy(&again.bytes) && decode_npy(&again) == PFAT_OK);
    require(again.type == first->type && again.rank == first->rank && again.bytes.size == first->bytes.size);
    require(memcmp(again.shape, first->shape, first->rank * sizeof *first->shape) == 0);
    require(memcmp(again.bytes.data, first->bytes.data, first->bytes.size) == 0);
    pf_buffer_free(&again.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    array file = {0};
    pf_buffer_append(&file.bytes, data, size);
    if (is_npy(&file.bytes) && decode_npy(&file) == PFAT_OK) {
        require_round_trip(&file);
        if (array_count(&file))
            require(*element_text(file.type, array_at(&file, array_count(&file) - 1)).text);
    }
    pf_buffer_free(&file.bytes);
    return 0;
}
