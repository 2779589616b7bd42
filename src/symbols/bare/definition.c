// Reads a function's header by its shape alone.
#include "symbols/bare/definition.h"

#include "symbols/debug_info.h"

static bool is_qualifier(const struct source_token *token)
{
    return token_is_one_of(token, "const|volatile|struct|class|enum|union|typename|__restrict__|__restrict|"
                                  "__grid_constant__");
}

static bool could_be_name(const struct source_token *token)
{
    if (token->kind != SOURCE_WORD || token->definition || is_qualifier(token) || token_is(token - 1, "::"))
        return false;
    return !token_is_one_of(token, "void|bool|char|short|int|long|signed|unsigned|float|double|auto");
}

// As in `float (*rows)[4]`. Gives null if the brackets hold no name.
static const struct source_token *name_in_brackets(const struct source_token *tokens, const struct source_token *open)
{
    const struct source_token *last = tokens + open->partner - 1;
    return last > open && could_be_name(last) ? last : NULL;
}

// The name is the last word, if a word of the type has come before it.
static struct written_parameter read_parameter(struct arena *arena, const struct source_token *tokens,
                                               const struct source_token *first, const struct source_token *end)
{
    struct written_parameter parameter = {0};
    const struct source_token *name = NULL;
    bool has_type = false;
    const struct source_token *at = first;

    for (; at < end && !token_is(at, "="); at = token_after_type_part(tokens, at)) {
        if (token_is(at, "[") && has_type)
            break;
        if (token_is(at, "(") && token_is(at + 1, "*")) {
            name = name_in_brackets(tokens, at);
            return (struct written_parameter){name ? spell_tokens(arena, name, name + 1) : NULL, "void *"};
        }

        name = has_type && could_be_name(at) ? at : NULL;
        has_type |= at->kind == SOURCE_WORD && !is_qualifier(at);
        parameter.is_pack |= token_is(at, ".");
        if (token_is_one_of(at, "const|*"))
            parameter.is_const = token_is(at, "const");
    }

    parameter.name = name ? spell_tokens(arena, name, name + 1) : NULL;
    parameter.type = spell_tokens(arena, first, name ? name : MIN(at, end));
    if (at < end && token_is(at, "[")) {
        bool has_rows = token_is(token_after_group(tokens, at), "[");
        parameter.type = arena_format(arena, "%s *", has_rows ? "void" : parameter.type);
        parameter.is_const = false;
    }
    return parameter;
}

static bool read_parameters(struct arena *arena, const struct source_token *open, struct kernel_definition *definition)
{
    const struct source_token *tokens = definition->tokens;
    const struct source_token *close = tokens + open->partner;
    for (const struct source_token *at = open; at <= close; at++)
        if (at->conditions != open->conditions)
            return false;

    VEC(struct written_parameter) parameters = {0};
    bool is_void = token_is(open + 1, "void") && open + 2 == close;
    for (const struct source_token *first = open + 1; first < close && !is_void;) {
        const struct source_token *end = first;
        while (end < close && !token_is(end, ","))
            end = token_after_type_part(tokens, end);

        VEC_PUSH(parameters, read_parameter(arena, tokens, first, MIN(end, close)));
        first = end + 1;
    }

    definition->parameters = VEC_TO_ARENA(arena, parameters);
    definition->count = parameters.count;
    VEC_FREE(parameters);
    return true;
}

// The brace that opens the body, or null if the header is only a declaration.
static const struct source_token *find_body(const struct source_token *tokens, const struct source_token *open)
{
    const struct source_token *at = open;
    while (at->kind != SOURCE_END && !token_is_one_of(at, "{|}|;"))
        at = token_after_group(tokens, at);
    return token_is(at, "{") && tokens + at->partner > at ? at : NULL;
}

bool find_kernel_definition(struct symbols *symbols, struct source_position position, const char *name,
                            struct kernel_definition *definition)
{
    const struct source_token *tokens = position.file ? tokens_of_file(symbols, position.file) : NULL;
    if (!tokens)
        return false;

    // The first line that a cubin gives a kernel may be one of its body.
    for (const struct source_token *at = tokens + 1; at->kind != SOURCE_END && at->line <= position.line; at++) {
        if ((at->line != position.line && !is_recovered(symbols)) || !token_is(at, name))
            continue;

        // An explicit specialisation has its template arguments after the name.
        const struct source_token *open = token_is(at + 1, "<") ? token_after_type_part(tokens, at + 1) : at + 1;
        const struct source_token *body = token_is(open, "(") ? find_body(tokens, open) : NULL;
        if (body && position.line <= tokens[body->partner].line) {
            *definition = (struct kernel_definition){tokens, body, {at->line, tokens[body->partner].line}};
            return read_parameters(&symbols->arena, open, definition);
        }
    }
    return false;
}
