/* A kernel's arguments as the command is given them, and what to do with each buffer afterwards. */
#ifndef POLYFAT_TOOLS_HARNESS_KERNEL_ARGS_H
#define POLYFAT_TOOLS_HARNESS_KERNEL_ARGS_H

#include "tools/polyfat/command.h"
#include "tools/polyfat/harness/array.h"

#include <polyfat.h>

#define ARGUMENT_HELP                                                                                        \
    "Each ARGUMENT is one of:\n"                                                                             \
    "  TYPE:VALUE             a number, such as i32:-5, i32:1M or f32:0.5\n"                                 \
    "  buf:TYPE:COUNT[:FILL]  zeros (the default), iota, random, random:LOW..HIGH or one number\n"           \
    "  buf:[TYPE:]@FILE       a .npy file's array, or any other file's bytes\n"                              \
    "  bytes:HEX              a struct by value\n"                                                           \
    "  local:BYTES            an OpenCL local pointer\n"                                                     \
    "  null                   a null pointer\n"                                                              \
    "TYPE is " ELEMENT_TYPE_NAMES ".\n"

typedef enum kernel_arg_form {
    ARG_SCALAR,
    ARG_BYTES,
    ARG_BUFFER,
    ARG_NULL,
    ARG_LOCAL
} kernel_arg_form;

typedef struct kernel_arg {
    const char *spelling;
    kernel_arg_form form;
    array value; /* for a buffer, its first contents. A struct has no type */
    size_t local_bytes;
    bool has_data; /* it was filled with more than one number, so the kernel is taken to read it */
    bool print;
    bool check; /* it is compared with a reference run's, unless it has --expect */
    const char *save_path;
    const char *expect_path;
    array expected; /* with no type if there is nothing to compare it with */
} kernel_arg;

typedef struct kernel_args {
    kernel_arg *items;
    size_t count;
} kernel_args;

/* From the operands from `first_operand` on, and --seed, --print, --save, --expect and --check. Free them
 * even if it fails. */
pfat_status read_kernel_args(invocation *call, size_t first_operand, kernel_args *args);
void free_kernel_args(kernel_args *args);

/* For a file that an option writes; `path` may be NULL. It must not be stdout, nor the kernel's. */
pfat_status refuse_overwrite(invocation *call, const char *option, const char *path);

#endif
