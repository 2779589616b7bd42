// Turns the JSON into values, arguments and statements. description.h has the format.
#include "symbols/triton/reader.h"

#include <ctype.h>
#include <jansson.h>

#include "symbols/triton/types.h"

enum {
    LONGEST_DESCRIPTION = 1 << 26,
    LONGEST_TEXT = 1 << 12,
    MOST_TILE_ELEMENTS = 1 << 20, // Triton's own limit.
    MOST_STATEMENTS = 1 << 16,
    MOST_VARIABLES = 1 << 12, // In one statement, and among the arguments.
    DEEPEST_CALL = 100,
    DEEPEST_TUPLE = 32,
};

struct description_reader {
    const struct ptx_function *function;
    struct arena *arena;
    struct triton_kernel *kernel;
    struct name_map registers; // Of struct ptx_register_range. A large kernel declares thousands, one by one.
    json_t *values;
    VEC(struct triton_variable) variables; // Of the statement that is being read.
    struct name_map files; // Positions are compared by their files' addresses, so each name is kept once.
};

static struct error *unpack(json_t *object, const char *format, ...)
{
    if (!json_is_object(object))
        return error_new("an object is missing");

    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    int status = json_vunpack_ex(object, &problem, 0, format, arguments);
    va_end(arguments);
    return status ? error_new("%s", problem.text) : NULL;
}

