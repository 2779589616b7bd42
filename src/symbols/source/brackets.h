// Moves over the bracketed parts of C++ text, whose brackets have been paired.
#pragma once

#include "symbols/source/lexemes.h"

// What follows the range's first lexeme or, if that opens a bracket, the closing one.
static inline const struct lexeme *past_brackets(struct lexeme_range range)
{
    return range.first + MIN((ptrdiff_t)range.first->span + 1, range.end - range.first);
}

// Moves past the brackets that the range begins with, and gives what is inside them.
struct lexeme_range take_brackets(struct lexeme_range *range);

// Moves past the "<...>" that the range begins with, and gives what is inside. Without the meanings of names, a < may
// be mistaken for a bracket. Gives false, and does not move, if it cannot be one.
bool take_angles(struct lexeme_range *range, struct lexeme_range *inside);

// Moves up to the first of the list that is in no brackets of any kind, or to the end, and gives what it has passed.
struct lexeme_range take_up_to(struct lexeme_range *range, const char *list);

// Moves past the next item of a list and its comma, and gives the item.
struct lexeme_range take_item(struct lexeme_range *range);
