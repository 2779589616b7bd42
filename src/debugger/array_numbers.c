// Finds where an expression's numbers are, and reads them.
#include "debugger/array_numbers.h"

#include "check/check.h"
#include "debugger/host/expressions.h"
#include "debugger/host/threads.h"
#include "debugger/memory.h"
#include "debugger/python/frame.h"
#include "debugger/python/value.h"
#include "debugger/session.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "eval/access.h"
#include "eval/bases.h"
#include "eval/children.h"
#include "eval/number_reader.h"
#include "symbols/template_names.h"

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

// The classes of std, cuda::std, Thrust, CUTLASS, Kokkos and PyTorch all have the same name.
static bool is_complex_type(const struct type *type)
{
    if (type->kind != TYPE_STRUCT || !type->name)
        return false;
    if (starts_with(type->name, "cu") && ends_with(type->name, "Complex"))
        return true;

    AUTO_ARENA struct arena arena = {0};
    const char *base = split_template_name(type_class_name(type), &arena).base;
    return string_equal(base, "complex") || ends_with(base, "::complex");
}

// An element or a row may be named as the start of a longer run, as in `view a[2] 4 4`.
static bool is_whole_object(struct debugger *debugger, const char *expression, uint64_t address,
                            const struct type *type, struct arena *arena)
{
    if (type_is_scalar(type) || ends_with(expression, "]") || *expression == '*')
        return false;

    // A pointer is not at the address that it stands for.
    uint64_t own_address = 0;
    const struct type *unwanted;
    error_free(debugger_point(debugger, arena_format(arena, "&(%s)", expression), arena, &own_address, &unwanted));
    return own_address == address && type->size;
}

// A pointer into a Python library's tensor stands for the rest of that. The kernel may see the tensor in another shape
// than it was allocated with, so the numbers get one axis.
static void end_with_tensor(struct thread thread, uint64_t address, uint64_t element_size, struct number_array *array)
{
    const struct annotated_range *range =
        thread.warp ? launch_annotated_range(warp_launch(thread.warp), address) : NULL;
    if (!range || !range->tensor_noun || range->kind != RANGE_REGION || array->rank || array->is_whole || !element_size)
        return;

    array->rank = 1;
    array->sizes[0] = (range_end(range) - address) / element_size;
    array->count = array->sizes[0] * array->width;
    array->is_whole = true;
}

static struct error *find_in_memory(struct debugger *debugger, const char *expression, struct arena *arena,
                                    struct number_array *array)
{
    const struct type *type;
    TRY(debugger_point(debugger, expression, arena, &array->address, &type));
    array->number = find_number_type(type);
    if (!array->number)
        return NULL;

    array->is_whole = is_whole_object(debugger, expression, array->address, type, arena);
    array->count = type->size / array->number->size;
    for (; type->kind == TYPE_ARRAY && array->rank < HIGHEST_RANK; type = type->target)
        array->sizes[array->rank++] = type->count;
    array->width = type->size / array->number->size;
    array->is_complex = is_complex_type(type);
    array->plain_element = array->is_complex ? NULL : type;
    end_with_tensor(focused_thread(debugger), array->address, type->size, array);
    return NULL;
}

static bool has_presented_class(const struct type *type, unsigned depth)
{
    if (type->kind == TYPE_ARRAY)
        return has_presented_class(type->target, depth);
    if (presenter_of_type(type))
        return true;

    size_t count = 0;
    const struct member *members = type->kind == TYPE_STRUCT ? type_members(type, &count) : NULL;
    for (size_t i = 0; i < count && depth < DEEPEST_BASE; i++)
        if (has_presented_class(members[i].type, depth + 1))
            return true;
    return false;
}

static struct error *find_through_node(const struct node_builder *builder, node_t node, struct number_array *array)
{
    struct number_layout layout;
    TRY(number_reader_create(builder, node, &layout, &array->reader));
    if (!array->reader)
        return NULL;

    array->number = layout.number;
    array->width = layout.width;
    array->is_complex = is_complex_type(layout.element);
    if (!array->is_complex && !has_presented_class(layout.element, 0))
        array->plain_element = layout.element;
    array->rank = layout.grid.rank;
    memcpy(array->sizes, layout.grid.sizes, sizeof array->sizes);
    array->count = layout.grid.count * layout.width;
    array->is_called = presenter_of(node) && node->kind != NODE_TILE && array->rank > 1;

    bool is_unbounded = node->type->kind == TYPE_POINTER || (node->type->kind == TYPE_ARRAY && !node->type->count);
    array->is_whole = !is_unbounded;
    node_t rest = is_unbounded ? expression_elements(node, builder->environment->subject, builder->arena) : NULL;
    array->reach = array->is_whole ? array->count : 0;
    if (!rest)
        return NULL;

