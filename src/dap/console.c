// `evaluate` and `completions`. The debug console takes both expressions and the prompt's commands.
#include <ctype.h>

#include "dap/server.h"

// The prompt writes to `stdout` and `stderr`. Their descriptors, which the program inherits, are left alone.
bool run_command(struct server *server, const char *command, struct text *output)
{
    AUTO_FREE char *printed = NULL;
    size_t length = 0;
    FILE *const real[] = {stdout, stderr}, *capture = open_memstream(&printed, &length);
    if (!capture)
        return false;
    server->cli.failed = false;
    stdout = stderr = capture;
    cli_execute(&server->cli, command);
    stdout = real[0];
    stderr = real[1];
    fclose(capture);
    text_append(output, printed, length);
    return !server->cli.failed;
}

// What a line looks like, before any variable is looked for. `in_full` is set if its command is not abbreviated.
static bool looks_like_command(const char *text, bool *in_full)
{
    const struct command *command = NULL;
    size_t length = command_word_length(text);
    struct error *unknown = command_find(command_tables, text, length, &command);
    bool known = !unknown;
    error_free(unknown);
    *in_full = known && length > 1 && length == strlen(command->name);
    if (!known) // Two words make no expression, but may be a command of gdb's.
        return text[length] == ' ' && isalpha((unsigned char)text[0]) && isalnum((unsigned char)text[length + 1]);
    // A `k` that is out of scope must not kill the program, nor a `d` delete every breakpoint.
    return text[1] ? strchr(" \t/", text[length]) && *skip_spaces(text + length) != '=' : !strchr("dkqr", text[0]);
}

static struct focus current_focus(struct server *server)
{
    struct focus focus = {0};
    error_free(debugger_focus(server->debugger, &focus));
    return focus;
}

static struct error *evaluate_command(struct server *server, const char *command, json_t *body)
{
    AUTO_TEXT struct text output = {0};
    struct focus before = current_focus(server);
    bool was_running = debugger_is_running(server->debugger), succeeded = run_command(server, command, &output);
    struct focus after = current_focus(server);
    const char *text = text_string(&output) + strspn(text_string(&output), "\n");
    int length = (int)strlen(text) - ends_with(text, "\n");
    if (server->cli.quitting || (was_running && !debugger_is_running(server->debugger) && !server->stop_due))
        announce_end(server, NULL);
    else if (!dim3_equal(before.block, after.block) || !dim3_equal(before.thread, after.thread))
        server->focus_moved = true;
    else if (!server->stop_due)
        server->values_changed = true;
    server->cli.quitting = false;
    json_add(body, "{s:o, s:i}", "result", json_text_of(text, (size_t)length), "variablesReference", 0);
    return succeeded ? NULL : error_new("%.*s", length, text);
}

// Other debuggers' consoles want one of these before a command.
static const char *after_command_prefix(const char *text)
{
    return starts_with(text, "-exec ") ? text + strlen("-exec ") : *text == '`' ? text + 1 : NULL;
}

// The console follows the editor's choice of frame, but keeps what `up` and `down` chose until that changes.
static struct error *console_frame(struct server *server, json_t *arguments, struct dap_frame *frame)
{
    json_int_t number = json_integer_value(json_object_get(arguments, "frameId"));
    TRY(requested_frame(server, arguments, frame));
    if (number && number != server->console_frame)
        borrow_frame(server, *frame);
    server->console_frame = number;
    *frame = selected_frame(server);
    return NULL;
}

// Variables are often called `n` or `i`, as commands are for short. A variable wins, except over a command's full name.
static struct error *evaluate_line(struct server *server, const char *text, json_t *arguments, json_t *body)
{
    struct dap_frame frame;
    struct item item;
    bool in_full = false, may_be_command = *text && looks_like_command(text, &in_full);
    TRY(console_frame(server, arguments, &frame));
    if (after_command_prefix(text) || !*text || (may_be_command && in_full))
        return evaluate_command(server, after_command_prefix(text) ? after_command_prefix(text) : text, body);
    struct error *unfit = item_compile(server, frame, text, &item);
    server->values_changed |= !unfit && frame.host; // gdb's expressions have effects.
    if (!unfit || (!may_be_command && !strchr(text, '=')))
        return unfit ? unfit : describe_value(server, &item, arguments, "result", body);
    error_free(unfit);
    // Only the prompt's `print` assigns.
    return evaluate_command(server, may_be_command ? text : arena_format(&server->stop_arena, "print %s", text), body);
}

struct error *on_evaluate(struct server *server, json_t *arguments, json_t *body)
{
    const char *text, *context = "";
    struct dap_frame frame;
    struct item item;
    TRY(json_take(arguments, "{s:s, s?s}", "expression", &text, "context", &context));
    if (string_equal(context, "repl"))
        return evaluate_line(server, skip_spaces(text), arguments, body);
    TRY(requested_frame(server, arguments, &frame));
    TRY(item_compile(server, frame, text, &item));
    return describe_value(server, &item, arguments, "result", body);
}

// Columns count UTF-16 units.
static size_t bytes_in_columns(const char *text, json_int_t columns)
{
    size_t at = 0;
    for (; text[at] && (columns > 0 || (text[at] & 0xc0) == 0x80); at++)
        columns -= (text[at] & 0xc0) == 0x80 ? 0 : (text[at] & 0xf8) == 0xf0 ? 2 : 1;
    return at;
}

static void add_completions(struct server *server, const char *line, const char *type, json_int_t column,
                            json_t *targets)
{
    struct completer completer = {0};
    find_completions(&server->cli, line, &completer);
    VEC_EACH(match, completer.matches)
        json_array_append_new(targets,
                              json_pack("{s:o, s:s, s:I, s:I}", "label", json_text(*match), "type", type, "start",
                                        column - (json_int_t)completer.length, "length", (json_int_t)completer.length));
    VEC_FREE(completer.matches);
    arena_release(&completer.arena);
}

struct error *on_completions(struct server *server, json_t *arguments, json_t *body)
{
    const char *text;
    json_int_t column, line = server->first_line;
    struct dap_frame frame;
    TRY(json_take(arguments, "{s:s, s:I, s?I}", "text", &text, "column", &column, "line", &line));
    TRY(console_frame(server, arguments, &frame));
    for (; line > server->first_line && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    AUTO_FREE char *typed = strndup(text, bytes_in_columns(text, MAX(column, 0) - server->first_column));
    AUTO_TEXT struct text printing = {0};
    const char *start = skip_spaces(typed),
               *command = after_command_prefix(start) ? after_command_prefix(start) : start;
    bool in_first_word = !command[command_word_length(command)];
    json_t *targets = json_array();
    bool in_full = false, may_be_command = !in_first_word && looks_like_command(start, &in_full);
    bool surely_command =
        command != start ||
        (may_be_command && (in_full || isalpha((unsigned char)*skip_spaces(start + command_word_length(start)))));
    if (surely_command || in_first_word)
        add_completions(server, command, in_first_word ? "keyword" : "value", column, targets);
    text_format(&printing, "print %s", start);
    if (!surely_command)
        add_completions(server, printing.bytes, "variable", column, targets);
    json_add(body, "{s:o}", "targets", targets);
    return NULL;
}
