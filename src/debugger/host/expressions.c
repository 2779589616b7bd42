// Runs gdb's console commands on expressions, and reads what they print.
#include "debugger/host/expressions.h"

#include <ctype.h>

#include "debugger/host/breakpoints.h"
#include "debugger/host/gdb_errors.h"
#include "debugger/host/requests.h"
#include "debugger/host/rewrite.h"
#include "debugger/host/threads.h"
#include "debugger/state.h"
#include "device/inspect.h"

static bool failed_for_device_memory(struct debugger *debugger, const struct error *error)
{
    uint64_t address;
    return gdb_error_address(error, &address) && device_hides(debugger->device, address);
}

static struct error *try_command(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                 const char *expression, bool *stages, struct text *output)
{
    staging_drop_unpinned(&debugger->host.staging);
    output->length = 0;
    AUTO_TEXT struct text rewritten = {0};
    TRY(host_rewrite(debugger, frame, expression, stages, &rewritten));

    AUTO_TEXT struct text line = {0};
    text_format(&line, "%s%s", command, text_string(&rewritten));
    return host_ask_console(debugger, frame, text_string(&line), output);
}

// Runs the command with the expression after it. Staging is slow, so it waits until gdb has failed for want of it.
// Where the driver reserves device addresses, gdb would not fail, and so staging is tried at once.
static struct error *run_on_expression(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                       const char *expression, struct text *output)
{
    bool stages = device_capabilities(debugger->device)->reserves_host_addresses;
    struct error *error = try_command(debugger, frame, command, expression, &stages, output);
    if (!stages && failed_for_device_memory(debugger, error)) {
        error_free(error);
        stages = true;
        error = try_command(debugger, frame, command, expression, &stages, output);
    }

    if (!error)
        host_write_back(debugger, debugger->host.staging.pinned);
    return error;
}

static size_t length_without_newline(const char *text)
{
    return ends_with(text, "\n") ? strlen(text) - 1 : strlen(text);
}

// Printing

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

    VEC_LAST(history->values).host_number = gdbs_number;
    VEC_LAST(history->values).host_run = debugger->host.pid;
    return history->values.count;
}

static struct error *check_letter(char letter)
{
    if (letter && !isalpha((unsigned char)letter))
        return error_new("Undefined output format \"%c\".", letter);
    return NULL;
}

struct error *host_output(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                          char letter, struct text *result)
{
    TRY(check_letter(letter));
    AUTO_ARENA struct arena arena = {0};
    const char *command = letter ? arena_format(&arena, "output/%c ", letter) : "output ";

    AUTO_TEXT struct text output = {0};
    TRY(run_on_expression(debugger, frame, command, expression, &output));
    text_append(result, text_string(&output), length_without_newline(text_string(&output)));
    return NULL;
}

struct error *host_print(struct debugger *debugger, const struct host_frame *frame, const char *expression, char letter,
                         struct text *result, size_t *number)
{
    *number = 0;
    TRY(check_letter(letter));
    AUTO_TEXT struct text output = {0};
    TRY(run_on_expression(debugger, frame, "print -- ", expression, &output));

    // gdb prints "$3 = VALUE", unless the result is void.
    const char *line = text_string(&output);
    const char *equals = line[0] == '$' ? strstr(line, " = ") : NULL;
    if (!equals)
        return NULL;
    const char *shown = equals + strlen(" = ");
    AUTO_FREE char *value = strndup(shown, length_without_newline(shown));
    *number = host_remember(debugger, value, (unsigned)strtoul(line + 1, NULL, 10));

    // The history needs the plain value, so the letter is applied to what has been remembered.
    if (letter)
        return host_output(debugger, frame, "$", letter, result);
    text_add(result, value);
    return NULL;
}

struct error *host_format(struct debugger *debugger, const struct host_frame *frame, const char *conversion,
                          const char *expression, struct text *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *command = conversion ? arena_format(&arena, "printf \"%s\", ", conversion) : "output ";

    AUTO_TEXT struct text output = {0};
    TRY(run_on_expression(debugger, frame, command, expression, &output));
    text_add(text, text_string(&output));
    return NULL;
}

// Commands

// A command such as `return` changes the stack. If the selected frame has gone, the innermost takes its place.
static struct error *recheck_selection(struct debugger *debugger)
{
    struct host_frame selected = debugger->host.selection;
    host_forget_stacks(debugger);
    struct host_stack stack;
    TRY(host_read_stack(debugger, selected.thread, &stack));

