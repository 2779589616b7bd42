// Breakpoints: the list, and the traps that stand for them in the engine.
#include "debugger/watches.h"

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

struct breakpoint *breakpoint_create(enum breakpoint_kind kind, const char *text)
{
    struct breakpoint *breakpoint = NEW(struct breakpoint);
    *breakpoint =
        (struct breakpoint){.kind = kind, .text = copy_string(text), .enabled = true, .kept.time = TIME_UNKNOWN};
    return breakpoint;
}

const struct breakpoint *breakpoint_enlist(struct debugger *debugger, struct breakpoint *breakpoint)
{
    breakpoint->number = ++debugger->breakpoints_made;
    VEC_PUSH(debugger->breakpoints, breakpoint);
    changed(debugger);
    return breakpoint;
}

void breakpoint_free(struct breakpoint *breakpoint)
{
    watch_destroy(breakpoint->watch);
    log_destroy(breakpoint->log);
    free(breakpoint->log_text);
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
    struct breakpoint *breakpoint = breakpoint_create(BREAK_AT_PLACE, place);
    breakpoint->place = name;
    breakpoint->temporary = temporary;
    search_new_units(debugger, breakpoint);
    host_bind(debugger, breakpoint);
    bool final = false;
    if (!breakpoint->sites.count && !breakpoint->host.exists)
        breakpoint->why_pending = place_explain(debugger, &name, &final);
    struct error *error =
        final ? error_new("%s", breakpoint->why_pending) : debugger_set_condition(debugger, breakpoint, condition);
    if (error) {
        breakpoint_free(breakpoint);
        return error;
    }
    *result = breakpoint_enlist(debugger, breakpoint);
    return NULL;
}

// So that a misspelt name does not pass in silence.
static void bind_launch(struct debugger *debugger, struct breakpoint *breakpoint)
{
    struct text why = {0};
    if (*breakpoint->text && !is_kernel_name(debugger, breakpoint->text))
        text_format(&why, "No kernel named \"%s\" is loaded.", breakpoint->text);
    free(breakpoint->why_pending);
    breakpoint->why_pending = why.bytes;
}

const struct breakpoint *debugger_catch_launch(struct debugger *debugger, const char *kernel, bool temporary)
{
    struct breakpoint *breakpoint = breakpoint_create(BREAK_AT_LAUNCH, kernel);
    breakpoint->temporary = temporary;
    load_preview(debugger);
    bind_launch(debugger, breakpoint);
    return breakpoint_enlist(debugger, breakpoint);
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
    if (condition && breakpoint->kind == BREAK_AT_LAUNCH)
        return error_new("A launch cannot be given a condition. Put one on a breakpoint in the kernel.");
    if (condition && breakpoint->watch)
        TRY(watch_check_condition(debugger, breakpoint->watch, condition));
    TRY(check_condition(debugger, breakpoint->sites.items, breakpoint->sites.count, condition));
    TRY(host_check_condition(debugger, breakpoint, condition));
    breakpoint->host.outdated = true;
    breakpoint->host.lost_condition = false;
    free(breakpoint->condition);
    breakpoint->condition = condition ? copy_string(condition) : NULL;
    changed(debugger);
    return NULL;
}

void debugger_enable(struct debugger *debugger, struct breakpoint *breakpoint, bool enabled)
{
    breakpoint->enabled = enabled;
    breakpoint->host.outdated = true;
    changed(debugger);
}

void debugger_delete(struct debugger *debugger, struct breakpoint *breakpoint)
{
    for (size_t i = 0; i < debugger->breakpoints.count; i++)
        if (debugger->breakpoints.items[i] == breakpoint)
            VEC_REMOVE(debugger->breakpoints, i);
    host_drop(debugger, breakpoint);
    breakpoint_free(breakpoint);
    changed(debugger);
}

void breakpoints_bind(struct debugger *debugger)
{
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        if (breakpoint->kind == BREAK_AT_LAUNCH)
            bind_launch(debugger, breakpoint);
        if (breakpoint->kind != BREAK_AT_PLACE)
            continue;
        size_t before = breakpoint->sites.count;
        bool final;
        search_new_units(debugger, breakpoint);
        if (!before && breakpoint->sites.count && breakpoint->host.exists) { // It may have been taken for host code.
            host_drop(debugger, breakpoint);
            breakpoint->host = (struct host_site){0};
        }
        if (!breakpoint->host.program_searched)
            host_bind(debugger, breakpoint);
        free(breakpoint->why_pending);
        breakpoint->why_pending = breakpoint->sites.count || breakpoint->host.exists
                                      ? NULL
                                      : place_explain(debugger, &breakpoint->place, &final);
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
    watches_arm(debugger);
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

const struct trap *breakpoints_at(const struct debugger *debugger, struct call_frame call)
{
    return number_map_get(&debugger->traps, trap_key(current_image(debugger), call.function, call.instruction));
}
