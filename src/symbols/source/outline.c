// Finds a file's functions, and follows their statements far enough to know where each block and scope ends.
#include "symbols/source/outline.h"

#include "symbols/source/scanner.h"

enum { DEEPEST_NESTING = 256 };

static uint32_t scan_statement(struct source_scanner *scanner, struct token_span span);

static struct token_span inside_brackets(const struct source_scanner *scanner, uint32_t open)
{
    return (struct token_span){open + 1, MAX(open + 1, scanner->tokens[open].partner)};
}

// Ends the scope of the variables that were declared since `in_scope` had this count.
static void end_scope(struct source_scanner *scanner, size_t count, unsigned last_line)
{
    for (size_t i = count; i < scanner->in_scope.count; i++)
        scanner->in_scope.items[i]->scope.last = last_line;
    scanner->in_scope.count = count;
}

// Blocks

// Scans the braces or the one statement that the span begins with, and gives the index after that. The caller fills in
// the block's `statement`.
static uint32_t scan_block(struct source_scanner *scanner, struct token_span span, struct outline_block **result)
{
    struct outline_block *block = ARENA_NEW(scanner->arena, struct outline_block);
    block->parent = scanner->block;
    scanner->block = block;
    size_t outer_count = scanner->in_scope.count;

    uint32_t end = past_group(scanner, span.first);
    struct token_span inside = inside_brackets(scanner, span.first);
    if (span.first < span.end && token_is(&scanner->tokens[span.first], "{")) {
        for (uint32_t at = inside.first; at < inside.end;)
            at = scan_statement(scanner, (struct token_span){at, inside.end});
    } else {
        end = scan_statement(scanner, span);
        inside = (struct token_span){span.first, end};
    }

    block->inside = lines_of(scanner, inside);
    end_scope(scanner, outer_count, block->inside.last);
    scanner->block = block->parent;
    *result = block;
    return MIN(end, span.end);
}

// Functions

static void scan_parameters(struct source_scanner *scanner, struct token_span list)
{
    uint32_t first = list.first;
    for (uint32_t at = first; at <= list.end; at = past_group(scanner, at)) {
        // A comma in a type's template arguments does not end a parameter.
        uint32_t past_arguments = past_template_arguments(scanner, (struct token_span){at, list.end});
        if (past_arguments) {
            at = past_arguments - 1;
        } else if (at == list.end || token_is(&scanner->tokens[at], ",")) {
            scan_clause(scanner, (struct token_span){first, at}, IN_PARAMETERS);
            first = at + 1;
        }
    }
}

static struct line_span find_own_lines(const struct source_scanner *scanner, uint32_t brace)
{
    const struct source_token *open = &scanner->tokens[brace];
    const struct source_token *close = &scanner->tokens[open->partner];
    return (struct line_span){open->line + 1, close[-1].line};
}

// The header runs from `first` to the brace that opens the body.
static void scan_function(struct source_scanner *scanner, uint32_t first, uint32_t brace)
{
    struct source_scanner outer = *scanner;
    struct token_span body = {brace, past_group(scanner, brace)};
    struct outline_function *function = ARENA_NEW(scanner->arena, struct outline_function);
    *function = (struct outline_function){
        .next = scanner->outline->functions,
        .parent = scanner->function,
        .header = lines_of(scanner, (struct token_span){first, brace + 1}),
        .own_lines = find_own_lines(scanner, brace),
        .last_line = lines_of(scanner, body).last,
    };
    scanner->outline->functions = function;
    if (outer.function) {
        function->next_nested = outer.function->first_nested;
        outer.function->first_nested = function;
    }

    scanner->function = function;
    scanner->function_conditions = scanner->tokens[brace].conditions;
    scanner->block = NULL;
    scanner->first_own = scanner->in_scope.count;
    scanner->statement = (struct token_span){first, brace};
    for (uint32_t at = first; at < brace; at = past_group(scanner, at))
        if (token_is(&scanner->tokens[at], "("))
            scan_parameters(scanner, inside_brackets(scanner, at));

    struct outline_block *block;
    scan_block(scanner, body, &block);
    block->statement = (struct line_span){function->header.first, function->last_line};
    end_scope(scanner, scanner->first_own, function->last_line);

    // The list may have moved as it grew.
    outer.in_scope = scanner->in_scope;
    *scanner = outer;
}

