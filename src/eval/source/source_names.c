// Decides whether the source or the debug information answers for a name that was typed.
#include "eval/source/source_names.h"

#include "eval/parse.h"
#include "eval/parse_type.h"
#include "eval/scalar.h"
#include "eval/source/resolver.h"
#include "symbols/class_names.h"
#include "symbols/source/standard.h"
#include "symbols/template_names.h"
#include "symbols/type_names.h"
#include "symbols/type_search.h"

// One name that is being looked up.
struct inquiry {
    struct resolver resolver;
    struct passage_reader reader;
    const struct lexeme *first;
    struct bound_entity sighting; // Of the name's first part.
};

static void start_inquiry_at(struct inquiry *inquiry, const struct node_builder *builder, struct source_site site)
{
    *inquiry = (struct inquiry){.resolver = {builder, builder->arena, site, site.macros.branch}};
}

static void start_inquiry(struct inquiry *inquiry, const struct node_builder *builder)
{
    start_inquiry_at(inquiry, builder, source_site_of(builder->environment->scope, true));
}

static void end_inquiry(struct inquiry *inquiry)
{
    number_map_release(&inquiry->resolver.memo);
}

static bool is_standard(const struct entity *entity)
{
    return entity && entity->name->passage && string_equal(entity->name->passage->path, STANDARD_PATH);
}

// Why nothing can be taken from this site's source, or null.
static struct error *check_site(const struct source_site *site)
{
    if (site->problem)
        return error_new("%s", site->problem);
    if (site->is_repeated)
        return error_new("This file is included more than once.");
    return site->entities->is_too_deep ? error_new("The source is nested too deeply.") : NULL;
}

// Whether the debug information answers for the name that is next, so that the source need not be read.
static bool is_described(const struct expression_parser *parser)
{
    static const char known[] = "threadIdx|blockIdx|blockDim|gridDim|warpSize|this|true|false|nullptr|static_cast|"
                                "reinterpret_cast|const_cast|sizeof|const|volatile|unsigned|signed";
    struct expression_parser copy = *parser;
    if (parser->builder.environment->given)
        return true;
    if (!is_word_character(*copy.at) && !starts_with(copy.at, "::"))
        return true;
    const char *name = take_name(&copy);
    if (!*name || word_index(known, name, strlen(name)) >= 0 || type_builtin(name))
        return true;

    struct scope scope = parser->builder.environment->scope;
    variable_list variables = {0};
    if (scope.function)
        scope_variables_named(scope, name, &variables);

    bool has_value = false;
    VEC_EACH(variable, variables) {
        if (string_equal(variable->name, name)) {
            has_value = variable->location.kind != LOCATION_ABSENT && !variable->is_ahead && scope.routine->entry;
            break;
        }
    }
    VEC_FREE(variables);
    return has_value;
}

// The result is null if the source does not declare the name's first part.
static struct error *read_typed_name(struct inquiry *inquiry, const char *text, const struct term **result)
{
    struct resolver *resolver = &inquiry->resolver;
    struct passage_reader *reader = &inquiry->reader;
    *reader = (struct passage_reader){resolver, .rest = lexemes_of_text(resolver, text)};
    *result = NULL;
    range_accept(&reader->rest, "typename");
    inquiry->first = reader->rest.first;
    if (is_empty_range(reader->rest))
        return NULL;

    TRY(viewpoint_at_site(resolver, inquiry->first, &reader->from));
    if (inquiry->first->kind == SOURCE_WORD) {
        TRY(find_unqualified(resolver, reader->from, inquiry->first, &inquiry->sighting));
        if (!inquiry->sighting.entity)
            return NULL;
    }

    TRY(read_name(reader, result));
    return is_standard(reader->last) && !reader->last->parent->parent ? NULL : check_site(&resolver->site);
}

static void move_past_name(struct expression_parser *parser, const struct inquiry *inquiry)
{
    const struct lexeme *last = inquiry->reader.rest.first - 1;
    parser->at = skip_spaces(last->text + last->length);
}

