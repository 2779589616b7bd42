// What the files that run Blackwell's tcgen05 instructions share. tcgen05.c has the instructions that allocate and
// synchronise, tcgen05_moves.c those that move data, and tcgen05_product.c the products.
//
// An instruction works on the tensor memory of a *group* of blocks: its own block, or with .cta_group::2 a *pair*,
// whose ranks differ in their lowest bit. Each checks all that can stop the warp before it changes anything.
#pragma once

#include "engine/access_info.h"
#include "engine/in_flight.h"
#include "engine/lowering/decoder.h"
#include "engine/tensor_memory.h"
#include "engine/tracing.h"

enum { MOST_GROUP_BLOCKS = 2 };

// In the order that their decoders list them.
enum move_shape { SHAPE_32X32, SHAPE_16X32_TWICE, SHAPE_16X64, SHAPE_16X128, SHAPE_16X256 };
enum copy_spread { SPREAD_NONE, SPREAD_02_13, SPREAD_01_23, SPREAD_TO_ALL };
enum product_kind { KIND_F16, KIND_TF32, KIND_I8, KIND_F8F6F4, KIND_MXF8F6F4, KIND_MXF4, KIND_MXF4NVF4 };

// Of tcgen05.ld and tcgen05.st.
struct register_move {
    enum move_shape shape;
    uint32_t registers;
    uint32_t columns;      // How many it spans. With SHAPE_16X32_TWICE, that is for each half of the warp.
    uint32_t second_start; // How many columns later the second half of the warp starts.
    bool packs;            // A register holds the low halves of two cells.
};

// Of tcgen05.cp.
struct tile_copy {
    uint32_t rows, chunks;   // A row has one or two chunks of 16 bytes.
    enum copy_spread spread; // Which warps' lanes get the same rows.
};

// Of tcgen05.mma.
struct mma_form {
    enum product_kind kind;
    bool is_sparse, keeps_weights; // .sp and .ws
    bool has_a_in_tensor_memory;
    uint32_t scales;  // How many scale factors a row of A or a column of B has. It is zero without .block_scale.
    uint32_t d_shift; // D is divided by 2 to this power before the product is added.
};

struct tensor_core_form {
    uint32_t blocks; // In the group.
    union {
        struct register_move move;
        struct tile_copy copy;
        struct mma_form product;
    };
};

// Decoding

uint32_t take_block_group(struct decoder *decoder); // Gives how many blocks it has.
// Adds a tensor memory address, with or without brackets, as a 32-bit source.
void add_tensor_address(struct decoder *decoder, const struct ptx_operand *operand);
// Takes .sync.aligned, and emits an op that waits for the warp's other lanes. It must come before any operand.
void meet_whole_warp(struct decoder *decoder);
void emit_tensor_core_op(struct decoder *decoder, enum op_kind kind, struct tensor_core_form form, handler_fn *body);

void decode_tensor_move(struct decoder *decoder, bool loads);
void decode_tensor_tile_copy(struct decoder *decoder);
void decode_tensor_product(struct decoder *decoder);

// Running

// If these lanes are the last of a block that still has columns allocated, stops them and gives true. The block must
// have used tensor memory.
bool leaks_tensor_memory(struct warp *warp, const struct op *op, uint32_t lanes);

// One thread's issue of an instruction.
struct issuer {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
};

// These stop the warp, and give false. The first is for a mistake of the program's, and the second for what is not
// modelled. The text follows the instruction's name.
PRINTF_LIKE(2, 3) bool misused(struct issuer issuer, const char *format, ...);
PRINTF_LIKE(2, 3) bool not_modelled(struct issuer issuer, const char *format, ...);

// The rest give false if the warp has stopped.

// Finds the group's blocks, in the order of their ranks. A lone block is given twice.
bool find_block_group(struct issuer issuer, struct block *group[MOST_GROUP_BLOCKS]);
// Checks that all 32 lanes are here, and that they give a source the same value.
bool read_for_whole_warp(struct issuer issuer, uint32_t lanes, slot_t source, uint32_t *value);
// `what` says what the columns are for, as in "D".
bool need_columns(struct issuer issuer, const struct block *block, const char *what, uint32_t column, uint32_t count);

// Tells the checkers of an access to the columns of some bands of a block's tensor memory.
bool observe_columns(struct issuer issuer, const struct block *block, uint32_t bands, uint32_t column, uint32_t count,
                     enum access_kind kind);

// The cell is one of the block's own.
static inline struct data_place data_in_cell(const struct block *block, const uint32_t *cell)
{
    uint64_t offset = (uint64_t)((const uint8_t *)cell - (const uint8_t *)block->tensor_memory->cells);
    return (struct data_place){DATA_IN_TENSOR_MEMORY, .rank = block->rank, .offset = offset};
}

static inline struct async_extent tensor_extent(uint32_t address, uint32_t lanes, uint32_t columns)
{
    return (struct async_extent){EXTENT_TENSOR_MEMORY, lanes * columns * (uint32_t)sizeof(uint32_t), address};
}
