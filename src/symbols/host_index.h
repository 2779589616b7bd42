// An index of the types in a host binary's DWARF. Only src/symbols includes this.
//
// A host compiler names a type without the namespaces and classes around it, and libdw cannot give an entry's parent.
// So a compilation unit is walked once, when it is first needed, and a whole name is put together when that is.
#pragma once

#include "base/map.h"
#include "symbols/entries.h"

struct symbols;

// A zeroed index has nothing in it yet.
struct host_index {
    struct number_map units;   // Those that have been walked, by offset.
    struct number_map entries; // Of struct indexed_entry, by offset.
    struct name_map namesakes; // The first type of a list of those that share a name, less scopes and arguments.
    bool has_walked_every_unit;
};

// The whole name of a type or an enumerator, as type_spelling.h spells it, or null. A function's local type goes by its
// own name.
const char *host_entry_name(struct symbols *symbols, Dwarf_Die *entry);

// Finds the type that code at an address of the file means by a name. Leading scopes may be left out, if no other type
// then fits. The address may be zero. A class that is only declared is found if it is defined nowhere.
bool host_find_type_entry(struct symbols *symbols, const char *name, Dwarf_Addr address, Dwarf_Die *entry);

// If the entry only declares a class, replaces it with the file's definition of that class, if it has one.
void host_resolve_declaration(struct symbols *symbols, Dwarf_Die *entry);
