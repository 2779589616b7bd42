// Registers whose values are unknown, and how such values move between registers, frames and lanes. A warp is followed
// op by op only while it has some.
#include "check/watch.h"

static uint64_t key_of(uint32_t frame_offset, slot_t slot)
{
    return (uint64_t)frame_offset + (slot & ~15U);
}

struct taint *taint_find(const struct warp *warp, uint32_t frame_offset, slot_t slot, uint32_t lanes)
{
    const struct number_map *taints = &warp->checks->taints;
    struct taint *taint =
        taints->count && (slot & 3) == BASE_FRAME ? number_map_get(taints, key_of(frame_offset, slot)) : NULL;
    return taint && taint->lanes & lanes ? taint : NULL;
}

void taint_clear(struct warp *warp, uint32_t frame_offset, slot_t slot, uint32_t lanes)
{
    struct taint *taint = taint_find(warp, frame_offset, slot, lanes);
    if (taint && !(taint->lanes &= ~lanes))
        free(number_map_remove(&warp->checks->taints, key_of(frame_offset, slot)));
}

void taint_set(struct warp *warp, uint32_t frame_offset, slot_t slot, unsigned lane, struct lane_taint value)
{
    value.bits = low_bits(value.bits, MAX(slot_width(slot) * 32U, 1));
    if (!value.bits) {
        taint_clear(warp, frame_offset, slot, 1U << lane);
        return;
    }
    struct taint *taint = taint_find(warp, frame_offset, slot, EVERY_LANE);
    if (!taint) {
        taint = reallocate(NULL, sizeof *taint);
        taint->lanes = 0;
        number_map_put(&warp->checks->taints, key_of(frame_offset, slot), taint);
        warp_observe_each_op(warp, true);
    }
    taint->lanes |= 1U << lane;
    taint->of[lane] = value;
}

void taints_clear(struct warp_checks *watch)
{
    for (size_t i = 0; i < watch->taints.capacity; i++)
        free(watch->taints.entries[i].value);
    number_map_release(&watch->taints);
    free(watch->load);
    watch->load = NULL;
}

void taints_clone(struct warp_checks *to, const struct warp_checks *from)
{
    to->taints = (struct number_map){0};
    for (size_t i = 0; i < from->taints.capacity; i++)
        if (from->taints.entries[i].value)
            number_map_put(&to->taints, from->taints.entries[i].key,
                           memcpy(NEW(struct taint), from->taints.entries[i].value, sizeof(struct taint)));
    to->load = from->load ? memcpy(NEW(struct tainted_load), from->load, sizeof *from->load) : NULL;
}

// A byte with any known bit counts as written, which is how a bit-field comes to have a value.
void taint_to_states(const struct taint *taint, unsigned lane, uint8_t *states, uint32_t size)
{
    const struct lane_taint *own = taint && taint->lanes >> lane & 1 ? &taint->of[lane] : NULL;
    uint64_t bits = own && own->symptom < SYMPTOM_ABSENT_LANE ? own->bits : 0;
    for (uint32_t i = 0; i < size; i++, bits >>= 8)
        states[i] = (uint8_t)bits != 0xff ? BYTE_WRITTEN : own->first_use ? BYTE_POISONED : BYTE_UNWRITTEN;
}

struct lane_taint taint_of_states(const uint8_t *states, uint32_t size, uint64_t address, site_id site)
{
    struct lane_taint taint = {0, address, site, 0, SYMPTOM_UNWRITTEN_MEMORY, (uint8_t)size};
    for (uint32_t i = 0; i < size; i++) {
        taint.bits |= states[i] == BYTE_WRITTEN ? 0 : UINT64_C(0xff) << i * 8;
        taint.first_use = states[i] == BYTE_POISONED ? site : taint.first_use;
    }
    return taint;
}

void taints_finish_load(struct warp *warp, const struct op *next, uint32_t lanes)
{
    AUTO_FREE struct tainted_load *load = warp->checks->load;
    warp->checks->load = NULL;
    if (!load || (load->op == next && load->lanes & lanes)) // It was stopped, and starts again.
        return;
    size_t element = load->op->variant;
    EACH_LANE(lane, load->lanes)
        for (uint32_t i = 0; i < load->op->result_count; i++)
            taint_set(warp, load->frame_offset, load->op->args[i], lane,
                      taint_of_states(load->states[lane] + i * element, (uint32_t)element,
                                      load->addresses[lane] + i * element, load->site));
}

