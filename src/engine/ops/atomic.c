// atom and red. The lanes of a warp take effect in order.
#include "engine/access.h"
#include "engine/decoder.h"
#include "engine/simd/rows.h"

enum atomic_operation { ADD, AND, OR, XOR, EXCHANGE, COMPARE_AND_SWAP, INCREMENT, DECREMENT, MINIMUM, MAXIMUM };

int take_atomic_operation(struct decoder *decoder)
{
    int operation = take_any(decoder, "add|and|or|xor|exch|cas|inc|dec|min|max");
    if (operation < 0)
        refuse(decoder, "it names no operation");
    take(decoder, "noftz");
    return MAX(operation, 0);
}

uint64_t atomic_combine(int operation, enum ptx_type type, bool global, uint64_t old, uint64_t b, uint64_t c)
{
    if (ptx_type_is_float(type) && operation != EXCHANGE) {
        // Global memory's own adder flushes subnormal floats.
        struct op arithmetic = {.type = (uint8_t)type, .mode = global && type == PTX_F32 ? MODE_FTZ : 0};
        scalar_fn *scalar = operation == ADD ? float_add : operation == MINIMUM ? float_minimum : float_maximum;
        return scalar(&arithmetic, &(struct lane){.a = old, .b = b});
    }
    uint64_t bias = (uint64_t)ptx_type_is_signed(type) << 63;
    old = extend(type, old);
    b = extend(type, b);
    switch ((enum atomic_operation)operation) {
    case ADD:
        return old + b;
    case AND:
        return old & b;
    case OR:
        return old | b;
    case XOR:
        return old ^ b;
    case COMPARE_AND_SWAP:
        return old == b ? c : old;
    case INCREMENT:
        return old >= b ? 0 : old + 1;
    case DECREMENT:
        return old == 0 || old > b ? b : old - 1;
    case MINIMUM:
    case MAXIMUM:
        return ((old ^ bias) < (b ^ bias)) == (operation == MINIMUM) ? old : b;
    default:
        return b;
    }
}

// Host threads, and other threads of the engine, may be at the same word.
static bool swap_if_unchanged(void *word, unsigned size, uint64_t old, uint64_t updated)
{
    if (size == 8)
        return __sync_bool_compare_and_swap((uint64_t *)word, old, updated);
    if (size == 4)
        return __sync_bool_compare_and_swap((uint32_t *)word, (uint32_t)old, (uint32_t)updated);
    return __sync_bool_compare_and_swap((uint16_t *)word, (uint16_t)old, (uint16_t)updated);
}

// The args are the old values, the address, and then the operands. Gives whether memory changed.
static bool update(struct warp *warp, const struct op *op, unsigned lane, unsigned element, uint8_t *word, bool global)
{
    unsigned size = ptx_type_bits(op->type) / 8;
    const slot_t *operands = op->args + op->result_count + 1;
    uint64_t b = lane_get(warp, operands[element], lane), old, updated;
    uint64_t c = op->variant == COMPARE_AND_SWAP ? lane_get(warp, operands[1], lane) : 0;
    do {
        old = size == 8   ? __atomic_load_n((uint64_t *)word, __ATOMIC_RELAXED)
              : size == 4 ? __atomic_load_n((uint32_t *)word, __ATOMIC_RELAXED)
                          : __atomic_load_n((uint16_t *)word, __ATOMIC_RELAXED);
        updated = low_bits(atomic_combine(op->variant, op->type, global, old, b, c), size * 8);
        if (!global)
            memcpy(word, &updated, size);
    } while (global && updated != old && !swap_if_unchanged(word, size, old, updated));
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
    pair_t expected = pair_in(warp, operands, lane), updated = pair_in(warp, op->args + op->arg_count - 2, lane), old;
    while ((old = __sync_val_compare_and_swap((pair_t *)word, expected, updated)) != expected &&
           op->variant == EXCHANGE)
        expected = old;
    lane_set(warp, op->args[0], lane, (uint64_t)old);
    lane_set(warp, op->args[1], lane, (uint64_t)(old >> 64));
    return old == expected && old != updated;
}

const struct op *run_atomic(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t addresses[WARP_SIZE];
    struct lane_bytes bytes;
    size_t size = ptx_type_bits(op->type) / 8;
    access_addresses(warp, op->args[op->result_count], op->immediate, addresses);
    if (!access_lanes(warp, op, lanes, addresses, (uint32_t)size * op->result_count, op->mode, &bytes))
        return LEAVE;
    bool changed = false;
    EACH_LANE(lane, lanes) {
        if (size == 8 && op->result_count == 2)
            changed |= swap_pair(warp, op, lane, bytes.at[lane]);
        else
            for (unsigned i = 0; i < op->result_count; i++)
                changed |= update(warp, op, lane, i, bytes.at[lane] + i * size, bytes.global_lanes >> lane & 1);
    }
    if (changed)
        warp_note_signal(warp, lanes, addresses);
    else
        warp_note_poll(warp, addresses[first_lane(lanes)]);
    return op + 1;
}

static void decode_atomic(struct decoder *decoder, int returns)
{
    if (!returns && take(decoder, "async")) {
        decode_remote_store(decoder, true);
        return;
    }
    enum ptx_space space;
    enum ptx_type type;
    unsigned count = take_elements(decoder, &type), next = 0;
    decoder->op.type = (uint8_t)type;
    decoder->op.variant = (uint8_t)take_atomic_operation(decoder);
    decoder->op.mode =
        (take_space(decoder, &space) & ~(uint32_t)MEMORY_LOCAL) | MEMORY_READ | MEMORY_WRITE | MEMORY_VOLATILE;
    take(decoder, "relaxed|acquire|release|acq_rel");
    take(decoder, "cta|cluster|gpu|sys");
    take_cache_hints(decoder);
    bool swaps = decoder->op.variant == EXCHANGE || decoder->op.variant == COMPARE_AND_SWAP;
    if (ptx_type_bits(type) < 16 || ptx_type_bits(type) * count > 128 ||
        (count > 1 && swaps != (ptx_type_bits(type) == 64)))
        refuse(decoder, "an atomic of its size is not modelled");
    const struct ptx_operand *results = returns ? operand_at(decoder, next++) : NULL;
    for (unsigned i = 0; i < count; i++) {
        if (results && results->kind != PTX_OPERAND_SINK)
            add_result(decoder, element_at(decoder, results, count, i), type);
        else
            add_result_value(decoder, lowering_new_value(decoder->lowering, type_width(type)));
    }
    add_source_value(decoder, address_value(decoder, operand_at(decoder, next++), space, &decoder->op.immediate));
    for (unsigned i = 0; i < count; i++)
        add_source(decoder, element_at(decoder, operand_at(decoder, next), count, i), type);
    for (unsigned i = 0; i < count && decoder->op.variant == COMPARE_AND_SWAP; i++)
        add_source(decoder, element_at(decoder, operand_at(decoder, next + 1), count, i), type);
    bool counts = decoder->op.variant == ADD && count == 1 && (type == PTX_U32 || type == PTX_S32);
    emit(decoder, OP_ATOMIC, counts ? rows_accesses()->add_shared : run_atomic);
}

static const struct mnemonic mnemonics[] = {
    {"atom", decode_atomic, true},
    {"red", decode_atomic, false},
};

FAMILY(atomic_family, "Atomics", mnemonics);
