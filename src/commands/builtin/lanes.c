// `lanes`, which shows expressions in each thread of a warp or a block.
#include "debugger/lanes.h"
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/table.h"
#include "debugger/focus.h"

enum { MOST_EXPRESSIONS = 16 };

struct lane_expressions {
    const char *texts[MOST_EXPRESSIONS];
    size_t count;
};

static bool is_one_expression(struct debugger *debugger, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    struct environment environment = debugger_selected_environment(debugger);
    const struct type *type;
    return succeeded(expression_type_of(text, &environment, &arena, &type));
}

// Spaces separate the expressions, unless commas do or the whole text is one expression.
static struct error *split_expressions(struct debugger *debugger, const char *text, struct arena *arena,
                                       struct lane_expressions *expressions)
{
    bool has_commas = text[length_outside_brackets(text, ",")] != 0;
    const char *separators = is_one_expression(debugger, text) || has_commas ? "," : " \t";

    while (*text && expressions->count < MOST_EXPRESSIONS) {
        size_t length = length_outside_brackets(text, separators);
        expressions->texts[expressions->count] = arena_string(arena, text, length);
        expressions->count++;

        text += length;
        if (*text == ',')
            text++;
        text = skip_spaces(text);
    }

    if (!expressions->count || *text)
        return error_new("Give from 1 to %d expressions.", MOST_EXPRESSIONS);
    return NULL;
}

static void add_lane_row(struct text_table *table, const struct lane_row *row, size_t value_count, bool has_focus)
{
    table_start_row(table, has_focus);
    table_add_cell(table, "%u", row->number % WARP_SIZE);
    table_add_dim3(table, row->thread);
    for (size_t i = 0; i < value_count; i++)
        table_add_cell(table, "%s", row->values ? row->values[i] : "-");

    if (row->is_with_focus)
        table_add_cell(table, "%s", "");
    else if (row->state == THREAD_EXITED)
        table_add_cell(table, "(inactive: finished)");
    else
        table_add_cell(table, "(inactive: at line %u)", row->position.line);
}

static struct error *print_lanes(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    struct lane_expressions expressions = {0};
    bool whole_block = take_switch(&argument, "/b|/block|-block");
    TRY(split_expressions(interpreter->debugger, argument, &arena, &expressions));

    struct focus focus = {0};
    struct lane_row *rows;
    size_t row_count;
    TRY(debugger_focus(interpreter->debugger, &focus));
    TRY(debugger_lanes(interpreter->debugger, expressions.texts, expressions.count, whole_block, &arena, &rows,
                       &row_count));

    // The last column says which lanes are inactive, and has no title.
    AUTO_TABLE struct text_table table = table_with_titles("Lane|Thread");
    for (size_t i = 0; i < expressions.count; i++)
        table_add_title(&table, expressions.texts[i]);
    table_add_title(&table, "");

    for (size_t i = 0; i < row_count; i++)
        add_lane_row(&table, &rows[i], expressions.count, dim3_equal(rows[i].thread, focus.thread));
    table_print(&table, interpreter->out);
    return NULL;
}

const struct command lane_commands[] = {
    {"lanes", .run = print_lanes, .completion = COMPLETE_EXPRESSION, .syntax = "[/block] EXPRESSION...",
     .help = "Show values in each thread of the warp, or of the block.\n"
             "Put commas between expressions that have spaces in them."},
    {0},
};
