// Reads and writes the taints of the places that the engine describes, and works out those of a product's sums.
#include "check/flows.h"

#include "check/state.h"
#include "check/uses.h"

enum {
    WORD_BYTES = 4,
    LARGEST_PIECE = 32,   // In bytes. Longer moves are looked at in pieces.
    LINE_MASK_BYTES = 64, // No line of integers is longer.
};

static struct runner_flows *flows_of(const struct warp *warp)
{
    return &runner_checks_of(warp->runner)->flows;
}

// Places

static struct data_place advanced(struct data_place place, uint64_t bytes)
{
    place.offset += bytes;
    return place;
}

// Some bytes of memory, as the shadows want them given. `access` points into the struct.
struct memory_piece {
    struct access access;
    uint32_t offset;
};

// Gives false for a bad access, which has been left out.
static bool open_memory(struct warp *warp, struct data_place place, uint32_t size, struct memory_piece *piece)
{
    struct window window = access_window(warp, place.offset);
    uint64_t offset = place.offset - window.start;
    if (in_window(place.offset, LOCAL_WINDOW) || size > window.size || offset > window.size - size)
        return false;

    piece->offset = (uint32_t)offset;
    piece->access = (struct access){
        .start = window.start,
        .bytes = window.bytes,
        .region = window.region,
        .offsets = &piece->offset,
        .shape = UNIFORM,
        .lanes = lane_bit(place.lane),
        .size = size,
    };
    return true;
}

static uint32_t tensor_offset(struct data_place place)
{
    return place.rank * TENSOR_SHADOW_BYTES + (uint32_t)place.offset;
}

static struct lane_taint register_taint(const struct warp *warp, struct data_place place, uint32_t size)
{
    const struct taint *whole = find_taint(warp, place.slot, lane_bit(place.lane));
    if (!whole)
        return (struct lane_taint){0};

    struct lane_taint taint = whole->of[place.lane];
    taint.bits = low_bits(taint.bits >> place.offset * 8, size * 8);
    return taint;
}

// Tells quickly whether some bytes are all known. It may give false although they are.
static bool is_known(struct warp *warp, struct data_place place, uint32_t size)
{
    struct memory_piece piece;
    switch (place.space) {
    case DATA_IN_MEMORY:
        return !open_memory(warp, place, size, &piece) || !shadow_doubtful_lanes(warp, &piece.access);
    case DATA_IN_REGISTER:
        return !find_taint(warp, place.slot, lane_bit(place.lane));
    case DATA_IN_TENSOR_MEMORY:
        return count_written(tensor_states_of(warp) + tensor_offset(place), size) == size;
    default:
        return true;
    }
}

// The value has at most eight bytes.
static struct lane_taint get_taint(struct warp *warp, const struct op *op, struct data_place place, uint32_t size)
{
    if (is_known(warp, place, size))
        return (struct lane_taint){0};
    if (place.space == DATA_IN_REGISTER)
        return register_taint(warp, place, size);

    if (place.space == DATA_IN_TENSOR_MEMORY) {
        struct stored_value value = {.at = tensor_offset(place), .size = size};
        return origins_load(warp, op, value, tensor_states_of(warp) + value.at);
    }

    struct memory_piece piece;
    uint8_t states[sizeof(uint64_t)];
    if (!open_memory(warp, place, size, &piece))
        return (struct lane_taint){0};
    shadow_get(warp, &piece.access, place.lane, states);
    return origins_load(warp, op, (struct stored_value){&piece.access, place.lane, .size = size}, states);
}

// A register loses its old taint when the op ends, and memory has lost it with the access.
static void make_known(struct warp *warp, struct data_place place, uint32_t size)
{
    if (place.space == DATA_IN_TENSOR_MEMORY)
        memset(tensor_states_of(warp) + tensor_offset(place), BYTE_WRITTEN, size);
}

// The place has been made known.
static void put_taint(struct warp *warp, const struct op *op, struct data_place place, uint32_t size,
                      struct lane_taint taint)
{
    struct memory_piece piece;
    if (place.space == DATA_IN_REGISTER) {
        taint.bits = low_bits(taint.bits, size * 8) << place.offset * 8;
        taints_defer(warp, op, place.slot, place.lane, taint);
    } else if (place.space == DATA_IN_TENSOR_MEMORY) {
        struct stored_value value = {.at = tensor_offset(place), .size = size};
        origins_store(warp, value, &taint, tensor_states_of(warp) + value.at);
    } else if (open_memory(warp, place, size, &piece)) {
        uint8_t states[sizeof(uint64_t)];
        origins_store(warp, (struct stored_value){&piece.access, place.lane, .size = size}, &taint, states);
        shadow_set(warp, &piece.access, place.lane, states);
    }
}

