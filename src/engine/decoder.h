// What the instruction families in ops/ use to turn one PTX instruction into ops.
//
// A family takes the modifiers that it models, adds the results and then the sources, and emits. A modifier or an
// operand that it leaves, or a call to `refuse`, makes the instruction one that stops by name when it is reached.
#pragma once

#include "base/minifloat.h"
#include "engine/lowering.h"

enum { MOST_MODIFIERS = 16, MOST_ARGS = 256, MOST_WIDENED = 8 };

struct decoder {
    struct lowering *lowering;
    const struct ptx_instruction *instruction;
    uint32_t index;
    struct modifier {
        const char *text;
        size_t length;
        bool taken;
    } modifiers[MOST_MODIFIERS];
    unsigned modifier_count, operands_seen, widened_count;
    const char *problem;
    struct op op; // The next to be emitted.
    value_id args[MOST_ARGS];
    struct widening {
        value_id from, to;
        bool is_signed;
    } widened[MOST_WIDENED];
};

enum domain { ANY_TYPE, FLOAT_TYPE }; // A FLOAT_TYPE entry wins for an instruction whose last type is a float.

struct mnemonic {
    const char *name;
    void (*decode)(struct decoder *decoder, int which);
    int which;
    enum domain domain;
};

struct family {
    const char *title;
    const struct mnemonic *mnemonics;
    size_t count;
};

#define FAMILY(name, title, table) const struct family name = {title, table, COUNT_OF(table)}

extern const struct family integer_family, bits_family, compare_family, float_family, convert_family, memory_family,
    atomic_family, control_family, barrier_family, collective_family, async_family, matrix_family, texture_family,
    video_family, scalar_video_family;

bool take(struct decoder *decoder, const char *modifier);
int take_any(struct decoder *decoder, const char *list); // The position in "a|b|c" of the first that matches, or -1.
enum ptx_type take_type(struct decoder *decoder);        // Refuses if there is none left.
unsigned take_vector(struct decoder *decoder);
// Takes both, and gives the vector's length. A .b128 is two of .b64, as its registers are.
unsigned take_elements(struct decoder *decoder, enum ptx_type *type);
// Takes a rounding modifier into the op's mode, and says whether there was one.
bool take_rounding(struct decoder *decoder);
void take_flag(struct decoder *decoder, const char *modifier, uint32_t mode);
PRINTF_LIKE(2, 3) void refuse(struct decoder *decoder, const char *format, ...);

const struct ptx_operand *operand_at(struct decoder *decoder, unsigned index);
// An element of a {vector} of `count`; a lone operand is a vector of one.
const struct ptx_operand *element_at(struct decoder *decoder, const struct ptx_operand *vector, unsigned count,
                                     unsigned index);
value_id source_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
void add_result(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
// Adds d, and p too if the operand is d|p.
void add_result_pair(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
void add_result_value(struct decoder *decoder, value_id value);
void add_source(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type);
void add_source_value(struct decoder *decoder, value_id value);
void add_constant(struct decoder *decoder, uint64_t bits);
void emit(struct decoder *decoder, enum op_kind kind, handler_fn *body);
// For an op whose args have been added. The vector handler for the same spelling is used if there is one.
void emit_lanewise_as(struct decoder *decoder, enum op_kind kind, handler_fn *body, scalar_fn *scalar);
void emit_lanewise(struct decoder *decoder, scalar_fn *scalar);
// The operands, in order, are one result and the sources, with the given types.
void emit_scalar(struct decoder *decoder, scalar_fn *scalar, const enum ptx_type *types, size_t count);
#define EMIT_SCALAR(decoder, scalar, ...) \
    emit_scalar(decoder, scalar, (enum ptx_type[]){__VA_ARGS__}, COUNT_OF(((enum ptx_type[]){__VA_ARGS__})))
// Emits, ahead of this instruction's ops, an op with no sources whose result is returned.
value_id emit_reader(struct decoder *decoder, struct op op, enum width width);
// Decodes a made-up instruction on values, unguarded and ahead of this one's ops.
void emit_helper(struct decoder *decoder, const char *opcode, const value_id *values, size_t count);

static inline enum width type_width(enum ptx_type type)
{
    return type == PTX_PRED ? WIDTH_PREDICATE : ptx_type_bits(type) > 32 ? WIDTH_64 : WIDTH_32;
}

// A value of the type, extended to 64 bits.
static inline uint64_t extend(enum ptx_type type, uint64_t value)
{
    unsigned bits = ptx_type_bits(type);
    return ptx_type_is_signed(type) ? (uint64_t)sign_extend(value, bits) : low_bits(value, bits);
}

// The op `mode` of arithmetic. The lowest bits are an enum rounding.
enum arithmetic_mode {
    MODE_ROUNDING = 7,
    MODE_FTZ = 8,
    MODE_SATURATE = 16,
    MODE_RELU = 32,
    MODE_NAN = 64,
    MODE_XOR_SIGN = 128,
    MODE_FINITE = 256,
    MODE_APPROXIMATE = 512,
    MODE_CARRY_IN = 1024,
    MODE_CLAMP = 2048,
    MODE_SHIFT_AMOUNT = 4096,
    MODE_TO_INTEGER = 8192,
    MODE_HOST_ROUNDING = 16384, // The scalar function runs with the processor set to the op's rounding.
};

// ops/special.c
value_id special_value(struct decoder *decoder, const char *name);

// ops/memory.c
// Takes the state space, and gives the memory_mode bits that it allows.
uint32_t take_space(struct decoder *decoder, enum ptx_space *space);
void take_cache_hints(struct decoder *decoder);
// The value and constant that add up to a generic address.
value_id address_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space,
                       int64_t *offset);
// Adds the whole generic address as a 64-bit source.
void add_generic_address(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space);

// ops/float.c
double float_decode(enum ptx_type type, uint64_t bits, uint32_t mode);
uint64_t float_encode(enum ptx_type type, double value, uint32_t mode);
enum ptx_type element_type(enum ptx_type packed); // The type itself if it is not a pair.
scalar_fn float_add, float_minimum, float_maximum;

// ops/collective.c
void decode_warp_barrier(struct decoder *decoder);

// ops/atomic.c
int take_atomic_operation(struct decoder *decoder);
uint64_t atomic_combine(int operation, enum ptx_type type, bool global, uint64_t old, uint64_t b, uint64_t c);

// ops/control.c: one lane's argument or result of the call that `op` makes.
void call_read_argument(const struct warp *warp, const struct op *op, unsigned index, unsigned lane, void *bytes,
                        size_t size);
void call_write_result(struct warp *warp, const struct op *op, unsigned lane, uint64_t value);

// ops/builtin.c: emits the call if the function is one that the driver provides.
bool emit_builtin(struct decoder *decoder, const char *name, const struct call_site *site);

// ops/async.c: st.async and red.async.
void decode_remote_store(struct decoder *decoder, bool reduces);
