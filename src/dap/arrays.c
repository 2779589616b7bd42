// `warpstep/array`: the cells of a heat map.
#include <math.h>

#include "dap/server.h"

enum { MOST_CELLS = 1 << 20 };

struct array {
    struct item item;
    const struct type *element, *number; // An element may be a row, or a vector of numbers.
    uint64_t total;                      // Of the numbers, or zero if that is not known.
};

static struct error *measure_on_host(struct server *server, struct array *array, struct arena *arena)
{
    const struct host_value *value = array->item.host;
    const struct type *pointee;
    uint64_t address;
    TRY(debugger_point(server->debugger, array->item.path, arena, &address, &pointee));
    bool is_array = host_has_elements(value) && !value->device_address && pointee->kind == TYPE_ARRAY;
    size_t most = value->device_address ? MOST_CELLS * array->number->size : 0;
    AUTO_FREE void *bytes = allocate(most + 1);
    array->element = is_array ? pointee->target : pointee;
    array->total = (is_array ? pointee->size
                    : most   ? debugger_read_memory(server->debugger, address, bytes, most)
                             : 0) /
                   array->number->size;
    return NULL;
}

static struct error *measure(struct server *server, struct array *array, struct arena *arena)
{
    const struct item *item = &array->item;
    const struct type *type = item->host ? NULL : expression_type(item->expression);
    struct array_view first;
    if (item->host ? !strpbrk(item->host->type, "*[") : type->kind != TYPE_ARRAY && type->kind != TYPE_POINTER)
        return error_new("%s is not an array or a pointer.", item->path);
    TRY(debugger_view(server->debugger, item->path, 1, 1, arena, &first));
    array->number = first.element;
    if (item->host)
        return measure_on_host(server, array, arena);
    const struct expression *whole =
        expression_elements(item->expression, item_environment(server, item).subject, arena);
    array->element = type->target;
    array->total = whole ? expression_type(whole)->size / array->number->size : 0;
    return NULL;
}

static json_t *describe_cells(const struct array_view *view)
{
    json_t *cells = json_array();
    for (uint64_t i = 0; i < view->columns; i++) {
        double value = view->values[i];
        const char *special = view->unwritten && view->unwritten[i] ? "unwritten"
                              : isnan(value)                        ? "nan"
                              : !isinf(value)                       ? NULL
                              : value < 0                           ? "-inf"
                                                                    : "inf";
        json_array_append_new(cells, special ? json_string(special) : json_real(value));
    }
    return cells;
}

// Subscripts reach the cells of plain arrays. Those of vectors and structs need a cast first.
static void describe_naming(struct server *server, const struct array *array, json_t *body)
{
    AUTO_TEXT struct text name = {0};
    json_t *inner = json_array();
    const char *base = as_operand(server, array->item.path);
    const struct type *type = array->element;
    for (; type->kind == TYPE_ARRAY; type = type->target)
        json_array_append_new(inner, json_integer((json_int_t)type->count));
    if (type->kind == TYPE_STRUCT) {
        json_array_clear(inner);
        type_name(array->number, &name);
        base = arena_format(&server->stop_arena, "((%s *)%s)", name.bytes, base);
    }
    json_add(body, "{s:o, s:o}", "base", json_text(base), "inner", inner);
}

// An array of arrays has its own rows. Any other is made about square.
static uint64_t natural_columns(const struct array *array, uint64_t count)
{
    uint64_t root = (uint64_t)sqrt((double)count), columns = 1;
    if (array->element->kind == TYPE_ARRAY)
        return MAX(array->element->size / array->number->size, 1);
    if (count <= WARP_SIZE || root * root == count)
        return count <= WARP_SIZE ? count : root;
    while (columns <= root)
        columns *= 2;
    return columns;
}

// In the selected frame. Either size may be zero, for whatever suits.
static struct error *describe_array(struct server *server, struct array *array, uint64_t rows, uint64_t columns,
                                    json_t *body)
{
    AUTO_ARENA struct arena arena = {0};
    struct array_view view;
    TRY(measure(server, array, &arena));
    uint64_t count = rows && columns ? rows * columns : MIN(array->total, MOST_CELLS);
    if (!count)
        return error_new("The length of %s is not known. Give the rows and columns.", array->item.path);
    columns = MIN(columns ? columns : rows ? (count - 1) / rows + 1 : natural_columns(array, count), count);
    rows = (count - 1) / columns + 1;
    TRY(debugger_view(server->debugger, array->item.path, 1, count, &arena, &view));
    json_add(body, "{s:I, s:I, s:I, s:o}", "rows", (json_int_t)rows, "columns", (json_int_t)columns, "total",
             (json_int_t)MAX(array->total, count), "cells", describe_cells(&view));
    describe_naming(server, array, body);
    return NULL;
}

struct error *on_array(struct server *server, json_t *arguments, json_t *body)
{
    struct array array = {0};
    const char *expression;
    json_int_t rows = 0, columns = 0;
    struct dap_frame frame;
    TRY(json_take(arguments, "{s:s, s?I, s?I}", "expression", &expression, "rows", &rows, "columns", &columns));
    if (rows < 0 || columns < 0 || rows > MOST_CELLS || columns > MOST_CELLS / MAX(rows, 1))
        return error_new("At most %d cells can be shown. Choose a part, as in &a[n] with fewer rows.", MOST_CELLS);
    TRY(requested_frame(server, arguments, &frame));
    TRY(item_compile(server, frame, expression, &array.item));
    struct dap_frame selected = borrow_frame(server, frame);
    struct error *error = describe_array(server, &array, (uint64_t)rows, (uint64_t)columns, body);
    borrow_frame(server, selected);
    return error;
}
