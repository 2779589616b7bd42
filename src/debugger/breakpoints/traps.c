// Sets the breakpoints' traps in an image.
#include "debugger/breakpoints/traps.h"

#include <stdio.h>

#include "debugger/breakpoints/watch.h"
#include "debugger/state.h"
#include "engine/traps.h"
#include "symbols/triton/statements.h"

void traps_invalidate(struct debugger *debugger)
{
    debugger->generation++;
    number_map_clear(&debugger->traps.by_instruction);
    arena_release(&debugger->traps.arena);
}

static uint64_t trap_key(const struct image *image, const struct ptx_function *function, uint32_t instruction)
{
    const uint64_t identity[] = {(uintptr_t)image, (uintptr_t)function, instruction};
    return hash_bytes(identity, sizeof identity);
}

static void compile_condition(struct debugger *debugger, struct image *image, struct scope scope, struct trap *trap)
{
    struct arena *arena = &debugger->traps.arena;
    struct environment environment = {.scope = scope, .image = image, .history = &debugger->values};
    struct error *error = condition_compile(trap->breakpoint->condition, &environment, arena, &trap->condition);
    if (error)
        trap->problem = error_to_arena(error, arena);
}

static void arm_site(struct debugger *debugger, struct image *image, struct breakpoint *breakpoint, struct scope scope)
{
    uint32_t asked = scope.instruction;
    scope.instruction = image_stopping_point(image, scope.function, asked);
    uint64_t key = trap_key(image, scope.function, scope.instruction);

    // Two sites of one breakpoint may come to the same op.
    struct trap *next = number_map_get(&debugger->traps.by_instruction, key);
    if (next && next->breakpoint == breakpoint)
        return;

    struct trap *trap = ARENA_NEW(&debugger->traps.arena, struct trap);
    *trap = (struct trap){.next = next, .breakpoint = breakpoint, .routine = scope.routine};
    trap->is_for_instance = scope_is_marked(scope) && scope_triton_place(scope)->is_mark;
    if (breakpoint->condition)
        compile_condition(debugger, image, scope, trap);
    number_map_put(&debugger->traps.by_instruction, key, trap);
    image_set_trap(image, scope.function, asked, trap);
}

static void forget_site(struct debugger *debugger, struct image *image, struct breakpoint *breakpoint,
                        struct scope scope)
{
    uint32_t instruction = image_stopping_point(image, scope.function, scope.instruction);
    number_map_remove(&debugger->traps.by_instruction, trap_key(image, scope.function, instruction));
}

// An optimised kernel's captures are known only once the program has used it, which may be after its traps were set.
static void retry_site(struct debugger *debugger, struct image *image, struct breakpoint *breakpoint,
                       struct scope scope)
{
    if (!breakpoint->condition || scope.function != current_kernel(debugger) || scope.routine->entry)
        return;

    scope.instruction = image_stopping_point(image, scope.function, scope.instruction);
    struct trap *trap =
        number_map_get(&debugger->traps.by_instruction, trap_key(image, scope.function, scope.instruction));
    for (; trap; trap = trap->next) {
        if (trap->breakpoint == breakpoint && trap->problem) {
            trap->problem = NULL;
            compile_condition(debugger, image, scope, trap);
        }
    }
}

typedef void site_visitor(struct debugger *debugger, struct image *image, struct breakpoint *breakpoint,
                          struct scope scope);

// The last breakpoint comes first, so that putting each trap at the head of its list leaves the list in order.
static void visit_enabled_sites(struct debugger *debugger, struct image *image, site_visitor *visit)
{
    for (size_t i = debugger->breakpoints.count; i-- > 0;) {
        struct breakpoint *breakpoint = debugger->breakpoints.items[i];
        if (!breakpoint->enabled)
            continue;
        VEC_EACH(site, breakpoint->sites)
            if (image_has_function(image, site->scope.function))
                visit(debugger, image, breakpoint, site->scope);
    }
}

void traps_arm(struct debugger *debugger)
{
    struct image *image = current_image(debugger);
    watches_arm(debugger);
    if (!image_reset_traps(image, debugger->generation)) {
        visit_enabled_sites(debugger, image, retry_site);
        return;
    }

    // An image that has since been destroyed may have had this one's address, and left its traps in the table.
    visit_enabled_sites(debugger, image, forget_site);
    visit_enabled_sites(debugger, image, arm_site);
}

const struct trap *traps_at(const struct debugger *debugger, struct call_frame call)
{
    uint64_t key = trap_key(current_image(debugger), call.function, call.instruction);
    return number_map_get(&debugger->traps.by_instruction, key);
}

uint32_t trap_matching_lanes(const struct trap *trap, struct warp *warp, uint32_t lanes,
                             struct condition_result *result)
{
    if (trap->is_for_instance)
        lanes &= warp_number(warp) == 0 ? lane_bit(0) : 0;
    if (!lanes) {
        result->holds = result->failed = 0;
        return 0;
    }

    if (trap->problem) {
        result->holds = 0;
        result->failed = lanes;
        snprintf(result->message, sizeof result->message, "%s", trap->problem);
        return lanes;
    }

    result->holds = lanes;
    result->failed = 0;
    if (trap->condition)
        condition_test(trap->condition, warp, warp_running_frame(warp), lanes, result);
    return result->holds | result->failed;
}
