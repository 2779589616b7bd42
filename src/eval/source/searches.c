// C++'s lookup of a name, through blocks, classes, their bases and namespaces.
#include "eval/source/resolver.h"

enum { MOST_NOMINATED = 64 };

// The namespaces whose names using-directives have made visible.
struct nominations {
    const struct entity *namespaces[MOST_NOMINATED];
    size_t count;
};

// One scope

static bool is_visible(const struct entity *entity, const struct lexeme *position)
{
    return !position || entity->kind == ENTITY_NAMESPACE || entity->name < position;
}

// Where one scope has a name twice, a definition is better than a declaration, and anything hides a class.
static int rank_of(const struct entity *entity)
{
    if (entity->kind == ENTITY_CLASS || entity->kind == ENTITY_ENUM)
        return 1;
    return entity->kind == ENTITY_VARIABLE ? 2 : 3;
}

// That these exist may be in doubt without harm, since the doubt comes up again when something is asked of them.
static bool is_only_a_heading(const struct entity *entity)
{
    return entity->kind == ENTITY_NAMESPACE || entity->kind == ENTITY_CLASS || entity->kind == ENTITY_FUNCTION ||
           entity->kind == ENTITY_VARIABLE;
}

static struct error *search_own_names(struct resolver *resolver, const struct entity *scope, const struct lexeme *name,
                                      const struct lexeme *position, const struct entity **result)
{
    const struct namesake *namesakes = entities_named(resolver->site.entities, scope, name);
    const struct entity *certain = NULL, *heading = NULL;
    bool has_doubt = false;
    for (const struct namesake *each = namesakes; each; each = each->next) {
        const struct entity *entity = each->entity;
        if (!is_visible(entity, position) || (entity->kind != ENTITY_NAMESPACE && is_left_out(resolver, entity)))
            continue;

        if (entity->kind == ENTITY_NAMESPACE || is_compiled(resolver, entity)) {
            if (!certain || rank_of(entity) > rank_of(certain))
                certain = entity;
        } else if (is_only_a_heading(entity)) {
            heading = entity;
        } else {
            has_doubt = true;
        }
    }

    *result = certain ? certain : heading;
    return has_doubt && !certain ? doubt_about(resolver, namesakes) : NULL;
}

// The same thing may be reached by several ways, but two different things are an error.
static struct error *merge(struct resolver *resolver, struct bound_entity *found, struct bound_entity other)
{
    if (!found->entity)
        *found = other;
    if (!other.entity || (other.entity == found->entity && other.bindings == found->bindings))
        return NULL;

    const struct term *first, *second;
    TRY(meaning_of(resolver, *found, &first));
    TRY(meaning_of(resolver, other, &second));
    if (compare_terms(first, second) == LIKENESS_SAME)
        return NULL;
    return error_new("%.*s is ambiguous. It is declared at %s and at %s.", LEXEME_TEXT(other.entity->name),
                     entity_place(resolver, found->entity), entity_place(resolver, other.entity));
}

// Namespaces

// Null if it names one whose headers are not read, such as cooperative_groups.
static const struct entity *nominated_by(struct resolver *resolver, const struct entity *directive)
{
    if (directive->kind == ENTITY_NAMESPACE)
        return directive->original;

    // A directive is entered before it is followed, so that it does not lead to itself.
    static const struct term none;
    const struct term *target = number_map_get(&resolver->memo, (uintptr_t)directive);
    if (!target) {
        number_map_put(&resolver->memo, (uintptr_t)directive, (void *)&none);
        struct passage_reader reader = {resolver, viewpoint_of((struct bound_entity){directive}), directive->value};
        struct error *error = read_name(&reader, &target);
        target = error ? &none : target;
        error_free(error);
        number_map_put(&resolver->memo, (uintptr_t)directive, (void *)target);
    }
    return target->kind == TERM_NAMESPACE ? target->entity : NULL;
}

static bool is_nominated(const struct nominations *nominations, const struct entity *space)
{
    for (size_t i = 0; i < nominations->count; i++)
        if (nominations->namespaces[i] == space)
            return true;
    return false;
}

