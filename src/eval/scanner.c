// The tokens of an expression.
#include "eval/scanner.h"

#include <ctype.h>

// Bytes beyond ASCII are parts of UTF-8 names.
bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

bool accept_token(struct expression_parser *parser, const char *token)
{
    size_t length = strlen(token);
    if (!starts_with(parser->at, token))
        return false;
    if (is_word_character(token[length - 1]) && is_word_character(parser->at[length]))
        return false;

    parser->at = skip_spaces(parser->at + length);
    return true;
}

struct error *expect_token(struct expression_parser *parser, const char *token)
{
    return accept_token(parser, token) ? NULL : syntax_error(parser);
}

struct error *syntax_error(const struct expression_parser *parser)
{
    const char *at = parser->at;
    if (!*at)
        return error_new("The expression ends too soon.");

    bool is_assignment = at[0] == '=' || (strchr("+-*/|&^%", at[0]) && at[1] == '=');
    if (is_assignment)
        return error_new("An assignment cannot be part of an expression. To compare, write ==.");
    return error_new("A syntax error in the expression, near `%s'.", at);
}

const char *take_text(struct expression_parser *parser, size_t length)
{
    const char *text = arena_string(parser->builder.arena, parser->at, length);
    parser->at = skip_spaces(parser->at + length);
    return text;
}

const char *take_name(struct expression_parser *parser)
{
    const char *start = parser->at;
    if (isdigit((unsigned char)*start))
        return "";

    const char *end = start;
    while (is_word_character(*end) || starts_with(end, "::"))
        end += *end == ':' ? 2 : 1;

    // One member of a parameter pack is named as in rest#1.
    if (end > start && *end == '#')
        end += 1 + strspn(end + 1, "0123456789");
    return take_text(parser, (size_t)(end - start));
}

size_t template_arguments_length(const struct expression_parser *parser)
{
    const char *text = parser->at;
    if (*text != '<')
        return 0;

    // Within parentheses, < and > are operators.
    size_t length = 1;
    unsigned parentheses = 0;
    for (unsigned depth = 1; depth > 0 && text[length]; length++) {
        if (text[length] == '(')
            parentheses++;
        else if (text[length] == ')' && parentheses > 0)
            parentheses--;
        else if (text[length] == '<' && parentheses == 0)
            depth++;
        else if (text[length] == '>' && parentheses == 0)
            depth--;
    }
    return length;
}
