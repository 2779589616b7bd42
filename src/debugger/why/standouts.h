// Picks the few members of a fold's group that are worth showing.
#pragma once

#include "debugger/why/folds.h"

enum { MOST_STANDOUTS = 3 };

struct why_standout {
    size_t index;       // Among the group's members.
    const char *reason; // As in "unlike the others". It may be null.
    bool is_suspect;    // It is so far from the rest that it may be the bug.
};

// Gives how many it has picked, which is at least one. The most telling comes first.
size_t find_standouts(const struct why_fold *fold, const struct why_group *group,
                      struct why_standout standouts[MOST_STANDOUTS]);
