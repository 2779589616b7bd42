// Lowered code: what a PTX function becomes before it runs, and the image that owns it.
#pragma once

#include "engine/engine.h"
#include "engine/op.h"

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
