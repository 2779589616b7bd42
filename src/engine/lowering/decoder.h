// What the instruction families in engine/ops/ use to turn one PTX instruction into ops.
//
// A family's row states the forms that it models (forms.h). Its decode function takes the modifiers (modifiers.h), adds
// the results and then the sources (operands.h), and emits. Any other form, a modifier or an operand that it leaves, or
// a call to `refuse`, turns the instruction into one op that stops the launch by name when a thread reaches it. So a
// decoder need not return early when it refuses.
#pragma once

#include "engine/lowering/lowering.h"

enum { MOST_MODIFIERS = 16, MOST_ARGS = 272, MOST_WIDENED = 8 };

// A 32-bit result whose destination is a 64-bit register, as ld.u32 allows. It is extended after the instruction's ops.
struct widening {
    value_id from, to;
    bool is_signed;
};

struct decoder {
    struct lowering *lowering;
    const struct ptx_instruction *instruction;
    const struct ptx_opcode *opcode;
    uint32_t index; // Of the instruction in the body.

    bool taken[MOST_MODIFIERS]; // For each of the opcode's words.
    unsigned operands_seen;     // How many of the first operands are accounted for.
    const char *problem;        // Why the instruction is refused, or null.

    struct op op; // The next to be emitted. Its fields, apart from the counts of args, carry over to the one after.
    unsigned widened_count;

    // These are large, so they are not cleared, and must stay last.
    value_id args[MOST_ARGS];
    struct widening widened[MOST_WIDENED];
};

// One mnemonic that a family decodes.
struct decoder_row {
    enum ptx_mnemonic mnemonic;
    void (*decode)(struct decoder *decoder, int which);
    int which;         // For a function that decodes several mnemonics.
    const char *forms; // Null only if `decode` itself checks how the types and modifiers go together.

    // The row is only for instructions whose last type is a float, and for those it wins over any other.
    bool for_floats;
};

struct instruction_family {
    const char *title; // As `warpstep --supported` prints it.
    const struct decoder_row *rows;
    size_t count;
};

#define FAMILY(name, title, rows) const struct instruction_family name = {title, rows, COUNT_OF(rows)}

// Appends at least one op for an instruction of the body.
void decode_instruction(struct lowering *lowering, uint32_t index);

// Only the first reason is kept. It follows "the PTX instruction 'OPCODE' cannot run: ".
PRINTF_LIKE(2, 3) void refuse(struct decoder *decoder, const char *format, ...);

// Appends the op that has been built up, with the instruction's guard.
void emit(struct decoder *decoder, enum op_kind kind, handler_fn *body);

// These two append unguarded ops ahead of the one that is being built, to prepare its sources.
// The first appends an op that has no sources, and gives its result.
value_id emit_reader(struct decoder *decoder, struct op op, enum width width);
// The second decodes a made-up instruction, such as "add.s64", on one or two values, and gives its result.
value_id emit_helper(struct decoder *decoder, const char *opcode, enum width width, const value_id *sources,
                     size_t count);

handler_fn run_nothing, run_unsupported;
