// Tells declarations from expressions, and assignments from other uses, by their shapes alone.
#include <ctype.h>

#include "base/text.h"
#include "symbols/source/scanner.h"

uint32_t find_outside_brackets(const struct source_scanner *scanner, struct token_span span, const char *list)
{
    uint32_t at = span.first;
    while (at < span.end && !token_is_one_of(&scanner->tokens[at], list))
        at = past_group(scanner, at);
    return MIN(at, span.end);
}

struct line_span lines_of(const struct source_scanner *scanner, struct token_span span)
{
    return (struct line_span){scanner->tokens[span.first].line, scanner->tokens[span.end - 1].line};
}

// Uses

static struct outline_use *add_use(struct source_scanner *scanner, struct outline_variable *variable)
{
    struct outline_use *use = ARENA_NEW(scanner->arena, struct outline_use);
    *use = (struct outline_use){variable->uses, lines_of(scanner, scanner->statement), scanner->block};
    variable->uses = use;
    return use;
}

// Only the value of a bool is ever found by counting.
static void count_equals_signs(const struct source_scanner *scanner, const struct outline_variable *variable,
                               uint32_t own, struct outline_use *use)
{
    enum { FURTHEST = 1024 }; // In tokens.
    const struct source_token *tokens = scanner->tokens;
    if (!variable->is_bool || !token_is(&tokens[own], "="))
        return;

    uint32_t at = own;
    while (at > 1 && tokens[at - 1].line >= use->lines.first && own - at < FURTHEST)
        at--;
    for (; tokens[at].kind != SOURCE_END && tokens[at].line <= use->lines.last && at < own + FURTHEST; at++) {
        if (at == own)
            use->equals_sign = use->equals_signs;
        if (token_is(&tokens[at], "="))
            use->equals_signs++;
    }
}

static bool is_assigning_operator(const struct source_token *token)
{
    return token_is_one_of(token, "=|+=|-=|*=|/=|%=|&=|^=|<<=|>>=") || token_is(token, "|=");
}

// As in asm("..." : "=r"(name)).
static bool is_output_of_assembly(const struct source_token *name)
{
    if (!token_is(name - 1, "(") || name[-2].kind != SOURCE_LITERAL)
        return false;
    return starts_with(name[-2].text, "\"=") || starts_with(name[-2].text, "\"+");
}

// A statement such as SWAP(a, b) may do anything to its arguments.
static bool is_argument_of_macro(const struct source_scanner *scanner, const struct source_token *name)
{
    const struct source_token *first = &scanner->tokens[scanner->statement.first];
    if (first->kind != SOURCE_WORD || !token_is(first + 1, "(") || first[1].partner + 1 < scanner->statement.end)
        return false;

    for (uint32_t i = 0; i < first->length; i++)
        if (islower((unsigned char)first->text[i]))
            return false;
    return token_is_one_of(name - 1, "(|,") && token_is_one_of(name + 1, ")|,");
}

static bool is_assigned(const struct source_token *name)
{
    // A struct that is in a register changes with its members. And macros put their arguments in brackets.
    const struct source_token *before = name - 1;
    const struct source_token *after = name + 1;
    while (token_is(before, "(") && token_is(after, ")") && before[-1].kind != SOURCE_WORD) {
        before--;
        after++;
    }
    while (token_is(after, ".") && after[1].kind == SOURCE_WORD)
        after += 2;

    // `*p = 1` and `++p[0]` change what p points to, but `*p++` changes p.
    if (token_is_one_of(after, "++|--"))
        return true;
    if (is_assigning_operator(after))
        return !token_is(before, "*");
    if (token_is_one_of(before, "++|--"))
        return !token_is_one_of(after, "[|->|(");
    return is_output_of_assembly(name);
}

// The present function's variable that the token names, or null.
static struct outline_variable *find_variable(const struct source_scanner *scanner, const struct source_token *name)
{
    if (name->kind != SOURCE_WORD || token_is_one_of(name - 1, ".|->|::"))
        return NULL;

    for (size_t i = scanner->in_scope.count; i > scanner->first_own; i--)
        if (token_is(name, scanner->in_scope.items[i - 1]->name))
            return scanner->in_scope.items[i - 1];
    return NULL;
}

