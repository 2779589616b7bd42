// `skip` and `info skip`, in gdb's words.
#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/interpreter.h"
#include "commands/state.h"
#include "debugger/frame.h"
#include "debugger/skips.h"

// Adding

static struct error *add_skip(struct interpreter *interpreter, struct skip_rule rule)
{
    TRY(debugger_add_skip(interpreter->debugger, rule));

    const struct sink *out = interpreter->out;
    const char *files = rule.file_is_glob ? "(s)" : "";
    if (rule.function)
        sink_print(out, "Function%s %s ", rule.function_is_regex ? "(s)" : "", rule.function);
    if (rule.file)
        sink_print(out, "%s%s %s ", rule.function ? "in file" : "File", files, rule.file);
    sink_print(out, "will be skipped when stepping.\n");
    return NULL;
}

static struct error *skip_function(struct interpreter *interpreter, const char *name)
{
    if (!*name)
        name = frame_selected(interpreter->debugger).function;
    if (!name)
        return error_new("No default function now.");
    return add_skip(interpreter, (struct skip_rule){.function = name});
}

static struct error *skip_file(struct interpreter *interpreter, const char *argument)
{
    AUTO_ARENA struct arena arena = {0};
    const char *file = frame_selected(interpreter->debugger).position.file;
    if (*argument)
        TRY(take_last_path(argument, &arena, &file));
    if (!file)
        return error_new("No default file now.");
    return add_skip(interpreter, (struct skip_rule){.file = file});
}

// As in gdb, quotes hold a word together, and a backslash keeps the next character as it is.
static const char *take_quoted_word(const char **text, struct arena *arena)
{
    AUTO_TEXT struct text word = {0};
    char quote = 0;
    const char *at = *text;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && at[1] && (at[1] == quote || strchr("\\ ", at[1])))
            text_append(&word, ++at, 1);
        else if (*at == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *at))
            quote = *at;
        else
            text_append(&word, at, 1);
    }

    *text = skip_spaces(at);
    return arena_format(arena, "%s", text_string(&word));
}

static struct error *take_option(const char **text, struct arena *arena, struct skip_rule *rule)
{
    const char *option = take_quoted_word(text, arena);
    bool is_pattern = is_one_of(option, "-gfi|-gfile|-rfu|-rfunction");
    bool is_for_file = is_one_of(option, "-fi|-file|-gfi|-gfile");
    if (*option != '-')
        return error_new("Invalid argument: %s", option);
    if (!is_pattern && !is_for_file && !is_one_of(option, "-fu|-function"))
        return error_new("Invalid skip option: %s", option);
    if (!**text)
        return error_new("Missing value for %s option.", option);

    if (is_for_file) {
        if (rule->file && rule->file_is_glob != is_pattern)
            return error_new("Cannot specify both -file and -gfile.");
        rule->file = take_quoted_word(text, arena);
        rule->file_is_glob = is_pattern;
    } else {
        if (rule->function && rule->function_is_regex != is_pattern)
            return error_new("Cannot specify both -function and -rfunction.");
        rule->function = take_quoted_word(text, arena);
        rule->function_is_regex = is_pattern;
    }
    return NULL;
}

static struct error *skip_with_options(struct interpreter *interpreter, const char *options)
{
    AUTO_ARENA struct arena arena = {0};
    struct skip_rule rule = {0};
    while (*options)
        TRY(take_option(&options, &arena, &rule));
    return add_skip(interpreter, rule);
}

// Choosing by number

typedef VEC(struct skip *) skip_list;

// The text has numbers and ranges, such as "1 3-5". If it is empty, it has every number.
static struct error *list_has_number(const char *text, unsigned number, bool *has_it)
{
    *has_it = !*text;
    while (*text) {
        char *end;
        unsigned long first = strtoul(text, &end, 10);
        unsigned long last = first;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtoul(end + 1, &end, 10);
        if (!isdigit((unsigned char)*text) || (*end && !isspace((unsigned char)*end)))
            return error_new("Arguments must be numbers or ranges, such as 2 or 2-4.");

        if (first <= number && number <= last)
            *has_it = true;
        text = skip_spaces(end);
    }
    return NULL;
}

