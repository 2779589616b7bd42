// What device code has, by name and by address: its files, functions, variables and lines. All the loaded code counts,
// and before a run the program's own. What comes back is in the arena that is given, or lasts as long as the symbols.
#pragma once

#include "base/error.h"
#include "symbols/scope.h"

struct debugger;

struct catalogue_entry {
    const char *name;                // What a pattern is matched with.
    const char *declaration;         // Such as "__global__ scale(float*, int)".
    struct source_position position; // Its file may be null.
    bool is_kernel;
};

typedef VEC(struct catalogue_entry) catalogue;

// These fill an empty list, in the order of files and then of names, and with nothing in it twice.
void catalogue_files(struct debugger *debugger, struct arena *arena, catalogue *entries);
void catalogue_functions(struct debugger *debugger, struct arena *arena, catalogue *entries);
void catalogue_variables(struct debugger *debugger, struct arena *arena, catalogue *entries);

// One run of instructions that a line has.
struct line_extent {
    struct source_position position; // Its file is null in code without lines.
    uint64_t start, end;
};

typedef VEC(struct line_extent) line_extent_list;

// Appends an extent for each of the place's sites. `host_place` is the place to ask gdb about, or null if the host has
// no part in it.
MUST_CHECK struct error *debugger_find_extents(struct debugger *debugger, const char *place, struct arena *arena,
                                               line_extent_list *extents, const char **host_place);

// The line that the selected frame is at. It must be a device frame.
struct line_extent debugger_selected_extent(const struct debugger *debugger);

// A function or a variable of device code.
struct device_symbol {
    const char *name;
    const char *space; // Such as "global" or "shared" for a variable in memory, and otherwise null.
    const char *reg;   // The register that holds a variable, or null.
    uint64_t address;  // Zero if it has none at present.
    uint64_t size;
};

// The function or the variable that holds an address. The selected frame's variables count too.
bool debugger_symbol_at(struct debugger *debugger, uint64_t address, struct arena *arena, struct device_symbol *symbol);
// A variable of the selected frame, if that is the device's, or else a global one.
bool debugger_find_device_variable(struct debugger *debugger, const char *name, struct arena *arena,
                                   struct device_symbol *symbol);
