// A module's .section blocks, which hold its DWARF as text, assembled into bytes.
#pragma once

#include "ptx/module.h"

// A label in code becomes its address, and one in a section its offset there. Any other symbol becomes
// PTX_SYMBOL_BASE + (its place in `symbols` << PTX_SYMBOL_SHIFT).
#define PTX_SYMBOL_BASE (UINT64_C(1) << 62)
#define PTX_SYMBOL_SHIFT 32

struct ptx_data_section {
    const char *name;
    VEC(uint8_t) bytes;
};

struct ptx_debug_data {
    struct arena arena;
    VEC(struct ptx_data_section) sections;
    VEC(const char *) symbols;
    struct name_map values; // From a label or a symbol to its uint64_t.
};

// `data` starts zeroed, and must be released even if this fails.
MUST_CHECK struct error *ptx_assemble_sections(const struct ptx_module *module, struct ptx_debug_data *data);
// The string at `offset` past a label in .debug_str, or null if there is none.
const char *ptx_debug_string(const struct ptx_debug_data *data, const char *label, uint32_t offset);
void ptx_debug_data_release(struct ptx_debug_data *data);
