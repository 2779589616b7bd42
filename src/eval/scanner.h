// Reads the text of an expression. There is no separate list of tokens: the parser asks for the text that it expects,
// and backs up by restoring `at`.
#pragma once

#include "eval/tree.h"

enum { DEEPEST_EXPRESSION = 100 };

struct expression_parser {
    struct node_builder builder;
    const char *at; // The next token. Spaces before it have been skipped.
    unsigned depth; // How deeply the parser has recursed.
    bool in_template_argument;
};

bool is_word_character(char c);

// Moves past the token if it is next. A keyword does not match the start of a longer word.
bool accept_token(struct expression_parser *parser, const char *token);
MUST_CHECK struct error *expect_token(struct expression_parser *parser, const char *token);

// Says what is wrong at the parser's position.
MUST_CHECK struct error *syntax_error(const struct expression_parser *parser);

// These move past the text, and give a copy in the builder's arena.
const char *take_text(struct expression_parser *parser, size_t length);
const char *take_name(struct expression_parser *parser); // With its qualifiers. It is empty if no name is next.

// The length of the "<...>" that is next, or zero. It runs to the end of the text if it is never closed.
size_t template_arguments_length(const struct expression_parser *parser);
