/* Which of the machines that people have can run every unit of a fatbin, and from which driver on. */
#ifndef POLYFAT_TOOLS_POLYFAT_COVERAGE_H
#define POLYFAT_TOOLS_POLYFAT_COVERAGE_H

#include "tools/support/json.h"

#include <polyfat/fatbin.h>

pfat_status say_coverage(const pfat_fatbin *fatbin);

/* The member "runs_on", into an open object. */
pfat_status json_coverage(pf_json *json, const pfat_fatbin *fatbin);

#endif
