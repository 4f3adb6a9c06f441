/* What `tune` says of its candidates: as a table, as JSON and as a chart. `ranking` is that of ranking_of. */
#ifndef POLYFAT_TOOLS_TUNE_REPORT_H
#define POLYFAT_TOOLS_TUNE_REPORT_H

#include "tools/polyfat/tune/sweep.h"

pfat_status print_sweep(const sweep *self, const size_t *ranking);
void json_sweep_members(pf_json *json, const sweep *self, const size_t *ranking);

/* A bar for each candidate, as SVG. */
pfat_status write_chart(const char *path, const sweep *self, const size_t *ranking);

#endif