    for (size_t i = 0; i < stack.count; i++)
        if (stack.frames[i].level == selected.level && stack.frames[i].address == selected.address)
            return NULL;
    host_select_stopped_thread(debugger, selected.thread, INNERMOST_HOST_FRAME);
    return NULL;
}

struct error *host_command(struct debugger *debugger, const struct host_frame *frame, const char *command,
                           struct text *output, bool *is_running)
{
    TRY(host_ask_console(debugger, frame, command, output));
    *is_running = gdb_is_running(debugger->host.gdb);
    if (*is_running || !debugger->host.has_selection)
        return NULL;

    host_reconcile_breakpoints(debugger, command);
    return recheck_selection(debugger);
}

// Locating objects

// Gives gdb's answer to "whatis " or "ptype ", without its "type = ".
static struct error *ask_type(struct debugger *debugger, const char *command, const char *expression,
                              struct arena *arena, const char **result)
{
    static const char prefix[] = "type = ";
    AUTO_TEXT struct text output = {0};
    TRY(run_on_expression(debugger, host_selected_frame(debugger), command, expression, &output));

    const char *answer = text_string(&output);
    if (starts_with(answer, prefix))
        answer += strlen(prefix);
    *result = arena_string(arena, answer, length_without_newline(answer));
    return NULL;
}

// Unlike host_number, this can use device memory and the history.
static struct error *ask_unsigned(struct debugger *debugger, const char *expression, uint64_t *number)
{
    AUTO_TEXT struct text digits = {0};
    TRY(host_format(debugger, host_selected_frame(debugger), "%lu", expression, &digits));
    *number = strtoull(text_string(&digits), NULL, 10);
    return NULL;
}

// With null symbols, only the built-in types are known.
static const struct type *parse_type(struct symbols *symbols, const char *name, struct arena *arena)
{
    struct environment environment = {.scope.symbols = symbols};
    const struct type *type;
    struct error *unknown = expression_type_of(name, &environment, arena, &type);
    if (!unknown)
        return type;
    error_free(unknown);
    return NULL;
}

// The type of that name in any of the device's code, or null.
static const struct type *find_device_type(struct debugger *debugger, const char *name, struct arena *arena)
{
    const struct type *type = parse_type(NULL, name, arena);
    for (size_t i = 0; !type && i < debugger->library.units.count; i++)
        type = parse_type(debugger->library.units.items[i], name, arena);
    return type;
}

// `*type` is the device's type for what `ptype` has said, or null. That text has no typedefs, but spells structs out.
static struct error *locate_object(struct debugger *debugger, const char *expression, struct arena *arena,
                                   uint64_t *address, const struct type **type)
{
    TRY(ask_unsigned(debugger, arena_format(arena, "(unsigned long)&(%s)", expression), address));
    if (*type)
        return NULL;

    const char *name;
    uint64_t size;
    TRY(ask_type(debugger, "whatis ", expression, arena, &name));
    TRY(ask_unsigned(debugger, arena_format(arena, "sizeof(%s)", expression), &size));
    *type = find_device_type(debugger, name, arena);
    if (!*type || (*type)->size != size)
        *type = type_derive(arena, TYPE_ARRAY, type_builtin("unsigned char"), size);
    return NULL;
}

struct error *host_locate(struct debugger *debugger, const char *expression, struct arena *arena, uint64_t *address,
                          const struct type **type)
{
    const char *description;
    TRY(ask_type(debugger, "ptype ", expression, arena, &description));
    *type = find_device_type(debugger, description, arena);
    return locate_object(debugger, expression, arena, address, type);
}

struct error *host_locate_pointee(struct debugger *debugger, const char *expression, struct arena *arena,
                                  uint64_t *address, const struct type **type)
{
    const char *description;
    TRY(ask_type(debugger, "ptype ", expression, arena, &description));
    *type = find_device_type(debugger, description, arena);

    if (*type && type_is_integral(*type)) {
        *type = type_builtin("void");
        return ask_unsigned(debugger, arena_format(arena, "(unsigned long)(%s)", expression), address);
    }

    bool is_pointer =
        ends_with(description, "*") || ends_with(description, "* const") || ends_with(description, "* __restrict__");
    if (is_pointer)
        return host_locate(debugger, arena_format(arena, "*(%s)", expression), arena, address, type);
    return locate_object(debugger, expression, arena, address, type);
}
