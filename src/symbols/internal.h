// What the parts of src/symbols share.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/symbols.h"

// Machine addresses are a section's index in the upper half and an offset in the lower.
struct machine_row {
    uint64_t machine;
    uint32_t address;
};

struct named_entry {
    const char *name;
    Dwarf_Off entry;
};

struct symbols {
    struct ptx_module *module;
    struct arena arena;
    struct ptx_debug_data data;
    bool opened;
    void *image;
    Elf *elf;
    Dwarf *dwarf; // Null if the module has no debug information that can be read.
    // Only for symbols recovered from a cubin, whose DWARF speaks of machine code. The rows are by machine address.
    struct number_map kernel_infos; // By function, as struct bytes.
    bool is_part;                   // Of a linked cubin, whose DWARF describes all the parts.
    Dwarf_Off line_table;           // Which tells this part's unit from the others.
    VEC(struct machine_row) rows;
    struct number_map subprograms, routines, types; // By function, by function, and by entry.
    VEC(struct named_entry) globals, named_types;
    VEC(Dwarf_Off) enumerations;
};

// symbols.c
bool symbols_open(struct symbols *symbols); // Gives whether there is DWARF.
void symbols_open_sections(struct symbols *symbols);
// The PTX address that an address in the DWARF stands for.
uint32_t code_address(const struct symbols *symbols, Dwarf_Addr address);
bool entry_covers(const struct symbols *symbols, Dwarf_Die *entry, uint32_t address);
bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value);
const char *entry_name(struct symbols *symbols, Dwarf_Die *entry); // Demangled; null if it has none.
const char *entry_linkage_name(Dwarf_Die *entry);
bool is_qualified_as(const char *full, const char *name);

// types.c
const struct type *type_of(struct symbols *symbols, Dwarf_Die *entry); // By its DW_AT_type.
// Whether it is a class as it lies within a derived one, without its virtual bases or the padding at its end.
bool is_base_part(Dwarf_Die *entry);
const struct type *type_at(struct symbols *symbols, Dwarf_Off offset);

// variables.c
// The name fits the variable, and another, equally well.
void make_ambiguous(struct symbols *symbols, const char *name, const char *other, struct variable *variable);

// liveness.c
// From `address` on, the location list says that the variable is in `reg`, or nowhere if that is NO_REGISTER.
struct move {
    uint32_t address, end, reg;
};

#define NO_REGISTER UINT32_MAX
// A register that holds the variable's present value on every path to the instruction, or NO_REGISTER.
uint32_t register_holding(const struct ptx_body *body, const struct move *moves, size_t count, uint32_t instruction);

#define EACH_CHILD(child, parent) \
    for (bool more_##child = dwarf_child(parent, &(child)) == 0; more_##child; \
         more_##child = dwarf_siblingof(&(child), &(child)) == 0)
