#include "debugger/python/value.h"

#include "base/json.h"
#include "debugger/frame_operations.h"
#include "debugger/python/asking.h"
#include "debugger/python/frame.h"
#include "eval/access.h"

// `print` shows no more of a tensor's numbers than this. It is as many as it shows of any array.
enum { MOST_SHOWN_NUMBERS = 200 };

// Showing

static struct error *format_numbers(const struct value *value, struct format format, struct text *text)
{
    const struct number_array *array = &value->handle.python->numbers;
    AUTO_ARENA struct arena arena = {0};
    struct number_values numbers;
    TRY(debugger_read_numbers(value->frame.debugger, array, array->count, &arena, &numbers));

    // The formatter would show an array of bytes as a string.
    struct type *number = arena_copy(&arena, array->number, sizeof *number);
    number->is_character = false;

    const struct type *type = array->is_complex ? type_array_of(&arena, number, array->width) : number;
    for (unsigned axis = array->rank; axis-- > 0;)
        type = type_array_of(&arena, type, array->sizes[axis]);
    return expression_format(expression_of_bytes(type, numbers.bytes, &arena), (struct subject){0}, format, text);
}

static struct error *format_value(const struct value *value, struct format format, struct text *text)
{
    const struct python_value *python = value->handle.python;
    AUTO_ARENA struct arena arena = {0};
    if (python->is_integer && format.letter) {
        node_t integer = expression_of_bytes(type_builtin("long"), &python->integer, &arena);
        return expression_format(integer, (struct subject){0}, format, text);
    }

    // A single element has no text but its number.
    text_add(text, python->text);
    if (!python->shows_numbers)
        return NULL;
    if (!*python->text)
        return format_numbers(value, format, text);

    text_add(text, " = ");
    struct error *error = format_numbers(value, format, text);
    if (error)
        text_format(text, "<%s>", error_to_arena(error, &arena));
    return NULL;
}

static void name_type(const struct value *value, struct text *text)
{
    text_add(text, value->handle.python->type_name);
}

static bool find_address(const struct value *value, uint64_t *address)
{
    *address = value->handle.python->numbers.address;
    return *address != 0;
}

static bool can_watch_reads(const struct value *value)
{
    return false;
}

struct error *python_refuse_assignment(void)
{
    return error_new("Assigning in a Python frame is not supported. pdb can, at a `breakpoint()` in the script.");
}

static struct error *assign(struct value *value, const char *source, struct arena *arena)
{
    return python_refuse_assignment();
}

// Children

static struct value_shape find_shape(const struct value *value, struct arena *arena)
{
    const struct python_value *python = value->handle.python;
    return (struct value_shape){.has_children = python->member_count || python->element_count,
                                .members_are_counted = true,
                                .member_count = python->member_count,
                                .element_count = python->element_count};
}

static void list_children(const struct value *value, uint64_t first, uint64_t count, struct arena *arena,
                          value_list *children)
{
    json_t *question = json_pack("{s:s, s:I, s:I, s:I}", "question", "children", "handle", value->handle.python->handle,
                                 "first", (json_int_t)first, "count", (json_int_t)count);
    json_auto_t *answer = NULL;
    if (succeeded(python_ask(value->frame.debugger, value->frame.handle.host.held_process, question, &answer)))
        python_add_values(&value->frame, answer, arena, children);
}

static bool list_members(const struct value *value, uint64_t first, struct arena *arena, value_list *members)
{
    uint64_t count = value->handle.python->member_count;
    if (first < count)
        list_children(value, first, MEMBERS_PER_PAGE, arena, members);
    return first + MEMBERS_PER_PAGE < count;
}

// Arrays

static bool is_array(const struct value *value)
{
    return value->handle.python->numbers.number != NULL;
}

static struct error *measure_numbers(const struct value *value, uint64_t limit, struct arena *arena,
                                     struct number_run *run)
{
    run->element = run->number;
    run->count = value->handle.python->numbers.count;
    return NULL;
}

static struct error *evaluate_in_selected_frame(struct debugger *debugger, const char *expression, struct arena *arena,
                                                const struct python_value **python)
{
    struct frame frame = frame_selected(debugger);
    struct value value;
    TRY(frame_evaluate(&frame, expression, arena, &value));
    *python = value.handle.python;
    return NULL;
}

static struct error *require_device_array(const char *expression, const struct python_value *python)
{
    if (python->numbers.number)
        return NULL;
    return error_new("%s is not a tensor or an array of numbers on the GPU. It is %s.", expression, python->text);
}

// NumPy copies an element out, unless the subscripts end in an ellipsis. Gives null if it is no element of an array.
static const struct python_value *view_host_element(struct debugger *debugger, const char *expression,
                                                    struct arena *arena)
{
    if (!ends_with(expression, "]"))
        return NULL;

    const struct python_value *view = NULL;
    const char *text = arena_format(arena, "%.*s, ...]", (int)strlen(expression) - 1, expression);
    error_free(evaluate_in_selected_frame(debugger, text, arena, &view));
    return view && view->host_numbers.number ? view : NULL;
}

struct error *python_find_numbers(struct debugger *debugger, const char *expression, struct arena *arena,
                                  struct number_array *array)
{
    const struct python_value *python;
    TRY(evaluate_in_selected_frame(debugger, expression, arena, &python));
    *array = python->numbers;
    if (array->number)
        return NULL;