// If a word of a macro's definition is one of its parameters, gives the first token of the argument. Otherwise the
// word.
static const struct source_token *substitute(const struct source_scanner *scanner, uint32_t macro,
                                             const struct source_token *definition, const struct source_token *word)
{
    const struct source_token *tokens = scanner->tokens;
    if (*tokens[macro].definition != '(' || !token_is(&tokens[macro + 1], "("))
        return word;

    struct token_span arguments = {macro + 2, tokens[macro + 1].partner};
    for (uint32_t at = 2; at < definition[1].partner && arguments.first < arguments.end; at += 2) {
        if (definition[at].length == word->length && memcmp(definition[at].text, word->text, word->length) == 0)
            return &tokens[arguments.first];
        arguments.first = find_outside_brackets(scanner, arguments, ",") + 1;
    }
    return word;
}

// Notes what the macro's own text assigns. The macros that it uses in turn are not followed.
static void scan_macro(struct source_scanner *scanner, uint32_t index)
{
    const struct source_token *macro = &scanner->tokens[index];
    AUTO_ARENA struct arena arena = {0};
    source_token_list definition = {0};
    split_source(arena_string(&arena, macro->definition, macro->definition_length), &definition);

    VEC_EACH(word, definition) {
        if (word->kind != SOURCE_WORD || !is_assigned(word))
            continue;

        struct outline_variable *variable = find_variable(scanner, substitute(scanner, index, definition.items, word));
        if (variable) {
            struct outline_use *use = add_use(scanner, variable);
            use->assigns = true;
            use->reads = true;
        }
    }
    VEC_FREE(definition);
}

void scan_name(struct source_scanner *scanner, uint32_t index)
{
    const struct source_token *name = &scanner->tokens[index];
    if (name->definition)
        scan_macro(scanner, index);

    struct outline_variable *variable = find_variable(scanner, name);
    if (!variable)
        return;

    struct outline_use *use = add_use(scanner, variable);
    use->assigns = is_assigned(name) || is_argument_of_macro(scanner, name);
    use->reads = !use->assigns || !token_is(name + 1, "=");
    if (use->assigns)
        count_equals_signs(scanner, variable, index + 1, use);
}

// Declarations

// What comes before a declaration's first name.
struct declared_type {
    uint32_t name; // The token after it.
    bool is_bool, is_static;
};

uint32_t past_template_arguments(const struct source_scanner *scanner, struct token_span span)
{
    if (!token_is(&scanner->tokens[span.first], "<"))
        return 0;

    unsigned depth = 0;
    for (uint32_t at = span.first; at < span.end; at = past_group(scanner, at)) {
        if (token_is(&scanner->tokens[at], "<"))
            depth++;
        if (token_is(&scanner->tokens[at], ">"))
            depth--;
        if (depth == 0)
            return at + 1;
    }
    return 0;
}

static bool begins_expression(const struct source_token *token)
{
    return token_is_one_of(token, "return|goto|throw|delete|new|using|typedef|sizeof|operator|asm|__asm__|"
                                  "co_return|and|or|not|xor");
}

static bool is_qualifier(const struct source_token *token)
{
    return token_is_one_of(token, "const|constexpr|volatile|register|static|extern|struct|class|enum|union|typename|"
                                  "template|__restrict__|__restrict|__shared__|__grid_constant__");
}

static bool is_built_in_type(const struct source_token *token)
{
    return token_is_one_of(token, "void|bool|char|short|int|long|signed|unsigned|float|double|auto");
}

// A declaration is at least two words, apart from qualifiers, and the last of them is its name.
static bool read_type(const struct source_scanner *scanner, struct token_span span, struct declared_type *type)
{
    const struct source_token *tokens = scanner->tokens;
    unsigned words = 0;
    uint32_t at = span.first;

    while (at < span.end) {
        const struct source_token *token = &tokens[at];
        uint32_t next = at + 1;
        if (begins_expression(token))
            return false;

        if (token_is_one_of(token, "decltype|alignas|__align__|__attribute__") && token_is(token + 1, "(")) {
            words += token_is(token, "decltype");
            next = past_group(scanner, at + 1);
        } else if (token_is(token, "[") && token_is(token + 1, "[")) {
            next = past_group(scanner, at);
        } else if (token_is(token, "<") && words) {
            next = past_template_arguments(scanner, (struct token_span){at, span.end});
            if (!next)
                return false;
        } else if (token->kind == SOURCE_WORD) {
            type->is_bool |= token_is(token, "bool");
            type->is_static |= token_is_one_of(token, "static|extern|__shared__");
            if (!is_qualifier(token) && !(words && token_is(token - 1, "::")))
                words++;
        } else if (!token_is(token, "::") && !(words && token_is_one_of(token, "*|&|&&"))) {
            break;
        }
        at = next;
    }

    const struct source_token *last = &tokens[at - 1];
    bool opens_bindings = words == 1 && token_is(&tokens[at], "[") && token_is_one_of(last, "auto|&|&&");
    type->name = opens_bindings ? at : at - 1;
    if (opens_bindings)
        return true;
    if (words < 2 || last->kind != SOURCE_WORD || is_qualifier(last) || is_built_in_type(last))
        return false;
    return !token_is(last - 1, "::") && (at >= span.end || token_is_one_of(&tokens[at], "=|,|(|{|[|:"));
}

