// atom and red. The lanes of a warp take effect in order.
#include "engine/ops/atomic.h"

#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/addresses.h"
#include "engine/ops/async.h"
#include "engine/ops/families.h"
#include "engine/ops/float.h"
#include "engine/simd/rows.h"

enum atomic_operation take_atomic_operation(struct decoder *decoder)
{
    int operation = take_any(decoder, "add|and|or|xor|exch|cas|inc|dec|min|max");
    if (operation < 0)
        refuse(decoder, "it names no operation");
    take(decoder, "noftz");
    return (enum atomic_operation)MAX(operation, 0);
}

static uint64_t combine_floats(enum atomic_operation operation, enum ptx_type type, bool in_global_memory, uint64_t old,
                               uint64_t b)
{
    struct op op = {.type = (uint8_t)type};
    if (in_global_memory && type == PTX_F32) // Global memory's own adder flushes subnormal floats.
        op.math_mode = MODE_FTZ;

    struct lane lane = {.a = old, .b = b};
    if (operation == ATOMIC_ADD)
        return float_add(&op, &lane);
    return operation == ATOMIC_MINIMUM ? float_minimum(&op, &lane) : float_maximum(&op, &lane);
}

uint64_t atomic_combine(enum atomic_operation operation, enum ptx_type type, bool in_global_memory, uint64_t old,
                        uint64_t b, uint64_t c)
{
    if (ptx_type_is_float(type) && operation != ATOMIC_EXCHANGE)
        return combine_floats(operation, type, in_global_memory, old, b);

    bool is_signed = ptx_type_is_signed(type);
    old = extend(type, old);
    b = extend(type, b);
    bool old_is_less = is_signed ? (int64_t)old < (int64_t)b : old < b;

    switch (operation) {
    case ATOMIC_ADD:
        return old + b;
    case ATOMIC_AND:
        return old & b;
    case ATOMIC_OR:
        return old | b;
    case ATOMIC_XOR:
        return old ^ b;
    case ATOMIC_COMPARE_AND_SWAP:
        return old == b ? c : old;
    case ATOMIC_INCREMENT:
        return old >= b ? 0 : old + 1;
    case ATOMIC_DECREMENT:
        return old == 0 || old > b ? b : old - 1;
    case ATOMIC_MINIMUM:
        return old_is_less ? old : b;
    case ATOMIC_MAXIMUM:
        return old_is_less ? b : old;
    default:
        return b;
    }
}

uint64_t atomic_load_word(const void *word, unsigned size)
{
    if (size == 8)
        return __atomic_load_n((const uint64_t *)word, __ATOMIC_RELAXED);
    if (size == 4)
        return __atomic_load_n((const uint32_t *)word, __ATOMIC_RELAXED);
    return __atomic_load_n((const uint16_t *)word, __ATOMIC_RELAXED);
}

bool atomic_swap_if_unchanged(void *word, unsigned size, uint64_t old, uint64_t updated)
{
    if (size == 8)
        return __sync_bool_compare_and_swap((uint64_t *)word, old, updated);
    if (size == 4)
        return __sync_bool_compare_and_swap((uint32_t *)word, (uint32_t)old, (uint32_t)updated);
    return __sync_bool_compare_and_swap((uint16_t *)word, (uint16_t)old, (uint16_t)updated);
}

// Applies one element of one lane. Gives whether memory changed.
static bool update(struct warp *warp, const struct op *op, unsigned lane, unsigned element, uint8_t *word,
                   bool is_global)
{
    unsigned size = ptx_type_bits(op->type) / 8;
    const slot_t *operands = op->args + op->result_count + 1;
    uint64_t b = lane_get(warp, operands[element], lane);
    uint64_t c = op->operation == ATOMIC_COMPARE_AND_SWAP ? lane_get(warp, operands[1], lane) : 0;

    uint64_t old, updated;
    do {
        old = atomic_load_word(word, size);
        updated = low_bits(atomic_combine(op->operation, op->type, is_global, old, b, c), size * 8);
    } while (is_global && updated != old && !atomic_swap_if_unchanged(word, size, old, updated));
    if (!is_global) // No other thread of the engine can reach it.
        memcpy(word, &updated, size);

    lane_set(warp, op->args[element], lane, old);
    return updated != old;
}

__extension__ typedef unsigned __int128 pair_t;

static pair_t pair_in(const struct warp *warp, const slot_t *halves, unsigned lane)
{
    return (pair_t)lane_get(warp, halves[1], lane) << 64 | lane_get(warp, halves[0], lane);
}

// A 128-bit exchange, perhaps after a comparison. Its operands are pairs of args.
static bool swap_pair(struct warp *warp, const struct op *op, unsigned lane, void *word)
{
    const slot_t *operands = op->args + op->result_count + 1;
    pair_t expected = pair_in(warp, operands, lane);
    pair_t updated = pair_in(warp, op->args + op->arg_count - 2, lane);

    pair_t old = __sync_val_compare_and_swap((pair_t *)word, expected, updated);
    while (op->operation == ATOMIC_EXCHANGE && old != expected) {
        expected = old;
        old = __sync_val_compare_and_swap((pair_t *)word, expected, updated);
    }

    lane_set(warp, op->args[0], lane, (uint64_t)old);
    lane_set(warp, op->args[1], lane, (uint64_t)(old >> 64));
    return old == expected && old != updated;
}

