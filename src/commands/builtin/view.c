// `view`, which shows an array as a picture, in the terminal or in a PNG file.
#include <math.h>

#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/heat_map.h"
#include "debugger/array_view.h"
#include "debugger/memory.h"
#include "eval/expression.h"

// Cuts the last word off the text and gives it, or gives null if there is only one. Brackets keep a word together.
static const char *take_last_word(char *text)
{
    char *last_gap = NULL;
    char *at = text + length_outside_brackets(text, " \t");
    while (*at) {
        last_gap = at;
        at += skip_spaces(at) - at;
        at += length_outside_brackets(at, " \t");
    }
    if (!last_gap)
        return NULL;

    *last_gap = 0;
    return skip_spaces(last_gap + 1);
}

static bool names_memory(struct debugger *debugger, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    uint64_t address;
    const struct type *element;
    struct error *error = debugger_point(debugger, text, &arena, &address, &element);
    bool succeeded = !error;
    error_free(error);
    return succeeded;
}

// Cuts "[ROWS] COLUMNS" off the end of the text, unless the whole text is one expression, as `a + 1` is.
// The shape stays zero if none is given.
static struct error *take_shape(struct debugger *debugger, char *text, uint64_t *rows, uint64_t *columns)
{
    if (names_memory(debugger, text))
        return NULL;

    const char *columns_word = take_last_word(text);
    if (columns_word)
        TRY(debugger_count(debugger, columns_word, columns));
    const char *rows_word = take_last_word(text);
    if (rows_word)
        TRY(debugger_count(debugger, rows_word, rows));

    *rows = *columns ? MAX(*rows, 1) : 0;
    return NULL;
}

static void print_first_nan(const struct sink *out, const struct array_view *view)
{
    for (uint64_t i = 0; i < view->rows * view->columns; i++) {
        bool is_unwritten = view->unwritten && view->unwritten[i];
        if (isnan(view->values[i]) && !is_unwritten) {
            sink_print(out, ", the first at row %lu, column %lu", i / view->columns, i % view->columns);
            return;
        }
    }
}

static void print_summary(const struct sink *out, const struct array_view *view)
{
    sink_print(out, "%lu x %lu %s", view->rows, view->columns, view->element->name ? view->element->name : "values");
    if (!isnan(view->lowest))
        sink_print(out, ", from %g to %g", view->lowest, view->highest);

    if (view->unwritten_count)
        sink_print(out, "; %lu unwritten (?)", view->unwritten_count);
    if (view->infinities)
        sink_print(out, "; %lu infinite (I)", view->infinities);
    if (view->nans) {
        sink_print(out, "; %lu NaN (N)", view->nans);
        print_first_nan(out, view);
    }
    sink_print(out, ".\n");
}

static struct error *view_array(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    char *text = arena_format(&arena, "%s", argument);
    const char *path = ends_with(text, ".png") ? take_last_word(text) : NULL;
    uint64_t rows = 0;
    uint64_t columns = 0;
    TRY(take_shape(interpreter->debugger, text, &rows, &columns));
    if (!*text)
        return error_new("Say what to view, as in `view a 16 16`.");

    struct array_view view;
    TRY(debugger_view(interpreter->debugger, text, rows, columns, &arena, &view));
    print_summary(interpreter->out, &view);

    if (!path) {
        heat_map_print(interpreter->out, &view);
        return NULL;
    }
    TRY(heat_map_write_png(&view, path));
    sink_print(interpreter->out, "Wrote %s. NaNs are red, infinities white and unwritten cells grey.\n", path);
    return NULL;
}

const struct command view_commands[] = {
    {"view", .run = view_array, .completion = COMPLETE_EXPRESSION, .syntax = "EXPRESSION [ROWS COLUMNS] [FILE.png]",
     .help = "Draw an array as a heat map, in the terminal or to a file.\n"
             "NaNs, infinities and cells that nothing has written stand out."},
    {0},
};
