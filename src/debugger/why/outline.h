// Chooses the part of a tree to show at once, for a front end that cannot wait for clicks.
#pragma once

#include "debugger/why/tree.h"

struct why_row {
    const struct why_node *node;  // Null for a gap in a long trail.
    const struct why_node *above; // The nearest of its ancestors that is shown, or null.
    unsigned indent;
    bool has_more;   // It may have children that are not shown.
    size_t left_out; // How many steps of the trail the gap stands for.
};

struct why_outline {
    const struct why_row *rows; // In the order that they are read.
    size_t count;
    const char *advice; // How to see further than a trail that has ended, or null.
};

enum { USUAL_WHY_NODES = 14, MOST_WHY_NODES = 10000 };

// Shows about `most_nodes`, from `top` down. What is suspect comes first, and is followed to any depth. The rows are
// the arena's.
MUST_CHECK struct error *why_outline(struct debugger *debugger, const struct why_node *top, unsigned most_nodes,
                                     struct arena *arena, struct why_outline *outline);
