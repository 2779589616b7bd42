// The binary operators that a constant expression in the source may have.
#pragma once

#include "symbols/source/lexemes.h"

enum infix {
    INFIX_LOGICAL_OR,
    INFIX_LOGICAL_AND,
    INFIX_OR,
    INFIX_XOR,
    INFIX_AND,
    INFIX_EQUAL,
    INFIX_UNEQUAL,
    INFIX_LESS,
    INFIX_GREATER,
    INFIX_AT_MOST,
    INFIX_AT_LEAST,
    INFIX_SHIFT_LEFT,
    INFIX_SHIFT_RIGHT,
    INFIX_ADD,
    INFIX_SUBTRACT,
    INFIX_MULTIPLY,
    INFIX_DIVIDE,
    INFIX_REMAINDER,
};

struct infix_spelling {
    const char *text;
    int precedence; // From one, for the loosest.
    enum infix infix;
};

// Moves past the operator that the range begins with, if it binds at least so tightly. Otherwise gives null.
const struct infix_spelling *accept_infix(struct lexeme_range *range, int least_precedence);
