// Notes the values that cross from one frame or thread to another without a store: arguments and results, and what
// warp-wide instructions and barriers give.
#include "dataflow/places.h"
#include "dataflow/recorder.h"

enum { BARRIER_VOTE_SOURCE = 2 };

// Calls

static const struct call_chain **chain_slot(struct recorder *recorder, const struct warp *warp,
                                            const struct warp_frame *frame)
{
    struct warp_chains *chains = &recorder->chains[warp - warp->block->cluster->warps];
    while (chains->of_frame.count < warp->frames.count)
        VEC_PUSH(chains->of_frame, NULL);
    return &chains->of_frame.items[frame - warp->frames.items];
}

// The frame's caller must have its chain. With too many chains the recording fails, so any one will do until it stops.
static void look_up_chain(struct recorder *recorder, const struct warp *warp, const struct warp_frame *frame)
{
    const struct call_chain *caller = NULL;
    if (frame->depth)
        caller = *chain_slot(recorder, warp, &warp->frames.items[frame->parent]);

    const struct call_chain *chain = record_chain(recorder->record, caller, frame);
    if (!chain) {
        recorder->has_too_many_chains = true;
        recorder->must_stop = true;
    }
    *chain_slot(recorder, warp, frame) = chain ? chain : caller;
}

// A recording that begins within calls finds their chains from the outermost on.
const struct call_chain *recorder_chain(struct recorder *recorder, const struct warp *warp,
                                        const struct warp_frame *frame)
{
    while (!*chain_slot(recorder, warp, frame)) {
        const struct warp_frame *outermost = frame;
        while (outermost->depth && !*chain_slot(recorder, warp, &warp->frames.items[outermost->parent]))
            outermost = &warp->frames.items[outermost->parent];
        look_up_chain(recorder, warp, outermost);
    }
    return *chain_slot(recorder, warp, frame);
}

// What an earlier call left in the same rows and on the same stack has nothing to do with this one.
void record_enter(struct warp *warp, uint32_t lanes)
{
    struct recorder *recorder = recorder_of(warp);
    const struct warp_frame *frame = warp->frame;
    look_up_chain(recorder, warp, frame);

    struct write write = recorder_write(recorder, warp, frame, frame->code->ops, lanes);
    recorder_add_forgotten(recorder, write, FLOW_IN_LOCAL, STACK_START + frame->local_base, frame->code->local_bytes);

    write.kind = WRITE_CLEARED;
    for (uint32_t i = 0; i < frame->code->zeroed_count; i++)
        recorder_add_register(recorder, warp, write, frame->code->zeroed[i]);
}

static struct passed_end passed_end_of(struct recorder *recorder, const struct warp *warp, struct located_place at,
                                       uint32_t offset)
{
    struct passed_end end = {recorder_chain(recorder, warp, at.frame), {at.frame->offset, at.slot}, offset};
    if (at.place.in_memory) {
        end.row.slot = NO_SLOT;
        end.address = STACK_START + at.frame->local_base + at.place.at + offset;
    }
    return end;
}

static uint64_t passed_value(const struct warp *warp, struct located_place from, unsigned lane, uint32_t offset,
                             unsigned size)
{
    if (!from.place.in_memory)
        return value_part(row_get(frame_row(warp, from.frame, from.slot), slot_width(from.slot), lane), offset, size);

    uint64_t value = 0;
    uint32_t start = from.frame->local_base + from.place.at + offset;
    for (uint32_t byte = 0; byte < size; byte++)
        value |= (uint64_t)*local_byte(warp, lane, start + byte) << byte * 8;
    return value;
}

static void add_passed_part(struct recorder *recorder, const struct warp *warp, struct located_place to,
                            struct located_place from, struct write write, uint32_t offset)
{
    uint64_t values[WARP_SIZE];
    EACH_LANE(lane, write.lanes)
        values[lane] = passed_value(warp, from, lane, offset, write.size);

    struct passed_detail detail = {passed_end_of(recorder, warp, to, offset),
                                   passed_end_of(recorder, warp, from, offset)};
    write.values = segment_pack(recorder->segment, values, write.lanes);
    write.passed = segment_copy(recorder->segment, &detail, sizeof detail);

    const struct write *kept = segment_add(recorder->segment, &write);
    if (to.place.in_memory)
        segment_list(recorder->segment, kept, FLOW_IN_LOCAL, detail.to.address, write.size, write.lanes);
    else
        segment_list(recorder->segment, kept, FLOW_IN_REGISTER, register_address(detail.to.row), 1, write.lanes);
}

