// Breakpoints: the list, the traps that stand for them in the engine, and what a hit means.
#include <stdio.h>

#include "debugger/session.h"

static void changed(struct debugger *debugger)
{
    debugger->generation++;
    number_map_clear(&debugger->traps);
    arena_release(&debugger->trap_arena);
}

// A condition may suit only some instances of a template; it must suit one.
static struct error *check_condition(struct debugger *debugger, const struct site *sites, size_t count,
                                     const char *condition)
{
    struct error *first = NULL;
    for (size_t i = 0; i < count && condition; i++) {
        AUTO_ARENA struct arena arena = {0};
        const struct expression *compiled;
        const char *name, *reason;
        struct error *error = condition_compile(
            condition, &(struct environment){sites[i].scope, .history = &debugger->history}, &arena, &compiled);
        if (!error && expression_absent_part(compiled, &name, &reason))
            error = error_new("The value of %s is unavailable at the start of line %u: %s.", name,
                              sites[i].position.line, reason);
        if (!error) {
            error_free(first);
            return NULL;
        }
        if (first)
            error_free(error);
        else
            first = error;
    }
    return first;
}

static void search_new_units(struct debugger *debugger, struct breakpoint *breakpoint)
{
    place_find(debugger, &breakpoint->place, breakpoint->units_searched, &breakpoint->sites);
    breakpoint->units_searched = debugger->library.units.count;
}

static void breakpoint_free(struct breakpoint *breakpoint)
{
    place_release(&breakpoint->place);
    VEC_FREE(breakpoint->sites);
    free(breakpoint->text);
    free(breakpoint->condition);
    free(breakpoint->why_pending);
    free(breakpoint);
}

struct error *debugger_break(struct debugger *debugger, const char *place, const char *condition, bool temporary,
                             const struct breakpoint **result)
{
    struct place_name name;
    TRY(place_parse(debugger, place, &name));
    struct breakpoint *breakpoint = NEW(struct breakpoint);
    *breakpoint = (struct breakpoint){
        .text = copy_string(place), .place = name, .enabled = true, .temporary = temporary, .kept_time = TIME_UNKNOWN};
    search_new_units(debugger, breakpoint);
    bool final = false;
    if (!breakpoint->sites.count)
        breakpoint->why_pending = place_explain(debugger, &name, &final);
    struct error *error =
        final ? error_new("%s", breakpoint->why_pending) : debugger_set_condition(debugger, breakpoint, condition);
    if (error) {
        breakpoint_free(breakpoint);
        return error;
    }
    breakpoint->number = ++debugger->breakpoints_made;
    VEC_PUSH(debugger->breakpoints, breakpoint);
    *result = breakpoint;
    return NULL;
}

struct breakpoint *const *debugger_breakpoints(const struct debugger *debugger, size_t *count)
{
    *count = debugger->breakpoints.count;
    return debugger->breakpoints.items;
}

struct breakpoint *debugger_find_breakpoint(const struct debugger *debugger, unsigned long number)
{
    VEC_EACH(breakpoint, debugger->breakpoints)
        if ((*breakpoint)->number == number)
            return *breakpoint;
    return NULL;
}

struct error *debugger_set_condition(struct debugger *debugger, struct breakpoint *breakpoint, const char *condition)
{
    TRY(check_condition(debugger, breakpoint->sites.items, breakpoint->sites.count, condition));
    free(breakpoint->condition);
    breakpoint->condition = condition ? copy_string(condition) : NULL;
    changed(debugger);
    return NULL;
}

void debugger_enable(struct debugger *debugger, struct breakpoint *breakpoint, bool enabled)
{
    breakpoint->enabled = enabled;
    changed(debugger);
}

void debugger_delete(struct debugger *debugger, struct breakpoint *breakpoint)
{
    for (size_t i = 0; i < debugger->breakpoints.count; i++)
        if (debugger->breakpoints.items[i] == breakpoint)
            VEC_REMOVE(debugger->breakpoints, i);
    breakpoint_free(breakpoint);
    changed(debugger);
}

void breakpoints_bind(struct debugger *debugger)
{
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        size_t before = breakpoint->sites.count;
        bool final;
        search_new_units(debugger, breakpoint);
        free(breakpoint->why_pending);
        breakpoint->why_pending = breakpoint->sites.count ? NULL : place_explain(debugger, &breakpoint->place, &final);
        if (!before && breakpoint->sites.count)
            debugger->listener.bound(debugger->listener.context, breakpoint);
    }
    changed(debugger);
}

static uint64_t trap_key(const struct image *image, const struct ptx_function *function, uint32_t instruction)
{
    const uint64_t identity[] = {(uintptr_t)image, (uintptr_t)function, instruction};
    return hash_bytes(identity, sizeof identity);
}

static void arm_site(struct debugger *debugger, struct image *image, struct breakpoint *breakpoint, struct scope scope)
{
    uint32_t asked = scope.instruction;
    scope.instruction = image_stopping_point(image, scope.function, asked);
    uint64_t key = trap_key(image, scope.function, scope.instruction);
    struct trap *trap = ARENA_NEW(&debugger->trap_arena, struct trap);
    *trap = (struct trap){
        .next = number_map_get(&debugger->traps, key), .breakpoint = breakpoint, .routine = scope.routine};
    if (trap->next && trap->next->breakpoint == breakpoint)
        return;
    struct environment environment = {scope, image, &debugger->history};
    struct error *error = breakpoint->condition ? condition_compile(breakpoint->condition, &environment,
                                                                    &debugger->trap_arena, &trap->condition)
                                                : NULL;
    trap->problem = error ? error_to_arena(error, &debugger->trap_arena) : NULL;
    number_map_put(&debugger->traps, key, trap);
    image_set_trap(image, scope.function, asked, trap);
}

