// tcgen05.ld and tcgen05.st, which move data between tensor memory and registers, and tcgen05.cp, which brings it from
// shared memory.
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/tcgen05.h"
#include "engine/ops/tcgen05_tiles.h"
#include "engine/warp_run.h"

enum { WARPS_PER_GROUP = TENSOR_LANES / WARP_SIZE, MOST_MOVED_REGISTERS = 128, HALF_BITS = 16 };
enum { CELLS_PER_CHUNK = CHUNK_BYTES / sizeof(uint32_t), MOST_COPIED_CHUNKS = 2 };

// What one repeat of each shape covers, without packing.
static const struct {
    uint32_t lanes, columns, registers;
} shapes[] = {
    [SHAPE_32X32] = {32, 1, 1},  [SHAPE_16X32_TWICE] = {16, 1, 1}, [SHAPE_16X64] = {16, 2, 1},
    [SHAPE_16X128] = {16, 4, 2}, [SHAPE_16X256] = {16, 8, 4},
};

// Where a thread's nth register belongs, from the start of the move and without packing.
static struct tensor_place place_in_shape(enum move_shape shape, uint32_t thread, uint32_t nth)
{
    switch (shape) {
    case SHAPE_32X32:
        return (struct tensor_place){thread, nth};
    case SHAPE_16X32_TWICE:
        return (struct tensor_place){thread % 16, nth};
    case SHAPE_16X64:
        return (struct tensor_place){thread / 4 + thread % 2 * 8, nth * 2 + thread / 2 % 2};
    case SHAPE_16X128:
        return (struct tensor_place){thread / 4 + nth % 2 * 8, nth / 2 * 4 + thread % 4};
    default:
        return (struct tensor_place){thread / 4 + nth / 2 % 2 * 8, nth / 4 * 8 + thread % 4 * 2 + nth % 2};
    }
}

// With packing, this is the first of the register's two cells.
static uint32_t *cell_of(const struct warp *warp, const struct register_move *move, struct tensor_place start,
                         uint32_t thread, uint32_t nth)
{
    struct tensor_place place = place_in_shape(move->shape, thread, nth);
    if (move->packs)
        place.column *= 2;
    if (thread >= WARP_SIZE / 2)
        place.column += move->second_start;
    return &warp->block->tensor_memory->cells[start.lane + place.lane][start.column + place.column];
}

// A warp reaches only its own quarter of the lanes. Libraries such as DeepGEMM leave the quarter out of the address,
// because the GPU ignores it, so the first quarter stands for the warp's own.
static bool find_start(struct issuer issuer, uint32_t lanes, slot_t source, struct tensor_place *start)
{
    const struct register_move *move = &issuer.op->tensor_core_form->move;
    uint32_t address;
    if (!read_for_whole_warp(issuer, lanes, source, &address))
        return false;

    uint32_t own_first = issuer.warp->index % WARPS_PER_GROUP * WARP_SIZE;
    uint32_t height = shapes[move->shape].lanes;
    *start = tensor_place_of(address);
    if (start->lane + height <= WARP_SIZE)
        start->lane += own_first;

    if (start->lane < own_first || start->lane + height > own_first + WARP_SIZE)
        return misused(issuer, "reaches lanes %u to %u of tensor memory, but warp %u may use only lanes %u to %u",
                       start->lane, start->lane + height - 1, issuer.warp->index, own_first, own_first + WARP_SIZE - 1);
    if (start->lane % height)
        return not_modelled(issuer, "starts at lane %u, which is not a multiple of %u", start->lane, height);

    const struct block *block = issuer.warp->block;
    uint32_t bands = (uint32_t)low_bits(EVERY_TENSOR_BAND, height / TENSOR_BAND_LANES)
                     << start->lane / TENSOR_BAND_LANES;
    enum access_kind kind = issuer.op->result_count ? ACCESS_READ : ACCESS_WRITE;
    const uint32_t columns[] = {start->column, start->column + move->second_start};

    for (size_t half = 0; half < (move->second_start ? 2 : 1); half++)
        if (!need_columns(issuer, block, "its data", columns[half], move->columns) ||
            !observe_columns(issuer, block, bands, columns[half], move->columns, kind))
            return false;
    return true;
}

static void note_move(struct warp *warp, const struct op *op, struct tensor_place start, enum async_queue queue)
{
    const struct register_move *move = &op->tensor_core_form->move;
    struct async_extent registers = {EXTENT_REGISTERS, move->registers * WARP_SIZE * (uint32_t)sizeof(uint32_t)};
    struct async_extent cells = tensor_extent(tensor_address_of(start), WARP_SIZE, move->registers << move->packs);

    bool loads = queue == QUEUE_TENSOR_LOADS;
    struct async_operation operation = {
        .kind = ASYNC_TENSOR_MEMORY_COPY,
        .lanes = EVERY_LANE,
        .reads = {loads ? cells : registers},
        .writes = loads ? registers : cells,
        .queue = queue,
    };
    in_flight_issue(warp, op, &operation);
}

