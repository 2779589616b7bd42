// Regular expressions that the user types.
#pragma once

#include <regex.h>

#include "base/error.h"

// The flags are regcomp's. On success, the caller must call regfree.
MUST_CHECK static inline struct error *compile_pattern(regex_t *regex, const char *pattern, int flags)
{
    int failure = regcomp(regex, pattern, flags | REG_NOSUB);
    if (!failure)
        return NULL;

    char why[128];
    regerror(failure, regex, why, sizeof why);
    return error_new("\"%s\" is not a regular expression: %s.", pattern, why);
}
