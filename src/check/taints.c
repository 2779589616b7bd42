// Keeps a warp's taints, and carries them through loads, calls and shuffles.
#include "check/taints.h"

#include "check/state.h"

enum { LARGEST_REGISTER = 8 }; // In bytes.

static uint64_t key_of(uint32_t frame_offset, slot_t slot)
{
    return (uint64_t)frame_offset + slot_offset(slot);
}

static struct number_map *tainted_registers(const struct warp *warp)
{
    return &warp->checks->taints.registers;
}

struct taint *taint_find(const struct warp *warp, uint32_t frame_offset, slot_t slot, uint32_t lanes)
{
    if (!tainted_registers(warp)->count || slot_base(slot) != BASE_FRAME)
        return NULL;

    struct taint *taint = number_map_get(tainted_registers(warp), key_of(frame_offset, slot));
    return taint && taint->lanes & lanes ? taint : NULL;
}

void taint_clear(struct warp *warp, uint32_t frame_offset, slot_t slot, uint32_t lanes)
{
    struct taint *taint = taint_find(warp, frame_offset, slot, lanes);
    if (!taint)
        return;

    taint->lanes &= ~lanes;
    if (!taint->lanes)
        free(number_map_remove(tainted_registers(warp), key_of(frame_offset, slot)));
}

void taint_set(struct warp *warp, uint32_t frame_offset, slot_t slot, unsigned lane, struct lane_taint taint)
{
    taint.bits = low_bits(taint.bits, register_bits(slot));
    if (!taint.bits) {
        taint_clear(warp, frame_offset, slot, lane_bit(lane));
        return;
    }

    struct taint *whole = taint_find(warp, frame_offset, slot, EVERY_LANE);
    if (!whole) {
        whole = reallocate(NULL, sizeof *whole); // It is large, and need not be zeroed.
        whole->lanes = 0;
        number_map_put(tainted_registers(warp), key_of(frame_offset, slot), whole);
        warp_observe_each_op(warp, true);
    }

    whole->lanes |= lane_bit(lane);
    whole->of[lane] = taint;
}

void taints_release(struct warp_taints *taints)
{
    for (size_t i = 0; i < taints->registers.capacity; i++)
        free(taints->registers.entries[i].value);
    number_map_release(&taints->registers);
    VEC_FREE(taints->deferred.list);
}

void taints_unshare(struct warp_taints *taints)
{
    const struct warp_taints original = *taints;
    taints->registers = (struct number_map){0};
    VEC_UNSHARE(taints->deferred.list);

    for (size_t i = 0; i < original.registers.capacity; i++) {
        const struct number_entry *entry = &original.registers.entries[i];
        if (entry->value)
            number_map_put(&taints->registers, entry->key,
                           memcpy(NEW(struct taint), entry->value, sizeof(struct taint)));
    }
}

// Deferred taints

void taints_defer(struct warp *warp, const struct op *op, slot_t slot, unsigned lane, struct lane_taint taint)
{
    struct deferred_taints *deferred = &warp->checks->taints.deferred;
    if (!deferred->list.count) {
        deferred->op = op;
        deferred->frame_offset = warp->frame->offset;
        deferred->lanes = 0;
        warp_observe_each_op(warp, true);
    }

    deferred->lanes |= lane_bit(lane);
    VEC_PUSH(deferred->list, {slot, lane, taint});
}

void taints_catch_up(struct warp *warp, const struct op *next, uint32_t lanes)
{
    struct deferred_taints *deferred = &warp->checks->taints.deferred;
    bool was_stopped_and_starts_again = deferred->op == next && deferred->lanes & lanes;
    if (was_stopped_and_starts_again)
        deferred->list.count = 0;

    // The op has cleared its results' old taints, so one that is there now is that of another part of the register.
    VEC_EACH(part, deferred->list) {
        struct taint *whole = taint_find(warp, deferred->frame_offset, part->slot, lane_bit(part->lane));
        if (whole)
            whole->of[part->lane].bits |= part->taint.bits;
        else
            taint_set(warp, deferred->frame_offset, part->slot, part->lane, part->taint);
    }
    deferred->list.count = 0;
}

// Calls

// Only the user's own variables start out tainted. Other code leaves registers unwritten on purpose.
void taints_enter(struct warp *warp, uint32_t lanes)
{
    const struct code *code = warp->frame->code;
    if (!code->zeroed_count || !code->check_info->as_written || !looks_for(warp, FINDING_UNINITIALIZED))
        return;
    if (strictness_at(warp, warp->frame, &code->ops[code->op_count - 1]) != CODE_AS_WRITTEN)
        return;

    const struct lane_taint unassigned = {.bits = UINT64_MAX, .symptom = SYMPTOM_UNASSIGNED_VARIABLE};
    for (uint32_t i = 0; i < code->zeroed_count; i++)
        EACH_LANE(lane, lanes)
            taint_set(warp, warp->frame->offset, code->zeroed[i], lane, unassigned);
}

