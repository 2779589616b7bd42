// Walks compilation units for their types, and searches those by name.
#include "symbols/host_index.h"

#include "symbols/debug_info.h"
#include "symbols/names.h"
#include "symbols/type_spelling.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

// A type, an enumerator or a namespace.
struct indexed_entry {
    Dwarf_Off offset, unit;
    Dwarf_Off function;          // The function that it is local to, or zero.
    struct indexed_entry *scope; // The class or namespace around it, or null.
    struct indexed_entry *next_namesake;
    const char *own_name;   // Null if it has none.
    const char *whole_name; // Null until it is first needed.
    bool is_declaration;
};

// Walking

static bool is_class_tag(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_type_tag(int tag)
{
    return is_class_tag(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef;
}

// `around` has the unit, the function and the scope of the entries that are being walked.
static struct indexed_entry *add_entry(struct symbols *symbols, Dwarf_Die *entry, struct indexed_entry around)
{
    struct host_index *index = symbols->host;
    struct indexed_entry *added = arena_copy(&symbols->arena, &around, sizeof around);
    added->offset = dwarf_dieoffset(entry);
    added->own_name = dwarf_diename(entry);
    added->is_declaration = dwarf_hasattr(entry, DW_AT_declaration);
    if (!added->own_name && dwarf_tag(entry) == DW_TAG_namespace)
        added->own_name = ANONYMOUS_NAMESPACE;

    // A definition may stand outside the scope that declares it.
    Dwarf_Attribute attribute;
    Dwarf_Die declaration;
    if (dwarf_formref_die(dwarf_attr(entry, DW_AT_specification, &attribute), &declaration)) {
        const struct indexed_entry *declared = number_map_get(&index->entries, dwarf_dieoffset(&declaration));
        added->scope = declared ? declared->scope : NULL;
    }
    number_map_put(&index->entries, added->offset, added);

    if (added->own_name && is_type_tag(dwarf_tag(entry))) {
        size_t length = strcspn(added->own_name, "<");
        added->next_namesake = name_map_get(&index->namesakes, added->own_name, length);
        name_map_put(&index->namesakes, added->own_name, length, added);
    }
    return added;
}

static void walk_children(struct symbols *symbols, Dwarf_Die *parent, struct indexed_entry around, unsigned depth)
{
    if (depth == DEEPEST_ENTRY)
        return;

    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        struct indexed_entry inside = around;
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration)) {
            inside.function = dwarf_dieoffset(&child);
            inside.scope = NULL;
        } else if (is_type_tag(tag) || tag == DW_TAG_namespace || tag == DW_TAG_enumerator) {
            if (tag == DW_TAG_enumeration_type)
                VEC_PUSH(symbols->enumerations, dwarf_dieoffset(&child));

            // A plain enumeration's enumerators belong to the scope around it.
            struct indexed_entry *added = add_entry(symbols, &child, around);
            if (tag != DW_TAG_enumeration_type || dwarf_hasattr(&child, DW_AT_enum_class))
                inside.scope = added;
        } else if (tag != DW_TAG_lexical_block) {
            continue;
        }
        walk_children(symbols, &child, inside, depth + 1);
    }
}

static void walk_unit(struct symbols *symbols, Dwarf_Die *unit)
{
    Dwarf_Off offset = dwarf_dieoffset(unit);
    if (number_map_get(&symbols->host->units, offset))
        return;

    number_map_put(&symbols->host->units, offset, symbols);
    walk_children(symbols, unit, (struct indexed_entry){.unit = offset}, 0);
}

// Steps through the units of .debug_info. `next` starts at zero.
static bool next_unit(struct symbols *symbols, Dwarf_Off *next, Dwarf_Die *unit)
{
    Dwarf_Off start = *next;
    size_t header_size;
    return dwarf_nextcu(symbols->dwarf, start, next, &header_size, NULL, NULL, NULL) == 0 &&
           dwarf_offdie(symbols->dwarf, start + header_size, unit);
}

static void walk_every_unit(struct symbols *symbols)
{
    Dwarf_Die unit;
    for (Dwarf_Off next = 0; !symbols->host->has_walked_every_unit && next_unit(symbols, &next, &unit);)
        walk_unit(symbols, &unit);
    symbols->host->has_walked_every_unit = true;
}

// clang writes no table of the units' addresses.
static bool find_unit_at(struct symbols *symbols, Dwarf_Addr address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(symbols->dwarf, address, unit))
        return true;

    for (Dwarf_Off next = 0; next_unit(symbols, &next, unit);)
        if (dwarf_haspc(unit, address) == 1)
            return true;
    return false;
}

// Names

// A scope is always indexed before what is in it, so the recursion ends.
static const char *whole_name(struct symbols *symbols, struct indexed_entry *entry)
{
    if (entry->whole_name || !entry->own_name)
        return entry->whole_name;

    AUTO_TEXT struct text name = {0};
    const char *scope = entry->scope ? whole_name(symbols, entry->scope) : NULL;
    if (scope)
        text_format(&name, "%s::", scope);
    text_add_type_spelling(&name, entry->own_name);

    entry->whole_name = arena_string(&symbols->arena, text_string(&name), name.length);
    return entry->whole_name;
}

static struct indexed_entry *find_indexed(struct symbols *symbols, Dwarf_Die *entry)
{
    Dwarf_Die unit;
    if (dwarf_diecu(entry, &unit, NULL, NULL))
        walk_unit(symbols, &unit);
    return number_map_get(&symbols->host->entries, dwarf_dieoffset(entry));
}

