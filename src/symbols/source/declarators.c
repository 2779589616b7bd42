// Reads a declaration without knowing which names are types. It is a run of specifiers and names, of which the last is
// the one that is declared.
#include "symbols/source/entity_reader.h"

#define TYPE_WORDS "void|bool|char|short|int|long|signed|unsigned|float|double|auto"
#define SPECIFIER_WORDS \
    "const|constexpr|consteval|static|volatile|extern|inline|typedef|friend|virtual|explicit|mutable|register|" \
    "typename|" \
    "__restrict__|__restrict|restrict"

// What may stand between a function's parameters and its body.
#define TRAILING_WORDS "const|volatile|noexcept|override|final|throw|try|requires|asm|__attribute__"

struct specifiers {
    bool is_const, is_constexpr, is_static, is_typedef, is_friend;
    bool may_change; // It is volatile, or in shared memory.
    bool has_type;
    struct entity *defined; // A class or an enumeration that the specifiers define.
};

static void note_specifier(struct specifiers *specifiers, const struct lexeme *word)
{
    specifiers->is_const |= lexeme_is(word, "const");
    specifiers->is_constexpr |= lexeme_is_one_of(word, "constexpr|consteval");
    specifiers->is_static |= lexeme_is(word, "static");
    specifiers->is_typedef |= lexeme_is(word, "typedef");
    specifiers->is_friend |= lexeme_is(word, "friend");
    specifiers->may_change |= lexeme_is_one_of(word, "volatile|__shared__");
    specifiers->has_type |= lexeme_is_one_of(word, TYPE_WORDS);
}

// After the keyword. It stops at the parameters.
static void skip_operator_sign(struct lexeme_range *text)
{
    if (range_starts_with(*text, "("))
        take_brackets(text);
    while (!is_empty_range(*text) && !range_starts_with(*text, "(|;"))
        text->first++;
}

// Reads a name such as a::b<c>::d into the entity.
static bool read_name(struct lexeme_range *text, struct entity *entity)
{
    struct lexeme_range rest = *text;
    range_accept(&rest, "::");
    do {
        entity->qualifier = (struct lexeme_range){text->first, rest.first};
        bool is_destructor = range_accept(&rest, "~");
        range_accept(&rest, "template");
        if (!range_starts_with_word(rest))
            return false;

        const struct lexeme *word = rest.first++;
        entity->name = is_destructor ? word - 1 : word;
        if (lexeme_is(word, "operator"))
            skip_operator_sign(&rest);
        else if (lexeme_is(word, "decltype") && range_starts_with(rest, "("))
            take_brackets(&rest);
        entity->is_specialization = take_angles(&rest, &entity->pattern);
    } while (range_accept(&rest, "::"));

    *text = rest;
    return true;
}

// Something like __launch_bounds__(256) has more of the declaration after it, as a function's parameters do not.
static bool skip_attribute(struct lexeme_range *text)
{
    struct lexeme_range rest = *text;
    if (range_accept(&rest, "[") && range_starts_with(rest, "[")) {
        take_brackets(text);
        return true;
    }

    rest = *text;
    if (!range_starts_with_word(rest) || range_starts_with(rest, "decltype|operator|" TYPE_WORDS))
        return false;
    bool is_known = range_starts_with(rest, "alignas|__align__|__attribute__|__launch_bounds__|_Pragma");
    rest.first++;
    if (!range_starts_with(rest, "("))
        return false;

    take_brackets(&rest);
    bool has_more =
        range_starts_with_word(rest) && !range_starts_with(rest, TRAILING_WORDS) && !rest.first->is_doubtful;
    if (is_known || has_more)
        *text = rest;
    return is_known || has_more;
}

static bool name_follows(struct lexeme_range text)
{
    struct lexeme_range rest = text;
    while (skip_attribute(&rest))
        continue;
    return range_starts_with_word(rest) || range_starts_with(rest, "*|&|&&|...|~");
}

// Stops at the first declarator. The reader is null where no class can be defined.
static struct specifiers read_specifiers(const struct entity_reader *reader, struct lexeme_range *text)
{
    struct specifiers specifiers = {0};
    while (!is_empty_range(*text)) {
        struct lexeme_range rest = *text;
        struct entity unused;
        if (range_starts_with(rest, SPECIFIER_WORDS "|" TYPE_WORDS "|__shared__")) {
            note_specifier(&specifiers, text->first++);
        } else if (range_starts_with(rest, "struct|class|union|enum")) {
            if (reader && !specifiers.is_friend && read_type_definition(reader, text, &specifiers.defined))
                specifiers.has_type = true;
            else
                text->first++;
        } else if (skip_attribute(text)) {
            continue;
        } else if (!range_starts_with(rest, STATEMENT_WORDS) && read_name(&rest, &unused) && name_follows(rest)) {
            specifiers.has_type = true;
            *text = rest;
        } else {
            break;
        }
    }
    return specifiers;
}

