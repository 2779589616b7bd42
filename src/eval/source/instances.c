// Gives templates their arguments, and finds the bodies of classes.
#include "eval/source/resolver.h"

#include "symbols/source/standard.h"

// Arguments

// One of the demangler's arguments that cannot be read need not spoil the others.
static struct error *read_argument(struct passage_reader *reader, const struct term **argument)
{
    struct lexeme_range start = reader->rest;
    struct error *error = read_term(reader, argument);
    if (!reader->from.is_demangled || (!error && range_starts_with(reader->rest, ",|>")))
        return error;
    error_free(error);

    AUTO_TEXT struct text text = {0};
    spell_lexemes(take_up_to(&start, ",|>"), &text);
    const char *name = arena_format(reader->resolver->arena, "%s", text_string(&text));
    *argument = make_term(reader->resolver, (struct term){TERM_UNKNOWN, .name = name});
    reader->rest = start;
    reader->pending = NULL;
    return NULL;
}

static struct error *read_arguments(struct passage_reader *reader, struct term_list *arguments)
{
    struct passage_reader inner = {reader->resolver, reader->from, reader->rest, .is_in_angles = true};
    range_accept(&inner.rest, "<");
    for (bool is_first = true; !range_accept(&inner.rest, ">"); is_first = false) {
        if (!is_first && !range_accept(&inner.rest, ","))
            return cannot_follow(&inner);

        const struct term *argument;
        TRY(read_argument(&inner, &argument));
        bool is_varying = argument->kind == TERM_VALUE && argument->value->kind != NODE_CONSTANT;
        if (is_varying || (argument->kind == TERM_PACK) != range_accept(&inner.rest, "..."))
            return cannot_follow(reader);
        *arguments = append_term(reader->resolver, *arguments, argument);
    }
    reader->rest = inner.rest;
    return NULL;
}

const struct term *fit_argument(struct resolver *resolver, struct bound_entity parameter, const struct term *argument)
{
    if (parameter.entity->kind != ENTITY_VALUE_PARAMETER || argument->kind != TERM_VALUE)
        return argument;

    node_t value = argument->value;
    const struct term *type;
    struct error *error = declared_type_of(resolver, parameter, &type);
    if (!error)
        error = convert_value(resolver, type, &value);
    if (!error)
        return value_term(resolver, value);

    error_free(error);
    return make_term(resolver, (struct term){TERM_UNKNOWN, .name = spell_term(resolver, argument)});
}

struct error *default_argument(struct resolver *resolver, struct bound_entity parameter, const struct term **argument)
{
    const struct term *term;
    TRY(evaluate_term(resolver, viewpoint_of(parameter), parameter.entity->value, &term));
    *argument = fit_argument(resolver, parameter, term);
    return NULL;
}

static const struct entity *parameter_at(const struct entity *template, size_t index)
{
    const struct entity *each = entity_head(template) ? entity_head(template)->first_child : NULL;
    for (; index > 0 && is_template_parameter(each); index--)
        each = each->next_sibling;
    return is_template_parameter(each) ? each : NULL;
}

// Any declaration of the template may have the default, in terms of its own names for the parameters before it.
static struct error *find_default(struct resolver *resolver, struct bound_entity template, struct term_list before,
                                  const struct term **argument)
{
    const struct lexeme *name = template.entity->name;
    for (const struct namesake *each = entities_named(resolver->site.entities, entity_owner(template.entity), name);
         each; each = each->next) {
        const struct entity *parameter = parameter_at(each->entity, before.count);
        if (!parameter || is_empty_range(parameter->value) || is_left_out(resolver, parameter))
            continue;

        const struct term_binding *bindings = template.bindings;
        for (size_t i = 0; i < before.count; i++)
            bindings = bind_entity(resolver, bindings, parameter_at(each->entity, i), before.items[i]);
        return default_argument(resolver, (struct bound_entity){parameter, bindings}, argument);
    }
    return error_new("%.*s needs more template arguments.", LEXEME_TEXT(name));
}

struct error *bind_arguments(struct resolver *resolver, struct bound_entity template, struct term_list *arguments,
                             const struct term_binding **bindings)
{
    struct term_list given = *arguments, fitted = {0};
    *bindings = template.bindings;
    for (const struct entity *each = parameter_at(template.entity, 0); is_template_parameter(each);
         each = each->next_sibling) {
        struct term pack = {TERM_PACK};
        const struct term *argument = NULL;
        while (fitted.count < given.count && (each->is_pack || !argument)) {
            argument = fit_argument(resolver, (struct bound_entity){each, *bindings}, given.items[fitted.count]);
            fitted = append_term(resolver, fitted, argument);
            pack.arguments = append_term(resolver, pack.arguments, argument);
        }

        if (each->is_pack) {
            argument = make_term(resolver, pack);
        } else if (!argument) {
            TRY(find_default(resolver, template, fitted, &argument));
            fitted = append_term(resolver, fitted, argument);
        }
        *bindings = bind_entity(resolver, *bindings, each, argument);
    }

    if (fitted.count < given.count)
        return error_new("%.*s has too many template arguments.", LEXEME_TEXT(template.entity->name));
    *arguments = fitted;
    return NULL;
}

// Instances

