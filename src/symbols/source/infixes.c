// Tells which binary operator is next.
#include "symbols/source/infixes.h"

static const struct infix_spelling shift_right = {">>", 8, INFIX_SHIFT_RIGHT};

static const struct infix_spelling spellings[] = {
    {"||", 1, INFIX_LOGICAL_OR},   {"or", 1, INFIX_LOGICAL_OR}, {"&&", 2, INFIX_LOGICAL_AND},
    {"and", 2, INFIX_LOGICAL_AND}, {"|", 3, INFIX_OR},          {"^", 4, INFIX_XOR},
    {"&", 5, INFIX_AND},           {"==", 6, INFIX_EQUAL},      {"!=", 6, INFIX_UNEQUAL},
    {"<", 7, INFIX_LESS},          {">", 7, INFIX_GREATER},     {"<=", 7, INFIX_AT_MOST},
    {">=", 7, INFIX_AT_LEAST},     {"<<", 8, INFIX_SHIFT_LEFT}, {"+", 9, INFIX_ADD},
    {"-", 9, INFIX_SUBTRACT},      {"*", 10, INFIX_MULTIPLY},   {"/", 10, INFIX_DIVIDE},
    {"%", 10, INFIX_REMAINDER},
};

const struct infix_spelling *accept_infix(struct lexeme_range *range, int least_precedence)
{
    if (is_empty_range(*range))
        return NULL;

    // Each > is a lexeme of its own, since it may close a template's arguments.
    struct lexeme_range rest = {range->first + 1, range->end};
    const struct infix_spelling *found = NULL;
    if (lexeme_is(range->first, ">") && range_accept(&rest, ">"))
        found = &shift_right;
    for (size_t i = 0; !found && i < COUNT_OF(spellings); i++)
        if (lexeme_is(range->first, spellings[i].text))
            found = &spellings[i];

    if (!found || found->precedence < least_precedence)
        return NULL;
    *range = rest;
    return found;
}
