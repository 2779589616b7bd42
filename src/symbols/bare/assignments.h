// Finds where a kernel may change its parameters. Bare code keeps a changed parameter in some register that nothing
// names, and the launch has only the value that it began with.
#pragma once

#include "symbols/bare/definition.h"
#include "symbols/bare/signatures.h"

// A function that the kernel's code has inlined, or calls.
struct traced_call {
    unsigned line;
    const char *mangled_name;
};

typedef VEC(struct traced_call) traced_call_list;

// Appends those whose calls are in the definition.
void list_traced_calls(struct symbols *symbols, const struct ptx_function *kernel, const char *file,
                       struct line_span lines, traced_call_list *calls);

struct change_search {
    const struct kernel_definition *definition;
    const traced_call_list *calls;
    const char *name;
    const char *spelling;    // The parameter's type in the demangler's words, or null.
    const struct type *type; // Null if it is not known.
};

// Both are zero if nothing may change it.
struct first_change {
    unsigned line;      // Of the first statement that may.
    unsigned felt_from; // The first line that may run after that one. It is earlier if there is a loop.
};

struct first_change find_first_change(const struct change_search *search);
