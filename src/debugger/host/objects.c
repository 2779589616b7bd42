// Asks gdb for an object's address, and looks for its type in the device's code.
#include "debugger/host/objects.h"

#include "debugger/host/expressions.h"
#include "debugger/host/threads.h"
#include "debugger/host/type_text.h"
#include "debugger/state.h"

// Gives gdb's answer without its "type = ".
static struct error *ask_type(struct debugger *debugger, const char *command, const char *expression,
                              struct arena *arena, const char **result)
{
    static const char prefix[] = "type = ";
    AUTO_TEXT struct text output = {0};
    TRY(host_describe_type(debugger, host_selected_frame(debugger), command, expression, &output));

    const char *answer = text_string(&output);
    if (starts_with(answer, prefix))
        answer += strlen(prefix);
    *result = arena_string(arena, answer, strlen(answer) - ends_with(answer, "\n"));
    return NULL;
}

// The expression is the format, with the text in place of its one "%s".
static struct error *ask_unsigned(struct debugger *debugger, const char *format, const char *text, uint64_t *number)
{
    AUTO_ARENA struct arena arena = {0};
    return host_unsigned(debugger, host_selected_frame(debugger), arena_format(&arena, format, text), number);
}

// With null symbols, only the built-in types are known.
static const struct type *parse_type(struct symbols *symbols, const char *name, struct arena *arena)
{
    struct environment environment = {.scope.symbols = symbols};
    const struct type *type;
    struct error *unknown = expression_type_of(name, &environment, arena, &type);
    if (!unknown)
        return type->kind == TYPE_REFERENCE ? type->target : type;
    error_free(unknown);
    return NULL;
}

const struct type *host_find_device_type(struct debugger *debugger, const char *name, struct arena *arena)
{
    const struct type *type = parse_type(NULL, name, arena);
    for (size_t i = 0; !type && i < debugger->library.units.count; i++)
        type = parse_type(debugger->library.units.items[i], name, arena);
    return type;
}

// Gives null for a type that the device does not know. A description has no typedefs, but it spells structs out, so
// those are looked for by name.
static struct error *find_type(struct debugger *debugger, const char *object, struct arena *arena,
                               const struct type **type, uint64_t *size)
{
    const char *description;
    TRY(ask_type(debugger, DESCRIBE_TYPE_COMMAND, object, arena, &description));
    *type = host_find_device_type(debugger, description, arena);
    if (*type)
        return NULL;

    const char *name;
    TRY(ask_type(debugger, "whatis ", object, arena, &name));
    TRY(ask_unsigned(debugger, "sizeof(%s)", object, size));
    *type = host_find_device_type(debugger, name, arena);
    if (*type && (*type)->size != *size)
        *type = NULL;
    return NULL;
}

// gdb cannot tell the type of a chain of calls without making them. If it cannot tell this one's, the text is put in
// the format's "%s" and evaluated into a variable of gdb's. Gives whether that was done.
static struct error *evaluate_if_untyped(struct debugger *debugger, const char *format, const char *expression,
                                         bool *has_evaluated)
{
    AUTO_ARENA struct arena arena = {0};
    const char *unwanted;
    struct error *error = ask_type(debugger, "whatis ", expression, &arena, &unwanted);
    *has_evaluated = error && (strchr(expression, '(') || error_is(error, ERROR_MISSING_FUNCTION));
    if (!*has_evaluated)
        return error;
    error_free(error);

    AUTO_TEXT struct text value = {0};
    return host_output(debugger, host_selected_frame(debugger), arena_format(&arena, format, expression), 0, &value);
}

struct error *host_locate(struct debugger *debugger, const char *expression, struct arena *arena, uint64_t *address,
                          const struct type **type)
{
    bool has_evaluated;
    TRY(evaluate_if_untyped(debugger, "$_warpstep_object = &(%s)", expression, &has_evaluated));
    if (has_evaluated)
        expression = "*$_warpstep_object";

    uint64_t size = 0;
    TRY(find_type(debugger, expression, arena, type, &size));
    if (!*type)
        *type = type_derive(arena, TYPE_ARRAY, type_builtin("unsigned char"), size);
    return ask_unsigned(debugger, "(unsigned long)&(%s)", expression, address);
}

static const struct type *opaque_type(uint64_t size, struct arena *arena)
{
    struct aggregate *aggregate = ARENA_NEW(arena, struct aggregate);
    *aggregate = (struct aggregate){.members = ARENA_NEW(arena, struct member)};

    struct type *type = ARENA_NEW(arena, struct type);
    *type = (struct type){.kind = TYPE_STRUCT, .size = size, .aggregate = aggregate};
    return type;
}

// An object that stands for a pointer, as Thrust's device_ptr does, becomes that pointer in a sum.
static void take_smart_pointer(struct debugger *debugger, struct arena *arena, const char **expression,
                               const char **description)
{
    const char *sum = arena_format(arena, "(%s) + 0", *expression);
    const char *of_sum = "";
    error_free(ask_type(debugger, DESCRIBE_TYPE_COMMAND, sum, arena, &of_sum));
    if (type_form_of(of_sum).is_pointer) {
        *expression = sum;
        *description = of_sum;
    }
}

struct error *host_locate_pointee(struct debugger *debugger, const char *expression, struct arena *arena,
                                  uint64_t *address, const struct type **type)
{
    bool has_evaluated;
    TRY(evaluate_if_untyped(debugger, "$_warpstep_object = (%s)", expression, &has_evaluated));
    if (has_evaluated)
        expression = "$_warpstep_object";

    const char *description;
    TRY(ask_type(debugger, DESCRIBE_TYPE_COMMAND, expression, arena, &description));
    if (strchr(description, '{') && !type_form_of(description).is_pointer && !type_form_of(description).is_array)
        take_smart_pointer(debugger, arena, &expression, &description);

    const struct type *own = host_find_device_type(debugger, description, arena);
    bool is_pointer = type_form_of(description).is_pointer;
    bool is_address = is_pointer || (own && type_is_integral(own));
    TRY(ask_unsigned(debugger, is_address ? "(unsigned long)(%s)" : "(unsigned long)&(%s)", expression, address));

    if (is_address && own) {
        *type = own->kind == TYPE_POINTER ? own->target : type_builtin("void");
        return NULL;
    }

    uint64_t size = 0;
    TRY(find_type(debugger, is_pointer ? arena_format(arena, "*(%s)", expression) : expression, arena, type, &size));
    if (!*type)
        *type = opaque_type(size, arena);
    return NULL;
}
