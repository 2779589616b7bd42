// Follows a translation unit's directives, as far as that can be done without the build's flags.
//
// Where a test cannot be decided, every branch that may have been taken is read, and what it holds is marked with the
// branch. A branch that the line tables have code from is known to have been taken.
#pragma once

#include "symbols/source/headers.h"
#include "symbols/source/macros.h"

// Set `arena` and `keeps_lexemes`, add any predefined macros, and zero the rest.
struct translation {
    struct arena *arena;
    bool keeps_lexemes; // They take most of the time and memory, and macros alone do not need them.

    struct macro_table macros;
    VEC(const struct source_passage *) passages;
    lexeme_list lexemes; // With macros expanded. The standard declarations come first.

    VEC(const struct header *) headers; // All that were read.
    const char *missing_header;         // The first #include "..." that is certain, and whose file was not found.
    const char *failure;                // Why none of this can be relied on, or null.

    // Macros that the source does not define, but that the line tables show to have been defined or undefined.
    VEC(struct macro) learnt_flags;
};

// With a null file, there are only the standard declarations.
void preprocess(struct translation *translation, struct header_store *store, struct header *main_file);

void translation_release(struct translation *translation);
