// Measures and classifies tokens.
#include "debugger/host/tokens.h"

#include <ctype.h>

#include "base/text.h"

bool is_name_start(char c)
{
    return isalpha((unsigned char)c) || c == '_' || c == '$';
}

// Starts at a '<'. Gives zero if that is a comparison.
static size_t template_arguments_length(const char *start)
{
    size_t depth = 0;
    for (const char *at = start; isalnum((unsigned char)*at) || (*at && strchr("<>_:,*& ", *at)); at++) {
        if (starts_with(at, "&&"))
            return 0;
        if (*at == '<')
            depth++;
        if (*at != '>')
            continue;

        depth--;
        if (!depth)
            return at[1] == '(' || starts_with(at + 1, "::") ? (size_t)(at + 1 - start) : 0;
    }
    return 0;
}

// As in 1e-3.
static bool is_exponent_sign(const char *number, const char *at)
{
    bool is_hexadecimal = starts_with(number, "0x") || starts_with(number, "0X");
    return (*at == '+' || *at == '-') && tolower((unsigned char)at[-1]) == (is_hexadecimal ? 'p' : 'e');
}

size_t word_length(const char *word)
{
    bool is_number = isdigit((unsigned char)word[word[0] == '.']);
    const char *at = word;
    for (;;) {
        bool is_in_number = is_number && (*at == '.' || is_exponent_sign(word, at));
        bool may_have_arguments = *at == '<' && at > word && !is_number;
        if (starts_with(at, "::"))
            at += 2;
        else if (is_name_start(*at) || isdigit((unsigned char)*at) || is_in_number)
            at++;
        else if (may_have_arguments && template_arguments_length(at))
            at += template_arguments_length(at);
        else
            return (size_t)(at - word);
    }
}

static size_t literal_length(const char *start)
{
    const char *at = start + 1;
    while (*at && *at != *start)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return (size_t)(at - start) + (*at != 0);
}

size_t other_token_length(const char *at)
{
    if (*at == '"' || *at == '\'')
        return literal_length(at);
    if (at[1] && word_index("&&|==|!=|<=|>=|<<|>>|->", at, 2) >= 0)
        return 2;
    return starts_with(at, "||") ? 2 : 1;
}

bool is_history_reference(const char *word)
{
    return word[0] == '$' && (word[1] == '$' || !word[1 + strspn(word + 1, "0123456789")]);
}

bool is_increment(const char *at)
{
    return starts_with(at, "++") || starts_with(at, "--");
}

bool is_plain_text(const char *text, const char *punctuation)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_of_name = isalnum(*at) || *at == '_' || !isascii(*at);
        if (!is_of_name && !strchr(punctuation, *at))
            return false;
    }
    return true;
}

size_t assignment_length(const char *at)
{
    size_t sign_length = 0;
    if (starts_with(at, "<<") || starts_with(at, ">>"))
        sign_length = 2;
    else if (*at && strchr("+-*/%&|^", *at))
        sign_length = 1;
    return at[sign_length] == '=' && at[sign_length + 1] != '=' ? sign_length + 1 : 0;
}

// Starts at a '(', and tells whether only names lie between it and a ')' that an operand follows.
static bool is_cast_to_name(const char *at)
{
    at = skip_spaces(at + 1);
    if (!is_name_start(*at))
        return false;
    while (word_length(at))
        at = skip_spaces(at + word_length(at));

    const char *next = *at == ')' ? skip_spaces(at + 1) : "";
    return is_name_start(*next) || *next == '(' || *next == '*';
}

bool expression_converts_silently(const char *text)
{
    for (const char *at = text; *at; at += word_length(at) ? word_length(at) : other_token_length(at)) {
        if (*at == '?' || starts_with(at, "static_cast") || (*at == '(' && is_cast_to_name(at)))
            return true;
        if (word_index("float|double|int|long|short|unsigned|bool", at, word_length(at)) >= 0 &&
            at[word_length(at)] == '(')
            return true;
    }
    return false;
}

bool expression_assigns(const char *text)
{
    for (const char *at = text; *at; at += other_token_length(at))
        if (is_increment(at) || (at[0] == '=' && at[1] != '='))
            return true;
    return false;
}
