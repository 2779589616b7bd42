// Chooses a heat map's rows and columns, and reads its cells.
#include "dap/arrays.h"

#include <math.h>

#include "dap/server.h"
#include "dap/stack.h"
#include "debugger/array_numbers.h"
#include "debugger/array_view.h"
#include "debugger/memory.h"

struct map_size {
    uint64_t rows, columns;
};

// Zero leaves a size to warpstep.
struct map_request {
    struct map_size size;
    uint64_t count; // Of the cells. It lets the last row be short.
    bool wants_anchor;
};

json_t *describe_number(double value)
{
    if (isnan(value))
        return json_string("nan");
    if (isinf(value))
        return json_string(value < 0 ? "-inf" : "inf");
    return json_real(value);
}

static json_t *describe_cell(const struct array_view *view, uint64_t index)
{
    if (view->unwritten && view->unwritten[index])
        return json_string("unwritten");
    return describe_number(view->values[index]);
}

// Says how the editor can write an expression for a cell: "base" is what to subscript, and "inner" has the sizes of all
// but its first dimension. Subscripts reach the cells of plain arrays, but those of vectors and structs need a cast.
static void add_cell_naming(const struct value *array, const struct number_run *run, struct arena *arena, json_t *body)
{
    json_t *inner = json_array();
    const struct type *type = run->element;
    for (; type->kind == TYPE_ARRAY; type = type->target)
        json_array_append_new(inner, json_integer((json_int_t)type->count));

    const char *base = path_as_operand(array->path, arena);
    if (type->kind == TYPE_STRUCT) {
        AUTO_TEXT struct text number_type = {0};
        type_name(run->number, &number_type);
        base = arena_format(arena, "((%s *)%s)", text_string(&number_type), base);
        json_array_clear(inner);
    }

    json_add(body, "{s:o, s:o}", "base", json_text(base), "inner", inner);
}

// A tensor's cells are named through its own accessor. Those of one element, such as a complex number, share a name.
static void add_element_naming(const struct value *array, const struct number_array *numbers, struct arena *arena,
                               json_t *body)
{
    json_t *inner = json_array();
    for (unsigned i = 1; i < numbers->rank; i++)
        json_array_append_new(inner, json_integer((json_int_t)numbers->sizes[i]));

    json_add(body, "{s:o, s:o}", "base", json_text(path_as_operand(array->path, arena)), "inner", inner);
    json_add(body, "{s:b, s:I}", "isCalled", numbers->is_called, "width", (json_int_t)numbers->width);
}

// An expression for the same cells by their address, which means the same in any function. In global memory, it also
// does in any launch.
static void add_anchor(struct server *server, const struct array_view *view, struct arena *arena, json_t *body)
{
    AUTO_TEXT struct text number_type = {0};
    type_name(view->element, &number_type);
    const char *anchor = arena_format(arena, "((%s *)0x%lx)", text_string(&number_type), view->address);
    json_add(body, "{s:o}", "anchor", json_text(anchor));
    json_add(body, "{s:b}", "isGlobal", debugger_is_global_memory(server->debugger, view->address));
}

// An array of arrays has its own rows, and a short one is a single row. Any other is made about square.
static uint64_t natural_columns(const struct number_run *run, uint64_t count)
{
    if (run->element->kind == TYPE_ARRAY)
        return MAX(run->element->size / run->number->size, 1);
    if (count <= WARP_SIZE)
        return count;

    uint64_t root = (uint64_t)sqrt((double)count);
    if (root * root == count)
        return root;

    uint64_t power_of_two = 1;
    while (power_of_two <= root)
        power_of_two *= 2;
    return power_of_two;
}

static uint64_t divide_rounding_up(uint64_t count, uint64_t divisor)
{
    return (count + divisor - 1) / divisor;
}

