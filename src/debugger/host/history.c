// Translates between the two histories of values.
#include "debugger/host/history.h"

#include "debugger/host/nodes.h"
#include "debugger/state.h"
#include "eval/format.h"
#include "eval/presented_parts.h"

// Gives warpstep's number for the latest value.
static size_t note_gdbs_number(struct debugger *debugger, unsigned gdbs_number)
{
    struct value_history *history = &debugger->values;
    VEC_LAST(history->values).host_number = gdbs_number;
    VEC_LAST(history->values).host_run = debugger->host.pid;
    return history->values.count;
}

size_t host_remember_node(struct debugger *debugger, const struct host_frame *frame, node_t node, unsigned gdbs_number)
{
    history_remember(&debugger->values, node, host_subject_of(debugger, frame));
    return note_gdbs_number(debugger, gdbs_number);
}

// If the text is a plain number, its value is kept too, so that device code can use it.
size_t host_remember(struct debugger *debugger, const char *text, unsigned gdbs_number)
{
    AUTO_ARENA struct arena arena = {0};
    struct value_history *history = &debugger->values;
    const struct expression *constant;
    struct error *not_plain = expression_compile(text, &(struct environment){0}, &arena, &constant);
    if (not_plain)
        VEC_PUSH(history->values, {0});
    else
        history_remember(history, constant, (struct subject){0});
    error_free(not_plain);
    return note_gdbs_number(debugger, gdbs_number);
}

static size_t history_number(const struct value_history *history, const char *word)
{
    if (!word[1])
        return history->values.count;
    if (word[1] == '$')
        return history->values.count - 1;
    return strtoul(word + 1, NULL, 10);
}

// Null if the history has no such value.
static const struct remembered *find_remembered(const struct value_history *history, const char *word)
{
    size_t number = history_number(history, word);
    return number && number <= history->values.count ? &history->values.items[number - 1] : NULL;
}

static bool is_in_gdb(const struct debugger *debugger, const struct remembered *value)
{
    return value->host_number && value->host_run == debugger->host.pid;
}

node_t host_remembered_node(struct debugger *debugger, const char *word)
{
    const struct remembered *value = find_remembered(&debugger->values, word);
    if (!value || is_in_gdb(debugger, value) || !value->bytes || !type_has_presented_part(value->type))
        return NULL;
    return expression_of_bytes(value->type, value->bytes, &debugger->host.arena);
}

// A type that gdb is sure to know, and that can hold the scalar.
static const char *host_type_for(const struct type *type, struct arena *arena)
{
    if (type->kind == TYPE_POINTER && type->target->name && type_builtin(type->target->name))
        return arena_format(arena, "%s *", type->target->name);
    if (type->kind == TYPE_FLOAT)
        return type->size == sizeof(double) ? "double" : "float";
    return "long";
}

static struct error *write_as_literal(const struct type *type, const void *bytes, struct arena *arena,
                                      const char **result)
{
    struct format format = {0};
    if (type->kind != TYPE_FLOAT)
        format.letter = type->is_signed ? 'd' : 'u';

    AUTO_TEXT struct text number = {0};
    TRY(expression_format(expression_of_bytes(type, bytes, arena), (struct subject){0}, format, &number));
    *result = arena_format(arena, "((%s)%s)", host_type_for(type, arena), text_string(&number));
    return NULL;
}

struct error *host_replace_history_reference(struct debugger *debugger, struct arena *arena, const char **word)
{
    const struct value_history *history = &debugger->values;
    const struct remembered *value = find_remembered(history, *word);
    if (!value)
        return error_new("The history has no such value.");

    if (is_in_gdb(debugger, value)) {
        *word = arena_format(arena, "$%u", value->host_number);
        return NULL;
    }

    if (!value->bytes || !type_is_scalar(value->type))
        return error_new("$%zu is not a number, so host code cannot use it.", history_number(history, *word));
    return write_as_literal(value->type, value->bytes, arena, word);
}
