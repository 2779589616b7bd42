// Finds the loops in a sequence of items, of which it knows only which are alike.
//
// Short bodies are folded first, so an inner loop is one part by the time that the loop around it is looked for:
//
//   a a b a a b c   becomes   (a x2) b (a x2) b c   and then   ((a x2) b) x2  c
#pragma once

#include "base/memory.h"

// A loop whose body has more parts than this is not found.
enum { LONGEST_LOOP_BODY = 1 << 14 };

// A *part* is a run of items that are alike, or a loop of other parts.
struct folded_part {
    uint64_t shape;    // A hash that is the same for parts that can be folded together.
    size_t first, end; // The items that it covers.
    size_t times;      // How many items a run has, or how many rounds a loop has.
    size_t body_size;  // How many parts a round has. It is zero for a run.
    size_t body;       // Where a loop's parts begin in the folding's `inner`. All the rounds are there.
};

enum folding_rule {
    FOLD_NOTHING,       // Each item is a run of its own.
    FOLD_EQUAL_ROUNDS,  // The rounds of a loop are alike in every way.
    FOLD_SIMILAR_ROUNDS // They may differ in how often their parts repeat.
};

struct folding {
    enum folding_rule rule;
    VEC(struct folded_part) outer, inner;
};

// Makes the runs. Items that are alike have the same number.
struct folding folding_begin(const uint64_t *items, size_t count, enum folding_rule rule);
// Folds the loops that have the shortest body. Gives false if none is left.
bool folding_advance(struct folding *folding);
void folding_release(struct folding *folding);
