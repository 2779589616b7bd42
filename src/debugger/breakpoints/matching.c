// Binds the place as a breakpoint would be bound, and compares the two.
#include "debugger/breakpoints/matching.h"

#include "debugger/host/binding.h"
#include "debugger/state.h"

static bool same_optional(const char *a, const char *b)
{
    return a && b ? string_equal(a, b) : a == b;
}

static bool same_name(const struct place_name *a, const struct place_name *b)
{
    bool has_same_file = !a->file || !b->file || string_equal(a->file, b->file);
    return has_same_file && same_optional(a->function, b->function) && a->line == b->line && a->address == b->address;
}

static bool on_one_line(struct source_position a, struct source_position b)
{
    return a.file && b.file && a.line && a.line == b.line && string_equal(base_name(a.file), base_name(b.file));
}

static bool share_site(const struct breakpoint *a, const struct breakpoint *b)
{
    VEC_EACH(one, a->sites)
        VEC_EACH(other, b->sites)
            if (one->scope.function == other->scope.function && on_one_line(one->position, other->position))
                return true;
    return a->host.exists && b->host.exists && on_one_line(a->host.position, b->host.position);
}

struct error *debugger_breakpoints_at(struct debugger *debugger, const char *place, breakpoint_list *found)
{
    struct place_name name;
    TRY(place_parse(debugger, place, &name));

    struct breakpoint *probe = breakpoint_create(BREAK_AT_PLACE, place);
    probe->place = name;
    place_find(debugger, &probe->place, 0, &probe->sites);
    host_bind(debugger, probe);

    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        if (breakpoint->kind == BREAK_AT_PLACE &&
            (same_name(&breakpoint->place, &name) || share_site(breakpoint, probe)))
            VEC_PUSH(*found, breakpoint);
    }
    breakpoint_free(probe);
    return NULL;
}
