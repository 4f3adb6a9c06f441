/* Comparing kernels' signatures across images, and showing them. */
#ifndef POLYFAT_TOOLS_SIGNATURE_H
#define POLYFAT_TOOLS_SIGNATURE_H

#include "common/buffer.h"
#include "tools/support/json.h"

/* "unknown", "pointer", "value" or "local". */
const char *param_kind_name(pfat_param_kind kind);

/* A type for each parameter, to be freed; NULL for lack of memory. */
pfat_type *types_of(const pfat_signature *signature);

/* Whether one list of arguments suits both. */
bool same_arguments(const pfat_signature *a, const pfat_signature *b);

/* "scale(pointer, 4 B, 4 B)" */
void append_signature(pf_buffer *out, const pfat_signature *signature);

/* A block, grid or cluster as an array; nothing if it is all zeros. */
void json_dimensions(pf_json *json, const char *key, const uint32_t dimensions[3]);

#endif
