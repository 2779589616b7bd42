// Gathers a warp's operands from its registers and from shared memory, multiplies them, and writes the accumulators.
#include "engine/ops/warpgroup_product.h"

#include "engine/access.h"
#include "engine/in_flight.h"
#include "engine/ops/products.h"
#include "engine/ops/shared_matrix.h"
#include "engine/ops/warpgroup.h"
#include "engine/tracing.h"

enum {
    LONGEST_LINE_BYTES = 2 * TILE_LINE_BYTES,
    MOST_CHUNKS = MOST_PRODUCT_COLUMNS * LONGEST_LINE_BYTES / CHUNK_BYTES,
    HALVES_PER_CHUNK = CHUNK_BYTES / sizeof(uint16_t),
    SWIZZLE_SHIFT = 62,
};

// A register holds eight rows, each spread over four lanes.
enum { REGISTER_ROWS = 8, LANES_PER_ROW = 4 };

// Matrices in shared memory

// The lines that a warp reads of A or B.
struct matrix_part {
    uint32_t first_line, lines;
    uint32_t line_bytes;
    bool transposed;
};

// The chunks are in the order of their lines or, if the matrix is transposed, of each eight lines' elements.
static void list_chunks(const struct shared_matrix *matrix, struct matrix_part part, uint64_t *addresses)
{
    uint32_t end = part.first_line + part.lines;
    if (part.transposed) {
        for (uint32_t line = part.first_line; line < end; line += HALVES_PER_CHUNK)
            for (uint32_t k = 0; k < part.line_bytes / sizeof(uint16_t); k++)
                *addresses++ = shared_matrix_address(matrix, mn_major_offset(matrix, line / HALVES_PER_CHUNK, k));
    } else {
        for (uint32_t line = part.first_line; line < end; line++)
            for (uint32_t chunk = 0; chunk < part.line_bytes / CHUNK_BYTES; chunk++)
                *addresses++ = shared_matrix_address(matrix, k_major_offset(matrix, line, chunk));
    }
}

static struct async_extent extent_of(const uint64_t *addresses, uint32_t count)
{
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        lowest = MIN(lowest, addresses[i]);
        highest = MAX(highest, addresses[i]);
    }

    return (struct async_extent){
        .space = EXTENT_MEMORY, .bytes = count * CHUNK_BYTES, .start = lowest, .span = highest + CHUNK_BYTES - lowest};
}

// Gives false if the warp has stopped.
static bool read_chunks(struct warp *warp, const struct op *op, const uint64_t *addresses,
                        const struct async_extent *extent, uint8_t *bytes)
{
    size_t count = extent->bytes / CHUNK_BYTES;
    struct window window = shared_window(warp, (uint32_t)extent->start);
    bool is_inside = extent->start >= window.start && extent->start + extent->span <= window.start + window.size;
    if (window.bytes && is_inside && !(warp->observed & MEMORY_READ)) {
        for (size_t i = 0; i < count; i++)
            memcpy(bytes + i * CHUNK_BYTES, window.bytes + (addresses[i] - window.start), CHUNK_BYTES);
        return true;
    }

    for (size_t first = 0; first < count; first += WARP_SIZE) {
        struct lane_bytes chunks;
        uint32_t lanes = (uint32_t)low_bits(EVERY_LANE, (unsigned)(count - first));
        if (!access_lanes(warp, op, lanes, addresses + first, CHUNK_BYTES, op->memory_mode, &chunks))
            return false;
        EACH_LANE(lane, lanes)
            memcpy(bytes + (first + lane) * CHUNK_BYTES, chunks.at[lane], CHUNK_BYTES);
    }
    return true;
}

// Only matrices of 16-bit elements can be transposed.
static void transpose_chunks(struct matrix_part part, uint8_t *bytes)
{
    size_t length = part.line_bytes / sizeof(uint16_t);
    for (size_t first = 0; first < part.lines; first += HALVES_PER_CHUNK) {
        uint16_t chunks[LONGEST_LINE_BYTES / sizeof(uint16_t)][HALVES_PER_CHUNK];
        uint16_t *lines = (uint16_t *)bytes + first * length;
        memcpy(chunks, lines, length * CHUNK_BYTES);

        for (size_t line = 0; line < HALVES_PER_CHUNK; line++)
            for (size_t k = 0; k < length; k++)
                lines[line * length + k] = chunks[k][line];
    }
}

