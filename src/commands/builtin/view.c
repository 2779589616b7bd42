// `view`, which shows an array as a picture, in the terminal or in a PNG file.
#include <math.h>

#include "commands/array_shape.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/heat_map.h"
#include "debugger/array_view.h"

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
    rows = columns ? MAX(rows, 1) : 0;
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
     .help = "Draw an array or a tensor as a heat map, in the terminal or to a file.\n"
             "NaNs, infinities and cells that nothing has written stand out."},
    {0},
};
