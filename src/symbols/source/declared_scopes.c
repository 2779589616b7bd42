// Walks a file's declarations, and enters only those that have the line that was asked for.
#include "symbols/source/declared_scopes.h"

#include <ctype.h>

#include "base/text.h"

enum { DEEPEST_SCOPE = 64, MOST_HEADS = 8 };

#define CLASS_KEYS "struct|class|union|enum"

typedef const struct source_token *token_t;

// From `first`, up to but not including `end`.
struct token_range {
    token_t first, end;
};

struct declaration_parts {
    struct token_range heads[MOST_HEADS]; // What is inside each `template <...>`.
    size_t head_count;
    struct token_range declarator; // What follows those, up to the semicolon or the body.
    token_t body;                  // Its opening brace, or null.
};

struct scope_walk {
    token_t tokens;
    struct declaration_query query;
    struct arena *arena;
    VEC(struct declared_scope) around;
    declared_path_list *paths;
};

// Brackets

// A `<` cannot be told from a comparison without knowing every name, so the spacing that people use decides.
static bool opens_arguments(token_t token)
{
    if (!token_is(token, "<") || token[-1].kind != SOURCE_WORD || token_is(token - 1, "operator"))
        return false;

    bool is_spaced = isspace((unsigned char)token->text[-1]) && isspace((unsigned char)token->text[1]);
    bool ends_line = token[1].line > token->line;
    return !is_spaced || ends_line || token_is(token - 1, "template");
}

static token_t past_brackets(const struct scope_walk *walk, token_t token)
{
    return MAX(token, walk->tokens + token->partner) + 1;
}

// The token after this one or, if it opens brackets of any kind that are closed in the range, after those.
static token_t past_unit(const struct scope_walk *walk, token_t token, token_t end)
{
    size_t depth = 0;
    for (token_t at = token; at < end && !token_is(at, ";"); at = past_brackets(walk, at)) {
        if (opens_arguments(at))
            depth++;
        else if (depth && token_is(at, ">"))
            depth--;

        if (!depth)
            return MIN(past_brackets(walk, at), end);
    }
    return token + 1;
}

static token_t find_unit(const struct scope_walk *walk, struct token_range range, const char *list)
{
    token_t at = range.first;
    while (at < range.end && !token_is_one_of(at, list))
        at = past_unit(walk, at, range.end);
    return at;
}

// What is in parentheses is left out, since it may hold a `<` that opens nothing.
static const char *text_of(const struct scope_walk *walk, struct token_range range)
{
    AUTO_TEXT struct text text = {0};
    for (token_t at = range.first; at < range.end; at++) {
        text_format(&text, "%s%.*s", text.length ? " " : "", (int)at->length, at->text);
        if (token_is(at, "(") && walk->tokens + at->partner > at)
            at = walk->tokens + at->partner - 1;
    }
    return arena_string(walk->arena, text_string(&text), text.length);
}

// Template heads

// A parameter with no name ends in its type, as `int`, `std::size_t` and `template <class> class` do.
static bool ends_in_name(struct token_range declaration)
{
    token_t last = declaration.end - 1;
    return last > declaration.first && last->kind == SOURCE_WORD && !token_is(last - 1, "::") &&
           !token_is_one_of(last, "class|typename|int|long|short|char|unsigned|signed|const|auto");
}

static struct template_parameter read_parameter(const struct scope_walk *walk, struct token_range range)
{
    struct token_range declaration = {range.first, find_unit(walk, range, "=")};
    struct template_parameter parameter = {.is_pack = find_unit(walk, declaration, ".") < declaration.end};

    // `typename T::size_type N` is a value.
    bool has_qualifier = find_unit(walk, declaration, "::") < declaration.end;
    parameter.is_type = token_is_one_of(range.first, "class|typename") && !has_qualifier;

    if (ends_in_name(declaration))
        parameter.name = text_of(walk, (struct token_range){declaration.end - 1, declaration.end});
    if (declaration.end < range.end)
        parameter.default_text = text_of(walk, (struct token_range){declaration.end + 1, range.end});
    return parameter;
}

static void read_head(const struct scope_walk *walk, struct token_range head, struct declared_scope *scope)
{
    VEC(struct template_parameter) parameters = {0};
    while (head.first < head.end) {
        token_t comma = find_unit(walk, head, ",");
        VEC_PUSH(parameters, read_parameter(walk, (struct token_range){head.first, comma}));
        head.first = comma + 1;
    }

    scope->parameters = VEC_TO_ARENA(walk->arena, parameters);
    scope->parameter_count = parameters.count;
    VEC_FREE(parameters);
}

// Declarations

