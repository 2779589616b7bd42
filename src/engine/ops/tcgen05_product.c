// tcgen05.mma: D = A * B + D, which one thread issues for its block or for a pair.
//
// Each lane of tensor memory is worked out by itself, as a GPU's data path does it. So a lane takes its row of A, its
// sparsity metadata and its scale factors from its own warp's lanes, and programs keep copies of these where needed.
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/tcgen05_job.h"
#include "engine/ops/tcgen05_trace.h"
#include "engine/warp_run.h"

enum { A_COLUMNS = TILE_LINE_BYTES / sizeof(uint32_t), HALF_WARP = WARP_SIZE / 2, MOST_D_SHIFT = 15 };

// CuTe leaves a scale factor ID in the top two bits of the address, which the GPU ignores.
enum { SCALE_ADDRESS_BITS = 30 };

// Finding the operands

// The scale factors of 32 rows or columns take one column.
static uint32_t scale_columns(uint32_t lines)
{
    return (lines + WARP_SIZE - 1) / WARP_SIZE;
}

// A sparse A keeps two of every four *units*, which are bytes unless its elements are wider.
static bool has_wide_units(const struct product_plan *plan)
{
    return plan->a.element_bits > 8;
}

// The bands of lanes that the product works in. With half the lanes, it has the same half of each warp's.
static uint32_t bands_of(const struct product_job *job)
{
    enum { FIRST_HALVES = 0x55 };
    if (job->plan.uses_half_the_lanes)
        return job->d.lane == HALF_WARP ? FIRST_HALVES << 1 : FIRST_HALVES;
    return (uint32_t)low_bits(EVERY_TENSOR_BAND, job->plan.rows * job->plan.parts / TENSOR_BAND_LANES);
}

// Checks that an operand starts at the lane that it must, and that each block has allocated its columns.
static bool check_operand(const struct product_job *job, const char *name, struct tensor_place place, uint32_t columns,
                          enum access_kind kind)
{
    bool may_start_late = job->plan.uses_half_the_lanes && job->d.lane == HALF_WARP;
    uint32_t start = may_start_late ? HALF_WARP : 0;
    if (place.lane != start)
        return misused(job->issuer, "has %s at lane %u of tensor memory, but it must start at lane %u", name,
                       place.lane, start);

    for (uint32_t i = 0; i < job->blocks; i++)
        if (!need_columns(job->issuer, job->group[i], name, place.column, columns) ||
            !observe_columns(job->issuer, job->group[i], bands_of(job), place.column, columns, kind))
            return false;
    return true;
}

static bool find_tensor_operands(struct product_job *job)
{
    const struct product_plan *plan = &job->plan;
    job->d = tensor_place_of((uint32_t)job_argument(job, ARG_D));
    job->a = tensor_place_of((uint32_t)job_argument(job, ARG_A));
    job->metadata = tensor_place_of((uint32_t)job_argument(job, ARG_METADATA));
    job->metadata.column += plan->selector;
    job->a_scales = tensor_place_of((uint32_t)low_bits(job_argument(job, ARG_A_SCALES), SCALE_ADDRESS_BITS));
    job->b_scales = tensor_place_of((uint32_t)low_bits(job_argument(job, ARG_B_SCALES), SCALE_ADDRESS_BITS));

    if (!check_operand(job, "D", job->d, part_columns(plan), ACCESS_WRITE))
        return false;
    if (job->form->has_a_in_tensor_memory && !check_operand(job, "A", job->a, A_COLUMNS, ACCESS_READ))
        return false;
    if (job->form->is_sparse &&
        !check_operand(job, "the metadata", job->metadata, has_wide_units(plan) ? 1 : 2, ACCESS_READ))
        return false;
    if (!job->form->scales)
        return true;
    return check_operand(job, "A's scale factors", job->a_scales, scale_columns(plan->rows), ACCESS_READ) &&
           check_operand(job, "B's scale factors", job->b_scales, scale_columns(part_columns(plan)), ACCESS_READ);
}

