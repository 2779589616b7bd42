// Moves over tokens by their brackets.
#include "symbols/bare/source.h"

#include "base/text.h"

const struct source_token *token_after_group(const struct source_token *tokens, const struct source_token *token)
{
    if (token->kind == SOURCE_END)
        return token;
    return MAX(token, tokens + token->partner) + 1;
}

const struct source_token *token_after_type_part(const struct source_token *tokens, const struct source_token *token)
{
    int depth = 0;
    for (const struct source_token *at = token; at->kind != SOURCE_END; at = token_after_group(tokens, at)) {
        if (token_is(at, "<"))
            depth++;
        else if (token_is(at, ">"))
            depth--;

        if (depth <= 0)
            return token_after_group(tokens, at);
        if (token_is_one_of(at, ";|)|]|}"))
            break;
    }
    return token_after_group(tokens, token);
}

const struct source_token *start_of_statement(const struct source_token *tokens, const struct source_token *token)
{
    for (const struct source_token *at = token - 1;; at--) {
        if (at->kind == SOURCE_END || token_is_one_of(at, ";|{|}"))
            return at + 1;
        if (token_is_one_of(at, "(|["))
            return NULL;
        at = MIN(at, tokens + at->partner);
    }
}

const char *spell_tokens(struct arena *arena, const struct source_token *first, const struct source_token *end)
{
    AUTO_TEXT struct text text = {0};
    for (const struct source_token *token = first; token < end; token++) {
        bool follows_gap = token > first && token[-1].text + token[-1].length != token->text;
        text_format(&text, "%s%.*s", follows_gap ? " " : "", (int)token->length, token->text);
    }
    return arena_string(arena, text_string(&text), text.length);
}

const struct outline_variable *local_in_source(struct symbols *symbols, struct source_position position,
                                               const char *name)
{
    const struct outline *outline = position.file ? outline_of_file(symbols, position.file) : NULL;
    if (!outline)
        return NULL;

    // Both lists have the last to begin first, which is the innermost.
    for (const struct outline_function *function = outline->functions; function; function = function->next) {
        if (!function_has_line(function, position.line))
            continue;
        for (const struct outline_variable *variable = function->variables; variable; variable = variable->next)
            if (span_has(variable->scope, position.line) && string_equal(variable->name, name))
                return variable;
    }
    return NULL;
}
