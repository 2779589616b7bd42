// What the checkers know about each op before it runs.
#pragma once

#include "check/check.h"
#include "engine/warp.h"

enum role {
    ROLE_OTHER,
    ROLE_COPY, // Only moves or masks bits.
    ROLE_COMPUTE,
    ROLE_LOAD,
    ROLE_STORE,
    ROLE_ATOMIC,
    ROLE_SHUFFLE,
};

enum note_flag {
    NOTE_USER = 1,    // The site is in the user's own code.
    NOTE_LIBRARY = 2, // The op is in a library's code, perhaps inlined, or nothing is known of it.
    NOTE_JOINS = 4,   // A branch leads here.
    NOTE_RELEASES = 8,
    NOTE_BLOCK_SCOPE = 16,
    NOTE_VOLATILE = 32, // As against relaxed.
    NOTE_SWAPS = 64,
    NOTE_EXCHANGES = 128,
    NOTE_WARP_WIDE = 256,
    NOTE_WAITS = 512,       // A barrier that does not only arrive,
    NOTE_ALIGNED = 1024,    // and that all threads must reach at this one place.
    NOTE_BASE_SLOT = 2048,  // `base` is the slot of the pointer that the address comes from,
    NOTE_BASE_FIXED = 4096, // or that pointer's offset in the frame.
    NOTE_IN_LOOP = 8192,

};

struct op_note {
    site_id site;
    uint32_t base;
    uint16_t flags;
    uint8_t role;
    uint8_t dying;                   // A bit for each of the first args that is not read again.
    uint8_t float_type, source_type; // enum ptx_type, for floating-point work.
};

struct notes {
    struct op_note *ops;
    struct stack_object *stack; // They start at offsets in the frame.
    size_t stack_count;
    bool as_written; // Built with -G, so every op stands for something that the source does.
};

static inline const struct op_note *note_of(const struct warp_frame *frame, const struct op *op)
{
    return &frame->code->notes->ops[op - frame->code->ops];
}

// The user's innermost line, or else the library's.
static inline site_id site_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op)
{
    site_id innermost = note_of(frame, op)->site;
    for (; !(note_of(frame, op)->flags & NOTE_USER); frame = &warp->frames.items[frame->parent]) {
        if (!frame->depth)
            return innermost;
        op = frame->call;
    }
    return note_of(frame, op)->site;
}

// Libraries work on garbage on purpose, and optimisers do it ahead of need.
enum rigour { RIGOUR_LIBRARY, RIGOUR_OPTIMIZED, RIGOUR_AS_WRITTEN };

enum rigour rigour_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op);
// The index of the arg that holds an access's address, or -1.
int address_arg(const struct op *op, const struct op_note *note);

// A store's args from this one on are its values.
static inline unsigned first_stored_arg(const struct op *op)
{
    return op->arg_count > 1;
}
