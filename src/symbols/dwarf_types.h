// Reads types from DWARF. Each is read once, and lives as long as the symbols. Only src/symbols includes this.
#pragma once

#include "symbols/entries.h"
#include "symbols/module.h"
#include "symbols/types.h"

// The type that a variable, a member or a function's result has. It is void if the entry names none.
const struct type *type_of_entry(struct symbols *symbols, Dwarf_Die *entry);

// The type that the entry at an offset describes.
const struct type *type_at_offset(struct symbols *symbols, Dwarf_Off offset);

// The name of a type or an enumerator as the user would write it, or null.
const char *type_entry_name(struct symbols *symbols, Dwarf_Die *entry);

// nvcc turns C++ into C before it writes DWARF, so base classes appear as members with these prefixes.
#define VIRTUAL_BASE_PREFIX "__v_"
#define BASE_PREFIX "__b_"
#define BASE_PART_PREFIX "__SO__"

// Whether the entry is a class's *base part*: the class as it lies within a derived one, without its virtual bases or
// the padding at its end. nvcc describes that as a type of its own.
bool is_base_part(Dwarf_Die *entry);

// Fills in the members of a struct that was read from DWARF.
void read_members(struct aggregate *aggregate);
