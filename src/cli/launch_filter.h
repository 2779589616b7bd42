// Chooses the launches that `warpstep check` checks: first by their kernels' names, and then by counting.
#pragma once

#include <regex.h>

#include "base/error.h"

enum pattern_kind { PATTERN_NAME, PATTERN_SUBSTRING, PATTERN_REGEX };

// A name may be mangled or as the user writes it. The other kinds apply to the mangled name, unless they have
// something that only a name in the source can have.
struct kernel_pattern {
    enum pattern_kind kind;
    bool excludes;
    char *text;
    regex_t *regex; // Only with PATTERN_REGEX.
};

// A zeroed filter chooses every launch.
struct launch_filter {
    VEC(struct kernel_pattern) patterns;
    unsigned skip;    // How many of the launches that match are passed over.
    unsigned limit;   // How many are chosen after those, or zero for all.
    unsigned matched; // How many have matched so far.
};

void launch_filter_add_name(struct launch_filter *filter, const char *name);
// Takes "KEY=VALUE,..." as compute-sanitizer does, or one bare name.
MUST_CHECK struct error *launch_filter_add_patterns(struct launch_filter *filter, const char *list, bool excludes);
void launch_filter_release(struct launch_filter *filter);

// It counts launches, so ask it once about each.
bool launch_filter_chooses(struct launch_filter *filter, const char *mangled_kernel);
