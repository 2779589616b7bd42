// `info tensor-memory`, which shows a Blackwell block's allocations of tensor memory, or some of its cells.
#include "debugger/tensor_memory.h"

#include "base/minifloat.h"
#include "base/text.h"
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/table.h"

struct index_range {
    uint32_t first, last;
};

static void print_allocations(const struct sink *out, const struct tensor_memory_view *view)
{
    if (!view->allocation_count) {
        sink_print(out, "The block has no tensor memory allocated.\n");
        return;
    }

    AUTO_TABLE struct text_table table = table_with_titles("Address|Columns|Allocated at");
    for (size_t i = 0; i < view->allocation_count; i++) {
        const struct listed_allocation *allocation = &view->allocations[i];
        table_start_row(&table, false);
        table_add_cell(&table, "0x%x", allocation->column);
        table_add_cell(&table, "%u-%u", allocation->column, allocation->column + allocation->count - 1);
        if (allocation->position.file)
            table_add_cell(&table, "%s:%u", base_name(allocation->position.file), allocation->position.line);
        else
            table_add_cell(&table, "-");
    }
    table_print(&table, out);
}

static bool take_index(const char **text, uint32_t count, uint32_t *index)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    if (**text < '0' || **text > '9' || number >= count)
        return false;

    *text = end;
    *index = (uint32_t)number;
    return true;
}

// Moves past "N" or "FIRST-LAST".
static bool take_range(const char **text, uint32_t count, struct index_range *range)
{
    if (!take_index(text, count, &range->first))
        return false;

    range->last = range->first;
    if (**text == '-') {
        ++*text;
        if (!take_index(text, count, &range->last))
            return false;
    }
    *text = skip_spaces(*text);
    return range->first <= range->last;
}

static void add_value(struct text_table *table, uint32_t cell, char letter)
{
    if (letter == 'x')
        table_add_cell(table, "0x%08x", cell);
    else if (letter == 'd')
        table_add_cell(table, "%d", (int32_t)cell);
    else
        table_add_cell(table, "%.9g", (double)float_from_bits(cell));
}

static void print_cells(const struct sink *out, const struct tensor_memory *memory, struct index_range lanes,
                        struct index_range columns, char letter)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TABLE struct text_table table = table_with_titles("Lane");
    for (uint32_t column = columns.first; column <= columns.last; column++)
        table_add_title(&table, arena_format(&arena, "[%u]", column));

    for (uint32_t lane = lanes.first; lane <= lanes.last; lane++) {
        table_start_row(&table, false);
        table_add_cell(&table, "%u", lane);
        for (uint32_t column = columns.first; column <= columns.last; column++)
            add_value(&table, memory->cells[lane][column], letter);
    }
    table_print(&table, out);
}

static struct error *info_tensor_memory(struct interpreter *interpreter, const char *argument, int variant)
{
    struct tensor_memory_view view;
    TRY(debugger_tensor_memory(interpreter->debugger, &view));
    if (!*argument) {
        print_allocations(interpreter->out, &view);
        return NULL;
    }

    char letter;
    TRY(take_format_letter(&argument, &letter));
    if (letter && !strchr("fdx", letter))
        return error_new("Cells can be shown with /f, /d or /x.");

    struct index_range lanes, columns;
    if (!take_range(&argument, TENSOR_LANES, &lanes) || !take_range(&argument, TENSOR_COLUMNS, &columns) || *argument)
        return error_new("Give lanes from 0 to %d and then columns from 0 to %d, as in `info tensor-memory 0-3 0-7`.",
                         TENSOR_LANES - 1, TENSOR_COLUMNS - 1);
    if (!tensor_memory_holds(view.memory, columns.first, columns.last - columns.first + 1))
        return error_new("Not all of those columns are allocated. `info tensor-memory` lists those that are.");

    print_cells(interpreter->out, view.memory, lanes, columns, letter);
    return NULL;
}

const struct command tensor_memory_info_commands[] = {
    {"tensor-memory", .run = info_tensor_memory, .gives_way = true,
     .help = "A Blackwell block's tensor memory. Add [/f|/d|/x] LANES COLUMNS, as in 0-3 0-7, for values."},
    {0},
};