// Lays out `count` cells. The last row may be short.
static struct map_size choose_size(const struct number_run *run, uint64_t count, struct map_size wanted)
{
    uint64_t columns;
    if (wanted.columns)
        columns = wanted.columns;
    else if (wanted.rows)
        columns = divide_rounding_up(count, wanted.rows);
    else
        columns = natural_columns(run, count);

    columns = MIN(columns, count);
    return (struct map_size){.rows = divide_rounding_up(count, columns), .columns = columns};
}

static uint64_t choose_count(const struct number_run *run, const struct map_request *wanted)
{
    if (wanted->count)
        return wanted->count;
    if (wanted->size.rows && wanted->size.columns)
        return wanted->size.rows * wanted->size.columns;
    return MIN(run->count, MOST_CELLS);
}

// A tensor has a row for each value of its first index, as an array of arrays does.
static struct number_run run_of_elements(const struct number_array *numbers, struct arena *arena)
{
    struct number_run run = {numbers->number, numbers->number, numbers->reach};
    if (numbers->rank > 1 && numbers->count)
        run.element = type_array_of(arena, numbers->number, numbers->count / numbers->sizes[0]);
    return run;
}

// The array's frame must be selected.
static struct error *describe_array(struct server *server, const struct value *array, const struct map_request *wanted,
                                    json_t *body)
{
    AUTO_ARENA struct arena arena = {0};
    struct number_array numbers = {0};
    struct number_run run;
    error_free(debugger_find_numbers(server->debugger, array->path, &arena, &numbers));
    if (numbers.reader || numbers.strides)
        run = run_of_elements(&numbers, &arena);
    else
        TRY(value_measure_numbers(array, MOST_CELLS, &arena, &run));

    uint64_t count = choose_count(&run, wanted);
    if (!count)
        return error_new("The length of %s is not known. Give the rows and columns.", array->path);

    // The cells are read as one row, so that the last row of the map need not be whole.
    struct array_view view;
    TRY(debugger_view(server->debugger, array->path, 1, count, &arena, &view));
    json_t *cells = json_array();
    for (uint64_t i = 0; i < view.columns; i++)
        json_array_append_new(cells, describe_cell(&view, i));

    struct map_size size = choose_size(&run, count, wanted->size);
    json_add(body, "{s:I, s:I}", "rows", (json_int_t)size.rows, "columns", (json_int_t)size.columns);
    json_add(body, "{s:I, s:o}", "total", (json_int_t)MAX(run.count, count), "cells", cells);
    if (numbers.reader || numbers.strides) {
        add_element_naming(array, &numbers, &arena, body);
        return NULL;
    }

    add_cell_naming(array, &run, &arena, body);
    if (wanted->wants_anchor)
        add_anchor(server, &view, &arena, body);
    return NULL;
}

struct error *on_array(struct server *server, json_t *arguments, json_t *body)
{
    const char *expression;
    json_int_t rows = 0;
    json_int_t columns = 0;
    json_int_t count = 0;
    TRY(json_take(arguments, "{s:s, s?I, s?I, s?I}", "expression", &expression, "rows", &rows, "columns", &columns,
                  "count", &count));

    bool is_negative = rows < 0 || columns < 0 || count < 0;
    if (is_negative || count > MOST_CELLS || rows > MOST_CELLS || columns > MOST_CELLS / MAX(rows, 1))
        return error_new("At most %d cells can be shown. Choose a part, as in &a[n] with fewer rows.", MOST_CELLS);

    struct frame frame;
    struct value array;
    TRY(requested_frame(server, arguments, &frame));
    TRY(frame_evaluate(&frame, expression, &server->items.arena, &array));

    struct map_request wanted = {.size = {.rows = (uint64_t)rows, .columns = (uint64_t)columns},
                                 .count = (uint64_t)count,
                                 .wants_anchor = json_flag(arguments, "withAnchor")};
    struct frame previous = select_frame_briefly(&frame);
    struct error *error = describe_array(server, &array, &wanted, body);
    frame_select(&previous);
    return error;
}
