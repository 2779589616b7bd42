// Rates each described type against a name.
//
// A class's exact name is used where it is known. Otherwise, and for typedefs, CUDA 13 gives only a *loose* name, which
// has no qualifiers. The source then tells what is around the declaration.
#include "symbols/type_search.h"

#include "symbols/class_names.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/host_types.h"
#include "symbols/outlines.h"
#include "symbols/template_bindings.h"
#include "symbols/template_names.h"
#include "symbols/type_names.h"
#include "symbols/variables.h"

enum { LONGEST_TYPE_CHAIN = 64 };

// Between the last two lie the scopes around the routine, by their nearness.
enum { RANK_NONE, RANK_ELSEWHERE, RANK_GLOBAL, RANK_OWN = 1 << 16 };

// Thousands of entries may have one name, so what their ratings share is worked out once.
struct search_cache {
    struct number_map declarations; // By file and line.
    struct number_map used_types;   // By entry offset.
    bool has_used_types;
};

struct type_query {
    struct scope scope;
    struct qualified_name name;
    struct template_name last; // The name's last part.
    struct arena *arena;
    struct search_cache *cache;
};

struct type_candidate {
    Dwarf_Die entry;
    const char *name;
    struct name_comparison comparison;
};

size_t scope_nearness(struct scope scope, const char **qualifiers, size_t count)
{
    if (!count)
        return 1;
    if (!scope.routine)
        return 0;

    AUTO_ARENA struct arena arena = {0};
    const name_part_list *parts = routine_name_parts(scope.symbols, scope.routine);
    for (size_t i = 0; i < parts->count && parts->items[i].whole; i++) {
        struct qualified_name around = split_qualifiers(parts->items[i].whole, &arena);
        struct name_comparison comparison = {&arena};
        size_t left_out;
        if (around.count == count &&
            qualified_names_agree(&comparison, (struct qualified_name){qualifiers, count}, around, &left_out))
            return comparison.has_omission ? 0 : count + 1;
    }
    return 0;
}

static size_t rank_qualifiers(struct scope scope, const char **qualifiers, size_t count)
{
    return RANK_ELSEWHERE + scope_nearness(scope, qualifiers, count);
}

// The routine's own types

// A typedef's own name is what the declaration has, and not what lies beneath it.
static void note_type_of(Dwarf_Die entry, struct number_map *used)
{
    Dwarf_Attribute attribute;
    for (unsigned steps = 0; steps < LONGEST_TYPE_CHAIN && dwarf_tag(&entry) != DW_TAG_typedef; steps++) {
        if (!dwarf_attr_integrate(&entry, DW_AT_type, &attribute) || !dwarf_formref_die(&attribute, &entry))
            return;
        number_map_put(used, dwarf_dieoffset(&entry), used);
    }
}

static void note_used_types(Dwarf_Die *parent, struct number_map *used, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block && depth < DEEPEST_ENTRY)
            note_used_types(&child, used, depth + 1);
        else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            note_type_of(child, used);
    }
}

// A type that is declared in a template has an entry for each instance, and only its use shows which is the routine's.
static bool is_used_by_routine(const struct type_query *query, Dwarf_Die *type)
{
    struct search_cache *cache = query->cache;
    struct scope scope = query->scope;
    Dwarf_Die routine;
    if (!cache->has_used_types && scope.routine && find_entry(scope.symbols, scope.routine->entry, &routine))
        note_used_types(&routine, &cache->used_types, 0);

    cache->has_used_types = true;
    return number_map_get(&cache->used_types, dwarf_dieoffset(type)) != NULL;
}

// The source