void taints_leave(struct warp *warp, const struct warp_frame *frame)
{
    struct number_map *taints = &warp->checks->taints;
    for (size_t i = 0; i < taints->capacity && taints->count;) {
        const struct number_entry *entry = &taints->entries[i];
        if (entry->value && entry->key - frame->offset < frame->capacity)
            free(number_map_remove(taints, entry->key)); // Another may take its place.
        else
            i++;
    }
}

// Only the user's own variables are watched. Other code leaves registers unwritten on purpose.
void taints_enter(struct warp *warp, uint32_t lanes)
{
    const struct code *code = warp->frame->code;
    if (!code->zeroed_count || !code->notes->as_written || !looks_for(warp, FINDING_UNINITIALIZED) ||
        rigour_at(warp, warp->frame, code->ops + code->op_count - 1) != RIGOUR_AS_WRITTEN)
        return;
    for (uint32_t i = 0; i < code->zeroed_count; i++)
        EACH_LANE(lane, lanes)
            taint_set(warp, warp->frame->offset, code->zeroed[i], lane,
                      (struct lane_taint){.bits = UINT64_MAX, .symptom = SYMPTOM_UNASSIGNED_VARIABLE});
}

static void transfer_register(struct warp *warp, struct located_place to, const struct taint *taint, uint32_t lanes)
{
    taint_clear(warp, to.frame->offset, to.slot, lanes);
    EACH_LANE(lane, taint ? taint->lanes & lanes : 0)
        taint_set(warp, to.frame->offset, to.slot, lane, taint->of[lane]);
}

void taints_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes)
{
    uint32_t size = MIN(to.place.size, from.place.size);
    if (to.place.in_memory && from.place.in_memory) {
        shadow_copy_local(warp, to.frame->local_base + to.place.at, from.frame->local_base + from.place.at, size,
                          lanes);
        return;
    }
    const struct taint *taint = from.place.in_memory ? NULL : taint_find(warp, from.frame->offset, from.slot, lanes);
    if (!to.place.in_memory) {
        transfer_register(warp, to, taint, lanes & (warp->running ? warp->running->lanes : EVERY_LANE));
        return;
    }
    uint32_t offset = to.frame->local_base + to.place.at;
    struct access access = {LOCAL_WINDOW + LOCAL_FLOOR, NULL, NULL, &offset, UNIFORM, lanes, MIN(size, 8)};
    shadow_define(warp, &access);
    EACH_LANE(lane, taint ? taint->lanes & lanes : 0) {
        uint8_t states[8];
        taint_to_states(taint, lane, states, access.size);
        shadow_set(warp, &access, lane, states);
    }
}

void taints_meet(struct warp *warp, const struct meeting *meeting)
{
    const struct op *op = meeting->op;
    uint32_t offset = meeting->frame->offset;
    if (!warp->checks->taints.count && !meeting->absent)
        return;
    const struct taint *source =
        meeting->sources ? taint_find(warp, offset, op->arg[op->result_count], meeting->lanes) : NULL;
    struct taint before;
    before.lanes = 0;
    if (source)
        before = *source;
    for (uint32_t i = 0; i < op->result_count; i++)
        taint_clear(warp, offset, op->arg[i], meeting->lanes);
    EACH_LANE(lane, source ? meeting->lanes : 0)
        if (before.lanes >> meeting->sources[lane] & 1)
            taint_set(warp, offset, op->arg[0], lane, before.of[meeting->sources[lane]]);
    if (!meeting->absent || !looks_for(warp, FINDING_BARRIER))
        return;
    site_id site = site_at(warp, meeting->frame, op);
    EACH_LANE(lane, meeting->absent) {
        uint64_t lanes = meeting->sources ? lane * WARP_SIZE + meeting->sources[lane] + 1 : 0;
        taint_set(warp, offset, op->arg[0], lane,
                  (struct lane_taint){UINT64_MAX, lanes, site, site, SYMPTOM_ABSENT_LANE});
    }
}
