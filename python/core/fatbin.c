/* Reading and editing fatbins. The caller keeps an edit apart from every other use. */
#include "python/core/core.h"

FUNCTION(fatbin_create) {
    PARSE("");
    pfat_fatbin *fatbin;
    return new_fatbin(pfat_fatbin_create(&fatbin), &fatbin);
}

FUNCTION(fatbin_open) {
    const char *bytes;
    Py_ssize_t size;
    int is_path;
    int deep;
    PARSE("y#pp", &bytes, &size, &is_path, &deep);
    const pfat_open_options options = {.struct_size = sizeof options, .flags = deep ? PFAT_OPEN_DEEP : 0};
    pfat_fatbin *fatbin;
    return new_fatbin(WITHOUT_GIL(is_path ? pfat_fatbin_open_file(bytes, &options, &fatbin)
                                          : pfat_fatbin_open(bytes, (size_t)size, &options, &fatbin)),
                      &fatbin);
}

/* In the order of Image's fields. */
static PyObject *describe_image(const pfat_fatbin *fatbin, size_t index) {
    pfat_image_info image = PFAT_SIZED(pfat_image_info);
    pfat_unit_info unit = PFAT_SIZED(pfat_unit_info);
    pfat_status status = pfat_fatbin_image_info(fatbin, index, &image);
    if (status == PFAT_OK)
        status = pfat_fatbin_unit_info(fatbin, image.unit, &unit);
    if (status != PFAT_OK)
        return raise_error(status);
    return Py_BuildValue("nNsNNNKK", index, text_of(unit.name), pfat_image_kind_name(image.kind),
                         text_of(image.target), text_of(image.label), text_of(image.options), image.size,
                         image.stored_size);
}

FUNCTION(fatbin_image) {
    pfat_fatbin *fatbin;
    Py_ssize_t image;
    PARSE("O&n", as_fatbin, &fatbin, &image);
    return describe_image(fatbin, (size_t)image);
}

FUNCTION(fatbin_images) {
    pfat_fatbin *fatbin;
    PARSE("O&", as_fatbin, &fatbin);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < pfat_fatbin_image_count(fatbin); i++)
        append(&list, describe_image(fatbin, i));
    return list;
}

FUNCTION(fatbin_read) {
    pfat_fatbin *fatbin;
    Py_ssize_t image;
    PARSE("O&n", as_fatbin, &fatbin, &image);
    pfat_bytes bytes = {0};
    return bytes_or_error(WITHOUT_GIL(pfat_fatbin_read_image(fatbin, (size_t)image, &bytes)), &bytes);
}

FUNCTION(fatbin_kernels) {
    pfat_fatbin *fatbin;
    Py_ssize_t image;
    PARSE("O&n", as_fatbin, &fatbin, &image);
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    const pfat_status status =
        WITHOUT_GIL(pfat_fatbin_image_kernels(fatbin, (size_t)image, &kernels, &count));
    PyObject *list = status == PFAT_OK ? PyList_New(0) : raise_error(status);
    for (size_t i = 0; list && i < count; i++)
        append(&list, describe_signature(kernels[i]));
    return list;
}

FUNCTION(fatbin_verify) {
    pfat_fatbin *fatbin;
    PARSE("O&", as_fatbin, &fatbin);
    return none_or_error(WITHOUT_GIL(pfat_fatbin_verify(fatbin, NULL)));
}

FUNCTION(fatbin_add) {
    pfat_fatbin *fatbin;
    pfat_fatbin *other;
    pfat_add_options options = PFAT_SIZED(pfat_add_options);
    PARSE("O&O&Kzzzzz", as_fatbin, &fatbin, as_fatbin, &other, &options.flags, &options.unit, &options.target,
          &options.label, &options.options, &options.types);
    return none_or_error(WITHOUT_GIL(pfat_fatbin_add_fatbin(fatbin, other, &options)));
}

FUNCTION(fatbin_remove_target) {
    pfat_fatbin *fatbin;
    const char *unit;
    const char *target;
    PARSE("O&zs", as_fatbin, &fatbin, &unit, &target);
    return none_or_error(pfat_fatbin_remove_target(fatbin, unit, target, NULL));
}

FUNCTION(fatbin_remove_image) {
    pfat_fatbin *fatbin;
    Py_ssize_t image;
    PARSE("O&n", as_fatbin, &fatbin, &image);
    return none_or_error(pfat_fatbin_remove_images(fatbin, &(size_t){(size_t)image}, 1));
}

/* With an empty path, gives the bytes. */
FUNCTION(fatbin_write) {
    pfat_fatbin *fatbin;
    const char *path;
    pfat_write_options options = PFAT_SIZED(pfat_write_options);
    PARSE("O&yiiz", as_fatbin, &fatbin, &path, &options.format, &options.compression, &options.unit);
    pfat_bytes bytes = {0};
    return bytes_or_error(WITHOUT_GIL(*path ? pfat_fatbin_save(fatbin, path, &options)
                                            : pfat_fatbin_write(fatbin, &options, &bytes)),
                          &bytes);
}

PyMethodDef fatbin_functions[] = {
    ENTRY(fatbin_create),        ENTRY(fatbin_open),         ENTRY(fatbin_image),  ENTRY(fatbin_images),
    ENTRY(fatbin_read),          ENTRY(fatbin_kernels),      ENTRY(fatbin_verify), ENTRY(fatbin_add),
    ENTRY(fatbin_remove_target), ENTRY(fatbin_remove_image), ENTRY(fatbin_write),  {0}};
