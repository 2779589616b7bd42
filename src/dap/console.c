// Evaluates, runs or completes what the user has typed.
#include "dap/console.h"

#include "commands/completion.h"
#include "dap/console_lines.h"
#include "dap/explanations.h"
#include "dap/program_names.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "dap/variables.h"
#include "debugger/dumps.h"
#include "debugger/why/tree.h"
#include "eval/convenience.h"

// Other debuggers' consoles want a prefix before a command. Gives null if the line has none.
static const char *after_command_prefix(const char *line)
{
    static const char *const prefixes[] = {"-exec ", "`"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(line, prefixes[i]))
            return line + strlen(prefixes[i]);
    return NULL;
}

// The console follows the editor's choice of frame, but keeps what `up` and `down` chose until that choice changes.
static struct error *select_console_frame(struct server *server, json_t *arguments)
{
    struct frame frame;
    TRY(requested_frame(server, arguments, &frame));

    json_int_t id = json_number(arguments, "frameId");
    if (id && id != server->console_frame_id)
        frame_select(&frame);
    server->console_frame_id = id;
    return NULL;
}

// Running a line

struct command_result run_command(struct server *server, const char *command, struct text *output)
{
    struct sink sink = sink_to_text(output);
    struct command_result result =
        interpreter_execute(server->interpreter, command, (struct command_sinks){&sink, &sink});
    server->stop.awaits_commands = false;
    return result;
}

static bool asks_for_pause(const json_t *request)
{
    return json_word_is(request, "command", "pause");
}

static bool asks_to_cancel(const json_t *request)
{
    return json_word_is(request, "command", "cancel");
}

static bool is_cancelled(void *context)
{
    struct server *server = context;
    if (!client_stays(server) || inbox_holds(&server->inbox, asks_for_pause))
        return true;

    // A breakpoint's commands belong to no request, so a cancellation that comes during them is for something else.
    return server->request.unanswered && inbox_holds(&server->inbox, asks_to_cancel);
}

void let_client_cancel_commands(struct server *server)
{
    interpreter_set_canceller(server->interpreter, (struct canceller){server, is_cancelled});
}

// What is compared before and after a command, to see what it did.
struct program_snapshot {
    bool is_running;
    struct focus focus;
};

static struct program_snapshot take_snapshot(struct server *server)
{
    struct program_snapshot snapshot = {.is_running = debugger_is_running(server->debugger)};
    error_free(debugger_any_focus(server->debugger, &snapshot.focus));
    return snapshot;
}

// A command that moves the program has told the listener. Whatever else it did is worked out here.
static void note_effects(struct server *server, const struct program_snapshot *before, bool asked_to_quit)
{
    struct program_snapshot after = take_snapshot(server);
    struct stop_news *news = &server->stop.news;
    bool was_killed = before->is_running && !after.is_running && !news->stopped;
    bool has_same_focus =
        dim3_equal(before->focus.block, after.focus.block) && dim3_equal(before->focus.thread, after.focus.thread);

    if (asked_to_quit || was_killed)
        announce_end(server, NULL);
    else if (!has_same_focus)
        news->focus_moved = true;
    else if (!news->stopped)
        news->values_changed = true;
}

// A breakpoint's commands may keep the program going for long, so what they write is sent after each one.
struct console_stream {
    struct server *server;
    struct text held;
};

static void write_to_console(void *context, const char *bytes, size_t length)
{
    struct console_stream *stream = context;
    text_append(&stream->held, bytes, length);
}

static void flush_console(void *context)
{
    struct console_stream *stream = context;
    if (stream->held.length)
        tell_user(stream->server, "console", "%s", text_string(&stream->held));
    text_release(&stream->held);
}

