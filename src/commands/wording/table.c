// Collects a table's cells, and lines them up in columns.
#include "commands/wording/table.h"

#include "base/assert.h"

enum { GAP_AFTER_STAR = 1, GAP_BETWEEN_COLUMNS = 2 };

struct text_table table_with_titles(const char *titles)
{
    struct text_table table = {0};
    table_add_title(&table, "");

    AUTO_FREE char *copy = copy_string(titles);
    for (char *rest = copy; rest;)
        table_add_title(&table, strsep(&rest, "|"));
    return table;
}

void table_add_title(struct text_table *table, const char *title)
{
    ASSERT(table->cells.count == table->column_count);
    table_add_cell(table, "%s", title);
    table->column_count++;
}

void table_start_row(struct text_table *table, bool has_focus)
{
    ASSERT(table->cells.count % table->column_count == 0);
    table_add_cell(table, "%c", has_focus ? '*' : ' ');
}

void table_add_cell(struct text_table *table, const char *format, ...)
{
    AUTO_TEXT struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);

    VEC_PUSH(table->cells, arena_format(&table->arena, "%s", text_string(&text)));
}

void table_add_dim3(struct text_table *table, struct dim3 value)
{
    table_add_cell(table, "(%u,%u,%u)", value.x, value.y, value.z);
}

// With the gap that follows it.
static size_t column_width(const struct text_table *table, size_t column)
{
    size_t width = 1;
    for (size_t i = column; i < table->cells.count; i += table->column_count)
        width = MAX(width, strlen(table->cells.items[i]));
    return width + (column == 0 ? GAP_AFTER_STAR : GAP_BETWEEN_COLUMNS);
}

void table_print(const struct text_table *table, const struct sink *out)
{
    ASSERT(table->cells.count % table->column_count == 0);
    AUTO_FREE size_t *widths = NEW_ARRAY(size_t, table->column_count);
    for (size_t column = 0; column < table->column_count; column++)
        widths[column] = column_width(table, column);

    for (size_t first = 0; first < table->cells.count; first += table->column_count) {
        AUTO_TEXT struct text row = {0};
        for (size_t column = 0; column < table->column_count; column++)
            text_format(&row, "%-*s", (int)widths[column], table->cells.items[first + column]);
        while (row.length && row.bytes[row.length - 1] == ' ')
            row.length--;

        enum style style = first == 0 ? STYLE_QUIET : STYLE_PLAIN;
        sink_print_styled(out, style, "%.*s\n", (int)row.length, row.bytes);
    }
}

void table_release(struct text_table *table)
{
    VEC_FREE(table->cells);
    arena_release(&table->arena);
}
