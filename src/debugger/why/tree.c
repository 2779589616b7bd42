// Owns the explanation, and hands its nodes out.
#include "debugger/why/tree.h"

#include "debugger/authors.h"
#include "debugger/dumps.h"
#include "debugger/motion/past_faults.h"
#include "debugger/state.h"
#include "debugger/why/records.h"
#include "debugger/why/roots.h"

void why_forget(struct debugger *debugger)
{
    struct explanation *why = debugger->explanation;
    if (!why)
        return;

    records_discard(why);
    number_map_release(&why->sites);
    number_map_release(&why->statements);
    number_map_release(&why->tile_sources);
    VEC_FREE(why->numbered);
    arena_release(&why->arena);
    free(why);

    debugger->explanation = NULL;
    debugger->explanations_forgotten++;
}

unsigned why_generation(const struct debugger *debugger)
{
    return debugger->explanations_forgotten;
}

const struct why_node *why_latest_root(const struct debugger *debugger)
{
    return debugger->explanation ? debugger->explanation->latest_root : NULL;
}

struct error *why_explain(const struct frame *frame, const char *expression, const struct why_node **root)
{
    struct debugger *debugger = frame->debugger;
    TRY(debugger_need_run(debugger));
    TRY(frame_require(frame));

    // A dump's frame gives way to that of the same fault in the past.
    struct frame at_fault;
    if (debugger->focus.dump) {
        TRY(leave_dump_for_past(debugger));
        TRY(refuse_dump_in_focus(debugger));
        at_fault = frame_selected(debugger);
        frame = &at_fault;
    }

    if (!debugger->explanation) {
        debugger->explanation = NEW(struct explanation);
        debugger->explanation->debugger = debugger;
    }

    struct explanation *why = debugger->explanation;
    why->enters_libraries = !debugger_just_my_code(debugger) || (frame->side == FRAME_DEVICE && !frame->is_users);

    struct frame selected = frame_selected(debugger);
    struct tree_node *node;
    debugger->interrupt = false;
    frame_select(frame);
    struct error *error = make_root(why, expression, &node);
    records_end_question(why);
    frame_select(&selected);
    if (error)
        return error;

    node_number(why, node);
    why->latest_root = &node->shown;
    *root = &node->shown;
    return NULL;
}

struct error *why_open(struct debugger *debugger, const struct why_node *shown, struct why_children *children)
{
    struct explanation *why = debugger->explanation;
    struct tree_node *node = (struct tree_node *)shown;
    debugger->interrupt = false;
    struct error *error = node_open(why, node);
    records_end_question(why);
    if (error)
        return error;

    const struct why_node **items = ARENA_ARRAY(&why->arena, const struct why_node *, node->child_count);
    for (size_t i = 0; i < node->child_count; i++) {
        node_number(why, node->children[i]);
        items[i] = &node->children[i]->shown;
    }
    *children = (struct why_children){items, node->child_count};
    return NULL;
}

struct error *why_find(const struct debugger *debugger, uint64_t number, const struct why_node **node)
{
    const struct explanation *why = debugger->explanation;
    if (!why || !why->numbered.count)
        return error_new("No value has been explained since the program last ran. Say `why EXPRESSION` first.");
    if (!number || number > why->numbered.count)
        return error_new("There is no node %lu. They go from 1 to %zu.", number, why->numbered.count);

    *node = why->numbered.items[number - 1];
    return NULL;
}

struct error *why_goto(struct debugger *debugger, const struct why_node *node, struct stop *stop)
{
    if (!node->can_go)
        return error_new("No line of device code computed node %u, so there is nowhere to go.", node->number);

    const struct why_statement *statement = ((const struct tree_node *)node)->statement;
    return record_go_to(debugger, statement->record, statement->at, stop);
}
