// Reads the debug sections and line tables of a cubin, for recover.c and machine_code.c.
#pragma once

#include "binary/elf_file.h"
#include "ptx/sections.h"

// From this machine address on, the code belongs to this line.
struct line_row {
    uint64_t machine_address;
    uint32_t file, line;
    bool ends_sequence; // The row has no line, and only marks the end of a function's code.

    // These are for code that was inlined in a build with -lineinfo.
    size_t caller;        // How many rows further up the row of the call is, or zero.
    uint32_t name_offset; // Where the inlined function's name lies in .debug_str.
};

struct line_table {
    VEC(struct line_row) rows; // In order of address.
    VEC(const char *) files;
    uint64_t offset; // Where the table lies in its section.
};

struct cubin_tables {
    Elf *cubin;
    bool is_loaded;             // The driver has relocated it already, to the addresses that it has on a GPU.
    const char *part;           // The section with this part's PTX. Null unless the cubin was linked from several.
    struct ptx_debug_data data; // The sections that have been read.
    struct line_table ptx;      // From machine code to lines of the PTX text.
    struct line_table source;   // From machine code to lines of the source.
};

// Fills in both line tables.
void cubin_tables_read_lines(struct cubin_tables *tables);

// Adds a relocated copy of a section to `data`, and gives that. It is empty if the cubin has no such section.
struct bytes cubin_tables_add_section(struct cubin_tables *tables, const char *name);

void cubin_tables_release(struct cubin_tables *tables);

typedef VEC(struct line_table) line_table_list;

// Appends all the tables of source lines that a loaded cubin has. Their files' names are in the arena.
void cubin_read_loaded_lines(Elf *cubin, struct arena *arena, line_table_list *tables);
void line_tables_release(line_table_list *tables);
