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

    // Padding is no number, so the members must fill the struct.
    const struct type *number = find_number_type(members[0].type);
    uint64_t filled = 0;
    for (size_t i = 0; number && i < count; i++) {
        if (members[i].bit_size || members[i].offset > filled || find_number_type(members[i].type) != number)
            return NULL;
        filled = MAX(filled, members[i].offset + members[i].type->size);
    }
    return filled == type->size ? number : NULL;
}

// Where the numbers are.
struct number_source {
    uint64_t address;
    const struct type *type; // Of what lies there, which others like it may follow.
    bool is_whole;           // It is a container or another object that nothing follows.
};

// The members by which the common containers keep their elements. Each is an expression in which "%1$s" is the
// container. One with no count has an array.
static const struct container_layout {
    const char *elements;
    const char *count;
} container_layouts[] = {
    // std::vector, in libstdc++ and in libc++
    {"(%1$s)._M_impl._M_start", "(%1$s)._M_impl._M_finish - (%1$s)._M_impl._M_start"},
    {"(%1$s).__begin_", "(%1$s).__end_ - (%1$s).__begin_"},
    // std::array, likewise, and cuda::std::array
    {"(%1$s)._M_elems"},
    {"(%1$s).__elems_"},
    // thrust::device_vector and thrust::host_vector
    {"(%1$s).m_storage.m_begin.m_iterator.m_iterator", "(%1$s).m_size"},
    {"(%1$s).m_storage.m_begin.m_iterator", "(%1$s).m_size"},
};

static bool try_layout(struct debugger *debugger, const struct container_layout *layout, const char *container,
                       struct arena *arena, struct number_source *source)
{
    uint64_t address;
    const struct type *type;
    struct error *error =
        debugger_point(debugger, arena_format(arena, layout->elements, container), arena, &address, &type);

    // An integer is given as an address.
    uint64_t count = 0;
    const struct type *unwanted;
    if (!error && layout->count)
        error = debugger_point(debugger, arena_format(arena, layout->count, container), arena, &count, &unwanted);

    bool fits = !error && count <= UINT64_MAX / 2 / MAX(type->size, 1);
    error_free(error);
    if (fits)
        *source = (struct number_source){address, layout->count ? type_array_of(arena, type, count) : type, true};
    return fits;
}

// An element or a row may be named as the start of a longer run, as in `view a[2] 4 4`.
static bool is_whole_object(struct debugger *debugger, const char *expression, const struct number_source *source,
                            struct arena *arena)
{
    if (type_is_scalar(source->type) || ends_with(expression, "]") || *expression == '*')
        return false;

    // A pointer is not at the address that it stands for.
    uint64_t own_address = 0;
    const struct type *unwanted;
    error_free(debugger_point(debugger, arena_format(arena, "&(%s)", expression), arena, &own_address, &unwanted));
    return own_address == source->address && source->type->size;
}

static struct error *find_source(struct debugger *debugger, const char *expression, struct arena *arena,
                                 struct number_source *source)
{
    TRY(debugger_point(debugger, expression, arena, &source->address, &source->type));
    bool has_numbers = find_number_type(source->type) != NULL;
    if (has_numbers) {
        source->is_whole = is_whole_object(debugger, expression, source, arena);
        return NULL;
    }

    for (size_t i = 0; i < COUNT_OF(container_layouts) && source->type->kind == TYPE_STRUCT; i++)
        if (try_layout(debugger, &container_layouts[i], expression, arena, source))
            break;
    return NULL;
}

static struct error *choose_shape(const char *expression, const struct number_source *source, struct array_view *view)
{
    const struct type *type = source->type;
    uint64_t count = type->size / view->element->size;
    if (source->is_whole && !count)
        return error_new("%s is empty.", expression);

    if (!view->rows && !view->columns && count && (source->is_whole || type->kind == TYPE_ARRAY)) {
        view->rows = type->kind == TYPE_ARRAY && type->target->kind == TYPE_ARRAY ? type->count : 1;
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
    struct number_source source = {0};
    TRY(find_source(debugger, expression, arena, &source));
    view->address = source.address;
    view->element = find_number_type(source.type);
    if (!view->element)
        return error_new("%s is not an array or a vector of numbers, or a pointer to one. Give a pointer to the "
                         "numbers, as in (float *)p.",
                         expression);
    TRY(choose_shape(expression, &source, view));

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
