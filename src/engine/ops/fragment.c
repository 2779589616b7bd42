// Moves matrices between registers, arrays of elements and memory.
#include "engine/ops/fragment.h"

#include "engine/access.h"
#include "engine/lowering/operands.h"
#include "engine/observer.h"

enum { MOST_FLOAT_ELEMENTS = 32 * 32 };

static unsigned per_register(const struct fragment *fragment)
{
    return MAX(32 / ptx_type_bits(fragment->type), 1);
}

// How many consecutive elements of a line a lane holds.
static unsigned run_length_of(const struct fragment *fragment)
{
    return fragment->role == MATRIX_C ? 2 : per_register(fragment);
}

// The position, as line * length + place, of a lane's nth element. Spare registers repeat the first ones.
static unsigned position_of(const struct fragment *fragment, unsigned lane, unsigned nth)
{
    // A shape with no whole tile is refused, but must not divide by zero first.
    unsigned run = run_length_of(fragment);
    unsigned tiles_down = MAX(fragment->lines / FRAGMENT_TILE_LINES, 1);
    unsigned tiles_along = MAX(fragment->length / (FRAGMENT_LINE_LANES * run), 1);

    unsigned tile = nth / run % (tiles_down * tiles_along);
    unsigned tile_line = fragment->role == MATRIX_B ? tile / tiles_along : tile % tiles_down;
    unsigned tile_place = fragment->role == MATRIX_B ? tile % tiles_along : tile / tiles_down;

    unsigned line = tile_line * FRAGMENT_TILE_LINES + lane / FRAGMENT_LINE_LANES;
    unsigned place = (tile_place * FRAGMENT_LINE_LANES + lane % FRAGMENT_LINE_LANES) * run + nth % run;
    return line * fragment->length + place;
}

static bool is_modelled(const struct fragment *fragment)
{
    unsigned bits = ptx_type_bits(fragment->type);
    unsigned elements = fragment->lines * fragment->length;
    unsigned most_elements = ptx_type_is_float(fragment->type) ? MOST_FLOAT_ELEMENTS : MOST_ELEMENTS;

    bool has_whole_tiles = elements && fragment->length % (FRAGMENT_LINE_LANES * run_length_of(fragment)) == 0;
    bool fits_buffers = elements <= most_elements && fragment->length * bits <= LONGEST_LINE_BITS;
    bool fits_registers = elements <= fragment->register_count * per_register(fragment) * WARP_SIZE;
    return has_whole_tiles && fits_buffers && fits_registers && (fragment->role != MATRIX_C || bits >= 16);
}

static const uint16_t *list_positions(struct arena *arena, const struct fragment *fragment)
{
    size_t count = (size_t)MIN(fragment->register_count, MOST_ARGS) * per_register(fragment) * WARP_SIZE;
    uint16_t *positions = ARENA_ARRAY(arena, uint16_t, count);
    for (unsigned i = 0; i < count; i++)
        positions[i] = (uint16_t)position_of(fragment, i % WARP_SIZE, i / WARP_SIZE);
    return positions;
}

struct fragment add_fragment(struct decoder *decoder, unsigned operand, enum matrix_role role, enum ptx_type type,
                             struct ptx_shape shape, bool is_result)
{
    const struct ptx_operand *vector = operand_at(decoder, operand);
    struct fragment fragment = {.role = role,
                                .type = type,
                                .lines = role == MATRIX_B ? shape.n : shape.m,
                                .length = role == MATRIX_C ? shape.n : shape.k,
                                .first_arg = decoder->op.arg_count,
                                .register_count = vector->kind == PTX_OPERAND_VECTOR ? vector->part_count : 1};
    if (!is_modelled(&fragment))
        refuse(decoder, "this shape and type are not modelled");

