// The types of host code, in the same form as those of device code.
//
// A binary's types are `struct symbols` of their own, which have no code, and in which scope_find_type works. A class
// has its whole name, as type_spelling.h spells it. One that the binary only declares has no size and no members. A
// virtual base is a member of type void, because only the running program knows where it is.
//
// A binary is read once, and its types last as long as warpstep does, since printed values outlive their process.
#pragma once

#include "symbols/host_lines.h"
#include "symbols/module.h"
#include "symbols/types.h"

// A place in a binary's code, from which names are looked up.
struct host_scope {
    struct symbols *symbols; // Null if the binary has no DWARF.
    uint64_t address;        // As the binary itself has it, wherever it was loaded.
};

// Null if the file has no DWARF.
struct symbols *host_symbols_of_binary(const char *path);

// The scope of an address in a process.
struct host_scope host_scope_at(struct host_lines *lines, uint64_t address);

// The class, enumeration or typedef of that name, in any compiler's spelling or in gdb's. It is null if the binary has
// none, or several that differ.
const struct type *host_find_type(struct host_scope scope, const char *name);

// Whether the program uses a member function of this name, of a host's class or of one of its bases.
bool host_class_uses_function(const struct type *type, const char *name);
