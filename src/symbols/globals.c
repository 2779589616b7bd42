// Looks names up in the index that debug_info.c makes.
#include "symbols/globals.h"

#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/host_types.h"
#include "symbols/locations.h"
#include "symbols/names.h"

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

enum { FIT_NONE, FIT_OTHER_NAMESPACE, FIT_GLOBAL_NAMESPACE };

// How well the qualifiers that were left out fit the routine. Its own namespaces fit best, and the longer the better.
static size_t qualifier_fit(const char *full, const char *typed, const struct routine *routine)
{
    size_t left_out = strlen(full) - MIN(strlen(typed), strlen(full));
    bool encloses_routine = strncmp(full, routine->name, left_out) == 0;
    return encloses_routine ? FIT_GLOBAL_NAMESPACE + left_out : FIT_OTHER_NAMESPACE;
}

bool scope_find_global(struct scope scope, const char *name, struct variable *variable)
{
    size_t best_fit = FIT_NONE;
    const char *rival = NULL;
    VEC_EACH(global, scope.symbols->globals) {
        Dwarf_Die entry;
        if (!open_global(scope.symbols, global, &entry) || !is_qualified_as(global->name, name))
            continue;

        size_t fit = qualifier_fit(global->name, name, scope.routine);
        if (fit > best_fit) {
            *variable = read_global(scope, &entry);
            best_fit = fit;
            rival = NULL;
        } else if (fit == best_fit && !string_equal(global->name, variable->name)) {
            rival = global->name;
        }
    }

    if (rival)
        make_ambiguous(scope.symbols, name, rival, variable);
    return best_fit != FIT_NONE;
}

// An unscoped enumerator may be named through its type too.
static bool names_enumerator(const char *typed, const struct type *type, const struct enumerator *enumerator)
{
    AUTO_TEXT struct text scoped = {0};
    text_format(&scoped, "%s::%s", type->name ? type->name : "", enumerator->name);
    return is_qualified_as(scoped.bytes, typed);
}

bool symbols_find_enumerator(struct symbols *symbols, const char *name, struct variable *variable)
{
    bool found = false;
    debug_info_open(symbols);
    VEC_EACH(entry, symbols->enumerations) {
        const struct type *type = type_at_offset(symbols, *entry);
        for (size_t i = 0; i < type->count; i++) {
            const struct enumerator *each = &type->enumerators[i];
            if (!names_enumerator(name, type, each))
                continue;

            if (!found) {
                *variable = (struct variable){each->name, type, {.kind = LOCATION_CONSTANT, .constant = each->value}};
                found = true;
            } else if (variable->location.constant != each->value) {
                make_ambiguous(symbols, name, each->name, variable);
                return true;
            }
        }
    }
    return found;
}

const struct type *symbols_find_type(struct symbols *symbols, const char *name)
{
    if (symbols->host)
        return host_find_type((struct host_scope){symbols}, name);

    const struct type *base_part = NULL;
    debug_info_open(symbols);
    VEC_EACH(named, symbols->named_types) {
        Dwarf_Die entry;
        if (!named->name && find_entry(symbols, named->entry, &entry))
            named->name = type_entry_name(symbols, &entry);
        if (!named->name || !is_qualified_as(named->name, name))
            continue;

        // A class's base part has the class's name, and will do only if the whole class is not described.
        const struct type *type = type_at_offset(symbols, named->entry);
        if (find_entry(symbols, named->entry, &entry) && !is_base_part(&entry))
            return type;
        base_part = type;
    }
    return base_part;
}
