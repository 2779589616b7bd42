// Host variables and expressions.
#include <ctype.h>

#include "debugger/session.h"
#include "device/inspect.h"

enum { MOST_ELEMENTS = 1000, MOST_ELEMENT_BYTES = 1 << 16 };

// Tries the expression as it is, and then with copies of the device memory that it needs. A real GPU's would
// not fail the first time.
static struct error *ask_console(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                 const char *expression, struct text *output)
{
    struct host_side *host = &debugger->host;
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text text = {0};
    struct error *error = NULL;
    bool stages = false;
    do {
        stages = error || debugger->options.kind == ON_GPU;
        error_free(error);
        host->staged.count = host->staged_for_handles;
        output->length = 0;
        TRY(host_rewrite(debugger, frame, expression, &stages, &text));
        const char *line = mi_quote(&arena, arena_format(&arena, "%s%s", command, text_string(&text)));
        error = host_ask_in(debugger, frame, true, "-interpreter-exec", arena_format(&arena, "console %s", line), NULL,
                            output);
    } while (!stages && host_lacks_device_memory(debugger, error));
    if (!error)
        host_write_back(debugger, host->staged_for_handles);
    return error;
}

// Device code can use a number that the host has shown.
size_t host_remember(struct debugger *debugger, const char *text, unsigned host_number)
{
    AUTO_ARENA struct arena arena = {0};
    struct value_history *history = &debugger->history;
    const struct expression *constant;
    struct error *not_plain = expression_compile(text, &(struct environment){0}, &arena, &constant);
    if (not_plain)
        VEC_PUSH(history->values, {0});
    else
        history_remember(history, constant, (struct subject){0});
    error_free(not_plain);
    VEC_LAST(history->values).host_number = host_number;
    VEC_LAST(history->values).host_run = debugger->host.pid;
    return history->values.count;
}

struct error *debugger_host_print(struct debugger *debugger, const char *expression, char letter, size_t *number,
                                  struct text *value)
{
    return host_print(debugger, debugger_host_frame(debugger), expression, letter, number, value);
}

struct error *host_print(struct debugger *debugger, const struct host_frame *frame, const char *expression, char letter,
                         size_t *number, struct text *value)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text output = {0};
    if (letter && !isalpha((unsigned char)letter))
        return error_new("Undefined output format \"%c\".", letter);
    const char *format = letter ? arena_format(&arena, "/%c", letter) : "";
    TRY(ask_console(debugger, frame,
                    arena_format(&arena, number ? "print%s -- " : "output%s ", number && letter ? "" : format),
                    expression, &output));
    const char *text = text_string(&output), *equals = number && *text == '$' ? strstr(text, " = ") : NULL;
    text_format(value, "%.*s", (int)strlen(equals ? equals + 3 : text) - ends_with(text, "\n"),
                equals ? equals + 3 : text);
    if (number)
        *number = equals ? host_remember(debugger, text_string(value), (unsigned)strtoul(text + 1, NULL, 10)) : 0;
    if (!number || !letter || !equals)
        return NULL;
    value->length = 0;
    return host_print(debugger, frame, "$", letter, NULL, value);
}

struct error *host_format(struct debugger *debugger, const struct host_frame *frame, const char *conversion,
                          const char *expression, struct text *text)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text output = {0};
    TRY(ask_console(debugger, frame, conversion ? arena_format(&arena, "printf \"%s\", ", conversion) : "output ",
                    expression, &output));
    text_add(text, text_string(&output));
    return NULL;
}

struct error *debugger_host_command(struct debugger *debugger, const char *command, struct text *output,
                                    bool *is_running)
{
    return host_command(debugger, debugger_host_frame(debugger), command, output, is_running);
}

struct error *host_command(struct debugger *debugger, const struct host_frame *in, const char *command,
                           struct text *output, bool *is_running)
{
    struct host_side *host = &debugger->host;
    AUTO_ARENA struct arena arena = {0};
    struct host_frame frame = host->selection;
    TRY(host_ask_in(debugger, in, true, "-interpreter-exec",
                    arena_format(&arena, "console %s", mi_quote(&arena, command)), NULL, output));
    *is_running = gdb_is_running(host->gdb);
    if (*is_running || !host->has_selection)
        return NULL;
    host_reconcile(debugger, command);
    // A command such as `return` changes the stack.
    const struct host_frame *frames;
    size_t count;
    number_map_clear(&host->stacks);
    TRY(debugger_host_frames(debugger, frame.thread, &frames, &count));
    for (size_t i = 0; i < count; i++)
        if (frames[i].level == frame.level && frames[i].address == frame.address)
            return NULL;
    host_select_stopped(debugger, frame.thread, false);
    return NULL;
}

static const char *kept(struct debugger *debugger, const json_t *tuple, const char *name, const char *fallback)
{
    return arena_format(&debugger->host.arena, "%s", mi_text(tuple, name) ? mi_text(tuple, name) : fallback);
}

