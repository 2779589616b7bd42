// Splits C++ source into tokens, without preprocessing it.
#pragma once

#include "base/memory.h"

enum source_token_kind { SOURCE_WORD, SOURCE_LITERAL, SOURCE_MARK, SOURCE_END };

struct source_token {
    enum source_token_kind kind;
    const char *text; // In the source, so it does not end with a zero.
    uint32_t length;
    unsigned line;
    unsigned conditions;    // How many #if directives it is inside.
    uint32_t partner;       // For a bracket that is closed, the index of the other of its pair. Otherwise its own.
    const char *definition; // For a macro that the file defines above, what follows the name there. Otherwise null.
    uint32_t definition_length;
};

typedef VEC(struct source_token) source_token_list;

// Comments and directives give no tokens. The first and the last token are of the kind SOURCE_END, so that every other
// has two neighbours. A `>` is always alone, unless it is part of `->`, `>=` or `>>=`.
void split_source(const char *text, source_token_list *tokens);

// The end of the comment that begins at `at`, or else `at`.
const char *past_comment(const char *at);

// The end of the token that begins at `at`, which is neither a space nor the text's end.
const char *past_token(const char *at, enum source_token_kind *kind);

bool token_is(const struct source_token *token, const char *text);

// The list is written as "if|for|while".
bool token_is_one_of(const struct source_token *token, const char *list);
