// A definition is never freed, since a translation unit that was read under it may refer to its text.
#include "symbols/source/user_macros.h"

static struct {
    struct arena arena;
    struct macro_table table;
    VEC(const struct macro *) in_order;
    bool trusts_sources;
} user;

static struct macro *parse(const char *text)
{
    lexeme_list lexemes = {0};
    split_string(arena_format(&user.arena, "%s", text), &lexemes);
    struct macro *macro = macro_parse(all_lexemes(&lexemes), &user.arena);
    VEC_FREE(lexemes);
    return macro;
}

static void add(struct macro *macro)
{
    macro_table_add(&user.table, macro);
    VEC_PUSH(user.in_order, macro);
}

struct error *user_macro_define(const char *definition)
{
    struct macro *macro = parse(definition);
    if (!macro || range_starts_with(macro->body, "="))
        return error_new("Give a name and what it stands for, as in `macro define TILE 16` or `macro define SQUARE(x) "
                         "((x) * (x))`.");
    add(macro);
    return NULL;
}

struct error *user_macro_undefine(const char *name)
{
    struct macro *macro = parse(name);
    if (!macro || macro->kind != MACRO_OBJECT || !is_empty_range(macro->body))
        return error_new("Give one name, as in `macro undef TILE`.");
    macro->kind = MACRO_UNDEFINED;
    add(macro);
    return NULL;
}

const struct macro *user_macro_named(const struct lexeme *name)
{
    return user.table.count ? name_map_get(&user.table.latest, name->text, name->length) : NULL;
}

void user_macros_list(struct text *text)
{
    VEC_EACH(macro, user.in_order) {
        const struct macro *latest = user_macro_named(&(*macro)->name);
        if (!latest || latest != *macro)
            continue;
        text_add(text, (*macro)->kind == MACRO_UNDEFINED ? "macro undef " : "macro define ");
        macro_spell(*macro, text);
        text_add(text, "\n");
    }
}

void user_trust_sources(bool trusts)
{
    user.trusts_sources = trusts;
}

bool user_trusts_sources(void)
{
    return user.trusts_sources;
}

uint32_t user_macros_version(void)
{
    return user.table.count;
}
