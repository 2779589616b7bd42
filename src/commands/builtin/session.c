// Commands about the session itself: `source`, `echo`, `help` and `quit`.
#include "base/escapes.h"
#include "commands/arguments.h"
#include "commands/builtin/scripting.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"

enum { NAME_COLUMN_WIDTH = 19 };

static struct error *source(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!*argument)
        return error_new("Name a file of commands.");

    AUTO_ARENA struct arena arena = {0};
    const char *path;
    TRY(take_last_path(argument, &arena, &path));
    run_file(interpreter, path);
    return NULL;
}

static struct error *echo(struct interpreter *interpreter, const char *argument, int variant)
{
    // A backslash at the end only keeps the spaces before it.
    AUTO_TEXT struct text text = {0};
    for (const char *at = argument; *at && !string_equal(at, "\\");) {
        char character = take_character(&at);
        text_append(&text, &character, 1);
    }

    sink_write(interpreter->out, text_string(&text));
    return NULL;
}

static void print_summaries(const struct sink *out, const struct command_table *tables, const char *prefix)
{
    int name_width = NAME_COLUMN_WIDTH - (int)strlen(prefix);
    for (const struct command_table *table = tables; table->commands; table++) {
        if (table->heading)
            sink_print(out, "%s:\n", table->heading);
        for (const struct command *command = table->commands; command->name; command++) {
            sink_print_styled(out, STYLE_FUNCTION, "  %s%-*s", prefix, name_width, command->name);
            sink_print(out, "%.*s\n", (int)strcspn(command->help, "\n"), command->help);
        }
    }
}

static struct error *help(struct interpreter *interpreter, const char *argument, int variant)
{
    const struct sink *out = interpreter->out;
    if (!*argument) {
        print_summaries(out, command_tables, "");
        sink_print(out, "\"help COMMAND\" says more. Any unambiguous start of a command's name will do.\n"
                        "In a host frame, any other command goes to gdb.\n");
        return NULL;
    }

    if (print_users_help(interpreter, argument))
        return NULL;

    const struct command *command;
    TRY(command_find(command_tables, argument, command_word_length(argument), &command));

    sink_print_styled(out, STYLE_FUNCTION, "%s %s\n", command->name, command->syntax);
    sink_print(out, "%s\n", command->help);
    if (command->aliases)
        sink_print(out, "Also: %s\n", command->aliases);
    if (command->completion == COMPLETE_INFO)
        print_summaries(out, info_tables, "info ");
    return NULL;
}

static struct error *quit(struct interpreter *interpreter, const char *argument, int variant)
{
    unsigned long status;
    TRY(evaluate_count_argument(interpreter, argument, 0, &status));

    interpreter->result.quit = true;
    interpreter->result.exit_status = (uint8_t)status;
    return NULL;
}

const struct command session_commands[] = {
    {"source", .run = source, .syntax = "FILE", .help = "Run the commands in a file."},
    {"echo", .run = echo, .syntax = "TEXT", .help = "Print text. \\n is a new line."},
    {"help", "h", .run = help, .completion = COMPLETE_COMMAND, .syntax = "[COMMAND]",
     .help = "List the commands, or explain one."},
    {"quit", "q|exit", .run = quit, .syntax = "[STATUS]", .help = "End the program and leave."},
    {0},
};
