// Makes interpreters, and gives them the lines of front ends and of files.
#include "commands/interpreter.h"

#include <errno.h>

#include "base/encoding.h"
#include "commands/files.h"
#include "commands/state.h"
#include "commands/wording/dumps.h"
#include "commands/wording/stops.h"
#include "debugger/convenience.h"
#include "debugger/session.h"

enum { DEEPEST_SCRIPT = 16, DEEPEST_CAPTURE = 64 };

struct interpreter *interpreter_create(struct debugger *debugger)
{
    struct interpreter *interpreter = NEW(struct interpreter);
    interpreter->debugger = debugger;
    interpreter->examine = (struct examine_state){.letter = 'x', .unit = 'w'};
    VEC_PUSH(interpreter->program_arguments, NULL);
    return interpreter;
}

struct debugger *interpreter_debugger(const struct interpreter *interpreter)
{
    return interpreter->debugger;
}

void interpreter_destroy(struct interpreter *interpreter)
{
    if (!interpreter)
        return;

    VEC_EACH(display, interpreter->displays)
        free(display->text);
    VEC_FREE(interpreter->displays);
    VEC_FREE(interpreter->program_arguments);
    error_free(reader_finish(&interpreter->typed));
    release_definitions(interpreter);
    release_actions(interpreter);
    logging_release(&interpreter->logging);
    text_release(&interpreter->repeat_line);
    source_cache_release(&interpreter->sources);
    arena_release(&interpreter->arena);
    free(interpreter);
}

void interpreter_set_program_arguments(struct interpreter *interpreter, char *const *arguments)
{
    interpreter->typed_arguments = NULL;
    interpreter->program_arguments.count = 0;
    for (; *arguments; arguments++)
        VEC_PUSH(interpreter->program_arguments, arena_format(&interpreter->arena, "%s", *arguments));
    VEC_PUSH(interpreter->program_arguments, NULL);
}

char *const *interpreter_program_arguments(const struct interpreter *interpreter)
{
    return interpreter->program_arguments.items;
}

const char *interpreter_repeat_line(const struct interpreter *interpreter)
{
    return text_string(&interpreter->repeat_line);
}

void set_repeat_line(struct interpreter *interpreter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    interpreter->repeat_line.length = 0;
    text_vformat(&interpreter->repeat_line, format, arguments);
    va_end(arguments);
}

void note_new_breakpoint(struct interpreter *interpreter, unsigned number)
{
    interpreter->first_new_breakpoint = number;
    interpreter->last_breakpoint = number;
    if (number)
        debugger_set_integer(interpreter->debugger, "$bpnum", (int)number);
}

void report_error(struct interpreter *interpreter, struct error *error)
{
    if (!error)
        return;

    sink_print(interpreter->errors, "%s\n", error->message);
    interpreter->failures++;
    error_free(error);
}

// Interrupts

void interpreter_set_asker(struct interpreter *interpreter, yes_or_no_asker *asker)
{
    interpreter->asker = asker;
}

void interpreter_set_canceller(struct interpreter *interpreter, struct canceller canceller)
{
    interpreter->canceller = canceller;
}

struct error *check_interrupt(const struct interpreter *interpreter, unsigned before)
{
    const struct canceller *canceller = &interpreter->canceller;
    bool is_cancelled = canceller->is_cancelled && canceller->is_cancelled(canceller->context);
    if (is_cancelled || debugger_interruptions(interpreter->debugger) != before)
        return error_new("Interrupted.");
    return NULL;
}

struct error *check_script_interrupt(const struct interpreter *interpreter)
{
    return check_interrupt(interpreter, interpreter->script.interruptions);
}

// Lines

// Runs the statement that the line completes, if it does. Gives false if that failed because it was interrupted.
static bool take_line(struct interpreter *interpreter, struct statement_reader *reader, const char *line)
{
    AUTO_ARENA struct arena arena = {0};
    struct statement statement;
    report_error(interpreter, reader_take_line(reader, interpreter, line, &arena, &statement));
    if (!statement.line)
        return true;

    // An earlier interrupt was meant for an earlier statement, and arguments for the command that has read a file.
    struct script_context outer = interpreter->script;
    interpreter->script.interruptions = debugger_interruptions(interpreter->debugger);
    interpreter->script.arguments = NULL;
    interpreter->script.is_in_loop = false;

    unsigned failures = interpreter->failures;
    run_statement(interpreter, statement);
    struct error *interrupt = interpreter->failures != failures ? check_script_interrupt(interpreter) : NULL;
    interpreter->script = outer;
    error_free(interrupt);
    return !interrupt;
}

// A line ends at a line feed, a carriage return or both. Gives false if no more lines are to be run.
static bool take_lines(struct interpreter *interpreter, struct statement_reader *reader, const char *text)
{
    text = skip_byte_order_mark(text);

    do {
        size_t length = strcspn(text, "\r\n");
        bool continues = text[length] && length && text[length - 1] == '\\';
        text_append(&reader->continued, text, length - continues);
        text += length + (starts_with(text + length, "\r\n") ? 2 : text[length] != 0);
        if (continues)
            continue;

        AUTO_FREE char *line = copy_string(text_string(&reader->continued));
        text_release(&reader->continued);
        if (!take_line(interpreter, reader, line) || interpreter->result.quit)
            return false;
    } while (*text);
    return true;
}

