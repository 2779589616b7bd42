// Makes interpreters, and runs lines and files of commands in them.
#include "commands/interpreter.h"

#include <ctype.h>
#include <errno.h>

#include "commands/builtin/tables.h"
#include "commands/files.h"
#include "commands/gdb.h"
#include "commands/state.h"
#include "debugger/session.h"

enum { DEEPEST_SCRIPT = 16, DEEPEST_COMMAND = 64 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

// With nothing after them, these commands of gdb's would wait for input.
static const char interactive_when_bare[] = "python|py|guile|gu";

struct interpreter *interpreter_create(struct debugger *debugger)
{
    struct interpreter *interpreter = NEW(struct interpreter);
    interpreter->debugger = debugger;
    interpreter->examine = (struct examine_state){.letter = 'x', .unit = 'w'};
    VEC_PUSH(interpreter->program_arguments, NULL);
    return interpreter;
}

void interpreter_destroy(struct interpreter *interpreter)
{
    if (!interpreter)
        return;

    VEC_EACH(display, interpreter->displays)
        free(display->text);
    VEC_FREE(interpreter->displays);
    VEC_FREE(interpreter->program_arguments);
    text_release(&interpreter->repeat_line);
    source_cache_release(&interpreter->sources);
    arena_release(&interpreter->arena);
    free(interpreter);
}

void interpreter_set_program_arguments(struct interpreter *interpreter, char *const *arguments)
{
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

void report_error(struct interpreter *interpreter, struct error *error)
{
    if (!error)
        return;

    sink_print(interpreter->errors, "%s\n", error->message);
    interpreter->result.failed = true;
    error_free(error);
}

struct error *check_interrupt(const struct interpreter *interpreter, unsigned before)
{
    if (debugger_interruptions(interpreter->debugger) != before)
        return error_new("Interrupted.");
    return NULL;
}

// Lets gdb try a line whose first word is not a command of ours, and takes over `unknown`, the error that says so.
// If gdb does not know the word either, that error is the one to give, since it may suggest a spelling.
static struct error *offer_to_gdb(struct interpreter *interpreter, const char *line, struct error *unknown)
{
    bool would_wait = word_index(interactive_when_bare, line, strlen(line)) >= 0;
    if (would_wait || !gdb_takes_commands(interpreter))
        return unknown;

    struct error *error = pass_to_gdb(interpreter, "%s", line);
    if (error_is(error, ERROR_UNKNOWN_COMMAND)) {
        error_free(error);
        return unknown;
    }
    error_free(unknown);
    return error;
}

static struct error *dispatch(struct interpreter *interpreter, const char *line)
{
    interpreter->repeat_line.length = 0;
    if (interpreter->command_depth > DEEPEST_COMMAND)
        return error_new("Commands that run other commands nest too deeply.");

    // These two signs stand for commands, and need no space after them.
    AUTO_ARENA struct arena arena = {0};
    if (*line == '!' || *line == '|')
        line = arena_format(&arena, "%s %s", *line == '!' ? "shell" : "pipe", line + 1);

    const struct command *command;
    size_t length = command_word_length(line);
    struct error *error = command_find(command_tables, line, length, &command);
    if (error_is(error, ERROR_UNKNOWN_COMMAND))
        return offer_to_gdb(interpreter, line, error);
    TRY(error);

    if (command->repeats)
        set_repeat_line(interpreter, "%s", line);
    return command_run(interpreter, "", command, skip_spaces(line + length));
}

// Gives a copy without spaces at either end. The caller frees it.
static char *copy_trimmed(const char *text)
{
    text = skip_spaces(text);
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return strndup(text, length);
}

void run_line(struct interpreter *interpreter, const char *line)
{
    // The line may be the repeat line itself, which the command replaces.
    AUTO_FREE char *trimmed = copy_trimmed(line);
    if (!*trimmed || *trimmed == '#')
        return;

    debugger_notice_death(interpreter->debugger);
    interpreter->command_depth++;
    struct error *error = dispatch(interpreter, trimmed);
    interpreter->command_depth--;

    // A stuck gdb is the cause of whatever else has gone wrong, and of whatever has been left out.
    struct error *missed_answer = debugger_take_missed_answer(interpreter->debugger);
    if (missed_answer) {
        error_free(error);
        error = missed_answer;
    }
    report_error(interpreter, error);
    sink_flush(interpreter->out);
}

// A carriage return ends a command too, so one line of a file may hold several.
static void run_line_of_file(struct interpreter *interpreter, char *line)
{
    char *rest = line;
    if (starts_with(rest, byte_order_mark))
        rest += strlen(byte_order_mark);

    while (rest && !interpreter->result.quit)
        run_line(interpreter, strsep(&rest, "\r\n"));
}

static struct error *run_lines(struct interpreter *interpreter, FILE *file, const char *path)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (!interpreter->result.quit) {
        ssize_t length = getline(&line, &capacity, file);
        if (length < 0)
            break;
        if (memchr(line, 0, (size_t)length))
            return error_new("%s is not plain text. If it is UTF-16, save it as UTF-8.", path);
        run_line_of_file(interpreter, line);
    }

    if (ferror(file))
        return error_new("Cannot read %s: %s.", path, strerror(errno));
    return NULL;
}

static struct error *open_and_run(struct interpreter *interpreter, const char *path)
{
    if (interpreter->script_depth >= DEEPEST_SCRIPT)
        return error_new("Cannot read %s: command files nest too deeply.", path);
    FILE *file;
    TRY(file_open(path, "re", &file));

    interpreter->script_depth++;
    struct error *error = run_lines(interpreter, file, path);
    interpreter->script_depth--;

    fclose(file);
    return error;
}

void run_file(struct interpreter *interpreter, const char *path)
{
    report_error(interpreter, open_and_run(interpreter, path));
}

// Serves one call of a front end's. It may come in the middle of another, whose sinks and result are then put back.
static struct command_result execute(struct interpreter *interpreter, void (*run)(struct interpreter *, const char *),
                                     const char *text, struct command_sinks sinks)
{
    struct command_sinks outer_sinks = {.output = interpreter->out, .errors = interpreter->errors};
    struct command_result outer_result = interpreter->result;

    interpreter->out = sinks.output;
    interpreter->errors = sinks.errors;
    interpreter->result = (struct command_result){0};
    run(interpreter, text);
    struct command_result result = interpreter->result;

    interpreter->out = outer_sinks.output;
    interpreter->errors = outer_sinks.errors;
    interpreter->result = outer_result;
    return result;
}

bool capture_line(struct interpreter *interpreter, const char *line, struct text *output)
{
    struct sink sink = sink_to_text(output);
    return !execute(interpreter, run_line, line, (struct command_sinks){.output = &sink, .errors = &sink}).failed;
}

struct command_result interpreter_execute(struct interpreter *interpreter, const char *line, struct command_sinks sinks)
{
    return execute(interpreter, run_line, line, sinks);
}

struct command_result interpreter_execute_file(struct interpreter *interpreter, const char *path,
                                               struct command_sinks sinks)
{
    return execute(interpreter, run_file, path, sinks);
}