// The declarations of the name in the file of the entry, on its line or else anywhere.
static declared_path_list find_in_source(const struct type_query *query, struct type_candidate *candidate, bool on_line)
{
    struct symbols *symbols = query->scope.symbols;
    uint64_t file_number = 0, line = 0;
    entry_number(&candidate->entry, DW_AT_decl_file, &file_number);
    if (on_line)
        entry_number(&candidate->entry, DW_AT_decl_line, &line);

    uint64_t key = file_number << 32 | line;
    declared_path_list *kept = number_map_get(&query->cache->declarations, key);
    if (kept)
        return *kept;

    const char *file = ptx_file_name(symbols->module, (uint32_t)file_number);
    const struct source_token *tokens = file ? tokens_of_file(symbols, file) : NULL;
    struct declaration_query wanted = {DECLARED_TYPE, query->last.base, (unsigned)line};
    declared_path_list paths = {0};
    if (tokens)
        find_declared_paths(tokens, wanted, query->arena, &paths);

    kept = ARENA_NEW(query->arena, declared_path_list);
    *kept = (declared_path_list){VEC_TO_ARENA(query->arena, paths), paths.count};
    number_map_put(&query->cache->declarations, key, kept);
    VEC_FREE(paths);
    return *kept;
}

// A default may name earlier parameters. Its text has a space between any two tokens.
static const char *substitute(const char *text, struct template_bindings bindings, struct arena *arena)
{
    AUTO_TEXT struct text result = {0};
    while (*text) {
        const char *word = arena_string(arena, text, strcspn(text, " "));
        const struct template_binding *binding = find_binding(&bindings, word);
        bool is_bound = binding && binding->is_known && !binding->argument.is_pack;
        text_format(&result, "%s%s", result.length ? " " : "", is_bound ? binding->argument.texts[0] : word);
        text = skip_spaces(text + strlen(word));
    }
    return plain_type_name(text_string(&result), arena);
}

// The typed name with the default arguments that it leaves out, as far as the source has them.
static struct qualified_name with_defaults(const struct type_query *query, struct type_candidate *candidate,
                                           const char *instance)
{
    struct arena *arena = candidate->comparison.arena;
    struct qualified_name name = query->name;
    const char *last = name.parts[name.count - 1];
    if (!ends_with(last, ">") || split_template_name(instance, arena).count <= query->last.count)
        return name;

    AUTO_TEXT struct text completed = {0};
    text_append(&completed, last, strlen(last) - 1);
    size_t count = query->last.count;
    declared_path_list paths = find_in_source(query, candidate, false);
    VEC_EACH(path, paths) {
        const struct declared_scope *head = &path->scopes[path->count - 1];
        for (; count < head->parameter_count && head->parameters[count].default_text; count++)
            text_format(
                &completed, "%s%s", count ? "," : "",
                substitute(head->parameters[count].default_text, instance_bindings(head, instance, arena), arena));
    }

    name.parts = arena_copy(arena, name.parts, name.count * sizeof *name.parts);
    name.parts[name.count - 1] = arena_format(arena, "%s>", text_string(&completed));
    return name;
}

// Ranking

static size_t rank_exact(const struct type_query *query, struct type_candidate *candidate)
{
    struct qualified_name actual = split_qualifiers(candidate->name, candidate->comparison.arena);
    const char *own = actual.parts[actual.count - 1];
    if (!starts_with(plain_type_name(own, candidate->comparison.arena), query->last.base))
        return RANK_NONE;

    size_t left_out;
    if (!qualified_names_agree(&candidate->comparison, with_defaults(query, candidate, own), actual, &left_out))
        return RANK_NONE;
    if (query->name.is_absolute)
        return left_out || candidate->comparison.has_omission ? RANK_NONE : RANK_GLOBAL;

    bool is_in_instance = left_out && strpbrk(actual.parts[left_out - 1], "<(");
    size_t rank = rank_qualifiers(query->scope, actual.parts, left_out);
    if (rank > RANK_ELSEWHERE || !is_in_instance)
        return rank;
    if (is_used_by_routine(query, &candidate->entry))
        return RANK_OWN;
    return dwarf_tag(&candidate->entry) == DW_TAG_typedef && strchr(candidate->name, '<') ? RANK_NONE : rank;
}

