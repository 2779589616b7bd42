// Makes lexemes of text, and text of lexemes.
#include "symbols/source/lexemes.h"

#include <ctype.h>

bool range_accept(struct lexeme_range *range, const char *list)
{
    if (!range_starts_with(*range, list))
        return false;
    range->first++;
    return true;
}

void append_lexemes(lexeme_list *list, struct lexeme_range range)
{
    for (const struct lexeme *lexeme = range.first; lexeme < range.end; lexeme++)
        VEC_PUSH(*list, *lexeme);
}

static const char *past_blank(const char *at)
{
    if (isspace((unsigned char)*at) || (*at == '\\' && (at[1] == '\n' || at[1] == '\r')))
        return at + 1;
    return past_comment(at);
}

static const char *past_lexeme(const char *at, enum source_token_kind *kind)
{
    *kind = SOURCE_MARK;
    if (*at == '#' && at[1] == '#')
        return at + strlen("##");
    if (*at == '.' && starts_with(at, "..."))
        return at + strlen("...");
    return past_token(at, kind);
}

void split_lexemes(const char *text, const char *end, unsigned line, lexeme_list *lexemes)
{
    bool follows_space = false;
    for (const char *at = text; at < end && *at;) {
        const char *next = past_blank(at);
        bool is_blank = next > at;
        if (!is_blank) {
            enum source_token_kind kind;
            next = past_lexeme(at, &kind);
            VEC_PUSH(*lexemes, {.text = at,
                                .length = (uint32_t)(next - at),
                                .line = line,
                                .kind = (uint8_t)kind,
                                .follows_space = follows_space});
        }

        follows_space = is_blank;
        for (; at < next; at++)
            if (*at == '\n')
                line++;
    }
}

void split_string(const char *text, lexeme_list *lexemes)
{
    split_lexemes(text, text + strlen(text), 1, lexemes);
}

void pair_brackets(lexeme_list *lexemes)
{
    static const char openers[] = "([{", closers[] = ")]}";
    VEC(struct lexeme *) open = {0};
    VEC_EACH(lexeme, *lexemes) {
        if (lexeme->kind != SOURCE_MARK)
            continue;
        if (strchr(openers, *lexeme->text))
            VEC_PUSH(open, lexeme);

        // Each side of an #if may open a parenthesis, and that must not spoil the blocks around it.
        while (*lexeme->text == '}' && open.count && *VEC_LAST(open)->text != '{')
            open.count--;

        const char *closer = strchr(closers, *lexeme->text);
        if (closer && open.count && *VEC_LAST(open)->text == openers[closer - closers]) {
            VEC_LAST(open)->span = (uint32_t)(lexeme - VEC_LAST(open));
            open.count--;
        }
    }
    VEC_FREE(open);
}

// Lexemes that were not neighbours in their text must not run together, as two minus signs would.
static bool needs_space(const struct lexeme *previous, const struct lexeme *next)
{
    if (next->follows_space)
        return true;
    if (previous->text + previous->length == next->text)
        return false;
    if (previous->kind != SOURCE_MARK)
        return next->kind != SOURCE_MARK;
    return strchr("+-*/%&|^<>=!:", *previous->text) && strchr("+-*/&|<>=:", *next->text);
}

void spell_lexemes(struct lexeme_range range, struct text *text)
{
    for (const struct lexeme *lexeme = range.first; lexeme < range.end; lexeme++) {
        if (lexeme > range.first && needs_space(lexeme - 1, lexeme))
            text_add(text, " ");
        text_append(text, lexeme->text, lexeme->length);
    }
}

bool branch_is_implied(const struct branch *branch, const struct branch *known)
{
    while (known && known != branch)
        known = known->parent;
    return known == branch;
}

bool branch_is_excluded(const struct branch *branch, const struct branch *known)
{
    for (; branch; branch = branch->parent)
        for (const struct branch *taken = known; taken; taken = taken->parent)
            if (taken->group == branch->group && taken != branch)
                return true;
    return false;
}
