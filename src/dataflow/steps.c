// Runs each op of the recorded cluster, and notes what it wrote.
#include "dataflow/recorder.h"
#include "engine/access.h"
#include "engine/ops/atomic.h"
#include "engine/tensor_memory.h"

enum { SELECTION_ARGS = 4, MOST_ATOMIC_OPERANDS = 8 };

// What has to be read before an op runs, since its results may replace its sources.
struct before_step {
    uint64_t addresses[WARP_SIZE];
    uint64_t operands[MOST_ATOMIC_OPERANDS][WARP_SIZE]; // Of an atomic.
    uint32_t members[WARP_SIZE];                        // Of a warp-wide instruction.
};

static void read_row(const void *values, enum width width, uint64_t result[WARP_SIZE])
{
    if (width == WIDTH_64) {
        memcpy(result, values, WARP_SIZE * sizeof *result);
    } else if (width == WIDTH_32) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            result[lane] = ((const uint32_t *)values)[lane];
    } else {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            result[lane] = has_lane(*(const uint32_t *)values, lane);
    }
}

static const struct packed_row *pack_row(struct recorder *recorder, const void *values, enum width width,
                                         uint32_t lanes)
{
    uint64_t unpacked[WARP_SIZE];
    read_row(values, width, unpacked);
    return segment_pack(recorder->segment, unpacked, lanes);
}

// Adding writes

struct write recorder_write(struct recorder *recorder, const struct warp *warp, const struct warp_frame *frame,
                            const struct op *op, uint32_t lanes)
{
    return (struct write){
        .op = op,
        .chain = recorder_chain(recorder, warp, frame),
        .time = recorder->step.time,
        .lanes = lanes,
        .frame_offset = frame->offset,
        .warp = (uint16_t)(warp - warp->block->cluster->warps),
    };
}

void recorder_add_register(struct recorder *recorder, const struct warp *warp, struct write write, slot_t slot)
{
    uint64_t address = register_address((struct operand_row){write.frame_offset, slot});
    write.values = pack_row(recorder, warp->registers + address, slot_width(slot), write.lanes);
    segment_list(recorder->segment, segment_add(recorder->segment, &write), FLOW_IN_REGISTER, address, 1, write.lanes);
}

// Lanes whose bytes are the same or follow one another are listed together.
void recorder_add_scattered(struct recorder *recorder, const struct write *write)
{
    const struct write *kept = segment_add(recorder->segment, write);
    uint32_t rank = write->warp / recorder->record->warps_per_block;
    uint64_t start = 0;
    uint64_t end = 0;
    uint32_t lanes = 0;

    EACH_LANE(lane, write->lanes) {
        uint64_t address = packed_value(write->addresses, lane) + (uint64_t)write->index * write->size;
        address = cell_address(address, rank);
        bool is_same = address == start && address + write->size == end;
        bool follows = address == end && space_of_address(address) != FLOW_IN_LOCAL;

        if (lanes && !is_same && !follows) {
            segment_list(recorder->segment, kept, space_of_address(start), start, end - start, lanes);
            lanes = 0;
        }
        if (!lanes)
            start = address;
        end = address + write->size;
        lanes |= lane_bit(lane);
    }
    segment_list(recorder->segment, kept, space_of_address(start), start, end - start, lanes);
}

static void add_span(struct recorder *recorder, struct write write, unsigned space, struct span_detail span)
{
    write.span = segment_copy(recorder->segment, &span, sizeof span);
    segment_list(recorder->segment, segment_add(recorder->segment, &write), space, span.start, span.size, write.lanes);
}

void recorder_add_forgotten(struct recorder *recorder, struct write write, enum flow_space space, uint64_t start,
                            uint32_t size)
{
    write.kind = WRITE_FORGOTTEN;
    if (size)
        add_span(recorder, write, space, (struct span_detail){start, size});
}

void recorder_note_span(struct recorder *recorder, struct pending_span span)
{
    struct pending_span *last = recorder->spans.count ? &VEC_LAST(recorder->spans) : NULL;
    if (last && last->lane == span.lane && last->space == span.space && last->start + last->size == span.start)
        last->size += span.size;
    else
        VEC_PUSH(recorder->spans, span);
}

// Before the op