// Gives null if the warp has stopped.
static uint8_t *read_factor(struct product_job *job, unsigned arg, struct arena *arena)
{
    struct shared_tile tile = tile_of(job, arg);
    size_t tile_bytes = (size_t)tile.lines * tile.line_bytes;
    uint8_t *bytes = ARENA_ARRAY(arena, uint8_t, job->blocks * tile_bytes);
    for (size_t i = 0; i < job->blocks; i++)
        if (!read_shared_tile(job->issuer, job->group[i], &tile, bytes + i * tile_bytes,
                              &job->operation.reads[arg - ARG_A]))
            return NULL;
    return bytes;
}

static bool read_shared_operands(struct product_job *job, struct arena *arena)
{
    const struct product_plan *plan = &job->plan;
    if (job->form->has_a_in_tensor_memory) {
        job->operation.reads[0] = tensor_extent(tensor_address_of(job->a), plan->rows * plan->parts, A_COLUMNS);
    } else {
        job->a_rows = read_factor(job, ARG_A, arena);
        if (!job->a_rows)
            return false;
    }

    const uint8_t *b = read_factor(job, ARG_B, arena);
    if (!b)
        return false;
    job->b = prepare_b(job->form, plan, b, arena);
    return true;
}

// Computing

// Two bits for each unit that a lane's row keeps, which say which of its four it is. With wide units, two rows that are
// eight apart share two lanes: one has the first half of both rows' bits, and the other has the second.
static uint64_t metadata_of(const struct product_job *job, const struct tensor_memory *memory, uint32_t lane)
{
    enum { PARTNER = 8, HALF_BITS = 16 };
    uint32_t column = job->metadata.column;
    if (!has_wide_units(&job->plan))
        return memory->cells[lane][column] | (uint64_t)memory->cells[lane][column + 1] << 32;

    unsigned shift = lane & PARTNER ? HALF_BITS : 0;
    uint64_t first = low_bits(memory->cells[lane & ~(uint32_t)PARTNER][column] >> shift, HALF_BITS);
    uint64_t second = low_bits(memory->cells[lane | PARTNER][column] >> shift, HALF_BITS);
    return first | second << HALF_BITS;
}

// Puts one lane's operands in a row of the strip. `line` is the lane's row among those of its block.
static void load_lane(const struct product_job *job, uint32_t member, uint32_t lane, uint32_t line, struct strip *strip)
{
    const struct tensor_memory *memory = job->group[member]->tensor_memory;
    uint32_t row = lane % TILE_ROWS;
    if (job->a_rows)
        memcpy(strip->a[row], job->a_rows + ((size_t)member * job->plan.rows + line) * TILE_LINE_BYTES,
               TILE_LINE_BYTES);
    else
        memcpy(strip->a[row], &memory->cells[lane][job->a.column], TILE_LINE_BYTES);

    if (job->form->is_sparse) {
        uint64_t metadata = metadata_of(job, memory, lane);
        for (uint32_t unit = 0; unit < TILE_LINE_BYTES; unit++)
            strip->places[unit][row] = unit / 2 * 4 + (metadata >> unit * 2 & 3);
    }
    if (job->form->scales)
        strip->a_scales[row] = *scales_of(memory, job->a_scales, lane, line);

    uint32_t used_bits = job->plan.d_type == PTX_F16 ? UINT16_MAX : UINT32_MAX;
    for (uint32_t n = 0; n < part_columns(&job->plan); n++)
        strip->sums[n][row] = job->adds_d ? memory->cells[lane][job->d.column + n] & used_bits : 0;
}