// The program's own names are given back to gdb only if they can be nothing but names.
static bool is_plain(const char *text, const char *punctuation)
{
    while (isalnum((unsigned char)*text) || *text == '_' || (unsigned char)*text >= 0x80 ||
           (*text && strchr(punctuation, *text)))
        text++;
    return !*text;
}

// A pointer into device memory opens as the elements that lie there.
static void note_device_pointer(struct debugger *debugger, struct host_value *value)
{
    uint64_t address = strtoull(value->value, NULL, 16), size = 0;
    if (!starts_with(value->value, "0x") || !strchr(value->type, '*') || !is_plain(value->type, " *:<>,") ||
        !device_hides(debugger->device, address))
        return;
    error_free(host_number(debugger, &value->frame, arena_format(&debugger->host.arena, "sizeof(*(%s)0)", value->type),
                           &size));
    AUTO_FREE void *bytes = allocate(MOST_ELEMENT_BYTES);
    value->device_address = address;
    value->children = size && !strstr(value->type, "void")
                          ? MIN(device_read(debugger->device, address, bytes, MOST_ELEMENT_BYTES) / size, MOST_ELEMENTS)
                          : 0;
    value->is_array = true;
}

static struct host_value read_value(struct debugger *debugger, const json_t *object, const struct host_frame *frame,
                                    const char *name)
{
    struct host_value value = {kept(debugger, object, "exp", name),         kept(debugger, object, "value", ""),
                               kept(debugger, object, "type", ""),          .children = mi_number(object, "numchild"),
                               .has_more = mi_is(object, "dynamic", "1"),   .frame = *frame,
                               .handle = kept(debugger, object, "name", "")};
    value.is_array = ends_with(value.type, "]") || mi_is(object, "displayhint", "array");
    value.has_more &= !mi_is(object, "displayhint", "string");
    value.value = *value.value ? value.value : "<unreadable>";
    note_device_pointer(debugger, &value);
    return value;
}

static struct error *create(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                            struct host_value *value)
{
    struct arena *arena = &debugger->host.arena;
    json_auto_t *results = NULL;
    TRY(host_ask_in(debugger, frame, strchr(expression, '('), "-var-create",
                    arena_format(arena, "- * %s", mi_quote(arena, expression)), &results, NULL));
    *value = read_value(debugger, results, frame, expression);
    VEC_PUSH(debugger->host.handles, value->handle);
    return NULL;
}

struct error *debugger_host_evaluate(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                     const struct host_value **result)
{
    struct host_side *host = &debugger->host;
    struct host_value *value = ARENA_NEW(&host->arena, struct host_value);
    AUTO_TEXT struct text rewritten = {0};
    *result = value;
    // A variable object that cannot be read is not an error, so device memory is looked for at once.
    host->staged.count = host->staged_for_handles;
    TRY(host_rewrite(debugger, frame, expression, &(bool){true}, &rewritten));
    size_t first = host->staged_for_handles;
    host->staged_for_handles = host->staged.count;
    TRY(create(debugger, frame, text_string(&rewritten), value));
    value->name = arena_format(&host->arena, "%s", expression);
    host_write_back(debugger, first);
    return NULL;
}

static struct error *list_variables(struct debugger *debugger, const struct host_frame *frame, bool with_handles,
                                    const struct host_value **result, size_t *count)
{
    json_auto_t *results = NULL;
    TRY(host_ask_in(debugger, frame, false, "-stack-list-variables", with_handles ? "--no-values" : "--simple-values",
                    &results, NULL));
    const json_t *list = json_object_get(results, "variables");
    struct host_value *values = ARENA_ARRAY(&debugger->host.arena, struct host_value, json_array_size(list));
    *result = values;
    *count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *variable = json_array_get(list, i);
        struct host_value value = {kept(debugger, variable, "name", ""), kept(debugger, variable, "value", "..."),
                                   kept(debugger, variable, "type", ""), .frame = *frame};
        bool is_hidden = false; // gdb would give it the value of the inner one.
        for (size_t j = 0; j < *count; j++)
            is_hidden |= string_equal(values[j].name, value.name);
        if (is_hidden || (!with_handles && !mi_text(variable, "arg")))
            continue;
        if (with_handles && is_plain(value.name, ""))
            error_free(create(debugger, frame, value.name, &value));
        value.is_parameter = mi_text(variable, "arg");
        values[(*count)++] = value;
    }
    return NULL;
}

struct error *debugger_host_arguments(struct debugger *debugger, const struct host_frame *frame,
                                      const struct host_value **values, size_t *count)
{
    return list_variables(debugger, frame, false, values, count);
}

struct error *debugger_host_variables(struct debugger *debugger, const struct host_frame *frame,
                                      const struct host_value **values, size_t *count)
{
    return list_variables(debugger, frame, true, values, count);
}

typedef VEC(struct host_value) value_list;