static bool differs_among_lanes(const struct warp *warp, slot_t slot)
{
    uint64_t differences = 0;
    for (unsigned lane = 1; lane < WARP_SIZE; lane++)
        differences |= lane_get(warp, slot, lane) ^ lane_get(warp, slot, 0);
    return differences != 0;
}

// Gives the lines one after another and the chunks' addresses, or false if the warp has stopped.
static bool read_matrix(struct warp *warp, const struct op *op, slot_t descriptors, struct matrix_part part,
                        uint8_t *bytes, uint64_t *addresses, struct async_extent *extent)
{
    static const uint32_t swizzles[] = {CHUNK_BYTES, 128, 64, 32};
    if (differs_among_lanes(warp, descriptors)) {
        warp_fail(warp, op, 0, FAULT_ILLEGAL, "the lanes of a warp give wgmma different descriptors for one matrix");
        return false;
    }

    struct shared_matrix matrix;
    uint64_t descriptor = lane_get(warp, descriptors, 0);
    if (!shared_matrix_open(warp, op, descriptor, swizzles[descriptor >> SWIZZLE_SHIFT], &matrix))
        return false;

    list_chunks(&matrix, part, addresses);
    *extent = extent_of(addresses, part.lines * part.line_bytes / CHUNK_BYTES);
    if (!read_chunks(warp, op, addresses, extent, bytes))
        return false;

    if (part.transposed)
        transpose_chunks(part, bytes);
    return true;
}

// Matrices in registers

// The four registers hold the first chunk of rows 0 to 7, that of rows 8 to 15, and then the second chunks.
static void gather_a(const struct warp *warp, const slot_t *registers, uint8_t *bytes)
{
    for (size_t i = 0; i < A_REGISTERS; i++) {
        const uint8_t *chunks = row(warp, registers[i]);
        uint8_t *to = bytes + i % 2 * REGISTER_ROWS * TILE_LINE_BYTES + i / 2 * CHUNK_BYTES;
        for (size_t line = 0; line < REGISTER_ROWS; line++)
            memcpy(to + line * TILE_LINE_BYTES, chunks + line * CHUNK_BYTES, CHUNK_BYTES);
    }
}

// A lane holds two adjacent columns of every eight, in two rows that are eight apart. This gives where the first lane's
// nth accumulator belongs. The next three lanes' are each two columns further on.
static uint32_t *first_sum(tile_column_t *sums, size_t nth)
{
    return &sums[nth / 4 * 8 + nth % 2][nth / 2 % 2 * REGISTER_ROWS];
}

static inline void spread_row(const uint32_t *restrict values, unsigned shift, uint32_t mask, uint32_t *restrict sums)
{
    for (size_t line = 0; line < REGISTER_ROWS; line++) {
#pragma GCC unroll 4
        for (size_t part = 0; part < LANES_PER_ROW; part++)
            sums[part * 2 * TILE_ROWS + line] = values[line * LANES_PER_ROW + part] >> shift & mask;
    }
}

static inline void collect_row(const uint32_t *restrict sums, unsigned shift, uint32_t kept, uint32_t *restrict values)
{
    for (size_t line = 0; line < REGISTER_ROWS; line++) {
#pragma GCC unroll 4
        for (size_t part = 0; part < LANES_PER_ROW; part++) {
            uint32_t *value = &values[line * LANES_PER_ROW + part];
            *value = (*value & kept) | sums[part * 2 * TILE_ROWS + line] << shift;
        }
    }
}

VECTORIZED static void gather_sums(const struct warp *warp, const struct op *op, tile_column_t *sums)
{
    for (size_t i = 0; i < op->result_count; i++) {
        const uint32_t *values = row(warp, op->args[op->result_count + i]);
        if (op->warpgroup_product->types.d == PTX_F16) {
            spread_row(values, 0, UINT16_MAX, first_sum(sums, 2 * i));
            spread_row(values, 16, UINT16_MAX, first_sum(sums, 2 * i + 1));
        } else {
            spread_row(values, 0, UINT32_MAX, first_sum(sums, i));
        }
    }
}

