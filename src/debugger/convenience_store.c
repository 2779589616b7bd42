// Gives a convenience variable, or a part of one, the value of a device expression.
#include "debugger/convenience.h"

#include "debugger/state.h"
#include "eval/access.h"
#include "eval/convenience.h"
#include "eval/operators.h"

// A value that is in none of the program's memory.
struct copied_value {
    const struct type *type;
    uint8_t *bytes;
};

// If `wanted` is not null, the value is converted to that type.
static struct error *copy_value(struct debugger *debugger, const char *source, const struct type *wanted,
                                struct arena *arena, struct copied_value *copy)
{
    struct environment environment = debugger_selected_environment(debugger);
    const struct node_builder builder = {&environment, arena};
    node_t value;
    TRY(expression_compile(source, &environment, arena, &value));

    // As in gdb, an array in the program's memory stands for its address.
    if (!wanted && value->type->kind == TYPE_ARRAY && expression_is_in_memory(value))
        wanted = type_pointer_to(arena, value->type->target);
    if (wanted && type_is_scalar(wanted))
        TRY(build_cast(&builder, wanted, value, &value));
    else if (wanted && (wanted->kind != value->type->kind || wanted->size != value->type->size))
        return error_new("A struct or an array can only be given the value of another of its type.");

    const struct type *type = value->type;
    if (type->size > LARGEST_VARIABLE)
        return error_new("A variable holds up to %d bytes. Give it the address instead.", LARGEST_VARIABLE);

    // A number is evaluated only once, since it may come from a call. Its failure has a reason, too.
    if (type_is_scalar(type)) {
        uint64_t scalar = 0;
        TRY(expression_scalar(value, environment.subject, &scalar));
        value = make_constant(&builder, type, scalar);
    }

    *copy = (struct copied_value){type, arena_allocate(arena, MAX(type->size, sizeof(uint64_t)))};
    if (type->kind != TYPE_VOID && !expression_read(value, environment.subject, copy->bytes))
        return error_new("The value of %s cannot be read. `print` says why.", skip_spaces(source));
    return NULL;
}

// The source is such as "{1, 2, 3}". The first element gives the type of all.
static struct error *copy_array(struct debugger *debugger, const char *source, struct arena *arena,
                                struct copied_value *copy)
{
    AUTO_TEXT struct text bytes = {0};
    struct copied_value element = {0};
    uint64_t count = 0;
    const char *at = source;
    for (; *at == '{' || *at == ','; count++) {
        size_t length = length_outside_brackets(at + 1, ",}");
        TRY(copy_value(debugger, arena_string(arena, at + 1, length), element.type, arena, &element));
        text_append(&bytes, (const char *)element.bytes, element.type->size);
        if (bytes.length > LARGEST_VARIABLE || !type_is_object(element.type))
            return error_new("An array holds up to %d bytes, and none of its elements may be void.", LARGEST_VARIABLE);
        at += 1 + length;
    }
    if (*at != '}' || *skip_spaces(at + 1))
        return error_new("Write an array as {1, 2, 3}, with nothing after it.");

    copy->type = type_array_of(arena, element.type, count);
    copy->bytes = arena_copy(arena, text_string(&bytes), bytes.length);
    return NULL;
}

struct error *store_variable(struct debugger *debugger, const char *name, const char *source)
{
    AUTO_ARENA struct arena arena = {0};
    struct copied_value copy = {0};
    source = skip_spaces(source);
    if (*source == '{')
        TRY(copy_array(debugger, source, &arena, &copy));
    else
        TRY(copy_value(debugger, source, NULL, &arena, &copy));

    debugger_set_variable(debugger, name, copy.type->kind == TYPE_VOID ? NULL : copy.type, copy.bytes);
    return NULL;
}

// The part is named in an object of the variable's type at address zero, so its address is its offset. Following a
// pointer would read that object, which fails. Gives the part's type, or null.
static const struct type *find_part(struct debugger *debugger, const struct type *whole, const char *path,
                                    struct arena *arena, uint64_t *offset)
{
    static const char origin[] = TEMPORARY_PREFIX "origin";
    convenience_set(&debugger->values, origin, type_pointer_to(arena, whole), &(uint64_t){0});

    struct environment environment = debugger_selected_environment(debugger);
    node_t part = NULL;
    struct error *error = expression_compile(arena_format(arena, "(*%s)%s", origin, path), &environment, arena, &part);
    if (!error)
        error = expression_address(part, environment.subject, offset);

    bool is_found = !error;
    error_free(error);
    return is_found ? part->type : NULL;
}

struct error *store_in_variable(struct debugger *debugger, const char *name, const char *path, const char *source,
                                bool *is_stored)
{
    const struct convenience *variable = convenience_find(&debugger->values, name);
    const struct type *whole = variable ? variable->type : NULL;
    *is_stored = false;
    if (!whole || type_is_scalar(whole))
        return NULL;

    AUTO_ARENA struct arena arena = {0};
    uint64_t offset = 0;
    const struct type *part = find_part(debugger, whole, path, &arena, &offset);
    if (!part)
        return NULL;
    if (offset > whole->size || part->size > whole->size - offset)
        return error_new("That is outside %s.", name);

    struct copied_value copy = {0};
    TRY(copy_value(debugger, source, part, &arena, &copy));
    uint8_t *bytes = arena_copy(&arena, variable->bytes, whole->size);
    memcpy(bytes + offset, copy.bytes, part->size);
    debugger_set_variable(debugger, name, whole, bytes);
    *is_stored = true;
    return NULL;
}
