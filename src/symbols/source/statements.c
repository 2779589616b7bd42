// Follows namespaces, templates, blocks and lambdas.
#include "symbols/source/entity_reader.h"

static void read_statement(const struct entity_reader *reader, struct lexeme_range *text);

static struct entity *add_scope(const struct entity_reader *reader, enum entity_kind kind, const struct lexeme *start)
{
    return entity_add(reader->index, reader->scope, (struct entity){kind, .extent = {start, start}});
}

static void add_directive(struct entity *scope, struct entity *directive)
{
    struct entity *holder = scope->original ? scope->original : scope;
    directive->next_directive = holder->directives;
    holder->directives = directive;
}

// Namespaces

// All of a scope's unnamed namespaces are one.
static struct entity *open_namespace(const struct entity_reader *reader, const struct lexeme *name,
                                     struct lexeme_range body, bool is_inline)
{
    static const struct lexeme unnamed = {.text = "", .kind = SOURCE_WORD};
    const struct namesake *known = entities_named(reader->index, reader->scope, name ? name : &unnamed);
    while (known && known->entity->kind != ENTITY_NAMESPACE)
        known = known->next;

    struct entity *opening = add_scope(reader, ENTITY_NAMESPACE, body.first);
    opening->extent = body;
    opening->name = name ? name : &unnamed;
    opening->original = known ? known->entity : opening;
    if (!known)
        entity_enter(reader->index, reader->scope, opening);
    if (!known && (is_inline || !name))
        add_directive(reader->scope, opening);
    return opening;
}

// After the keyword.
static void read_namespace(const struct entity_reader *reader, struct lexeme_range *text, bool is_inline)
{
    struct lexeme_range names = take_up_to(text, "{|=|;");
    if (range_accept(text, "=")) {
        struct lexeme_range target = take_up_to(text, ";");
        if (range_starts_with_word(names))
            entity_add(reader->index, reader->scope,
                       (struct entity){ENTITY_IMPORT, names.first, {names.first, target.end}, .value = target});
        return;
    }
    if (!range_starts_with(*text, "{"))
        return;

    struct lexeme_range body = take_brackets(text);
    struct entity_reader inner = *reader;
    do {
        is_inline |= range_accept(&names, "inline");
        const struct lexeme *name = range_starts_with_word(names) ? names.first++ : NULL;
        inner = reader_within(&inner, open_namespace(&inner, name, body, is_inline));
        is_inline = false;
    } while (range_accept(&names, "::"));
    read_statements(&inner, body);
}

// After the keyword.
static void read_using(const struct entity_reader *reader, struct lexeme_range *text)
{
    struct lexeme_range rest = take_up_to(text, ";");
    struct entity entity = {.extent = rest};
    if (range_accept(&rest, "namespace|enum")) {
        entity.kind = ENTITY_DIRECTIVE;
        entity.value = rest;
        add_directive(reader->scope, entity_add(reader->index, reader->scope, entity));
        return;
    }

    struct lexeme_range before = take_up_to(&rest, "=");
    if (is_empty_range(before))
        return;
    if (range_accept(&rest, "=")) {
        entity.kind = ENTITY_ALIAS;
        entity.name = before.first;
        entity.type = rest;
        entity_add(reader->index, reader->scope, entity);
        return;
    }

    while (!is_empty_range(before)) {
        entity.kind = ENTITY_IMPORT;
        entity.value = take_item(&before);
        if (entity.value.end - entity.value.first < 2)
            continue;

        // "using Base::Base" brings in constructors, and leaves the meaning of Base alone.
        entity.name = entity.value.end - 1;
        entity.is_unlisted = same_spelling(entity.name, entity.value.first);
        entity_add(reader->index, reader->scope, entity);
    }
}

// Templates

static void read_template_parameter(const struct entity_reader *reader, struct lexeme_range text)
{
    struct lexeme_range rest = text, ignored;
    if (range_accept(&rest, "template"))
        take_angles(&rest, &ignored);

    struct entity parameter = {ENTITY_TYPE_PARAMETER, .extent = text};
    bool may_be_type = range_accept(&rest, "class|typename");
    parameter.is_pack = range_accept(&rest, "...");
    if (range_starts_with_word(rest))
        parameter.name = rest.first++;

    if (may_be_type && (is_empty_range(rest) || range_accept(&rest, "="))) {
        parameter.value = rest;
        entity_add(reader->index, reader->scope, parameter);
    } else {
        read_parameter(reader, text, ENTITY_VALUE_PARAMETER);
    }
}

