// Moves tiles between shared memory and registers, and rearranges them on the way.
#include "engine/ops/tiles.h"

#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/addresses.h"
#include "engine/ops/fragment.h"
#include "engine/tracing.h"

enum { TILE_LINES = 8, LINE_BYTES = 16, TILE_BYTES = TILE_LINES * LINE_BYTES, MOST_TILES = 4 };
enum { LANE_BYTES = TILE_BYTES / WARP_SIZE, PAIR_BYTES = 2 * TILE_BYTES };

// Transposes eight lines of eight 16-bit values.
static void transpose_halves(uint8_t *tile)
{
    uint16_t before[TILE_LINES][TILE_LINES], after[TILE_LINES][TILE_LINES];
    memcpy(before, tile, sizeof before);
    for (unsigned i = 0; i < TILE_LINES; i++)
        for (unsigned j = 0; j < TILE_LINES; j++)
            after[i][j] = before[j][i];
    memcpy(tile, after, sizeof after);
}

// Transposes 16 lines of 16 bytes, which are two tiles.
static void transpose_bytes(uint8_t *tiles)
{
    uint8_t before[LINE_BYTES][LINE_BYTES];
    memcpy(before, tiles, sizeof before);
    for (unsigned i = 0; i < LINE_BYTES; i++)
        for (unsigned j = 0; j < LINE_BYTES; j++)
            tiles[i * LINE_BYTES + j] = before[j][i];
}

// Transposes 16 rows of eight bytes into a tile. A lane starts with two bytes of one row, and two from eight rows on.
static void transpose_byte_pairs(uint8_t *tile)
{
    uint8_t before[WARP_SIZE][2][2];
    memcpy(before, tile, sizeof before);
    for (unsigned line = 0; line < TILE_LINES; line++)
        for (unsigned place = 0; place < LINE_BYTES; place++)
            tile[line * LINE_BYTES + place] = before[place % 8 * 4 + line / 2][place / 8][line % 2];
}

// A line's 16 narrow elements are packed at its start. This gives each the low bits of a byte.
static void spread_elements(uint8_t *line, unsigned bits)
{
    uint8_t packed[LINE_BYTES];
    memcpy(packed, line, sizeof packed);
    for (unsigned i = 0; i < LINE_BYTES; i++) {
        uint16_t two_bytes;
        memcpy(&two_bytes, packed + i * bits / 8, sizeof two_bytes);
        line[i] = (uint8_t)low_bits(two_bytes >> i * bits % 8, bits);
    }
}

// The args are the tiles and then the addresses. Each of the first lanes gives the address of one line of one tile.
static bool find_lines(struct warp *warp, const struct op *op, uint32_t lanes, struct lane_bytes *lines)
{
    if (lacks_lanes(warp, op, lanes))
        return false;

    unsigned tile_count = op->arg_count - 1U;
    uint32_t giving = (uint32_t)low_bits(EVERY_LANE, tile_count * TILE_LINES);
    return access_lanes(warp, op, giving, row(warp, op->arg[tile_count]), LINE_BYTES, op->memory_mode, lines);
}

// The tiles are those of all the op's registers, one after another.
static void transpose_tiles(const struct op *op, uint8_t *tiles, size_t count)
{
    for (size_t i = 0; op->transposes && i < count; i++) {
        uint8_t *tile = tiles + i * TILE_BYTES;
        if (op->type == PTX_B16)
            transpose_halves(tile);
        else if (op->kind == OP_STORE_MATRIX)
            transpose_byte_pairs(tile);
        else if (i % 2 == 0)
            transpose_bytes(tile);
    }
}

// The bits that an element has in memory, where the op's `source_type` says that it is packed.
static unsigned packed_bits(const struct op *op)
{
    return op->source_type == PTX_E2M1 ? 4 : 6;
}

static struct data_place place_in_registers(const slot_t *registers, size_t byte)
{
    return data_in_register(registers[byte / TILE_BYTES], byte % TILE_BYTES / LANE_BYTES, byte % LANE_BYTES);
}

static struct data_place place_in_lines(const struct warp *warp, const struct op *op, size_t byte)
{
    unsigned line = (unsigned)(byte / LINE_BYTES);
    size_t in_line = byte % LINE_BYTES;
    if (op->source_type != op->type)
        in_line = in_line * packed_bits(op) / 8;
    return data_in_memory(line, lane_get(warp, op->args[op->arg_count - 1], line) + in_line);
}