// A factor or an old sum is never in global memory. The value has at most eight bytes.
static uint64_t get_value(struct warp *warp, struct data_place place, uint32_t size)
{
    uint64_t value = 0;
    struct memory_piece piece;

    if (place.space == DATA_IN_REGISTER) {
        value = low_bits(lane_get(warp, place.slot, place.lane) >> place.offset * 8, size * 8);
    } else if (place.space == DATA_IN_TENSOR_MEMORY) {
        const struct tensor_memory *memory = warp->block->cluster->blocks[place.rank].tensor_memory;
        memcpy(&value, (const uint8_t *)memory->cells + place.offset, size);
    } else if (place.space == DATA_IN_MEMORY && open_memory(warp, place, size, &piece)) {
        memcpy(&value, piece.access.bytes + piece.offset, size);
    }
    return value;
}

// An element's size is not known to every instruction, so a report names the first byte that was not written.
static struct lane_taint get_element_taint(struct warp *warp, const struct op *op, struct data_place place,
                                           uint32_t size)
{
    struct lane_taint taint = get_taint(warp, op, place, size);
    bool stems_from_here = taint.symptom == SYMPTOM_UNWRITTEN_MEMORY && taint.address == place.offset;
    if (taint.bits && stems_from_here && place.space == DATA_IN_MEMORY) {
        taint.address += (unsigned)__builtin_ctzll(taint.bits) / 8;
        taint.size = taint.address % 2 ? 1 : 2; // A half is then named, and not its member.
    }
    return taint;
}

// Moves

static void move_word(struct warp *warp, const struct op *op, struct data_place to, struct data_place from,
                      uint32_t size, bool reduces)
{
    struct lane_taint taint = get_element_taint(warp, op, from, size);
    if (!taint.bits)
        return;

    bool is_output = to.space == DATA_IN_MEMORY && !in_window(to.offset, SHARED_WINDOW);
    if (is_output && (taint.first_use || reduces)) {
        uint64_t value = get_value(warp, from, size);
        use_value(warp, op, to.lane, taint, value, size * 8, taint.first_use ? USE_OUTPUT : USE_ATOMIC);
        return;
    }

    if (reduces && !taint.first_use)
        taint.first_use = site_at(warp, warp->frame, op);
    if (taint_is_unwritten(&taint) && op->kind != OP_ASYNC_COPY)
        taint.may_be_padding = true;
    put_taint(warp, op, to, size, taint);
}

static void trace_move(struct warp *warp, const struct op *op, struct data_place to, struct data_place from,
                       uint32_t size, bool reduces)
{
    // A double in a register stays in one piece.
    bool has_register = to.space == DATA_IN_REGISTER || from.space == DATA_IN_REGISTER;
    uint32_t step = has_register ? sizeof(uint64_t) : WORD_BYTES;
    make_known(warp, to, size);

    for (uint32_t start = 0; start < size; start += LARGEST_PIECE) {
        uint32_t end = MIN(size, start + LARGEST_PIECE);
        if (is_known(warp, advanced(from, start), end - start))
            continue;

        for (uint32_t at = start; at < end; at += step)
            move_word(warp, op, advanced(to, at), advanced(from, at), MIN(step, end - at), reduces);
    }
}

static void trace_forgetting(struct warp *warp, struct data_place place, uint32_t size)
{
    memset(tensor_states_of(warp) + tensor_offset(place), BYTE_UNWRITTEN, size);
}

// Products

static void add_element(struct warp *warp, const struct op *op, const struct traced_factor *element,
                        bool may_be_unknown)
{
    struct runner_flows *flows = flows_of(warp);
    struct factor_line *line = &flows->lines[element->is_b][element->line];
    uint64_t place_bit = UINT64_C(1) << element->start % LINE_MASK_BYTES;

    if (!ptx_type_is_float(element->type)) {
        if (get_value(warp, element->from, element->size))
            line->nonzero |= place_bit;
    } else if (looks_for(warp, FINDING_NAN)) {
        line->worst = MAX(line->worst, finite_classify(element->type, get_value(warp, element->from, element->size)));
    }
    if (!may_be_unknown)
        return;

    struct lane_taint taint = get_element_taint(warp, op, element->from, element->size);
    if (!taint.bits)
        return;

    if (!line->unknown)
        flows->taints[element->is_b][element->line] = taint;
    line->unknown |= place_bit;
    line->nonzero |= place_bit;
    flows->has_unknown_factor = true;
}

static void trace_factor(struct warp *warp, const struct op *op, const struct traced_factor *factor)
{
    bool may_be_unknown = !is_known(warp, factor->from, factor->size);
    if (!may_be_unknown && ptx_type_is_float(factor->type) && !looks_for(warp, FINDING_NAN))
        return;

    struct traced_factor element = *factor;
    element.size = MAX(ptx_type_bits(factor->type) / 8, 1);
    for (uint32_t at = 0; at < factor->size; at += element.size) {
        element.from = advanced(factor->from, at);
        add_element(warp, op, &element, may_be_unknown);

        if (factor->crosses_lines)
            element.line++;
        else
            element.start += element.size;
    }
}