void follow_stop(struct server *server)
{
    if (!server->stop.awaits_commands || !server->stop.news.stopped)
        return;

    struct program_snapshot before = take_snapshot(server);
    struct stop stop = server->stop.latest;
    struct console_stream stream = {.server = server};
    struct sink sink = {.context = &stream, .write = write_to_console, .flush = flush_console};
    bool has_quit = interpreter_follow_stop(server->interpreter, &stop, (struct command_sinks){&sink, &sink}).quit;
    flush_console(&stream);
    server->stop.awaits_commands = false;

    enum stop_kind kind = server->stop.latest.kind;
    bool was_killed = before.is_running && !debugger_is_running(server->debugger);
    if (has_quit || (was_killed && kind != STOP_EXITED && kind != STOP_REFUSED))
        announce_end(server, NULL);
}

// Commands that search history may take long while the program is stopped, so the client can cancel them.
static struct command_result run_typed_command(struct server *server, const char *command, struct text *output)
{
    const char *name = skip_spaces(command);
    if (word_index("why|compare|goto|origin", name, command_word_length(name)) < 0)
        return run_command(server, command, output);

    begin_search(server);
    struct command_result result = run_command(server, command, output);
    end_search(server);
    return result;
}

// If the command has explained a value, its result also opens as that tree.
static void add_new_explanation(struct server *server, const struct why_node *earlier_root, json_t *body)
{
    const struct why_node *root = why_latest_root(server->debugger);
    if (!root || root == earlier_root || !root->may_open)
        return;

    struct tree_item item = item_of_node(server, root);
    json_add(body, "{s:I}", "variablesReference", item_number(&server->items, &item));
}

static struct error *evaluate_command(struct server *server, const char *command, json_t *body)
{
    struct program_snapshot before = take_snapshot(server);
    const struct why_node *earlier_root = why_latest_root(server->debugger);
    AUTO_TEXT struct text output = {0};
    struct command_result result = run_typed_command(server, command, &output);
    note_effects(server, &before, result.quit);

    if (interpreter_awaits_more(server->interpreter))
        text_add(&output, "> (up to `end`)");

    // The console puts each result on lines of its own.
    const char *text = text_string(&output) + strspn(text_string(&output), "\n");
    size_t length = strlen(text);
    if (ends_with(text, "\n"))
        length--;

    if (result.failed)
        return error_new("%.*s", (int)length, text);
    json_add(body, "{s:o, s:i}", "result", json_text_of(text, length), "variablesReference", 0);
    add_new_explanation(server, earlier_root, body);
    return NULL;
}

// Only the prompt's `print` assigns in every frame.
static struct error *evaluate_assignment(struct server *server, const char *line, json_t *body)
{
    AUTO_TEXT struct text command = {0};
    text_format(&command, "print %s", line);
    return evaluate_command(server, text_string(&command), body);
}

// The user may have meant the command that the line's first word stands for. This takes over the error.
static struct error *mention_command(struct error *error, const char *line)
{
    const char *command = command_full_name(line);
    char after_word = line[command_word_length(line)];
    if (!command || !strchr(" /", after_word))
        return error;

    struct error *longer =
        error_new("%s\nThis was taken as an expression. For the command \"%s\", start the line with a backquote (`).",
                  error->message, command);
    error_free(error);
    return longer;
}

// Whether the line is in a block, opens one, or starts with a command of the user's that no variable hides.
static bool is_script(struct server *server, const struct frame *frame, const char *line)
{
    const struct interpreter *interpreter = server->interpreter;
    if (interpreter_awaits_more(interpreter))
        return true;

    const char *rest = skip_spaces(line + command_word_length(line));
    bool is_named = interpreter_defines(interpreter, line) && (!*rest || !strchr("=.[", *rest));
    if (!*rest && frame_has_variable_named(frame, line))
        return false;
    return is_named || starts_with_block_word(line);
}

static struct error *evaluate_line(struct server *server, const char *line, json_t *arguments, json_t *body)
{
    TRY(select_console_frame(server, arguments));

    const char *command = after_command_prefix(line);
    if (command)
        return evaluate_command(server, command, body);

    struct frame frame = frame_selected(server->debugger);
    enum line_kind kind = !*line || is_script(server, &frame, line) ? LINE_COMMAND : classify_line(&frame, line);
    if (kind == LINE_COMMAND)
        return evaluate_command(server, line, body);

