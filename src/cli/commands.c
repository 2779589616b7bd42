// Finds and runs commands, and holds those about the session itself.
#include <ctype.h>
#include <errno.h>

#include "cli/cli.h"

enum { DEEPEST_SCRIPT = 16 };

const struct command *const command_tables[] = {breakpoint_commands, motion_commands, time_commands,    value_commands,
                                                inspection_commands, thread_commands, session_commands, NULL};
static const char *const table_titles[] = {"Breakpoints",     "Running", "Going back", "Values",
                                           "Frames and code", "Threads", "The session"};

// Those of gdb's that would take the program away from warpstep, or wait for more lines.
static const char unsupported[] =
    "commands|attach|detach|define|document|if|while|file|target|starti|inferior|record|"
    "checkpoint|restart|python-interactive|pi|guile-repl|gr|tui|layout|edit|actions|compile";

static bool is_unsupported(const char *word, size_t length)
{
    return word_index(unsupported, word, length) >= 0;
}

struct error *command_find(const struct command *const *tables, const char *word, size_t length,
                           const struct command **result)
{
    AUTO_TEXT struct text matches = {0};
    AUTO_FREE char *typed = strndup(word, length);
    struct suggestion suggestion = {typed};
    size_t count = 0;
    for (; *tables; tables++) {
        for (const struct command *command = *tables; command->name; command++) {
            if (string_equal(command->name, typed) || word_index(command->aliases, word, length) >= 0) {
                *result = command;
                return NULL;
            }
            suggestion_consider(&suggestion, command->name);
            if (starts_with(command->name, typed)) {
                text_format(&matches, "%s%s", count++ ? ", " : "", command->name);
                *result = command;
            }
        }
    }
    if (is_unsupported(word, length))
        return error_new("The command \"%s\" is not supported in this version.", typed);
    if (count)
        return count == 1 ? NULL : error_new("Ambiguous command \"%s\": %s.", typed, matches.bytes);
    if (suggestion.best)
        return error_new("Undefined command: \"%s\". Did you mean \"%s\"?", typed, suggestion.best);
    return error_new("Undefined command: \"%s\". Try \"help\".", typed);
}

size_t command_word_length(const char *line)
{
    size_t length = 0;
    while (isalnum((unsigned char)line[length]) || line[length] == '-' || line[length] == '_')
        length++;
    return length ? length : strcspn(line, " \t");
}

void cli_report(struct cli *cli, struct error *error)
{
    if (error)
        say(stderr, STYLE_PLAIN, "%s\n", error->message);
    cli->failed |= error != NULL;
    error_free(error);
}

void cli_execute(struct cli *cli, const char *text)
{
    AUTO_FREE char *line = copy_string(skip_spaces(text));
    for (size_t end = strlen(line); end && isspace((unsigned char)line[end - 1]); end--)
        line[end - 1] = 0;
    if (!*line || *line == '#')
        return;
    debugger_notice_death(cli->debugger);
    const struct command *command = NULL;
    size_t length = command_word_length(line);
    struct error *error = command_find(command_tables, line, length, &command);
    cli->repeatable.length = 0;
    if (error && debugger_host_frame(cli->debugger) && starts_with(error->message, "Undefined") &&
        (line[length] || word_index("python|py|shell|guile|gu|!", line, length) < 0)) {
        struct error *refusal = pass_to_gdb(cli, "%s", line);
        bool is_unknown = refusal && starts_with(refusal->message, "Undefined command");
        error_free(is_unknown ? refusal : error);
        cli_report(cli, is_unknown ? error : refusal);
        fflush(stdout);
        return;
    }
    if (!error && command->repeats)
        text_add(&cli->repeatable, line);
    cli_report(cli, error ? error : command->run(cli, skip_spaces(line + length), command->which));
    fflush(stdout);
}