// After the keyword.
static void read_template(const struct entity_reader *reader, struct lexeme_range *text)
{
    const struct lexeme *start = text->first;
    struct lexeme_range parameters;
    if (!take_angles(text, &parameters)) {
        take_up_to(text, ";|{");
        return;
    }

    struct entity_reader inner = reader_within(reader, add_scope(reader, ENTITY_HEAD, start));
    while (!is_empty_range(parameters))
        read_template_parameter(&inner, take_item(&parameters));
    read_statement(&inner, text);
    inner.scope->extent.end = text->first;
}

// Lambdas

// What is declared between the square or the angle brackets only needs to hide other things of its name.
static void hide_names(const struct entity_reader *reader, struct lexeme_range list, bool needs_initializer)
{
    while (!is_empty_range(list)) {
        struct lexeme_range item = take_item(&list);
        struct lexeme_range name = take_up_to(&item, "=|(|{");
        if (!is_empty_range(name) && (!needs_initializer || !is_empty_range(item)))
            entity_add(reader->index, reader->scope, (struct entity){ENTITY_VARIABLE, name.end - 1, name});
    }
}

// Starts at a square bracket.
static bool read_lambda(const struct entity_reader *reader, struct lexeme_range *text)
{
    struct lexeme_range rest = *text, template_parameters = {0};
    struct lexeme_range captures = take_brackets(&rest);
    struct entity lambda = {ENTITY_FUNCTION, .is_defined = true};
    while (range_starts_with_word(rest))
        rest.first++;
    take_angles(&rest, &template_parameters);
    if (range_starts_with(rest, "("))
        lambda.parameters = take_brackets(&rest);

    take_up_to(&rest, "{|;|,|=|)|]|}");
    if (!range_starts_with(rest, "{"))
        return false;
    lambda.value = take_brackets(&rest);
    lambda.extent = (struct lexeme_range){captures.end, rest.first};

    struct entity_reader inner = reader_within(reader, entity_add(reader->index, reader->scope, lambda));
    hide_names(&inner, captures, true);
    hide_names(&inner, template_parameters, false);
    *text = rest;
    return true;
}

static void read_block(const struct entity_reader *reader, struct lexeme_range *text)
{
    struct entity_reader inner = reader_within(reader, add_scope(reader, ENTITY_BLOCK, text->first));
    read_statements(&inner, take_brackets(text));
    inner.scope->extent.end = text->first;
}

void read_expression(const struct entity_reader *reader, struct lexeme_range text)
{
    bool follows_operand = false, follows_parenthesis = false;
    while (!is_empty_range(text)) {
        const struct lexeme *each = text.first;
        if (follows_parenthesis && lexeme_is(each, "{"))
            read_block(reader, &text);
        else if (follows_operand || !lexeme_is(each, "[") || !read_lambda(reader, &text))
            text.first++;

        follows_parenthesis = lexeme_is(each, "(");
        follows_operand = each->kind == SOURCE_MARK ? lexeme_is_one_of(each, ")|]") : !lexeme_is(each, "return");
    }
}

// Statements

// After `if`, `for` or the like. What the header declares is in scope to the statement's end.
static void read_control(const struct entity_reader *reader, struct lexeme_range *text, bool is_if)
{
    struct entity_reader inner = reader_within(reader, add_scope(reader, ENTITY_BLOCK, text->first));
    for (;;) {
        range_accept(text, "constexpr");
        struct lexeme_range header = range_starts_with(*text, "(") ? take_brackets(text) : (struct lexeme_range){0};
        for (bool is_first = true; !is_empty_range(header); is_first = false) {
            // Without an initializer, "a * b" is a test and not a declaration.
            struct lexeme_range clause = take_up_to(&header, ";"), rest = clause;
            bool has_semicolon = range_accept(&header, ";");
            take_up_to(&rest, "=|:|{");
            bool may_declare = !is_empty_range(rest) || (is_first && has_semicolon);
            if (!may_declare || !read_declaration(&inner, &clause))
                read_expression(&inner, clause);
        }

        struct entity_reader body = reader_within(&inner, add_scope(&inner, ENTITY_BLOCK, text->first));
        read_statement(&body, text);
        body.scope->extent.end = text->first;

        // A long chain of `else if` is read without going deeper.
        if (!is_if || !range_accept(text, "else"))
            break;
        if (!range_accept(text, "if")) {
            read_statement(&inner, text);
            break;
        }
    }
    inner.scope->extent.end = text->first;
}

