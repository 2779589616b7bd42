// A table of threads, blocks or devices, in which a star marks the row of the one in focus.
// Its cells are kept until it is printed, so that each column is as wide as it must be.
#pragma once

#include "base/dim3.h"
#include "commands/sink.h"

struct text_table {
    size_t column_count;     // Including the first, which has the star.
    VEC(const char *) cells; // Row by row, starting with the titles.
    struct arena arena;
};

// The titles are separated by '|'. More can be added until the first row is started.
struct text_table table_with_titles(const char *titles);
void table_add_title(struct text_table *table, const char *title);

// Every row must be given one cell for each title.
void table_start_row(struct text_table *table, bool has_focus);
PRINTF_LIKE(2, 3) void table_add_cell(struct text_table *table, const char *format, ...);
void table_add_dim3(struct text_table *table, struct dim3 value);

void table_print(const struct text_table *table, const struct sink *out);
void table_release(struct text_table *table);
#define AUTO_TABLE __attribute__((cleanup(table_release)))
