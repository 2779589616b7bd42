// Finds the scope of the line that a thread is at, and binds the parameters of the templates around it.
#include "eval/source/resolver.h"

#include "symbols/template_bindings.h"

struct lexeme_range lexemes_of_text(struct resolver *resolver, const char *text)
{
    lexeme_list lexemes = {0};
    split_string(text, &lexemes);
    pair_brackets(&lexemes);

    // A lexeme's neighbours may be looked at, so there is a blank one at each end.
    struct lexeme *copy = ARENA_ARRAY(resolver->arena, struct lexeme, lexemes.count + 2);
    for (size_t i = 0; i < lexemes.count; i++)
        copy[i + 1] = lexemes.items[i];
    struct lexeme_range range = {copy + 1, copy + 1 + lexemes.count};
    VEC_FREE(lexemes);
    return range;
}

const struct term *demangled_term(struct resolver *resolver, const char *text)
{
    static const char unnamed[] = "(anonymous namespace)::";
    char *plain = arena_format(resolver->arena, "%s", text);
    for (char *at = strstr(plain, unnamed); at; at = strstr(at, unnamed))
        memset(at, ' ', strlen(unnamed));

    const struct term *term;
    struct lookup_point from = {resolver->site.entities->global, .is_demangled = true};
    struct error *error = evaluate_term(resolver, from, lexemes_of_text(resolver, plain), &term);
    if (!error)
        return term;
    error_free(error);
    return make_term(resolver, (struct term){TERM_UNKNOWN, .name = text});
}

// Bindings

// The parts of the routine's name are matched with the scopes around the line, from the outermost on.
struct scope_matcher {
    struct resolver *resolver;
    const struct name_part *next, *end;
    const struct term_binding *bindings;
};

// Null if the routine's name has no further part that is called so.
static const struct name_part *take_part(struct scope_matcher *matcher, const struct lexeme *name)
{
    for (const struct name_part *each = matcher->next; name && each < matcher->end; each++) {
        if (lexeme_is(name, each->identifier)) {
            matcher->next = each + 1;
            return each;
        }
    }
    return NULL;
}

static const struct term *term_of_argument(struct resolver *resolver, const struct template_argument *argument)
{
    if (!argument->is_pack && argument->count == 1)
        return demangled_term(resolver, argument->texts[0]);

    struct term pack = {TERM_PACK};
    for (size_t i = 0; i < argument->count; i++)
        pack.arguments = append_term(resolver, pack.arguments, demangled_term(resolver, argument->texts[i]));
    return make_term(resolver, pack);
}

// Binds the head, if there is one, and gives the part's arguments. Without a pattern, they are its parameters in order.
static struct term_list bind_part(struct scope_matcher *matcher, const struct entity *head,
                                  const struct name_part *part, const struct lexeme_range *pattern)
{
    struct resolver *resolver = matcher->resolver;
    struct term_list arguments = {0};
    const struct entity *parameter = head && !pattern ? head->first_child : NULL;
    for (size_t i = 0; i < part->argument_count; i++) {
        const struct term *term = term_of_argument(resolver, &part->arguments[i]);
        arguments = append_term(resolver, arguments, term);
        if (parameter && is_template_parameter(parameter)) {
            matcher->bindings = bind_entity(resolver, matcher->bindings, parameter, term);
            parameter = parameter->next_sibling;
        }
    }

    const struct term_binding *deduced = matcher->bindings;
    if (head && pattern && deduce(resolver, head, *pattern, arguments, &deduced) != LIKENESS_DIFFERENT)
        matcher->bindings = deduced;
    return arguments;
}

// In "template <class T> template <int N> void A<T>::f()", the first head belongs to A. Gives the head that is left.
static const struct entity *bind_qualifier(struct scope_matcher *matcher, const struct entity *member)
{
    const struct entity *head = entity_head(member);
    while (head && entity_head(head))
        head = entity_head(head);

    for (struct lexeme_range rest = member->qualifier; !is_empty_range(rest);) {
        const struct name_part *part = take_part(matcher, rest.first++);
        struct lexeme_range pattern;
        if (!take_angles(&rest, &pattern) || !head)
            continue;
        if (part)
            bind_part(matcher, head, part, &pattern);
        head = head->last_child->kind == ENTITY_HEAD ? head->last_child : NULL;
    }
    return head;
}

