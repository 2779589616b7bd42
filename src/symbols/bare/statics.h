// The shared, constant and global variables of bare code. The PTX gives each only a mangled name and a size.
#pragma once

#include "symbols/bare/declarations.h"
#include "symbols/types.h"

// It lives as long as the symbols.
struct bare_static {
    const struct ptx_variable *storage;
    const char *name; // It has its namespaces, but not its function.
    bool is_local;    // A function declares it.

    // The optimiser may keep the elements or members of a variable apart. Each piece is then named as in tile#1.
    const char *whole_name; // Null unless this is a piece.
    bool is_flag;           // It has only two values, and the optimiser keeps only which of them it has.

    // The rest is set by describe_static.
    bool is_described;
    const struct static_declaration *declaration; // Null unless the source has just one that can be meant.
    struct scope scope;                           // Where the declaration's names have their meaning.
    const struct type *type;                      // The host's. If there is none, the expressions' layer fills it in.
};

typedef VEC(struct bare_static) bare_static_list;

// Those that the scope's function can use, which include the variables of what is inlined into it.
bare_static_list *list_statics(struct scope scope);

// Looks for the variable in the source and on the host, once. The scope is any in the same function.
void describe_static(struct scope scope, struct bare_static *variable);

// Whether code at the scope can mean the variable by a name that fits it. The variable must have been described.
bool scope_sees_static(struct scope scope, const struct bare_static *variable, const char *name);
