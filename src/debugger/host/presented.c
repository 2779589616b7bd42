// Finds the host values that warpstep shows by itself, and formats them.
#include "debugger/host/presented.h"

#include "base/map.h"
#include "debugger/host/nodes.h"
#include "debugger/host/requests.h"
#include "debugger/host/threads.h"
#include "debugger/host/tokens.h"
#include "debugger/state.h"
#include "eval/format.h"
#include "eval/presented_parts.h"

node_t host_presented_node(struct debugger *debugger, const struct host_frame *frame, const char *text,
                           const char *shown)
{
    // gdb shows a struct or an array with braces, so most values need no further question.
    if (!strchr(shown, '{'))
        return NULL;

    const struct type *type = host_type_of(debugger, frame, text);
    if (!type || !type_has_presented_part(type))
        return NULL;

    node_t node = NULL;
    struct error *error = host_node_of(debugger, frame, text, type, &node);
    if (error)
        node = NULL;
    error_free(error);
    return node;
}

struct error *host_format_node(struct debugger *debugger, const struct host_frame *frame, node_t node, char letter,
                               struct text *text)
{
    struct format format = debugger_format(debugger, (struct format){.letter = letter, .names_type = true}, true);
    return expression_format(node, host_subject_of(debugger, frame), format, text);
}

// `shown` has gdb's text for the expression, and is replaced if the value has a presented part.
static void present(struct debugger *debugger, const struct host_frame *frame, const char *text, struct text *shown)
{
    node_t node = host_presented_node(debugger, frame, text, text_string(shown));
    if (!node)
        return;

    AUTO_TEXT struct text own = {0};
    struct error *error = host_format_node(debugger, frame, node, 0, &own);
    if (!error) {
        shown->length = 0;
        text_add(shown, text_string(&own));
    }
    error_free(error);
}

void host_add_returned(struct debugger *debugger, size_t number, const char *shown, struct text *text)
{
    AUTO_TEXT struct text name = {0};
    AUTO_TEXT struct text value = {0};
    text_format(&name, "$%u", debugger->values.values.items[number - 1].host_number);
    text_add(&value, shown);

    const struct host_frame *frame = host_selected_frame(debugger);
    if (frame)
        present(debugger, frame, name.bytes, &value);
    text_add(text, text_string(&value));
}

// With `set print pretty`, a value goes on in lines that start with a space or a closing brace.
static size_t variable_length(const char *start)
{
    const char *end = start + strcspn(start, "\n");
    while (starts_with(end, "\n ") || starts_with(end, "\n}"))
        end += 1 + strcspn(end + 1, "\n");
    return (size_t)(end - start);
}

// `hidden` gets the names of the frame's locals.
static void list_locals(struct debugger *debugger, const struct host_frame *frame, struct name_map *hidden)
{
    struct host_request request = {.frame = frame, .operation = "-stack-list-variables", .parameters = "--no-values"};
    json_auto_t *results = NULL;
    error_free(host_ask_in_frame(debugger, request, &results, NULL));

    const json_t *variables = json_object_get(results, "variables");
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *variable = json_array_get(variables, i);
        const char *name = mi_keep(&debugger->host.arena, variable, "name", "");
        if (!mi_text(variable, "arg"))
            name_map_put(hidden, name, strlen(name), debugger);
    }
}

// gdb lists the innermost variables first. A name means only the first that has it, so any other keeps gdb's text.
static void add_variable(struct debugger *debugger, const struct host_frame *frame, const char *listed,
                         struct name_map *hidden, struct text *text)
{
    const char *equals = strstr(listed, " = ");
    const char *name = equals ? arena_string(&debugger->host.arena, listed, (size_t)(equals - listed)) : "";
    if (!*name || !is_plain_text(name, "") || name_map_find(hidden, name)) {
        text_add(text, listed);
        return;
    }
    name_map_put(hidden, name, strlen(name), debugger);

    AUTO_TEXT struct text value = {0};
    text_add(&value, equals + strlen(" = "));
    present(debugger, frame, name, &value);
    text_format(text, "%s = %s", name, text_string(&value));
}

void host_present_variables(struct debugger *debugger, const struct host_frame *frame, bool are_arguments,
                            struct text *answer)
{
    if (!strchr(text_string(answer), '{'))
        return;

    struct name_map hidden = {0};
    if (are_arguments)
        list_locals(debugger, frame, &hidden);

    AUTO_FREE char *gdbs_answer = text_take(answer);
    for (const char *at = gdbs_answer; *at;) {
        size_t length = variable_length(at);
        AUTO_FREE char *listed = strndup(at, length);
        add_variable(debugger, frame, listed, &hidden, answer);
        text_add(answer, "\n");
        at += length + (at[length] != 0);
    }
    name_map_release(&hidden);
}