// A directive that may not have been compiled is followed only far enough to see that it would change nothing.
static struct error *nominate(struct resolver *resolver, const struct entity *scope, const struct lexeme *name,
                              const struct lexeme *position, struct nominations *nominations)
{
    for (const struct entity *each = (scope->original ? scope->original : scope)->directives; each;
         each = each->next_directive) {
        bool is_written = each->kind == ENTITY_DIRECTIVE;
        if (is_written && ((position && each->extent.first > position) || is_left_out(resolver, each)))
            continue;
        const struct entity *target = nominated_by(resolver, each);
        if (!target || is_nominated(nominations, target))
            continue;

        if (is_written && !is_compiled(resolver, each)) {
            if (entities_named(resolver->site.entities, target, name))
                return error_new("The build's flags decide what %.*s means, by the using-directive at %s.",
                                 LEXEME_TEXT(name), entity_place(resolver, each));
            continue;
        }

        if (nominations->count == MOST_NOMINATED)
            return error_new("More than %d namespaces are in use.", MOST_NOMINATED);
        nominations->namespaces[nominations->count++] = target;
        TRY(nominate(resolver, target, name, position, nominations));
    }
    return NULL;
}

static bool encloses(const struct entity *outer, const struct entity *space)
{
    while (space && space->original != outer->original)
        space = space->parent;
    return space != NULL;
}

// A nominated namespace's names count as those of the first namespace around the use that is also around it.
static struct error *search_nominated(struct resolver *resolver, const struct entity *around, const struct lexeme *name,
                                      const struct lexeme *position, const struct nominations *nominations,
                                      struct bound_entity *found)
{
    for (size_t i = 0; i < nominations->count; i++) {
        if (!encloses(around, nominations->namespaces[i]))
            continue;
        struct bound_entity other = {0};
        TRY(search_own_names(resolver, nominations->namespaces[i], name, position, &other.entity));
        TRY(merge(resolver, found, other));
    }
    return NULL;
}

// Classes

// Whether the text names anything that differs between a template's instances.
static bool is_dependent(struct resolver *resolver, const struct entity *scope, struct lexeme_range text)
{
    for (const struct lexeme *each = text.first; each < text.end; each++) {
        bool is_seen = false;
        for (const struct entity *outer = scope; outer && each->kind == SOURCE_WORD; outer = outer->parent) {
            is_seen |= entities_named(resolver->site.entities, outer, each) != NULL;
            if (is_seen && outer->kind == ENTITY_HEAD && is_template_parameter(outer->first_child))
                return true;
        }
    }
    return false;
}

enum base_choice { ALL_BASES, INDEPENDENT_BASES };

static struct error *search_class(struct resolver *resolver, struct class_body body, const struct lexeme *name,
                                  const struct lexeme *position, enum base_choice choice, struct bound_entity *found);

static struct error *search_base(struct resolver *resolver, struct class_body body, struct lexeme_range text,
                                 const struct lexeme *name, struct bound_entity *found)
{
    const struct term *base;
    TRY(evaluate_term(resolver, viewpoint_of((struct bound_entity){body.definition, body.bindings}), text, &base));
    TRY(open_class(resolver, base));

    struct bound_entity other = {0};
    TRY(search_class(resolver, *base->body, name, NULL, ALL_BASES, &other));
    return merge(resolver, found, other);
}

// A base that cannot be read does not matter if another has the name, since that would be ambiguous.
static struct error *search_bases(struct resolver *resolver, struct class_body body, const struct lexeme *name,
                                  enum base_choice choice, struct bound_entity *found)
{
    struct error *unread = NULL;
    for (struct lexeme_range bases = body.definition->type; !is_empty_range(bases);) {
        struct lexeme_range text = take_item(&bases);
        while (range_accept(&text, "public|protected|private|virtual"))
            continue;
        if (choice == INDEPENDENT_BASES && is_dependent(resolver, body.definition->parent, text))
            continue;

        bool had_found = found->entity != NULL;
        struct error *error = search_base(resolver, body, text, name, found);
        if (error && had_found) {
            error_free(unread);
            return error;
        }
        if (unread)
            error_free(error);
        else
            unread = error;
    }

    if (!found->entity)
        return unread;
    error_free(unread);
    return NULL;
}

