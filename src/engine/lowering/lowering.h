// Lowering turns a PTX function into ops, when the function is first called. function_lower runs these passes:
//
//   1. variables.c    puts each parameter and local in a register or in the frame's local memory.
//   2. decoder.c      turns each instruction into ops on *values*, through the families in engine/ops/.
//   3. flow.c         cuts the ops into basic blocks.
//   4. optimize.c     removes copies, folds constants and fuses address arithmetic.
//   5. slots.c        gives each value a row in the frame.
//   6. layout.c       writes the blocks out in the order that block_order.c chooses, and links the jumps.
//   7. assignments.c  finds where each register has certainly been written.
//
// A value is a PTX register, a constant, or a temporary that a decoder made. Until the ops are laid out, their args and
// guards are value_ids, and they stay in the order of the PTX text. All of this happens under lowering_lock.
#pragma once

#include "engine/code.h"
#include "engine/image.h"
#include "engine/warp_state.h"

typedef uint32_t value_id; // A PTX register's is its index.
#define NO_OP UINT32_MAX

struct lowered_value {
    enum width width;
    bool is_fixed;    // It is a constant or a special register's row, so `slot` is already final.
    bool is_constant; // `bits` is its value in every lane.
    bool is_visible;  // A user can ask for it, so it must hold what the PTX says.
    bool is_incoming; // It is a parameter, which the caller writes.
    uint64_t bits;
    slot_t slot;
    uint32_t ordinal; // Its number among the values that have a slot to themselves.

    // count_uses fills in the rest. Ops are given by their index.
    bool is_temporary; // It is written once, and last read before any other lanes can run, so it may share a slot.
    uint32_t writes, reads;
    uint32_t writer, last_reader;
};

// Ops that are entered only at the first.
struct basic_block {
    uint32_t first, end; // Indexes of ops.
    VEC(uint32_t) successors, predecessors;
    bool falls_through; // Into the block that follows it in the text.
};

struct lowering {
    struct function *function;
    const struct ptx_body *body;
    struct code *code;    // The result.
    struct arena *arena;  // For what the code keeps.
    struct arena scratch; // For what only the passes need.
    bool debugging;

    VEC(struct lowered_value) values;
    struct number_map parameter_values; // From a .param variable that is kept in a register to its value_id plus one.
    struct number_map fixed_values;     // From a slot to its value_id plus one.
    value_id carry;                     // The flag of add.cc and its relatives.
    uint32_t ordinal_count;

    VEC(struct op) ops;
    uint32_t *first_op; // By instruction. Every instruction has at least one op.
    VEC(struct basic_block) blocks;
    uint32_t *block_of_op;

    // The arguments of one call after another reuse an area at the end of local memory.
    uint32_t call_area, call_area_used;
    bool after_call; // A call has been decoded since a variable was last placed, so the area is free again.
};

value_id lowering_new_value(struct lowering *lowering, enum width width);
value_id lowering_constant(struct lowering *lowering, enum width width, uint64_t bits);
value_id lowering_fixed(struct lowering *lowering, slot_t slot);

// The pointer lasts until the next value is made.
static inline struct lowered_value *lowering_value(const struct lowering *lowering, value_id id)
{
    return &lowering->values.items[id];
}

static inline uint32_t lowering_op_index(const struct lowering *lowering, const struct op *op)
{
    return (uint32_t)(op - lowering->ops.items);
}

// For what a debugger reads later, and nothing else does.
static inline struct arena *lowering_debug_arena(struct lowering *lowering)
{
    return lowering->debugging ? lowering->arena : &lowering->scratch;
}

static inline enum width type_width(enum ptx_type type)
{
    if (type == PTX_PRED)
        return WIDTH_PREDICATE;
    return ptx_type_bits(type) > 32 ? WIDTH_64 : WIDTH_32;
}

// Visits the ops that the optimiser has not removed.
#define EACH_OP(op, lowering) \
    VEC_EACH(op, (lowering)->ops) \
        if (!((op)->flags & OP_DELETED))
