/* The cpu driver, which runs host images on this process's own threads. docs/cpu.md is the manual. */
#ifndef POLYFAT_BACKENDS_CPU_CPU_H
#define POLYFAT_BACKENDS_CPU_CPU_H

#include "loader/driver.h"

extern const pf_driver pf_cpu_driver;

#endif
