/* A runtime's options, with the environment and the defaults applied. */
#ifndef POLYFAT_LOADER_SETTINGS_H
#define POLYFAT_LOADER_SETTINGS_H

#include <polyfat.h>

/* The result owns its strings, each of which is NULL or not empty. Free it even after a failure. */
pfat_status pf_settings_resolve(const pfat_runtime_options *options, pfat_runtime_options *settings);
void pf_settings_free(pfat_runtime_options *settings);

bool pf_settings_allow_backend(const pfat_runtime_options *settings, const char *name);

#endif