const struct op *run_atomic(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    size_t size = ptx_type_bits(op->type) / 8;
    access_addresses(warp, op->args[op->result_count], op->offset, addresses);
    if (!access_lanes(warp, op, lanes, addresses, (uint32_t)size * op->result_count, op->memory_mode, &bytes))
        return LEAVE;

    bool changed = false;
    EACH_LANE(lane, lanes) {
        if (size == 8 && op->result_count == 2)
            changed |= swap_pair(warp, op, lane, bytes.at[lane]);
        else
            for (unsigned i = 0; i < op->result_count; i++)
                changed |= update(warp, op, lane, i, bytes.at[lane] + i * size, has_lane(bytes.global_lanes, lane));
    }

    // An atomic that changes nothing is how a thread waits for a lock.
    if (changed)
        warp_note_signal(warp, lanes, addresses);
    else
        warp_note_poll(warp, addresses[first_lane(lanes)]);
    return op + 1;
}

// The handlers always write the old values, so red gets results too, which nothing reads.
static void add_old_values(struct decoder *decoder, const struct ptx_operand *results, enum ptx_type type,
                           unsigned count)
{
    if (results && results->kind != PTX_OPERAND_SINK) {
        add_results(decoder, results, count, type);
        return;
    }
    for (unsigned i = 0; i < count; i++)
        add_result_value(decoder, lowering_new_value(decoder->lowering, type_width(type)));
}

static void decode_atomic(struct decoder *decoder, int has_result)
{
    // With .release, red.async tells no mbarrier, and is an ordinary reduction that happens at once.
    if (take(decoder, "async") && !ptx_has_modifier(decoder->opcode, PTX_MOD_RELEASE)) {
        decode_remote_store(decoder, true);
        return;
    }

    enum ptx_type type;
    unsigned count = take_elements(decoder, &type);
    enum atomic_operation operation = take_atomic_operation(decoder);
    decoder->op.type = (uint8_t)type;
    decoder->op.operation = (uint8_t)operation;

    enum ptx_space space;
    uint32_t reach = take_space(decoder, &space) & ~(uint32_t)MEMORY_LOCAL;
    decoder->op.memory_mode = reach | MEMORY_READ | MEMORY_WRITE | MEMORY_VOLATILE;
    take_all(decoder, "mmio|relaxed|acquire|release|acq_rel|" SCOPES);
    take_cache_hints(decoder);

    unsigned address = has_result ? 1 : 0;
    add_old_values(decoder, has_result ? operand_at(decoder, 0) : NULL, type, count);
    add_base_address(decoder, operand_at(decoder, address), space);
    add_sources(decoder, operand_at(decoder, address + 1), count, type);
    if (operation == ATOMIC_COMPARE_AND_SWAP)
        add_sources(decoder, operand_at(decoder, address + 2), count, type);

    bool is_counter = operation == ATOMIC_ADD && count == 1 && (type == PTX_U32 || type == PTX_S32);
    emit(decoder, OP_ATOMIC, is_counter ? rows_accesses()->add_shared : run_atomic);
}

#define ATOM_MODES "relaxed|acquire|release|acq_rel? " SCOPES "? global|" SHARED_SPACES "? L2::cache_hint? "
#define RED_MODES "relaxed|release? " SCOPES "? global|" SHARED_SPACES "? L2::cache_hint? "
#define REMOTE_MODES "async relaxed cluster shared::cluster? mbarrier::complete_tx::bytes "

// clang-format off
#define REDUCTIONS(modes) \
    modes "add|min|max u32|s32|u64, " \
    modes "min|max s64, " \
    modes "inc|dec u32, " \
    modes "and|or|xor b32|b64, " \
    modes "add f64, " \
    modes "add v2|v4? f32, " \
    modes "add noftz f16|bf16|f16x2|bf16x2, " \
    modes "add|min|max noftz v2|v4 f16|bf16|f16x2|bf16x2, " \
    modes "add|min|max noftz v8 f16|bf16"

static const char atom_forms[] =
    REDUCTIONS(ATOM_MODES) ", "
    ATOM_MODES "exch|cas b32|b64|b128, "
    ATOM_MODES "cas b16";

static const char red_forms[] =
    REDUCTIONS(RED_MODES) ", "
    REMOTE_MODES "add u32|s32|u64|s64, "
    REMOTE_MODES "min|max u32|s32, "
    REMOTE_MODES "inc|dec u32, "
    REMOTE_MODES "and|or|xor b32, "
    "async mmio? release gpu|sys global? add u32|s32|u64|s64";
// clang-format on

static const struct decoder_row rows[] = {
    {PTX_ATOM, decode_atomic, true, atom_forms},
    {PTX_RED, decode_atomic, false, red_forms},
};

FAMILY(atomic_family, "Atomics", rows);