// The text will be shown, so it cannot keep a terminal's escapes.
static const char *keep_text(const struct description_reader *reader, const char *text)
{
    size_t length = strlen(text);
    char *kept = arena_format(reader->arena, "%.*s%s", LONGEST_TEXT, text, length > LONGEST_TEXT ? "..." : "");
    for (char *at = kept; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    return kept;
}

static const char *keep_file(struct description_reader *reader, const char *path)
{
    char *kept = name_map_find(&reader->files, path);
    if (!kept) {
        kept = arena_format(reader->arena, "%s", path);
        name_map_put(&reader->files, kept, strlen(kept), kept);
    }
    return kept;
}

static bool find_register(const struct description_reader *reader, const char *name, uint32_t *index)
{
    const struct ptx_register_range *range = name ? name_map_find(&reader->registers, name) : NULL;
    if (range)
        *index = range->first;
    return range != NULL;
}

static unsigned register_bits(const struct description_reader *reader, uint32_t index)
{
    return ptx_type_bits(reader->function->body->register_types[index]);
}

// Values

static struct triton_value unavailable(const char *reason)
{
    static const struct type unknown_type = {TYPE_VOID, "<unknown type>"};
    return (struct triton_value){TRITON_UNAVAILABLE, &unknown_type, .reason = reason};
}

static struct triton_value of_unknown_type(const struct description_reader *reader, const char *spelling)
{
    return unavailable(arena_format(reader->arena, "a %s cannot be shown", keep_text(reader, spelling)));
}

static struct triton_value number_constant(enum python_number number, uint64_t bits)
{
    return (struct triton_value){TRITON_CONSTANT, python_number_type(number), .constant = bits};
}

// JSON has no way to write the floats that are not finite, so they come as text too.
static struct triton_value text_constant(const struct description_reader *reader, const char *text)
{
    if (word_index("inf|-inf|nan", text, strlen(text)) >= 0)
        return number_constant(PYTHON_FLOAT, double_bits(strtod(text, NULL)));

    // A dtype comes as its short spelling, and must compare equal to its name in triton.language.
    const struct type *dtype = *text == '*' ? NULL : triton_type(reader->arena, text);
    const struct type *type = python_text_type(reader->arena, dtype ? dtype->name : keep_text(reader, text));
    return (struct triton_value){TRITON_CONSTANT, type, .constant = type->enumerators[0].value};
}

// Gives false if the object describes no constant.
static bool read_constant(const struct description_reader *reader, json_t *object, struct triton_value *value)
{
    json_t *constant = json_object_get(object, "constant");
    json_t *parts = json_object_get(object, "parts");
    const char *text = json_string_value(json_object_get(object, "text"));

    if (text)
        *value = text_constant(reader, text);
    else if (json_is_boolean(constant))
        *value = number_constant(PYTHON_BOOL, json_is_true(constant));
    else if (json_is_integer(constant))
        *value = number_constant(PYTHON_INT, (uint64_t)json_integer_value(constant));
    else if (json_is_real(constant))
        *value = number_constant(PYTHON_FLOAT, double_bits(json_real_value(constant)));
    else if (json_is_string(constant))
        *value = text_constant(reader, python_quote(reader->arena, json_string_value(constant)));
    else if (json_is_null(constant))
        *value = text_constant(reader, "None");
    else if (parts && !json_object_size(parts))
        *value = text_constant(reader, "()");
    else
        return false;
    return true;
}

static struct error *read_shape(const struct description_reader *reader, json_t *list, const struct type *element,
                                const struct type **type)
{
    size_t rank = json_array_size(list);
    if (!json_is_array(list) || rank > TRITON_HIGHEST_RANK)
        return error_new("a shape must be a list of up to %d sizes", TRITON_HIGHEST_RANK);

    uint64_t shape[TRITON_HIGHEST_RANK], count = 1;
    for (size_t i = 0; i < rank; i++) {
        shape[i] = (uint64_t)json_integer_value(json_array_get(list, i));
        if (!shape[i] || shape[i] > MOST_TILE_ELEMENTS / count)
            return error_new("a tile must have from 1 to %d elements", MOST_TILE_ELEMENTS);
        count *= shape[i];
    }

    *type = triton_tile_type(reader->arena, element, shape, (unsigned)rank);
    return NULL;
}

// The value stays unavailable if the compiler has dropped one of its registers.
static struct error *read_holders(const struct description_reader *reader, json_t *list, struct triton_value *value)
{
    size_t count = json_array_size(list);
    bool is_tile = value->type->kind == TYPE_ARRAY;
    struct triton_holder *holders = ARENA_ARRAY(reader->arena, struct triton_holder, count);

    for (size_t i = 0; i < count; i++) {
        json_t *pair = json_array_get(list, i);
        if (!find_register(reader, json_string_value(json_array_get(pair, 0)), &holders[i].element))
            return NULL;
        if (is_tile && !find_register(reader, json_string_value(json_array_get(pair, 1)), &holders[i].index))
            return NULL;

        bool is_narrow = register_bits(reader, holders[i].element) < 8 * triton_element_type(value->type)->size;
        if (is_narrow || (is_tile && register_bits(reader, holders[i].index) != 32))
            return error_new("a register has the wrong size for its value");
    }

    if (count)
        *value = (struct triton_value){TRITON_IN_REGISTERS, value->type, holders, count};
    return NULL;
}

static struct error *read_value(const struct description_reader *reader, json_t *object, struct triton_value *value)
{
    if (read_constant(reader, object, value))
        return NULL;

    const char *reason = json_string_value(json_object_get(object, "unavailable"));
    *value = unavailable(reason ? keep_text(reader, reason) : "optimized out");
    if (reason || json_object_get(object, "parts"))
        return NULL;

    const char *spelling = "";
    json_t *shape = NULL, *registers = NULL;
    TRY(unpack(object, "{s:s, s:o, s:o}", "type", &spelling, "shape", &shape, "registers", &registers));
    const struct type *element = triton_type(reader->arena, spelling);
    if (!element) {
        *value = of_unknown_type(reader, spelling);
        return NULL;
    }

    TRY(read_shape(reader, shape, element, &value->type));
    return read_holders(reader, registers, value);
}

// Arguments

static struct error *read_passed_value(const struct description_reader *reader, json_t *object,
                                       struct triton_value *value)
{
    if (!json_object_get(object, "parameter"))
        return read_value(reader, object, value);

    const char *spelling = "";
    json_int_t index = 0;
    TRY(unpack(object, "{s:s, s:I}", "type", &spelling, "parameter", &index));
    if ((uint64_t)index >= reader->function->parameter_count)
        return error_new("the kernel has no parameter %lld", index);

    const struct ptx_variable *parameter = reader->function->parameters[index];
    const struct type *type = triton_type(reader->arena, spelling);
    if (type && type->size != parameter->size)
        return error_new("parameter %lld has the wrong size for its type", index);

    if (type)
        *value = (struct triton_value){TRITON_IN_PARAMETER, type, .parameter = parameter};
    else
        *value = of_unknown_type(reader, spelling);
    return NULL;
}

static struct error *read_argument(const struct description_reader *reader, json_t *object,
                                   struct triton_variable *argument)
{
    const char *name = "";
    int is_reassigned = false;
    TRY(unpack(object, "{s:s, s?b}", "name", &name, "reassigned", &is_reassigned));

    struct triton_value *value = ARENA_NEW(reader->arena, struct triton_value);
    *argument = (struct triton_variable){keep_text(reader, name), value, true, is_reassigned};
    return read_passed_value(reader, object, value);
}

// Statements

static struct error *add_variable(struct description_reader *reader, struct triton_variable variable, json_t *number,
                                  uint64_t limit, unsigned depth)
{
    uint64_t index = (uint64_t)json_integer_value(number);
    if (!json_is_integer(number) || index >= limit)
        return error_new("a variable names no value");
    if (reader->variables.count == MOST_VARIABLES || depth > DEEPEST_TUPLE)
        return error_new("a statement has over %d variables, or tuples over %d deep", MOST_VARIABLES, DEEPEST_TUPLE);

    json_t *parts = json_object_get(json_array_get(reader->values, index), "parts");
    if (!json_object_size(parts)) {
        variable.value = &reader->kernel->values[index];
        VEC_PUSH(reader->variables, variable);
        return NULL;
    }

    for (void *each = json_object_iter(parts); each; each = json_object_iter_next(parts, each)) {
        const char *key = keep_text(reader, json_object_iter_key(each));
        struct triton_variable part = variable;
        if (isdigit((unsigned char)*key))
            part.name = arena_format(reader->arena, "%s[%s]", variable.name, key);
        else
            part.name = arena_format(reader->arena, "%s.%s", variable.name, key);
        TRY(add_variable(reader, part, json_object_iter_value(each), index, depth + 1));
    }
    return NULL;
}

// Each parameter is taken out of `variables`, so that what is left are the locals.
static struct error *read_variables(struct description_reader *reader, json_t *variables, json_t *parameters,
                                    struct triton_statement *statement)
{
    size_t value_count = reader->kernel->value_count;
    reader->variables.count = 0;

    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const char *name = json_string_value(json_array_get(parameters, i));
        json_t *number = name ? json_object_get(variables, name) : NULL;
        if (!number)
            continue;

        struct triton_variable parameter = {keep_text(reader, name), .is_parameter = true};
        TRY(add_variable(reader, parameter, number, value_count, 0));
        json_object_del(variables, name);
    }

    for (void *each = json_object_iter(variables); each; each = json_object_iter_next(variables, each)) {
        struct triton_variable local = {keep_text(reader, json_object_iter_key(each))};
        TRY(add_variable(reader, local, json_object_iter_value(each), value_count, 0));
    }

    statement->variables = VEC_TO_ARENA(reader->arena, reader->variables);
    statement->variable_count = reader->variables.count;
    return NULL;
}

