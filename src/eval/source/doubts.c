// Tells which declarations are certain to have been compiled, and words the refusals.
#include "eval/source/resolver.h"

enum { MOST_CANDIDATES_SHOWN = 6, MOST_LEXEMES_SHOWN = 12 };

static const struct lexeme *first_lexeme(const struct entity *entity)
{
    return entity->name && entity->name->passage ? entity->name : entity->extent.first;
}

static const struct branch *branch_of(const struct entity *entity)
{
    return first_lexeme(entity)->passage->branch;
}

bool is_compiled(const struct resolver *resolver, const struct entity *entity)
{
    return branch_is_implied(branch_of(entity), resolver->known);
}

bool is_left_out(const struct resolver *resolver, const struct entity *entity)
{
    return branch_is_excluded(branch_of(entity), resolver->known);
}

static void add_place(const struct resolver *resolver, const struct lexeme *lexeme, struct text *text)
{
    describe_place(lexeme->passage->path, lexeme->line, lexeme->passage->branch, resolver->known, text);
}

const char *entity_place(struct resolver *resolver, const struct entity *entity)
{
    AUTO_TEXT struct text text = {0};
    add_place(resolver, first_lexeme(entity), &text);
    return arena_format(resolver->arena, "%s", text_string(&text));
}

const char *advise_on_headers(struct resolver *resolver)
{
    const char *missing = resolver->site.translation->missing_header;
    return missing ? arena_format(resolver->arena, " %s was not found. Name its folder with `directory`.", missing)
                   : "";
}

struct error *doubt_about(struct resolver *resolver, const struct namesake *namesakes)
{
    const struct lexeme *name = first_lexeme(namesakes->entity);
    AUTO_TEXT struct text text = {0};
    const struct branch *doubted = NULL;
    unsigned shown = 0;
    for (const struct namesake *each = namesakes; each && shown < MOST_CANDIDATES_SHOWN; each = each->next) {
        if (is_left_out(resolver, each->entity))
            continue;
        text_format(&text, "%s%s", shown++ ? "; or at " : "", entity_place(resolver, each->entity));
        if (!is_compiled(resolver, each->entity))
            doubted = branch_of(each->entity);
    }

    text_add(&text, ".");
    advise_on_branch(doubted, resolver->known, &text);
    return error_new("%.*s depends on the build's flags, which the program does not record. It may be declared at %s",
                     LEXEME_TEXT(name), text.bytes);
}

struct error *doubt_about_macro(struct resolver *resolver, const struct lexeme *name)
{
    const struct source_passage *passage = name->passage;
    struct macro_view view = {resolver->site.macros.table, passage->time, passage->time, passage->branch};
    if (macro_find(view, name).is_certain && macro_find(view, name).macro->kind != MACRO_OPAQUE)
        return error_new("The macro %.*s cannot be expanded at %s:%u.", LEXEME_TEXT(name), base_name(passage->path),
                         name->line);
    return macro_doubt(view, name);
}

struct error *start_reading(struct resolver *resolver, struct lookup_point from, struct lexeme_range text,
                            struct passage_reader *reader)
{
    *reader = (struct passage_reader){resolver, from, text};
    for (const struct lexeme *each = text.first; each < text.end; each++) {
        if (!each->passage || branch_is_implied(each->passage->branch, resolver->known))
            continue;

        AUTO_TEXT struct text place = {0};
        add_place(resolver, each, &place);
        text_add(&place, ".");
        advise_on_branch(each->passage->branch, resolver->known, &place);
        return error_new("The build's flags, which the program does not record, decide the text at %s", place.bytes);
    }
    return NULL;
}

struct error *cannot_follow(const struct passage_reader *reader)
{
    struct lexeme_range rest = reader->rest;
    if (is_empty_range(rest))
        return error_new("Its text ends too soon.");

    AUTO_TEXT struct text text = {0};
    spell_lexemes((struct lexeme_range){rest.first, rest.first + MIN(rest.end - rest.first, MOST_LEXEMES_SHOWN)},
                  &text);
    if (!rest.first->passage)
        return error_new("Only a compiler could work out `%s`.", text_string(&text));
    return error_new("Only a compiler could work out `%s` (%s:%u).", text_string(&text),
                     base_name(rest.first->passage->path), rest.first->line);
}

struct error *expect_end(const struct passage_reader *reader)
{
    return is_empty_range(reader->rest) ? NULL : cannot_follow(reader);
}
