// Gathers the runs of a statement that fed one another into a *fold*. Each run is a *turn*, whether it belongs to a
// loop, to a tree of threads, to a series of atomics or to one launch after another.
//
// An operand that an earlier turn gave is *carried*. The rest of what went in is sorted into groups of like things, so
// that standouts.h can compare them. For `for (k...) sum += a[k] * b[k]`, there is a group with each product as a term,
// and a group with the one value that `sum` started from.
#pragma once

#include "debugger/why/state.h"

enum why_group_kind {
    GROUP_OF_TERMS,  // What each turn added, or multiplied by, or compared.
    GROUP_OF_TURNS,  // Turns that do more to what they carry than that. They are compared by the change that they made.
    GROUP_OF_STARTS, // The values that the first turns began from, which are the leaves of a reduction.
};

struct why_member {
    struct why_statement *turn;
    uint16_t term;             // In a group of terms.
    struct why_value *operand; // In a group of starts.
    double measure;
    size_t ordinal; // From one, in the order that they ran.
};

struct why_group {
    enum why_group_kind kind;
    uint64_t key;
    enum ptx_type type; // Of the measures.
    struct why_member *members;
    size_t count;
};

struct why_fold {
    const struct why_statement *last;
    const struct why_group *groups;
    size_t group_count;
    const char *summary; // As in "256 turns of this line".
    bool is_cut;         // It is longer than the limits allow, so its starts are only where it stopped.
};

// Leaves the result null unless the statement is worth folding.
MUST_CHECK struct error *find_fold(struct explanation *why, struct why_statement *statement, struct why_fold **fold);