static void find_addresses(const struct warp *warp, const struct op *op, uint64_t addresses[WARP_SIZE])
{
    if (op->kind != OP_LOAD_FRAME && op->kind != OP_STORE_FRAME) {
        access_addresses(warp, op->args[op->result_count], op->offset, addresses);
        return;
    }

    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        addresses[lane] = STACK_START + warp->frame->local_base + (uint64_t)op->offset;
}

bool is_selection(const struct code *code, const struct op *op)
{
    if (op->kind != OP_COMPUTE || op->arg_count != SELECTION_ARGS)
        return false;

    enum ptx_mnemonic mnemonic = code->function->source->body->instructions[op->instruction].parsed->mnemonic;
    return mnemonic == PTX_SELP || mnemonic == PTX_SLCT;
}

// The op is tried with one for its first source and zero for its second.
static uint32_t lanes_choosing_first(const struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint32_t choosing = 0;
    EACH_LANE(lane, lanes) {
        struct lane trial = {.a = 1, .c = lane_get(warp, op->arg[SELECTION_ARGS - 1], lane)};
        if (op->scalar(op, &trial))
            choosing |= lane_bit(lane);
    }
    return choosing;
}

static void look_before(struct recorder *recorder, const struct warp *warp, const struct op *op,
                        struct before_step *before)
{
    if (op_effects(op)->is_plain_access)
        find_addresses(warp, op, before->addresses);
    else if (is_selection(warp->frame->code, op))
        recorder->step.first_chosen = lanes_choosing_first(warp, op, recorder->step.lanes);

    if (op->kind == OP_ATOMIC) {
        const slot_t *operands = op->args + op->result_count + 1;
        for (unsigned i = 0; i + op->result_count + 1 < op->arg_count; i++)
            read_row(row(warp, operands[i]), slot_width(operands[i]), before->operands[i]);
    }

    if (op->kind == OP_WARP_COLLECTIVE) {
        memcpy(before->members, row(warp, op->args[op->arg_count - 1]), sizeof before->members);
        recorder->members = before->members;
    }
}

// After the op

static void add_branch(struct recorder *recorder, uint32_t lanes, uint32_t jumping)
{
    struct write write = recorder->step;
    write.kind = WRITE_BRANCH;
    write.lanes = lanes;
    write.values = pack_row(recorder, &jumping, WIDTH_PREDICATE, lanes);
    segment_list(recorder->segment, segment_add(recorder->segment, &write), BRANCH_SPACE, 0, 1, lanes);
}

static void add_results(struct recorder *recorder, const struct warp *warp)
{
    struct write write = recorder->step;
    for (; write.index < write.op->result_count; write.index++)
        recorder_add_register(recorder, warp, write, write.op->args[write.index]);
}

static void add_stores(struct recorder *recorder, const struct warp *warp)
{
    struct write write = recorder->step;
    const struct op *op = write.op;
    unsigned first = op->kind == OP_STORE ? 1 : 0;
    write.kind = WRITE_STORED;
    write.size = op->element_bytes;

    for (; first + write.index < op->arg_count; write.index++) {
        slot_t source = op->args[first + write.index];
        write.values = pack_row(recorder, row(warp, source), slot_width(source), write.lanes);
        recorder_add_scattered(recorder, &write);
    }
}

// What one lane's atomic left in one element. The old values are the op's results.
static uint64_t updated_value(const struct warp *warp, const struct op *op, const struct before_step *before,
                              unsigned element, unsigned lane)
{
    unsigned bits = ptx_type_bits(op->type);
    uint64_t old = lane_get(warp, op->args[element], lane);
    if (op->operation != ATOMIC_COMPARE_AND_SWAP) {
        bool is_global = space_of_address(before->addresses[lane]) == FLOW_IN_GLOBAL;
        return atomic_combine(op->operation, op->type, is_global, old, before->operands[element][lane], 0);
    }

    for (unsigned i = 0; i < op->result_count; i++)
        if (low_bits(lane_get(warp, op->args[i], lane) ^ before->operands[i][lane], bits))
            return old;
    return before->operands[op->result_count + element][lane];
}

