#include "debugger/exact_number.h"

#include "debugger/device_frame.h"
#include "debugger/frame_operations.h"
#include "debugger/host/frame.h"
#include "debugger/host/nodes.h"
#include "debugger/host/variables.h"
#include "debugger/python/value.h"
#include "debugger/state.h"
#include "eval/access.h"
#include "eval/presentation.h"

static bool is_number(const struct type *type)
{
    return type && type_is_scalar(type) && type->kind != TYPE_POINTER;
}

// A class such as cutlass::half_t or cuda::atomic counts as the number that it stands for.
static bool evaluate_node(const struct value *value, struct arena *arena, struct exact_number *number)
{
    const struct frame *frame = &value->frame;
    struct environment environment = {0};
    if (frame->side == FRAME_HOST)
        environment.subject = host_subject_of(frame->debugger, &frame->handle.host);
    else
        environment = focus_environment(frame->debugger, frame->handle.index);

    node_t node;
    if (!succeeded(presented_value(&(struct node_builder){&environment, arena}, value->handle.expression, &node)))
        return false;

    number->type = expression_type(node);
    return is_number(number->type) && succeeded(expression_scalar(node, environment.subject, &number->bits));
}

// gdb prints enough digits to tell a float from its neighbours, and to evaluate again could repeat an effect.
static bool parse_host_text(const struct value *value, struct exact_number *number)
{
    const char *text = value->handle.host->value;
    char *end;
    double real = strtod(text, &end);
    bool is_truth = string_equal(text, "true") || string_equal(text, "false");
    if (!value->path || (end == text && !is_truth))
        return false;

    number->type = host_type_of(value->frame.debugger, &value->frame.handle.host, value->path);
    if (!is_number(number->type))
        return false;

    if (is_truth)
        number->bits = string_equal(text, "true");
    else if (number->type->kind != TYPE_FLOAT)
        number->bits = strtoull(text, NULL, 0);
    else if (number->type->size == sizeof(float))
        number->real = strtof(text, NULL);
    else
        number->real = real;
    return number->type->kind != TYPE_FLOAT || number->type->size >= sizeof(float);
}

// One element of a tensor on the GPU.
static bool read_element(const struct value *value, struct arena *arena, struct exact_number *number)
{
    const struct number_array *array = &value->handle.python->numbers;
    struct number_values read;
    if (!succeeded(debugger_read_numbers(value->frame.debugger, array, 1, arena, &read)))
        return false;

    number->type = array->number;
    node_t node = expression_of_bytes(array->number, read.bytes, arena);
    return succeeded(expression_scalar(node, (struct subject){0}, &number->bits));
}

// Python's own text for a float has all that is needed to get it back.
static bool convert_python_value(const struct value *value, struct arena *arena, struct exact_number *number)
{
    const struct python_value *python = value->handle.python;
    if (python->numbers.number)
        return !python->numbers.rank && python->numbers.count == 1 && read_element(value, arena, number);

    if (python->is_integer)
        *number = (struct exact_number){type_builtin("long"), .bits = (uint64_t)python->integer};
    else if (string_equal(python->type_name, "bool"))
        *number = (struct exact_number){type_builtin("bool"), .bits = string_equal(python->text, "True")};
    else if (string_equal(python->type_name, "float"))
        *number = (struct exact_number){type_builtin("double"), .real = strtod(python->text, NULL)};
    else
        return false;
    return true;
}

bool value_exact_number(const struct value *value, struct arena *arena, struct exact_number *number)
{
    if (value->frame.side == FRAME_PYTHON)
        return convert_python_value(value, arena, number);
    if (value->operations == &host_value_operations)
        return parse_host_text(value, number);
    if (value->operations == &device_value_operations || value->operations == presented_value_operations())
        return evaluate_node(value, arena, number);
    return false;
}
