// Starts, copies and frees a warp, and grows its registers and stacks as calls need them.
#include "engine/warp_state.h"

enum { STACK_ALIGNMENT = 16 };

static uint8_t *grow_rows(uint8_t *old, size_t old_size, size_t size)
{
    uint8_t *grown = allocate_rows(size);
    if (old)
        memcpy(grown, old, old_size);
    free(old);
    return grown;
}

void warp_reserve(struct warp *warp, const struct warp_frame *frame)
{
    uint32_t registers = frame->offset + frame->capacity;
    if (registers > warp->register_capacity || !warp->registers) {
        uint32_t capacity = MAX(registers, warp->register_capacity + warp->register_capacity / 2);
        warp->registers = grow_rows(warp->registers, warp->register_capacity, capacity);
        warp->register_capacity = capacity;
    }

    uint32_t local = (uint32_t)align_up(frame->local_top, STACK_ALIGNMENT);
    if (local > warp->local_capacity) {
        uint32_t capacity = MAX(local, warp->local_capacity * 2);
        warp->local = grow_rows(warp->local, warp_local_bytes(warp), (size_t)capacity * WARP_SIZE);
        warp->local_capacity = capacity;
    }
    warp->local_used = MAX(warp->local_used, local);
}

// What a thread reads before writing it must not depend on which block used this memory last, so it is zeroed.
static void enter_kernel(struct warp *warp, const struct code *code, uint32_t lanes)
{
    if (warp->local_used)
        memset(warp->local, 0, warp_local_bytes(warp));
    warp->local_used = 0;

    warp->frames.count = 0;
    VEC_PUSH(warp->frames,
             {.code = code, .lanes = lanes, .capacity = code->register_bytes, .local_top = code->local_bytes});
    warp_reserve(warp, warp->frames.items);
    warp_enter_frame(warp, warp->frames.items);
    warp->base[BASE_CONSTANT] = constant_rows();
    warp->base[BASE_SPECIAL] = (uint8_t *)warp->specials;

    for (uint32_t i = 0; i < code->zeroed_count; i++)
        memset(row(warp, code->zeroed[i]), 0, width_bytes(slot_width(code->zeroed[i])));
}

void warp_start(struct warp *warp, const struct code *code, uint32_t lanes)
{
    enter_kernel(warp, code, lanes);
    warp->groups[0] = (struct group){.pc = code->ops, .lanes = lanes};
    warp->group_count = 1;
    warp->alive = lanes;
    warp->running = NULL;

    warp->impatience = 0;
    warp->yielded = false;
    warp->polled = false;
    warp->passes_turn = false;
    warp->frozen = false;
    warp->followed_closely = false;
    memset(warp->polled_addresses, 0, sizeof warp->polled_addresses);

    warp->barriers_reached = 0;
    warp->cluster_arrived = 0;
    warp->products = (struct warp_products){0};
    memset(warp->arrived, 0, sizeof warp->arrived);
    memset(warp->last_errors, 0, sizeof warp->last_errors);
}

void warp_copy(struct warp *to, const struct warp *from)
{
    struct block *block = to->block;
    *to = *from;
    to->block = block;

    to->registers = allocate_rows(from->register_capacity);
    memcpy(to->registers, from->registers, from->register_capacity);

    to->local = allocate_rows(warp_local_bytes(from));
    to->local_capacity = from->local_used;
    if (from->local_used)
        memcpy(to->local, from->local, warp_local_bytes(from));

    to->frames.items = NULL;
    VEC_RESERVE(to->frames, from->frames.count);
    memcpy(to->frames.items, from->frames.items, VEC_BYTES(from->frames));

    // These pointed into the original.
    to->base[BASE_SPECIAL] = (uint8_t *)to->specials;
    to->running = from->running ? to->groups + (from->running - from->groups) : NULL;
    warp_enter_frame(to, &to->frames.items[to->running ? to->running->frame : 0]);
}

void warp_release(struct warp *warp)
{
    free(warp->registers);
    free(warp->local);
    VEC_FREE(warp->frames);
}
