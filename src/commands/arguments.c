// Reads numbers, words, switches and formats off the start of a command's argument.
#include "commands/arguments.h"

#include <ctype.h>

#include "commands/state.h"
#include "debugger/convenience.h"
#include "eval/convenience.h"
#include "eval/expression.h"

struct error *parse_count_argument(const char *text, unsigned long fallback, unsigned long *count)
{
    *count = fallback;
    if (!*text)
        return NULL;
    if (!is_all_digits(text))
        return error_new("\"%s\" is not a number.", text);

    *count = strtoul(text, NULL, 10);
    return NULL;
}

struct error *evaluate_count_argument(struct interpreter *interpreter, const char *text, unsigned long fallback,
                                      unsigned long *count)
{
    if (!strchr(text, '$'))
        return parse_count_argument(text, fallback, count);

    int64_t number = 0;
    TRY(debugger_integer(interpreter->debugger, text, &number));
    if (number < 0)
        return error_new("%s is negative.", text);
    *count = (unsigned long)number;
    return NULL;
}

struct error *parse_switch_argument(const char *text, bool *is_on)
{
    if (!*text || is_one_of(text, "on|1|y|yes|enable"))
        *is_on = true;
    else if (is_one_of(text, "off|of|0|n|no|disable"))
        *is_on = false;
    else
        return error_new("Write \"on\" or \"off\".");
    return NULL;
}

const char *trim_spaces(const char *text, struct arena *arena)
{
    text = skip_spaces(text);
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_string(arena, text, length);
}

bool is_all_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

bool is_one_of(const char *text, const char *words)
{
    return word_index(words, text, strlen(text)) >= 0;
}

static bool take_if_listed(const char **text, size_t length, const char *words)
{
    if (word_index(words, *text, length) < 0)
        return false;
    *text = skip_spaces(*text + length);
    return true;
}

bool take_word(const char **text, const char *word)
{
    return take_if_listed(text, command_word_length(*text), word);
}

bool take_switch(const char **text, const char *switches)
{
    return take_if_listed(text, strcspn(*text, " "), switches);
}

bool take_abbreviation(const char **text, const char *word)
{
    size_t length = command_word_length(*text);
    if (!length || strncmp(*text, word, length) != 0)
        return false;
    *text = skip_spaces(*text + length);
    return true;
}

size_t quoted_word_length(const char *text, const char *enders)
{
    char quote = 0;
    size_t length = 0;
    for (; text[length] && (quote || !strchr(enders, text[length])); length++) {
        char character = text[length];
        if (character == '\\' && quote != '\'' && text[length + 1])
            length++;
        else if (character == quote)
            quote = 0;
        else if (!quote && (character == '"' || character == '\''))
            quote = character;
    }
    return length;
}

const char *take_until(const char **text, const char *enders, struct arena *arena)
{
    size_t length = length_outside_brackets(*text, enders);
    const char *taken = arena_string(arena, *text, length);
    *text = skip_spaces(*text + length + ((*text)[length] != 0));
    return taken;
}

struct error *take_path(const char **text, struct arena *arena, const char **path)
{
    if (!**text)
        return error_new("Name a file.");

    const char *start = *text;
    const char *closing = strchr("'\"", *start) ? strchr(start + 1, *start) : NULL;
    if (closing) {
        *path = arena_string(arena, start + 1, (size_t)(closing - start - 1));
        *text = skip_spaces(closing + 1);
    } else {
        size_t length = strcspn(start, " \t");
        *path = arena_string(arena, start, length);
        *text = skip_spaces(start + length);
    }

    const char *home = getenv("HOME");
    if (home && starts_with(*path, "~/"))
        *path = arena_format(arena, "%s%s", home, *path + 1);
    return NULL;
}

struct error *take_last_path(const char *text, struct arena *arena, const char **path)
{
    const char *first_gap = text + strcspn(text, " \t");
    bool is_quoted = *text == '"' || *text == '\'';
    TRY(take_path(&text, arena, path));
    if (!is_quoted)
        *path = arena_format(arena, "%s%s", *path, first_gap);
    return NULL;
}

struct error *take_format_letter(const char **text, char *letter)
{
    const char *at = *text;
    *letter = 0;
    if (at[0] == '/') {
        bool is_one_letter = at[1] && (!at[2] || at[2] == ' ');
        if (!is_one_letter)
            return error_new("Write one format letter after the slash, as in print/x.");
        *letter = at[1];
        at += 2;
    }

    *text = skip_spaces(at);
    return NULL;
}

struct error *change_variables_in_argument(struct interpreter *interpreter, const char **argument, struct arena *arena)
{
    int format_length = **argument == '/' ? (int)strcspn(*argument, " \t") : 0;
    const char *expressions = NULL;
    TRY(debugger_change_variables(interpreter->debugger, *argument + format_length, arena, &expressions));
    if (expressions != *argument + format_length)
        *argument = trim_spaces(arena_format(arena, "%.*s %s", format_length, *argument, expressions), arena);
    return NULL;
}

struct error *replace_variables_by_numbers(struct interpreter *interpreter, const char **argument, struct arena *arena)
{
    const char *rest = *argument;
    if (take_abbreviation(&rest, "apply"))
        return NULL;

    AUTO_TEXT struct text replaced = {0};
    for (const char *at = convenience_next(rest); at; at = convenience_next(rest)) {
        size_t length = convenience_name_length(at);
        int64_t number = 0;
        TRY(debugger_integer(interpreter->debugger, arena_string(arena, at, length), &number));
        text_format(&replaced, "%.*s%ld", (int)(at - rest), rest, number);
        rest = at + length;
    }

    *argument = arena_format(arena, "%s%s", text_string(&replaced), rest);
    return NULL;
}