// The declarator of a pointer to an array or to a function has its name in parentheses, as in "(*rows)[4]".
static bool read_parenthesized_name(struct lexeme_range *text, struct entity *entity)
{
    struct lexeme_range rest = *text;
    if (!range_starts_with(rest, "("))
        return false;
    struct lexeme_range inside = take_brackets(&rest);
    if (!range_starts_with(inside, "*|&|&&") || inside.end[-1].kind != SOURCE_WORD || !range_starts_with(rest, "[|("))
        return false;

    entity->name = inside.end - 1;
    entity->pointers = (struct lexeme_range){text->first, rest.first};
    take_brackets(&rest);
    *text = rest;
    return true;
}

static bool read_declarator(struct lexeme_range *text, struct entity *entity)
{
    entity->pointers.first = text->first;
    while (range_accept(text, "*|&|&&|const|volatile|__restrict__|__restrict|restrict"))
        continue;
    entity->pointers.end = text->first;
    entity->is_pack = range_accept(text, "...");

    // In "T * RESTRICT p", the macro could not be expanded.
    while (range_starts_with_word(*text) && !lexeme_is(text->first, "operator") && text->first + 1 < text->end &&
           text->first[1].kind == SOURCE_WORD && !lexeme_is(text->first + 1, "__attribute__"))
        text->first++;
    if (!read_parenthesized_name(text, entity) && !read_name(text, entity))
        return false;

    entity->dimensions.first = text->first;
    while (range_starts_with(*text, "["))
        take_brackets(text);
    entity->dimensions.end = text->first;
    while (skip_attribute(text))
        continue;
    return true;
}

void read_parameter(const struct entity_reader *reader, struct lexeme_range text, enum entity_kind kind)
{
    struct entity parameter = {kind, .extent = {text.first, text.first}, .is_parameter = kind == ENTITY_VARIABLE};
    struct lexeme_range declaration = take_up_to(&text, "=");
    range_accept(&text, "=");
    parameter.value = text;

    struct lexeme_range rest = declaration;
    struct specifiers specifiers = read_specifiers(NULL, &rest);
    struct entity unused;
    struct lexeme_range after_type = rest;
    if (!specifiers.has_type && read_name(&after_type, &unused))
        rest = after_type;

    parameter.type = (struct lexeme_range){declaration.first, rest.first};
    if (!read_declarator(&rest, &parameter))
        parameter.name = NULL;
    parameter.is_specialization = false;
    entity_add(reader->index, reader->scope, parameter);
}

// A constructor's "member{1}" is not its body.
static void skip_to_body(struct lexeme_range *text, struct entity *function)
{
    take_up_to(text, "{|;|:|->|=");
    if (range_accept(text, "->"))
        function->type = take_up_to(text, "{|;|=");
    if (range_accept(text, "="))
        take_up_to(text, ";");
    if (!range_accept(text, ":"))
        return;

    for (;;) {
        take_up_to(text, "{|;");
        if (!range_starts_with(*text, "{") || lexeme_is_one_of(text->first - 1, ")|}|..."))
            return;
        take_brackets(text);
    }
}

static bool is_explicit_specialization(const struct entity_reader *reader)
{
    return reader->scope->kind == ENTITY_HEAD && !is_template_parameter(reader->scope->first_child);
}

// Starts at the parameters.
static void read_function_heading(const struct entity_reader *reader, struct lexeme_range *text, struct entity function)
{
    function.kind = ENTITY_FUNCTION;
    function.is_specialization = is_explicit_specialization(reader);
    function.parameters = take_brackets(text);
    skip_to_body(text, &function);

    function.is_defined = range_starts_with(*text, "{");
    if (function.is_defined)
        function.value = take_brackets(text);
    else
        range_accept(text, ";");
    function.extent.end = text->first;
    entity_add(reader->index, reader->scope, function);
}

static bool declares_function(const struct entity *owner, struct lexeme_range rest, const struct specifiers *specifiers)
{
    if (!range_accept(&rest, "(") || specifiers->is_typedef)
        return false;
    bool is_local = owner->kind == ENTITY_FUNCTION || owner->kind == ENTITY_BLOCK;
    return !is_local && (is_empty_range(rest) || rest.first->kind != SOURCE_LITERAL);
}

