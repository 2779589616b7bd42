#include <ctype.h>

#include "ptx/parser.h"

bool is_name_character(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_' || c == '$';
}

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

// An opcode with its modifiers is one word, and so is %tid.x.
static const char *word_end(const char *at)
{
    for (at++;;) {
        if (is_name_character(at[0]) || (at[0] == '.' && is_name_character(at[1])))
            at++;
        else if (at[0] == ':' && at[1] == ':')
            at += 2;
        else
            return at;
    }
}

static const char *number_end(const char *start)
{
    bool decimal = !(start[0] == '0' && start[1] && strchr("xXfFdDbB", start[1]));
    const char *at = start + 1;
    while (is_name_character(*at) || *at == '.' || (decimal && (*at == '+' || *at == '-') && (at[-1] | 0x20) == 'e'))
        at++;
    return at;
}

static const char *string_end(const char *at)
{
    for (at++; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at == '"');
}

static bool is_double_operator(const char *at)
{
    return (at[1] == '=' && strchr("<>=!", at[0])) || (at[0] == at[1] && strchr("<>&|", at[0]));
}

void parser_advance(struct parser *parser)
{
    const char *start = skip_blanks(parser->next, parser->end), *end = start;
    enum token_kind kind;
    if (start == parser->end) {
        kind = TOKEN_END;
    } else if (isdigit((unsigned char)*start) || (start[0] == '.' && isdigit((unsigned char)start[1]))) {
        kind = TOKEN_NUMBER;
        end = number_end(start);
    } else if (is_name_character(*start) || (start[0] == '%' && is_name_character(start[1]))) {
        kind = TOKEN_WORD;
        end = word_end(start);
    } else if (*start == '.') {
        kind = TOKEN_DIRECTIVE;
        for (end++; is_name_character(*end);)
            end++;
    } else if (*start == '"') {
        kind = TOKEN_STRING;
        end = string_end(start);
    } else {
        kind = TOKEN_PUNCTUATION;
        end += 1 + is_double_operator(start);
    }
    parser->token = (struct token){kind, start, (uint32_t)(end - start)};
    parser->next = end;
}

void parser_start(struct parser *parser, struct ptx_module *module, struct ptx_span span)
{
    *parser = (struct parser){
        .module = module, .arena = &module->arena, .next = module->text + span.begin, .end = module->text + span.end};
    parser_advance(parser);
}

void parser_skip_line(struct parser *parser)
{
    parser->next = strchrnul(parser->token.text, '\n');
    parser_advance(parser);
}

bool parser_at(const struct parser *parser, const char *text)
{
    const struct token *token = &parser->token;
    return token->text[0] == text[0] && strlen(text) == token->length && !memcmp(token->text, text, token->length);
}

bool parser_accept(struct parser *parser, const char *text)
{
    if (!parser_at(parser, text))
        return false;
    parser_advance(parser);
    return true;
}

uint32_t parser_address(const struct parser *parser)
{
    return (uint32_t)(parser->token.text - parser->module->text);
}

struct error *parser_error(const struct parser *parser, const char *wanted)
{
    uint32_t line = ptx_text_line(parser->module, parser_address(parser));
    if (parser->token.kind == TOKEN_END)
        return error_new("PTX line %u: expected %s, but the text ends", line, wanted);
    return error_new("PTX line %u: expected %s, found '%.*s'", line, wanted, (int)MIN(parser->token.length, 80),
                     parser->token.text);
}

struct error *parser_expect(struct parser *parser, const char *text)
{
    return parser_accept(parser, text) ? NULL : parser_error(parser, text);
}

struct error *parser_skip_past(struct parser *parser, const char *text)
{
    while (parser->token.kind != TOKEN_END && !parser_at(parser, text))
        parser_advance(parser);
    return parser_expect(parser, text);
}

struct error *parser_name(struct parser *parser, const char **name)
{
    if (parser->token.kind != TOKEN_WORD)
        return parser_error(parser, "a name");
    *name = arena_string(parser->arena, parser->token.text, parser->token.length);
    parser_advance(parser);
    return NULL;
}