// Macros may open further namespaces, so the typed name may have more qualifiers than the source shows. But a typedef
// is as likely to be the member of some other class.
static size_t rank_by_source(const struct type_query *query, struct type_candidate *candidate,
                             struct declared_path path)
{
    struct arena *arena = candidate->comparison.arena;
    struct qualified_name actual = {ARENA_ARRAY(arena, const char *, path.count)};
    bool is_in_template = false, is_local = false;
    for (size_t i = 0; i + 1 < path.count; i++) {
        is_in_template |= path.scopes[i].parameter_count > 0;
        is_local |= path.scopes[i].kind == DECLARED_FUNCTION;
        if (*path.scopes[i].identifier)
            actual.parts[actual.count++] = path.scopes[i].identifier;
    }

    struct qualified_name typed = query->name;
    actual.parts[actual.count++] = typed.parts[typed.count - 1];
    if (is_local || is_in_template) {
        bool may_be_own = typed.count == 1 || (is_local && typed.is_absolute);
        if (may_be_own && is_used_by_routine(query, &candidate->entry))
            return RANK_OWN;
        return may_be_own && !is_in_template ? RANK_ELSEWHERE : RANK_NONE;
    }

    size_t left_out;
    bool may_have_macros = actual.count == 1 && dwarf_tag(&candidate->entry) != DW_TAG_typedef;
    struct name_comparison comparison = {arena, .is_loose = may_have_macros};
    if (!qualified_names_agree(&comparison, typed, actual, &left_out) || (typed.is_absolute && left_out))
        return RANK_NONE;
    return typed.count > actual.count ? RANK_ELSEWHERE : rank_qualifiers(query->scope, actual.parts, left_out);
}

static size_t rank_loose(const struct type_query *query, struct type_candidate *candidate)
{
    struct qualified_name typed = with_defaults(query, candidate, candidate->name);
    candidate->comparison.is_loose = true;
    if (!arguments_agree(&candidate->comparison, typed.parts[typed.count - 1], candidate->name))
        return RANK_NONE;

    declared_path_list paths = find_in_source(query, candidate, true);
    if (paths.count)
        return rank_by_source(query, candidate, paths.items[0]);

    bool is_member = typed.count > 1 && strchr(typed.parts[typed.count - 2], '<');
    return is_member ? RANK_NONE : RANK_ELSEWHERE;
}

// Most entries are ruled out here, before any name is demangled.
static bool may_have_name(const struct type_query *query, const char *entry_name)
{
    const char *identifier = query->last.base;
    if (starts_with(entry_name, "_Z") || starts_with(entry_name, BASE_PART_PREFIX))
        return strstr(entry_name, *identifier == '{' ? "EU" : identifier) != NULL;
    if (!starts_with(entry_name, identifier) || strcspn(entry_name, "<") != strlen(identifier))
        return false;

    AUTO_ARENA struct arena arena = {0};
    return loose_name_may_agree(query->name.parts[query->name.count - 1], entry_name, &arena);
}

static const char *find_exact_name(struct symbols *symbols, struct named_entry *named, Dwarf_Die *entry)
{
    if (named->name)
        return named->name;

    if (starts_with(dwarf_diename(entry), "_Z"))
        named->name = entry_name(symbols, entry);
    else if (dwarf_tag(entry) != DW_TAG_typedef)
        named->name = type_exact_name(type_at_offset(symbols, named->entry));
    return named->name;
}

// Gives zero if the name cannot mean the entry. A class's base part will do only if the whole class is not described.
static size_t rate(const struct type_query *query, struct named_entry *named, Dwarf_Die *entry)
{
    AUTO_ARENA struct arena arena = {0};
    const char *exact = find_exact_name(query->scope.symbols, named, entry);
    struct type_candidate candidate = {*entry, exact ? exact : dwarf_diename(entry), {&arena}};
    size_t rank = exact ? rank_exact(query, &candidate) : rank_loose(query, &candidate);
    if (rank == RANK_NONE)
        return 0;

    // A loose name's arguments may lack qualifiers. And nvcc may describe one instance twice, with one exact name.
    bool is_doubtful = candidate.comparison.has_omission || (!exact && ends_with(candidate.name, ">"));
    size_t rating = 2 * rank + !is_doubtful;
    return 2 * rating + !is_base_part(entry);
}

