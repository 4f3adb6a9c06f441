/* The libFuzzer target for lists of types, and for declarations made of them. */
#include "fatbin/types.h"
#include "tests/fuzz/fuzzer.h"

#include <polyfat/fatbin.h>

#include <stdlib.h>
#include <string.h>

static const char ptx[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".entry k(.param .u64 a, .param .f32 b, .param .b8 c[24], .param .u64 .ptr .shared d) {}\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup(size ? (const char *)data : "", size);
    const pfat_add_options options = {.struct_size = sizeof options, .types = text};
    pfat_fatbin *fatbin = NULL;
    require(text && pfat_fatbin_create(&fatbin) == PFAT_OK);
    if (pfat_fatbin_add(fatbin, ptx, strlen(ptx), &options) != PFAT_OK)
        require(pfat_fatbin_add(fatbin, ptx, strlen(ptx), NULL) == PFAT_OK);
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    require(pfat_fatbin_image_kernels(fatbin, 0, &kernels, &count) == PFAT_OK && count == 1);
    pfat_type types[4];
    if (pf_check_types(kernels[0], (pf_slice){data, size}, types) == PFAT_OK)
        for (size_t i = 0; i < 4; i++)
            require(pf_type_is_valid(types[i]) && pf_type_suits(types[i], &kernels[0]->params[i]));
    pfat_fatbin_release(fatbin);
    free(text);
    return 0;
}
