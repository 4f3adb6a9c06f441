/* Where to look for compilers and for polyfat's own files. Each result is absolute, so it survives a change
 * of directory. */
#ifndef POLYFAT_COMPILERS_LOCATE_H
#define POLYFAT_COMPILERS_LOCATE_H

#include "common/search.h"

/* In CUDA_PATH, CUDA_HOME, PATH, /usr/local/cuda and /opt/cuda, then among what scripts/setup installed. */
bool pf_locate_nvcc(char out_path[PATH_MAX]);

/* clang-22 or clang-23 on PATH, then among what scripts/setup installed, then any clang on PATH. */
bool pf_locate_clang(char out_path[PATH_MAX]);

/* Beside the file that holds this code, then on PATH. */
bool pf_locate_lower(char out_path[PATH_MAX]);

/* A file of the tools that were installed with the polyfat-lower at `lower`, in ../lib/polyfat from there. */
bool pf_locate_installed_tool(const char *lower, const char *name, char out_path[PATH_MAX]);

/* The folder that holds polyfat/kernel.h: that of this installation, else that of the polyfat on PATH. */
bool pf_locate_headers(char out_path[PATH_MAX]);

/* A file of the folder into which scripts/setup installs, such as "cuda/nvidia/cu13/bin/nvcc". */
bool pf_locate_dependency(const char *name, char out_path[PATH_MAX]);

/* The folder of this command's installation that holds one of polyfat's libraries. */
bool pf_locate_library_folder(const char *library, char out_path[PATH_MAX]);

#endif
