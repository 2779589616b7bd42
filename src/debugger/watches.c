// Finds the hits of watchpoints while a launch runs.
#include "debugger/watches.h"

#include <stdio.h>

bool watches_need_accesses(const struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->watches)
        if ((*breakpoint)->watch->in_memory)
            return true;
    return false;
}

bool watches_need_steps(const struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->watches)
        if ((*breakpoint)->watch->has_frame)
            return true;
    return false;
}

static uint32_t own_lane(const struct watch *watch, const struct warp *warp)
{
    if (!dim3_equal(warp_block(warp), watch->block))
        return 0;
    uint64_t number = dim3_index(launch_describe(warp_launch(warp))->block, watch->thread);
    return number / WARP_SIZE == warp_number(warp) ? 1U << number % WARP_SIZE : 0;
}

// The lanes that may reach the watched bytes. `start` becomes what their offsets count from, in the watch's terms.
static uint32_t lanes_in_reach(const struct watch *watch, struct warp *warp, const struct access *access,
                               uint64_t *start)
{
    *start = access->start;
    if (access->region)
        return watch->address - access->region->start < access->region->size ? access->lanes : 0;
    if (in_window(*start, LOCAL_WINDOW))
        return in_window(watch->address, LOCAL_WINDOW) ? access->lanes & own_lane(watch, warp) : 0;
    if (in_window(*start, SHARED_WINDOW) && !dim3_equal(warp_shared_owner(warp, start), watch->block))
        return 0;
    return access->lanes;
}

static bool note_touches(struct watch *watch, struct warp *warp, const struct access *access, uint64_t time)
{
    uint64_t start;
    bool touched = false;
    EACH_LANE(lane, lanes_in_reach(watch, warp, access, &start)) {
        uint64_t at = start + access_offset(access, lane), low = MAX(at, watch->address),
                 high = MIN(at + access->size, watch->address + watch->type->size);
        if (low >= high)
            continue;
        if (time == TIME_UNKNOWN)
            return true;
        touched = true;
        watch->touches.count = watch->time == time ? watch->touches.count : 0;
        watch->time = time;
        thread_top_frame((struct thread){warp, lane}, &watch->call);
        for (; low < high; low += LARGEST_ACCESS) {
            struct touch touch = {low - start + access->start, low - watch->address,
                                  (uint32_t)MIN(high - low, LARGEST_ACCESS), lane, access->mode & MEMORY_WRITE};
            thread_read_memory((struct thread){warp, lane}, touch.address, touch.before, touch.size);
            VEC_PUSH(watch->touches, touch);
        }
    }
    return touched;
}

bool watches_on_access(void *context, struct warp *warp, const struct access *access, uint64_t time)
{
    struct debugger *debugger = context;
    bool touched = false;
    VEC_EACH(breakpoint, debugger->watches) {
        enum breakpoint_kind kind = (*breakpoint)->kind;
        uint32_t wanted = kind == BREAK_ON_CHANGE ? MEMORY_WRITE
                          : kind == BREAK_ON_READ ? MEMORY_READ
                                                  : MEMORY_READ | MEMORY_WRITE;
        if ((*breakpoint)->watch->in_memory && access->mode & wanted && !(access->mode & MEMORY_PROBE))
            touched |= note_touches((*breakpoint)->watch, warp, access, time);
    }
    return touched;
}

// A change or a read of all or part of what is watched.
struct event {
    struct thread thread;
    const char *name;
    const struct expression *before, *after; // `before` is null if there was no value.
    bool is_read;
};

// The condition is tested in the innermost frame that has all its names.
static bool condition_holds(struct debugger *debugger, const struct event *event, struct hit *hit)
{
    AUTO_ARENA struct arena arena = {0};
    frame_list frames = {0};
    struct condition_result result = {.failed = 1};
    list_frames(debugger, event->thread, NULL, &frames);
    VEC_EACH(frame, frames) {
        const struct expression *compiled;
        struct environment environment = frame_environment(debugger, event->thread, frame);
        environment.new_value = event->after;
        environment.old_value = event->before ? event->before : event->after;
        struct error *error = condition_compile(hit->breakpoint->condition, &environment, &arena, &compiled);
        if (!error) {
            condition_test(compiled, event->thread.warp, frame->call.id, 1U << event->thread.lane, &result);
            break;
        }
        snprintf(result.message, sizeof result.message, "%s", error_to_arena(error, &arena));
    }
    VEC_FREE(frames);
    if (result.failed)
        snprintf(hit->problem, sizeof hit->problem, "%s", result.message);
    return result.failed || result.holds;
}

static void describe_value(const struct expression *value, struct thread thread, struct text *text)
{
    text->length = 0;
    if (value)
        error_free(expression_format(value, (struct subject){thread}, (struct format){0}, text));
    else
        text_add(text, "<not assigned yet>");
}

