// Starts from each use of the name, and sees whether the statement around it has the shape of a declaration.
#include "symbols/bare/declarations.h"

#include "base/text.h"
#include "symbols/debug_info.h"

#define MEMORY_SPACES "__shared__|__constant__|__device__|__managed__"

static bool is_part_of_pointer(const struct source_token *token)
{
    return token_is_one_of(token, "*|const|volatile|__restrict__|__restrict");
}

static bool is_attribute(const struct source_token *token)
{
    if (token_is(token, "["))
        return token_is(token + 1, "[");
    return token->kind == SOURCE_WORD && token_is(token + 1, "(") && !token_is(token, "decltype");
}

// The name of the statement's first declarator, or null if it comes after `last`.
static const struct source_token *find_first_name(const struct source_token *tokens, const struct source_token *start,
                                                  const struct source_token *last)
{
    for (const struct source_token *at = start; at <= last; at = token_after_type_part(tokens, at))
        if (at->kind == SOURCE_WORD && token_is_one_of(at + 1, "[|,|;|=|{") && !is_attribute(at + 1))
            return at;
    return NULL;
}

// Gives null unless the tokens name a memory space, and the right one.
static const char *read_specifiers(struct arena *arena, const struct source_token *tokens,
                                   const struct source_token *start, const struct source_token *end, bool is_shared)
{
    AUTO_TEXT struct text type = {0};
    bool has_space = false, has_shared = false;

    for (const struct source_token *at = start, *next; at < end; at = next) {
        next = token_after_type_part(tokens, at);
        has_space |= token_is_one_of(at, MEMORY_SPACES);
        has_shared |= token_is(at, "__shared__");

        if (is_attribute(at) && at->kind == SOURCE_WORD)
            next = token_after_group(tokens, next);
        if (is_attribute(at) || token_is_one_of(at, MEMORY_SPACES "|static|extern|inline|constexpr|const|volatile"))
            continue;

        bool needs_space = type.length && at->kind == SOURCE_WORD && !token_is(at - 1, "::");
        text_format(&type, "%s%s", needs_space ? " " : "", spell_tokens(arena, at, MIN(next, end)));
    }

    if (!has_space || has_shared != is_shared || !type.length)
        return NULL;
    return arena_string(arena, type.bytes, type.length);
}

// The first token of the stars before a name, which is the name itself if there are none.
static const struct source_token *start_of_declarator(const struct source_token *name, unsigned *stars)
{
    *stars = 0;
    const struct source_token *start = name;
    for (; is_part_of_pointer(start - 1); start--)
        *stars += token_is(start - 1, "*");
    return start;
}

static bool opens_namespace(const struct source_token *brace)
{
    const struct source_token *at = brace - 1;
    while ((at->kind == SOURCE_WORD && !token_is(at, "namespace")) || token_is(at, "::"))
        at--;
    return token_is(at, "namespace") || brace[-1].kind == SOURCE_LITERAL;
}

static void find_scope(const struct source_token *tokens, const struct source_token *name,
                       struct static_declaration *declaration)
{
    const struct source_token *brace = name;
    while (brace->kind != SOURCE_END && !token_is(brace, "{"))
        brace = MIN(brace, tokens + brace->partner) - 1;

    declaration->is_in_function = brace->kind != SOURCE_END && !opens_namespace(brace);
    declaration->scope = (struct line_span){name->line, tokens[brace->partner].line};
    declaration->is_conditional = name->conditions > brace->conditions;
}

static bool read_declaration(struct arena *arena, const struct source_token *tokens, const struct source_token *name,
                             bool is_shared, struct static_declaration *declaration)
{
    const struct source_token *start = start_of_statement(tokens, name);
    const struct source_token *first_name = start ? find_first_name(tokens, start, name) : NULL;
    if (!first_name || !token_is_one_of(name + 1, "[|,|;|=|{"))
        return false;

    const struct source_token *specifiers_end = start_of_declarator(first_name, &declaration->stars);
    if (name != first_name && !token_is(start_of_declarator(name, &declaration->stars) - 1, ","))
        return false;
    declaration->type = read_specifiers(arena, tokens, start, specifiers_end, is_shared);

    for (const struct source_token *at = name + 1; token_is(at, "["); at = token_after_group(tokens, at)) {
        if (declaration->dimension_count == MOST_STATIC_DIMENSIONS)
            return false;
        declaration->dimensions[declaration->dimension_count++] = spell_tokens(arena, at + 1, tokens + at->partner);
    }

    find_scope(tokens, name, declaration);
    return declaration->type != NULL;
}

void find_static_declarations(struct symbols *symbols, const char *file, const char *name, bool is_shared,
                              static_declaration_list *declarations)
{
    // Most of a library's headers need not be split into tokens.
    const char *text = file ? text_of_file(symbols, file) : NULL;
    if (!text || !strstr(text, name) || (is_shared && !strstr(text, "__shared__")))
        return;

    const struct source_token *tokens = tokens_of_file(symbols, file);
    for (const struct source_token *at = tokens + 1; at->kind != SOURCE_END; at++) {
        struct static_declaration declaration = {file, at->line};
        if (token_is(at, name) && read_declaration(&symbols->arena, tokens, at, is_shared, &declaration))
            VEC_PUSH(*declarations, declaration);
    }
}
