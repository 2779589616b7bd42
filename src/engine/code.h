// Lowered code: what a PTX function becomes before it runs, and the image that owns it.
#pragma once

#include "engine/engine.h"

// Where an operand is. The low two bits pick a base, the next two are its width, and the rest is a byte offset.
// While a function is being lowered, a slot is instead an index into its values.
typedef uint32_t slot_t;
enum slot_base { BASE_FRAME, BASE_CONSTANT, BASE_SPECIAL };
// A predicate is one bit a lane. Values narrower than 32 bits sit in 32-bit rows, whose upper bits mean nothing.
enum width { WIDTH_PREDICATE, WIDTH_32, WIDTH_64 };

static inline slot_t make_slot(enum slot_base base, enum width width, uint32_t offset)
{
    return offset | (uint32_t)width << 2 | (uint32_t)base;
}

static inline enum width slot_width(slot_t slot)
{
    return (enum width)(slot >> 2 & 3);
}

static inline uint32_t width_bytes(enum width width)
{
    return width == WIDTH_PREDICATE ? 16 : (uint32_t)width * 4 * WARP_SIZE;
}

struct op;
// Runs one op for the given lanes and returns the next, or LEAVE once it has updated the warp's groups itself.
typedef const struct op *handler_fn(struct warp *warp, const struct op *op, uint32_t lanes);
#define LEAVE ((const struct op *)UINTPTR_MAX)

// One lane's sources, and its results after the first.
struct lane {
    uint64_t a, b, c, d;
    uint64_t more[3];
};

typedef uint64_t scalar_fn(const struct op *op, struct lane *lane);

enum op_flag {
    OP_PURE = 1,       // Only computes its results from its sources.
    OP_BRANCH = 2,     // Tests its own guard.
    OP_CONTROL = 4,    // May leave the lanes waiting or elsewhere, so guarded lanes part from the rest.
    OP_COLLECTIVE = 8, // Reads its sources after other lanes have run.
    OP_ENDS = 16,      // Never goes on to the next op, unless guarded.
    OP_GUARDED = 32,
    OP_STARTS_LINE = 64,
    OP_CALL = 128,
    OP_LANEWISE = 256, // `scalar` computes it, whichever handler runs it.
    OP_DELETED = 512,
};

// A short branch's `immediate` is how far on its sides join, and its `variant` whether a trap lies before that.
enum { INLINE_ARGS = 6, LONGEST_SHORT_BRANCH = 24 };

struct op {
    handler_fn *exec; // What the warp calls: `body`, or the guard or trap in front of it.
    slot_t arg[INLINE_ARGS];
    uint32_t scratch; // All ones if no other lane can still need what the results replace.
    uint32_t mode;    // Modifiers, in the family's own terms.
    int64_t immediate;
    union {
        const struct op *target;
        scalar_fn *scalar;
        handler_fn *plain;
        const void *data;
    };
    slot_t guard;
    uint32_t guard_flip; // All ones for @!p.
    handler_fn *body;
    slot_t *args; // Results, then sources. The first of them are also in `arg`.
    void *trap_site;
    uint32_t instruction;
    uint16_t arg_count, result_count;
    uint16_t flags;
    uint8_t variant;
    uint8_t type, source_type; // enum ptx_type
};

// Where an argument or a result of a call is: in a register, or in the frame's local memory.
struct place {
    bool in_memory;
    uint32_t at; // A local offset; or else an index into the op's args or, for a callee's parameter, a slot.
    uint32_t size;
};

struct call_site {
    struct function *callee; // Null when the op's last source holds an address.
    struct place *arguments, *results;
    uint32_t argument_count, result_count;
    uint32_t register_widths;
};

// The widths of a list of arguments as one number, which starts as 1. It is 0 unless all are words in registers.
static inline uint32_t with_width(uint32_t widths, enum width width)
{
    return !widths || widths >> 31 || width == WIDTH_PREDICATE ? 0 : widths << 1 | (width == WIDTH_64);
}

