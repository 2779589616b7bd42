// Host values as nodes of warpstep's own expressions, so that the presenters that serve device code serve them too.
//
// gdb says what an expression's class is called and where its value is, and the host's DWARF gives the type. All that
// is made here is valid until the program moves. Each text that is taken or given has been rewritten (rewrite.h).
#pragma once

#include "debugger/host/gdb_frame.h"
#include "eval/tree.h"

struct debugger;

// It reads and writes the host's memory or the device's, whichever an address is in.
struct subject host_subject_of(struct debugger *debugger, const struct host_frame *frame);
// It has that subject, and knows no variables.
struct node_builder host_node_builder(struct debugger *debugger, const struct host_frame *frame);

// Evaluates nothing. A reference gives what it refers to. Null if the type cannot be told for certain.
const struct type *host_type_of(struct debugger *debugger, const struct host_frame *frame, const char *text);

// `type` is what host_type_of gave. The text is evaluated more than once, so it must have no effects.
MUST_CHECK struct error *host_node_of(struct debugger *debugger, const struct host_frame *frame, const char *text,
                                      const struct type *type, node_t *node);

// Evaluates the text once, with any effects. An object in a staged copy gives the original.
MUST_CHECK struct error *host_evaluate_to_node(struct debugger *debugger, const struct host_frame *frame,
                                               const char *text, node_t *node);

// Text by which gdb means the same object, or null if the node is in no memory or gdb does not know its type.
const char *host_text_of_object(struct debugger *debugger, const struct host_frame *frame, node_t node);
// Text by which gdb means an object of the type at the address, or null likewise.
const char *host_text_at(struct debugger *debugger, const struct host_frame *frame, const struct type *type,
                         uint64_t address);
// Text for the present value of a number or a pointer.
MUST_CHECK struct error *host_text_of_scalar(struct debugger *debugger, const struct host_frame *frame, node_t node,
                                             const char **text);