static struct error *read_caller(const struct description_reader *reader, json_t *number,
                                 struct triton_statement *statement)
{
    if (!json_is_integer(number))
        return NULL;

    const struct triton_statement *statements = reader->kernel->statements;
    uint64_t index = (uint64_t)json_integer_value(number);
    if (index >= (uint64_t)(statement - statements))
        return error_new("a statement's caller must come before it");
    statement->caller = &statements[index];

    unsigned depth = 0;
    for (const struct triton_statement *caller = statement->caller; caller; caller = caller->caller)
        depth++;
    return depth > DEEPEST_CALL ? error_new("calls are nested more than %d deep", DEEPEST_CALL) : NULL;
}

static struct error *read_statement(struct description_reader *reader, json_t *object,
                                    struct triton_statement *statement)
{
    const char *mark = "", *file = "", *function = "";
    int line = 0, last_line = 0, def_line = 0;
    json_t *variables = NULL;
    TRY(unpack(object, "{s:s, s:s, s:s, s:i, s?i, s?i, s:o}", "mark", &mark, "file", &file, "function", &function,
               "line", &line, "last_line", &last_line, "def_line", &def_line, "variables", &variables));
    if (line < 1)
        return error_new("a statement has no line");

    statement->function = keep_text(reader, function);
    statement->position = (struct source_position){keep_file(reader, file), (unsigned)line};
    statement->last_line = (unsigned)MAX(last_line, line);
    statement->def_line = (unsigned)(def_line > 0 ? def_line : line);
    statement->has_code = find_register(reader, mark, &statement->mark);