VECTORIZED static void scatter_sums(const struct warp *warp, const struct op *op, tile_column_t *sums)
{
    for (size_t i = 0; i < op->result_count; i++) {
        uint32_t *values = row(warp, op->args[i]);
        if (op->warpgroup_product->types.d == PTX_F16) {
            collect_row(first_sum(sums, 2 * i), 0, 0, values);
            collect_row(first_sum(sums, 2 * i + 1), 16, UINT16_MAX, values);
        } else {
            collect_row(first_sum(sums, i), 0, 0, values);
        }
    }
}

static void find_places(const struct warp *warp, const struct op *op, tile_column_t *places)
{
    const struct warpgroup_product *product = op->warpgroup_product;
    unsigned unit_bits = sparse_unit_bits(product->types.a);
    struct sparsity sparsity = {
        .metadata = row(warp, op->args[product->metadata_arg]),
        .selector = product->selector,
        .unit_bits = unit_bits,
        .units = TILE_LINE_BYTES * 8 / unit_bits,
    };

    for (unsigned unit = 0; unit < sparsity.units; unit++)
        for (unsigned line = 0; line < TILE_ROWS; line++)
            places[unit][line] = dense_unit(&sparsity, line, unit);
}

// The product

struct warp_operands {
    _Alignas(64) uint8_t a[TILE_ROWS * TILE_LINE_BYTES];
    uint8_t b[MOST_PRODUCT_COLUMNS * LONGEST_LINE_BYTES];
    tile_column_t places[TILE_LINE_BYTES];
    tile_column_t sums[MOST_PRODUCT_COLUMNS];

    // What has been read from shared memory.
    struct matrix_part a_part, b_part;
    uint64_t a_chunks[TILE_ROWS * TILE_LINE_BYTES / CHUNK_BYTES], b_chunks[MOST_CHUNKS];
};

// Gives false if the warp has stopped.
static bool read_factors(struct warp *warp, const struct op *op, struct warp_operands *operands,
                         struct async_extent *extents)
{
    const struct warpgroup_product *product = op->warpgroup_product;
    struct matrix_part a = {warp->index % WARPGROUP_WARPS * TILE_ROWS, TILE_ROWS, TILE_LINE_BYTES,
                            product->a_transposed};
    struct matrix_part b = {0, product->columns, product->is_sparse ? LONGEST_LINE_BYTES : TILE_LINE_BYTES,
                            product->b_transposed};
    operands->a_part = a;
    operands->b_part = b;

    if (product->a_in_registers) {
        gather_a(warp, &op->args[product->a_arg], operands->a);
        extents[0] = (struct async_extent){.space = EXTENT_REGISTERS, .bytes = sizeof operands->a};
    } else if (!read_matrix(warp, op, op->args[product->a_arg], a, operands->a, operands->a_chunks, &extents[0])) {
        return false;
    }
    return read_matrix(warp, op, op->args[product->b_arg], b, operands->b, operands->b_chunks, &extents[1]);
}

// Tracing

// The chunks are as list_chunks gives them.
static void trace_chunks(struct warp *warp, const struct op *op, const struct tracer *tracer,
                         struct traced_factor factor, struct matrix_part part, const uint64_t *chunks)
{
    uint32_t step = part.transposed ? sizeof(uint16_t) : CHUNK_BYTES;
    factor.size = CHUNK_BYTES;
    factor.crosses_lines = part.transposed;

    for (factor.line = 0; factor.line < part.lines; factor.line += CHUNK_BYTES / step) {
        for (factor.start = 0; factor.start < part.line_bytes; factor.start += step) {
            factor.from = data_in_memory(0, *chunks++);
            tracer->factor(warp, op, &factor);
        }
    }
}

static void trace_a_registers(struct warp *warp, const struct op *op, const struct tracer *tracer,
                              struct traced_factor factor)
{
    factor.size = sizeof(uint32_t);
    for (unsigned i = 0; i < A_REGISTERS; i++) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            factor.line = i % 2 * REGISTER_ROWS + lane / LANES_PER_ROW;
            factor.start = i / 2 * CHUNK_BYTES + lane % LANES_PER_ROW * factor.size;
            factor.from = data_in_register(op->args[op->warpgroup_product->a_arg + i], lane, 0);
            tracer->factor(warp, op, &factor);
        }
    }
}