// The last is armed first, so that a trap's list is in the order of the numbers.
void breakpoints_arm(struct debugger *debugger)
{
    struct image *image = current_image(debugger);
    if (!image_reset_traps(image, debugger->generation))
        return;
    for (int pass = 0; pass < 2; pass++) { // The first forgets what an image that had this address left.
        for (size_t i = debugger->breakpoints.count; i-- > 0;) {
            struct breakpoint *breakpoint = debugger->breakpoints.items[i];
            VEC_EACH(site, breakpoint->sites) {
                const struct ptx_function *function = site->scope.function;
                if (!breakpoint->enabled || !image_has_function(image, function))
                    continue;
                if (pass == 0)
                    number_map_remove(
                        &debugger->traps,
                        trap_key(image, function, image_stopping_point(image, function, site->scope.instruction)));
                else
                    arm_site(debugger, image, breakpoint, site->scope);
            }
        }
    }
}

// A lane whose condition cannot be tested stops too, so that no hit is lost in silence.
static uint32_t matching_lanes(const struct trap *trap, struct warp *warp, uint32_t lanes,
                               struct condition_result *result)
{
    result->holds = trap->problem ? 0 : lanes;
    result->failed = lanes & ~result->holds;
    if (trap->problem)
        snprintf(result->message, sizeof result->message, "%s", trap->problem);
    else if (trap->condition)
        condition_test(trap->condition, warp, warp_running_frame(warp), lanes, result);
    return result->holds | result->failed;
}

static bool was_seen(const struct debugger *debugger, uint64_t time)
{
    VEC_EACH(seen, debugger->seen_times)
        if (*seen == time)
            return true;
    return false;
}

// Counts the hits of the lanes in `eligible`, and notes the first that stops. Those of other lanes are kept.
static bool take_hits(struct debugger *debugger, const struct trap *trap, struct warp *warp, uint32_t lanes,
                      uint32_t eligible, uint64_t time)
{
    bool stops = false, counted = false;
    for (; trap; trap = trap->next) {
        struct breakpoint *breakpoint = trap->breakpoint;
        struct condition_result result;
        uint32_t matching = matching_lanes(trap, warp, lanes, &result);
        if (!(matching & eligible)) {
            breakpoint->kept_time =
                matching && debugger->can_rewind ? MIN(breakpoint->kept_time, time) : breakpoint->kept_time;
            continue;
        }
        counted = true;
        breakpoint->hits++;
        unsigned lane = (unsigned)__builtin_ctz(matching & eligible);
        bool failed = result.failed >> lane & 1;
        if (breakpoint->ignore_count && !failed) {
            breakpoint->ignore_count--;
        } else if (!stops) {
            stops = true;
            debugger->hit = (struct hit){breakpoint, trap->routine, lane};
            snprintf(debugger->hit.problem, sizeof debugger->hit.problem, "%s", failed ? result.message : "");
        }
    }
    if (stops || (counted && debugger->step.motion != MOTION_CONTINUE))
        VEC_PUSH(debugger->seen_times, time);
    return stops;
}

bool breakpoints_on_trap(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time)
{
    struct debugger *debugger = context;
    struct condition_result result;
    const struct trap *trap = site;
    while (trap && !matching_lanes(trap, warp, lanes, &result))
        trap = trap->next;
    if (!trap || time == TIME_UNKNOWN)
        return trap != NULL;
    if (was_seen(debugger, time))
        return false;
    uint32_t eligible = EVERY_LANE;
    if (debugger->step.motion != MOTION_CONTINUE && warp_launch(warp) == debugger->step.launch) {
        struct thread focus = focused_thread(debugger);
        eligible = focus.warp == warp ? 1U << focus.lane : 0;
        if (eligible & lanes && !debugger->step.has_moved) { // The user has been looking at this very place.
            VEC_PUSH(debugger->seen_times, time);
            return false;
        }
    }
    return take_hits(debugger, trap, warp, lanes, eligible, time);
}

bool breakpoints_hit_by_focus(struct debugger *debugger)
{
    struct thread focus = focused_thread(debugger);
    struct call_frame call;
    thread_top_frame(focus, &call);
    uint64_t time = launch_time(debugger->launch);
    const struct trap *trap =
        number_map_get(&debugger->traps, trap_key(current_image(debugger), call.function, call.instruction));
    if (!trap) // One set here afterwards is not hit until the thread comes again, as in gdb.
        VEC_PUSH(debugger->seen_times, time);
    return trap && !was_seen(debugger, time) &&
           take_hits(debugger, trap, focus.warp, warp_running_lanes(focus.warp), 1U << focus.lane, time);
}

uint64_t breakpoints_kept(const struct debugger *debugger, unsigned *count)
{
    uint64_t earliest = TIME_UNKNOWN;
    *count = 0;
    VEC_EACH(breakpoint, debugger->breakpoints) {
        if ((*breakpoint)->enabled && (*breakpoint)->kept_time != TIME_UNKNOWN &&
            !was_seen(debugger, (*breakpoint)->kept_time)) {
            earliest = MIN(earliest, (*breakpoint)->kept_time);
            ++*count;
        }
    }
    return earliest;
}

void breakpoints_drop_kept(struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->breakpoints)
        (*breakpoint)->kept_time = TIME_UNKNOWN;
}