// A constructor's initializers may have braces too, which follow a member's name.
static bool is_initializer(token_t brace, bool is_after_parameters)
{
    return is_after_parameters && (brace[-1].kind == SOURCE_WORD || token_is(brace - 1, ">"));
}

// Reads the declaration that the range begins with, and gives the token after it.
static token_t read_declaration(const struct scope_walk *walk, struct token_range range,
                                struct declaration_parts *parts)
{
    *parts = (struct declaration_parts){.declarator = range};
    bool has_initializers = false;

    for (token_t at = range.first; at < range.end; at = past_unit(walk, at, range.end)) {
        if (token_is(at, "<") && token_is(at - 1, "template") && parts->head_count < MOST_HEADS) {
            parts->declarator.first = past_unit(walk, at, range.end);
            parts->heads[parts->head_count++] = (struct token_range){at + 1, parts->declarator.first - 1};
        } else if (token_is(at, ":") && token_is_one_of(at - 1, ")|noexcept")) {
            has_initializers = true;
        } else if (token_is(at, ";") || (token_is(at, "{") && !is_initializer(at, has_initializers))) {
            parts->declarator.end = at;
            parts->body = token_is(at, "{") ? at : NULL;
            return past_brackets(walk, at);
        }
    }
    return range.end;
}

// The name that begins here, as in `Tile<T, N>::Row::operator`, with its qualifiers and their arguments.
static struct token_range qualified_name_at(const struct scope_walk *walk, token_t first, token_t end)
{
    token_t at = first;
    while (at < end && at->kind == SOURCE_WORD) {
        at++;
        if (at < end && opens_arguments(at))
            at = past_unit(walk, at, end);
        if (at >= end || !token_is(at, "::"))
            break;

        at++;
        if (at < end && token_is(at, "~"))
            at++;
    }
    return (struct token_range){first, at};
}

static bool ends_in_identifier(const struct scope_walk *walk, struct token_range name, const char *identifier)
{
    token_t last = name.first;
    for (token_t at = name.first; at < name.end; at = past_unit(walk, at, name.end))
        if (at->kind == SOURCE_WORD)
            last = at;
    return token_is(last, identifier);
}

// These give an empty range if the declaration is not of their kind.

// Macros and attributes may have parentheses too, so only the name that is being looked for can be recognised.
static struct token_range find_function_name(const struct scope_walk *walk, struct token_range declarator)
{
    const char *wanted = walk->query.identifier;
    for (token_t at = declarator.first; at < declarator.end;) {
        struct token_range name = qualified_name_at(walk, at, declarator.end);
        bool has_parameters = token_is(name.end, "(") || string_equal(wanted, "operator");
        if (name.end > at && has_parameters && ends_in_identifier(walk, name, wanted))
            return name;
        at = MAX(name.end, past_unit(walk, at, declarator.end));
    }
    return (struct token_range){0};
}

// The name is the last thing before any base classes, as in `struct alignas(16) Tile<T, 1> final : Base`.
static struct token_range find_name_after(const struct scope_walk *walk, struct token_range declarator,
                                          const char *keys)
{
    token_t key = find_unit(walk, declarator, keys);
    if (key == declarator.end)
        return (struct token_range){0};

    token_t end = find_unit(walk, (struct token_range){key, declarator.end}, ":|=");
    if (token_is(end - 1, "final"))
        end--;

    for (token_t at = key + 1; at < end; at = past_unit(walk, at, end))
        if (qualified_name_at(walk, at, end).end == end)
            return (struct token_range){at, end};
    return (struct token_range){0};
}

static struct token_range find_alias_name(const struct scope_walk *walk, struct token_range declarator)
{
    if (find_unit(walk, declarator, "typedef") == declarator.end)
        return find_name_after(walk, declarator, "using");

    // The name may be within parentheses, as a pointer to a function's is.
    for (token_t at = declarator.end; at-- > declarator.first;)
        if (token_is(at, walk->query.identifier))
            return (struct token_range){at, at + 1};
    return (struct token_range){0};
}

// The heads go to the qualifiers that have arguments, in order, and one that is left over goes to the name itself.
static void enter_name(struct scope_walk *walk, const struct declaration_parts *parts, struct token_range name,
                       enum declared_kind kind)
{
    size_t outer_count = walk->around.count;
    size_t next_head = 0;
    for (token_t at = name.first; at && at < name.end; at = past_unit(walk, at, name.end)) {
        if (at->kind != SOURCE_WORD)
            continue;

        struct declared_scope scope = {kind == DECLARED_FUNCTION ? DECLARED_TYPE : kind,
                                       text_of(walk, (struct token_range){at, at + 1})};
        if (at + 1 < name.end && opens_arguments(at + 1)) {
            scope.pattern = text_of(walk, (struct token_range){at, past_unit(walk, at + 1, name.end)});
            if (next_head < parts->head_count)
                read_head(walk, parts->heads[next_head++], &scope);
        }
        VEC_PUSH(walk->around, scope);
    }

