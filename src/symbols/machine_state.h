// What the readers of a loaded cubin share. Only src/symbols includes this.
#pragma once

#include "symbols/cubin_tables.h"
#include "symbols/debug_info.h"
#include "symbols/machine_code.h"

struct machine_function {
    const char *symbol;
    uint64_t start, size;
    bool is_kernel;
};

struct machine_code {
    Elf *cubin;
    VEC(struct machine_function) functions; // Those that are loaded. A kernel's range includes its private functions.

    // These are read on first use.
    struct symbols *symbols; // They have no PTX. Their arena holds all that is given out.
    line_table_list line_tables;
    struct number_map arguments; // By the kernel's address.
};

struct symbols *machine_code_symbols(struct machine_code *code);

// Finds the DWARF entry of the function that holds an address. Only a build with -G has any.
bool machine_code_subprogram(struct machine_code *code, uint64_t address, Dwarf_Die *entry);