static struct error *run_lines(struct interpreter *interpreter, struct statement_reader *reader, FILE *file,
                               const char *path)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length = getline(&line, &capacity, file); length >= 0; length = getline(&line, &capacity, file)) {
        if (memchr(line, 0, (size_t)length))
            return error_new("%s is not plain text. If it is UTF-16, save it as UTF-8.", path);
        if (!take_lines(interpreter, reader, line))
            return NULL;
    }

    if (ferror(file))
        return error_new("Cannot read %s: %s.", path, strerror(errno));
    return NULL;
}

static struct error *open_and_run(struct interpreter *interpreter, const char *path)
{
    if (interpreter->script_depth >= DEEPEST_SCRIPT)
        return error_new("Cannot read %s: command files nest too deeply.", path);
    if (ends_with(path, ".py") || ends_with(path, ".scm"))
        return error_new("%s was not run. Scripts in Python and Guile are not supported.", path);
    FILE *file;
    TRY(file_open(path, "re", &file));

    struct statement_reader reader = {0};
    interpreter->script_depth++;
    struct error *error = run_lines(interpreter, &reader, file, path);
    interpreter->script_depth--;
    report_error(interpreter, error_context(reader_finish(&reader), "%s", path));

    fclose(file);
    return error;
}

void run_file(struct interpreter *interpreter, const char *path)
{
    report_error(interpreter, open_and_run(interpreter, path));
}

// Calls

typedef void call_handler(struct interpreter *interpreter, const void *subject);

// A call may come in the middle of another, whose sinks and result are then put back.
static struct command_result execute(struct interpreter *interpreter, call_handler *run, const void *subject,
                                     struct command_sinks sinks)
{
    struct command_sinks outer_sinks = {.output = interpreter->out, .errors = interpreter->errors};
    struct command_result outer_result = interpreter->result;
    unsigned outer_failures = interpreter->failures;

    interpreter->out = sinks.output;
    interpreter->errors = sinks.errors;
    interpreter->result = (struct command_result){0};
    run(interpreter, subject);
    struct command_result result = interpreter->result;
    result.failed = interpreter->failures != outer_failures;

    interpreter->out = outer_sinks.output;
    interpreter->errors = outer_sinks.errors;
    interpreter->result = outer_result;
    interpreter->failures = outer_failures;
    return result;
}

static void handle_line(struct interpreter *interpreter, const void *line)
{
    if (interpreter->capture_depth > DEEPEST_CAPTURE)
        report_error(interpreter, error_new("Commands that run other commands nest too deeply."));
    else
        run_line(interpreter, line);
}

bool capture_line(struct interpreter *interpreter, const char *line, struct text *output)
{
    struct sink sink = sink_to_text(output);
    interpreter->capture_depth++;
    struct command_result result = execute(interpreter, handle_line, line, (struct command_sinks){&sink, &sink});
    interpreter->capture_depth--;
    return !result.failed;
}

static struct command_result serve_front_end(struct interpreter *interpreter, call_handler *run, const void *subject,
                                             struct command_sinks sinks)
{
    struct logged_sink output = {.inner = sinks.output, .logging = &interpreter->logging};
    struct logged_sink errors = {.inner = sinks.errors, .logging = &interpreter->logging, .is_for_errors = true};
    return execute(interpreter, run, subject,
                   (struct command_sinks){logged_sink_open(&output), logged_sink_open(&errors)});
}

static void handle_typed(struct interpreter *interpreter, const void *text)
{
    // The text may be the repeat line itself, which the command replaces.
    AUTO_FREE char *copy = copy_string(text);
    take_lines(interpreter, &interpreter->typed, copy);
}

struct command_result interpreter_execute(struct interpreter *interpreter, const char *line, struct command_sinks sinks)
{
    return serve_front_end(interpreter, handle_typed, line, sinks);
}

static void handle_file(struct interpreter *interpreter, const void *path)
{
    report_error(interpreter, reader_finish(&interpreter->typed));
    run_file(interpreter, path);
}

struct command_result interpreter_execute_file(struct interpreter *interpreter, const char *path,
                                               struct command_sinks sinks)
{
    return serve_front_end(interpreter, handle_file, path, sinks);
}

bool interpreter_awaits_more(const struct interpreter *interpreter)
{
    return interpreter->typed.depth || interpreter->typed.continued.length;
}

static void handle_end(struct interpreter *interpreter, const void *unused)
{
    report_error(interpreter, reader_finish(&interpreter->typed));
}

struct command_result interpreter_end_input(struct interpreter *interpreter, struct command_sinks sinks)
{
    return serve_front_end(interpreter, handle_end, NULL, sinks);
}

static void handle_stop(struct interpreter *interpreter, const void *stop)
{
    interpreter->script.interruptions = debugger_interruptions(interpreter->debugger);
    note_stop(interpreter, stop);
    run_due_actions(interpreter);
}

struct command_result interpreter_follow_stop(struct interpreter *interpreter, const struct stop *stop,
                                              struct command_sinks sinks)
{
    return serve_front_end(interpreter, handle_stop, stop, sinks);
}

static void explain_dump(struct interpreter *interpreter, const void *unused)
{
    struct stop stop;
    debugger_stop_at_dump_file(interpreter->debugger, &stop);
    print_dump_summary(interpreter->out, debugger_dump(interpreter->debugger));
    print_stop(interpreter, &stop, MOTION_CONTINUE);
}

void interpreter_explain_dump(struct interpreter *interpreter, const struct sink *out)
{
    serve_front_end(interpreter, explain_dump, NULL, (struct command_sinks){out, out});
}

const struct sink *interpreter_output(const struct interpreter *interpreter)
{
    return interpreter->out;
}

bool interpreter_defines(const struct interpreter *interpreter, const char *line)
{
    return find_definition(interpreter, line, command_word_length(line)) != NULL;
}
