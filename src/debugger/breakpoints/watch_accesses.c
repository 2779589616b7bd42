// Records the accesses of one op to watched memory, and then judges them.
#include "debugger/breakpoints/watch_accesses.h"

#include "debugger/breakpoints/watch_hits.h"
#include "debugger/state.h"

bool watches_need_accesses(const struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->watches)
        if ((*breakpoint)->watch->in_memory)
            return true;
    return false;
}

// Before the op

// The lanes that may reach the watched bytes. `start` gets what their offsets count from, as the watch names addresses.
static uint32_t lanes_in_reach(const struct watch *watch, struct warp *warp, const struct access *access,
                               uint64_t *start)
{
    *start = access->start;
    if (access->region) {
        bool is_in_region = watch->address - access->region->start < access->region->size;
        return is_in_region ? access->lanes : 0;
    }

    // Every thread has the same local addresses, and every block the same shared ones.
    if (in_window(*start, LOCAL_WINDOW))
        return in_window(watch->address, LOCAL_WINDOW) ? access->lanes & watch_own_lane(watch, warp) : 0;
    if (in_window(*start, SHARED_WINDOW) && !dim3_equal(warp_shared_owner(warp, start), watch->block))
        return 0;
    return access->lanes;
}

// Saves the watched bytes from `low` to `high`. Adding `shift` to such an address gives the one that the thread uses.
static void record_lane(struct watch *watch, struct thread thread, uint64_t low, uint64_t high, uint64_t shift,
                        bool writes)
{
    thread_top_frame(thread, &watch->call);
    for (uint64_t at = low; at < high; at += LARGEST_ACCESS) {
        struct watched_access record = {.address = at + shift,
                                        .offset = at - watch->address,
                                        .size = (uint32_t)MIN(high - at, LARGEST_ACCESS),
                                        .lane = thread.lane,
                                        .writes = writes};
        thread_read_memory(thread, record.address, record.before, record.size);
        VEC_PUSH(watch->accesses, record);
    }
}

// Gives whether any lane touches the watched bytes.
static bool record_access(struct watch *watch, struct warp *warp, const struct access *access, uint64_t time)
{
    uint64_t start;
    bool touches = false;
    EACH_LANE(lane, lanes_in_reach(watch, warp, access, &start)) {
        uint64_t address = start + access_offset(access, lane);
        uint64_t low = MAX(address, watch->address);
        uint64_t high = MIN(address + access->size, watch->address + watch->type->size);
        if (low >= high)
            continue;

        // A warp that is running ahead must change nothing here. It is asked again when its turn comes.
        if (time == TIME_UNKNOWN)
            return true;

        if (watch->time != time)
            watch->accesses.count = 0;
        watch->time = time;
        record_lane(watch, (struct thread){warp, lane}, low, high, access->start - start, access->mode & MEMORY_WRITE);
        touches = true;
    }
    return touches;
}

static uint32_t watched_modes(enum breakpoint_kind kind)
{
    switch (kind) {
    case BREAK_ON_CHANGE:
        return MEMORY_WRITE;
    case BREAK_ON_READ:
        return MEMORY_READ;
    default:
        return MEMORY_READ | MEMORY_WRITE;
    }
}

bool watches_on_access(void *context, struct warp *warp, const struct access *access, uint64_t time)
{
    struct debugger *debugger = context;
    if (access->mode & MEMORY_PROBE)
        return false;

    bool touches = false;
    VEC_EACH(breakpoint, debugger->watches) {
        struct watch *watch = (*breakpoint)->watch;
        if (!watch->in_memory || !(access->mode & watched_modes((*breakpoint)->kind)))
            continue;
        if (record_access(watch, warp, access, time))
            touches = true;
    }
    return touches;
}

// After the op

// Of an array, only the element at `offset` is shown. Gives where that element begins in the watched bytes.
static uint64_t narrow_to_element(const struct breakpoint *breakpoint, uint64_t offset, const struct type **result,
                                  struct text *name)
{
    const struct type *type = breakpoint->watch->type;
    bool needs_brackets = type->kind == TYPE_ARRAY && strpbrk(breakpoint->text, "@*() ");
    text_format(name, needs_brackets ? "(%s)" : "%s", breakpoint->text);

