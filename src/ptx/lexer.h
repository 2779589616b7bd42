// The PTX parser's position in a module's text, with one token of look-ahead. Only this folder uses it. It owns
// nothing, so a copy can look further ahead.
#pragma once

#include "ptx/module.h"

enum ptx_token_kind {
    TOKEN_END,
    TOKEN_WORD,      // A name. An opcode with its modifiers is one word, and so is %tid.x.
    TOKEN_DIRECTIVE, // A dot and a name.
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_PUNCTUATION,
};

struct ptx_token {
    enum ptx_token_kind kind;
    const char *text; // It points into the module's text, so it does not end in a zero.
    uint32_t length;
};

struct ptx_parser {
    struct ptx_module *module;
    struct arena *arena;
    struct ptx_token token;
    const char *next; // Just after the token.
    const char *end;
    unsigned depth; // Of brackets and operators. Limiting it bounds the parser's recursion.
};

void parser_start(struct ptx_parser *parser, struct ptx_module *module, struct ptx_span span);
void parser_advance(struct ptx_parser *parser);
void parser_skip_line(struct ptx_parser *parser);
uint32_t parser_address(const struct ptx_parser *parser); // That of the token.

// The first only tests the token, the second moves past it if it matches, and the third fails unless it does.
bool parser_at(const struct ptx_parser *parser, const char *text);
bool parser_accept(struct ptx_parser *parser, const char *text);
MUST_CHECK struct error *parser_expect(struct ptx_parser *parser, const char *text);

// Whether the token is a word other than WARP_SZ, which is a constant.
bool parser_at_symbol(const struct ptx_parser *parser);
MUST_CHECK struct error *parser_skip_past(struct ptx_parser *parser, const char *text);
// Moves past a word, and gives a copy that lasts as long as the module.
MUST_CHECK struct error *parser_name(struct ptx_parser *parser, const char **name);

// Makes "PTX line N: expected WANTED, found 'TOKEN'".
MUST_CHECK __attribute__((returns_nonnull)) struct error *parser_error(const struct ptx_parser *parser,
                                                                       const char *wanted);
// Counts one more level of `depth`, and fails beyond `limit`. The caller takes it off again.
MUST_CHECK struct error *parser_descend(struct ptx_parser *parser, unsigned limit);

bool ptx_is_name_character(char c);
