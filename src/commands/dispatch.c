// Runs statements: finds the command that each names, and runs it between its hooks.
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/gdb.h"
#include "commands/state.h"
#include "commands/unsupported.h"
#include "debugger/motion/travel.h"
#include "debugger/session.h"
#include "debugger/windows.h"

// It leaves room for a block within each of the most calls that there can be, and is well within the stack.
enum { DEEPEST_COMMAND = 2 * DEEPEST_CALL + DEEPEST_BLOCK };

// Lets gdb try a line whose first word is not a command of ours, and takes over `unknown`, the error that says so.
// If gdb does not know the word either, that error is the one to give, since it may suggest a spelling.
static struct error *offer_to_gdb(struct interpreter *interpreter, const char *line, struct error *unknown)
{
    if (gdb_takes_commands(interpreter) && !debugger_is_for_windows(interpreter->debugger)) {
        struct error *error = pass_to_gdb(interpreter, "%s", line);
        bool is_unknown = error_is(error, ERROR_UNKNOWN_COMMAND);
        error_free(is_unknown ? error : unknown);
        return is_unknown ? unknown : error;
    }

    // Many init files have this line. It has nothing to do here, where no script is loaded unasked.
    bool is_needless = take_word(&line, "add-auto-load-safe-path");
    struct error *refusal = is_needless ? NULL : refuse_host_only(line, command_word_length(line));
    if (!is_needless && !refusal)
        return unknown;
    error_free(unknown);
    return refusal ? as_windows_refusal(interpreter, refusal) : NULL;
}

static struct error *refuse_block(struct statement statement)
{
    int length = (int)command_word_length(statement.line);
    if (!statement.body)
        return error_new("`%.*s` needs lines that finish with `end`, so it cannot be run by another command.", length,
                         statement.line);
    return error_new("The `%.*s` block is not supported, so its lines up to `end` were not run.", length,
                     statement.line);
}

static struct error *run_builtin(struct interpreter *interpreter, const struct command *command,
                                 struct statement statement, struct arena *arena)
{
    if (command->body != BODY_NONE && !statement.body)
        return refuse_block(statement);
    if (command->repeats)
        set_repeat_line(interpreter, "%s", statement.line);

    const char *argument = skip_spaces(statement.line + command_word_length(statement.line));
    if (command->evaluates)
        TRY(change_variables_in_argument(interpreter, &argument, arena));
    if (command->takes_numbers)
        TRY(replace_variables_by_numbers(interpreter, &argument, arena));
    interpreter->body = statement.body;
    return command_run(interpreter, "", command, argument);
}

static struct error *run_users(struct interpreter *interpreter, const struct definition *definition, const char *line)
{
    if (!interpreter->script.call_depth)
        interpreter->refuses_repeat = false;
    TRY(call_definition(interpreter, definition, skip_spaces(line + command_word_length(line))));

    if (!interpreter->refuses_repeat)
        set_repeat_line(interpreter, "%s", line);
    return NULL;
}

// One of the two results is null. The user's command wins by its whole name, and a built-in one by its start.
static struct error *find_either(const struct interpreter *interpreter, const char *line,
                                 const struct command **command, const struct definition **definition)
{
    size_t length = command_word_length(line);
    *command = NULL;
    *definition = find_definition(interpreter, line, length);
    if (*definition && (*definition)->body)
        return NULL;

    *definition = NULL;
    struct error *error = command_find(command_tables, line, length, command);
    if (error_is(error, ERROR_UNKNOWN_COMMAND))
        *definition = find_abbreviated_definition(interpreter, line, length);
    if (!*definition)
        return error;
    error_free(error);
    *command = NULL;
    return NULL;
}

static struct error *dispatch(struct interpreter *interpreter, struct statement statement, struct arena *arena)
{
    interpreter->repeat_line.length = 0;
    if (interpreter->command_depth > DEEPEST_COMMAND)
        return error_new("Commands that run other commands nest too deeply.");

    // These two signs stand for commands, and need no space after them.
    const char *line = expand_alias(interpreter, statement.line, arena);
    if (*line == '!' || *line == '|')
        line = arena_format(arena, "%s %s", *line == '!' ? "shell" : "pipe", line + 1);
    statement.line = line;

    const struct command *command;
    const struct definition *definition;
    struct error *error = find_either(interpreter, line, &command, &definition);
    if (error && unsupported_body_kind(line) != BODY_NONE) {
        error_free(error);
        return refuse_block(statement);
    }
    if (error_is(error, ERROR_UNKNOWN_COMMAND))
        return offer_to_gdb(interpreter, line, error);
    TRY(error);

    const char *name = definition ? definition->name : command->name;
    unsigned failures = interpreter->failures;
    if (!run_hook(interpreter, "hook-", name))
        return NULL;
    TRY(definition ? run_users(interpreter, definition, line) : run_builtin(interpreter, command, statement, arena));
    if (interpreter->failures == failures)
        run_hook(interpreter, "hookpost-", name);
    return NULL;
}

static void run_alone(struct interpreter *interpreter, struct statement statement, struct arena *arena)
{
    if (interpreter->traces_commands)
        sink_print(interpreter->out, "+%s\n", statement.line);

    debugger_notice_death(interpreter->debugger);
    interpreter->command_depth++;
    struct error *error = dispatch(interpreter, statement, arena);
    interpreter->command_depth--;
    error = debugger_explain_unrecorded(interpreter->debugger, error);

    // A stuck gdb is the cause of whatever else has gone wrong, and of whatever has been left out.
    struct error *missed_answer = debugger_take_missed_answer(interpreter->debugger);
    if (missed_answer) {
        error_free(error);
        error = missed_answer;
    }
    report_error(interpreter, error);
    sink_flush(interpreter->out);
}

void run_line(struct interpreter *interpreter, const char *line)
{
    AUTO_ARENA struct arena arena = {0};
    line = trim_spaces(line, &arena);
    if (*line && *line != '#')
        run_alone(interpreter, (struct statement){.line = line}, &arena);
}

void run_statement(struct interpreter *interpreter, struct statement statement)
{
    AUTO_ARENA struct arena arena = {0};

    // A block's first line gets its arguments now, and each line of its body when that is run.
    struct error *error = substitute_arguments(interpreter, statement.line, &arena, &statement.line);
    if (error)
        report_error(interpreter, error);
    else
        run_alone(interpreter, statement, &arena);
    run_due_actions(interpreter);
}

bool run_statements(struct interpreter *interpreter, struct statement_list list)
{
    // An empty line repeats what the user typed, and not what that has run.
    struct text repeat_line = interpreter->repeat_line;
    interpreter->repeat_line = (struct text){0};

    unsigned failures = interpreter->failures;
    bool goes_on = !interpreter->result.quit;
    for (size_t i = 0; i < list.count && goes_on; i++) {
        run_statement(interpreter, list.items[i]);
        goes_on = interpreter->failures == failures && !interpreter->result.quit && interpreter->jump == JUMP_NONE;
    }

    text_release(&interpreter->repeat_line);
    interpreter->repeat_line = repeat_line;
    return goes_on;
}