// Values

static struct error *parse_constexpr_call(struct expression_parser *parser, struct inquiry *inquiry,
                                          const struct term *function, node_t *result)
{
    TRY(expect_token(parser, "("));
    struct term_list arguments = {0};
    while (!accept_token(parser, ")")) {
        if (arguments.count)
            TRY(expect_token(parser, ","));
        node_t argument = NULL;
        TRY(parse_expression(parser, &argument));
        TRY(convert_value(&inquiry->resolver, NULL, &argument));
        arguments = append_term(&inquiry->resolver, arguments, value_term(&inquiry->resolver, argument));
    }
    return call_constexpr(&inquiry->resolver, function, arguments, result);
}

// A function that was compiled is better called than read, and reading its arguments twice over would take long.
static bool is_worth_reading(const struct expression_parser *parser, const struct term *term)
{
    enum { DEEPEST_CALL = 8 };
    return term->kind == TERM_FUNCTION && term->entity->is_constexpr && parser->depth < DEEPEST_CALL;
}

// The result stays null if the name is not a constant's.
static struct error *read_constant(struct expression_parser *parser, struct inquiry *inquiry, node_t *result)
{
    const struct term *term;
    TRY(read_typed_name(inquiry, parser->at, &term));
    if (!term || is_template_parameter(inquiry->reader.last))
        return NULL;

    move_past_name(parser, inquiry);
    if (is_worth_reading(parser, term))
        return parse_constexpr_call(parser, inquiry, term, result);
    if (term->kind == TERM_VALUE)
        *result = term->value;

    // It would have been taken as a type if that could be had.
    const struct type *type;
    bool is_alias = term->kind == TERM_TYPE && inquiry->reader.last->kind == ENTITY_ALIAS;
    return is_alias ? type_of_term(&inquiry->resolver, term, &type) : NULL;
}

// The debug information may have something else of the same name, which a local or a member constant hides.
static bool hides_others(const struct inquiry *inquiry)
{
    const struct entity *entity = inquiry->sighting.entity;
    return entity && entity->kind == ENTITY_CONSTANT && entity->is_constexpr && !inquiry->resolver.site.problem &&
           entity_owner(entity)->kind != ENTITY_NAMESPACE;
}

static struct error *explain_refusal(const struct inquiry *inquiry, struct error *refusal)
{
    struct lexeme_range name = {inquiry->first, MAX(inquiry->reader.rest.first, inquiry->first + 1)};
    AUTO_TEXT struct text text = {0};
    spell_lexemes(name, &text);

    struct error *error = error_new("\"%s\" is not in the debug information, and cannot be taken from the source. %s",
                                    text_string(&text), refusal->message);
    error_free(refusal);
    return error;
}

// A `const` that is not a constant is an ordinary variable, and what is wrong with it is for others to say.
static bool is_worth_telling(const struct inquiry *inquiry)
{
    const struct entity *last = inquiry->reader.last;
    if (last && (last->kind == ENTITY_VARIABLE || is_template_parameter(last)))
        return false;
    return !last || last->kind != ENTITY_CONSTANT || last->is_constexpr || !inquiry->resolver.met_variable;
}

static bool is_variable_name(const struct inquiry *inquiry)
{
    const struct entity *entity = inquiry->sighting.entity;
    return entity && entity->kind == ENTITY_CONSTANT && !entity->is_constexpr &&
           entity_owner(entity)->kind != ENTITY_NAMESPACE && entity_owner(entity)->kind != ENTITY_CLASS;
}

