// Comments and literals are skipped, since a # in those begins nothing.
#include "symbols/source/directives.h"

#include <ctype.h>

struct directive_finder {
    const char *at;
    unsigned line;
    VEC(struct directive) directives;
    VEC(uint32_t) open;           // The latest directive of each conditional that has not ended.
    size_t first_text, last_text; // One more than the number of directives before the file's first and last token.
};

static void advance(struct directive_finder *finder, const char *end)
{
    for (; finder->at < end; finder->at++)
        if (*finder->at == '\n')
            finder->line++;
}

// Moves past a comment, a token or a blank, and gives whether it was a token.
static bool skip_one(struct directive_finder *finder)
{
    const char *at = finder->at;
    const char *end = past_comment(at);
    if (*at == '\\' && (at[1] == '\n' || starts_with(at + 1, "\r\n")))
        end = strchr(at, '\n') + 1;
    else if (isspace((unsigned char)*at))
        end = at + 1;

    enum source_token_kind kind;
    bool is_token = end == at;
    advance(finder, is_token ? past_token(at, &kind) : end);
    return is_token;
}

static enum directive_kind classify(const struct directive *directive)
{
    const char *name = directive->start + 1 + strspn(directive->start + 1, " \t");
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz");
    if (word_index("if|ifdef|ifndef", name, length) >= 0)
        return DIRECTIVE_IF;
    if (word_index("else|elif|elifdef|elifndef", name, length) >= 0)
        return DIRECTIVE_ELSE;
    return word_index("endif", name, length) >= 0 ? DIRECTIVE_ENDIF : DIRECTIVE_OTHER;
}

static void end_branch(struct directive_finder *finder)
{
    finder->directives.items[VEC_LAST(finder->open)].next_branch = (uint32_t)finder->directives.count;
    finder->open.count--;
}

static void add_directive(struct directive_finder *finder)
{
    struct directive directive = {.start = finder->at, .line = finder->line};
    while (*finder->at && *finder->at != '\n')
        skip_one(finder);
    directive.end = finder->at;
    directive.last_line = finder->line;
    directive.kind = classify(&directive);

    bool ends_branch = directive.kind == DIRECTIVE_ELSE || directive.kind == DIRECTIVE_ENDIF;
    if (ends_branch && !finder->open.count)
        return;
    if (ends_branch)
        end_branch(finder);
    if (directive.kind == DIRECTIVE_IF || directive.kind == DIRECTIVE_ELSE)
        VEC_PUSH(finder->open, (uint32_t)finder->directives.count);
    VEC_PUSH(finder->directives, directive);
}

void split_directive(const struct directive *directive, lexeme_list *lexemes)
{
    split_lexemes(directive->start + 1, directive->end, directive->line, lexemes);
}

// A header that only gives TILE a default has the form of a guard too. But it gives a value, and guards nothing else.
static bool is_guard(struct lexeme_range test, struct lexeme_range definition, bool guards_more)
{
    bool is_negative = range_accept(&test, "ifndef") ||
                       (range_accept(&test, "if") && range_accept(&test, "!") && range_accept(&test, "defined"));
    bool has_parenthesis = range_accept(&test, "(");
    if (!is_negative || test.end - test.first != 1 + has_parenthesis)
        return false;
    if (!range_accept(&definition, "define") || is_empty_range(definition))
        return false;

    return same_spelling(test.first, definition.first++) && guards_more &&
           (is_empty_range(definition) || (range_accept(&definition, "1") && is_empty_range(definition)));
}

static bool has_guard(const struct directive_finder *finder)
{
    enum { GUARD_AND_END = 4 };
    const struct directive *directives = finder->directives.items;
    size_t count = finder->directives.count;
    if (count < GUARD_AND_END || directives[0].kind != DIRECTIVE_IF || directives[0].next_branch != count - 2)
        return false;
    if (finder->first_text == 1 || finder->last_text == count)
        return false;

    lexeme_list test = {0}, definition = {0};
    split_directive(&directives[0], &test);
    split_directive(&directives[1], &definition);
    bool result = is_guard(all_lexemes(&test), all_lexemes(&definition), count > GUARD_AND_END || finder->first_text);
    VEC_FREE(test);
    VEC_FREE(definition);
    return result;
}

struct directive_list find_directives(const char *text, struct arena *arena)
{
    struct directive_finder finder = {.at = text, .line = 1};
    while (*finder.at) {
        if (*finder.at == '#') {
            add_directive(&finder);
        } else if (skip_one(&finder)) {
            finder.last_text = finder.directives.count + 1;
            if (!finder.first_text)
                finder.first_text = finder.last_text;
        }
    }

    while (finder.open.count)
        end_branch(&finder);
    VEC_PUSH(finder.directives, {DIRECTIVE_END, finder.at, finder.at, finder.line + 1, finder.line + 1});

    struct directive_list list = {text, VEC_TO_ARENA(arena, finder.directives), (uint32_t)finder.directives.count,
                                  has_guard(&finder)};
    VEC_FREE(finder.directives);
    VEC_FREE(finder.open);
    return list;
}
