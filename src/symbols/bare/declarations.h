// Finds the declarations of __shared__, __constant__, __device__ and __managed__ variables in the source.
#pragma once

#include "symbols/bare/source.h"

enum { MOST_STATIC_DIMENSIONS = 8 };

// Its texts live as long as the symbols.
struct static_declaration {
    const char *file;
    unsigned line;
    bool is_in_function;
    struct line_span scope; // In a function, from its line to the end of its block.
    bool is_conditional;    // An #if within its function or its file may have left it out.

    // `float *rows[N][M + 1]` has the type "float", one star, and the dimensions "N" and "M + 1".
    const char *type;
    unsigned stars;
    const char *dimensions[MOST_STATIC_DIMENSIONS];
    size_t dimension_count;
};

typedef VEC(struct static_declaration) static_declaration_list;

// Appends, in the order of the source, those in one of the module's files that have the name, which has no qualifiers.
void find_static_declarations(struct symbols *symbols, const char *file, const char *name, bool is_shared,
                              static_declaration_list *declarations);
