// Each file is outlined once, when one of its routines first needs it.
#include "symbols/outlines.h"

#include "base/encoding.h"
#include "binary/sources.h"
#include "binary/supplies.h"
#include "symbols/debug_info.h"
#include "symbols/locations.h"

// A file that cannot be read has no text. The rest is made when it is first needed.
struct outlined_file {
    const char *text;
    const struct source_token *tokens;
    const struct outline *outline;
};

// A script may hold the sources of many modules, and any of this one's lines tells which is its own.
static const char *find_excerpt(const struct symbols *symbols, const char *path)
{
    VEC_EACH(line, symbols->module->lines) {
        const char *file = ptx_file_name(symbols->module, line->file);
        if (line->line && file && string_equal(file, path))
            return supplied_excerpt(symbols->executable->supplies, path, line->line);
    }
    return NULL;
}

static const char *read_text(struct symbols *symbols, const char *path)
{
    if (symbols->executable && is_python_source(path))
        return find_excerpt(symbols, path);

    FILE *file = symbols->executable ? open_source(symbols->executable, path) : NULL;
    if (!file)
        return NULL;

    AUTO_TEXT struct text bytes = {0};
    text_add_stream(&bytes, file);
    fclose(file);

    AUTO_TEXT struct text text = {0};
    text_add_as_utf8(&text, text_string(&bytes));
    return arena_string(&symbols->arena, text_string(&text), text.length);
}

static struct outlined_file *open_file(struct symbols *symbols, const char *path)
{
    struct outlined_file *file = number_map_get(&symbols->outlines, (uintptr_t)path);
    if (!file) {
        file = ARENA_NEW(&symbols->arena, struct outlined_file);
        file->text = read_text(symbols, path);
        number_map_put(&symbols->outlines, (uintptr_t)path, file);
    }
    return file;
}

const char *text_of_file(struct symbols *symbols, const char *file)
{
    return open_file(symbols, file)->text;
}

const struct source_token *tokens_of_file(struct symbols *symbols, const char *file)
{
    struct outlined_file *source = open_file(symbols, file);
    if (source->text && !source->tokens) {
        source_token_list tokens = {0};
        split_source(source->text, &tokens);
        source->tokens = VEC_TO_ARENA(&symbols->arena, tokens);
        VEC_FREE(tokens);
    }
    return source->tokens;
}

const struct outline *outline_of_file(struct symbols *symbols, const char *file)
{
    struct outlined_file *source = open_file(symbols, file);
    if (source->text && !source->outline)
        source->outline = outline_source(source->text, &symbols->arena);
    return source->outline;
}

const struct outline_variable *find_declaration(const struct outline_function *function, const char *name,
                                                unsigned line)
{
    for (const struct outline_variable *variable = function->variables; variable; variable = variable->next)
        if (variable->line == line && string_equal(variable->name, name))
            return variable;
    return NULL;
}

struct routine_outline {
    const struct outline_function *function;
    declaration_list undescribed; // Its items are in the arena.
};

// How the variables of a routine's entry compare with a function's declarations.
struct agreement {
    const struct outline_function *function;
    struct number_map described; // By declaration.
    VEC(const char *) misplaced; // The function declares these names, but not on the lines that their entries give.
};

static void compare_variable(struct agreement *agreement, Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    uint64_t line;
    if (!name || !entry_number(entry, DW_AT_decl_line, &line))
        return;

    bool is_declared = false, is_on_line = false;
    for (const struct outline_variable *each = agreement->function->variables; each; each = each->next) {
        if (!string_equal(each->name, name))
            continue;

        is_declared = true;
        if (each->line == line) {
            is_on_line = true;
            number_map_put(&agreement->described, (uintptr_t)each, agreement);
        }
    }

    if (is_declared && !is_on_line)
        VEC_PUSH(agreement->misplaced, name);
}

static void compare_variables(struct agreement *agreement, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            compare_variable(agreement, &child);
        else if (tag == DW_TAG_lexical_block && depth < DEEPEST_ENTRY)
            compare_variables(agreement, &child, depth + 1);
    }
}

// A misplaced name may be one that a macro declares too. It has moved only if its declaration has no entry of its own.
static bool has_moved_variable(const struct agreement *agreement)
{
    VEC_EACH(name, agreement->misplaced)
        for (const struct outline_variable *each = agreement->function->variables; each; each = each->next)
            if (string_equal(each->name, *name) && !number_map_get(&agreement->described, (uintptr_t)each))
                return true;
    return false;
}

static void list_undescribed(const struct agreement *agreement, declaration_list *list)
{
    list->count = 0;
    for (const struct outline_variable *each = agreement->function->variables; each; each = each->next)
        if (!each->is_unsure && !number_map_get(&agreement->described, (uintptr_t)each))
            VEC_INSERT(*list, 0, each);
}

// Several functions may begin on one line, as a lambda and the one around it can. The variables tell which is meant.
static void match_function(const struct outline *outline, const struct routine *routine, Dwarf_Die *entry,
                           struct routine_outline *match)
{
    size_t most_described = 0;
    for (const struct outline_function *function = outline->functions; function; function = function->next) {
        if (!span_has(function->header, routine->declared_at.line))
            continue;

        struct agreement agreement = {function};
        compare_variables(&agreement, entry, 0);
        if (!has_moved_variable(&agreement) && (!match->function || agreement.described.count > most_described)) {
            match->function = function;
            most_described = agreement.described.count;
            list_undescribed(&agreement, &match->undescribed);
        }
        number_map_release(&agreement.described);
        VEC_FREE(agreement.misplaced);
    }
}

static const struct routine_outline *find_match(struct symbols *symbols, const struct routine *routine)
{
    struct routine_outline *match = number_map_get(&symbols->routine_outlines, (uintptr_t)routine);
    if (match)
        return match;
    match = ARENA_NEW(&symbols->arena, struct routine_outline);
    number_map_put(&symbols->routine_outlines, (uintptr_t)routine, match);

    Dwarf_Die entry;
    if (!routine->declared_at.file || !find_entry(symbols, routine->entry, &entry) || is_from_numba(&entry))
        return match;
    const struct outline *outline = outline_of_file(symbols, routine->declared_at.file);
    if (outline)
        match_function(outline, routine, &entry, match);

    declaration_list on_heap = match->undescribed;
    match->undescribed.items = VEC_TO_ARENA(&symbols->arena, on_heap);
    VEC_FREE(on_heap);
    return match;
}

const struct outline_function *outline_of_routine(struct symbols *symbols, const struct routine *routine)
{
    return find_match(symbols, routine)->function;
}

const declaration_list *undescribed_variables(struct symbols *symbols, const struct routine *routine)
{
    return &find_match(symbols, routine)->undescribed;
}