    enum ptx_type register_type = type == PTX_F64 ? PTX_B64 : PTX_B32;
    if (is_result)
        add_results(decoder, vector, fragment.register_count, register_type);
    else
        add_sources(decoder, vector, fragment.register_count, register_type);
    fragment.positions = list_positions(decoder->lowering->arena, &fragment);
    return fragment;
}

void fragment_gather(const struct warp *warp, const struct op *op, const struct fragment *fragment, uint64_t *elements)
{
    unsigned bits = ptx_type_bits(fragment->type);
    unsigned packed = per_register(fragment);
    enum width width = bits == 64 ? WIDTH_64 : WIDTH_32;
    uint64_t mask = low_bits(UINT64_MAX, bits);
    uint64_t sign = ptx_type_is_signed(fragment->type) ? UINT64_C(1) << (bits - 1) : 0;

    for (size_t nth = 0; nth < fragment->lines * fragment->length / WARP_SIZE; nth++) {
        const void *values = row(warp, op->args[fragment->first_arg + nth / packed]);
        const uint16_t *positions = fragment->positions + nth * WARP_SIZE;
        size_t shift = nth % packed * bits;
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            uint64_t element = row_get(values, width, lane) >> shift & mask;
            elements[positions[lane]] = (element ^ sign) - sign; // This extends the sign without a branch.
        }
    }
}

void fragment_scatter(struct warp *warp, const struct op *op, const struct fragment *fragment, const uint64_t *elements)
{
    unsigned bits = ptx_type_bits(fragment->type);
    unsigned packed = per_register(fragment);
    enum width width = bits == 64 ? WIDTH_64 : WIDTH_32;
    uint64_t mask = low_bits(UINT64_MAX, bits);

    for (size_t index = 0; index < fragment->register_count; index++) {
        void *values = row(warp, op->args[fragment->first_arg + index]);
        const uint16_t *positions = fragment->positions + index * packed * WARP_SIZE;
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            uint64_t value = 0;
            for (unsigned i = 0; i < packed; i++)
                value |= (elements[positions[i * WARP_SIZE + lane]] & mask) << i * bits;
            row_set(values, width, lane, value);
        }
    }
}

struct data_place fragment_place(const struct op *op, const struct fragment *fragment, unsigned lane, size_t nth)
{
    unsigned packed = per_register(fragment);
    return data_in_register(op->args[fragment->first_arg + nth / packed], lane,
                            nth % packed * ptx_type_bits(fragment->type) / 8);
}

static bool has_polling_lanes(const struct warp *warp)
{
    for (uint32_t i = 0; i < warp->group_count; i++)
        if (warp->groups[i].state == GROUP_YIELDED)
            return true;
    return false;
}

bool lacks_lanes(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (lanes == EVERY_LANE)
        return false;

    // Lanes that poll have only let these go ahead, and may still come.
    if (has_polling_lanes(warp)) {
        warp->running->state = GROUP_YIELDED;
        warp_leave(warp, op);
        return true;
    }

    warp_fail(warp, op, first_lane(lanes), FAULT_ILLEGAL,
              "a matrix instruction needs all 32 lanes of the warp, but only %d are here", __builtin_popcount(lanes));
    return true;
}

// A matrix in memory is a number of *strips* of consecutive elements: its lines, or what lies across them.
struct strips {
    size_t count, length;
    size_t strip_step, element_step; // How far the next strip and the next element are, in an array of elements.
    size_t bits;                     // Of an element.
    uint64_t address, stride;
};

// Elements are copied as 64-bit words, so there is room for one beyond the longest strip.
enum { STRIP_BUFFER_BYTES = LONGEST_LINE_BITS / 8 + sizeof(uint64_t) };

static struct strips strips_of(const struct warp *warp, const struct op *op)
{
    const struct fragment *fragment = op->fragment;
    struct strips strips = {fragment->lines, fragment->length, .strip_step = fragment->length, .element_step = 1};
    if (fragment->transposed)
        strips = (struct strips){fragment->length, fragment->lines, .strip_step = 1, .element_step = fragment->length};

