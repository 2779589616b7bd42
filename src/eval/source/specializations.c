// Chooses among a template's specializations.
//
// A pattern is matched in two steps. The first takes it apart beside the arguments, to learn what its parameters must
// be. The second evaluates it with those, and compares the result with the arguments.
#include "eval/source/resolver.h"

struct deduction {
    struct resolver *resolver;
    const struct entity *head;
    struct lookup_point from;
    const struct term_binding *outer; // Where the deduced bindings end.
};

// A difference anywhere settles the matter, whatever is unknown elsewhere.
static void note(enum likeness *whole, enum likeness part)
{
    if (*whole != LIKENESS_DIFFERENT && part != LIKENESS_SAME)
        *whole = part;
}

static const struct entity *parameter_named(const struct deduction *deduction, const struct lexeme *name)
{
    const struct namesake *found = entities_named(deduction->resolver->site.entities, deduction->head, name);
    return found ? found->entity : NULL;
}

static bool is_deduced(const struct deduction *deduction, const struct entity *parameter)
{
    for (const struct term_binding *each = deduction->from.bindings; each != deduction->outer; each = each->next)
        if (each->entity == parameter)
            return true;
    return false;
}

static bool mentions_parameter(const struct deduction *deduction, struct lexeme_range text)
{
    for (const struct lexeme *each = text.first; each < text.end; each++)
        if (each->kind == SOURCE_WORD && parameter_named(deduction, each))
            return true;
    return false;
}

static enum likeness set_parameter(struct deduction *deduction, const struct entity *parameter, const struct term *term)
{
    if (is_deduced(deduction, parameter))
        return compare_terms(bound_term(deduction->from.bindings, parameter), term);
    deduction->from.bindings = bind_entity(deduction->resolver, deduction->from.bindings, parameter, term);
    return LIKENESS_SAME;
}

static enum likeness compare_with_text(struct deduction *deduction, struct lexeme_range text,
                                       const struct term *argument)
{
    struct resolver *resolver = deduction->resolver;
    const struct term *term;
    resolver->lacks_standard_member = false;
    struct error *error = evaluate_term(resolver, deduction->from, text, &term);
    if (!error && term->kind == TERM_VALUE && argument->kind == TERM_VALUE) {
        node_t value = make_conversion(resolver->builder, argument->value->type, term->value);
        term = value_term(resolver, value);
    }
    if (!error)
        return compare_terms(term, argument);

    error_free(error);
    return resolver->lacks_standard_member ? LIKENESS_DIFFERENT : LIKENESS_UNKNOWN;
}

static enum likeness match_list(struct deduction *deduction, struct lexeme_range pattern, struct term_list arguments);

// A pattern such as "ns::Tile<T, 4>".
static enum likeness match_instance(struct deduction *deduction, struct lexeme_range pattern,
                                    const struct term *argument)
{
    struct lexeme_range name = {pattern.first, pattern.first}, inside;
    while (name.end < pattern.end && !lexeme_is(name.end, "<"))
        name.end++;
    pattern.first = name.end;
    if (mentions_parameter(deduction, name) || !take_angles(&pattern, &inside) || !is_empty_range(pattern))
        return LIKENESS_SAME;

    const struct term *template;
    struct error *error = evaluate_term(deduction->resolver, deduction->from, name, &template);
    bool is_class =
        !error && template->kind == TERM_TEMPLATE && template->entity && template->entity->kind == ENTITY_CLASS;
    error_free(error);
    if (!is_class || argument->kind != TERM_TYPE)
        return LIKENESS_SAME;

    if (argument->entity == template->entity)
        return match_list(deduction, inside, argument->arguments);
    struct term plain = *template;
    plain.kind = TERM_TYPE;
    return argument->entity ? LIKENESS_DIFFERENT : compare_terms(&plain, argument);
}

static enum likeness match_item(struct deduction *deduction, struct lexeme_range pattern, const struct term *argument);

