// Sections and symbols of an ELF image in memory, through libelf.
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "base/error.h"

Elf *elf_open_bytes(void *bytes, size_t size); // Null if they are not 64-bit ELF. Close it with elf_end.
const char *elf_section_name(Elf *elf, Elf_Scn *section);
Elf_Scn *elf_find_section(Elf *elf, const char *name);
struct bytes elf_section_bytes(Elf_Scn *section); // Empty for a null section.
// A symbol of .symtab. Gives its name, or null.
const char *elf_symbol(Elf *elf, size_t index, GElf_Sym *symbol);

// A walk over .symtab or .dynsym.
struct symbol_walk {
    struct cursor symbols;
    struct bytes names;
};

struct symbol_walk elf_walk_symbols(Elf *elf, const char *table);
const char *elf_next_symbol(struct symbol_walk *walk, Elf64_Sym *symbol); // Gives its name, or null at the end.
struct bytes elf_linked_strings(Elf *elf, Elf_Scn *section);
const char *elf_string(struct bytes strings, uint64_t offset); // Empty if it is out of range.

struct named_bytes {
    const char *name;
    struct bytes bytes;
};

// A new ELF image on the heap with just these sections, which is how libdw takes its input.
void *elf_build(const struct named_bytes *sections, size_t count, size_t *size);
