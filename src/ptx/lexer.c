// Splits PTX text into tokens.
#include "ptx/lexer.h"

#include <ctype.h>

enum { LONGEST_QUOTED_TOKEN = 80 };

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool ptx_is_name_character(char c)
{
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '$';
}

// Skips white space and comments.
static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end) {
        if ((unsigned char)*at <= ' ') {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            at = close ? close + 2 : end;
        } else {
            break;
        }
    }
    return MIN(at, end);
}

static const char *word_end(const char *at)
{
    at++;
    for (;;) {
        if (ptx_is_name_character(at[0]) || (at[0] == '.' && ptx_is_name_character(at[1])))
            at++;
        else if (at[0] == ':' && at[1] == ':')
            at += 2;
        else
            return at;
    }
}

static const char *directive_end(const char *at)
{
    at++;
    while (ptx_is_name_character(*at))
        at++;
    return at;
}

static bool is_exponent_sign(const char *at)
{
    return (*at == '+' || *at == '-') && (at[-1] == 'e' || at[-1] == 'E');
}

static const char *number_end(const char *start)
{
    bool has_prefix = start[0] == '0' && start[1] && strchr("xXfFdDbB", start[1]);
    const char *at = start + 1;
    while (ptx_is_name_character(*at) || *at == '.' || (!has_prefix && is_exponent_sign(at)))
        at++;
    return at;
}

// A string that is not closed ends with its line.
static const char *string_end(const char *at)
{
    at++;
    while (*at && *at != '"' && *at != '\n') {
        bool is_escape = at[0] == '\\' && at[1];
        at += is_escape ? 2 : 1;
    }
    return *at == '"' ? at + 1 : at;
}

static bool is_double_operator(const char *at)
{
    return (at[1] == '=' && strchr("<>=!", at[0])) || (at[0] == at[1] && strchr("<>&|", at[0]));
}

static struct ptx_token token_of(enum ptx_token_kind kind, const char *start, const char *end)
{
    return (struct ptx_token){kind, start, (uint32_t)(end - start)};
}

static struct ptx_token scan_token(const char *start)
{
    if (isdigit((unsigned char)*start) || (start[0] == '.' && isdigit((unsigned char)start[1])))
        return token_of(TOKEN_NUMBER, start, number_end(start));
    if (ptx_is_name_character(*start) || (start[0] == '%' && ptx_is_name_character(start[1])))
        return token_of(TOKEN_WORD, start, word_end(start));
    if (*start == '.')
        return token_of(TOKEN_DIRECTIVE, start, directive_end(start));
    if (*start == '"')
        return token_of(TOKEN_STRING, start, string_end(start));
    return token_of(TOKEN_PUNCTUATION, start, start + (is_double_operator(start) ? 2 : 1));
}

void parser_advance(struct ptx_parser *parser)
{
    const char *start = skip_blanks(parser->next, parser->end);
    parser->token = start == parser->end ? token_of(TOKEN_END, start, start) : scan_token(start);
    parser->next = start + parser->token.length;
}

void parser_start(struct ptx_parser *parser, struct ptx_module *module, struct ptx_span span)
{
    *parser = (struct ptx_parser){
        .module = module, .arena = &module->arena, .next = module->text + span.begin, .end = module->text + span.end};
    parser_advance(parser);
}

void parser_skip_line(struct ptx_parser *parser)
{
    parser->next = strchrnul(parser->token.text, '\n');
    parser_advance(parser);
}

bool parser_at(const struct ptx_parser *parser, const char *text)
{
    const struct ptx_token *token = &parser->token;
    return token->text[0] == text[0] && strlen(text) == token->length && !memcmp(token->text, text, token->length);
}

bool parser_accept(struct ptx_parser *parser, const char *text)
{
    if (!parser_at(parser, text))
        return false;
    parser_advance(parser);
    return true;
}

uint32_t parser_address(const struct ptx_parser *parser)
{
    return (uint32_t)(parser->token.text - parser->module->text);
}

struct error *parser_error(const struct ptx_parser *parser, const char *wanted)
{
    uint32_t line = ptx_text_line(parser->module, parser_address(parser));
    if (parser->token.kind == TOKEN_END)
        return error_new("PTX line %u: expected %s, but the text ends", line, wanted);
    return error_new("PTX line %u: expected %s, found '%.*s'", line, wanted,
                     (int)MIN(parser->token.length, LONGEST_QUOTED_TOKEN), parser->token.text);
}

struct error *parser_expect(struct ptx_parser *parser, const char *text)
{
    return parser_accept(parser, text) ? NULL : parser_error(parser, text);
}

struct error *parser_skip_past(struct ptx_parser *parser, const char *text)
{
    while (parser->token.kind != TOKEN_END && !parser_at(parser, text))
        parser_advance(parser);
    return parser_expect(parser, text);
}

struct error *parser_name(struct ptx_parser *parser, const char **name)
{
    if (parser->token.kind != TOKEN_WORD)
        return parser_error(parser, "a name");
    *name = arena_string(parser->arena, parser->token.text, parser->token.length);
    parser_advance(parser);
    return NULL;
}

bool parser_at_symbol(const struct ptx_parser *parser)
{
    return parser->token.kind == TOKEN_WORD && !parser_at(parser, "WARP_SZ");
}

struct error *parser_descend(struct ptx_parser *parser, unsigned limit)
{
    parser->depth++;
    return parser->depth > limit ? parser_error(parser, "less nesting") : NULL;
}