// Takes a qualifier, a * or a & off both the pattern and the argument.
static enum likeness match_wrapped(struct deduction *deduction, struct lexeme_range pattern,
                                   const struct term *argument)
{
    const struct lexeme *last = pattern.end - 1;
    bool is_last = lexeme_is_one_of(last, "*|&|const|volatile");
    if (argument->kind != TERM_TYPE || (!is_last && !range_starts_with(pattern, "const|volatile")))
        return match_instance(deduction, pattern, argument);

    const struct lexeme *taken = is_last ? last : pattern.first;
    if (is_last)
        pattern.end--;
    else
        pattern.first++;

    if (lexeme_is_one_of(last, "*|&")) {
        enum type_kind wanted = lexeme_is(last, "*") ? TYPE_POINTER : TYPE_REFERENCE;
        if (!argument->target || argument->derivation != wanted)
            return LIKENESS_DIFFERENT;
        return match_item(deduction, pattern, argument->target);
    }

    struct term plain = *argument;
    bool *qualifier = lexeme_is(taken, "const") ? &plain.is_const : &plain.is_volatile;
    if (!*qualifier)
        return argument->target && argument->derivation == TYPE_ARRAY ? LIKENESS_UNKNOWN : LIKENESS_DIFFERENT;
    *qualifier = false;
    return match_item(deduction, pattern, make_term(deduction->resolver, plain));
}

// What nothing can be deduced from counts as the same, since the second step compares it.
static enum likeness match_item(struct deduction *deduction, struct lexeme_range pattern, const struct term *argument)
{
    if (!mentions_parameter(deduction, pattern))
        return compare_with_text(deduction, pattern, argument);
    if (pattern.first + 1 == pattern.end)
        return set_parameter(deduction, parameter_named(deduction, pattern.first), argument);

    struct error *too_deep = enter_step(deduction->resolver);
    if (too_deep) {
        error_free(too_deep);
        return LIKENESS_UNKNOWN;
    }
    enum likeness likeness = match_wrapped(deduction, pattern, argument);
    leave_step(deduction->resolver, NULL);
    return likeness;
}

static enum likeness match_list(struct deduction *deduction, struct lexeme_range pattern, struct term_list arguments)
{
    enum likeness likeness = LIKENESS_SAME;
    for (size_t i = 0; !is_empty_range(pattern) && likeness != LIKENESS_DIFFERENT; i++) {
        struct lexeme_range item = take_item(&pattern);
        if (!is_empty_range(item) && lexeme_is(item.end - 1, "...")) {
            const struct entity *pack = item.end - item.first == 2 ? parameter_named(deduction, item.first) : NULL;
            struct term rest = {TERM_PACK,
                                .arguments = {i ? arguments.items + i : arguments.items, arguments.count - i}};
            note(&likeness,
                 pack ? set_parameter(deduction, pack, make_term(deduction->resolver, rest)) : LIKENESS_UNKNOWN);
            break;
        }
        note(&likeness, i < arguments.count ? match_item(deduction, item, arguments.items[i]) : LIKENESS_DIFFERENT);
    }
    return likeness;
}

enum likeness deduce(struct resolver *resolver, const struct entity *head, struct lexeme_range pattern,
                     struct term_list arguments, const struct term_binding **bindings)
{
    struct deduction deduction = {resolver, head, {head, pattern.first, *bindings}, *bindings};
    enum likeness likeness = match_list(&deduction, pattern, arguments);

    // One that was not deduced must not be taken for the same parameter of another instance.
    for (const struct entity *each = head->first_child; is_template_parameter(each); each = each->next_sibling) {
        if (!is_deduced(&deduction, each)) {
            deduction.from.bindings = bind_entity(resolver, deduction.from.bindings, each, NULL);
            note(&likeness, LIKENESS_UNKNOWN);
        }
    }
    *bindings = deduction.from.bindings;
    return likeness;
}

// The second step. The pattern is read as an instance of the template, which gives it the default arguments.
static enum likeness verify(struct resolver *resolver, const struct term *instance, struct bound_entity candidate)
{
    struct term template = *instance;
    template.kind = TERM_FUNCTION; // So its arguments are read, and nothing more.
    struct lexeme_range pattern = candidate.entity->pattern;
    struct passage_reader reader = {resolver,
                                    {candidate.entity->parent, pattern.first, candidate.bindings},
                                    {pattern.first - 1, MIN(pattern.end + 1, candidate.entity->extent.end)}};

    const struct term *written;
    resolver->lacks_standard_member = false;
    struct error *error = read_instance(&reader, &template, &written);
    struct term_list arguments = error ? (struct term_list){0} : written->arguments;
    const struct term_binding *unused;
    if (!error)
        error =
            bind_arguments(resolver, (struct bound_entity){instance->entity, instance->bindings}, &arguments, &unused);
    if (!error)
        return compare_lists(arguments, instance->arguments);

    error_free(error);
    return resolver->lacks_standard_member ? LIKENESS_DIFFERENT : LIKENESS_UNKNOWN;
}

