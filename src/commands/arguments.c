// Reads numbers, words, switches and formats off the start of a command's argument.
#include "commands/arguments.h"

#include "commands/interpreter.h"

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