const char *host_entry_name(struct symbols *symbols, Dwarf_Die *entry)
{
    const char *own_name = dwarf_diename(entry);
    if (!own_name)
        return NULL;

    struct indexed_entry *indexed = find_indexed(symbols, entry);
    return whole_name(symbols, indexed ? indexed : &(struct indexed_entry){.own_name = own_name});
}

// Searching

struct type_search {
    const char *name;      // As it is spelt here, without any function that it is local to.
    const char *last_part; // What follows the name's last scope.
    Dwarf_Addr address;    // Of the code that uses the name, or zero.
    Dwarf_Off unit;        // Of that code, or zero.
};

static void split_name(const char *name, struct type_search *search)
{
    search->name = name;
    search->last_part = name;

    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '<' || *at == '(')
            depth++;
        else if (*at == '>' || *at == ')')
            depth--;
        if (depth || !starts_with(at, "::"))
            continue;

        if (at > name && at[-1] == ')' && !starts_with(search->last_part, ANONYMOUS_NAMESPACE))
            search->name = at + strlen("::");
        search->last_part = at + strlen("::");
    }
}

// Each counts for more than all those before it together.
enum { FITS = 1, IS_IN_UNIT = 2, IS_DEFINED = 4, IS_NOT_LOCAL = 8, IS_WHOLE_NAME = 16, IS_IN_FUNCTION = 32 };

// Gives zero if the name cannot mean the entry.
static unsigned rate(struct symbols *symbols, struct indexed_entry *entry, const struct type_search *search)
{
    const char *name = whole_name(symbols, entry);
    bool is_whole = string_equal(name, search->name);
    if (!is_whole && !is_qualified_as(name, search->name))
        return 0;

    unsigned rating = FITS;
    if (entry->unit == search->unit)
        rating |= IS_IN_UNIT;
    if (!entry->is_declaration)
        rating |= IS_DEFINED;
    if (!entry->function)
        rating |= IS_NOT_LOCAL;
    if (is_whole)
        rating |= IS_WHOLE_NAME;

    Dwarf_Die function;
    if (find_entry(symbols, entry->function, &function) && dwarf_haspc(&function, search->address) == 1)
        rating |= IS_IN_FUNCTION;
    return rating;
}

// Each unit has its own copy of a type, but only local types and those of anonymous namespaces may differ.
static bool are_same_type(const struct indexed_entry *a, const struct indexed_entry *b)
{
    if (a->function || b->function || strstr(a->whole_name, ANONYMOUS_NAMESPACE))
        return false;
    return string_equal(a->whole_name, b->whole_name);
}

// Searches the units that have been walked. Gives null if two different types fit equally well.
static struct indexed_entry *find_best(struct symbols *symbols, const struct type_search *search)
{
    struct indexed_entry *best = NULL;
    unsigned best_rating = 0;
    bool has_rival = false;

    const char *key = search->last_part;
    struct indexed_entry *first = name_map_get(&symbols->host->namesakes, key, strcspn(key, "<"));
    for (struct indexed_entry *entry = first; entry; entry = entry->next_namesake) {
        unsigned rating = rate(symbols, entry, search);
        if (rating > best_rating) {
            best = entry;
            best_rating = rating;
            has_rival = false;
        } else if (best && rating == best_rating && !are_same_type(best, entry)) {
            has_rival = true;
        }
    }
    return has_rival ? NULL : best;
}

// The unit that uses the name nearly always has the type, so the others are walked only if it has not.
static struct indexed_entry *search_units(struct symbols *symbols, const struct type_search *search)
{
    struct indexed_entry *found = find_best(symbols, search);
    bool is_settled = found && !found->is_declaration && string_equal(found->whole_name, search->name);
    if (is_settled || symbols->host->has_walked_every_unit)
        return found;

    walk_every_unit(symbols);
    return find_best(symbols, search);
}

bool host_find_type_entry(struct symbols *symbols, const char *name, Dwarf_Addr address, Dwarf_Die *entry)
{
    AUTO_TEXT struct text spelt = {0};
    text_add_type_spelling(&spelt, name);
    struct type_search search = {.address = address};
    split_name(text_string(&spelt), &search);

    Dwarf_Die unit;
    if (address && find_unit_at(symbols, address, &unit)) {
        walk_unit(symbols, &unit);
        search.unit = dwarf_dieoffset(&unit);
    }

    const struct indexed_entry *found = search_units(symbols, &search);
    return found && find_entry(symbols, found->offset, entry);
}

void host_resolve_declaration(struct symbols *symbols, Dwarf_Die *entry)
{
    if (!is_class_tag(dwarf_tag(entry)) || !dwarf_hasattr(entry, DW_AT_declaration))
        return;
    struct indexed_entry *declared = find_indexed(symbols, entry);
    if (!declared || !whole_name(symbols, declared))
        return;

    struct type_search search = {.unit = declared->unit};
    split_name(declared->whole_name, &search);
    const struct indexed_entry *found = search_units(symbols, &search);

    // `typedef struct S S` has the class's name too, and leads back to the declaration.
    Dwarf_Die definition;
    bool has_same_name = found && string_equal(found->whole_name, declared->whole_name);
    if (has_same_name && find_entry(symbols, found->offset, &definition) && is_class_tag(dwarf_tag(&definition)))
        *entry = definition;
}