static void trace_move(struct warp *warp, const struct op *op, struct tensor_place start, const slot_t *registers)
{
    const struct tracer *tracer = tracer_for(warp, op);
    if (!tracer)
        return;

    const struct register_move *move = &op->tensor_core_form->move;
    uint32_t size = move->packs ? sizeof(uint16_t) : sizeof(uint32_t);
    for (uint32_t byte = 0; byte < move->registers * sizeof(uint32_t); byte += size) {
        uint32_t nth = byte / sizeof(uint32_t);
        uint32_t in_register = byte % sizeof(uint32_t);

        for (uint32_t thread = 0; thread < WARP_SIZE; thread++) {
            struct data_place value = data_in_register(registers[nth], thread, in_register);
            struct data_place cell =
                data_in_cell(warp->block, cell_of(warp, move, start, thread, nth) + in_register / size);
            if (op->result_count) {
                tracer->move(warp, op, value, cell, size, false);
                continue;
            }

            if (move->packs) // The cell's upper half becomes zero.
                tracer->move(warp, op, cell, (struct data_place){DATA_NOWHERE}, sizeof(uint32_t), false);
            tracer->move(warp, op, cell, value, size, false);
        }
    }
}

// The args are the results and then the address.
static const struct op *load_registers(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct register_move *move = &op->tensor_core_form->move;
    struct tensor_place start;
    if (!find_start((struct issuer){warp, op, first_lane(lanes)}, lanes, op->args[move->registers], &start))
        return LEAVE;

    for (uint32_t nth = 0; nth < move->registers; nth++) {
        uint32_t *values = row(warp, op->args[nth]);
        for (uint32_t thread = 0; thread < WARP_SIZE; thread++) {
            const uint32_t *cell = cell_of(warp, move, start, thread, nth);
            values[thread] = move->packs ? (cell[0] & UINT16_MAX) | cell[1] << HALF_BITS : cell[0];
        }
    }

    trace_move(warp, op, start, op->args);
    note_move(warp, op, start, QUEUE_TENSOR_LOADS);
    return op + 1;
}

// The args are the address and then the values.
static const struct op *store_registers(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct register_move *move = &op->tensor_core_form->move;
    struct tensor_place start;
    if (!find_start((struct issuer){warp, op, first_lane(lanes)}, lanes, op->args[0], &start))
        return LEAVE;

    for (uint32_t nth = 0; nth < move->registers; nth++) {
        const uint32_t *values = row(warp, op->args[1 + nth]);
        for (uint32_t thread = 0; thread < WARP_SIZE; thread++) {
            uint32_t *cell = cell_of(warp, move, start, thread, nth);
            cell[0] = values[thread];
            if (move->packs) {
                cell[0] &= UINT16_MAX;
                cell[1] = values[thread] >> HALF_BITS;
            }
        }
    }

    trace_move(warp, op, start, op->args + 1);
    note_move(warp, op, start, QUEUE_TENSOR_STORES);
    return op + 1;
}

static struct register_move take_move(struct decoder *decoder, bool loads)
{
    int shape = take_any(decoder, "32x32b|16x32bx2|16x64b|16x128b|16x256b");
    int doublings = take_any(decoder, "x1|x2|x4|x8|x16|x32|x64|x128");
    bool packs = take(decoder, loads ? "pack::16b" : "unpack::16b");
    take(decoder, "b32");

    if (shape < 0 || doublings < 0 || shapes[shape].registers << doublings > MOST_MOVED_REGISTERS) {
        refuse(decoder, "its shape is not modelled");
        return (struct register_move){0};
    }
    return (struct register_move){
        .shape = (enum move_shape)shape,
        .registers = shapes[shape].registers << doublings,
        .columns = shapes[shape].columns << doublings << packs,
        .packs = packs,
    };
}

static uint32_t take_second_start(struct decoder *decoder, unsigned index)
{
    const struct ptx_operand *operand = operand_at(decoder, index);
    if (!is_constant_below(operand, TENSOR_COLUMNS))
        refuse(decoder, "the offset of its second half must be a constant below %d", TENSOR_COLUMNS);
    return (uint32_t)operand->value;
}

// The operands of a load are the registers, the address and perhaps an offset. A store has the registers last.
void decode_tensor_move(struct decoder *decoder, bool loads)
{
    meet_whole_warp(decoder);
    struct tensor_core_form form = {.blocks = 1, .move = take_move(decoder, loads)};
    bool has_halves = form.move.shape == SHAPE_16X32_TWICE;
    if (has_halves)
        form.move.second_start = take_second_start(decoder, loads ? 2 : 1);

    if (loads) {
        add_results(decoder, operand_at(decoder, 0), form.move.registers, PTX_B32);
        add_tensor_address(decoder, operand_at(decoder, 1));
    } else {
        add_tensor_address(decoder, operand_at(decoder, 0));
        add_sources(decoder, operand_at(decoder, has_halves ? 2 : 1), form.move.registers, PTX_B32);
    }
    emit_tensor_core_op(decoder, OP_TENSOR_MEMORY, form, loads ? load_registers : store_registers);
}

// Copies from shared memory

enum { COPY_ADDRESS, COPY_DESCRIPTOR };

