// Replaces macros by C's rules.
#pragma once

#include "symbols/source/macros.h"

struct expander {
    struct macro_view view;
    struct arena *arena; // For the text of lexemes that are pasted together or quoted.
    size_t budget;       // How many more lexemes the replacements may give.
    bool has_replaced;

    // If this is set and says so, a name is left alone although it may be a macro's.
    bool (*spares)(const struct lexeme *name, struct macro_meaning meaning, const void *context);
    const void *context;
};

// Appends the result. A name whose meaning is not certain stays as it is, and is marked as doubtful. So is one whose
// use is malformed or too large, and the first of those also gives an error.
MUST_CHECK struct error *expand_macros(struct expander *expander, struct lexeme_range input, lexeme_list *output);
