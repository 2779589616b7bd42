// The paths through a parsed function.
#pragma once

#include "ptx/module.h"

// A walk over the instructions that can run just after one. Set `body` and `from`, and zero the rest.
struct successor_walk {
    const struct ptx_body *body;
    uint32_t from;
    uint32_t count; // How many have been given.
    uint32_t to;    // The present one.
    bool jumps;     // It is reached by a jump, and not by going on.
};

bool successor_walk_next(struct successor_walk *walk);

#define EACH_SUCCESSOR(walk, body_, from_) \
    for (struct successor_walk walk = {.body = (body_), .from = (from_)}; successor_walk_next(&(walk));)

// Whether it is a `bra` with no guard.
bool ptx_always_jumps(const struct ptx_instruction *instruction);

typedef VEC(uint32_t) register_list;

// Both replace what the list held.
void ptx_written_registers(const struct ptx_instruction *instruction, register_list *registers);
void ptx_read_registers(const struct ptx_instruction *instruction, register_list *registers);

// Whether it is an unguarded `mov` to a register, which is then the first of its two operands.
bool ptx_is_plain_move(const struct ptx_instruction *instruction);

// Whether it is an unguarded `mov` of one register to another, which are then its two operands.
bool ptx_copies_register(const struct ptx_instruction *instruction);

// The index of the first instruction at or after an address, or else the count of instructions.
uint32_t first_instruction_from(const struct ptx_body *body, uint32_t address);

// What runs next if no guarded branch is taken. The last instruction gives itself.
uint32_t ptx_next_instruction(const struct ptx_body *body, uint32_t index);
