// Only angle brackets need any judgement.
#include "symbols/source/brackets.h"

// This bounds the time that a long chain of comparisons can take.
enum { LONGEST_ANGLES = 4096 };

struct lexeme_range take_brackets(struct lexeme_range *range)
{
    const struct lexeme *open = range->first;
    range->first = past_brackets(*range);
    return (struct lexeme_range){open + 1, MAX(open + 1, range->first - 1)};
}

// The > that closes the range's first lexeme, or null.
static const struct lexeme *find_closing_angle(struct lexeme_range range, bool spaces_mean_comparison)
{
    unsigned depth = 1;
    range.first++;
    for (unsigned steps = 0; !is_empty_range(range) && steps < LONGEST_ANGLES; steps++) {
        const struct lexeme *each = range.first;
        range.first = past_brackets(range);
        if (each->kind != SOURCE_MARK)
            continue;
        if (lexeme_is_one_of(each, ";|)|]|}"))
            break;

        bool is_spaced = each->follows_space && !is_empty_range(range) && range.first->follows_space;
        if (lexeme_is(each, "<") && each[-1].kind == SOURCE_WORD && !(is_spaced && spaces_mean_comparison))
            depth++;
        else if (lexeme_is(each, ">") && --depth == 0)
            return each;
    }
    return NULL;
}

bool take_angles(struct lexeme_range *range, struct lexeme_range *inside)
{
    if (!range_starts_with(*range, "<"))
        return false;

    const struct lexeme *close = find_closing_angle(*range, false);
    if (!close)
        close = find_closing_angle(*range, true);
    if (!close)
        return false;

    *inside = (struct lexeme_range){range->first + 1, close};
    range->first = close + 1;
    return true;
}

// In "int a = x < y, b = z > w", the = shows that these are comparisons.
static void skip_template_arguments(struct lexeme_range *range)
{
    struct lexeme_range rest = *range, inside;
    if (!take_angles(&rest, &inside))
        return;

    for (; !is_empty_range(inside); inside.first = past_brackets(inside))
        if (lexeme_is(inside.first, "="))
            return;
    *range = rest;
}

struct lexeme_range take_up_to(struct lexeme_range *range, const char *list)
{
    const struct lexeme *start = range->first;
    while (!is_empty_range(*range) && !lexeme_is_one_of(range->first, list)) {
        bool is_word = range->first->kind == SOURCE_WORD;
        range->first = past_brackets(*range);
        if (is_word)
            skip_template_arguments(range);
    }
    return (struct lexeme_range){start, range->first};
}

struct lexeme_range take_item(struct lexeme_range *range)
{
    struct lexeme_range item = take_up_to(range, ",");
    range_accept(range, ",");
    return item;
}