static void declare(struct source_scanner *scanner, uint32_t index, struct declared_type type,
                    enum declaration_site site, bool has_value)
{
    const struct source_token *name = &scanner->tokens[index];
    struct outline_variable *variable = ARENA_NEW(scanner->arena, struct outline_variable);
    *variable = (struct outline_variable){
        .next = scanner->function->variables,
        .name = arena_string(scanner->arena, name->text, name->length),
        .line = name->line,
        .scope.first = scanner->tokens[scanner->statement.first].line,
        .is_parameter = site == IN_PARAMETERS,
        .is_bool = type.is_bool && !token_is_one_of(name - 1, "*|&|&&") && !token_is(name + 1, "["),
        .is_unsure = type.is_static || name->conditions > scanner->function_conditions,
    };
    scanner->function->variables = variable;
    VEC_PUSH(scanner->in_scope, variable);

    if (has_value && site != IN_PARAMETERS) {
        struct outline_use *use = add_use(scanner, variable);
        use->assigns = true;
        use->declares = true;
        count_equals_signs(scanner, variable, index + 1, use);
    }
}

// As in `auto [a, b] = pair`.
static void declare_bindings(struct source_scanner *scanner, uint32_t bracket, enum declaration_site site)
{
    for (uint32_t at = bracket + 1; at < scanner->tokens[bracket].partner; at++)
        if (scanner->tokens[at].kind == SOURCE_WORD)
            declare(scanner, at, (struct declared_type){0}, site, true);
}

// The name of the next declarator, or the span's end. A comma may also part template arguments, as in `x = f<a, b>()`.
static uint32_t find_next_declarator(const struct source_scanner *scanner, struct token_span span)
{
    const struct source_token *tokens = scanner->tokens;
    for (uint32_t at = span.first; at < span.end; at = past_group(scanner, at)) {
        uint32_t past_arguments = past_template_arguments(scanner, (struct token_span){at, span.end});
        if (past_arguments && (past_arguments >= span.end || token_is_one_of(&tokens[past_arguments], "(|{|::|,")))
            at = past_arguments - 1;
        if (!token_is(&tokens[at], ","))
            continue;

        uint32_t name = at + 1;
        while (name < span.end && (token_is_one_of(&tokens[name], "*|&|&&") || is_qualifier(&tokens[name])))
            name++;
        bool ends_as_name = name + 1 >= span.end || token_is_one_of(&tokens[name + 1], "=|,|(|{|[");
        if (name < span.end && tokens[name].kind == SOURCE_WORD && ends_as_name)
            return name;
    }
    return span.end;
}

void scan_clause(struct source_scanner *scanner, struct token_span span, enum declaration_site site)
{
    const struct source_token *tokens = scanner->tokens;
    struct declared_type type = {0};
    bool is_declaration = span.first < span.end && read_type(scanner, span, &type);

    // Otherwise `if (a & b)` would declare b.
    if (is_declaration && site == IN_CONDITION)
        is_declaration = token_is_one_of(&tokens[past_group(scanner, type.name)], "=|{|:");
    if (!is_declaration) {
        if (site != IN_PARAMETERS)
            scan_expression(scanner, span);
        return;
    }

    for (uint32_t name = type.name; name < span.end;) {
        struct token_span rest = {past_group(scanner, name), span.end};
        rest.end = find_next_declarator(scanner, rest);
        if (token_is(&tokens[name], "["))
            declare_bindings(scanner, name, site);
        else
            declare(scanner, name, type, site, find_outside_brackets(scanner, rest, "=|(|{|:") < rest.end);

        scan_expression(scanner, rest);
        name = rest.end;
    }
}