// An atomic is a call into CUDA's headers, and is shown at the user's line.
static struct source_position position_of(const struct debugger *debugger, struct call_frame call, struct thread thread)
{
    struct stack_frame own = call.function ? innermost_frame(debugger, call) : (struct stack_frame){0};
    if (!call.function || is_worth_entering(own.scope))
        return own.position;
    frame_list frames = {0};
    list_frames(debugger, thread, NULL, &frames);
    struct source_position position = frames.count ? frames.items[users_frame(&frames)].position : own.position;
    VEC_FREE(frames);
    return position;
}

static bool offer_event(struct debugger *debugger, struct breakpoint *breakpoint, const struct event *event)
{
    struct watch *watch = breakpoint->watch;
    struct hit hit = {breakpoint, .time = watch->time};
    if ((breakpoint->condition && !condition_holds(debugger, event, &hit)) ||
        !offer_hit(debugger, hit, event->thread.warp, 1U << event->thread.lane))
        return false;
    watch->name.length = watch->before.length = 0;
    text_add(&watch->name, event->name);
    if (!event->is_read)
        describe_value(event->before, event->thread, &watch->before);
    describe_value(event->after, event->thread, &watch->after);
    watch->position = position_of(debugger, watch->call, event->thread);
    return true;
}

// Of an array, only the element that was touched is shown. Gives where that begins in the watched bytes.
static uint64_t narrow(const struct breakpoint *breakpoint, uint64_t offset, const struct type **type,
                       struct text *name)
{
    uint64_t start = 0;
    *type = breakpoint->watch->type;
    bool is_plain = !strpbrk(breakpoint->text, "@*() ") || (*type)->kind != TYPE_ARRAY;
    text_format(name, is_plain ? "%s" : "(%s)", breakpoint->text);
    for (; (*type)->kind == TYPE_ARRAY && (*type)->target->size; *type = (*type)->target) {
        uint64_t index = (offset - start) / (*type)->target->size;
        start += index * (*type)->target->size;
        text_format(name, "[%lu]", index);
    }
    return start;
}

static bool offer_touch(struct debugger *debugger, struct breakpoint *breakpoint, struct thread thread,
                        const struct touch *touch, uint64_t offset)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text name = {0};
    const struct type *type;
    uint64_t start = narrow(breakpoint, offset, &type, &name);
    uint8_t *after = arena_allocate(&arena, type->size);
    thread_read_memory(thread, touch->address - touch->offset + start, after, type->size);
    uint8_t *before = arena_copy(&arena, after, type->size);
    VEC_EACH(other, breakpoint->watch->touches)
        for (uint64_t i = 0; i < other->size; i++)
            if (other->offset + i - start < type->size)
                before[other->offset + i - start] = other->before[i];
    return offer_event(debugger, breakpoint,
                       &(struct event){thread, name.bytes, expression_of_bytes(type, before, &arena),
                                       expression_of_bytes(type, after, &arena), !touch->writes});
}

// One op is one hit, however many lanes took part. Where several write one place, the last lane's value stays.
static bool check_touches(struct debugger *debugger, struct breakpoint *breakpoint, struct warp *warp)
{
    const struct watch *watch = breakpoint->watch;
    struct thread focus = is_stepping(debugger) ? focused_thread(debugger) : (struct thread){0};
    unsigned hits = breakpoint->hits;
    for (int pass = focus.warp != warp; pass < 2; pass++) { // During a step, the lane in focus comes first.
        VEC_EACH(touch, watch->touches) {
            struct thread thread = {warp, touch->lane};
            uint8_t now[LARGEST_ACCESS];
            uint32_t same = 0;
            bool is_overwritten = false;
            for (const struct touch *later = touch + 1; later < watch->touches.items + watch->touches.count; later++)
                is_overwritten |= touch->writes && later->lane != touch->lane && later->offset == touch->offset;
            if (pass == 0 ? touch->lane != focus.lane : is_overwritten && !breakpoint->condition)
                continue;
            thread_read_memory(thread, touch->address, now, touch->size);
            while (same < touch->size && now[same] == touch->before[same])
                same++;
            if (same == touch->size && breakpoint->kind == BREAK_ON_CHANGE && !watch->any_write)
                continue;
            if (offer_touch(debugger, breakpoint, thread, touch, touch->offset + (same < touch->size ? same : 0)))
                return true;
            if (breakpoint->hits != hits)
                return false;
        }
    }
    return false;
}

bool watches_after_access(struct debugger *debugger, struct warp *warp)
{
    bool stops = false;
    VEC_EACH(breakpoint, debugger->watches) {
        struct watch *watch = (*breakpoint)->watch;
        if (watch->touches.count && watch->time + 1 == launch_time(debugger->launch))
            stops |= check_touches(debugger, *breakpoint, warp);
        watch->touches.count = 0;
    }
    return stops;
}

uint32_t watches_lanes(const struct debugger *debugger, const struct warp *warp)
{
    uint32_t lanes = 0;
    VEC_EACH(breakpoint, debugger->watches)
        lanes |= (*breakpoint)->watch->has_frame ? own_lane((*breakpoint)->watch, warp) : 0;
    return lanes;
}