    struct subject subject = builder->environment->subject;
    uint64_t address;
    TRY(expression_address(rest, subject, &address));
    array->reach = rest->type->count * layout.width;
    end_with_tensor(subject.thread, address, rest->type->target->size, array);
    return NULL;
}

// Whether its bytes in memory, if it has any, may be something else than its numbers.
static bool needs_reader(node_t node)
{
    const struct type *type = node->type->kind == TYPE_POINTER ? node->type->target : node->type;
    bool is_compound = node->type->kind == TYPE_STRUCT || node->type->kind == TYPE_ARRAY;
    return presenter_of(node) || has_presented_class(type, 0) || (is_compound && node->kind != NODE_MEMORY);
}

// Gives null, and no reason, for what only gdb can evaluate.
static node_t compile_in_selected_frame(struct debugger *debugger, const char *expression, struct arena *arena,
                                        struct environment *environment)
{
    node_t node = NULL;
    struct error *error;
    const struct host_frame *host = host_selected_frame(debugger);
    if (host) {
        error = host_expression_node(debugger, host, expression, &node, &environment->subject);
    } else {
        *environment = debugger_selected_environment(debugger);
        error = expression_compile(expression, environment, arena, &node);
    }

    if (error)
        node = NULL;
    error_free(error);
    return node;
}

// The array's `number` stays null if the value is not made of numbers.
static struct error *find_own_numbers(struct debugger *debugger, const char *expression, struct arena *arena,
                                      struct number_array *array)
{
    *array = (struct number_array){0};
    struct environment environment = {0};
    const struct node_builder builder = {&environment, arena};
    node_t node = compile_in_selected_frame(debugger, expression, arena, &environment);
    if (!node || !needs_reader(node))
        return find_in_memory(debugger, expression, arena, array);

    // A class such as thrust::device_ptr stands for a pointer, and an element such as a[4] for the start of a run.
    node_t value = node;
    TRY(presented_value(&builder, node, &value));
    if (value->type->kind == TYPE_POINTER)
        node = value;
    else if (value != node && node->kind == NODE_MEMORY)
        node = make_conversion(&builder, type_pointer_to(arena, node->type), node->operands[0]);
    return find_through_node(&builder, node, array);
}

// The members by which the common containers keep their elements. Each is an expression in which "%1$s" is the
// container. One with no count has an array.
static const struct container_layout {
    const char *elements;
    const char *count;
} container_layouts[] = {
    // std::vector, in libstdc++ and in libc++
    {"(%1$s)._M_impl._M_start", "(%1$s)._M_impl._M_finish - (%1$s)._M_impl._M_start"},
    {"(%1$s).__begin_", "(%1$s).__end_ - (%1$s).__begin_"},
    // std::array, likewise
    {"(%1$s)._M_elems"},
    {"(%1$s).__elems_"},
};

static bool try_layout(struct debugger *debugger, const struct container_layout *layout, const char *container,
                       struct arena *arena, struct number_array *array)
{
    // An integer is given as an address.
    uint64_t count = 0;
    const struct type *unwanted;
    struct error *error = NULL;
    if (layout->count)
        error = debugger_point(debugger, arena_format(arena, layout->count, container), arena, &count, &unwanted);
    if (!error)
        error = find_own_numbers(debugger, arena_format(arena, layout->elements, container), arena, array);

    bool fits = !error && array->number && array->rank < HIGHEST_RANK &&
                count <= UINT64_MAX / 2 / MAX(array->count * array->number->size, 1);
    error_free(error);
    array->is_whole = true;
    if (!fits || !layout->count)
        return fits;

    memmove(array->sizes + 1, array->sizes, array->rank * sizeof *array->sizes);
    array->sizes[0] = count;
    array->rank++;
    array->reach = array->count *= count;
    return true;
}

struct error *debugger_find_numbers(struct debugger *debugger, const char *expression, struct arena *arena,
                                    struct number_array *array)
{
    if (python_selected_frame(debugger))
        return python_find_numbers(debugger, expression, arena, array);

    TRY(find_own_numbers(debugger, expression, arena, array));
    bool is_found = array->number != NULL;
    for (size_t i = 0; i < COUNT_OF(container_layouts) && !is_found; i++)
        is_found = try_layout(debugger, &container_layouts[i], expression, arena, array);

    if (!is_found)
        return error_new("%s is not an array or a vector of numbers, or a pointer to one. Give a pointer to the "
                         "numbers, as in (float *)p.",
                         expression);
    return NULL;
}

// Reading

// A byte for each byte, which is zero if nothing has written it. Null where that is not tracked.
static const uint8_t *find_definedness(struct debugger *debugger, uint64_t address, size_t size)
{
    struct thread thread = focused_thread(debugger);
    if (thread.warp && in_window(address, SHARED_WINDOW))
        return check_shared_states(thread, address);
    return device_definedness(debugger->device, address, size);
}

