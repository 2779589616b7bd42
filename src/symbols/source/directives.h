// Finds the directives of a source file, and how its conditionals nest.
#pragma once

#include "symbols/source/lexemes.h"

enum directive_kind {
    DIRECTIVE_IF,   // #ifdef and #ifndef too.
    DIRECTIVE_ELSE, // #elif too.
    DIRECTIVE_ENDIF,
    DIRECTIVE_OTHER,
    DIRECTIVE_END, // The end of the file.
};

struct directive {
    enum directive_kind kind;
    const char *start, *end; // From its # to the end of its last line.
    unsigned line, last_line;
    uint32_t next_branch; // For an #if or an #else, the index of the directive that ends its branch.
};

struct directive_list {
    const char *text;
    const struct directive *items; // The last is of the kind DIRECTIVE_END.
    uint32_t count;
    bool has_guard; // The first directive is the #ifndef of an include guard.
};

struct directive_list find_directives(const char *text, struct arena *arena);

// Appends the lexemes after the #.
void split_directive(const struct directive *directive, lexeme_list *lexemes);
