// Local arrays share a frame, so an access is checked against the variable that its pointer came from.
#include "check/watch.h"

static uint64_t base_of(const struct warp *warp, const struct warp_frame *frame, const struct op *op, unsigned lane)
{
    const struct op_note *note = note_of(frame, op);
    if (note->flags & NOTE_BASE_FIXED)
        return LOCAL_WINDOW + note->base + frame->local_base;
    if (!(note->flags & NOTE_BASE_SLOT))
        return 0;
    uint64_t window = ((uint64_t)op->immediate + (UINT64_C(1) << 31)) >> 32 << 32;
    return row_get(frame_row(warp, frame, note->base), slot_width(note->base), lane) + window;
}

// The frame whose part of the stack holds the address, or null.
static const struct warp_frame *frame_holding(const struct warp *warp, const struct warp_frame *frame, uint64_t address)
{
    uint64_t offset = address - LOCAL_WINDOW - LOCAL_FLOOR;
    while (offset < frame->local_base)
        frame = &warp->frames.items[frame->parent];
    return offset < frame->local_top ? frame : NULL;
}

static uint64_t object_start(const struct warp_frame *frame, const struct stack_object *object)
{
    return LOCAL_WINDOW + LOCAL_FLOOR + frame->local_base + object->start;
}

// A pointer just past one variable may be at the start of the next, and stand for either.
static bool leaves_its_variable(const struct warp *warp, uint64_t base, uint64_t address, uint32_t size)
{
    bool has_variable = false;
    for (int before = 0; before < 2; before++) {
        const struct warp_frame *frame = frame_holding(warp, warp->frame, base - (uint64_t)before);
        for (size_t i = 0; frame && i < frame->code->notes->stack_count; i++) {
            const struct stack_object *object = &frame->code->notes->stack[i];
            uint64_t start = object_start(frame, object);
            if (base - start <= object->size && size <= object->size && address - start <= object->size - size)
                return false;
            has_variable |= base - start < object->size;
        }
    }
    return has_variable;
}

void stack_access(struct warp *warp, const struct op *op, const struct access *access)
{
    uint64_t last_base = 0, last_address = 0;
    bool leaves = false;
    EACH_LANE(lane, access->lanes) {
        uint64_t base = base_of(warp, warp->frame, op, lane), address = access->start + access_offset(access, lane);
        if (base != last_base || address != last_address)
            leaves = leaves_its_variable(warp, base, address, access->size);
        last_base = base;
        last_address = address;
        if (leaves)
            suspect(warp, 1U << lane,
                    (struct suspicion){.symptom = SYMPTOM_STACK_OVERRUN,
                                       .site = site_at(warp, warp->frame, op),
                                       .address = address,
                                       .size = access->size,
                                       .access = access->mode & MEMORY_WRITE ? ACCESS_WRITE : ACCESS_READ});
    }
}

static const struct group *watched_group(struct thread thread)
{
    for (uint32_t i = 0; i < thread.warp->group_count && thread.warp->checks; i++)
        if (thread.warp->groups[i].lanes >> thread.lane & 1)
            return &thread.warp->groups[i];
    return NULL;
}

uint64_t check_access_base(struct thread thread)
{
    const struct group *group = watched_group(thread);
    return group ? base_of(thread.warp, &thread.warp->frames.items[group->frame], group->pc, thread.lane) : 0;
}

bool check_stack_object(struct thread thread, uint64_t address, struct stack_object *result)
{
    const struct group *group = watched_group(thread);
    const struct warp_frame *frame =
        group ? frame_holding(thread.warp, &thread.warp->frames.items[group->frame], address) : NULL;
    for (size_t i = 0; frame && i < frame->code->notes->stack_count; i++) {
        const struct stack_object *object = &frame->code->notes->stack[i];
        *result = (struct stack_object){object->name, object_start(frame, object), object->size};
        if (address - result->start < result->size)
            return true;
    }
    return false;
}
