// Makes the nodes of the tree, and works out their children.
#pragma once

#include "debugger/why/folds.h"

enum why_subject {
    SHOWS_VALUE,
    SHOWS_TERM,    // One term of a turn.
    SHOWS_TURN,    // One turn, without the turns before it.
    SHOWS_MEMBERS, // Some members of a group.
    SHOWS_PARTS,   // Its children are made with it.
};

struct tree_node {
    struct why_node shown; // It comes first, so that a pointer to one is a pointer to the other.
    enum why_subject subject;
    struct why_statement *statement; // Null for members and for parts.

    struct why_value *value;  // With SHOWS_VALUE.
    uint16_t term;            // With SHOWS_TERM.
    struct why_group members; // With SHOWS_MEMBERS.

    bool is_open;
    bool is_on_trail; // Its parent's trail leads to it.
    struct tree_node **children;
    size_t child_count;
};

typedef VEC(struct tree_node *) tree_node_list;

// None of these gives the node a parent or a number.
struct tree_node *node_create(struct explanation *why, enum why_subject subject, enum why_kind kind);
// `role` says what the value is to its parent, and may be null.
MUST_CHECK struct error *node_of_value(struct explanation *why, struct why_value *value, const char *role,
                                       struct tree_node **node);
// This gives the node the statement's line and thread.
void node_set_statement(struct tree_node *node, struct why_statement *statement);
// It does nothing with null.
void node_add_note(struct explanation *why, struct tree_node *node, const char *note);

// This frees the list.
void node_set_children(struct explanation *why, struct tree_node *node, tree_node_list *children);
// Opening a node may turn it into a fold, and may add to its note.
MUST_CHECK struct error *node_open(struct explanation *why, struct tree_node *node);

// Gives it the next number, unless it has one.
void node_number(struct explanation *why, struct tree_node *node);