// Transposing the numbers of the bytes tells where each comes from. None leaves its pair of tiles.
static void trace_tiles(struct warp *warp, const struct op *op)
{
    const struct tracer *tracer = tracer_for(warp, op);
    if (!tracer)
        return;

    size_t count = op->arg_count - 1U;
    uint8_t numbers[MOST_TILES * TILE_BYTES];
    for (size_t i = 0; i < sizeof numbers; i++)
        numbers[i] = (uint8_t)i;
    transpose_tiles(op, numbers, count);

    uint32_t size = ptx_type_bits(op->type) / 8;
    for (size_t to = 0; to < count * TILE_BYTES; to += size) {
        size_t from = to - to % PAIR_BYTES + numbers[to];
        if (op->kind == OP_LOAD_MATRIX)
            tracer->move(warp, op, place_in_registers(op->args, to), place_in_lines(warp, op, from), size, false);
        else if (op->kind == OP_STORE_MATRIX)
            tracer->move(warp, op, place_in_lines(warp, op, to), place_in_registers(op->args, from), size, false);
        else
            tracer->move(warp, op, place_in_registers(op->args, to), place_in_registers(op->args + 1, from), size,
                         false);
    }
}

// The op's `type` is that of the elements in registers, and its `source_type` that of those in memory.
static const struct op *load_tiles(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct lane_bytes lines;
    if (!find_lines(warp, op, lanes, &lines))
        return LEAVE;

    uint8_t tiles[MOST_TILES * TILE_BYTES];
    for (size_t line = 0; line < (size_t)op->result_count * TILE_LINES; line++) {
        memcpy(tiles + line * LINE_BYTES, lines.at[line], LINE_BYTES);
        if (op->source_type != op->type)
            spread_elements(tiles + line * LINE_BYTES, packed_bits(op));
    }

    trace_tiles(warp, op);
    transpose_tiles(op, tiles, op->result_count);
    for (size_t i = 0; i < op->result_count; i++)
        memcpy(row(warp, op->arg[i]), tiles + i * TILE_BYTES, TILE_BYTES);
    return op + 1;
}

static const struct op *store_tiles(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct lane_bytes lines;
    if (!find_lines(warp, op, lanes, &lines))
        return LEAVE;

    for (size_t i = 0; i < op->arg_count - 1U; i++) {
        uint8_t tile[TILE_BYTES];
        memcpy(tile, row(warp, op->arg[i]), sizeof tile);
        transpose_tiles(op, tile, 1);

        for (size_t line = 0; line < TILE_LINES; line++)
            memcpy(lines.at[i * TILE_LINES + line], tile + line * LINE_BYTES, LINE_BYTES);
    }

    trace_tiles(warp, op);
    return op + 1;
}

static const struct op *transpose_tile(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;

    trace_tiles(warp, op);
    void *result = row(warp, op->arg[0]);
    memmove(result, row(warp, op->arg[1]), TILE_BYTES);
    transpose_halves(result);
    return op + 1;
}

// Gives how many tiles the instruction moves.
static unsigned take_tiles(struct decoder *decoder)
{
    static const enum ptx_type in_memory[] = {PTX_B16, PTX_B8, PTX_E3M2, PTX_E2M1};
    take_all(decoder, "sync|aligned|m8n8|m8n16|m16n8|b8x16");
    decoder->op.transposes = take(decoder, "trans");
    decoder->op.source_type = in_memory[take_or_first(decoder, "b16|b8|b6x16_p32|b4x16_p64")];
    decoder->op.type = decoder->op.source_type == PTX_B16 ? PTX_B16 : PTX_B8;

    unsigned matrices = 1U << take_or_first(decoder, "x1|x2|x4");
    return take(decoder, "m16n16") ? 2 * matrices : matrices;
}

void decode_tile_access(struct decoder *decoder, int stores)
{
    unsigned count = take_tiles(decoder);
    enum ptx_space space;
    take_space(decoder, &space);

    if (stores) {
        decoder->op.memory_mode = MEMORY_SHARED | MEMORY_WRITE;
        add_sources(decoder, operand_at(decoder, 1), count, PTX_B32);
        add_generic_address(decoder, operand_at(decoder, 0), space);
        emit(decoder, OP_STORE_MATRIX, store_tiles);
    } else {
        decoder->op.memory_mode = MEMORY_SHARED | MEMORY_READ;
        add_results(decoder, operand_at(decoder, 0), count, PTX_B32);
        add_generic_address(decoder, operand_at(decoder, 1), space);
        emit(decoder, OP_LOAD_MATRIX, load_tiles);
    }
}

void decode_tile_move(struct decoder *decoder, int unused)
{
    take_tiles(decoder);
    add_result(decoder, operand_at(decoder, 0), PTX_B32);
    add_source(decoder, operand_at(decoder, 1), PTX_B32);
    emit(decoder, OP_COMPUTE_MATRIX, transpose_tile);
}
