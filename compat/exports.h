/* The two public headers, for the library's own sources. As in libpolyfat, only the shared form exports. */
#ifndef POLYFAT_COMPAT_EXPORTS_H
#define POLYFAT_COMPAT_EXPORTS_H

#ifdef PFAT_BUILD_SHARED
#pragma GCC visibility push(default)
#endif

#include <hipFatbin.h>
#include <nvFatbin.h>

#ifdef PFAT_BUILD_SHARED
#pragma GCC visibility pop
#endif

#endif