    if (walk->around.count == outer_count)
        VEC_PUSH(walk->around, {kind, ""});
    VEC_LAST(walk->around).kind = kind;
    if (next_head < parts->head_count)
        read_head(walk, parts->heads[parts->head_count - 1], &VEC_LAST(walk->around));
}

static struct token_range find_wanted_name(const struct scope_walk *walk, const struct declaration_parts *parts)
{
    if (walk->query.kind == DECLARED_FUNCTION)
        return parts->body ? find_function_name(walk, parts->declarator) : (struct token_range){0};

    struct token_range name = find_alias_name(walk, parts->declarator);
    if (!name.first)
        name = find_name_after(walk, parts->declarator, CLASS_KEYS);
    return name.first && ends_in_identifier(walk, name, walk->query.identifier) ? name : (struct token_range){0};
}

static void enter_body(struct scope_walk *walk, const struct declaration_parts *parts)
{
    struct token_range declarator = parts->declarator;
    struct token_range class_name = find_name_after(walk, declarator, CLASS_KEYS);
    bool is_linkage = parts->body[-1].kind == SOURCE_LITERAL;

    if (find_unit(walk, declarator, "namespace") < declarator.end)
        enter_name(walk, parts, find_name_after(walk, declarator, "namespace"), DECLARED_NAMESPACE);
    else if (!is_linkage)
        enter_name(walk, parts, class_name, class_name.first ? DECLARED_TYPE : DECLARED_FUNCTION);
}

static void walk_declarations(struct scope_walk *walk, struct token_range range, unsigned depth)
{
    size_t outer_count = walk->around.count;
    unsigned line = walk->query.line;

    while (range.first < range.end && depth < DEEPEST_SCOPE && (!line || range.first->line <= line)) {
        struct declaration_parts parts;
        range.first = read_declaration(walk, range, &parts);
        if (range.first[-1].line < line)
            continue;

        struct token_range name = find_wanted_name(walk, &parts);
        if (name.first) {
            enter_name(walk, &parts, name, walk->query.kind);
            VEC_PUSH(*walk->paths, {VEC_TO_ARENA(walk->arena, walk->around), walk->around.count});
        } else if (parts.body) {
            enter_body(walk, &parts);
            walk_declarations(walk, (struct token_range){parts.body + 1, range.first - 1}, depth + 1);
        }
        walk->around.count = outer_count;
    }
}

static struct token_range whole_file(token_t tokens)
{
    struct token_range file = {tokens + 1, tokens + 1};
    while (file.end->kind != SOURCE_END)
        file.end++;
    return file;
}

void find_declared_paths(const struct source_token *tokens, struct declaration_query query, struct arena *arena,
                         declared_path_list *paths)
{
    struct scope_walk walk = {tokens, query, arena, .paths = paths};
    walk_declarations(&walk, whole_file(tokens), 0);
    VEC_FREE(walk.around);
}

// The bracket of a subscript follows an operand, and a lambda's does not.
static bool opens_lambda(token_t token)
{
    bool follows_operand = token[-1].kind == SOURCE_WORD || token_is_one_of(token - 1, ")|]");
    return token_is(token, "[") && (!follows_operand || token_is(token - 1, "return"));
}

// What follows the captures of the lambda, or null.
static token_t find_lambda(const struct scope_walk *walk, struct token_range file, unsigned line, bool is_first_line)
{
    token_t found = NULL;
    size_t count_on_line = 0;
    for (token_t at = file.first; at < file.end && at->line <= line; at++) {
        if (!opens_lambda(at))
            continue;

        struct token_range rest = {past_brackets(walk, at), file.end};
        unsigned last_line = past_brackets(walk, find_unit(walk, rest, "{|;"))[-1].line;
        if (at->line == line || (!is_first_line && last_line == line))
            count_on_line++;
        if (last_line >= line)
            found = rest.first;
    }
    return count_on_line == (is_first_line ? 1 : 0) ? found : NULL;
}

bool find_lambda_head(const struct source_token *tokens, unsigned line, bool is_first_line, struct arena *arena,
                      struct declared_scope *head)
{
    struct scope_walk walk = {tokens, .arena = arena};
    struct token_range file = whole_file(tokens);
    token_t opening = find_lambda(&walk, file, line, is_first_line);
    if (!opening || !token_is(opening, "<"))
        return false;

    struct token_range rest = {opening + 1, file.end};
    *head = (struct declared_scope){DECLARED_FUNCTION, "operator"};
    read_head(&walk, (struct token_range){rest.first, find_unit(&walk, rest, ">|;")}, head);
    return true;
}
