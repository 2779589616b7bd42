// Reads qualified names, and works out what the entities that they lead to stand for.
#include "eval/source/resolver.h"

#include "base/assert.h"
#include "symbols/source/evidence.h"

struct lookup_point viewpoint_of(struct bound_entity sighting)
{
    return (struct lookup_point){sighting.entity->parent, sighting.entity->extent.first, sighting.bindings};
}

static struct error *variable_error(struct resolver *resolver, const struct entity *variable)
{
    resolver->met_variable = true;
    return error_new("%.*s (%s) is not a constant.", LEXEME_TEXT(variable->name), entity_place(resolver, variable));
}

// A class's own name stands for the instance, unless arguments follow it.
static struct error *meaning_of_own_class(struct resolver *resolver, struct bound_entity sighting,
                                          const struct term **result)
{
    *result = bound_term(sighting.bindings, sighting.entity);
    if (*result)
        return NULL;
    return error_new("It is not known which instance of %.*s is meant.", LEXEME_TEXT(sighting.entity->name));
}

static struct error *meaning_of_parameter(struct resolver *resolver, struct bound_entity sighting,
                                          const struct term **result)
{
    *result = bound_term(sighting.bindings, sighting.entity);
    if (*result)
        return NULL;
    if (sighting.entity->kind == ENTITY_VARIABLE)
        return variable_error(resolver, sighting.entity);
    return error_new("It is not known what the template parameter %.*s stands for.",
                     LEXEME_TEXT(sighting.entity->name));
}

static struct error *value_from_source_or_host(struct resolver *resolver, struct bound_entity constant, node_t *value)
{
    struct error *error = value_of_constant(resolver, constant, value);
    const struct source_site *site = &resolver->site;
    if (!error || !site->facts || entity_owner(constant.entity)->kind != ENTITY_NAMESPACE)
        return error;

    const struct host_declaration *recorded = find_host_constant(site->facts, site->translation, constant.entity->name);
    if (!recorded)
        return error;
    error_free(error);
    *value = make_from_bytes(resolver->builder, recorded->type, &recorded->bits);
    return NULL;
}

static struct error *meaning_of_value(struct resolver *resolver, struct bound_entity sighting,
                                      const struct term **result)
{
    node_t value;
    if (sighting.entity->kind == ENTITY_CONSTANT)
        TRY(value_from_source_or_host(resolver, sighting, &value));
    else
        TRY(value_of_enumerator(resolver, sighting, &value));
    *result = value_term(resolver, value);
    return NULL;
}

static struct error *work_out(struct resolver *resolver, struct bound_entity sighting, const struct term **result)
{
    const struct entity *entity = sighting.entity;
    TRY(check_member_is_general(resolver, entity));

    switch (entity->kind) {
    case ENTITY_NAMESPACE:
        *result = make_term(resolver, (struct term){TERM_NAMESPACE, .entity = entity->original});
        return NULL;
    case ENTITY_CLASS:
    case ENTITY_ENUM:
        *result = class_term(resolver, sighting);
        return NULL;
    case ENTITY_FUNCTION:
        *result = make_term(resolver, (struct term){TERM_FUNCTION, .entity = entity, .bindings = sighting.bindings});
        return NULL;
    case ENTITY_IMPORT:
        return evaluate_term(resolver, viewpoint_of(sighting), entity->value, result);
    case ENTITY_ALIAS:
    case ENTITY_CONSTANT:
    case ENTITY_ENUMERATOR:
        break;
    default:
        return meaning_of_parameter(resolver, sighting, result);
    }

    if (entity_head(entity)) {
        *result = class_term(resolver, sighting);
        return NULL;
    }
    if (entity->kind != ENTITY_ALIAS)
        return meaning_of_value(resolver, sighting, result);
    TRY(declared_type_of(resolver, sighting, result));
    return *result ? NULL : variable_error(resolver, entity);
}

struct error *meaning_of(struct resolver *resolver, struct bound_entity sighting, const struct term **result)
{
    if (sighting.is_own_class)
        return meaning_of_own_class(resolver, sighting, result);

