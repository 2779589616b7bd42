// Sections and symbols of an ELF image in memory, through libelf.
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "base/error.h"

// Returns null if the bytes are not 64-bit ELF. Close the result with elf_end.
Elf *elf_open_bytes(void *bytes, size_t size);

const char *elf_section_name(Elf *elf, Elf_Scn *section);
Elf_Scn *elf_find_section(Elf *elf, const char *name);
struct bytes elf_section_bytes(Elf_Scn *section); // A null section has no bytes.

// Reads a symbol of .symtab and returns its name, or null if there is no such symbol.
const char *elf_symbol(Elf *elf, size_t index, GElf_Sym *symbol);

// A walk over .symtab or .dynsym.
struct symbol_walk {
    struct cursor symbols;
    struct bytes names;
};

struct symbol_walk elf_walk_symbols(Elf *elf, const char *table);

// Reads the next symbol and returns its name, or null at the end of the table.
const char *elf_next_symbol(struct symbol_walk *walk, Elf64_Sym *symbol);

// Returns the table of strings that a section's entries refer to.
struct bytes elf_linked_strings(Elf *elf, Elf_Scn *section);
const char *elf_string(struct bytes strings, uint64_t offset); // An offset out of range gives "".

struct named_bytes {
    const char *name;
    struct bytes bytes;
};

// Builds an ELF image on the heap from these sections, because libdw takes its input only in that form.
void *elf_build(const struct named_bytes *sections, size_t count, size_t *size);