// The strip starts at the nth of the lanes that D takes in one block of the group.
static void compute_strip(const struct product_job *job, uint32_t member, uint32_t nth, struct strip *strip)
{
    const struct product_plan *plan = &job->plan;
    struct tensor_memory *memory = job->group[member]->tensor_memory;
    uint32_t columns = part_columns(plan);
    uint32_t start = plan->uses_half_the_lanes ? job->d.lane + nth / HALF_WARP * WARP_SIZE : nth;

    strip->first_column = nth / plan->rows * columns;
    for (uint32_t row = 0; row < TILE_ROWS; row++)
        load_lane(job, member, start + row, nth % plan->rows + row, strip);
    for (uint32_t n = 0; job->form->scales && n < columns; n++) {
        const uint32_t *cell = scales_of(memory, job->b_scales, start, n);
        strip->b_scales[n] = *cell;
        if (job->tracer)
            trace_scales(job, true, strip->first_column + n, data_in_cell(job->group[member], cell));
    }

    multiply_strip(job->form, plan, job->b, strip);

    uint32_t disabled = (uint32_t)job_argument(job, ARG_MASKS + member * MASKS_PER_BLOCK + start / WARP_SIZE);
    EACH_LANE(row, (uint16_t) ~(disabled >> start % WARP_SIZE)) {
        if (job->tracer)
            trace_lane(job, member, start + row, nth % plan->rows + row, strip);
        for (uint32_t n = 0; n < columns; n++)
            memory->cells[start + row][job->d.column + n] = strip->sums[n][row];
    }
}

static void compute(struct product_job *job, struct arena *arena)
{
    job->tracer = tracer_for(job->issuer.warp, job->issuer.op);
    if (job->tracer)
        trace_shared_factors(job);

    struct strip *strip = ARENA_NEW(arena, struct strip);
    for (uint32_t member = 0; member < job->blocks; member++)
        for (uint32_t nth = 0; nth < job->plan.rows * job->plan.parts; nth += TILE_ROWS)
            compute_strip(job, member, nth, strip);
}

// Gives false if the warp has stopped.
static bool prepare(struct issuer issuer, struct arena *arena, struct product_job *job)
{
    const struct tensor_core_form *form = issuer.op->tensor_core_form;
    *job = (struct product_job){
        .issuer = issuer,
        .form = &form->product,
        .blocks = form->blocks,
        .operation = {.kind = ASYNC_PRODUCT, .lanes = lane_bit(issuer.lane), .queue = QUEUE_TENSOR_CORE},
    };
    job->adds_d = job_argument(job, ARG_ADDS_D);

    if (!find_block_group(issuer, job->group) ||
        !plan_product(issuer, (uint32_t)job_argument(job, ARG_DESCRIPTOR), &job->plan) || !find_tensor_operands(job))
        return false;

    job->operation.writes = tensor_extent(tensor_address_of(job->d), job->plan.rows, job->plan.columns);
    return read_shared_operands(job, arena);
}

// Every thread that is here issues a product of its own. None starts until nothing can stop the warp any more.
static const struct op *run_tensor_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    AUTO_ARENA struct arena arena = {0};
    struct product_job *jobs = ARENA_ARRAY(&arena, struct product_job, last_lane(lanes) + 1);
    EACH_LANE(lane, lanes)
        if (!prepare((struct issuer){warp, op, lane}, &arena, &jobs[lane]))
            return LEAVE;

    EACH_LANE(lane, lanes) {
        compute(&jobs[lane], &arena);
        in_flight_issue(warp, op, &jobs[lane].operation);
    }
    return op + 1;
}

// Decoding

static uint32_t take_scale_count(struct decoder *decoder, enum product_kind kind)
{
    enum { ONE, TWO, FOUR, BLOCK_16, BLOCK_32, UNSAID = -1 };
    if (kind < KIND_MXF8F6F4)
        return 0;
    if (!take(decoder, "block_scale"))
        refuse(decoder, "its .kind needs .block_scale");

    int size = take_any(decoder, "scale_vec::1X|scale_vec::2X|scale_vec::4X|block16|block32");
    if (kind == KIND_MXF4NVF4 && (size == FOUR || size == BLOCK_16))
        return MOST_SCALES;

    uint32_t count = kind == KIND_MXF8F6F4 ? 1 : 2;
    if (size != UNSAID && size != BLOCK_32 && size != (count == 1 ? ONE : TWO))
        refuse(decoder, "its size of scale vector does not go with its .kind");
    return count;
}

