// Looks names up in the index that debug_info.c makes.
#include "symbols/globals.h"

#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/locations.h"
#include "symbols/names.h"
#include "symbols/type_names.h"
#include "symbols/type_search.h"

// Gives the global's entry, and fills in its name.
static bool open_global(struct symbols *symbols, struct named_entry *global, Dwarf_Die *entry)
{
    if (!find_entry(symbols, global->entry, entry))
        return false;
    if (!global->name)
        global->name = entry_name(symbols, entry);
    return true;
}

static struct variable read_global(struct scope scope, Dwarf_Die *entry)
{
    claim_list claims = {0};
    read_claims(scope, entry, NULL, &claims);
    struct location location = claims.count == 1 ? claims.items->location : absent_location("optimized out");
    VEC_FREE(claims);
    return (struct variable){entry_name(scope.symbols, entry), type_of_entry(scope.symbols, entry), location};
}

void scope_globals(struct scope scope, variable_list *variables)
{
    Dwarf_Die entry;
    VEC_EACH(global, scope.symbols->globals)
        if (open_global(scope.symbols, global, &entry))
            VEC_PUSH(*variables, read_global(scope, &entry));
}

// For a typed name that fits `variable` and the one named `other` equally well.
static void make_ambiguous(struct symbols *symbols, const char *typed, const char *other, struct variable *variable)
{
    variable->location =
        absent_location(arena_format(&symbols->arena, "ambiguous; say %s or %s", variable->name, other));
    variable->name = arena_format(&symbols->arena, "%s", typed);
}

enum { FIT_NONE, FIT_OTHER_NAMESPACE };

// How well a typed name fits a whole one. The routine's own scopes fit best, and the nearer the better.
static size_t name_fit(struct scope scope, const char *full, const char *typed)
{
    const char *last_colon = strrchr(typed, ':');
    if (!ends_with(full, last_colon ? last_colon + 1 : typed))
        return FIT_NONE;

    AUTO_ARENA struct arena arena = {0};
    struct qualified_name name = split_qualifiers(typed, &arena);
    struct qualified_name whole = split_qualifiers(full, &arena);
    struct name_comparison comparison = {&arena};
    size_t left_out;
    if (!qualified_names_agree(&comparison, name, whole, &left_out) || (name.is_absolute && left_out))
        return FIT_NONE;

    size_t nearness = scope_nearness(scope, whole.parts, left_out);
    return FIT_OTHER_NAMESPACE + 2 * nearness + !comparison.has_omission;
}

bool scope_find_global(struct scope scope, const char *name, struct variable *variable)
{
    size_t best_fit = FIT_NONE;
    const char *rival = NULL;
    VEC_EACH(global, scope.symbols->globals) {
        Dwarf_Die entry;
        if (!open_global(scope.symbols, global, &entry))
            continue;

        size_t fit = name_fit(scope, global->name, name);
        if (fit > best_fit) {
            *variable = read_global(scope, &entry);
            best_fit = fit;
            rival = NULL;
        } else if (fit != FIT_NONE && fit == best_fit && !string_equal(global->name, variable->name)) {
            rival = global->name;
        }
    }

    if (rival)
        make_ambiguous(scope.symbols, name, rival, variable);
    return best_fit != FIT_NONE;
}

// An unscoped enumerator may be named through its type too.
static size_t enumerator_fit(struct scope scope, const struct type *type, const char *enumerator, const char *typed)
{
    const char *last_colon = strrchr(enumerator, ':');
    const char *own_name = last_colon ? last_colon + 1 : enumerator;
    if (!ends_with(typed, own_name))
        return FIT_NONE;

    AUTO_TEXT struct text scoped = {0};
    text_format(&scoped, "%s::%s", type->name ? type->name : "", own_name);
    size_t through_type = type->name ? name_fit(scope, scoped.bytes, typed) : FIT_NONE;
    size_t directly = name_fit(scope, enumerator, typed);

    // Each instance of a template has its own, and the routine's may be missing.
    bool is_of_other_instance = strchr(enumerator, '<') && !strchr(typed, '<');
    size_t fit = MAX(through_type, directly);
    return is_of_other_instance && fit <= FIT_OTHER_NAMESPACE + 1 ? FIT_NONE : fit;
}

bool scope_find_enumerator(struct scope scope, const char *name, struct variable *variable)
{
    size_t best_fit = FIT_NONE;
    const char *rival = NULL;
    debug_info_open(scope.symbols);

    // Reading a host's type may index another unit, which adds to the list.
    for (size_t index = 0; index < scope.symbols->enumerations.count; index++) {
        const struct type *type = type_at_offset(scope.symbols, scope.symbols->enumerations.items[index]);
        for (size_t i = 0; i < type->count; i++) {
            const struct enumerator *each = &type->enumerators[i];
            size_t fit = enumerator_fit(scope, type, each->name, name);
            if (fit > best_fit) {
                *variable = (struct variable){each->name, type, {.kind = LOCATION_CONSTANT, .constant = each->value}};
                best_fit = fit;
                rival = NULL;
            } else if (fit != FIT_NONE && fit == best_fit && variable->location.constant != each->value) {
                rival = each->name;
            }
        }
    }

    if (rival)
        make_ambiguous(scope.symbols, name, rival, variable);
    return best_fit != FIT_NONE;
}