// Gives false if the thread is not in the watch's routine.
static bool find_frame(const struct debugger *debugger, const struct watch *watch, struct thread thread,
                       struct stack_frame *frame)
{
    struct call_frame call;
    bool found = thread.warp && thread_top_frame(thread, &call);
    while (found && call.depth > watch->depth)
        found = warp_caller_frame(thread.warp, &call);
    if (!found || call.depth != watch->depth || call.function != watch->scope.function)
        return false;
    *frame = innermost_frame(debugger, call);
    found = routine_is_within(frame->scope.routine, watch->scope.routine);
    frame->scope.routine = watch->scope.routine;
    return found;
}

// A variable is in different places at different instructions, so the expression is compiled for each.
static bool read_value(struct debugger *debugger, struct breakpoint *breakpoint, struct thread thread,
                       const struct stack_frame *frame, void *bytes)
{
    struct watch *watch = breakpoint->watch;
    struct environment environment = frame_environment(debugger, thread, frame);
    struct subject subject = environment.subject;
    const struct expression *expression = number_map_get(&watch->compiled, frame->call.instruction);
    if (!expression) {
        environment.subject = (struct subject){0};
        struct error *error = expression_compile(breakpoint->text, &environment, &watch->arena, &expression);
        if (error || expression_type(expression)->size != watch->type->size)
            expression = (const void *)watch; // Stands for one that means nothing here.
        error_free(error);
        number_map_put(&watch->compiled, frame->call.instruction, (void *)expression);
    }
    return expression != (const void *)watch && expression_read(expression, subject, bytes);
}

static bool look_at_value(struct debugger *debugger, struct breakpoint *breakpoint, struct thread thread,
                          const struct stack_frame *frame, bool reports)
{
    struct watch *watch = breakpoint->watch;
    AUTO_FREE uint8_t *now = allocate(MAX(watch->type->size, sizeof(uint64_t)));
    if (!read_value(debugger, breakpoint, thread, frame, now))
        return false;
    bool stops = false;
    if (reports && (watch->knowledge == VALUE_KNOWN ? memcmp(now, watch->value, watch->type->size) != 0
                                                    : watch->knowledge == VALUE_UNSET)) {
        AUTO_ARENA struct arena arena = {0};
        const struct expression *before =
            watch->knowledge == VALUE_KNOWN ? expression_of_bytes(watch->type, watch->value, &arena) : NULL;
        stops = offer_event(
            debugger, breakpoint,
            &(struct event){thread, breakpoint->text, before, expression_of_bytes(watch->type, now, &arena)});
    }
    memcpy(watch->value, now, watch->type->size);
    watch->knowledge = VALUE_KNOWN;
    return stops;
}

static bool look(struct debugger *debugger, struct breakpoint *breakpoint, bool reports)
{
    struct watch *watch = breakpoint->watch;
    struct thread thread = {0};
    struct stack_frame frame;
    launch_find_thread(debugger->launch, watch->block, watch->thread, &thread);
    bool was_in_scope = watch->in_scope, stops = false;
    watch->in_scope = find_frame(debugger, watch, thread, &frame);
    if (!reports || !was_in_scope)
        watch->knowledge = !reports && debugger->going_back ? VALUE_UNSURE : VALUE_UNSET;
    if (reports && thread.warp && watch->in_scope != was_in_scope && watch->in_scope == debugger->going_back)
        stops = offer_hit(debugger, (struct hit){breakpoint, .time = launch_time(debugger->launch), .left_scope = true},
                          thread.warp, 1U << thread.lane);
    if (watch->in_memory)
        return stops;
    // Putting an argument in its place is no change.
    bool was_in_body =
        was_in_scope && watch->call.function && watch->call.instruction >= function_body_start(watch->call.function);
    if (watch->in_scope)
        stops |= look_at_value(debugger, breakpoint, thread, &frame, reports && was_in_body);
    watch->time = launch_time(debugger->launch);
    watch->call = watch->in_scope ? frame.call : watch->call;
    return stops;
}

bool watches_look(struct debugger *debugger, const struct warp *running)
{
    bool stops = false;
    VEC_EACH(breakpoint, debugger->watches) {
        const struct watch *watch = (*breakpoint)->watch;
        if (watch->has_frame && (!running || own_lane(watch, running) & warp_running_lanes(running)))
            stops |= look(debugger, *breakpoint, true);
    }
    return stops;
}

void watches_refresh(struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->watches)
        if ((*breakpoint)->watch->has_frame)
            look(debugger, *breakpoint, false);
}

struct watch_report watch_report(struct debugger *debugger, const struct watch *watch)
{
    struct arena *arena = &debugger->stop_arena;
    return (struct watch_report){arena_format(arena, "%s", text_string(&watch->name)),
                                 watch->before.length ? arena_format(arena, "%s", watch->before.bytes) : NULL,
                                 arena_format(arena, "%s", text_string(&watch->after)), watch->position};
}
