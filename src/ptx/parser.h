// What the parts of the PTX parser share: tokens, constants and declarations.
#pragma once

#include "ptx/ptx.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_DIRECTIVE, TOKEN_NUMBER, TOKEN_STRING, TOKEN_PUNCTUATION };

struct token {
    enum token_kind kind;
    const char *text;
    uint32_t length;
};

struct parser {
    struct ptx_module *module;
    struct arena *arena;
    const char *next, *end;
    struct token token;
    unsigned depth;
};

enum { PTX_DEEPEST_NESTING = 200 };

void parser_start(struct parser *parser, struct ptx_module *module, struct ptx_span span);
void parser_advance(struct parser *parser);
void parser_skip_line(struct parser *parser);
bool parser_at(const struct parser *parser, const char *text);
bool parser_accept(struct parser *parser, const char *text);
MUST_CHECK struct error *parser_expect(struct parser *parser, const char *text);
MUST_CHECK struct error *parser_skip_past(struct parser *parser, const char *text);
MUST_CHECK struct error *parser_name(struct parser *parser, const char **name);
MUST_CHECK __attribute__((returns_nonnull)) struct error *parser_error(const struct parser *parser, const char *wanted);
uint32_t parser_address(const struct parser *parser);
bool is_name_character(char c);

// A constant expression: an INTEGER, SINGLE or DOUBLE operand.
MUST_CHECK struct error *parse_constant(struct parser *parser, struct ptx_operand *result);
MUST_CHECK struct error *parse_integer(struct parser *parser, int64_t *result);
// A lone number no greater than UINT32_MAX.
MUST_CHECK struct error *parse_count(struct parser *parser, uint32_t *result);

bool parser_accept_linkage(struct parser *parser, enum ptx_linkage *linkage);
bool parser_at_space(const struct parser *parser);
// From the state space to just before the first name.
MUST_CHECK struct error *parse_declaration_head(struct parser *parser, struct ptx_variable *head);
// From after a name to just before the comma or semicolon: dimensions and initial value.
MUST_CHECK struct error *parse_declarator(struct parser *parser, struct ptx_variable *variable);