static uint32_t row_for_lane(const struct tile_copy *copy, uint32_t lane)
{
    if (copy->spread == SPREAD_01_23)
        return lane / (2 * WARP_SIZE) * WARP_SIZE + lane % WARP_SIZE;
    return lane % copy->rows;
}

static void trace_tile_copy(struct issuer issuer, const struct block *block, const struct shared_tile *tile,
                            uint32_t column)
{
    const struct tracer *tracer = tracer_for(issuer.warp, issuer.op);
    struct shared_matrix matrix;
    if (!tracer || !open_shared_tile(issuer, block, tile, &matrix))
        return;

    for (uint32_t lane = 0; lane < TENSOR_LANES; lane++) {
        uint32_t line = row_for_lane(&issuer.op->tensor_core_form->copy, lane);
        for (uint32_t byte = 0; byte < tile->line_bytes; byte += CHUNK_BYTES) {
            const uint32_t *cell = &block->tensor_memory->cells[lane][column + byte / sizeof(uint32_t)];
            struct data_place from = data_in_memory(issuer.lane, shared_tile_chunk(tile, &matrix, line, byte));
            tracer->move(issuer.warp, issuer.op, data_in_cell(block, cell), from, CHUNK_BYTES, false);
        }
    }
}

// Each block of the group copies from its own shared memory. Gives false if the warp has stopped.
static bool copy_tile_for_thread(struct issuer issuer)
{
    const struct tensor_core_form *form = issuer.op->tensor_core_form;
    uint32_t address = (uint32_t)lane_get(issuer.warp, issuer.op->arg[COPY_ADDRESS], issuer.lane);
    struct tensor_place start = tensor_place_of(address);
    if (start.lane)
        return misused(issuer, "fills all lanes of tensor memory, but its address has lane %u", start.lane);

    uint32_t columns = form->copy.chunks * CELLS_PER_CHUNK;
    struct shared_tile tile = {
        .name = "its source",
        .descriptor = lane_get(issuer.warp, issuer.op->arg[COPY_DESCRIPTOR], issuer.lane),
        .lines = form->copy.rows,
        .line_bytes = form->copy.chunks * CHUNK_BYTES,
    };
    struct async_operation operation = {
        .kind = ASYNC_TENSOR_MEMORY_COPY,
        .lanes = lane_bit(issuer.lane),
        .writes = tensor_extent(address, TENSOR_LANES, columns),
        .queue = QUEUE_TENSOR_CORE,
    };

    struct block *group[MOST_GROUP_BLOCKS];
    uint8_t rows[MOST_GROUP_BLOCKS][TENSOR_LANES * MOST_COPIED_CHUNKS * CHUNK_BYTES];
    if (!find_block_group(issuer, group))
        return false;
    for (uint32_t i = 0; i < form->blocks; i++)
        if (!need_columns(issuer, group[i], "its destination", start.column, columns) ||
            !observe_columns(issuer, group[i], EVERY_TENSOR_BAND, start.column, columns, ACCESS_WRITE) ||
            !read_shared_tile(issuer, group[i], &tile, rows[i], &operation.reads[0]))
            return false;

    for (uint32_t i = 0; i < form->blocks; i++)
        for (uint32_t lane = 0; lane < TENSOR_LANES; lane++)
            memcpy(&group[i]->tensor_memory->cells[lane][start.column],
                   &rows[i][(size_t)row_for_lane(&form->copy, lane) * tile.line_bytes], tile.line_bytes);

    for (uint32_t i = 0; i < form->blocks; i++)
        trace_tile_copy(issuer, group[i], &tile, start.column);
    in_flight_issue(issuer.warp, issuer.op, &operation);
    return true;
}

static const struct op *copy_tile(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        if (!copy_tile_for_thread((struct issuer){warp, op, lane}))
            return LEAVE;
    return op + 1;
}

void decode_tensor_tile_copy(struct decoder *decoder)
{
    static const struct tile_copy copies[] = {{128, 2}, {128, 1}, {64, 1}, {32, 1}};
    int shape = take_any(decoder, "128x256b|128x128b|64x128b|32x128b");
    if (shape < 0)
        refuse(decoder, "its shape is not modelled");

    struct tensor_core_form form = {.blocks = take_block_group(decoder), .copy = copies[MAX(shape, 0)]};
    form.copy.spread = (enum copy_spread)(take_any(decoder, "warpx2::02_13|warpx2::01_23|warpx4") + 1);

    static const uint32_t rows_of_spread[] = {
        [SPREAD_NONE] = 128, [SPREAD_02_13] = 64, [SPREAD_01_23] = 64, [SPREAD_TO_ALL] = 32};
    if (form.copy.rows != rows_of_spread[form.copy.spread])
        refuse(decoder, "its multicast does not fit its shape");

    add_tensor_address(decoder, operand_at(decoder, COPY_ADDRESS));
    add_source(decoder, operand_at(decoder, COPY_DESCRIPTOR), PTX_B64);
    emit_tensor_core_op(decoder, OP_TENSOR_MEMORY, form, copy_tile);
}