void taints_leave(struct warp *warp, const struct warp_frame *frame)
{
    struct number_map *registers = tainted_registers(warp);

    for (size_t i = 0; i < registers->capacity && registers->count;) {
        const struct number_entry *entry = &registers->entries[i];
        if (entry->value && entry->key - frame->offset < frame->capacity)
            free(number_map_remove(registers, entry->key)); // Another entry may move to this index.
        else
            i++;
    }
}

static void transfer_to_register(struct warp *warp, struct located_place to, const struct taint *taint, uint32_t lanes)
{
    if (warp->running)
        lanes &= warp->running->lanes;

    taint_clear(warp, to.frame->offset, to.slot, lanes);
    if (!taint)
        return;
    EACH_LANE(lane, taint->lanes & lanes)
        taint_set(warp, to.frame->offset, to.slot, lane, taint->of[lane]);
}

static uint32_t stack_offset(struct located_place at)
{
    return at.frame->local_base + at.place.at;
}

static void transfer_to_stack(struct warp *warp, uint32_t offset, uint32_t size, const struct taint *taint,
                              uint32_t lanes)
{
    struct access access = {.start = STACK_START, .offsets = &offset, .shape = UNIFORM, .lanes = lanes, .size = size};
    shadow_define(warp, &access);
    if (!taint)
        return;

    EACH_LANE(lane, taint->lanes & lanes) {
        uint8_t states[LARGEST_REGISTER];
        origins_store(warp, (struct stored_value){&access, lane, .size = size}, &taint->of[lane], states);
        shadow_set(warp, &access, lane, states);
    }
}

void taints_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes)
{
    uint32_t size = MIN(to.place.size, from.place.size);
    if (to.place.in_memory && from.place.in_memory) {
        origins_copy_local(warp, stack_offset(to), stack_offset(from), size, lanes);
        shadow_copy_local(warp, stack_offset(to), stack_offset(from), size, lanes);
        return;
    }

    const struct taint *taint = from.place.in_memory ? NULL : taint_find(warp, from.frame->offset, from.slot, lanes);
    if (to.place.in_memory)
        transfer_to_stack(warp, stack_offset(to), MIN(size, LARGEST_REGISTER), taint, lanes);
    else
        transfer_to_register(warp, to, taint, lanes);
}

// Warp-wide instructions

static bool is_one_shuffle(const struct meeting *meeting)
{
    return meeting->sources && meeting->lanes == meeting->team;
}

static void clear_results(struct warp *warp, const struct meeting *meeting)
{
    for (uint32_t i = 0; i < meeting->op->result_count; i++)
        taint_clear(warp, meeting->frame->offset, meeting->op->arg[i], meeting->lanes);
}

// A shuffle's result has the taint of the lane that it read. Other results have none.
static void shuffle_taints(struct warp *warp, const struct meeting *meeting)
{
    const struct op *op = meeting->op;
    uint32_t offset = meeting->frame->offset;
    const struct taint *source =
        is_one_shuffle(meeting) ? taint_find(warp, offset, op->arg[op->result_count], meeting->lanes) : NULL;
    if (!source) {
        clear_results(warp, meeting);
        return;
    }

    const struct taint before = *source; // The result may be the same register.
    clear_results(warp, meeting);
    EACH_LANE(lane, meeting->lanes)
        if (has_lane(before.lanes, meeting->sources[lane]))
            taint_set(warp, offset, op->arg[0], lane, before.of[meeting->sources[lane]]);
}

static void taint_reads_of_absent_lanes(struct warp *warp, const struct meeting *meeting)
{
    site_id site = site_at(warp, meeting->frame, meeting->op);

    EACH_LANE(lane, meeting->absent) {
        struct lane_taint taint = {
            .bits = UINT64_MAX,
            .shuffle_lanes = is_one_shuffle(meeting) ? lane * WARP_SIZE + meeting->sources[lane] + 1 : 0,
            .origin = site,
            .first_use = site,
            .symptom = SYMPTOM_ABSENT_LANE,
        };
        taint_set(warp, meeting->frame->offset, meeting->op->arg[0], lane, taint);
    }
}

void taints_meet(struct warp *warp, const struct meeting *meeting)
{
    if (tainted_registers(warp)->count)
        shuffle_taints(warp, meeting);
    if (meeting->absent && looks_for(warp, FINDING_BARRIER))
        taint_reads_of_absent_lanes(warp, meeting);
}
