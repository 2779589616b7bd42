// What the files that make an outline share. outline.c follows functions and statements, and names.c finds the
// declarations and uses in one statement.
#pragma once

#include "symbols/source/outline.h"
#include "symbols/source/tokens.h"

// From `first`, up to but not including `end`.
struct token_span {
    uint32_t first, end;
};

struct source_scanner {
    struct arena *arena;
    const struct source_token *tokens;
    struct outline *outline;
    unsigned depth;

    // What the scanner is inside.
    struct outline_function *function;
    unsigned function_conditions; // The #if directives around the whole function.
    const struct outline_block *block;
    struct token_span statement;

    VEC(struct outline_variable *) in_scope; // The innermost is last.
    size_t first_own;                        // Those before this index belong to the functions around this one.
};

// The index after a token or, if it opens a bracket, after the closing one.
static inline uint32_t past_group(const struct source_scanner *scanner, uint32_t index)
{
    return MAX(index, scanner->tokens[index].partner) + 1;
}

// The first token in the span that is one of the list and in no brackets, or else the span's end.
uint32_t find_outside_brackets(const struct source_scanner *scanner, struct token_span span, const char *list);

// The index after the template arguments that the span begins with, or zero if it does not begin with any.
uint32_t past_template_arguments(const struct source_scanner *scanner, struct token_span span);

struct line_span lines_of(const struct source_scanner *scanner, struct token_span span);

// outline.c: notes the uses in an expression, and outlines its lambdas.
void scan_expression(struct source_scanner *scanner, struct token_span span);

// names.c

// Where a declaration stands, which limits its forms.
enum declaration_site { IN_STATEMENT, IN_CONDITION, IN_PARAMETERS };

// Takes the span as a declaration if it can be one, and else as an expression.
void scan_clause(struct source_scanner *scanner, struct token_span span, enum declaration_site site);

// Notes a use if the token names a variable of the present function.
void scan_name(struct source_scanner *scanner, uint32_t index);
