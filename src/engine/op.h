// An op is one step of a warp: a handler, and where its operands are. A PTX instruction becomes one op, or a few.
//
// A register is a *row* that holds a value for each of the 32 lanes, and a *slot* says where a row is. Ops are made
// under the lowering lock. After that only a debugger's traps change them, and only while no warp runs.
#pragma once

#include <assert.h>
#include <stdint.h>

#include "engine/lanes.h"
#include "engine/op_kinds.h"

// The low two bits pick a base, the next two are the width, and the rest is a byte offset from the base.
// While a function is being lowered, a slot is instead an index into its values.
typedef uint32_t slot_t;
#define NO_SLOT UINT32_MAX

enum slot_base { BASE_FRAME, BASE_CONSTANT, BASE_SPECIAL };

// A predicate is one bit a lane. Values narrower than 32 bits sit in 32-bit rows, whose upper bits mean nothing.
enum width { WIDTH_PREDICATE, WIDTH_32, WIDTH_64 };

enum { WIDTH_COUNT = WIDTH_64 + 1, SLOT_ALIGNMENT = 16 };

static inline slot_t make_slot(enum slot_base base, enum width width, uint32_t offset)
{
    return offset | (uint32_t)width << 2 | (uint32_t)base;
}

static inline enum slot_base slot_base(slot_t slot)
{
    return (enum slot_base)(slot & 3);
}

static inline enum width slot_width(slot_t slot)
{
    return (enum width)(slot >> 2 & 3);
}

static inline uint32_t slot_offset(slot_t slot)
{
    return slot & ~(uint32_t)(SLOT_ALIGNMENT - 1);
}

// The size of a row. A predicate needs only four bytes, but takes as many as keep the next slot aligned.
static inline uint32_t width_bytes(enum width width)
{
    return width == WIDTH_PREDICATE ? SLOT_ALIGNMENT : (uint32_t)width * 4 * WARP_SIZE;
}

struct op;
struct warp;

// Runs one op for the given lanes and returns the next, or LEAVE once it has updated the warp's groups itself.
typedef const struct op *handler_fn(struct warp *warp, const struct op *op, uint32_t lanes);
#define LEAVE ((const struct op *)UINTPTR_MAX)

// One lane's sources, and its results after the first.
struct lane {
    uint64_t a, b, c, d;
    uint64_t more[3];
};

// Computes an op for one lane, and gives its first result.
typedef uint64_t scalar_fn(const struct op *op, struct lane *lane);

// What differs between ops of one kind. Everything else is in op_effects.
enum op_flag {
    OP_GUARDED = 1,
    OP_STARTS_LINE = 2,
    OP_LANEWISE = 4, // `scalar` computes it, whichever handler runs it.
    OP_DELETED = 8,  // The optimiser has removed it. Such an op is never laid out.
};

enum {
    INLINE_ARGS = 6,
    LONGEST_SHORT_BRANCH = 24, // The most ops from a short branch to where its sides join.
};

// The targets of brx.idx.
struct jump_table {
    uint32_t count;
    uint32_t *instructions;
    const struct op **ops; // Filled in when the ops are laid out.
};

// The op's decoder and its handler agree on which member of each union is in use. Code outside them goes by the
// kind. What most handlers read comes first, within 64 bytes.
struct op {
    handler_fn *exec;        // What the warp calls: `body`, or the guard or trap in front of it.
    slot_t arg[INLINE_ARGS]; // A copy of the first `args`, which saves the handlers a load.

    // EVERY_LANE if the results are temporaries that no other lane can still need, and otherwise zero. A handler may
    // write these lanes as well as its own, which spares it the masking.
    uint32_t free_lanes;

    union {
        uint32_t math_mode;     // enum math_mode, of a lanewise op or a matrix product.
        uint32_t memory_mode;   // enum memory_mode, of a load, store or atomic, also of a matrix or a surface.
        uint32_t mbarrier_mode; // enum mbarrier_mode.
        uint32_t sampling;      // enum sampling, of a texture read.
        uint32_t axis;          // Of a special register such as %clusterid.y.
        uint32_t property;      // What a texture query asks for.
        bool waits_for_members; // A collective has .sync.
    };

    union {
        int64_t offset;              // Added to an access's address, or to the start of the frame or the parameters.
        uint64_t window;             // Where the state space starts that cvta.to converts to.
        uint64_t alignment;          // Of alloca.
        uint32_t target_instruction; // Of a jump, until `target` is known.
        int64_t join_distance;       // How many ops after a short branch its sides join.
        int64_t copy_bytes;          // Of cp.async.
        uint32_t pending_groups;     // How many groups of copies cp.async.wait_group leaves unfinished.
        uint32_t combination;        // How a comparison is combined with a predicate.
        uint32_t channel;            // Which one a texture gather reads.
        uint32_t out_of_range;       // What a surface access does outside the surface.
        const uint32_t *results;     // Of a conversion, for each value of its source.
        uint64_t video_details;      // The selectors and modifiers of a video instruction.
    };

    union {
        const struct op *target; // Of a jump.
        const struct jump_table *jump_table;
        scalar_fn *scalar; // With OP_LANEWISE.
        handler_fn *plain; // Of a volatile access: the handler that it would otherwise have.
        const struct call_site *call_site;
        const struct place *returned; // Where a return's results are.
        const char *refusal;          // Why an unsupported op cannot run.
        const struct collective *collective;
        const struct fragment *fragment; // Of wmma.load and wmma.store.
        const struct product *product;   // Of mma.
        const struct warpgroup_product *warpgroup_product;
        const struct tensor_copy *tensor_copy;
        const struct tensor_core_form *tensor_core_form; // Of tcgen05.
    };

    slot_t guard;        // With OP_GUARDED.
    uint32_t guard_flip; // All ones for @!p.

    handler_fn *body;
    slot_t *args;         // The results, and then the sources.
    void *trap_site;      // What the debugger gave when it set a trap here.
    uint32_t instruction; // The index in the function's body of the instruction that it comes from.
    uint16_t arg_count, result_count;
    uint16_t flags; // enum op_flag
    uint8_t kind;   // enum op_kind

    union {
        uint8_t element_bytes; // Of a load or store: the size of each value.
        uint8_t operation;     // Which of its handler's operations it is, by an enum of the handler's file.
        uint8_t part_bits;     // The size of each part that a mov packs or unpacks, or that a dot product multiplies.
        uint8_t geometry;      // enum geometry, of a texture or surface.
        bool transposes;       // ldmatrix or stmatrix has .trans.
        bool beyond_block;     // A fence's scope is wider than the block.
        bool covers_trap;      // A trap lies between a short branch and its join, so the sides must run op by op.
    };

    uint8_t type, source_type; // enum ptx_type
};

static_assert(sizeof(struct op) <= 104, "a larger op makes every kernel slower");

static inline const struct op_effects *op_effects(const struct op *op)
{
    return &op_kind_effects[op->kind];
}

static inline bool has_guard(const struct op *op)
{
    return op->flags & OP_GUARDED;
}

// Whether the next op can follow this one.
static inline bool op_falls_through(const struct op *op)
{
    return !op_effects(op)->ends_block || has_guard(op);
}

// The ops that one which has been laid out may jump to.
static inline uint32_t op_target_count(const struct op *op)
{
    if (op->kind == OP_JUMP_TABLE)
        return op->jump_table->count;
    return op_effects(op)->jumps ? 1 : 0;
}

static inline const struct op *op_target(const struct op *op, uint32_t index)
{
    return op->kind == OP_JUMP_TABLE ? op->jump_table->ops[index] : op->target;
}