#define COLLECTOR(buffer) \
    "collector::" buffer "::fill|collector::" buffer "::use|collector::" buffer "::lastuse|collector::" buffer \
    "::discard"

static struct mma_form take_mma_form(struct decoder *decoder)
{
    int kind = take_any(decoder, "kind::f16|kind::tf32|kind::i8|kind::f8f6f4|kind::mxf8f6f4|kind::mxf4|kind::mxf4nvf4");
    if (kind < 0)
        refuse(decoder, "its .kind is not modelled");

    struct mma_form form = {.kind = (enum product_kind)MAX(kind, 0)};
    form.is_sparse = take(decoder, "sp");
    form.keeps_weights = take(decoder, "ws");
    form.has_a_in_tensor_memory = operand_at(decoder, ARG_A)->kind == PTX_OPERAND_ADDRESS;
    form.scales = take_scale_count(decoder, form.kind);

    // A collector is a cache, which the GPU is free to ignore.
    if (form.keeps_weights)
        take(decoder, COLLECTOR("b0") "|" COLLECTOR("b1") "|" COLLECTOR("b2") "|" COLLECTOR("b3"));
    else
        take(decoder, COLLECTOR("a"));
    return form;
}

// Adds the next operand if the form has it, and otherwise zero.
static void add_optional_address(struct decoder *decoder, bool exists, unsigned *next)
{
    if (!exists) {
        add_constant(decoder, 0);
        return;
    }
    add_tensor_address(decoder, operand_at(decoder, *next));
    ++*next;
}

static void add_masks(struct decoder *decoder, uint32_t blocks, unsigned *next)
{
    if (operand_at(decoder, *next)->kind == PTX_OPERAND_VECTOR) {
        add_sources(decoder, operand_at(decoder, *next), blocks * MASKS_PER_BLOCK, PTX_B32);
        ++*next;
    }
    add_zeros_up_to(decoder, ARG_ADDS_D);
}

static uint32_t take_d_shift(struct decoder *decoder, const struct mma_form *form, unsigned index)
{
    if (index >= decoder->instruction->operand_count)
        return 0;

    const struct ptx_operand *operand = operand_at(decoder, index);
    if (form->keeps_weights)
        refuse(decoder, "a mask of zero columns is not modelled");
    else if (!is_constant_below(operand, MOST_D_SHIFT + 1) || form->kind > KIND_TF32)
        refuse(decoder, "only .kind::f16 and .kind::tf32 can scale D, by a constant up to %d", MOST_D_SHIFT);
    return (uint32_t)operand->value;
}

void decode_tensor_product(struct decoder *decoder)
{
    struct tensor_core_form form = {.blocks = take_block_group(decoder), .product = take_mma_form(decoder)};
    if (form.product.keeps_weights && (form.blocks != 1 || form.product.scales))
        refuse(decoder, ".ws goes with neither .cta_group::2 nor .block_scale");

    add_tensor_address(decoder, operand_at(decoder, ARG_D));
    if (form.product.has_a_in_tensor_memory)
        add_tensor_address(decoder, operand_at(decoder, ARG_A));
    else
        add_source(decoder, operand_at(decoder, ARG_A), PTX_B64);
    add_source(decoder, operand_at(decoder, ARG_B), PTX_B64);

    unsigned next = ARG_METADATA;
    add_optional_address(decoder, form.product.is_sparse, &next);
    add_source(decoder, operand_at(decoder, next), PTX_B32);
    next++;
    add_optional_address(decoder, form.product.scales, &next);
    add_optional_address(decoder, form.product.scales, &next);
    add_masks(decoder, form.blocks, &next);

    add_source(decoder, operand_at(decoder, next), PTX_PRED);
    form.product.d_shift = take_d_shift(decoder, &form.product, next + 1);
    emit_tensor_core_op(decoder, OP_ASYNC_PRODUCT, form, run_tensor_product);
}