    TRY(read_caller(reader, json_object_get(object, "caller"), statement));
    return read_variables(reader, variables, json_object_get(object, "parameters"), statement);
}

// The whole

static struct error *read_lists(struct description_reader *reader, json_t *arguments, json_t *values,
                                json_t *statements)
{
    struct triton_kernel *kernel = reader->kernel;
    reader->values = values;
    kernel->argument_count = json_array_size(arguments);
    kernel->value_count = json_array_size(values);
    kernel->statement_count = json_array_size(statements);
    if (kernel->argument_count > MOST_VARIABLES || kernel->statement_count > MOST_STATEMENTS)
        return error_new("it has more than %d arguments or %d statements", MOST_VARIABLES, MOST_STATEMENTS);

    kernel->arguments = ARENA_ARRAY(reader->arena, struct triton_variable, kernel->argument_count);
    for (size_t i = 0; i < kernel->argument_count; i++)
        TRY(read_argument(reader, json_array_get(arguments, i), &kernel->arguments[i]));

    kernel->values = ARENA_ARRAY(reader->arena, struct triton_value, kernel->value_count);
    for (size_t i = 0; i < kernel->value_count; i++)
        TRY(read_value(reader, json_array_get(values, i), &kernel->values[i]));

    kernel->statements = ARENA_ARRAY(reader->arena, struct triton_statement, kernel->statement_count);
    for (size_t i = 0; i < kernel->statement_count; i++)
        TRY(read_statement(reader, json_array_get(statements, i), &kernel->statements[i]));
    return NULL;
}

static struct error *read_kernel(struct description_reader *reader, json_t *root)
{
    const char *entry = "", *name = "", *file = "";
    int line = 0;
    json_t *arguments = NULL;
    TRY(unpack(root, "{s:s, s:s, s:s, s:i, s:o}", "kernel", &entry, "function", &name, "file", &file, "line", &line,
               "arguments", &arguments));
    if (!string_equal(entry, reader->function->name))
        return error_new("it is another kernel's");

    reader->kernel->name = keep_text(reader, name);
    reader->kernel->declared_at = (struct source_position){keep_file(reader, file), (unsigned)MAX(line, 1)};
    return read_lists(reader, arguments, json_object_get(root, "values"), json_object_get(root, "statements"));
}

static void index_names(struct description_reader *reader)
{
    const struct ptx_body *body = reader->function->body;
    for (size_t i = 0; i < body->register_range_count; i++) {
        struct ptx_register_range *range = &body->register_ranges[i];
        if (!range->count)
            name_map_put(&reader->registers, range->name, strlen(range->name), range);
    }

    VEC_EACH(file, reader->function->module->files)
        if (*file)
            name_map_put(&reader->files, *file, strlen(*file), (char *)*file);
}

struct error *read_triton_description(struct bytes json, const struct ptx_function *function, struct arena *arena,
                                      struct triton_kernel *kernel)
{
    if (json.size > LONGEST_DESCRIPTION)
        return error_new("it is longer than %d MiB", LONGEST_DESCRIPTION >> 20);

    // jansson itself refuses what is nested more than 2048 deep.
    json_error_t problem;
    json_t *root = json_loadb((const char *)json.data, json.size, 0, &problem);
    if (!root)
        return error_new("it is not valid JSON at byte %d", problem.position);

    struct description_reader reader = {function, arena, kernel};
    index_names(&reader);
    struct error *error = read_kernel(&reader, root);

    name_map_release(&reader.registers);
    name_map_release(&reader.files);
    VEC_FREE(reader.variables);
    json_decref(root);
    return error;
}