static void trace_sums(struct warp *warp, const struct op *op, const struct tracer *tracer, tile_column_t *sums)
{
    const struct warpgroup_product *product = op->warpgroup_product;
    bool accumulates = adds_to_accumulators(warp, op);
    uint64_t value;
    struct traced_sums sum = {
        .count = 1,
        .size = ptx_type_bits(product->types.d) / 8,
        .type = product->types.d,
        .old_type = product->types.d,
        .values = &value,
        .pairs_integers = product->types.d == PTX_S32 && !product->is_sparse,
    };

    for (size_t nth = 0; nth < TILE_ROWS * product->columns / WARP_SIZE; nth++) {
        size_t first = (size_t)(first_sum(sums, nth) - sums[0]);
        size_t index = nth * sum.size / sizeof(uint32_t);
        size_t byte = nth * sum.size % sizeof(uint32_t);

        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            sum.row = (uint32_t)(first % TILE_ROWS) + lane / LANES_PER_ROW;
            sum.column = (uint32_t)(first / TILE_ROWS) + lane % LANES_PER_ROW * 2;
            sum.to = data_in_register(op->args[index], lane, byte);
            if (accumulates)
                sum.from = data_in_register(op->args[op->result_count + index], lane, byte);

            value = sums[sum.column][sum.row];
            tracer->sums(warp, op, &sum);
        }
    }
}

static void trace_product(struct warp *warp, const struct op *op, struct warp_operands *operands)
{
    const struct tracer *tracer = tracer_for(warp, op);
    if (!tracer)
        return;

    const struct warpgroup_product *product = op->warpgroup_product;
    struct traced_factor a = {.type = product->types.a};
    struct traced_factor b = {.is_b = true, .type = product->types.b};
    if (product->a_in_registers)
        trace_a_registers(warp, op, tracer, a);
    else
        trace_chunks(warp, op, tracer, a, operands->a_part, operands->a_chunks);
    trace_chunks(warp, op, tracer, b, operands->b_part, operands->b_chunks);
    trace_sums(warp, op, tracer, operands->sums);
}

// Running

// A product of tcgen05 is of the same kind, but has no results.
bool adds_to_accumulators(const struct warp *warp, const struct op *op)
{
    return op->kind == OP_ASYNC_PRODUCT && op->result_count &&
           *predicate(warp, op->args[op->warpgroup_product->accumulates_arg]);
}

const struct op *run_warpgroup_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct warpgroup_product *product = op->warpgroup_product;
    if (lacks_lanes(warp, op, lanes) || lacks_warps(warp, op))
        return LEAVE;

    uint32_t accumulating = *predicate(warp, op->args[product->accumulates_arg]);
    if (accumulating && accumulating != EVERY_LANE)
        return warp_fail(warp, op, 0, FAULT_ILLEGAL, "the lanes of a warp give wgmma different values of scale-d");

    struct warp_operands operands;
    struct async_operation operation = {
        .kind = ASYNC_PRODUCT,
        .lanes = lanes,
        .writes = {.space = EXTENT_REGISTERS, .bytes = op->result_count * width_bytes(WIDTH_32)},
        .queue = QUEUE_WARPGROUP,
    };
    if (!read_factors(warp, op, &operands, operation.reads))
        return LEAVE;

    struct tile_product tile = {product->types, product->columns, operands.a, operands.b};
    if (product->is_sparse) {
        find_places(warp, op, operands.places);
        tile.places = operands.places;
    }

    if (accumulating)
        gather_sums(warp, op, operands.sums);
    else
        memset(operands.sums, 0, product->columns * sizeof(tile_column_t));
    tile_multiply(&tile, operands.sums);
    trace_product(warp, op, &operands);
    scatter_sums(warp, op, operands.sums);

    in_flight_issue(warp, op, &operation);
    warpgroup_note_product(warp);
    return op + 1;
}
