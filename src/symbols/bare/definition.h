// A kernel's definition in the source: what it calls its parameters, and where its body is.
#pragma once

#include "symbols/bare/source.h"

struct written_parameter {
    const char *name; // Null if it has none.
    const char *type; // As it is spelt there. An array is given as a pointer.
    bool is_const;    // The parameter itself is, and not only what it points to.
    bool is_pack;
};

struct kernel_definition {
    const struct source_token *tokens; // Those of the whole file.
    const struct source_token *body;   // Its opening brace.
    struct line_span lines;
    const struct written_parameter *parameters;
    size_t count;
};

// Fails unless a function of that name is defined at the position, as it is not if the source has been edited since or
// a macro made the kernel. It also fails if an #if chooses among the parameters.
bool find_kernel_definition(struct symbols *symbols, struct source_position position, const char *name,
                            struct kernel_definition *definition);