// The source may leave a namespace's typedef in doubt, while the debug information says which class it stands for.
static node_t read_member_of_typedef(struct expression_parser *parser, const struct inquiry *inquiry)
{
    const struct entity *entity = inquiry->sighting.entity;
    if (!entity || entity->kind != ENTITY_ALIAS || entity_owner(entity)->kind != ENTITY_NAMESPACE)
        return NULL;

    struct expression_parser ahead = *parser;
    struct qualified_name name = split_qualifiers(take_name(&ahead), parser->builder.arena);
    const struct type *type = name.count == 2 ? type_named(&parser->builder, name.parts[0]) : NULL;
    node_t member = type ? find_source_member(&parser->builder, type, name.parts[1]) : NULL;
    if (member)
        *parser = ahead;
    return member;
}

struct error *parse_source_value(struct expression_parser *parser, operand_parser otherwise, node_t *result)
{
    if (is_described(parser))
        return otherwise(parser, result);

    struct inquiry inquiry;
    start_inquiry(&inquiry, &parser->builder);
    struct expression_parser ahead = *parser;
    *result = NULL;
    struct error *refusal = read_constant(&ahead, &inquiry, result);
    end_inquiry(&inquiry);
    if (!refusal && *result) {
        *parser = ahead;
        return NULL;
    }

    *result = refusal ? read_member_of_typedef(parser, &inquiry) : NULL;
    if (*result) {
        error_free(refusal);
        return NULL;
    }

    if (refusal &&
        (!is_worth_telling(&inquiry) || (is_variable_name(&inquiry) && error_is(refusal, ERROR_UNKNOWN_NAME)))) {
        error_free(refusal);
        refusal = NULL;
    }
    if (!refusal)
        return otherwise(parser, result);

    bool hides = hides_others(&inquiry);
    refusal = explain_refusal(&inquiry, refusal);
    struct error *error = otherwise(parser, result);
    bool is_other = !error && hides && !(*result)->newest_variable.name;
    if (is_other || error_is(error, ERROR_UNKNOWN_NAME) || (error && hides)) {
        error_free(error);
        return refusal;
    }
    error_free(refusal);
    return error;
}

// Types

// A namespace's typedef is the same everywhere, so the debug information's own has the better name.
static bool is_own_type(const struct inquiry *inquiry, const char *name, struct scope scope)
{
    const struct entity *last = inquiry->reader.last;
    if (!last || is_template_parameter(last))
        return false;
    if (entity_head(last) || entity_owner(last)->kind != ENTITY_NAMESPACE)
        return last->kind != ENTITY_ENUM || !scope.symbols || !scope_find_type(scope, name).type;
    return !scope.symbols || !scope_find_type(scope, name).type;
}

const struct type *parse_source_type(struct expression_parser *parser)
{
    if (is_described(parser))
        return NULL;

    struct inquiry inquiry;
    start_inquiry(&inquiry, &parser->builder);
    const struct term *term;
    const struct type *type = NULL;
    struct error *error = read_typed_name(&inquiry, parser->at, &term);
    if (!error && term && term->kind == TERM_TYPE) {
        struct expression_parser ahead = *parser;
        move_past_name(&ahead, &inquiry);
        AUTO_TEXT struct text name = {0};
        spell_lexemes((struct lexeme_range){inquiry.first, inquiry.reader.rest.first}, &name);
        if (is_own_type(&inquiry, text_string(&name), parser->builder.environment->scope))
            error = type_of_term(&inquiry.resolver, term, &type);
        if (!error && type)
            *parser = ahead;
    }

    end_inquiry(&inquiry);
    bool has_failed = error != NULL;
    error_free(error);
    return has_failed ? NULL : type;
}

// Members and locals

// Null unless the entity is a constant whose value is certain.
static node_t certain_value(struct resolver *resolver, struct bound_entity sighting)
{
    if (!sighting.entity || (sighting.entity->kind != ENTITY_CONSTANT && sighting.entity->kind != ENTITY_ENUMERATOR))
        return NULL;

    const struct term *term = NULL;
    struct error *error = check_site(&resolver->site);
    if (!error)
        error = meaning_of(resolver, sighting, &term);
    node_t value = !error && term->kind == TERM_VALUE ? term->value : NULL;
    error_free(error);
    return value;
}

