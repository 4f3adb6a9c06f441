/* What kernels call: the driver's side of PF_HOST_IMPORTS. */
#ifndef POLYFAT_BACKENDS_CPU_IMPORTS_H
#define POLYFAT_BACKENDS_CPU_IMPORTS_H

#include "common/error.h"
#include "common/host_abi.h"

/* Leaves the block that this thread is running, and loses the device. The message gains the kernel and the
 * block. */
_Noreturn void pf_cpu_fault(const char *format, ...) PF_PRINTF(1);

_Noreturn void pf_cpu_trap(void);
_Noreturn void pf_cpu_assert(const char *text, const char *file, uint32_t line, const char *function,
                             uint32_t x, uint32_t y, uint32_t z);

/* A thread's first frame is its kernel's. Later ones are those of functions that wait, and end in turn. */
void *pf_cpu_push_frame(pf_host_thread *shared, uint64_t size, uint64_t alignment);
void pf_cpu_pop_frame(pf_host_thread *shared);

/* CUDA's vprintf: the arguments lie in order, each at its own alignment. Gives their number. */
int pf_cpu_print(const char *format, const uint8_t *bytes);

/* For processors that cannot convert. A 16-bit number travels in the low bits of a floating-point register.
 */
float pf_cpu_half_to_float(float half);
float pf_cpu_float_to_half(float value);
float pf_cpu_double_to_half(double value);
float pf_cpu_float_to_bfloat(float value);
float pf_cpu_double_to_bfloat(double value);

#endif