// Whether a brace opens a function's body, given what its declaration or its expression has so far.
static bool opens_body(const struct source_scanner *scanner, uint32_t first, uint32_t brace)
{
    const struct source_token *tokens = scanner->tokens;
    for (uint32_t at = first + 1; at < brace; at = past_group(scanner, at))
        if (token_is(&tokens[at], "->") && token_is_one_of(&tokens[at - 1], ")|const|noexcept|mutable"))
            return true;

    uint32_t last = brace - 1;
    while (last > first &&
           token_is_one_of(&tokens[last], "const|volatile|noexcept|override|final|mutable|constexpr|&|&&"))
        last--;
    return last >= first && token_is_one_of(&tokens[last], ")|}");
}

// Scans a file, a namespace or a class.
static void scan_declarations(struct source_scanner *scanner, struct token_span span)
{
    if (scanner->depth == DEEPEST_NESTING)
        return;
    scanner->depth++;

    const struct source_token *tokens = scanner->tokens;
    uint32_t first = span.first;
    for (uint32_t at = span.first; at < span.end; at = past_group(scanner, at)) {
        bool is_brace = token_is(&tokens[at], "{");
        bool is_body = is_brace && opens_body(scanner, first, at);
        if (is_body)
            scan_function(scanner, first, at);
        else if (is_brace)
            scan_declarations(scanner, inside_brackets(scanner, at));

        // A constructor's header may have braces of its own, as in `Pair(int a) : first{a} {`.
        bool header_goes_on = !is_body && token_is_one_of(&tokens[past_group(scanner, at)], ",|{");
        if (token_is(&tokens[at], ";") || (is_brace && !header_goes_on))
            first = past_group(scanner, at);
    }
    scanner->depth--;
}

// Expressions

// A lambda begins with its captures, or with a macro that stands for them, such as KOKKOS_LAMBDA. Gives the brace of
// its body, or zero if none begins here.
static uint32_t find_lambda_body(const struct source_scanner *scanner, struct token_span span)
{
    const struct source_token *token = &scanner->tokens[span.first];
    bool follows_value = token[-1].kind != SOURCE_MARK || token_is_one_of(token - 1, ")|]");
    bool has_captures = token_is(token, "[") && (!follows_value || token_is(token - 1, "return"));
    bool may_be_macro = token->kind == SOURCE_WORD && token_is(token + 1, "(") && !token_is(token, "decltype");
    if (!has_captures && !may_be_macro)
        return 0;

    uint32_t brace = find_outside_brackets(scanner, span, "{|;|,|+|-|=|?");
    if (brace == span.end || !token_is(&scanner->tokens[brace], "{"))
        return 0;
    return has_captures || opens_body(scanner, span.first, brace) ? brace : 0;
}

void scan_expression(struct source_scanner *scanner, struct token_span span)
{
    for (uint32_t at = span.first; at < span.end; at++) {
        uint32_t body =
            scanner->depth < DEEPEST_NESTING ? find_lambda_body(scanner, (struct token_span){at, span.end}) : 0;
        if (body) {
            scan_function(scanner, at, body);
            at = past_group(scanner, body) - 1;
        } else {
            scan_name(scanner, at);
        }
    }
}

// Statements

// Scans the brackets after `if`, `for`, `while` or `switch`, and gives the index after them.
static uint32_t scan_header(struct source_scanner *scanner, struct token_span span)
{
    uint32_t open = find_outside_brackets(scanner, span, "(");
    if (open == span.end)
        return span.end;

    struct token_span inside = inside_brackets(scanner, open);
    scanner->statement = (struct token_span){span.first, past_group(scanner, open)};
    for (uint32_t first = inside.first; first < inside.end;) {
        struct token_span clause = {first, find_outside_brackets(scanner, (struct token_span){first, inside.end}, ";")};
        bool is_initializer = first == inside.first && clause.end < inside.end;
        scan_clause(scanner, clause, is_initializer ? IN_STATEMENT : IN_CONDITION);
        first = clause.end + 1;
    }
    return MIN(past_group(scanner, open), span.end);
}

static uint32_t scan_controlled(struct source_scanner *scanner, struct token_span span)
{
    const struct source_token *tokens = scanner->tokens;
    size_t outer_count = scanner->in_scope.count;
    bool is_do = token_is(&tokens[span.first], "do");
    uint32_t at = is_do ? span.first + 1 : scan_header(scanner, span);

    struct outline_block *body;
    struct outline_block *other = NULL;
    at = scan_block(scanner, (struct token_span){at, span.end}, &body);
    if (is_do && at < span.end && token_is(&tokens[at], "while"))
        at = scan_header(scanner, (struct token_span){at, span.end});
    if (at < span.end && token_is(&tokens[span.first], "if") && token_is(&tokens[at], "else"))
        at = scan_block(scanner, (struct token_span){at + 1, span.end}, &other);

    body->statement = lines_of(scanner, (struct token_span){span.first, at});
    if (other)
        other->statement = body->statement;
    end_scope(scanner, outer_count, body->statement.last);

    // The semicolon of a `do` is part of it, which matters if an `else` comes next.
    return is_do && at < span.end && token_is(&tokens[at], ";") ? at + 1 : at;
}