static enum entity_kind kind_of_object(const struct entity *owner, const struct specifiers *specifiers,
                                       const struct entity *entity)
{
    if (specifiers->is_typedef)
        return ENTITY_ALIAS;

    bool is_field = owner->kind == ENTITY_CLASS && !specifiers->is_static;
    bool is_fixed = (specifiers->is_const || specifiers->is_constexpr) && !specifiers->may_change;
    if (is_fixed && !is_field && is_empty_range(entity->pointers) && !is_empty_range(entity->value))
        return ENTITY_CONSTANT;
    return ENTITY_VARIABLE;
}

// "typedef struct {...} Name" gives the class its name.
static bool names_definition(const struct entity_reader *reader, const struct specifiers *specifiers,
                             const struct entity *entity)
{
    struct entity *defined = specifiers->defined;
    bool is_plain = is_empty_range(entity->pointers) && is_empty_range(entity->dimensions);
    if (!specifiers->is_typedef || !defined || !is_plain)
        return false;
    if (defined->name)
        return same_spelling(defined->name, entity->name);

    defined->name = entity->name;
    entity_enter(reader->index, reader->scope, defined);
    return true;
}

static void read_object(const struct entity_reader *reader, struct lexeme_range *text, const struct entity *owner,
                        const struct specifiers *specifiers, struct entity entity)
{
    // After a colon comes a bit-field's width or a loop's range, and neither is the variable's value.
    bool has_colon = range_accept(text, ":");
    range_accept(text, "=");
    struct lexeme_range initializer = take_up_to(text, ",|;");
    if (!has_colon)
        entity.value = initializer;

    entity.kind = kind_of_object(owner, specifiers, &entity);
    entity.extent.end = text->first;
    entity.is_specialization |= is_explicit_specialization(reader);
    if (!names_definition(reader, specifiers, &entity))
        entity_add(reader->index, reader->scope, entity);
    read_expression(reader, initializer);
}

// "auto [a, b] = ..."
static bool read_bindings(const struct entity_reader *reader, struct lexeme_range *text)
{
    struct lexeme_range rest = *text;
    range_accept(&rest, "&|&&");
    if (!range_starts_with(rest, "["))
        return false;

    for (struct lexeme_range names = take_brackets(&rest); !is_empty_range(names); names.first++)
        if (names.first->kind == SOURCE_WORD)
            entity_add(reader->index, reader->scope,
                       (struct entity){ENTITY_VARIABLE, names.first, {names.first, names.first}});
    read_expression(reader, take_up_to(&rest, ";"));
    range_accept(&rest, ";");
    *text = rest;
    return true;
}

// In "T (*p)[4]", nothing but the parentheses shows that T is a type.
static bool skip_type_before_parentheses(struct lexeme_range *text)
{
    struct lexeme_range rest = *text;
    struct entity unused;
    if (!read_name(&rest, &unused))
        return false;

    struct lexeme_range declarator = rest;
    if (!read_parenthesized_name(&declarator, &unused))
        return false;
    *text = rest;
    return true;
}

bool read_declaration(const struct entity_reader *reader, struct lexeme_range *text)
{
    if (range_starts_with(*text, STATEMENT_WORDS "|goto|delete|new|throw|sizeof|asm|__asm__|try|catch|not"))
        return false;

    const struct entity *owner = reader->scope;
    while (owner->kind == ENTITY_HEAD)
        owner = owner->parent;

    struct lexeme_range rest = *text;
    struct specifiers specifiers = read_specifiers(reader, &rest);
    specifiers.has_type |= skip_type_before_parentheses(&rest);
    const struct lexeme_range type = {text->first, rest.first};
    if (specifiers.has_type && read_bindings(reader, &rest)) {
        *text = rest;
        return true;
    }

    bool has_declared = specifiers.defined != NULL;
    do {
        struct entity entity = {.extent = {text->first}, .type = type, .is_constexpr = specifiers.is_constexpr};
        if (!read_declarator(&rest, &entity))
            break;

        if (declares_function(owner, rest, &specifiers)) {
            bool is_constructor = owner->kind == ENTITY_CLASS && owner->name && same_spelling(owner->name, entity.name);
            entity.is_unlisted = is_constructor || specifiers.is_friend;
            read_function_heading(reader, &rest, entity);
            *text = rest;
            return true;
        }

        bool ends_declarator = is_empty_range(rest) || range_starts_with(rest, "=|,|;|(|{|:");
        if (!specifiers.has_type || specifiers.is_friend || !ends_declarator)
            break;
        read_object(reader, &rest, owner, &specifiers, entity);
        has_declared = true;
    } while (range_accept(&rest, ","));

    if (has_declared) {
        range_accept(&rest, ";");
        *text = rest;
    }
    return has_declared;
}
