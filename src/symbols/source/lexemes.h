// A *lexeme* is a token as the preprocessor handles it. Unlike those of tokens.h, it can be moved to another place.
#pragma once

#include "base/text.h"
#include "symbols/source/tokens.h"

// A branch of an #if that the compiler may or may not have taken, because the build's flags decided. Text that is
// certain to have been compiled has none.
struct branch {
    const struct branch *parent;
    const void *group;     // The same for all the branches of one #if.
    const char *directive; // As in "#ifndef TILE".
    const char *flag;      // A macro that the test depends on. It may be null.
};

// Text of one file that has no directive in it.
struct source_passage {
    const char *path;
    unsigned first_line, last_line;
    const struct branch *branch;
    uint32_t time;                     // How many #define and #undef directives come before it.
    uint32_t first_lexeme, end_lexeme; // Among those of its translation unit.
};

struct lexeme {
    const char *text; // It does not end with a zero.
    const struct source_passage *passage;
    uint32_t length;
    unsigned line;
    uint32_t span; // For an opening bracket of a translation unit, how far on the closing one is. Otherwise zero.
    uint8_t kind;  // An enum source_token_kind.
    bool follows_space;
    bool is_final;    // It names a macro from within that macro's expansion, and so is never replaced.
    bool is_doubtful; // It may name a macro, but was left alone because the definition is not certain.
};

typedef VEC(struct lexeme) lexeme_list;

// From `first`, up to but not including `end`.
struct lexeme_range {
    const struct lexeme *first, *end;
};

static inline struct lexeme_range all_lexemes(const lexeme_list *list)
{
    return (struct lexeme_range){list->items, list->count ? list->items + list->count : list->items};
}

static inline bool is_empty_range(struct lexeme_range range)
{
    return range.first >= range.end;
}

static inline bool lexeme_is(const struct lexeme *lexeme, const char *text)
{
    return lexeme->length == strlen(text) && memcmp(lexeme->text, text, lexeme->length) == 0;
}

// The list is written as "if|for|while".
static inline bool lexeme_is_one_of(const struct lexeme *lexeme, const char *list)
{
    return lexeme->length && word_index(list, lexeme->text, lexeme->length) >= 0;
}

static inline bool same_spelling(const struct lexeme *a, const struct lexeme *b)
{
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

// These two test the range's first lexeme, if it has one.
static inline bool range_starts_with(struct lexeme_range range, const char *list)
{
    return !is_empty_range(range) && lexeme_is_one_of(range.first, list);
}

static inline bool range_starts_with_word(struct lexeme_range range)
{
    return !is_empty_range(range) && range.first->kind == SOURCE_WORD;
}

// Moves past the range's first lexeme if it is one of the list.
bool range_accept(struct lexeme_range *range, const char *list);

void append_lexemes(lexeme_list *list, struct lexeme_range range);

// Appends the lexemes that begin between `text` and `end`. The text goes on to a zero, and begins on `line`.
void split_lexemes(const char *text, const char *end, unsigned line, lexeme_list *lexemes);
void split_string(const char *text, lexeme_list *lexemes);

// Sets the spans of the brackets. One that is never closed keeps a span of zero.
void pair_brackets(lexeme_list *lexemes);

// Appends the lexemes as text that would give them again.
void spell_lexemes(struct lexeme_range range, struct text *text);

// Whether text in `branch` is certain to have been compiled, or certain not to have been, if text in `known` was.
bool branch_is_implied(const struct branch *branch, const struct branch *known);
bool branch_is_excluded(const struct branch *branch, const struct branch *known);
