// Keeps the list of breakpoints, and binds them to code as it is loaded.
#include "debugger/breakpoints/breakpoint.h"

#include "debugger/breakpoints/logs.h"
#include "debugger/breakpoints/names.h"
#include "debugger/breakpoints/place_problems.h"
#include "debugger/breakpoints/watch.h"
#include "debugger/breakpoints/windows_places.h"
#include "debugger/dumps.h"
#include "debugger/host/binding.h"
#include "debugger/host/breakpoints.h"
#include "debugger/state.h"
#include "debugger/windows.h"
#include "symbols/bare/parameters.h"
#include "symbols/triton/description.h"

struct breakpoint *breakpoint_create(enum breakpoint_kind kind, const char *text)
{
    struct breakpoint *breakpoint = NEW(struct breakpoint);
    *breakpoint =
        (struct breakpoint){.kind = kind, .text = copy_string(text), .enabled = true, .kept_hit.time = TIME_UNKNOWN};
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
    free(breakpoint->caveat);
    free(breakpoint);
}

const struct breakpoint *breakpoint_register(struct debugger *debugger, struct breakpoint *breakpoint)
{
    debugger->breakpoints_made++;
    breakpoint->number = debugger->breakpoints_made;
    VEC_PUSH(debugger->breakpoints, breakpoint);
    traps_invalidate(debugger);
    return breakpoint;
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

void debugger_enable(struct debugger *debugger, struct breakpoint *breakpoint, bool enabled)
{
    breakpoint->enabled = enabled;
    breakpoint->host.outdated = true;
    traps_invalidate(debugger);
}

// It need not be in the list.
void debugger_delete(struct debugger *debugger, struct breakpoint *breakpoint)
{
    for (size_t i = 0; i < debugger->breakpoints.count; i++) {
        if (debugger->breakpoints.items[i] == breakpoint) {
            VEC_REMOVE(debugger->breakpoints, i);
            break;
        }
    }

    host_drop_breakpoint(debugger, breakpoint);
    breakpoint_free(breakpoint);
    traps_invalidate(debugger);
}

// Conditions

static struct error *check_condition_at(struct debugger *debugger, const struct site *site, const char *condition)
{
    AUTO_ARENA struct arena arena = {0};
    struct environment environment = {.scope = site->scope, .history = &debugger->values};
    const struct expression *compiled;
    struct error *error = condition_compile(condition, &environment, &arena, &compiled);
    if (error && scope_awaits_stub(site->scope)) {
        error_free(error);
        return NULL;
    }
    TRY(error);

    const char *name;
    const char *reason;
    if (expression_absent_part(compiled, &name, &reason))
        return error_new("The value of %s is unavailable at the start of line %u: %s.", name, site->position.line,
                         reason);
    return NULL;
}

// A condition may suit only some instances of a template, but it must suit one. The error is the first site's.
static struct error *check_condition(struct debugger *debugger, const site_list *sites, const char *condition)
{
    struct error *first = NULL;
    VEC_EACH(site, *sites) {
        // A launch that can stop runs the marked form of a Triton kernel, and only that has the locals.
        if (scope_is_plain_triton(site->scope))
            continue;

        struct error *error = check_condition_at(debugger, site, condition);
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

struct error *debugger_set_condition(struct debugger *debugger, struct breakpoint *breakpoint, const char *condition)
{
    if (condition) {
        if (breakpoint->kind == BREAK_AT_LAUNCH)
            return error_new("A launch cannot be given a condition. Put one on a breakpoint in the kernel.");
        if (breakpoint->watch)
            TRY(watch_check_condition(debugger, breakpoint->watch, condition));
        TRY(check_condition(debugger, &breakpoint->sites, condition));
    }
    TRY(host_check_condition(debugger, breakpoint, condition));

    free(breakpoint->condition);
    breakpoint->condition = condition ? copy_string(condition) : NULL;
    breakpoint->host.outdated = true;
    breakpoint->host.condition_rejected = false;
    traps_invalidate(debugger);
    return NULL;
}

// Binding

static void search_new_units(struct debugger *debugger, struct breakpoint *breakpoint)
{
    size_t known = breakpoint->sites.count;
    place_find(debugger, &breakpoint->place, breakpoint->units_searched, &breakpoint->sites);
    breakpoint->units_searched = debugger->library.units.count;

    // A caveat that came with earlier sites still holds, unless a rebuild has taken them away.
    if (known && breakpoint->caveat)
        return;
    free(breakpoint->caveat);
    breakpoint->caveat = place_find_caveat(debugger, &breakpoint->sites, known);

    // That of the first sites is told along with them.
    if (known && breakpoint->caveat)
        notify(debugger, "%s", breakpoint->caveat);
}

// Gives whether the breakpoint is pending and can never bind.
static bool update_why_pending(struct debugger *debugger, struct breakpoint *breakpoint)
{
    struct place_explanation why = {0};
    if (!breakpoint->sites.count && !breakpoint->host.exists)
        why = place_explain(debugger, &breakpoint->place);

    free(breakpoint->why_pending);
    breakpoint->why_pending = why.text;
    return why.is_final;
}

static struct error *bind_new_place(struct debugger *debugger, struct breakpoint *breakpoint, const char *condition)
{
    search_new_units(debugger, breakpoint);
    host_bind(debugger, breakpoint);

    bool can_never_bind = update_why_pending(debugger, breakpoint);
    if (can_never_bind)
        return error_new("%s", breakpoint->why_pending);
    return debugger_set_condition(debugger, breakpoint, condition);
}

struct error *debugger_break(struct debugger *debugger, const char *place, const char *condition, bool temporary,
                             const struct breakpoint **result)
{
    TRY(refuse_dump_file(debugger));
    struct place_name name;
    TRY(place_parse(debugger, place, &name));

    struct breakpoint *breakpoint = breakpoint_create(BREAK_AT_PLACE, place);
    breakpoint->place = name;
    breakpoint->temporary = temporary;
    struct error *error = bind_new_place(debugger, breakpoint, condition);
    if (error) {
        breakpoint_free(breakpoint);
        return error;
    }

    *result = breakpoint_register(debugger, breakpoint);
    return NULL;
}

// A launch is matched by name when it comes. This only keeps a misspelt name from passing in silence.
static void bind_launch(struct debugger *debugger, struct breakpoint *breakpoint)
{
    struct text why = {0};
    if (*breakpoint->text && !is_kernel_name(debugger, breakpoint->text))
        text_format(&why, "No kernel named \"%s\" is loaded.", breakpoint->text);

    free(breakpoint->why_pending);
    breakpoint->why_pending = why.bytes;
}

static const struct breakpoint *catch_launch(struct debugger *debugger, const char *kernel, enum launch_edge edge,
                                             bool temporary)
{
    struct breakpoint *breakpoint = breakpoint_create(BREAK_AT_LAUNCH, kernel);
    breakpoint->edge = edge;
    breakpoint->temporary = temporary;
    load_own_code(debugger);
    bind_launch(debugger, breakpoint);
    return breakpoint_register(debugger, breakpoint);
}

const struct breakpoint *debugger_catch_launch(struct debugger *debugger, const char *kernel, bool temporary)
{
    return catch_launch(debugger, kernel, AT_LAUNCH_START, temporary);
}

const struct breakpoint *debugger_catch_launch_end(struct debugger *debugger, const char *kernel, bool temporary)
{
    return catch_launch(debugger, kernel, AT_LAUNCH_END, temporary);
}

bool debugger_has_kernel(struct debugger *debugger, const char *name)
{
    load_own_code(debugger);
    return is_kernel_name(debugger, name);
}

// Searching the PDBs is slow, and a large program loads hundreds of fatbins, so it is done once for each new DLL.
static void update_why_pending_on_windows(struct debugger *debugger, struct breakpoint *breakpoint)
{
    struct host_site *site = &breakpoint->host;
    size_t modules = count_windows_modules(debugger);
    if (modules && modules == site->binaries_searched)
        return;
    site->binaries_searched = modules;

    // The user has been told only that it is pending, and should not wait for it.
    bool can_never_bind = update_why_pending(debugger, breakpoint);
    if (can_never_bind && !site->is_refused)
        notify(debugger, "Breakpoint %u cannot be set. %s", breakpoint->number, breakpoint->why_pending);
    site->is_refused = can_never_bind;
}

static void bind_place(struct debugger *debugger, struct breakpoint *breakpoint)
{
    bool had_sites = breakpoint->sites.count > 0;
    search_new_units(debugger, breakpoint);
    bool is_newly_bound = !had_sites && breakpoint->sites.count;

    // Until its device code was seen, the place may have been mistaken for host code.
    if (is_newly_bound && breakpoint->host.exists) {
        host_drop_breakpoint(debugger, breakpoint);
        breakpoint->host = (struct host_site){0};
    }
    if (!breakpoint->host.program_searched)
        host_bind(debugger, breakpoint);

    if (debugger_is_for_windows(debugger) && !breakpoint->sites.count)
        update_why_pending_on_windows(debugger, breakpoint);
    else
        update_why_pending(debugger, breakpoint);
    if (is_newly_bound)
        debugger->listener.bound(debugger->listener.context, breakpoint);
}

void breakpoints_bind(struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->breakpoints) {
        if ((*breakpoint)->kind == BREAK_AT_LAUNCH)
            bind_launch(debugger, *breakpoint);
        else if ((*breakpoint)->kind == BREAK_AT_PLACE)
            bind_place(debugger, *breakpoint);
    }
    traps_invalidate(debugger);
}