// A type's description belongs to no frame, so its names are looked up where the class is defined.
static struct source_site site_for_member(const struct node_builder *builder, const struct type *class_type)
{
    if (!builder->environment->given)
        return source_site_of(builder->environment->scope, true);

    struct source_position position = {type_declaring_file(class_type), type_declaring_line(class_type)};
    return source_site_at(symbols_build(class_type->aggregate->symbols), position, true);
}

// Where the exact name is lost, the bare one serves if it leads to the line that defines the class.
static const struct term *term_of_class(struct resolver *resolver, const struct type *class_type)
{
    const char *exact_name = type_exact_name(class_type);
    if (exact_name)
        return demangled_term(resolver, exact_name);

    const char *bare_name = type_class_name(class_type);
    const struct term *term = bare_name && !strchr(bare_name, '<') ? demangled_term(resolver, bare_name) : NULL;
    bool is_same = term && term->entity && term->entity->name->line == type_declaring_line(class_type);
    return is_same ? term : NULL;
}

node_t find_source_member(const struct node_builder *builder, const struct type *class_type, const char *name)
{
    if (!builder->environment || class_type->kind != TYPE_STRUCT || !class_type->aggregate->symbols)
        return NULL;
    if (builder->environment->given && !builder->environment->given->reads_source)
        return NULL;

    struct inquiry inquiry;
    start_inquiry_at(&inquiry, builder, site_for_member(builder, class_type));
    struct resolver *resolver = &inquiry.resolver;
    const struct term *term = term_of_class(resolver, class_type);

    const struct lexeme word = {.text = name, .length = (uint32_t)strlen(name)};
    struct bound_entity found = {0};
    struct error *error = term ? find_qualified(resolver, term, &word, &found) : NULL;
    node_t value = term && !error ? certain_value(resolver, found) : NULL;
    error_free(error);
    end_inquiry(&inquiry);
    return value;
}

static void add_constant(const struct entity *entity, node_t value, struct arena *arena, variable_list *variables)
{
    struct variable variable = {arena_format(arena, "%.*s", LEXEME_TEXT(entity->name)),
                                value->type,
                                {LOCATION_CONSTANT, .constant = scalar_to_stored(value->type, value->constant)},
                                .line = entity->name->line};

    size_t place = 0;
    for (; place < variables->count && !variables->items[place].is_parameter; place++) {
        struct variable *other = &variables->items[place];
        if (!string_equal(other->name, variable.name))
            continue;
        if (other->line < variable.line)
            break;
        if (other->line == variable.line) {
            if (other->location.kind == LOCATION_ABSENT)
                *other = variable;
            return;
        }
    }
    VEC_INSERT(*variables, place, variable);
}

void add_source_constants(const struct environment *environment, struct arena *arena, variable_list *variables)
{
    const struct node_builder builder = {environment, arena};
    struct inquiry inquiry;
    start_inquiry(&inquiry, &builder);
    struct resolver *resolver = &inquiry.resolver;

    struct lookup_point from = {0};
    error_free(viewpoint_at_site(resolver, NULL, &from));
    for (const struct entity *scope = from.scope;
         scope && (scope->kind == ENTITY_BLOCK || scope->kind == ENTITY_FUNCTION);
         scope = scope->kind == ENTITY_BLOCK ? scope->parent : NULL) {
        for (const struct entity *each = scope->first_child; each; each = each->next_sibling) {
            bool is_wanted = each->kind == ENTITY_CONSTANT && is_compiled(resolver, each) &&
                             (each->name->line <= resolver->site.line || each->name < from.position);
            node_t value = is_wanted ? certain_value(resolver, (struct bound_entity){each, from.bindings}) : NULL;
            if (value && value->kind == NODE_CONSTANT)
                add_constant(each, value, arena, variables);
        }
    }
    end_inquiry(&inquiry);
}
