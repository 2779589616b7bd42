// How a write becomes a node. Only dataflow/ sees this.
//
// trace.c finds the write and fills in what every node has. The kind and the inputs then come from computations.c,
// accesses.c, exchanges.c or matrices.c, by what made the write.
#pragma once

#include "dataflow/places.h"

// A node that is being made.
struct node_draft {
    struct dataflow *record;
    struct flow_node *node;
    const struct write *write;
    const struct op *op;
    unsigned lane; // The one that wrote.

    // The bytes to explain. `offset` counts from the start of the register, or of what the lane wrote to memory.
    uint64_t address; // As a search has it.
    unsigned offset, size;

    // If they do not all come from one place, this is set to how many of the first ones may.
    unsigned cut;
    // The value that the first input was read with, if that is in memory.
    bool knows_read;
    uint64_t read_value;
};

static inline const struct ptx_instruction *draft_instruction(const struct node_draft *draft)
{
    return &draft->write->chain->call.function->body->instructions[draft->op->instruction];
}

// The type for `size` bytes of a value of the given type: itself, its element, or else its like in that size.
enum ptx_type type_of_size(enum ptx_type type, unsigned size);

// Adds an input that is no PTX register. The result is valid until the next is added.
struct flow_input *add_input(struct node_draft *draft, struct flow_place place, enum flow_role role,
                             enum ptx_type type);

// Adds some bytes of one lane of a row of the write's frame. A size of zero stands for all of them.
void add_slot_part(struct node_draft *draft, slot_t slot, unsigned lane, enum flow_role role, enum ptx_type type,
                   unsigned offset, unsigned size);

// Adds the whole of one of the op's args, in the lane that wrote.
void add_arg(struct node_draft *draft, unsigned arg, enum flow_role role, enum ptx_type type);

// Makes the node a leaf that cannot be followed. The name completes "It comes from ...".
void give_up(struct node_draft *draft, const char *name);
// The same, with the name of the op's instruction.
void give_up_at_instruction(struct node_draft *draft);

// Each of these sets the node's kind and adds its inputs.
void explain_computation(struct node_draft *draft);
void explain_load(struct node_draft *draft);
void explain_store(struct node_draft *draft);
void explain_update(struct node_draft *draft);
void explain_passing(struct node_draft *draft);
void explain_meeting(struct node_draft *draft);
void explain_tally(struct node_draft *draft);
void explain_by_layout(struct node_draft *draft, const struct flow_layout *layout);
