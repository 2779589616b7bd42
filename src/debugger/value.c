// Hands each request about a value to that value's operations.
#include "debugger/value.h"

#include <ctype.h>

#include "base/assert.h"
#include "debugger/array_view.h"
#include "debugger/device_frame.h"
#include "debugger/frame_operations.h"
#include "debugger/host/presented.h"
#include "debugger/state.h"

struct error *value_format(const struct value *value, struct format format, struct text *text)
{
    return value->operations->format(value, format, text);
}

void value_type_name(const struct value *value, struct text *text)
{
    value->operations->type_name(value, text);
}

const struct type *value_type(const struct value *value)
{
    return value->operations->type ? value->operations->type(value) : NULL;
}

bool value_address(const struct value *value, uint64_t *address)
{
    return value->operations->address(value, address);
}

bool value_can_watch_reads(const struct value *value)
{
    return value->operations->can_watch_reads(value);
}

struct error *value_assign(struct value *value, const char *source, struct arena *arena)
{
    return value->operations->assign(value, source, arena);
}

struct value_shape value_shape(const struct value *value, struct arena *arena)
{
    return value->operations->shape(value, arena);
}

bool value_members(const struct value *value, uint64_t first, struct arena *arena, value_list *members)
{
    return value->operations->members(value, first, arena, members);
}

void value_elements(const struct value *value, uint64_t first, uint64_t count, struct arena *arena,
                    value_list *elements)
{
    if (count)
        value->operations->elements(value, first, count, arena, elements);
}

static struct error *measure_in_selected_frame(const struct value *value, uint64_t limit, struct arena *arena,
                                               struct number_run *run)
{
    struct array_view first_cell;
    TRY(debugger_view(value->frame.debugger, value->path, 1, 1, arena, &first_cell));
    *run = (struct number_run){.number = first_cell.element};
    return value->operations->measure_numbers(value, limit, arena, run);
}

struct error *value_measure_numbers(const struct value *value, uint64_t limit, struct arena *arena,
                                    struct number_run *run)
{
    ASSERT(value->path);
    if (!value->operations->is_array_or_pointer(value))
        return error_new("%s is not an array or a pointer.", value->path);

    struct frame selected = frame_selected(value->frame.debugger);
    frame_select(&value->frame);
    struct error *error = measure_in_selected_frame(value, limit, arena, run);
    frame_select(&selected);
    return error;
}

struct error *debugger_print_returned(struct debugger *debugger, const struct stop *stop, struct text *result,
                                      size_t *number)
{
    *number = 0;
    if (stop->returned)
        return device_frame_print_compiled(debugger, debugger->focus.selected, stop->returned, 0, result, number);

    // gdb has already put a host function's result in the history.
    if (stop->returned_on_host) {
        host_add_returned(debugger, stop->returned_number, stop->returned_on_host, result);
        *number = stop->returned_number;
    }
    return NULL;
}

// Whether the text has only names, members and subscripts, all of which bind more tightly than any operator.
static bool is_postfix_expression(const char *text)
{
    while (*text) {
        if (starts_with(text, "->"))
            text += strlen("->");
        else if (isalnum((unsigned char)*text) || strchr("_.[]$#", *text))
            text++;
        else
            return false;
    }
    return true;
}

const char *path_as_operand(const char *path, struct arena *arena)
{
    if (!path || is_postfix_expression(path))
        return path;
    return arena_format(arena, "(%s)", path);
}
