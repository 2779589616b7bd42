// The explanation of a value, as a tree. Each node is a value with the line that computed it, and its children are the
// values that went into that line. A loop, a reduction or a run of launches is one node, a *fold*, whose children are
// the terms that stand out.
//
// A node's children are worked out when they are first asked for, which may run launches again. Nothing here moves the
// session, except why_goto.
//
// The debugger owns the nodes. They last until why_forget, which is called when the program is changed, or runs on from
// its launch or its host line. Going back, or into the past, keeps them, so the user can visit one after another.
#pragma once

#include "debugger/frame.h"
#include "debugger/motion/travel.h"

enum why_kind {
    WHY_COMPUTED, // A line of device code gave it its value.
    WHY_FOLD,     // One line built it up from many terms.
    WHY_TERMS,    // The terms of a fold that are not listed beside this node. It has no value of its own.
    WHY_CONSTANT,
    WHY_GIVEN,     // It is a kernel's parameter or a thread's coordinate.
    WHY_TRANSFER,  // A copy, a fill, a library or the user wrote it.
    WHY_UNWRITTEN, // Nothing has written it.
    WHY_UNKNOWN,   // The trail ends here, and the note says why.
    WHY_PARTS,     // It is an expression or an object, and its children are its parts.
};

struct why_node {
    unsigned number; // From one, in the order that the nodes were handed out. It never changes.
    enum why_kind kind;
    const struct why_node *parent; // Null for a root.

    const char *name;  // As in "sum" or "tile[3][5]". It is null for a constant, and for a value that has no name.
    const char *value; // Null if it has none, or if that is not known.
    const char *note;  // What else there is to say, as in "256 turns of a loop" or "0 / 0 makes a NaN". It may be null.

    // The line of device code that computed it, or else the host's line that launched, copied or allocated. The file is
    // null if there is none.
    struct source_position position;

    // These are set if a thread computed it. Otherwise the launch's number is zero.
    uint64_t launch_number;
    const char *kernel;
    struct dim3 block, thread;

    bool can_go;        // why_goto takes it.
    bool may_open;      // It may have children. They may still turn out to be none.
    bool is_suspect;    // It is a NaN, an infinity or unwritten, or it stands out in its fold. Open it first.
    bool is_background; // It is an index, a condition or an ordinary term, which is not worth opening unasked.
    const struct why_node *same_as; // Another node of an outline that explains the very same value, or null.
};

struct why_children {
    const struct why_node *const *items;
    size_t count;
};

// Gives the root for an expression of the frame. Earlier nodes stay valid.
MUST_CHECK struct error *why_explain(const struct frame *frame, const char *expression, const struct why_node **root);

// There are never more than a few dozen, since a WHY_TERMS node stands for the rest. Ctrl-C makes it fail, and it can
// then be asked again.
MUST_CHECK struct error *why_open(struct debugger *debugger, const struct why_node *node,
                                  struct why_children *children);

// Fails, and says why, if no node has that number now.
MUST_CHECK struct error *why_find(const struct debugger *debugger, uint64_t number, const struct why_node **node);

// Stops just before the node's value was computed or stored, with its thread in focus.
MUST_CHECK struct error *why_goto(struct debugger *debugger, const struct why_node *node, struct stop *stop);

// Frees every node. Numbers then begin again from one.
void why_forget(struct debugger *debugger);
// It changes whenever nodes are freed, so that a number from before can be told from a new one.
unsigned why_generation(const struct debugger *debugger);
// What why_explain last gave, or null if that has been freed.
const struct why_node *why_latest_root(const struct debugger *debugger);