// Numbers that are being read, and what is known of the memory that they come from.
struct number_reading {
    struct debugger *debugger;
    const struct number_array *array;
    uint64_t count;
    struct arena *arena;
    struct number_values *values;
};

// `count` numbers from `first` on come from consecutive pieces of memory, each of `size` bytes.
static void mark_unwritten(const struct number_reading *reading, uint64_t first, uint64_t count, uint64_t address,
                           size_t size)
{
    const uint8_t *defined = find_definedness(reading->debugger, address, count * size);
    if (defined && !reading->values->unwritten)
        reading->values->unwritten = ARENA_ARRAY(reading->arena, bool, reading->count);
    for (uint64_t i = 0; defined && i < count; i++)
        reading->values->unwritten[first + i] = memchr(defined + i * size, 0, size) != NULL;
}

static struct error *read_run(const struct number_reading *reading, uint64_t first, uint64_t count, uint64_t address)
{
    size_t size = reading->array->number->size;
    size_t got = debugger_read_memory(reading->debugger, address, reading->values->bytes + first * size, count * size);
    if (got < count * size && reading->array->is_whole && reading->array->reader)
        return error_new("Number %lu of %lu cannot be read, at 0x%lx.", first + got / size, reading->count,
                         address + got);
    if (got < count * size)
        return error_new("Only %zu elements can be read at 0x%lx, not %zu.", got / size, address, count);

    for (uint64_t i = 0; reading->values->addresses && i < count; i++)
        reading->values->addresses[first + i] = address + i * size;
    mark_unwritten(reading, first, count, address, size);
    return NULL;
}

// Numbers that follow each other in memory are read together.
static struct error *read_scattered(const struct number_reading *reading)
{
    size_t size = reading->array->number->size;
    unsigned interruptions = debugger_interruptions(reading->debugger);
    uint64_t run_address = 0, run_length = 0;

    for (uint64_t i = 0; i < reading->count; i++) {
        if (debugger_interruptions(reading->debugger) != interruptions)
            return error_new("Interrupted.");
        struct found_number found;
        TRY(number_reader_find(reading->array->reader, i, &found));

        if (run_length && !(found.is_stored && found.address == run_address + run_length * size)) {
            TRY(read_run(reading, i - run_length, run_length, run_address));
            run_length = 0;
        }
        if (found.is_stored && run_length++ == 0)
            run_address = found.address;
        if (found.is_stored)
            continue;

        memcpy(reading->values->bytes + i * size, &found.bits, size);
        if (found.size)
            mark_unwritten(reading, i, 1, found.address, found.size);
    }
    return run_length ? read_run(reading, reading->count - run_length, run_length, run_address) : NULL;
}

// The innermost axes whose elements follow each other in memory are read as one run.
static struct error *read_strided(const struct number_reading *reading)
{
    const struct number_array *array = reading->array;
    unsigned outer_axes = array->rank;
    uint64_t run_length = array->width;
    while (outer_axes && array->strides[outer_axes - 1] == (int64_t)(run_length * array->number->size))
        run_length *= array->sizes[--outer_axes];

    unsigned interruptions = debugger_interruptions(reading->debugger);
    for (uint64_t first = 0; first < reading->count; first += run_length) {
        if (debugger_interruptions(reading->debugger) != interruptions)
            return error_new("Interrupted.");

        uint64_t address = array->address;
        uint64_t rest = first / run_length;
        for (unsigned axis = outer_axes; axis-- > 0; rest /= array->sizes[axis])
            address += rest % array->sizes[axis] * (uint64_t)array->strides[axis];
        TRY(read_run(reading, first, MIN(run_length, reading->count - first), address));
    }
    return NULL;
}

static struct error *read_numbers(const struct number_reading *reading)
{
    const struct number_array *array = reading->array;
    reading->values->bytes = arena_allocate(reading->arena, reading->count * array->number->size);
    if (array->strides)
        return read_strided(reading);
    return array->reader ? read_scattered(reading) : read_run(reading, 0, reading->count, array->address);
}

struct error *debugger_read_numbers(struct debugger *debugger, const struct number_array *array, uint64_t count,
                                    struct arena *arena, struct number_values *values)
{
    *values = (struct number_values){0};
    return read_numbers(&(struct number_reading){debugger, array, count, arena, values});
}

struct error *debugger_read_placed_numbers(struct debugger *debugger, const struct number_array *array, uint64_t count,
                                           struct arena *arena, struct number_values *values)
{
    *values = (struct number_values){0};
    if (array->strides || array->reader)
        values->addresses = ARENA_ARRAY(arena, uint64_t, count);
    return read_numbers(&(struct number_reading){debugger, array, count, arena, values});
}
