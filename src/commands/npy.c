// Writes version 1.0 of NumPy's format: a header that is a Python dictionary, and then the numbers in row-major order.
#include "commands/npy.h"

#include "commands/arguments.h"
#include "commands/array_shape.h"
#include "commands/files.h"
#include "commands/state.h"
#include "debugger/array_numbers.h"
#include "eval/access.h"

enum { MOST_NUMBERS = 1 << 28, HEADER_ALIGNMENT = 64 };

static const char npy_magic[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};

// NumPy has no bfloat16 or 8-bit floats. Each of their values is exactly a float's.
static bool is_widened(const struct type *number)
{
    return number->kind == TYPE_FLOAT && (number->size == 1 || number->is_brain_float);
}

// NumPy has no complex halves either, and those get an axis for their two parts.
static bool is_complex_to_numpy(const struct number_array *array)
{
    const struct type *number = array->number;
    return array->is_complex && array->width == 2 && number->kind == TYPE_FLOAT && number->size >= sizeof(float);
}

// Gives the letter and the size by which NumPy describes an element, and appends its name for that.
static const char *describe_element(const struct number_array *array, struct arena *arena, struct text *name)
{
    const struct type *number = array->number;
    uint64_t size = is_widened(number) ? sizeof(float) : number->size;
    const char *kind = number->is_signed ? "int" : "uint";
    if (number->kind == TYPE_FLOAT)
        kind = "float";
    if (is_complex_to_numpy(array)) {
        kind = "complex";
        size *= 2;
    }

    if (number->kind == TYPE_BOOL) {
        text_add(name, "bool");
        return "|b1";
    }
    text_format(name, "%s%lu", kind, size * 8);
    return arena_format(arena, "%c%c%lu", size == 1 ? '|' : '<', kind[0], size);
}

static void describe_shape(const struct number_array *array, struct text *shape)
{
    bool has_inner_axis = array->width > 1 && !is_complex_to_numpy(array);
    text_add(shape, "(");
    for (unsigned i = 0; i < array->rank; i++)
        text_format(shape, "%s%lu", i ? ", " : "", array->sizes[i]);
    if (has_inner_axis)
        text_format(shape, "%s%lu", array->rank ? ", " : "", array->width);
    text_add(shape, array->rank + has_inner_axis == 1 ? ",)" : ")");
}

// The rows and columns count elements, so that a complex number or a vector stays whole.
static struct error *apply_shape(const char *expression, uint64_t rows, uint64_t columns, struct number_array *array)
{
    if (!columns && (!array->count || !(array->rank || array->is_whole))) {
        if (array->is_whole)
            return error_new("%s is empty.", expression);
        return error_new("Give the number of rows and of columns, as in `dump npy a.npy a 16 16`.");
    }

    uint64_t count = array->count;
    bool overflows = columns && (__builtin_mul_overflow(MAX(rows, 1), columns, &count) ||
                                 __builtin_mul_overflow(count, array->width, &count));
    if (overflows || count > MOST_NUMBERS)
        return error_new("That is more than the %d numbers that can be written. Write it in parts.", MOST_NUMBERS);
    if (array->is_whole && count > array->count)
        return error_new("%s has only %lu numbers, not %lu.", expression, array->count, count);
    if (!columns)
        return NULL;

    array->count = count;
    array->rank = 0;
    if (rows)
        array->sizes[array->rank++] = rows;
    array->sizes[array->rank++] = columns;
    return NULL;
}

static void write_header(FILE *file, const char *element, const char *shape)
{
    AUTO_TEXT struct text header = {0};
    text_format(&header, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }", element, shape);
    while ((sizeof npy_magic + sizeof(uint16_t) + header.length + 1) % HEADER_ALIGNMENT != 0)
        text_add(&header, " ");
    text_add(&header, "\n");

    fwrite(npy_magic, sizeof npy_magic, 1, file);
    fwrite(&(uint16_t){(uint16_t)header.length}, sizeof(uint16_t), 1, file);
    fwrite(header.bytes, header.length, 1, file);
}

// A failure to write is reported when the file is closed.
static void write_numbers(FILE *file, const struct number_array *array, const uint8_t *bytes)
{
    if (!is_widened(array->number)) {
        fwrite(bytes, array->number->size, array->count, file);
        return;
    }

    for (uint64_t i = 0; i < array->count; i++) {
        float number = (float)number_from_bytes(array->number, bytes + i * array->number->size);
        fwrite(&number, sizeof number, 1, file);
    }
}

struct error *dump_npy(struct interpreter *interpreter, const char *argument)
{
    struct debugger *debugger = interpreter->debugger;
    AUTO_ARENA struct arena arena = {0};
    const char *path;
    TRY(take_path(&argument, &arena, &path));
    if (!*argument)
        return error_new("Say what to write, as in `dump npy a.npy a 16 16`.");

    char *expression = arena_format(&arena, "%s", argument);
    uint64_t rows = 0, columns = 0;
    struct number_array array;
    struct number_values values;
    TRY(take_shape(debugger, expression, &rows, &columns));
    TRY(debugger_find_numbers(debugger, expression, &arena, &array));
    TRY(apply_shape(expression, rows, columns, &array));
    TRY(debugger_read_numbers(debugger, &array, array.count, &arena, &values));

    AUTO_TEXT struct text shape = {0};
    AUTO_TEXT struct text type_name = {0};
    describe_shape(&array, &shape);
    FILE *file;
    TRY(file_open(path, "we", &file));
    write_header(file, describe_element(&array, &arena, &type_name), text_string(&shape));
    write_numbers(file, &array, values.bytes);
    TRY(file_finish(file, path));

    uint64_t unwritten = 0;
    for (uint64_t i = 0; values.unwritten && i < array.count; i++)
        unwritten += values.unwritten[i];
    sink_print(interpreter->out, "Wrote %s: %s, shape %s.", path, text_string(&type_name), text_string(&shape));
    if (unwritten)
        sink_print(interpreter->out, " The program has not written %lu of the numbers.", unwritten);
    sink_print(interpreter->out, "\n");
    return NULL;
}
