// Conveniences over libdw, for device and host code alike. An *entry* is a DWARF debugging information entry.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

// Walks of nested entries stop here, so that damaged DWARF cannot overflow the stack.
enum { DEEPEST_ENTRY = 256 };

// `child` is a Dwarf_Die that the caller declares.
#define EACH_CHILD(child, parent) \
    for (bool more_##child = dwarf_child(parent, &(child)) == 0; more_##child; \
         more_##child = dwarf_siblingof(&(child), &(child)) == 0)

// Gives false, and leaves `value` alone, if the entry has no such attribute.
bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value);

const char *entry_linkage_name(Dwarf_Die *entry); // Null if it has none.
const char *entry_symbol_name(Dwarf_Die *entry);  // Its linkage name, or else its plain name, or else null.

// A walk over the address ranges of an entry's code. Set `entry`, and zero the rest.
struct range_walk {
    Dwarf_Die *entry;
    ptrdiff_t next;
    Dwarf_Addr base;
    Dwarf_Addr low, high; // The present range, which does not include `high`.
};

bool range_walk_next(struct range_walk *walk);

// A DWARF expression, which says where a variable or a member is.
struct dwarf_expression {
    Dwarf_Op *operations;
    size_t count;
};

// Gives false if the attribute is a location list, and not one expression.
bool read_single_location(Dwarf_Attribute *attribute, struct dwarf_expression *expression);

// A walk over a location list. A single expression counts as a list of one. Set `attribute`, and zero the rest.
struct location_walk {
    Dwarf_Attribute *attribute;
    ptrdiff_t next;
    Dwarf_Addr base;
    Dwarf_Addr low, high; // The code for which `expression` holds.
    struct dwarf_expression expression;
};

bool location_walk_next(struct location_walk *walk);