// The line is in this body, so there is no doubt about which the instance is made from.
static void bind_class(struct scope_matcher *matcher, const struct entity *definition, struct term_list arguments)
{
    struct resolver *resolver = matcher->resolver;
    struct bound_entity primary = {definition,
                                   entity_owner(definition)->kind == ENTITY_NAMESPACE ? NULL : matcher->bindings};
    struct error *error =
        definition->is_specialization ? find_primary(resolver, definition, primary.bindings, &primary) : NULL;
    if (error) {
        error_free(error);
        return;
    }

    struct term self = *class_term(resolver, primary);
    self.has_arguments = self.kind == TERM_TEMPLATE;
    self.kind = TERM_TYPE;
    self.arguments = arguments;
    matcher->bindings = bind_entity(resolver, matcher->bindings, definition, make_term(resolver, self));
    *self.body = (struct class_body){definition, matcher->bindings};
}

static void bind_scopes(struct scope_matcher *matcher, const struct entity *scope)
{
    if (!scope->parent)
        return;
    bind_scopes(matcher, scope->parent);
    if (scope->kind == ENTITY_NAMESPACE)
        take_part(matcher, scope->name);
    if (scope->kind != ENTITY_CLASS && scope->kind != ENTITY_FUNCTION)
        return;

    const struct entity *head = bind_qualifier(matcher, scope);
    const struct name_part *part = take_part(matcher, scope->name);
    if (!part && (head || scope->kind != ENTITY_CLASS))
        return;

    bool has_pattern = scope->kind == ENTITY_CLASS && scope->is_specialization;
    struct term_list arguments = {0};
    if (part)
        arguments = bind_part(matcher, head, part, has_pattern ? &scope->pattern : NULL);
    if (scope->kind == ENTITY_CLASS)
        bind_class(matcher, scope, arguments);
}

// The line

static struct lexeme_range lexemes_of_line(const struct source_site *site)
{
    const struct lexeme *all = site->translation->lexemes.items;
    struct lexeme_range line = {all + site->passage->first_lexeme, all + site->passage->end_lexeme};
    while (!is_empty_range(line) && line.first->line < site->line)
        line.first++;
    while (!is_empty_range(line) && line.end[-1].line > site->line)
        line.end--;

    // The code of such a line is a test, which is outside the block that ends there.
    if (line.end - line.first > 1 && lexeme_is(line.first, "}") && lexeme_is_one_of(line.first + 1, "while|else"))
        line.first++;
    return line;
}

static const struct entity *function_around(const struct entity *scope)
{
    while (scope && scope->kind != ENTITY_FUNCTION)
        scope = scope->parent;
    return scope;
}

// The innermost scope around a place that declares the name itself, or else the function.
static const struct entity *declaring_scope(struct entity_index *index, const struct lexeme *name)
{
    const struct entity *scope = scope_around(index, name);
    for (; scope->kind == ENTITY_BLOCK || (scope->kind == ENTITY_FUNCTION && !scope->name); scope = scope->parent)
        for (const struct namesake *each = entities_named(index, scope, name); each; each = each->next)
            if (each->entity->name <= name)
                return scope;
    return scope;
}

// Only the line is known, and it may have several scopes. A name that is on it means what it does there.
static struct error *choose_lexeme(struct resolver *resolver, struct lexeme_range line, const struct lexeme *name,
                                   const struct lexeme **chosen)
{
    struct entity_index *index = resolver->site.entities;
    const struct lexeme *in_function = NULL, *use = NULL;
    for (const struct lexeme *each = line.first; each < line.end; each++) {
        bool is_member = lexeme_is_one_of(each - 1, ".|->|::");
        bool is_use = name && !is_member && same_spelling(each, name);
        if ((!is_use && in_function) || !function_around(scope_around(index, each)))
            continue;

        if (!in_function)
            in_function = each;
        if (is_use && use && declaring_scope(index, use) != declaring_scope(index, each))
            return error_new("%.*s means more than one thing on line %u.", LEXEME_TEXT(name), each->line);
        if (is_use)
            use = each;
    }

    *chosen = use ? use : in_function;
    if (!*chosen)
        *chosen = is_empty_range(line) ? line.first - 1 : line.first;
    return NULL;
}

struct error *viewpoint_at_site(struct resolver *resolver, const struct lexeme *name, struct lookup_point *from)
{
    const struct source_site *site = &resolver->site;
    *from = (struct lookup_point){site->entities->global};
    if (!site->passage)
        return NULL;

    const struct lexeme *lexeme;
    TRY(choose_lexeme(resolver, lexemes_of_line(site), name, &lexeme));
    *from = (struct lookup_point){scope_around(site->entities, lexeme), lexeme + 1};

    struct scope scope = resolver->builder->environment->scope;
    const name_part_list *parts = routine_name_parts(scope.symbols, scope.routine);
    struct scope_matcher matcher = {resolver, parts->items, parts->count ? parts->items + parts->count : parts->items};
    bind_scopes(&matcher, from->scope);
    from->bindings = matcher.bindings;
    return NULL;
}