    struct tree_item item;
    struct error *error = item_evaluate(&server->items, &frame, line, &item);
    if (!error) {
        if (frame_evaluation_has_effects(&frame))
            server->stop.news.values_changed = true;
        return describe_value(server, &item, arguments, "result", body);
    }

    if (kind == LINE_EXPRESSION_OR_COMMAND) {
        error_free(error);
        return evaluate_command(server, line, body);
    }
    if (strchr(line, '=') || convenience_find_change(line)) {
        error_free(error);
        return evaluate_assignment(server, line, body);
    }
    return mention_command(error, line);
}

struct error *on_evaluate(struct server *server, json_t *arguments, json_t *body)
{
    const char *text;
    const char *context = "";
    TRY(json_take(arguments, "{s:s, s?s}", "expression", &text, "context", &context));
    if (string_equal(context, "repl"))
        return evaluate_line(server, skip_spaces(text), arguments, body);

    struct frame frame;
    struct tree_item item;
    TRY(requested_frame(server, arguments, &frame));
    TRY(item_evaluate(&server->items, &frame, text, &item));
    return describe_value(server, &item, arguments, "result", body);
}

// Completing a line

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

// The protocol's columns count UTF-16 units, and a character of four bytes takes two.
static size_t bytes_in_columns(const char *text, json_int_t columns)
{
    size_t at = 0;
    for (; text[at]; at++) {
        if (continues_character(text[at]))
            continue;
        if (columns <= 0)
            break;

        bool starts_four_bytes = (text[at] & 0xf8) == 0xf0;
        columns -= starts_four_bytes ? 2 : 1;
    }
    return at;
}

// Gives the cursor's line, up to the cursor. The caller frees it.
static char *text_before_cursor(const struct dap_client *client, const char *text, json_int_t line, json_int_t column)
{
    for (json_int_t skipped = client->first_line; skipped < line && strchr(text, '\n'); skipped++)
        text = strchr(text, '\n') + 1;
    return strndup(text, bytes_in_columns(text, MAX(column, 0) - client->first_column));
}

// `type` is the protocol's word for what the matches are. `column` is the cursor's.
static void add_completions(struct server *server, const char *line, const char *type, json_int_t column,
                            json_t *targets)
{
    struct completions completions = complete_line(server->interpreter, line);
    json_int_t length = (json_int_t)completions.typed_length;
    VEC_EACH(match, completions.matches) {
        json_array_append_new(targets, json_pack("{s:o, s:s, s:I, s:I}", "label", json_text(*match), "type", type,
                                                 "start", column - length, "length", length));
    }
    completions_release(&completions);
}

static json_t *complete(struct server *server, const char *line, json_int_t column)
{
    const char *prefixed = after_command_prefix(line);
    const char *command = prefixed ? prefixed : line;
    bool in_first_word = !command[command_word_length(command)];
    bool is_command = prefixed || (!in_first_word && is_written_as_command(line));

    json_t *targets = json_array();
    if (in_first_word)
        add_completions(server, command, "keyword", column, targets);
    else if (is_command)
        add_completions(server, command, "value", column, targets);

    if (!is_command) {
        AUTO_TEXT struct text as_command = {0};
        text_format(&as_command, "print %s", line);
        add_completions(server, text_string(&as_command), "variable", column, targets);
    }
    return targets;
}

struct error *on_completions(struct server *server, json_t *arguments, json_t *body)
{
    const char *text;
    json_int_t column;
    json_int_t line = server->client.first_line;
    TRY(json_take(arguments, "{s:s, s:I, s?I}", "text", &text, "column", &column, "line", &line));
    TRY(select_console_frame(server, arguments));

    AUTO_FREE char *typed = text_before_cursor(&server->client, text, line, column);
    json_add(body, "{s:o}", "targets", complete(server, skip_spaces(typed), column));
    return NULL;
}
