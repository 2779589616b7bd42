// Answers the user's questions about the macros at a site.
#include "symbols/source/expansion.h"
#include "symbols/source/sites.h"
#include "symbols/source/user_macros.h"

enum { LONGEST_EXPANSION = 1 << 16 };

struct typed_expansion {
    const struct source_site *site;
    struct lexeme_range written;
    struct variable_test variables;
    struct arena *arena;
    struct lexeme *unreliable; // Gets a macro that would be taken from a source that may have changed.
};

static bool is_unreliable(const struct source_site *site, struct macro_meaning meaning)
{
    return site->problem && meaning.macro->path;
}

static struct error *unreliable_macro(const struct source_site *site, const struct lexeme *name)
{
    return error_new("The macro %.*s would have to be taken from the source. %s", (int)name->length, name->text,
                     site->problem);
}

static bool is_written_as_member(const struct typed_expansion *typed, const struct lexeme *name)
{
    for (const struct lexeme *each = typed->written.first; each < typed->written.end; each++)
        if (each->text == name->text)
            return each > typed->written.first && lexeme_is_one_of(each - 1, ".|->|::");
    return false;
}

static bool spares(const struct lexeme *name, struct macro_meaning meaning, const void *context)
{
    const struct typed_expansion *typed = context;
    if (meaning.is_certain && meaning.macro->path && !typed->site->problem)
        return false;

    bool is_users = user_macro_named(name) == meaning.macro;
    if (!meaning.is_certain && is_written_as_member(typed, name))
        return true;
    const char *text = arena_string(typed->arena, name->text, name->length);
    if (!is_users && typed->variables.has && typed->variables.has(text, typed->variables.context))
        return true;

    if (is_unreliable(typed->site, meaning))
        *typed->unreliable = *name;
    return is_unreliable(typed->site, meaning);
}

struct error *source_expand(const struct source_site *site, const char *text, struct variable_test variables,
                            struct arena *arena, const char **result)
{
    lexeme_list written = {0}, expanded = {0};
    split_string(text, &written);

    struct lexeme unreliable = {0};
    struct typed_expansion typed = {site, all_lexemes(&written), variables, arena, &unreliable};
    struct expander expander = {site->macros, arena, LONGEST_EXPANSION, .spares = spares, .context = &typed};
    struct error *error = expand_macros(&expander, all_lexemes(&written), &expanded);
    if (!error && unreliable.text)
        error = unreliable_macro(site, &unreliable);
    VEC_EACH(lexeme, expanded)
        if (!error && lexeme->is_doubtful)
            error = macro_doubt(site->macros, lexeme);

    AUTO_TEXT struct text spelt = {0};
    spell_lexemes(all_lexemes(&expanded), &spelt);
    *result = expander.has_replaced ? arena_format(arena, "%s", text_string(&spelt)) : text;
    VEC_FREE(written);
    VEC_FREE(expanded);
    return error;
}

struct error *source_describe_macro(const struct source_site *site, const char *name, struct text *text)
{
    const struct lexeme word = {.text = name, .length = (uint32_t)strlen(name)};
    struct macro_meaning meaning = macro_find(site->macros, &word);
    if (!meaning.may_be_object && !meaning.may_be_function) {
        text_format(text, "The symbol `%s' has no definition as a C/C++ preprocessor macro\n", name);
        if (site->passage)
            text_format(text, "at %s:%u\n", site->passage->path, site->line);
        return NULL;
    }

    const struct macro *macro = meaning.macro;
    if (is_unreliable(site, meaning))
        return unreliable_macro(site, &word);
    if (!meaning.is_certain || macro->kind == MACRO_OPAQUE)
        return macro_doubt(site->macros, &word);

    if (macro->path)
        text_format(text, "Defined at %s:%u\n", macro->path, macro->name.line);
    else if (macro == user_macro_named(&word))
        text_add(text, "Defined with `macro define`\n");
    else
        text_add(text, "Defined by the compiler or its library\n");
    text_add(text, "#define ");
    macro_spell(macro, text);
    text_add(text, "\n");
    return NULL;
}