// Takes note if the span has its line to itself, apart from braces.
static void note_content(struct source_scanner *scanner, struct token_span span, enum line_content content)
{
    unsigned line = scanner->tokens[span.first].line;
    const struct source_token *before = &scanner->tokens[span.first - 1];
    const struct source_token *after = &scanner->tokens[span.end];
    while (token_is_one_of(before, "{|}"))
        before--;
    while (token_is_one_of(after, "{|}|;"))
        after++;

    if (before->line < line && after->line > line)
        scanner->outline->contents[line] = content;
}

// Gives the index after the label that the span begins with, or zero if it has none.
static uint32_t scan_label(struct source_scanner *scanner, struct token_span span)
{
    const struct source_token *tokens = scanner->tokens;
    const struct source_token *first = &tokens[span.first];
    if (!token_is(first, "case") && !(first->kind == SOURCE_WORD && token_is(first + 1, ":")))
        return 0;

    uint32_t end = MIN(find_outside_brackets(scanner, span, ":") + 1, span.end);
    note_content(scanner, (struct token_span){span.first, end}, LINE_LABEL);
    return end;
}

static bool defines_type(const struct source_scanner *scanner, struct token_span span)
{
    const struct source_token *first = &scanner->tokens[span.first];
    if (!token_is_one_of(first, "struct|class|union|enum"))
        return false;

    uint32_t at = find_outside_brackets(scanner, span, "{|=|(");
    return at < span.end && token_is(&scanner->tokens[at], "{");
}

static uint32_t scan_simple(struct source_scanner *scanner, struct token_span span)
{
    // A macro may stand before a loop, as a pragma does, or for a loop's header.
    const struct source_token *tokens = scanner->tokens;
    uint32_t end = find_outside_brackets(scanner, span, ";|if|for|while|do|switch");
    if (tokens[span.first].kind == SOURCE_WORD && token_is(&tokens[span.first + 1], "(")) {
        uint32_t past_arguments = past_group(scanner, span.first + 1);
        if (token_is(&tokens[past_arguments], "{"))
            return scan_controlled(scanner, span);
    }

    scanner->statement = (struct token_span){span.first, MAX(end, span.first + 1)};
    if (defines_type(scanner, scanner->statement))
        scan_declarations(scanner, scanner->statement);
    else
        scan_clause(scanner, (struct token_span){span.first, end}, IN_STATEMENT);
    return end < span.end && token_is(&tokens[end], ";") ? end + 1 : end;
}

static uint32_t scan_any_statement(struct source_scanner *scanner, struct token_span span)
{
    const struct source_token *first = &scanner->tokens[span.first];
    if (token_is_one_of(first, "if|for|while|do|switch"))
        return scan_controlled(scanner, span);

    // An `else` has no `if` when an #if has hidden the structure.
    if (token_is_one_of(first, "else|try"))
        return span.first + 1;

    if (token_is(first, "{")) {
        struct outline_block *block;
        uint32_t end = scan_block(scanner, span, &block);
        block->statement = lines_of(scanner, (struct token_span){span.first, end});
        return end;
    }

    if (token_is(first, "break"))
        note_content(scanner, (struct token_span){span.first, span.first + 1}, LINE_BREAK);

    uint32_t past_label = scan_label(scanner, span);
    return past_label ? past_label : scan_simple(scanner, span);
}

// Gives the index after the statement that the span begins with.
static uint32_t scan_statement(struct source_scanner *scanner, struct token_span span)
{
    if (span.first >= span.end || scanner->depth == DEEPEST_NESTING)
        return span.end;

    scanner->depth++;
    uint32_t end = scan_any_statement(scanner, span);
    scanner->depth--;
    return end;
}

const struct outline *outline_source(const char *text, struct arena *arena)
{
    source_token_list tokens = {0};
    split_source(text, &tokens);

    struct outline *outline = ARENA_NEW(arena, struct outline);
    outline->line_count = VEC_LAST(tokens).line;
    outline->contents = ARENA_ARRAY(arena, enum line_content, outline->line_count + 1);

    struct source_scanner scanner = {.arena = arena, .tokens = tokens.items, .outline = outline};
    scan_declarations(&scanner, (struct token_span){1, (uint32_t)tokens.count - 1});

    VEC_FREE(scanner.in_scope);
    VEC_FREE(tokens);
    return outline;
}