    const struct python_value *on_host = python;
    if (!python->host_numbers.number)
        on_host = view_host_element(debugger, expression, arena);
    if (!on_host)
        return error_new("%s is not a tensor or an array of plain numbers. It is %s.", expression, python->text);

    *array = on_host->host_numbers;
    return NULL;
}

struct error *python_point(struct debugger *debugger, const char *expression, struct arena *arena, uint64_t *address,
                           const struct type **type)
{
    const struct python_value *python;
    TRY(evaluate_in_selected_frame(debugger, expression, arena, &python));
    *address = python->is_integer ? (uint64_t)python->integer : python->numbers.address;
    *type = python->is_integer ? type_builtin("void") : python->numbers.number;
    return python->is_integer ? NULL : require_device_array(expression, python);
}

// Reading the agent's descriptions

static const struct value_operations python_value_operations = {
    .format = format_value,
    .type_name = name_type,
    .address = find_address,
    .can_watch_reads = can_watch_reads,
    .assign = assign,
    .shape = find_shape,
    .members = list_members,
    .elements = list_children,
    .is_array_or_pointer = is_array,
    .measure_numbers = measure_numbers,
};

static const char *keep_text(const json_t *object, const char *key, const char *fallback, struct arena *arena)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? arena_format(arena, "%s", text) : fallback;
}

static json_int_t integer_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

// The array's `number` is null if there is no such layout, or if it is beyond warpstep's limits.
static struct number_array read_layout(const json_t *layout, struct arena *arena)
{
    const json_t *sizes = json_object_get(layout, "sizes");
    if (!layout || json_array_size(sizes) > HIGHEST_RANK)
        return (struct number_array){0};

    bool is_complex = json_is_true(json_object_get(layout, "is_complex"));
    int64_t *strides = ARENA_ARRAY(arena, int64_t, HIGHEST_RANK);
    struct number_array array = {.number = type_builtin(keep_text(layout, "number", "", arena)),
                                 .width = is_complex ? 2 : 1,
                                 .is_complex = is_complex,
                                 .rank = (unsigned)json_array_size(sizes),
                                 .is_whole = true,
                                 .address = (uint64_t)integer_of(layout, "address"),
                                 .strides = strides};

    array.count = array.width;
    for (unsigned axis = 0; axis < array.rank; axis++) {
        array.sizes[axis] = (uint64_t)json_integer_value(json_array_get(sizes, axis));
        strides[axis] = json_integer_value(json_array_get(json_object_get(layout, "strides"), axis));
        if (__builtin_mul_overflow(array.count, array.sizes[axis], &array.count))
            return (struct number_array){0};
    }

    array.reach = array.count;
    return array;
}

struct value value_of_python(const struct frame *frame, const json_t *description, struct arena *arena)
{
    struct python_value *python = ARENA_NEW(arena, struct python_value);
    *python = (struct python_value){.handle = integer_of(description, "handle"),
                                    .text = keep_text(description, "text", "", arena),
                                    .type_name = keep_text(description, "type", "", arena),
                                    .brief = keep_text(description, "brief", "...", arena),
                                    .member_count = (uint64_t)integer_of(description, "members"),
                                    .element_count = (uint64_t)integer_of(description, "elements"),
                                    .is_integer = json_is_integer(json_object_get(description, "integer")),
                                    .integer = integer_of(description, "integer"),
                                    .numbers = read_layout(json_object_get(description, "layout"), arena),
                                    .host_numbers = read_layout(json_object_get(description, "host_layout"), arena)};

    bool has_few_numbers = python->numbers.count && python->numbers.count <= MOST_SHOWN_NUMBERS;
    bool wants_numbers = json_is_true(json_object_get(description, "wants_numbers"));
    python->shows_numbers = wants_numbers && has_few_numbers && python->numbers.number;

    return (struct value){.operations = &python_value_operations,
                          .frame = *frame,
                          .name = keep_text(description, "name", "", arena),
                          .path = keep_text(description, "path", NULL, arena),
                          .is_parameter = json_is_true(json_object_get(description, "is_parameter")),
                          .is_abridged = true,
                          .handle.python = python};
}

void python_add_values(const struct frame *frame, const json_t *answer, struct arena *arena, value_list *values)
{
    const json_t *descriptions = json_object_get(answer, "values");
    for (size_t i = 0; i < json_array_size(descriptions); i++)
        VEC_PUSH(*values, value_of_python(frame, json_array_get(descriptions, i), arena));
}

struct error *python_locate_element(struct debugger *debugger, const char *expression, struct arena *arena,
                                    uint64_t *address, const struct type **type)
{
    json_t *question = json_pack("{s:s, s:o}", "question", "locate", "expression", json_text(expression));
    json_auto_t *answer = NULL;
    TRY(python_ask_in_frame(debugger, python_selected_frame(debugger), question, &answer));

    struct number_array array = read_layout(json_object_get(answer, "layout"), arena);
    if (!array.number || array.count != array.width)
        return error_new("%s is not one element of a tensor or an array of numbers.", expression);

    *address = array.address;
    *type = array.is_complex ? type_array_of(arena, array.number, array.width) : array.number;
    return NULL;
}
