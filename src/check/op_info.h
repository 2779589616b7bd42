// *Op info* is what the checkers work out about each op before it runs: its source line, its role, and what its
// instruction's modifiers mean for them. It is made once, when a function is lowered, and never changes.
#pragma once

#include "check/sites.h"
#include "check/sync_info.h"
#include "engine/access.h"
#include "engine/warp_state.h"

enum op_role {
    ROLE_OTHER,
    ROLE_COPY, // It only moves or masks bits.
    ROLE_COMPUTE,
    // These three are plain accesses, which move each lane's own registers to or from its own address.
    ROLE_LOAD,
    ROLE_STORE,
    ROLE_ATOMIC,
};

enum op_info_flag {
    INFO_USER = 1 << 0,    // The op is in the user's own code, or was inlined into it.
    INFO_LIBRARY = 1 << 1, // The op is in a library's code, perhaps inlined, or nothing is known of it.
    INFO_JUMP_TARGET = 1 << 2,
    INFO_IN_LOOP = 1 << 3,

    INFO_VOLATILE = 1 << 4, // It is .volatile, as against .relaxed.
    INFO_COMPARE_AND_SWAP = 1 << 5,
    INFO_EXCHANGE = 1 << 6,

    INFO_WAITS = 1 << 7,   // It is a block's barrier, and does not only arrive.
    INFO_ALIGNED = 1 << 8, // All threads must reach the barrier at this one place.

    // The pointer that an access's address comes from is known: see stack.h.
    INFO_BASE_IN_SLOT = 1 << 9,
    INFO_BASE_IN_FRAME = 1 << 10,
};

struct op_info {
    site_id site; // It lacks the callers of the op's function, which site_at adds.
    union {
        slot_t base_slot;     // With INFO_BASE_IN_SLOT, the register that holds the pointer.
        uint32_t base_offset; // With INFO_BASE_IN_FRAME, the pointer's value, less the start of the frame.
    };
    uint16_t flags;                  // enum op_info_flag
    uint8_t role;                    // enum op_role
    uint8_t dying_args;              // A bit for each of the first args that is not read again.
    uint8_t float_type, source_type; // enum ptx_type. They are set only if the result is a floating-point number.
    struct sync_info sync;
};

// The same for a whole function.
struct code_info {
    struct op_info *ops;
    struct stack_object *stack; // Its variables in local memory. They start at offsets in the frame.
    size_t stack_count;
    bool as_written; // It was built with -G, so every op stands for something that the source does.
};

static inline const struct op_info *op_info_of(const struct warp_frame *frame, const struct op *op)
{
    return &frame->code->check_info->ops[op - frame->code->ops];
}

static inline const struct ptx_opcode *opcode_of(const struct warp_frame *frame, const struct op *op)
{
    return frame->code->function->source->body->instructions[op->instruction].parsed;
}

// How strictly code can be judged. Libraries work on garbage on purpose, and optimisers do it ahead of need.
enum code_strictness { CODE_LIBRARY, CODE_OPTIMIZED, CODE_AS_WRITTEN };

// The user's code counts as a library's while a library calls it.
enum code_strictness strictness_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op);

enum { NO_ADDRESS_ARG = -1 };

// The index of the arg that holds a plain access's address. An access to the frame has none.
int address_arg(const struct op *op, const struct op_info *info);

// A store's args from this one on are its values. A store to the frame has one value and no address.
static inline unsigned first_stored_arg(const struct op *op)
{
    return op->arg_count > 1 ? 1 : 0;
}

enum { STORED_BYTES_CAPACITY = 2 * WIDEST_ACCESS }; // stored_bytes may write beyond the access's size.

// Gives the bytes that a lane of a plain store writes.
void stored_bytes(const struct warp *warp, const struct op *op, unsigned lane, uint8_t bytes[STORED_BYTES_CAPACITY]);
