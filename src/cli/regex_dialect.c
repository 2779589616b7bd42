// Rewrites the parts of an ECMAScript regular expression that POSIX would read in another way.
#include "cli/regex_dialect.h"

#include <ctype.h>

// Each of these adds one element of the expression, and moves `*at` past it.

// Between brackets, POSIX takes a backslash for itself.
static struct error *add_escape_in_set(const char **at, struct text *result)
{
    char letter = (*at)[1];
    if (letter == 'd')
        text_add(result, "[:digit:]");
    else if (letter == 'w')
        text_add(result, "[:alnum:]_");
    else if (letter == 's')
        text_add(result, "[:space:]");
    else if (ispunct((unsigned char)letter))
        text_format(result, "[.%c.]", letter);
    else
        return error_new("\\%.1s is not supported between brackets", *at + 1);

    *at += 2;
    return NULL;
}

static struct error *add_set(const char **at, struct text *result)
{
    // The first character is the opening bracket, and a class such as [:alpha:] has a closing one of its own.
    do {
        const char *class_end = starts_with(*at, "[:") ? strstr(*at, ":]") : NULL;
        size_t length = class_end ? (size_t)(class_end - *at) + strlen(":]") : 1;
        if (**at == '\\') {
            TRY(add_escape_in_set(at, result));
        } else {
            text_append(result, *at, length);
            *at += length;
        }
    } while (**at && **at != ']');
    return NULL;
}

static struct error *add_escape(const char **at, struct text *result)
{
    char letter = (*at)[1];
    if (!letter || (isalpha((unsigned char)letter) && !strchr("dDwWsSbB", letter)))
        return error_new("\\%.1s is not supported", *at + 1);

    if (letter == 'd')
        text_add(result, "[0-9]");
    else if (letter == 'D')
        text_add(result, "[^0-9]");
    else if (letter == '<' || letter == '>')
        text_append(result, &letter, 1); // The C library would take it for the edge of a word.
    else
        text_append(result, *at, 2);

    *at += 2;
    return NULL;
}

static struct error *add_element(const char **at, struct text *result)
{
    if (**at == '[')
        return add_set(at, result);
    if (**at == '\\')
        return add_escape(at, result);

    if (starts_with(*at, "(?:")) {
        text_add(result, "(");
        *at += strlen("(?:");
        return NULL;
    }
    if (starts_with(*at, "(?"))
        return error_new("looking ahead is not supported; to leave kernels out, use --kernel-name-exclude");

    // A lazy repetition matches the same names as a greedy one.
    bool is_lazy = strchr("*+?}", **at) && (*at)[1] == '?';
    text_append(result, *at, 1);
    *at += is_lazy ? 2 : 1;
    return NULL;
}

struct error *regex_to_posix(const char *expression, struct text *result)
{
    for (const char *at = expression; *at;)
        TRY(error_context(add_element(&at, result), "in the regular expression '%s'", expression));
    return NULL;
}
