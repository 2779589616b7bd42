// Splits the strings of a launch configuration into words and redirections.
#include "dap/words.h"

#include <ctype.h>
#include <wordexp.h>

static struct error *split_words(const char *key, const char *text, struct arena *arena, word_list *words)
{
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD) != 0)
        return error_new("Cannot split \"%s\". Quotes, variables, wildcards and a final <FILE or >FILE work; for "
                         "anything else, give a list of strings.",
                         key);

    for (size_t i = 0; i < split.we_wordc; i++)
        VEC_PUSH(*words, arena_format(arena, "%s", split.we_wordv[i]));
    wordfree(&split);
    return NULL;
}

struct error *read_words(json_t *configuration, const char *key, struct arena *arena, word_list *words)
{
    const char *text = json_word(configuration, key);
    if (text)
        return split_words(key, text, arena, words);

    JSON_EACH(word, json_object_get(configuration, key)) {
        if (!json_is_string(word))
            return error_new("\"%s\" must hold only strings.", key);
        VEC_PUSH(*words, arena_format(arena, "%s", json_string_value(word)));
    }
    return NULL;
}

// Gives the first '<' or '>' that is neither quoted nor escaped, or else the end of the text.
static const char *find_redirection(const char *text)
{
    char open_quote = '\0';
    const char *at = text;
    for (; *at; at++) {
        if (!open_quote && (*at == '<' || *at == '>'))
            break;

        bool escapes_next = *at == '\\' && open_quote != '\'' && at[1];
        if (escapes_next)
            at++;
        else if (*at == open_quote)
            open_quote = '\0';
        else if (!open_quote && (*at == '\'' || *at == '"'))
            open_quote = *at;
    }
    return at;
}

// Whether a piece of text ends with a lone digit, as the piece before the sign of "2>log" does.
static bool ends_with_descriptor(const char *text, size_t length)
{
    if (!length || !isdigit((unsigned char)text[length - 1]))
        return false;
    return length == 1 || text[length - 2] == ' ';
}

// Appends the words up to the next redirection, and moves `text` on to it.
static struct error *read_until_redirection(const char **text, struct arena *arena, word_list *words)
{
    const char *start = *text;
    const char *sign = find_redirection(start);
    size_t length = (size_t)(sign - start);
    if (*sign && ends_with_descriptor(start, length))
        return error_new("\"args\" can redirect only with <FILE, >FILE and >>FILE.");

    *text = sign;
    return split_words("args", arena_string(arena, start, length), arena, words);
}

struct error *read_program_arguments(json_t *configuration, struct arena *arena, word_list *words,
                                     struct redirections *redirections)
{
    const char *text = json_word(configuration, "args");
    if (!text)
        return read_words(configuration, "args", arena, words);

    TRY(read_until_redirection(&text, arena, words));
    while (*text) {
        char **file = *text == '<' ? &redirections->input : &redirections->output;
        if (starts_with(text, ">>")) {
            redirections->appends = true;
            text++;
        }
        text++;

        // The first word after the sign is the file. Any others are arguments again.
        size_t first = words->count;
        TRY(read_until_redirection(&text, arena, words));
        if (words->count == first)
            return error_new("A redirection in \"args\" names no file.");
        *file = words->items[first];
        VEC_REMOVE(*words, first);
    }
    return NULL;
}
