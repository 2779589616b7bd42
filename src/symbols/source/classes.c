// Reads the definitions of classes and enumerations.
#include "symbols/source/entity_reader.h"

// The arguments of a specialization must never be lost, so ones that cannot be delimited run up to the body.
static struct lexeme_range take_pattern(struct lexeme_range *text)
{
    struct lexeme_range pattern;
    if (take_angles(text, &pattern))
        return pattern;
    return take_up_to(text, "{|;");
}

// The name is the last in the heading, after any attributes and macros. Gives how many names there were.
static unsigned read_heading(struct lexeme_range *text, struct entity *entity)
{
    unsigned count = 0;
    const struct lexeme *start = text->first;
    while (!is_empty_range(*text)) {
        const struct lexeme *each = text->first;
        bool is_qualified = each > start && lexeme_is(each - 1, "::");
        bool is_attribute = each + 1 < text->end && each->kind == SOURCE_WORD && lexeme_is(each + 1, "(");

        if (is_attribute) {
            text->first++;
            take_brackets(text);
        } else if (lexeme_is_one_of(each, "::|final") || (lexeme_is(each, "[") && !entity->name)) {
            text->first = past_brackets(*text);
        } else if (each->kind == SOURCE_WORD) {
            count += !is_qualified;
            entity->qualifier =
                (struct lexeme_range){is_qualified && entity->name ? entity->qualifier.first : each, each};
            entity->name = text->first++;
            entity->is_specialization = range_starts_with(*text, "<");
            if (entity->is_specialization)
                entity->pattern = take_pattern(text);
        } else {
            break;
        }
    }
    return count;
}

static void read_enumerators(const struct entity_reader *reader, struct lexeme_range list)
{
    while (!is_empty_range(list)) {
        struct lexeme_range item = take_item(&list), rest = item;
        if (!range_starts_with_word(item))
            continue;

        take_up_to(&rest, "=");
        range_accept(&rest, "=");
        struct entity *enumerator = entity_add(reader->index, reader->scope,
                                               (struct entity){ENTITY_ENUMERATOR, item.first, item, .value = rest});
        if (!reader->scope->is_scoped)
            entity_enter(reader->index, entity_owner(reader->scope), enumerator);
    }
}

// "template <> struct Outer<int>::Inner {...}" specializes a member, though its own name has no arguments.
static bool specializes_member(const struct entity_reader *reader, const struct entity *entity)
{
    return reader->scope->kind == ENTITY_HEAD && !reader->scope->first_child && !is_empty_range(entity->qualifier);
}

bool read_type_definition(const struct entity_reader *reader, struct lexeme_range *text, struct entity **defined)
{
    struct lexeme_range rest = {text->first + 1, text->end};
    struct entity entity = {lexeme_is(text->first, "enum") ? ENTITY_ENUM : ENTITY_CLASS};
    entity.is_scoped = entity.kind == ENTITY_ENUM && range_accept(&rest, "class|struct");
    unsigned name_count = read_heading(&rest, &entity);
    entity.is_specialization |= specializes_member(reader, &entity);
    if (range_accept(&rest, ":"))
        entity.type = take_up_to(&rest, "{|;");

    entity.is_defined = range_starts_with(rest, "{");
    if (!entity.is_defined && (name_count != 1 || !range_starts_with(rest, ";")))
        return false;

    struct lexeme_range body = entity.is_defined ? take_brackets(&rest) : (struct lexeme_range){0};
    entity.extent = (struct lexeme_range){text->first, rest.first};
    *text = rest;

    *defined = entity_add(reader->index, reader->scope, entity);
    struct entity_reader inner = reader_within(reader, *defined);
    if (entity.kind == ENTITY_ENUM)
        read_enumerators(&inner, body);
    else
        read_statements(&inner, body);

    // The members of an anonymous union belong to the scope around it.
    bool is_anonymous = entity.kind == ENTITY_CLASS && !entity.name && range_starts_with(rest, ";");
    for (struct entity *member = (*defined)->first_child; is_anonymous && member; member = member->next_sibling)
        if (member->name)
            entity_enter(reader->index, reader->scope, member);
    return true;
}