// gdb puts a class's members under "public" and "private", which have no type.
static struct error *add_children(struct debugger *debugger, const struct host_value *parent, const char *handle,
                                  uint64_t first, uint64_t end, value_list *values)
{
    struct arena *arena = &debugger->host.arena;
    json_auto_t *results = NULL;
    TRY(host_ask(debugger, &results, "-var-list-children --all-values %s %lu %lu", mi_quote(arena, handle), first,
                 end));
    const json_t *list = json_object_get(results, "children");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *child = json_array_get(list, i);
        struct host_value value = read_value(debugger, child, &parent->frame, "");
        if (!mi_text(child, "type") && word_index("public|private|protected", value.name, strlen(value.name)) >= 0) {
            TRY(add_children(debugger, parent, value.handle, 0, MOST_ELEMENTS, values));
            continue;
        }
        value.name = isdigit((unsigned char)*value.name) ? arena_format(arena, "[%s]", value.name) : value.name;
        if (mi_is(results, "displayhint", "map")) // Its keys and values take turns.
            value.name = arena_format(arena, "%s %lu", (first + i) % 2 ? "value" : "key", (first + i) / 2);
        VEC_PUSH(*values, value);
    }
    return NULL;
}

struct error *debugger_host_children(struct debugger *debugger, const struct host_value *parent, uint64_t first,
                                     uint64_t wanted, const struct host_value **values, size_t *count)
{
    struct arena *arena = &debugger->host.arena;
    value_list children = {0};
    TRY(host_pause(debugger));
    if (parent->device_address)
        TRY(debugger_host_evaluate(
            debugger, &parent->frame,
            arena_format(arena, "*(%s)0x%lx@%lu", parent->type, parent->device_address, parent->children), &parent));
    first = MIN(first, INT32_MAX - MOST_ELEMENTS);
    struct error *error = parent->handle
                              ? add_children(debugger, parent, parent->handle, first,
                                             first + (wanted ? MIN(wanted, MOST_ELEMENTS) : MOST_ELEMENTS), &children)
                              : NULL;
    *values = VEC_TO_ARENA(arena, children);
    *count = children.count;
    VEC_FREE(children);
    return error;
}

struct error *debugger_host_assign(struct debugger *debugger, const struct host_value *target, const char *value,
                                   const char **result)
{
    struct host_side *host = &debugger->host;
    json_auto_t *results = NULL;
    if (!target->handle)
        return error_new("That value cannot be changed.");
    TRY(host_ask_in(
        debugger, &target->frame, true, "-var-assign",
        arena_format(&host->arena, "%s %s", mi_quote(&host->arena, target->handle), mi_quote(&host->arena, value)),
        &results, NULL));
    host->staged.count = host->staged_for_handles;
    host_write_back(debugger, 0);
    *result = kept(debugger, results, "value", "");
    return NULL;
}

// gdb's answer to `whatis` or `ptype`, without its "type = ".
static struct error *type_text(struct debugger *debugger, const char *command, const char *expression,
                               struct arena *arena, const char **text)
{
    AUTO_TEXT struct text output = {0};
    TRY(ask_console(debugger, debugger_host_frame(debugger), command, expression, &output));
    const char *answer = text_string(&output) + (starts_with(text_string(&output), "type = ") ? strlen("type = ") : 0);
    *text = arena_string(arena, answer, strlen(answer) - ends_with(answer, "\n"));
    return NULL;
}

static const struct type *device_type(struct debugger *debugger, const char *name, struct arena *arena)
{
    const struct type *type = NULL;
    for (size_t i = 0; !type && i <= debugger->library.units.count; i++) {
        struct environment environment = {.scope.symbols = i ? debugger->library.units.items[i - 1] : NULL};
        struct error *unknown = expression_type_of(name, &environment, arena, &type);
        type = unknown ? NULL : type;
        error_free(unknown);
    }
    return type;
}

struct error *host_locate(struct debugger *debugger, const char *expression, bool follows, struct arena *arena,
                          uint64_t *address, const struct type **type)
{
    const struct host_frame *frame = debugger_host_frame(debugger);
    AUTO_TEXT struct text text = {0};
    const char *plain, *name;
    uint64_t size;
    TRY(type_text(debugger, "ptype ", expression, arena, &plain));
    *type = device_type(debugger, plain, arena);
    bool is_number = follows && *type && type_is_integral(*type);
    if (follows && !is_number &&
        (ends_with(plain, "*") || ends_with(plain, "* const") || ends_with(plain, "* __restrict__")))
        return host_locate(debugger, arena_format(arena, "*(%s)", expression), false, arena, address, type);
    TRY(host_format(debugger, frame, "%lu",
                    arena_format(arena, is_number ? "(unsigned long)(%s)" : "(unsigned long)&(%s)", expression),
                    &text));
    *address = strtoull(text_string(&text), NULL, 10);
    if (is_number || *type) {
        *type = is_number ? type_builtin("void") : *type;
        return NULL;
    }
    TRY(type_text(debugger, "whatis ", expression, arena, &name));
    text.length = 0;
    TRY(host_format(debugger, frame, "%lu", arena_format(arena, "sizeof(%s)", expression), &text));
    size = strtoull(text_string(&text), NULL, 10);
    *type = device_type(debugger, name, arena);
    if (!*type || (*type)->size != size)
        *type = type_derive(arena, TYPE_ARRAY, type_builtin("unsigned char"), size);
    return NULL;
}
