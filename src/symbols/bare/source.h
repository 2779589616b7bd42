// What the readers of bare code's source share. `tokens` are always those of the whole file.
#pragma once

#include "symbols/outlines.h"

// The token after this one or, if it opens a bracket, after the closing one.
const struct source_token *token_after_group(const struct source_token *tokens, const struct source_token *token);

// As token_after_group, but template arguments count as a group too. It is for types, where < never compares.
const struct source_token *token_after_type_part(const struct source_token *tokens, const struct source_token *token);

// The first token of the statement or declaration that a token is in. Null if the token is inside ( ) or [ ].
const struct source_token *start_of_statement(const struct source_token *tokens, const struct source_token *token);

// The tokens from `first` up to `end` as they were written, but on one line and without comments.
const char *spell_tokens(struct arena *arena, const struct source_token *first, const struct source_token *end);

static inline bool function_has_line(const struct outline_function *function, unsigned line)
{
    return function->header.first <= line && line <= function->last_line;
}

// The innermost local variable or parameter that has the name at a position, or null.
const struct outline_variable *local_in_source(struct symbols *symbols, struct source_position position,
                                               const char *name);
