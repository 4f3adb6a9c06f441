#include "tools/support/table.h"

#include "tools/support/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A longer cell pushes the rest of its own row aside, and does not widen all the others. */
enum {
    WIDEST_COLUMN = 60
};

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xC0) != 0x80;
    return width;
}

static void widen(pf_table *table, size_t column, const char *text) {
    const size_t width = width_of(text);
    const size_t wanted = width < WIDEST_COLUMN ? width : WIDEST_COLUMN;
    if (table->widths[column] < wanted)
        table->widths[column] = wanted;
}

pf_table pf_table_start(const char *headings) {
    pf_table table = {0};
    for (bool more = true; more && table.columns < PF_TABLE_MAX_COLUMNS; table.columns++) {
        table.right_aligned[table.columns] = *headings == '>';
        headings += *headings == '>';
        const size_t length = strcspn(headings, "|");
        pf_buffer_append(&table.cells, headings, length);
        pf_buffer_append(&table.cells, "", 1);
        more = headings[length] == '|';
        headings += length + more;
    }
    table.cell_count = table.columns;
    return table;
}

void pf_table_cell(pf_table *table, const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0) {
        table->cells.failed = true;
        return;
    }
    const size_t start = table->cells.size;
    pf_append_printable(&table->cells, text, "");
    free(text);
    widen(table, table->cell_count++ % table->columns, pf_buffer_text(&table->cells) + start);
    pf_buffer_append(&table->cells, "", 1);
}

static const char *next_cell(const char *cell) {
    return cell + strlen(cell) + 1;
}

/* Gives the first cell of the next row. Padding is owed until text follows, so that no line ends in spaces.
 */
static const char *print_row(const pf_table *table, const char *cell, FILE *out, const char *indent) {
    size_t owed = 0;
    bool started = false;
    for (size_t column = 0; column < table->columns; column++, cell = next_cell(cell)) {
        if (table->widths[column] == 0)
            continue;
        const size_t width = width_of(cell);
        const size_t padding = width < table->widths[column] ? table->widths[column] - width : 0;
        owed += table->right_aligned[column] ? padding : 0;
        if (*cell) {
            (void)fprintf(out, "%s%*s%s", started ? "" : indent, (int)owed, "", cell);
            owed = 0;
            started = true;
        }
        owed += 2 + (table->right_aligned[column] ? 0 : padding);
    }
    if (started)
        (void)fputc('\n', out);
    return cell;
}

pfat_status pf_table_print(pf_table *table, FILE *out, const char *indent) {
    const pfat_status status = pf_buffer_status(&table->cells);
    if (status == PFAT_OK) {
        const char *cell = pf_buffer_text(&table->cells);
        for (size_t column = 0; column < table->columns; column++, cell = next_cell(cell))
            if (table->widths[column])
                widen(table, column, cell);
        cell = pf_buffer_text(&table->cells);
        for (size_t end = table->columns; end <= table->cell_count; end += table->columns)
            cell = print_row(table, cell, out, indent);
    }
    pf_table_free(table);
    return status;
}

void pf_table_free(pf_table *table) {
    pf_buffer_free(&table->cells);
}