static bool are_same(const struct type *a, const struct type *b)
{
    if (a->kind != b->kind || a->size != b->size || a->is_signed != b->is_signed || a->count != b->count)
        return false;
    if (a->kind == TYPE_STRUCT && a->aggregate != b->aggregate)
        return type_exact_name(a) && type_exact_name(b) && string_equal(type_exact_name(a), type_exact_name(b));
    if (a->enumerators != b->enumerators || a->is_brain_float != b->is_brain_float)
        return false;
    return !a->target || are_same(a->target, b->target);
}

static const char *describe(struct symbols *symbols, const struct named_entry *named)
{
    Dwarf_Die entry;
    if (named->name || !find_entry(symbols, named->entry, &entry))
        return named->name;

    uint64_t line = 0;
    entry_number(&entry, DW_AT_decl_line, &line);
    return arena_format(&symbols->arena, "the %s of line %lu", dwarf_diename(&entry), line);
}

// Code that was built without -G describes no types, but the host may have given those of the kernel's parameters.
static const struct type *find_among_parameters(const struct type_query *query)
{
    variable_list variables = {0};
    scope_variables(scope_outermost(query->scope), &variables);

    const struct type *found = NULL;
    bool has_rival = false;
    VEC_EACH(variable, variables) {
        const struct type *type = variable->type;
        while (type->kind == TYPE_POINTER)
            type = type->target;

        size_t left_out;
        const char *name = type->size && type->aggregate ? type_exact_name(type) : NULL;
        if (!name || !qualified_names_agree(&(struct name_comparison){query->arena}, query->name,
                                            split_qualifiers(name, query->arena), &left_out))
            continue;
        if (left_out && query->name.is_absolute)
            continue;

        has_rival |= found && !are_same(found, type);
        found = type_at_offset(type->aggregate->symbols, type->aggregate->entry);
    }
    VEC_FREE(variables);
    return has_rival ? NULL : found;
}

struct type_match scope_find_type(struct scope scope, const char *name)
{
    struct symbols *symbols = scope.symbols;
    if (symbols->host)
        return (struct type_match){host_find_type((struct host_scope){symbols}, name)};

    AUTO_ARENA struct arena arena = {0};
    struct search_cache cache = {0};
    struct type_query query = {scope, split_qualifiers(name, &arena), .arena = &arena, .cache = &cache};
    query.last = split_template_name(query.name.parts[query.name.count - 1], &arena);

    const struct named_entry *best = NULL, *rival = NULL;
    size_t best_rating = 0;
    debug_info_open(symbols);
    VEC_EACH(named, symbols->named_types) {
        Dwarf_Die entry;
        if (!find_entry(symbols, named->entry, &entry) || !may_have_name(&query, dwarf_diename(&entry)))
            continue;

        size_t rating = rate(&query, named, &entry);
        if (rating > best_rating) {
            best = named;
            best_rating = rating;
            rival = NULL;
        } else if (best && rating == best_rating &&
                   !are_same(type_at_offset(symbols, best->entry), type_at_offset(symbols, named->entry))) {
            rival = named;
        }
    }
    number_map_release(&cache.declarations);
    number_map_release(&cache.used_types);

    if (!best && scope.routine && !scope.routine->entry)
        return (struct type_match){find_among_parameters(&query)};
    if (rival)
        return (struct type_match){.rivals = {describe(symbols, best), describe(symbols, rival)}};
    return (struct type_match){best ? type_at_offset(symbols, best->entry) : NULL};
}
