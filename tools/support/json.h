/* Writes one JSON object as it goes. The result is valid whatever the strings and numbers hold.
 *
 * `key` names a member of an object, and is NULL for an element of an array. */
#ifndef POLYFAT_TOOLS_JSON_H
#define POLYFAT_TOOLS_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct pf_json {
    FILE *out;
    int depth;
    int one_line_depth; /* where the one-line part began; 0 outside one */
    uint64_t arrays;    /* a bit for each open level that is an array */
    bool has_members;
} pf_json;

/* Opens the outermost object. Close it, like any other, with pf_json_end. */
pf_json pf_json_start(FILE *out);

void pf_json_object(pf_json *json, const char *key);
void pf_json_array(pf_json *json, const char *key);

/* The same, written on one line with all that they hold. */
void pf_json_line_object(pf_json *json, const char *key);
void pf_json_line_array(pf_json *json, const char *key);

/* Closes the innermost object or array. */
void pf_json_end(pf_json *json);

/* Closes all that is open. It does nothing to a zeroed pf_json. */
void pf_json_finish(pf_json *json);

/* NULL gives null. A byte that is not UTF-8 becomes U+FFFD. */
void pf_json_string(pf_json *json, const char *key, const char *value);
void pf_json_uint(pf_json *json, const char *key, uint64_t value);
void pf_json_int(pf_json *json, const char *key, int64_t value);
void pf_json_bool(pf_json *json, const char *key, bool value);

/* Six significant digits, which suit a measurement. Infinities and NaN give null. */
void pf_json_number(pf_json *json, const char *key, double value);
void pf_json_digits(pf_json *json, const char *key, double value, int significant_digits);

#endif
