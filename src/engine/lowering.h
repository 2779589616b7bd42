// A function on its way from PTX to ops: decoded (decoder.c), simplified (optimize.c), put in order (flow.c) and
// given slots (lower.c).
#pragma once

#include "engine/warp.h"

typedef uint32_t value_id; // PTX registers keep their index.
#define NO_OP UINT32_MAX

struct lowered_value {
    enum width width;
    bool fixed;    // A constant or a special row: `slot` is final.
    bool constant; // And `bits` is its value.
    bool visible;  // A user can ask for it.
    bool incoming; // The caller writes it.
    bool scratch;  // Written once and last read before its lanes can be set aside, so it needs no slot of its own.
    uint64_t bits;
    slot_t slot;
    uint32_t ordinal; // Among the values with a slot of their own.
    uint32_t writes, reads, writer, last_reader;
};

// Ops that are entered only at the first. Indexes are into the lowering's ops.
struct basic_block {
    uint32_t first, end;
    VEC(uint32_t) successors, predecessors;
    bool falls_through;
};

struct lowering {
    struct function *function;
    const struct ptx_body *body;
    struct code *code;
    struct arena *arena, scratch;
    bool debugging;
    VEC(struct lowered_value) values;
    VEC(struct op) ops; // A branch's `immediate` is the instruction that it goes to.
    uint32_t *first_op; // By instruction.
    VEC(struct basic_block) blocks;
    uint32_t *block_of_op;
    struct number_map parameter_values, fixed_values; // To a value_id plus one.
    value_id carry;
    uint32_t ordinal_count;
    uint32_t call_area, call_area_used; // Local memory that the arguments of one call after another reuse.
    bool after_call;
};

value_id lowering_new_value(struct lowering *lowering, enum width width);
value_id lowering_constant(struct lowering *lowering, enum width width, uint64_t bits);
value_id lowering_fixed(struct lowering *lowering, slot_t slot);
// The register that stands for a .param variable, if one does.
bool lowering_parameter_value(const struct lowering *lowering, const struct ptx_variable *variable, value_id *value);
uint32_t lowering_local_offset(struct lowering *lowering, const struct ptx_variable *variable);
bool lowering_starts_line(const struct lowering *lowering, uint32_t instruction);

void decode_instruction(struct lowering *lowering, uint32_t instruction);
void find_blocks(struct lowering *lowering);
// Block indexes such that a block comes after all that lead to it, back edges aside, and a loop's exits come after
// its body.
uint32_t *order_blocks(struct lowering *lowering);
void optimize(struct lowering *lowering);
void count_uses(struct lowering *lowering);
void find_short_branches(struct code *code); // Of ops that have been laid out.
// Fills code->zeroed and, for a debugger, code->entry_of_op. Slots must have been chosen.
void find_assignments(struct lowering *lowering, const uint32_t *order, const uint32_t *block_starts);

#define EACH_OP(op, lowering) \
    VEC_EACH(op, (lowering)->ops) \
        if (!((op)->flags & OP_DELETED))

// Handlers that lowering itself knows.
handler_fn run_nothing, run_scalar, run_unsupported, run_jump, run_jump_back, run_branch, run_short_branch,
    run_branch_back, run_jump_table, run_local_address;
