// Finds the description of a class.
#pragma once

#include "eval/natvis/context.h"

struct natvis_match {
    const struct description *description; // Null if none fits.
    const char *misfit; // If so, why the first that has the class's name does not fit. It may be null.
};

// Looks in the user's files or in the built-in ones, for the class itself and not its bases. The answer is valid until
// the user's files change.
struct natvis_match natvis_match_class(const struct type *type, bool among_users, const char *view);