struct error *find_primary(struct resolver *resolver, const struct entity *specialization,
                           const struct term_binding *bindings, struct bound_entity *primary)
{
    struct lookup_point from = viewpoint_of((struct bound_entity){specialization, bindings});
    struct lexeme_range qualifier = specialization->qualifier;
    if (is_empty_range(qualifier)) {
        TRY(find_unqualified(resolver, from, specialization->name, primary));
    } else {
        const struct term *scope;
        TRY(evaluate_term(resolver, from, (struct lexeme_range){qualifier.first, qualifier.end - 1}, &scope));
        TRY(find_qualified(resolver, scope, specialization->name, primary));
    }
    if (!primary->entity)
        return error_new("The template that %s specializes was not found.", entity_place(resolver, specialization));

    const struct term *template;
    TRY(meaning_of(resolver, *primary, &template));
    primary->entity = template->entity;
    return template->entity ? NULL : error_new("%s specializes no template.", entity_place(resolver, specialization));
}

static enum likeness match_specialization(struct resolver *resolver, const struct term *instance,
                                          struct bound_entity *candidate)
{
    const struct entity *entity = candidate->entity;
    struct bound_entity primary = {0};
    struct error *error = find_primary(resolver, entity, instance->bindings, &primary);
    bool is_unrelated = error ? is_empty_range(entity->qualifier) : primary.entity != instance->entity;
    bool is_unreadable = error || !entity_head(entity) || !entity->pattern.first;
    error_free(error);
    if (is_unrelated)
        return LIKENESS_DIFFERENT;

    // One for a member template of some instance, as in Outer<int>::Inner<char>, is not followed.
    if (is_unreadable || (instance->outer && instance->outer->has_arguments && !is_empty_range(entity->qualifier)))
        return LIKENESS_UNKNOWN;

    enum likeness likeness =
        deduce(resolver, entity_head(entity), entity->pattern, instance->arguments, &candidate->bindings);
    if (likeness != LIKENESS_DIFFERENT)
        note(&likeness, verify(resolver, instance, *candidate));
    return likeness;
}

static bool is_explicit(const struct entity *specialization)
{
    return !is_template_parameter(entity_head(specialization)->first_child);
}

static bool is_bare_declaration(const struct entity *entity)
{
    return entity->kind == ENTITY_CLASS && !entity->is_defined;
}

struct error *choose_specialization(struct resolver *resolver, const struct term *instance, struct bound_entity *chosen)
{
    const struct entity *rival = NULL;
    *chosen = (struct bound_entity){0};
    for (const struct namesake *each = specializations_named(resolver->site.entities, instance->entity->name); each;
         each = each->next) {
        const struct entity *entity = each->entity;
        if (entity->kind == ENTITY_FUNCTION || is_left_out(resolver, entity) ||
            (chosen->entity && is_bare_declaration(entity)))
            continue;

        // Whether it would apply can be asked even if it may not have been compiled.
        struct bound_entity candidate = {entity, instance->bindings};
        const struct branch *known = resolver->known;
        if (!is_compiled(resolver, entity))
            resolver->known = entity->name->passage->branch;
        enum likeness likeness = match_specialization(resolver, instance, &candidate);
        resolver->known = known;

        bool applies = likeness == LIKENESS_SAME && is_compiled(resolver, entity) && !is_bare_declaration(entity);
        if (applies && is_explicit(entity)) {
            *chosen = candidate;
            return NULL;
        }
        if (applies && !chosen->entity)
            *chosen = candidate;
        else if (likeness != LIKENESS_DIFFERENT)
            rival = entity;
    }

    if (!rival)
        return NULL;
    const struct entity *other = chosen->entity ? chosen->entity : instance->entity;
    return error_new("Only a compiler could tell whether %s is made from the specialization at %s, or from %s.",
                     describe_term(resolver, instance), entity_place(resolver, rival), entity_place(resolver, other));
}

struct error *check_member_is_general(struct resolver *resolver, const struct entity *member)
{
    const struct entity *owner = entity_owner(member);
    if (!owner || owner->kind != ENTITY_CLASS || !owner->name || !member->name)
        return NULL;

    for (const struct namesake *each = specializations_named(resolver->site.entities, member->name); each;
         each = each->next) {
        struct lexeme_range qualifier = each->entity->qualifier;
        for (; !is_empty_range(qualifier); qualifier.first++)
            if (lexeme_is(qualifier.first, "<") && same_spelling(qualifier.first - 1, owner->name))
                return error_new("%.*s may be specialized at %s.", LEXEME_TEXT(member->name),
                                 entity_place(resolver, each->entity));
    }
    return NULL;
}
