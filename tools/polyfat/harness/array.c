#include "tools/polyfat/harness/array.h"

#include "common/file.h"
#include "common/prefix.h"
#include "common/util.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/harness/npy.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

pf_phrase shape_text(const array *self) {
    pf_phrase phrase = {"1"};
    for (size_t axis = 0, length = 0; axis < self->rank; axis++, length = strlen(phrase.text))
        snprintf(phrase.text + length, sizeof phrase.text - length, "%s%" PRIu64, axis ? "x" : "",
                 self->shape[axis]);
    return phrase;
}

bool is_npy_name(const char *path) {
    return fnmatch("*.npy", path, FNM_CASEFOLD) == 0;
}

static pfat_status decode(const char *path, array *self) {
    if (is_npy(&self->bytes)) {
        PF_TRY(decode_npy(self));
        self->is_from_npy = true;
        return self->bytes.size ? PFAT_OK : pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "the array has no elements");
    }
    if (fnmatch("*.np[yz]", path, FNM_CASEFOLD) == 0 || !self->type)
        return pf_fail(PFAT_ERROR_FORMAT, "it is not a .npy file; %s",
                       pf_starts_with(pf_buffer_text(&self->bytes), "PK")
                           ? "unzip an archive such as .npz, or write the array with numpy.save"
                           : "write it with numpy.save, or give bare values another name and a TYPE");
    if (self->bytes.size == 0 || self->bytes.size % self->type->size != 0)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "it has %zu bytes, which is not one or more values of %s",
                       self->bytes.size, self->type->name);
    self->shape[0] = array_count(self);
    return PFAT_OK;
}

/* A file that cannot fit is refused unread: reading it would end with the process being killed. */
pfat_status read_array(const char *path, const element_type *type, array *out_array) {
    const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    *out_array = (array){.type = type, .rank = 1};
    PF_TRY(read_input(path, pf_min(memory, LARGEST_ARRAY), &out_array->bytes));
    return within_input(decode(path, out_array), path);
}

pfat_status write_array(const char *path, const array *self) {
    pf_buffer header = {0};
    pf_output output;
    PF_TRY(pf_output_open(path, &output));
    if (is_npy_name(path))
        append_npy_header(&header, self);
    pfat_status status =
        header.failed ? pf_out_of_memory() : pf_write_all(output.fd, header.data, header.size);
    if (status == PFAT_OK)
        status = pf_write_all(output.fd, self->bytes.data, self->bytes.size);
    pf_buffer_free(&header);
    return within_input(pf_output_close(&output, status), path);
}
