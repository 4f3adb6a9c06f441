/* A kernel's arguments as `run` is given them: parsed once, then checked against each device's signature. */
#ifndef POLYFAT_TOOLS_KERNEL_ARGS_H
#define POLYFAT_TOOLS_KERNEL_ARGS_H

#include "tools/polyfat/command.h"
#include "tools/polyfat/element.h"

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
    const element_type *type; /* of a scalar or a buffer */
    pf_buffer bytes;          /* the value; for a buffer, its first contents */
    size_t local_bytes;
    bool print;
    const char *save_path;
} kernel_arg;

typedef struct kernel_args {
    kernel_arg *items;
    size_t count;
} kernel_args;

/* From the operands from `first_operand` on, and --seed, --print and --save. Free them even if it fails. */
pfat_status read_kernel_args(invocation *call, size_t first_operand, kernel_args *args);
void free_kernel_args(kernel_args *args);

/* Goes further than a launch can, since it knows which arguments are meant as pointers. */
pfat_status check_kernel_args(const kernel_args *args, const pfat_signature *signature);

#endif