// The list stays empty on failure.
static struct error *choose_skips(struct interpreter *interpreter, const char *numbers, skip_list *chosen)
{
    size_t count;
    struct skip *const *skips = debugger_skips(interpreter->debugger, &count);
    for (size_t i = 0; i < count; i++) {
        bool is_chosen;
        TRY(list_has_number(numbers, skips[i]->number, &is_chosen));
        if (is_chosen)
            VEC_PUSH(*chosen, skips[i]);
    }
    return NULL;
}

enum skip_change { SKIP_DELETE, SKIP_ENABLE, SKIP_DISABLE };

static struct error *change_skips(struct interpreter *interpreter, const char *numbers, enum skip_change change)
{
    skip_list chosen = {0};
    TRY(choose_skips(interpreter, numbers, &chosen));
    if (!chosen.count && *numbers)
        return error_new("No skiplist entries found with number %s.", numbers);

    VEC_EACH(skip, chosen) {
        if (change == SKIP_DELETE)
            debugger_delete_skip(interpreter->debugger, *skip);
        else
            debugger_enable_skip(interpreter->debugger, *skip, change == SKIP_ENABLE);
    }
    VEC_FREE(chosen);
    return NULL;
}

// A function's name such as `e::f` or `f(int)` is no abbreviation, and neither are "f" and "d", which fit two words.
static bool take_subcommand(const char **text, const char *word)
{
    size_t length = strcspn(*text, " \t");
    bool is_ambiguous = length == 1 && strchr("fd", **text);
    return length == command_word_length(*text) && !is_ambiguous && take_abbreviation(text, word);
}

static struct error *skip(struct interpreter *interpreter, const char *argument, int variant)
{
    if (*argument == '-')
        return skip_with_options(interpreter, argument);
    if (take_subcommand(&argument, "delete"))
        return change_skips(interpreter, argument, SKIP_DELETE);
    if (take_subcommand(&argument, "enable"))
        return change_skips(interpreter, argument, SKIP_ENABLE);
    if (take_subcommand(&argument, "disable"))
        return change_skips(interpreter, argument, SKIP_DISABLE);
    if (take_subcommand(&argument, "file"))
        return skip_file(interpreter, argument);

    take_subcommand(&argument, "function");
    return skip_function(interpreter, argument);
}

static char yes_or_no(bool flag)
{
    return flag ? 'y' : 'n';
}

static struct error *info_skip(struct interpreter *interpreter, const char *argument, int variant)
{
    skip_list chosen = {0};
    TRY(choose_skips(interpreter, argument, &chosen));

    const struct sink *out = interpreter->out;
    if (chosen.count)
        sink_print(out, "Num   Enb Glob File                 RE Function\n");
    else if (*argument)
        sink_print(out, "No skiplist entries found with number %s.\n", argument);
    else
        sink_print(out, "Not skipping any files or functions.\n");

    VEC_EACH(each, chosen) {
        const struct skip_rule *rule = &(*each)->rule;
        sink_print(out, "%-5u %-3c %4c %-20s %2c %s\n", (*each)->number, yes_or_no((*each)->enabled),
                   yes_or_no(rule->file_is_glob), rule->file ? rule->file : "<none>",
                   yes_or_no(rule->function_is_regex), rule->function ? rule->function : "<none>");
    }
    VEC_FREE(chosen);
    return NULL;
}

const struct command skip_commands[] = {
    {"skip", .run = skip, .completion = COMPLETE_PLACE, .gives_way = true, .syntax = "[FUNCTION]",
     .help = "Keep `step` out of a function or a file, and out of all that it calls.\n"
             "  skip [function] [NAME]             The default is the selected frame's.\n"
             "  skip file [NAME]\n"
             "  skip [-fi FILE | -gfi GLOB] [-fu FUNCTION | -rfu REGEX]\n"
             "  skip delete|enable|disable [NUMBERS]"},
    {0},
};

const struct command skip_info_commands[] = {
    {"skip", .run = info_skip, .gives_way = true, .help = "The functions and files that `step` does not enter."},
    {0},
};
