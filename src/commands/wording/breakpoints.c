// The sentences about where breakpoints are.
#include "commands/wording/breakpoints.h"

#include "base/assert.h"
#include "commands/wording/source.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/breakpoints/places.h"
#include "symbols/triton/description.h"

const char *breakpoint_title(const struct breakpoint *breakpoint)
{
    if (breakpoint->log)
        return "Dprintf";

    switch (breakpoint->kind) {
    case BREAK_AT_PLACE:
        return breakpoint->temporary ? "Temporary breakpoint" : "Breakpoint";
    case BREAK_AT_LAUNCH:
        return "Catchpoint";
    case BREAK_IN_GDB:
        return "Breakpoint";
    case BREAK_ON_CHANGE:
        return "Watchpoint";
    case BREAK_ON_READ:
        return "Read watchpoint";
    case BREAK_ON_ACCESS:
        return "Access watchpoint";
    }
    UNREACHABLE();
}

static void print_host_site(const struct sink *out, const struct breakpoint *breakpoint)
{
    if (breakpoint->host.position.file)
        print_position(out, breakpoint->host.position);
    else
        sink_print(out, "%s", breakpoint->text);
    sink_print(out, " in host code");
}

// A Triton kernel may be loaded both with its marks and without, and to the user those are one kernel.
static size_t count_locations(const site_list *sites)
{
    size_t marked = 0, plain = 0;
    VEC_EACH(site, *sites) {
        marked += scope_is_marked(site->scope);
        plain += scope_is_plain_triton(site->scope);
    }
    return sites->count - plain + (plain && !marked);
}

static void print_device_sites(const struct sink *out, const struct breakpoint *breakpoint)
{
    const struct site *first = &breakpoint->sites.items[0];
    if (first->position.file) {
        print_position(out, first->position);
        sink_print(out, " in ");
    }
    sink_print_styled(out, STYLE_FUNCTION, "%s", first->scope.routine->name);

    size_t count = count_locations(&breakpoint->sites);
    if (count > 1)
        sink_print(out, " (%zu locations)", count);
    if (breakpoint->host.exists)
        sink_print(out, ", in both device and host code");
}

void print_breakpoint_sites(const struct sink *out, const struct breakpoint *breakpoint)
{
    if (breakpoint->sites.count)
        print_device_sites(out, breakpoint);
    else
        print_host_site(out, breakpoint);
}

void print_binding(const struct sink *out, const struct breakpoint *breakpoint)
{
    sink_print(out, "%s %u at ", breakpoint_title(breakpoint), breakpoint->number);
    print_breakpoint_sites(out, breakpoint);
    sink_print(out, ".\n");

    unsigned asked = breakpoint->place.line;
    unsigned bound =
        breakpoint->sites.count ? breakpoint->sites.items[0].position.line : breakpoint->host.position.line;
    if (bound && bound < asked && breakpoint->sites.count && scope_is_marked(breakpoint->sites.items[0].scope))
        sink_print(out, "Line %u is part of the statement that begins there.\n", asked);
    else if (asked && bound != asked)
        sink_print(out, "Line %u has no code of its own, so it is at the next line of the same function that has.\n",
                   asked);
    if (breakpoint->caveat)
        sink_print(out, "%s\n", breakpoint->caveat);
    sink_flush(out);
}

void print_unbound_breakpoints(const struct sink *out, const struct debugger *debugger)
{
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(debugger, &count);
    for (size_t i = 0; i < count; i++) {
        const struct breakpoint *breakpoint = breakpoints[i];
        if (breakpoint->why_pending)
            sink_print(out, "%s %u (%s) never bound. %s\n", breakpoint_title(breakpoint), breakpoint->number,
                       breakpoint->text, breakpoint->why_pending);
    }
}
