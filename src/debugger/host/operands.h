// What rewrite.c does to a single operand, and the questions that it asks gdb about one. An operand is its text. A
// function that is given a pointer to one may replace it by text with the same meaning.
#pragma once

#include "debugger/host/rewrite.h"

// A value that only warpstep has, and the text that stands for it (accessors.h).
struct own_value {
    const char *text;
    const struct expression *node;
};

struct rewriter {
    struct debugger *debugger;
    const struct host_frame *frame;
    struct rewrite_options options;
    struct arena arena;
    VEC(struct own_value) own_values;
    unsigned operand_count;
    bool has_changes;
    bool is_conditional;     // What comes now may never be evaluated, so none of it may be run in advance.
    bool follows_assignment; // An assignment has yet to be made, so an address cannot be known in advance.
};

bool operand_is_type(struct rewriter *rewriter, const char *text);
// It is false whenever nothing is being staged.
bool operand_is_pointer(struct rewriter *rewriter, const char *operand);
// Text for an object at the address, with the type of another.
const char *operand_placed_at(struct rewriter *rewriter, const char *like, uint64_t address);

// Asking gdb where an object is evaluates it, and a call or an increment must happen only once. So a pointer that has
// either is *pinned*: it is evaluated into a variable of gdb's, which takes its place.
MUST_CHECK struct error *operand_pin_pointer(struct rewriter *rewriter, const char **operand);
// The same, for an operand of any type. A pinned object has no address.
MUST_CHECK struct error *operand_pin(struct rewriter *rewriter, const char **operand);
// Makes `base` into `base[index]`, and pins both parts unless that is a call of an operator.
MUST_CHECK struct error *operand_subscript(struct rewriter *rewriter, const char **base, const char *index);

// If the object is in device memory, its text becomes that of its copy.
MUST_CHECK struct error *operand_stage(struct rewriter *rewriter, const char **object);
// Makes `first` into `first@count`. If that is in device memory, one copy holds all of it.
MUST_CHECK struct error *operand_repeat(struct rewriter *rewriter, const char **first, const char *count);
// If the object is in a copy, its text becomes that of the original, for when its address is what counts.
void operand_unstage(struct rewriter *rewriter, const char **object);
// The same, but only for an array, which stands for its address.
void operand_unstage_array(struct rewriter *rewriter, const char **object);
