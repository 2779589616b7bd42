// Lays an array's numbers out as a grid, and sums up what they are.
#include "debugger/array_view.h"

#include <math.h>

#include "debugger/array_numbers.h"
#include "eval/access.h"

enum { MOST_CELLS = 1 << 26 };

static struct error *choose_shape(const char *expression, const struct number_array *source, struct array_view *view)
{
    uint64_t count = source->count;
    if (source->is_whole && !count)
        return error_new("%s is empty.", expression);

    if (!view->rows && !view->columns && count && (source->is_whole || source->rank)) {
        view->rows = source->rank > 1 ? source->sizes[0] : 1;
        view->columns = count / view->rows;
    }

    if (!view->rows || !view->columns)
        return error_new("Give the number of rows and of columns, as in `view a 16 16`.");
    if (view->rows > MOST_CELLS || view->columns > MOST_CELLS / view->rows)
        return error_new("That is more than the %d cells that can be shown. View a part, as in `view &a[n] 1024 1024`.",
                         MOST_CELLS);
    if (source->is_whole && view->rows * view->columns > count)
        return error_new("%s has only %lu numbers, not %lu.", expression, count, view->rows * view->columns);
    return NULL;
}

static void fill_cell(struct array_view *view, size_t index, const uint8_t *bytes)
{
    size_t size = view->element->size;
    double value = number_from_bytes(view->element, bytes + index * size);
    view->values[index] = value;

    if (view->unwritten && view->unwritten[index]) {
        view->unwritten_count++;
    } else if (isnan(value)) {
        view->nans++;
    } else if (isinf(value)) {
        view->infinities++;
    } else {
        view->lowest = fmin(view->lowest, value);
        view->highest = fmax(view->highest, value);
    }
}

struct error *debugger_view(struct debugger *debugger, const char *expression, uint64_t rows, uint64_t columns,
                            struct arena *arena, struct array_view *view)
{
    *view = (struct array_view){.rows = rows, .columns = columns, .lowest = NAN, .highest = NAN};
    struct number_array source;
    TRY(debugger_find_numbers(debugger, expression, arena, &source));
    view->address = source.strides ? 0 : source.address;
    view->element = source.number;
    TRY(choose_shape(expression, &source, view));

    size_t count = view->rows * view->columns;
    struct number_values numbers;
    TRY(debugger_read_numbers(debugger, &source, count, arena, &numbers));

    view->values = ARENA_ARRAY(arena, double, count);
    view->unwritten = numbers.unwritten;
    for (size_t i = 0; i < count; i++)
        fill_cell(view, i, numbers.bytes);
    return NULL;
}
