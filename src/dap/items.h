// Items are the nodes of the tree that an editor opens: frames, scopes, values, and the folders that warpstep adds.
//
// The client refers to an item by a number, which is its "frameId" or "variablesReference". Items last until the
// program or the focus moves. Numbers are never used again, so one from an earlier stop is an error and not another
// value.
#pragma once

#include "dap/json.h"
#include "debugger/value.h"

enum item_kind {
    ITEM_FRAME,
    ITEM_SCOPE,         // One group of a frame's variables.
    ITEM_WARP_SCOPE,    // A frame's scalar variables, each as an ITEM_LANES.
    ITEM_BARRIER_SCOPE, // The barriers of the block in focus.
    ITEM_ASYNC_SCOPE,   // Its operations in flight.
    ITEM_ACCESS_SCOPE,  // What a frame's line is about to load and store.
    ITEM_VALUE,
    ITEM_ELEMENTS,    // A folder of some of a value's elements.
    ITEM_LANES,       // What a value is in each lane of the warp in focus.
    ITEM_TEXT,        // One lane's value, or a remark.
    ITEM_EXPLANATION, // A node of the tree that says why a value is what it is.
};

// The debugger may forget a node before the item goes, as when the user changes a value.
struct listed_node {
    unsigned number, generation;
    const char *remark;
    bool may_open;
};

struct tree_item {
    enum item_kind kind;
    struct frame frame;
    const char *name; // Null for a frame or a scope.

    union {
        enum variable_group group; // ITEM_SCOPE.
        struct value value;        // ITEM_VALUE, ITEM_ELEMENTS and ITEM_LANES.
        const char *text;          // ITEM_TEXT.
        struct listed_node node;   // ITEM_EXPLANATION.
    };

    // The index of the value's first child that is listed here. An ITEM_VALUE with more than zero stands for the rest
    // of a container that comes by the page.
    uint64_t first;
    uint64_t count; // How many elements an ITEM_ELEMENTS holds.
};

typedef VEC(struct tree_item) item_list;

// A zeroed table is ready for use.
struct item_table {
    item_list numbered;
    json_int_t forgotten; // How many numbers earlier stops have used.
    struct arena arena;   // For the items' values and strings, and anything else that should last as long.
};

// The item has the value's name. A variable that others of that name hide is numbered, as in "i #2".
struct tree_item item_of_value(struct item_table *table, const struct value *value);

// Evaluates an expression to an ITEM_VALUE.
MUST_CHECK struct error *item_evaluate(struct item_table *table, const struct frame *frame, const char *expression,
                                       struct tree_item *item);

// Gives an item a new number.
json_int_t item_number(struct item_table *table, const struct tree_item *item);

// A frame has one number for the whole stop, since a client compares them.
json_int_t frame_number(struct item_table *table, const struct frame *frame);

// Gives null if the number is not one of this stop's. Numbering another item may move the result.
const struct tree_item *item_with_number(const struct item_table *table, json_int_t number);

// Copies the item whose number is under `key`.
MUST_CHECK struct error *requested_item(const struct item_table *table, json_t *arguments, const char *key,
                                        struct tree_item *item);

// Ends the life of every item, and of all that is in the arena.
void items_forget(struct item_table *table);
void items_release(struct item_table *table);