static void add_updates(struct recorder *recorder, const struct warp *warp, const struct before_step *before)
{
    struct write write = recorder->step;
    const struct op *op = write.op;
    write.kind = WRITE_UPDATED;
    write.size = (uint8_t)(ptx_type_bits(op->type) / 8);

    for (; write.index < op->result_count; write.index++) {
        uint64_t updated[WARP_SIZE];
        EACH_LANE(lane, write.lanes)
            updated[lane] = updated_value(warp, op, before, write.index, lane);

        slot_t result = op->args[write.index];
        write.values = segment_pack(recorder->segment, updated, write.lanes);
        write.old_values = pack_row(recorder, row(warp, result), slot_width(result), write.lanes);
        recorder_add_scattered(recorder, &write);
    }
}

static const uint8_t *read_span(struct recorder *recorder, struct warp *warp, const struct pending_span *span)
{
    if (span->space == FLOW_IN_TENSOR_MEMORY) {
        const struct tensor_memory *memory = warp->block->cluster->blocks[span->start >> 32].tensor_memory;
        return segment_copy(recorder->segment, (const uint8_t *)memory->cells + (uint32_t)span->start, span->size);
    }

    uint8_t *bytes = segment_allocate(recorder->segment, span->size);
    bool has_read = access_copy(warp, NULL, span->lane, span->start, bytes, span->size, MEMORY_ANYWHERE | MEMORY_READ);
    return has_read ? bytes : NULL;
}

static void add_spans(struct recorder *recorder, struct warp *warp, const struct flow_layout *layout)
{
    struct write write = recorder->step;
    write.kind = WRITE_SPAN;

    VEC_EACH(span, recorder->spans) {
        struct span_detail detail = {span->start, span->size, read_span(recorder, warp, span), layout};
        write.lanes = lane_bit(span->lane);
        add_span(recorder, write, span->space, detail);
    }
}

// A function of the driver writes its result without an access.
static void note_builtin_result(struct recorder *recorder, const struct warp *warp, const struct op *op)
{
    const struct call_site *site = op->call_site;
    if (!site->result_count || !site->results->in_memory)
        return;

    uint64_t start = STACK_START + warp->frame->local_base + site->results->at;
    EACH_LANE(lane, recorder->step.lanes)
        recorder_note_span(recorder, (struct pending_span){start, site->results->size, FLOW_IN_LOCAL, lane});
}

static void add_writes(struct recorder *recorder, struct warp *warp, const struct before_step *before)
{
    const struct op *op = recorder->step.op;
    const struct flow_layout *layout = layout_finish(recorder);
    if (layout)
        recorder->step.layout = layout;
    else if (op_effects(op)->is_plain_access)
        recorder->step.addresses = segment_pack(recorder->segment, before->addresses, recorder->step.lanes);

    // The other ops that move lanes give their results when those return, meet or pass a barrier.
    if (!op_effects(op)->moves_lanes || op->kind == OP_BUILTIN_CALL)
        add_results(recorder, warp);

    if (op->kind == OP_STORE || op->kind == OP_STORE_FRAME)
        add_stores(recorder, warp);
    else if (op->kind == OP_ATOMIC)
        add_updates(recorder, warp, before);
    else if (op->kind == OP_BUILTIN_CALL)
        note_builtin_result(recorder, warp, op);

    add_spans(recorder, warp, layout);
    record_tallies(recorder);
}

const struct op *record_step(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct recorder *recorder = recorder_of(warp);
    uint32_t active = has_guard(op) ? warp_guarded_lanes(warp, op, lanes) : lanes;
    recorder->step.time = warp_time(warp);
    recorder_begin_step(recorder, recorder->step.time);

    recorder->step = recorder_write(recorder, warp, warp->frame, op, active);
    recorder->members = NULL;
    recorder->spans.count = 0;
    layout_begin(&recorder->draft);

    struct before_step before; // It is large, so only what is used is set.
    look_before(recorder, warp, op, &before);
    const struct op *next = op_untrapped(op)(warp, op, lanes);
    recorder->members = NULL;
    if (warp->runner->stopped)
        return next;

    if (op_effects(op)->jumps && has_guard(op))
        add_branch(recorder, lanes, active);
    else if (active)
        add_writes(recorder, warp, &before);

    if (!warp->block->cluster->live_warps) {
        recorder->has_finished = true;
        recorder->must_stop = true;
    }
    return next;
}
