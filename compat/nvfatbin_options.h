/* nvFatbinCreate's option strings, as polyfat's options for writing. */
#ifndef POLYFAT_COMPAT_NVFATBIN_OPTIONS_H
#define POLYFAT_COMPAT_NVFATBIN_OPTIONS_H

#include <polyfat/fatbin.h>

/* Fails on an option that is unknown, or at odds with another. */
pfat_status pf_nvfatbin_options(const char **words, size_t count, pfat_write_options *out_options);

#endif
