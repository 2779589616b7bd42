#include "dap/pipeline.h"

#include "dap/server.h"
#include "debugger/pipeline.h"

static void add_line(struct server *server, const struct tree_item *scope, const char *name, const struct text *text,
                     item_list *children)
{
    const char *kept = arena_format(&server->items.arena, "%s", text_string(text));
    VEC_PUSH(*children, {.kind = ITEM_TEXT, .frame = scope->frame, .name = name, .text = kept});
}

static void describe_barrier(const struct barrier_summary *barrier, struct text *text)
{
    if (barrier->kind == BARRIER_IN_MEMORY)
        text_format(text, "phase %u, ", barrier->phase);

    text_format(text, "%u of %u arrivals pending", barrier->pending, barrier->expected);
    if (barrier->arrivals_in_flight)
        text_format(text, " (%u in flight)", barrier->arrivals_in_flight);

    if (barrier->pending_bytes || barrier->bytes_in_flight)
        text_format(text, ", %d bytes pending", barrier->pending_bytes);
    if (barrier->bytes_in_flight)
        text_format(text, " (%u in flight)", barrier->bytes_in_flight);

    if (barrier->waiting)
        text_format(text, "; awaited by %s", barrier->waiting);
}

void list_barrier_items(struct server *server, const struct tree_item *scope, item_list *children)
{
    barrier_summary_list barriers = {0};
    error_free(debugger_list_barriers(server->debugger, &server->items.arena, &barriers));

    VEC_EACH(barrier, barriers) {
        AUTO_TEXT struct text text = {0};
        describe_barrier(barrier, &text);
        add_line(server, scope, barrier->name, &text, children);
    }
    VEC_FREE(barriers);
}

static void describe_operation(const struct async_summary *operation, struct text *text)
{
    if (operation->writes)
        text_format(text, "writes %s; ", operation->writes);
    if (operation->reads)
        text_format(text, "reads %s; ", operation->reads);

    text_format(text, "completes with %s; issued ", operation->completion);
    if (operation->count > 1)
        text_format(text, "%u times ", operation->count);
    text_format(text, "by %s at %s", operation->threads, operation->place);
}

// The protocol wants a scope's names to differ, so they are numbered.
void list_async_items(struct server *server, const struct tree_item *scope, item_list *children)
{
    struct arena *arena = &server->items.arena;
    async_summary_list operations = {0};
    error_free(debugger_list_async(server->debugger, arena, &operations));

    for (size_t i = 0; i < operations.count; i++) {
        AUTO_TEXT struct text text = {0};
        describe_operation(&operations.items[i], &text);
        add_line(server, scope, arena_format(arena, "%zu: %s", i + 1, operations.items[i].instruction), &text,
                 children);
    }
    VEC_FREE(operations);
}
