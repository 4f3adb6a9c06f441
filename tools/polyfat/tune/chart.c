#include "common/file.h"
#include "common/util.h"
#include "tools/polyfat/tune/report.h"

#include <math.h>
#include <string.h>

/* In pixels. */
enum {
    MARGIN = 16,
    HEADING = 64,
    ROW = 18,
    CHARACTER = 7, /* a little more than the font's */
    LONGEST_BAR = 420,
    NOTE = 150
};

/* Bars stop at this many times the best, or one slow candidate would flatten all the rest. */
#define WIDEST_RATIO 8.0

static void add_text(pf_buffer *svg, double x, size_t y, const char *attributes, const char *text) {
    pf_buffer printable = {0};
    pf_append_printable(&printable, text, "");
    pf_buffer_printf(svg, "<text x=\"%.0f\" y=\"%zu\" %s>", x, y, attributes);
    for (const char *at = pf_buffer_text(&printable); *at; at++)
        if (strchr("<>&", *at))
            pf_buffer_printf(svg, "&#%d;", *at);
        else
            pf_buffer_append(svg, at, 1);
    pf_buffer_printf(svg, "</text>\n");
    svg->failed |= printable.failed;
    pf_buffer_free(&printable);
}

static void add_row(pf_buffer *svg, const candidate *self, const candidate *best, double left, size_t top,
                    double full_ratio) {
    const size_t baseline = top + ROW - 6;
    add_text(svg, left - CHARACTER, baseline, "text-anchor=\"end\"", pf_buffer_text(&self->name));
    if (self->status != CANDIDATE_OK) {
        add_text(svg, left, baseline, "fill=\"#b3261e\"", status_name(self->status));
        return;
    }
    const double ratio = self->ms.median / best->ms.median;
    const double length = LONGEST_BAR * fmin(ratio / full_ratio, 1);
    const char *colour = ratio > full_ratio ? "#c9d3df" : "#7f9cc0";
    pf_buffer_printf(svg, "<rect x=\"%.0f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", left,
                     top + 1, length, ROW - 4, self == best ? "#1b7f4b" : colour);
    char note[96];
    snprintf(note, sizeof note, "%s, %.2fx", pf_time_text(self->ms.median).text, ratio);
    add_text(svg, left + length + CHARACTER, baseline, self == best ? "font-weight=\"bold\"" : "", note);
}

pfat_status write_chart(const char *path, const sweep *self, const size_t *ranking) {
    const candidate *best = &self->candidates[ranking[0]];
    size_t longest_name = 0;
    double full_ratio = 1;
    for (const candidate *each = self->candidates; each < self->candidates + self->count; each++) {
        longest_name = pf_max(each->name.size, longest_name);
        if (each->status == CANDIDATE_OK)
            full_ratio = fmax(full_ratio, fmin(each->ms.median / best->ms.median, WIDEST_RATIO));
    }
    const double left = MARGIN + (CHARACTER * ((double)longest_name + 1));
    pf_buffer svg = {0};
    pf_buffer_printf(&svg,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%zu\" "
                     "font-family=\"monospace\" font-size=\"11\" fill=\"#222\">\n"
                     "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                     left + LONGEST_BAR + NOTE, HEADING + (ROW * self->count) + MARGIN);
    char line[512];
    snprintf(line, sizeof line, "%.300s on %s", self->plan.kernel, self->device.name);
    add_text(&svg, MARGIN, MARGIN + 12, "font-size=\"14\" font-weight=\"bold\"", line);
    snprintf(line, sizeof line, "Median time (%s); shorter is better%s", conditions_text(&self->plan).text,
             full_ratio < WIDEST_RATIO ? "" : ". Pale bars are cut off");
    add_text(&svg, MARGIN, MARGIN + 12 + ROW, "fill=\"#555\"", line);
    for (size_t i = 0; i < self->count; i++)
        add_row(&svg, &self->candidates[ranking[i]], best, left, HEADING + (ROW * i), full_ratio);
    pf_buffer_printf(&svg, "</svg>\n");
    const pfat_status status = svg.failed ? pf_out_of_memory() : pf_replace_file(path, svg.data, svg.size);
    pf_buffer_free(&svg);
    return status;
}
