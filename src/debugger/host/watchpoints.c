// Checks an expression that is to be watched, and puts it in a form that gdb can follow.
#include "debugger/host/watchpoints.h"

#include "base/assert.h"
#include "debugger/host/commands.h"
#include "debugger/host/expressions.h"
#include "debugger/host/requests.h"
#include "debugger/host/rewrite.h"
#include "debugger/host/threads.h"
#include "debugger/host/tokens.h"
#include "debugger/macros.h"
#include "debugger/state.h"

static struct error *check_gdb_can_watch(struct debugger *debugger, const char *expression)
{
    const struct host_frame *frame = host_selected_frame(debugger);
    TRY(host_check_names(debugger, frame, expression));

    uint64_t unwanted;
    struct error *error = host_number(debugger, frame, expression, &unwanted);
    bool reads_device_memory = host_failed_for_device_memory(debugger, error);
    error_free(error);
    if (reads_device_memory)
        return error_new(
            "From a host frame, device memory is watched by its address, and %s has none. Watch its parts.",
            expression);
    return NULL;
}

// gdb cannot apply an accessor, so for one such as `a(i, j)` it watches the element that this is now.
static const char *without_accessor(struct debugger *debugger, const char *expression, struct arena *arena)
{
    const struct host_frame *frame = host_selected_frame(debugger);
    if (host_find_mistaken_word(debugger, frame, expression, arena))
        return expression;

    AUTO_TEXT struct text rewritten = {0};
    error_free(
        host_rewrite(debugger, frame, expression, (struct rewrite_options){.wants_only_type = true}, &rewritten));
    const char *text = text_string(&rewritten);
    if (!starts_with(text, "(*("))
        return expression;

    // Members may follow, but nothing that could hold a value which has been worked out once and for all.
    const char *rest = text + 1 + length_outside_brackets(text + 1, ")");
    return is_plain_text(rest, ").") ? arena_format(arena, "%s", text) : expression;
}

struct error *host_watch(struct debugger *debugger, struct breakpoint *breakpoint, const char *expression)
{
    static const struct {
        const char *option;
        const char *result;
    } kinds[] = {
        [BREAK_ON_CHANGE] = {"", "wpt"},
        [BREAK_ON_READ] = {"-r", "hw-rwpt"},
        [BREAK_ON_ACCESS] = {"-a", "hw-awpt"},
    };
    ASSERT(kinds[breakpoint->kind].option);
    AUTO_ARENA struct arena arena = {0};
    TRY(host_expand_macros(debugger, host_selected_frame(debugger), &arena, &expression));
    expression = without_accessor(debugger, expression, &arena);
    TRY(check_gdb_can_watch(debugger, expression));

    struct host_request request = {
        .frame = host_selected_frame(debugger),
        .operation = "-break-watch",
        .parameters = arena_format(&arena, "%s -- %s", kinds[breakpoint->kind].option, mi_quote(&arena, expression))};
    json_auto_t *results = NULL;
    TRY(host_ask_in_frame(debugger, request, &results, NULL));

    breakpoint->host.number = (unsigned)mi_number(json_object_get(results, kinds[breakpoint->kind].result), "number");
    breakpoint->host.exists = true;
    breakpoint->host.outdated = true; // It has yet to be given its condition.
    return NULL;
}