    uint64_t start = 0;
    for (; type->kind == TYPE_ARRAY && type->target->size; type = type->target) {
        uint64_t index = (offset - start) / type->target->size;
        start += index * type->target->size;
        text_format(name, "[%lu]", index);
    }
    *result = type;
    return start;
}

// Undoes the op in a copy of the `size` watched bytes from `start` on.
static void restore_old_bytes(const struct watch *watch, uint64_t start, uint64_t size, uint8_t *bytes)
{
    VEC_EACH(access, watch->accesses) {
        for (uint64_t i = 0; i < access->size; i++) {
            uint64_t at = access->offset + i - start; // It wraps round for a byte that is before the start.
            if (at < size)
                bytes[at] = access->before[i];
        }
    }
}

static bool offer_element(struct debugger *debugger, struct breakpoint *breakpoint, struct thread thread,
                          const struct watched_access *access, uint64_t offset)
{
    AUTO_TEXT struct text name = {0};
    const struct type *type;
    uint64_t start = narrow_to_element(breakpoint, offset, &type, &name);

    AUTO_ARENA struct arena arena = {0};
    uint8_t *after = arena_allocate(&arena, type->size);
    thread_read_memory(thread, access->address - access->offset + start, after, type->size);
    uint8_t *before = arena_copy(&arena, after, type->size);
    restore_old_bytes(breakpoint->watch, start, type->size, before);

    struct watch_event event = {.thread = thread,
                                .name = name.bytes,
                                .before = expression_of_bytes(type, before, &arena),
                                .after = expression_of_bytes(type, after, &arena),
                                .is_read = !access->writes};
    return watch_offer_event(debugger, breakpoint, &event);
}

// Gives whether the access has made the op's hit, be that one that stops or one that is only counted.
static bool judge_access(struct debugger *debugger, struct breakpoint *breakpoint, struct warp *warp,
                         const struct watched_access *access)
{
    struct thread thread = {warp, access->lane};
    uint8_t now[LARGEST_ACCESS];
    thread_read_memory(thread, access->address, now, access->size);
    uint32_t unchanged = 0;
    while (unchanged < access->size && now[unchanged] == access->before[unchanged])
        unchanged++;

    bool has_changed = unchanged < access->size;
    if (!has_changed && breakpoint->kind == BREAK_ON_CHANGE && !breakpoint->watch->stops_at_any_write)
        return false;

    unsigned hits_before = breakpoint->hits;
    uint64_t offset = has_changed ? access->offset + unchanged : access->offset;
    bool stops = offer_element(debugger, breakpoint, thread, access, offset);
    return stops || breakpoint->hits != hits_before;
}

// Where several lanes write one place, the last lane's value is the one that stays.
static bool is_overwritten(const struct watch *watch, const struct watched_access *access)
{
    if (!access->writes)
        return false;

    const struct watched_access *end = watch->accesses.items + watch->accesses.count;
    for (const struct watched_access *later = access + 1; later < end; later++)
        if (later->lane != access->lane && later->offset == access->offset)
            return true;
    return false;
}

// One op makes at most one hit, however many lanes took part.
static void judge_op(struct debugger *debugger, struct breakpoint *breakpoint, struct warp *warp)
{
    const struct watch *watch = breakpoint->watch;

    // During a step, the lane in focus comes first.
    struct thread focus = focused_thread(debugger);
    if (is_stepping(debugger) && focus.warp == warp) {
        VEC_EACH(access, watch->accesses)
            if (access->lane == focus.lane && judge_access(debugger, breakpoint, warp, access))
                return;
    }

    // A condition may be asking about any lane, even one whose write was lost.
    VEC_EACH(access, watch->accesses) {
        if (!breakpoint->condition && is_overwritten(watch, access))
            continue;
        if (judge_access(debugger, breakpoint, warp, access))
            return;
    }
}

void watches_after_access(struct debugger *debugger, struct warp *warp)
{
    VEC_EACH(breakpoint, debugger->watches) {
        struct watch *watch = (*breakpoint)->watch;
        bool is_of_last_op = watch->time + 1 == launch_time(debugger->launch);
        if (watch->accesses.count && is_of_last_op)
            judge_op(debugger, *breakpoint, warp);
        watch->accesses.count = 0;
    }
}