static struct error *search_class(struct resolver *resolver, struct class_body body, const struct lexeme *name,
                                  const struct lexeme *position, enum base_choice choice, struct bound_entity *found)
{
    *found = (struct bound_entity){.bindings = body.bindings};
    TRY(search_own_names(resolver, body.definition, name, position, &found->entity));
    if (found->entity)
        return NULL;

    if (body.definition->name && same_spelling(body.definition->name, name)) {
        *found = (struct bound_entity){body.definition, body.bindings, .is_own_class = true};
        return NULL;
    }
    TRY(enter_step(resolver));
    return leave_step(resolver, search_bases(resolver, body, name, choice, found));
}

// Whole searches

// A member that is defined outside its class or namespace sees the names of that.
static struct error *enter_qualifier(struct resolver *resolver, const struct entity *member, struct lookup_point *from)
{
    struct lexeme_range text = {member->qualifier.first, member->qualifier.end - 1};
    const struct term *scope =
        make_term(resolver, (struct term){TERM_NAMESPACE, .entity = resolver->site.entities->global});
    if (!is_empty_range(text))
        TRY(evaluate_term(resolver, viewpoint_of((struct bound_entity){member, from->bindings}), text, &scope));

    from->scope = scope->entity;
    if (scope->kind == TERM_NAMESPACE)
        return NULL;
    TRY(open_class(resolver, scope));
    from->scope = scope->body->definition;
    from->bindings = scope->body->bindings;
    return NULL;
}

static struct error *search_outwards(struct resolver *resolver, struct lookup_point from, const struct lexeme *name,
                                     struct bound_entity *found)
{
    struct nominations nominations = {.count = 0};
    const struct entity *outsider = NULL;
    bool sees_whole_class = false;

    for (; from.scope; from.scope = from.scope->parent) {
        if (outsider && from.scope->kind != ENTITY_HEAD) {
            TRY(enter_qualifier(resolver, outsider, &from));
            outsider = NULL;
        }

        const struct entity *scope = from.scope;
        *found = (struct bound_entity){.bindings = scope->kind == ENTITY_NAMESPACE ? NULL : from.bindings};
        TRY(nominate(resolver, scope, name, from.position, &nominations));
        if (scope->kind == ENTITY_CLASS)
            TRY(search_class(resolver, (struct class_body){scope, from.bindings}, name,
                             sees_whole_class ? NULL : from.position, INDEPENDENT_BASES, found));
        else
            TRY(search_own_names(resolver, scope, name, from.position, &found->entity));
        if (scope->kind == ENTITY_NAMESPACE)
            TRY(search_nominated(resolver, scope, name, from.position, &nominations, found));
        if (found->entity)
            break;

        sees_whole_class |= scope->kind == ENTITY_FUNCTION;
        if (!is_empty_range(scope->qualifier))
            outsider = scope;
    }
    return NULL;
}

struct error *find_unqualified(struct resolver *resolver, struct lookup_point from, const struct lexeme *name,
                               struct bound_entity *found)
{
    *found = (struct bound_entity){0};
    TRY(enter_step(resolver));
    return leave_step(resolver, search_outwards(resolver, from, name, found));
}

static struct error *search_namespace(struct resolver *resolver, const struct entity *space, const struct lexeme *name,
                                      struct bound_entity *found)
{
    TRY(search_own_names(resolver, space, name, NULL, &found->entity));
    if (found->entity)
        return NULL;

    struct nominations nominations = {.count = 0};
    TRY(nominate(resolver, space, name, NULL, &nominations));
    return search_nominated(resolver, resolver->site.entities->global, name, NULL, &nominations, found);
}

struct error *find_qualified(struct resolver *resolver, const struct term *scope, const struct lexeme *name,
                             struct bound_entity *found)
{
    *found = (struct bound_entity){0};
    if (scope->kind == TERM_NAMESPACE)
        return search_namespace(resolver, scope->entity, name, found);

    if (scope->kind == TERM_TYPE && scope->entity && scope->entity->kind == ENTITY_ENUM) {
        found->bindings = scope->bindings;
        return search_own_names(resolver, definition_of_enumeration(resolver, scope->entity), name, NULL,
                                &found->entity);
    }

    TRY(open_class(resolver, scope));
    return search_class(resolver, *scope->body, name, NULL, ALL_BASES, found);
}
