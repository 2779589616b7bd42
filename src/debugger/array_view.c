// Reads an array as numbers, and sums up what they are.
#include "debugger/array_view.h"

#include <math.h>

#include "check/check.h"
#include "debugger/memory.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "eval/access.h"

enum { MOST_CELLS = 1 << 26 };

// Vectors such as float4 and half2 count as so many numbers. Gives null for what is not made of one kind of number.
static const struct type *find_number_type(const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        return find_number_type(type->target);

    size_t count = 0;
    const struct member *members = type->kind == TYPE_STRUCT ? type_members(type, &count) : NULL;
    if (!count) {
        bool is_number = type_is_scalar(type) && type->kind != TYPE_POINTER;
        return is_number ? type : NULL;
    }

    const struct type *number = find_number_type(members[0].type);
    for (size_t i = 0; number && i < count; i++)
        if (members[i].bit_size || find_number_type(members[i].type) != number)
            return NULL;
    return number;
}

static struct error *choose_shape(const struct type *type, struct array_view *view)
{
    if (!view->rows && !view->columns && type->kind == TYPE_ARRAY && type->count) {
        view->rows = type->target->kind == TYPE_ARRAY ? type->count : 1;
        view->columns = type->size / view->element->size / view->rows;
    }

    if (!view->rows || !view->columns)
        return error_new("Give the number of rows and of columns, as in `view a 16 16`.");
    if (view->rows > MOST_CELLS || view->columns > MOST_CELLS / view->rows)
        return error_new("That is more than the %d cells that can be shown. View a part, as in `view &a[n] 1024 1024`.",
                         MOST_CELLS);
    return NULL;
}

// A byte for each byte, which is zero if nothing has written it. Null where that is not tracked.
static const uint8_t *find_definedness(struct debugger *debugger, uint64_t address, size_t size)
{
    struct thread thread = focused_thread(debugger);
    if (thread.warp && in_window(address, SHARED_WINDOW))
        return check_shared_states(thread, address);
    return device_definedness(debugger->device, address, size);
}

static void fill_cell(struct array_view *view, size_t index, const uint8_t *bytes, const uint8_t *defined)
{
    size_t size = view->element->size;
    double value = number_from_bytes(view->element, bytes + index * size);
    view->values[index] = value;

    if (defined && memchr(defined + index * size, 0, size)) {
        view->unwritten[index] = true;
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
    const struct type *type;
    TRY(debugger_point(debugger, expression, arena, &view->address, &type));
    view->element = find_number_type(type);
    if (!view->element)
        return error_new("%s is not an array of numbers, or a pointer to one. Cast it, as in (float *)p.", expression);
    TRY(choose_shape(type, view));

    size_t count = view->rows * view->columns;
    size_t size = count * view->element->size;
    AUTO_FREE uint8_t *bytes = allocate(size);
    size_t got = debugger_read_memory(debugger, view->address, bytes, size);
    if (got < size)
        return error_new("Only %zu elements can be read at 0x%lx, not %zu.", got / view->element->size, view->address,
                         count);

    const uint8_t *defined = find_definedness(debugger, view->address, size);
    view->values = ARENA_ARRAY(arena, double, count);
    view->unwritten = defined ? ARENA_ARRAY(arena, bool, count) : NULL;
    for (size_t i = 0; i < count; i++)
        fill_cell(view, i, bytes, defined);
    return NULL;
}
