// The sections of a dump, which is an ELF file. They form a tree: each names its parent, which is a table, and the row
// of that table that it belongs to. Only src/dump includes this.
//
// libelf is not used, because it takes a file that is cut short for one with no sections, and says nothing.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"

// A section's type is SHT_LOUSER plus one of these. The others are not needed.
enum dump_section_kind {
    DUMP_OTHER = 0,
    DUMP_MANAGED_MEMORY = 1,
    DUMP_GLOBAL_MEMORY = 2,
    DUMP_LOCAL_MEMORY = 3,
    DUMP_SHARED_MEMORY = 4,
    DUMP_REGISTERS = 5,
    DUMP_LOADED_CUBIN = 7,
    DUMP_CALLS = 8,
    DUMP_GPUS = 9,
    DUMP_CONTEXTS = 10,
    DUMP_MULTIPROCESSORS = 11,
    DUMP_GRIDS = 12,
    DUMP_BLOCKS = 13,
    DUMP_WARPS = 14,
    DUMP_THREADS = 15,
    DUMP_PREDICATES = 17,
    DUMP_PARAMETERS = 18,
    DUMP_UNIFORM_REGISTERS = 19,
    DUMP_UNIFORM_PREDICATES = 20,
    DUMP_METADATA = 22,
    DUMP_KIND_LIMIT = 256,
};

// A zeroed one stands for a section that the dump lacks, and is a table with no rows.
struct dump_section {
    enum dump_section_kind kind;
    uint32_t index;
    uint64_t address;
    struct bytes bytes;
    uint64_t row_size; // Rows have grown from one driver to the next.
};

struct dump_sections {
    VEC(struct dump_section) all;
    struct number_map by_parent;
    struct bytes strings;
};

// Checks that the file is a whole dump. `sections` starts zeroed, and must be released even if this fails.
MUST_CHECK struct error *dump_sections_read(struct bytes file, struct dump_sections *sections);
void dump_sections_release(struct dump_sections *sections);

// One row of a table. A zeroed one is the parent of the sections at the top of the tree.
struct dump_row {
    uint32_t table, number;
    struct bytes bytes;
};

size_t dump_row_count(struct dump_section table);
struct dump_row dump_row_of(struct dump_section table, size_t number);
struct dump_section dump_child(const struct dump_sections *sections, struct dump_row parent,
                               enum dump_section_kind kind);

// A field that lies past the end of an older driver's row is zero.
uint32_t dump_word(struct dump_row row, size_t offset);
uint64_t dump_long(struct dump_row row, size_t offset);
