// Lowered code: what a PTX function becomes before it runs. It lives as long as its image, and engine/lowering/ makes
// it.
#pragma once

#include <stdatomic.h>

#include "engine/constants.h"
#include "engine/image.h"
#include "engine/kernel.h"
#include "engine/op.h"
#include "ptx/module.h"

// Each thread has a stack in local memory. This is the local address of its first byte, so that null is outside it.
enum { LOCAL_FLOOR = 0x10000 };

// Where an argument or a result of a call is: in a register, or in the frame's local memory.
struct place {
    bool in_memory;
    // In memory, an offset from the frame's start. In a register, an index into the args of the call or the return, but
    // a slot for the `parameters` of code.
    uint32_t at;
    uint32_t size;
};

// A list of arguments is summed up in one number: a one, followed by a bit for each argument that says if it has 64
// bits. When a call's number equals its callee's, the arguments can be copied row by row with no further look.
enum { NOT_ALL_WORDS = 0, NO_WIDTHS_YET = 1 };

// Adds an argument that is in a register.
static inline uint32_t with_width(uint32_t widths, enum width width)
{
    bool is_full = widths >> 31;
    if (widths == NOT_ALL_WORDS || is_full || width == WIDTH_PREDICATE)
        return NOT_ALL_WORDS;
    return widths << 1 | (width == WIDTH_64 ? 1 : 0);
}

struct call_site {
    struct function *callee; // Null when the op's last source holds an address.
    struct place *arguments, *results;
    uint32_t argument_count, result_count;
    uint32_t register_widths; // Of the arguments.
};

// Where a debugger finds a PTX register.
struct kept_register {
    slot_t slot;      // NO_SLOT if it is not kept.
    uint32_t ordinal; // Its bit in `assigned`.
};

// What is known at the start of a basic block.
struct block_entry {
    uint32_t first_op;
    const uint64_t *assigned; // The registers that every path has written. Null if no path leads here.
};

struct code {
    struct function *function;
    struct op *ops;
    uint32_t op_count;
    uint32_t register_bytes;               // The size of a frame's rows.
    uint32_t local_bytes, local_alignment; // Of a frame's local memory, for one thread.

    struct place *parameters, *results;
    uint32_t register_widths; // Of the parameters.

    slot_t *zeroed; // The registers that some path reads before it writes them, which a call clears.
    uint32_t zeroed_count;
    struct number_map locals;           // From a ptx_variable to its offset in local memory, plus one.
    const struct code_info *check_info; // What the checkers know about each op. The `annotate` hook makes it.

    // These exist only under a debugger.
    uint32_t *op_of_instruction;
    struct kept_register *registers;
    struct block_entry *entry_of_op; // For the block that each op is in.
};

// A PTX function as part of an image.
struct function {
    struct ptx_function *source;
    struct image *image;
    uint64_t address;            // What a pointer to it holds.
    _Atomic(struct code *) code; // Null until it is first called.
    struct kernel *kernel;       // Null until it is first looked up as a kernel.
};

// Never null: a function that cannot be lowered becomes one op that says why. It takes lowering_lock.
struct code *function_lower(struct function *function);

// Any thread may call this.
static inline const struct code *function_code(struct function *function)
{
    struct code *code = atomic_load_explicit(&function->code, memory_order_acquire);
    return LIKELY(code) ? code : function_lower(function);
}