// Zero times a float that was never written may be a NaN, so only with integers does a zero hide anything.
static const struct lane_taint *find_unknown_factor(const struct runner_flows *flows, const struct traced_sums *sum)
{
    const struct factor_line *a = &flows->lines[0][sum->row];
    const struct factor_line *b = &flows->lines[1][sum->column];

    if (a->unknown & (sum->pairs_integers ? b->nonzero : UINT64_MAX))
        return &flows->taints[0][sum->row];
    if (b->unknown & (sum->pairs_integers ? a->nonzero : UINT64_MAX))
        return &flows->taints[1][sum->column];
    return NULL;
}

static uint32_t old_size_of(const struct traced_sums *sum)
{
    return ptx_type_bits(sum->old_type) / 8;
}

// Gives a taint with no bits unless the product is at fault for a NaN or an infinity.
static struct lane_taint taint_of_float_sum(struct warp *warp, const struct op *op, const struct traced_sums *sum)
{
    enum float_class made = finite_classify(sum->type, sum->values[0]);
    if (made == CLASS_FINITE)
        return (struct lane_taint){0};

    const struct runner_flows *flows = flows_of(warp);
    enum float_class given = finite_classify(sum->old_type, get_value(warp, sum->from, old_size_of(sum)));
    given = MAX(given, MAX(flows->lines[0][sum->row].worst, flows->lines[1][sum->column].worst));
    if (made <= given)
        return (struct lane_taint){0};

    struct float_culprit operation = {
        .mnemonic = PTX_MMA,
        .type = (uint8_t)sum->type,
        .has_infinite_operand = given == CLASS_INFINITE,
    };
    return finite_taint(warp, op, operation, UINT64_MAX);
}

static struct lane_taint taint_of_sum(struct warp *warp, const struct op *op, const struct traced_sums *sum)
{
    struct lane_taint taint = get_taint(warp, op, sum->from, old_size_of(sum));
    const struct lane_taint *factor = find_unknown_factor(flows_of(warp), sum);
    if (!taint.bits && factor)
        taint = *factor;

    if (!taint.bits && looks_for(warp, FINDING_NAN))
        taint = taint_of_float_sum(warp, op, sum);
    if (!taint.bits)
        return taint;

    taint.bits = low_bits(UINT64_MAX, ptx_type_bits(sum->type));
    taint.float_type = (uint8_t)sum->type;
    taint.may_be_padding = taint_is_unwritten(&taint);
    if (!taint.first_use)
        taint.first_use = site_at(warp, warp->frame, op);
    return taint;
}

static void trace_sums(struct warp *warp, const struct op *op, const struct traced_sums *sums)
{
    uint32_t size = sums->count * sums->size;
    if (!flows_of(warp)->has_unknown_factor && !looks_for(warp, FINDING_NAN) && is_known(warp, sums->from, size)) {
        make_known(warp, sums->to, size);
        return;
    }

    struct traced_sums sum = *sums;
    for (uint32_t i = 0; i < sums->count; i++) {
        struct lane_taint taint = taint_of_sum(warp, op, &sum);
        make_known(warp, sum.to, sum.size);
        if (taint.bits)
            put_taint(warp, op, sum.to, sum.size, taint);

        sum.column++;
        sum.values++;
        sum.to.offset += sum.size;
        sum.from.offset += sum.size;
    }
}

// Choosing what to trace

void flows_read(struct warp *warp, const struct op *op, const struct access *access)
{
    // A texture's reads are not traced.
    bool is_traced = op->kind == OP_ASYNC_COPY || op->kind == OP_LOAD_MATRIX || op->kind == OP_ASYNC_PRODUCT;
    struct runner_flows *flows = flows_of(warp);
    if (is_traced && !flows->has_read_unknown && looks_for(warp, FINDING_UNINITIALIZED))
        flows->has_read_unknown = shadow_doubtful_lanes(warp, access) != 0;
}

static bool has_tainted_source(const struct warp *warp, const struct op *op)
{
    for (unsigned arg = op->result_count; arg < op->arg_count && has_taints(warp); arg++)
        if (find_taint(warp, op->args[arg], EVERY_LANE))
            return true;
    return false;
}

const struct tracer *flows_trace(struct warp *warp, const struct op *op)
{
    static const struct tracer tracer = {trace_move, trace_forgetting, trace_factor, trace_sums};
    struct runner_flows *flows = flows_of(warp);
    bool has_read_unknown = flows->has_read_unknown;
    flows->has_read_unknown = false;

    // The shadow of tensor memory hears of nothing else, and must be right if the check is turned on later.
    bool uses_tensor_memory = opcode_of(warp->frame, op)->mnemonic == PTX_TCGEN05;
    bool multiplies = op->kind == OP_COMPUTE_MATRIX || op->kind == OP_ASYNC_PRODUCT;
    bool checks_floats = multiplies && looks_for(warp, FINDING_NAN);
    if (!uses_tensor_memory && !checks_floats && !has_read_unknown && !has_tainted_source(warp, op))
        return NULL;

    if (multiplies) {
        flows->has_unknown_factor = false;
        memset(flows->lines, 0, sizeof flows->lines);
    }
    return &tracer;
}