static bool is_in_function(const struct entity *scope)
{
    return scope->kind == ENTITY_FUNCTION || scope->kind == ENTITY_BLOCK;
}

static bool skip_label(struct lexeme_range *text)
{
    struct lexeme_range rest = *text;
    if (range_accept(&rest, "case"))
        take_up_to(&rest, ":|;");
    else if (range_starts_with_word(rest))
        rest.first++;

    if (rest.first == text->first || !range_accept(&rest, ":"))
        return false;
    *text = rest;
    return true;
}

// Skips labels and attributes, and the macros before a statement's keyword that could not be expanded.
static void skip_decorations(struct lexeme_range *text)
{
    for (;;) {
        struct lexeme_range rest = *text;
        if (skip_label(text))
            continue;
        if (range_accept(&rest, "[") && range_starts_with(rest, "[")) {
            take_brackets(text);
            continue;
        }

        rest = *text;
        while (range_starts_with_word(rest) && !range_starts_with(rest, STATEMENT_WORDS "|inline|typename")) {
            rest.first++;
            if (range_starts_with(rest, "("))
                take_brackets(&rest);
        }
        if (rest.first == text->first || !range_starts_with(rest, STATEMENT_WORDS))
            return;
        *text = rest;
    }
}

static bool read_scope_statement(const struct entity_reader *reader, struct lexeme_range *text)
{
    struct lexeme_range rest = *text;
    bool is_inline = range_accept(&rest, "inline");
    if (range_accept(&rest, "namespace")) {
        read_namespace(reader, &rest, is_inline);
    } else if (range_accept(&rest, "template")) {
        read_template(reader, &rest);
    } else if (range_accept(&rest, "using")) {
        read_using(reader, &rest);
        range_accept(&rest, ";");
    } else if (range_accept(&rest, "extern") && !is_empty_range(rest) && rest.first->kind == SOURCE_LITERAL) {
        rest.first++;
        struct entity_reader inner = reader_within(reader, reader->scope);
        if (range_starts_with(rest, "{"))
            read_statements(&inner, take_brackets(&rest));
    } else {
        return false;
    }
    *text = rest;
    return true;
}

static void read_action(const struct entity_reader *reader, struct lexeme_range *text)
{
    const struct lexeme *first = text->first;
    if (reader->scope->kind == ENTITY_FUNCTION && !reader->scope->first_action && !lexeme_is(first, "static_assert"))
        reader->scope->first_action = first;

    struct entity_reader same = reader_within(reader, reader->scope);
    if (lexeme_is(first, "{")) {
        read_block(reader, text);
    } else if (range_accept(text, "if|for|while|switch|catch")) {
        read_control(reader, text, lexeme_is(first, "if"));
    } else if (range_accept(text, "do|try|else")) {
        read_statement(&same, text);
    } else {
        // Outside a function, what was not understood may end with a body and no semicolon.
        read_expression(reader, take_up_to(text, is_in_function(reader->scope) ? ";" : ";|{"));
        range_accept(text, ";");
    }
}

static void read_statement(const struct entity_reader *reader, struct lexeme_range *text)
{
    if (reader->depth > DEEPEST_READING) {
        reader->index->is_too_deep = true;
        text->first = text->end;
    }

    skip_decorations(text);
    if (is_empty_range(*text) || range_accept(text, ";") || read_scope_statement(reader, text))
        return;
    if (!read_declaration(reader, text))
        read_action(reader, text);
}

void read_statements(const struct entity_reader *reader, struct lexeme_range text)
{
    while (!is_empty_range(text)) {
        const struct lexeme *start = text.first;
        read_statement(reader, &text);
        if (text.first == start)
            text.first++;
    }
}

void read_function(struct entity_index *index, struct entity *function)
{
    if (function->is_read)
        return;
    function->is_read = true;

    const struct entity_reader reader = {index, function};
    for (struct lexeme_range rest = function->parameters; !is_empty_range(rest);)
        read_parameter(&reader, take_item(&rest), ENTITY_VARIABLE);
    read_statements(&reader, function->value);
}