void cli_execute_file(struct cli *cli, const char *path)
{
    FILE *file = cli->script_depth < DEEPEST_SCRIPT ? fopen(path, "re") : NULL;
    if (!file) {
        cli_report(cli,
                   error_new("Cannot read %s: %s.", path,
                             cli->script_depth < DEEPEST_SCRIPT ? strerror(errno) : "command files nest too deeply"));
        return;
    }
    AUTO_FREE char *line = NULL;
    cli->script_depth++;
    ssize_t length;
    for (size_t capacity = 0; !cli->quitting && (length = getline(&line, &capacity, file)) >= 0;) {
        if (memchr(line, 0, (size_t)length)) {
            cli_report(cli, error_new("%s is not plain text. If it is UTF-16, save it as UTF-8.", path));
            break;
        }
        char *rest = line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0);
        for (char *part; !cli->quitting && (part = strsep(&rest, "\r\n"));)
            cli_execute(cli, part);
    }
    if (ferror(file))
        cli_report(cli, error_new("Cannot read %s: %s.", path, strerror(errno)));
    cli->script_depth--;
    fclose(file);
}

struct error *parse_argument_count(const char *text, unsigned long fallback, unsigned long *count)
{
    char *end;
    *count = *text ? strtoul(text, &end, 10) : fallback;
    return !*text || (isdigit((unsigned char)*text) && !*end) ? NULL : error_new("\"%s\" is not a number.", text);
}

static void print_summaries(const struct command *table, const char *prefix)
{
    for (const struct command *command = table; command->name; command++) {
        say(stdout, STYLE_FUNCTION, "  %s%-*s", prefix, 19 - (int)strlen(prefix), command->name);
        printf("%.*s\n", (int)strcspn(command->help, "\n"), command->help);
    }
}

static struct error *help(struct cli *cli, const char *argument, int which)
{
    const struct command *command = NULL;
    if (!*argument) {
        for (size_t i = 0; command_tables[i]; i++) {
            printf("%s:\n", table_titles[i]);
            print_summaries(command_tables[i], "");
        }
        puts("\"help COMMAND\" says more. Any unambiguous start of a command's name will do.\n"
             "In a host frame, any other command goes to gdb.");
        return NULL;
    }
    TRY(command_find(command_tables, argument, command_word_length(argument), &command));
    say(stdout, STYLE_FUNCTION, "%s %s\n", command->name, command->syntax);
    printf("%s\n", command->help);
    if (*command->aliases)
        printf("Also: %s\n", command->aliases);
    if (command->completion == COMPLETE_INFO)
        print_summaries(info_commands, "info ");
    return NULL;
}

static struct error *quit(struct cli *cli, const char *argument, int which)
{
    unsigned long status;
    TRY(parse_argument_count(argument, 0, &status));
    cli->exit_status = (int)(status & 0xff);
    cli->quitting = true;
    return NULL;
}

static struct error *source(struct cli *cli, const char *argument, int which)
{
    if (!*argument)
        return error_new("Name a file of commands.");
    cli_execute_file(cli, argument);
    return NULL;
}

static struct error *echo(struct cli *cli, const char *argument, int which)
{
    for (const char *at = argument; *at; at++)
        putchar(*at != '\\' || !at[1] ? *at : *++at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
    return NULL;
}

const struct command session_commands[] = {
    {"set", "", change_setting, 0, COMPLETE_EXPRESSION, .syntax = "SETTING VALUE",
     .help = "Change a variable or a setting.\n"
             "  set var X = VALUE                  In the thread in focus. It starts a new history.\n"
             "  set args ARGUMENTS                 For the next run.\n"
             "  set history-budget SIZE            The memory kept for going back, such as 512M.\n"
             "  set check KIND|all on|off          `info findings` lists the kinds.\n"
             "  set cuda break_on_launch application|none\n"
             "  set cuda api_failures ignore|warn|stop"},
    {"source", "", source, .syntax = "FILE", .help = "Run the commands in a file."},
    {"echo", "", echo, .syntax = "TEXT", .help = "Print text. \\n is a new line."},
    {"help", "h", help, 0, COMPLETE_COMMAND, .syntax = "[COMMAND]", .help = "List the commands, or explain one."},
    {"quit", "q|exit", quit, .syntax = "[STATUS]", .help = "End the program and leave."},
    {0},
};
