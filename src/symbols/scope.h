// Where an instruction is in the source: its line, and the chain of inlined calls that it lies in.
#pragma once

#include "symbols/module.h"

struct source_position {
    const char *file; // Null where there is no line information.
    unsigned line;
};

// One activation in the source: a real function, or a call that was inlined into one. Routines live as long as their
// symbols and can be compared by address.
struct routine {
    const struct routine *caller; // Null for the real function.
    const char *name;             // Shortened, if it is long.
    const char *symbol;           // Its mangled name, or null.
    struct source_position called_at, declared_at;
    unsigned depth; // How many callers it has.
    uint64_t entry; // The offset of its DWARF entry, or zero if the module has no variable information for it.
};

// An instruction, as one of the routines that it lies in sees it. The function's body has been parsed.
struct scope {
    struct symbols *symbols;
    const struct ptx_function *function;
    uint32_t instruction;
    const struct routine *routine;
};

// The scope of the instruction's innermost routine.
struct scope symbols_scope(struct symbols *symbols, const struct ptx_function *function, uint32_t instruction);

// The same instruction as the real function sees it.
struct scope scope_outermost(struct scope scope);

// For an outer routine, this is the line of the inlined call that it is making.
struct source_position scope_position(struct scope scope);

// The first instruction after the arguments have been put in their places.
uint32_t function_body_start(const struct ptx_function *function);

// A routine counts as within itself.
bool routine_is_within(const struct routine *inner, const struct routine *outer);