// Whether a term names nothing of the user's own. A long one is given up on.
static bool is_all_library(const struct term *term, unsigned *budget)
{
    if (!*budget || term->kind == TERM_UNKNOWN || (term->name && !type_builtin(term->name)))
        return false;
    --*budget;

    const char *path = term->entity ? term->entity->extent.first->passage->path : STANDARD_PATH;
    bool is_library = string_equal(path, STANDARD_PATH) || is_template_library(path);
    for (size_t i = 0; is_library && i < term->arguments.count; i++)
        is_library = is_all_library(term->arguments.items[i], budget);
    return is_library && (!term->target || is_all_library(term->target, budget)) &&
           (!term->outer || is_all_library(term->outer, budget));
}

// A specialization may be in any file of the unit, so all must have been read. But nobody adds to the standard traits,
// and a library's templates are specialized outside it only for the user's own types.
static struct error *check_all_files_read(struct resolver *resolver, const struct term *instance)
{
    enum { MOST_TERMS = 4096 };
    const struct entity *template = instance->entity;
    const struct source_site *site = &resolver->site;
    if (string_equal(template->name->passage->path, STANDARD_PATH))
        return NULL;
    if (!site->is_whole)
        return error_new("%.*s may be specialized in the file that includes this one, which was not found.",
                         LEXEME_TEXT(template->name));
    if (site->translation->missing_header && !is_all_library(instance, &(unsigned){MOST_TERMS}))
        return error_new("%.*s may be specialized in any header.%s", LEXEME_TEXT(template->name),
                         advise_on_headers(resolver));
    return NULL;
}

// The definition of a class, or of a variable template, with its parameters bound.
static struct error *choose_definition(struct resolver *resolver, const struct term *term, struct bound_entity *chosen)
{
    const struct entity *first = term->entity;
    if (term->has_arguments) {
        TRY(check_all_files_read(resolver, term));
        TRY(choose_specialization(resolver, term, chosen));
        if (chosen->entity)
            return NULL;
    }

    const struct namesake *namesakes = entities_named(resolver->site.entities, entity_owner(first), first->name);
    bool has_doubt = false;
    for (const struct namesake *each = namesakes; each; each = each->next) {
        bool is_definition =
            each->entity->kind == ENTITY_CONSTANT || (each->entity->kind == ENTITY_CLASS && each->entity->is_defined);
        if (!is_definition || is_left_out(resolver, each->entity))
            continue;
        has_doubt = !is_compiled(resolver, each->entity);
        if (has_doubt)
            continue;

        struct term_list arguments = term->arguments;
        *chosen = (struct bound_entity){each->entity, term->bindings};
        return bind_arguments(resolver, *chosen, &arguments, &chosen->bindings);
    }

    if (has_doubt)
        return error_certain(doubt_about(resolver, namesakes));
    return error_new("The files that were read do not define %s.", describe_term(resolver, term));
}

struct error *open_class(struct resolver *resolver, const struct term *type)
{
    if (type->kind != TERM_TYPE || !type->entity || type->entity->kind != ENTITY_CLASS)
        return error_new("The files that were read do not define %s as a class.%s", describe_term(resolver, type),
                         advise_on_headers(resolver));
    if (type->body->definition)
        return NULL;
    if (!type->entity->name)
        return error_new("The class at %s has no name.", entity_place(resolver, type->entity));

    struct bound_entity chosen = {0};
    TRY(enter_step(resolver));
    TRY(leave_step(resolver, choose_definition(resolver, type, &chosen)));

    struct term plain = *type;
    plain.is_const = plain.is_volatile = false;
    *type->body = (struct class_body){
        chosen.entity, bind_entity(resolver, chosen.bindings, chosen.entity, make_term(resolver, plain))};
    return NULL;
}

static struct error *value_of_instance(struct resolver *resolver, const struct term *instance,
                                       const struct term **result)
{
    struct bound_entity chosen = {0};
    TRY(choose_definition(resolver, instance, &chosen));
    if (chosen.entity->kind != ENTITY_CONSTANT)
        return error_new("%s is not a constant.", describe_term(resolver, instance));

    node_t value;
    TRY(value_of_constant(resolver, chosen, &value));
    *result = value_term(resolver, value);
    return NULL;
}

struct error *read_instance(struct passage_reader *reader, const struct term *template, const struct term **result)
{
    struct resolver *resolver = reader->resolver;
    struct term instance = *template;
    instance.arguments = (struct term_list){0};
    instance.has_arguments = true;
    TRY(read_arguments(reader, &instance.arguments));
    if (template->kind == TERM_TEMPLATE)
        instance.kind = TERM_TYPE;
    if (template->kind == TERM_FUNCTION || !template->entity) {
        *result = make_term(resolver, instance);
        return NULL;
    }

    struct bound_entity sighting = {template->entity, template->bindings};
    const struct term_binding *bindings;
    TRY(bind_arguments(resolver, sighting, &instance.arguments, &bindings));
    instance.body = ARENA_NEW(resolver->arena, struct class_body);
    *result = make_term(resolver, instance);

    if (template->entity->kind == ENTITY_CONSTANT)
        return value_of_instance(resolver, *result, result);
    if (template->entity->kind != ENTITY_ALIAS)
        return NULL;
    TRY(declared_type_of(resolver, (struct bound_entity){template->entity, bindings}, result));
    return *result ? NULL : cannot_follow(reader);
}