void record_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes)
{
    struct recorder *recorder = recorder_of(warp);
    struct write write = recorder->step;
    write.kind = WRITE_PASSED;
    write.lanes = lanes & to.frame->lanes; // Arguments are copied as whole rows, also for lanes that make no call.

    uint32_t size = MIN(to.place.size, from.place.size);
    if (!to.place.in_memory && !from.place.in_memory)
        size = MIN(slot_bytes(to.slot), slot_bytes(from.slot));

    for (uint32_t offset = 0; offset < size; offset += WIDEST_FLOW_VALUE) {
        write.size = (uint8_t)MIN(size - offset, WIDEST_FLOW_VALUE);
        add_passed_part(recorder, warp, to, from, write, offset);
    }
}

// Warp-wide instructions

// A group that has had its results already is one op further on.
static struct operand_row first_source_of(const struct warp *warp, unsigned lane)
{
    const struct group *group = warp_find_group(warp, lane);
    const struct op *op = group->state == GROUP_AT_COLLECTIVE ? group->pc : group->pc - 1;
    return (struct operand_row){warp->frames.items[group->frame].offset, op->args[op->result_count]};
}

static const struct operand_row *list_first_sources(struct recorder *recorder, const struct warp *warp, uint32_t team)
{
    struct operand_row *sources = segment_allocate(recorder->segment, WARP_SIZE * sizeof *sources);
    EACH_LANE(lane, team)
        sources[lane] = first_source_of(warp, lane);
    return sources;
}

void record_meeting(struct warp *warp, const struct meeting *meeting)
{
    struct recorder *recorder = recorder_of(warp);
    const struct op *op = meeting->op;
    if (!op->result_count)
        return;

    // Lanes that did not wait have their masks in a register still, which the result may have replaced.
    const uint32_t *members = meeting->members;
    if (recorder->members && members == frame_row(warp, meeting->frame, op->args[op->arg_count - 1]))
        members = recorder->members;

    struct meeting_detail *detail = segment_allocate(recorder->segment, sizeof *detail);
    detail->absent = meeting->absent;
    EACH_LANE(lane, meeting->lanes)
        detail->peers[lane] = meeting->sources ? lane_bit(meeting->sources[lane]) : members[lane] & meeting->team;
    if (meeting->team != meeting->lanes)
        detail->elsewhere = list_first_sources(recorder, warp, meeting->team);

    struct write write = recorder_write(recorder, warp, meeting->frame, op, meeting->lanes);
    write.kind = WRITE_MEETING;
    write.meeting = detail;
    for (; write.index < op->result_count; write.index++)
        recorder_add_register(recorder, warp, write, op->args[write.index]);
}

// Barriers

void record_pass(struct cluster *cluster, struct block *block, unsigned barrier, bool whole)
{
    struct recorder *recorder = cluster->launch->control->context;
    if (!block)
        return;

    for (struct warp *warp = block->warps; warp < block->warps + cluster->launch->warps_per_block; warp++) {
        for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
            bool passes = group->state == GROUP_AT_BARRIER && group->barrier == barrier;
            if (passes && warp->barriers_reached >> barrier & 1 && group->pc->result_count)
                VEC_PUSH(recorder->tallies, {warp, group->pc, group->frame, group->lanes});
        }
    }
}

static struct write write_of_tally(struct recorder *recorder, const struct pending_tally *tally)
{
    struct write write =
        recorder_write(recorder, tally->warp, &tally->warp->frames.items[tally->frame], tally->op, tally->lanes);
    write.kind = WRITE_TALLY;
    return write;
}

void record_tallies(struct recorder *recorder)
{
    size_t count = recorder->tallies.count;
    if (!count)
        return;

    struct tally_detail *detail = segment_allocate(recorder->segment, sizeof *detail + count * sizeof(struct voters));
    detail->count = count;

    for (size_t i = 0; i < count; i++) {
        const struct pending_tally *tally = &recorder->tallies.items[i];
        const struct op *op = tally->op;
        struct write write = write_of_tally(recorder, tally);
        struct operand_row vote = {write.frame_offset, op->args[op->result_count + BARRIER_VOTE_SOURCE]};
        detail->voters[i] = (struct voters){vote, write.lanes, write.warp};

        write.tally = detail;
        recorder_add_register(recorder, tally->warp, write, op->args[0]);
    }
    recorder->tallies.count = 0;
}