    strips.bits = ptx_type_bits(fragment->type);
    strips.address = lane_get(warp, op->args[op->arg_count - 2], 0);
    strips.stride = lane_get(warp, op->args[op->arg_count - 1], 0);
    return strips;
}

static bool access_strip(struct warp *warp, const struct op *op, const struct strips *strips, size_t strip,
                         uint8_t *bytes, uint32_t mode)
{
    uint64_t address = strips->address + strip * strips->stride * strips->bits / 8;
    return access_copy(warp, op, 0, address, bytes, strips->length * strips->bits / 8, mode);
}

// A load fills the spare registers too, which a store does not read.
static void trace_fragment(struct warp *warp, const struct op *op)
{
    const struct tracer *tracer = tracer_for(warp, op);
    if (!tracer)
        return;

    const struct fragment *fragment = op->fragment;
    const struct strips strips = strips_of(warp, op);
    bool loads = op->kind == OP_LOAD_MATRIX;
    size_t count =
        loads ? fragment->register_count * per_register(fragment) : fragment->lines * fragment->length / WARP_SIZE;
    uint32_t size = (uint32_t)MAX(strips.bits / 8, 1);

    for (size_t nth = 0; nth < count; nth += MAX(8 / strips.bits, 1)) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            size_t position = fragment->positions[nth * WARP_SIZE + lane];
            size_t strip = position / strips.strip_step % strips.count;
            size_t index = strip * strips.stride + position / strips.element_step % strips.length;

            struct data_place in_memory = data_in_memory(0, strips.address + index * strips.bits / 8);
            struct data_place in_register = fragment_place(op, fragment, lane, nth);
            if (loads)
                tracer->move(warp, op, in_register, in_memory, size, false);
            else
                tracer->move(warp, op, in_memory, in_register, size, false);
        }
    }
}

const struct op *load_fragment(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;

    const struct strips strips = strips_of(warp, op);
    uint64_t elements[MOST_ELEMENTS];
    for (size_t strip = 0; strip < strips.count; strip++) {
        uint8_t bytes[STRIP_BUFFER_BYTES];
        memset(bytes + strips.length * strips.bits / 8, 0, sizeof(uint64_t));
        if (!access_strip(warp, op, &strips, strip, bytes, op->memory_mode))
            return LEAVE;

        for (size_t i = 0; i < strips.length; i++) {
            uint64_t word;
            memcpy(&word, bytes + i * strips.bits / 8, sizeof word);
            elements[strip * strips.strip_step + i * strips.element_step] = word >> i * strips.bits % 8;
        }
    }

    trace_fragment(warp, op);
    fragment_scatter(warp, op, op->fragment, elements);
    return op + 1;
}

static bool store_strips(struct warp *warp, const struct op *op, const uint64_t *elements, uint32_t mode)
{
    const struct strips strips = strips_of(warp, op);
    for (size_t strip = 0; strip < strips.count; strip++) {
        uint8_t bytes[STRIP_BUFFER_BYTES];
        for (size_t i = 0; i < strips.length; i++) {
            const uint64_t *element = &elements[strip * strips.strip_step + i * strips.element_step];
            memcpy(bytes + i * strips.bits / 8, element, sizeof *element);
        }
        if (!access_strip(warp, op, &strips, strip, bytes, mode))
            return false;
    }
    return true;
}

const struct op *store_fragment(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;

    uint64_t elements[MOST_ELEMENTS];
    fragment_gather(warp, op, op->fragment, elements);

    // The first pass only checks, so that a bad store changes nothing.
    if (!store_strips(warp, op, elements, op->memory_mode | MEMORY_PROBE))
        return LEAVE;
    if (!store_strips(warp, op, elements, op->memory_mode))
        return LEAVE;

    trace_fragment(warp, op);
    return warp_was_alarmed(warp, op) ? LEAVE : op + 1;
}
