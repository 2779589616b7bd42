// The protocol wants a scope's names to differ, so the accesses are numbered.
#include "dap/accesses.h"

#include "dap/server.h"
#include "debugger/accesses.h"

void list_access_items(struct server *server, const struct tree_item *scope, item_list *children)
{
    struct arena *arena = &server->items.arena;
    struct line_accesses accesses = {0};
    if (frame_lacks_variable_information(&scope->frame))
        error_free(frame_list_accesses(&scope->frame, arena, &accesses));

    for (size_t i = 0; i < accesses.count; i++) {
        const struct line_access *access = &accesses.items[i];
        const char *name = arena_format(arena, "%zu: %s %s", i + 1, access->verb, access->place);
        VEC_PUSH(*children, {.kind = ITEM_TEXT, .frame = scope->frame, .name = name, .text = access->value});
    }

    if (accesses.count && accesses.unfinished)
        VEC_PUSH(*children, {.kind = ITEM_TEXT, .frame = scope->frame, .name = "(more)", .text = accesses.unfinished});
}
