// Suppressions name findings that are to be left out. A line of a file of them is KIND:PATTERN; docs/checks.md has the
// format.
#pragma once

#include "base/error.h"

struct finding;

struct suppression {
    uint32_t kinds;
    char *pattern; // A shell's wildcard pattern for a function, a kernel, a file or FILE:LINE.
};

typedef VEC(struct suppression) suppression_list;

// Adds those of a file to the list.
MUST_CHECK struct error *suppressions_read(suppression_list *suppressions, const char *path);
bool suppressions_match(const suppression_list *suppressions, const struct finding *finding);
void suppressions_release(suppression_list *suppressions);