#define NO_SLOT UINT32_MAX

struct kept_register {
    slot_t slot;      // NO_SLOT if it is not kept.
    uint32_t ordinal; // Its bit in `assigned`.
};

struct block_entry {
    uint32_t first_op;
    const uint64_t *assigned; // The registers that every path has written; null if there is no path.
};

struct code {
    struct function *function;
    struct op *ops;
    uint32_t op_count, register_bytes, local_bytes, local_alignment;
    struct place *parameters, *results;
    uint32_t register_widths;
    slot_t *zeroed; // Registers that some path reads before it writes them.
    uint32_t zeroed_count;
    struct number_map locals;  // From a ptx_variable to its offset plus one.
    const struct notes *notes; // The observer's.

    // Only under a debugger.
    uint32_t *op_of_instruction;
    struct kept_register *registers;
    struct block_entry *entry_of_op;
};

struct function {
    struct ptx_function *source;
    struct image *image;
    uint64_t address;
    _Atomic(struct code *) code;
    struct kernel *kernel;
};

// Shared variables lie one or more granules apart, so that an overrun lands in no other. The top bits of a shared
// address name another block of the cluster, as its rank plus one.
enum {
    SHARED_GRANULE_BITS = 16,
    SHARED_RANK_SHIFT = 27,
    SHARED_GRANULES = 1 << (SHARED_RANK_SHIFT - SHARED_GRANULE_BITS),
    SHARED_MARGIN = 0x2000,
    RESERVED_SHARED_START = (1 << SHARED_GRANULE_BITS) + SHARED_MARGIN,
    RESERVED_SHARED_BYTES = 1024,
    DYNAMIC_SHARED_START = (2 << SHARED_GRANULE_BITS) + SHARED_MARGIN,
    FIRST_STATIC_GRANULE = 7,
    LOCAL_FLOOR = 0x10000, // The local address of a stack's first byte.
};

struct shared_slot {
    uint32_t start, size, offset;
    const struct ptx_variable *variable;
};

enum { NO_SHARED_SLOT, RESERVED_SHARED_SLOT, DYNAMIC_SHARED_SLOT };

struct kernel {
    struct kernel_info info;
    struct function *function;
    VEC(struct shared_slot) shared;
    uint16_t slot_of_granule[SHARED_GRANULES];
    uint32_t shared_extent;
};

struct image {
    struct arena arena;
    struct image_host host;
    VEC(struct ptx_module *) modules;
    VEC(struct function *) functions;
    struct number_map function_of_source, region_of_variable, shared_address_of_variable;
    struct name_map exported_functions, exported_variables;
    struct number_map placed_functions; // By the addresses that a real GPU has them at.
    uint32_t next_shared_granule, constant_bytes;
    VEC(struct op *) traps;
    uint64_t trap_generation;
};

// Lowering and the image's lazy tables change only under this lock.
extern pthread_mutex_t lowering_lock;

// Follow a declaration to the definition that the link chose. Null if there is none.
struct function *image_resolve_function(const struct image *image, const struct ptx_function *function);
const struct ptx_variable *image_resolve_variable(const struct image *image, const struct ptx_variable *variable);
// In its own state space, for a global, constant or shared variable or a kernel's parameter.
bool image_variable_address(struct image *image, const struct ptx_variable *variable, uint64_t *address);

struct function *image_callee_at(const struct image *image, uint64_t address);
MUST_CHECK struct error *function_kernel(struct function *function, struct kernel **result);

// Never null: a function that cannot be lowered becomes one op that says why.
struct code *function_lower(struct function *function);

static inline const struct code *function_code(struct function *function)
{
    struct code *code = atomic_load_explicit(&function->code, memory_order_acquire);
    return LIKELY(code) ? code : function_lower(function);
}

// Rows of constants, shared by all code and never freed.
slot_t constant_slot(enum width width, uint64_t bits);
uint8_t *constant_rows(void);