    const uintptr_t identity[] = {(uintptr_t)sighting.entity, (uintptr_t)sighting.bindings, (uintptr_t)resolver->known,
                                  resolver->is_skipping, (uintptr_t)resolver->open_enumeration};
    uint64_t key = hash_bytes(identity, sizeof identity);
    *result = number_map_get(&resolver->memo, key);
    if (*result)
        return NULL;

    TRY(enter_step(resolver));
    TRY(leave_step(resolver, work_out(resolver, sighting, result)));
    number_map_put(&resolver->memo, key, (void *)*result);
    return NULL;
}

// Names

static struct error *missing_name(struct passage_reader *reader, const struct term *scope, const struct lexeme *name)
{
    struct resolver *resolver = reader->resolver;
    if (!scope)
        return error_of_kind(ERROR_UNKNOWN_NAME, "%.*s is not declared in the files that were read.%s",
                             LEXEME_TEXT(name), advise_on_headers(resolver));

    const struct entity *definition = scope->body ? scope->body->definition : NULL;
    resolver->lacks_standard_member = definition && lexeme_is(definition->name ? definition->name : name, "enable_if");
    return error_of_kind(ERROR_UNKNOWN_NAME, "The source shows no %.*s in %s.", LEXEME_TEXT(name),
                         describe_term(resolver, scope));
}

// In the demangler's text, a name that the source does not explain is kept as it is.
static const struct term *foreign_term(struct passage_reader *reader, const struct term *scope,
                                       const struct lexeme *name)
{
    struct resolver *resolver = reader->resolver;
    const char *qualifier = scope ? arena_format(resolver->arena, "%s::", spell_term(resolver, scope)) : "";
    return make_term(resolver,
                     (struct term){range_starts_with(reader->rest, "<") ? TERM_TEMPLATE : TERM_TYPE,
                                   .name = arena_format(resolver->arena, "%s%.*s", qualifier, LEXEME_TEXT(name))});
}

// `scope` is null for the first part.
static struct error *read_part(struct passage_reader *reader, const struct term *scope, const struct term **result)
{
    struct resolver *resolver = reader->resolver;
    reader->last = NULL;
    range_accept(&reader->rest, "template");
    if (!range_starts_with_word(reader->rest) || range_starts_with(reader->rest, "decltype|operator"))
        return error_certain(cannot_follow(reader));
    const struct lexeme *name = reader->rest.first++;
    if (name->is_doubtful)
        return error_certain(doubt_about_macro(resolver, name));

    struct bound_entity found = {0};
    if (!scope)
        TRY(find_unqualified(resolver, reader->from, name, &found));
    else if (!scope->name || !reader->from.is_demangled)
        TRY(find_qualified(resolver, scope, name, &found));

    reader->last = found.entity;
    if (found.entity)
        TRY(meaning_of(resolver, found, result));
    else if (reader->from.is_demangled)
        *result = foreign_term(reader, scope, name);
    else
        return missing_name(reader, scope, name);

    const struct term *term = *result;
    ASSERT(term);
    if (!range_starts_with(reader->rest, "<"))
        return NULL;
    if (found.is_own_class && term->has_arguments)
        term = class_term(resolver, (struct bound_entity){term->entity, term->bindings});

    bool is_template = term->kind == TERM_TEMPLATE || (term->kind == TERM_FUNCTION && entity_head(term->entity));
    if (is_template)
        TRY(read_instance(reader, term, result));
    reader->last = found.entity;
    return NULL;
}

struct error *read_name(struct passage_reader *reader, const struct term **result)
{
    struct resolver *resolver = reader->resolver;
    const struct term *scope = NULL;
    if (range_accept(&reader->rest, "::"))
        scope = make_term(resolver, (struct term){TERM_NAMESPACE, .entity = resolver->site.entities->global});

    do {
        TRY(read_part(reader, scope, result));
        scope = *result;
    } while (range_accept(&reader->rest, "::"));
    return NULL;
}
