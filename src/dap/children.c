// Arranges the debugger's variables, members, elements and lanes as a tree.
#include "dap/children.h"

#include "dap/accesses.h"
#include "dap/explanations.h"
#include "dap/pipeline.h"
#include "dap/server.h"
#include "dap/views.h"
#include "debugger/build_advice.h"

// Frees the list of values.
static void add_values(struct server *server, value_list *values, item_list *children)
{
    VEC_EACH(value, *values)
        VEC_PUSH(*children, item_of_value(&server->items, value));
    VEC_FREE(*values);
}

static struct tree_item text_item(const struct tree_item *parent, const char *name, const char *text)
{
    return (struct tree_item){.kind = ITEM_TEXT, .frame = parent->frame, .name = name, .text = text};
}

static struct tree_item elements_item(const struct tree_item *parent, const char *name, uint64_t count)
{
    return (struct tree_item){
        .kind = ITEM_ELEMENTS, .frame = parent->frame, .name = name, .value = parent->value, .count = count};
}

// What comes before the local variables themselves.
static void add_remarks_on_locals(struct server *server, const struct tree_item *scope, item_list *children)
{
    if (scope->frame.side == FRAME_ABSENT)
        VEC_PUSH(*children, text_item(scope, "(no variables)", "The thread has finished. Step Back goes to its end."));

    struct error *obstacle = frame_check_variables(&scope->frame);
    if (obstacle)
        VEC_PUSH(*children, text_item(scope, "(no variables)", error_to_arena(obstacle, &server->items.arena)));

    struct value returned;
    if (!server->stop.focus_has_left && frame_returned_value(&scope->frame, &server->stop.latest, &returned))
        VEC_PUSH(*children, item_of_value(&server->items, &returned));

    if (frame_lacks_variable_information(&scope->frame))
        VEC_PUSH(*children, text_item(scope, "(no variables)", frame_build_advice(&scope->frame)));
}

static void add_variables(struct server *server, const struct tree_item *scope, item_list *children)
{
    if (scope->group == VARIABLES_LOCAL)
        add_remarks_on_locals(server, scope, children);

    value_list variables = {0};
    frame_variables(&scope->frame, scope->group, &server->items.arena, &variables);
    add_values(server, &variables, children);
}

// Each lane evaluates the variable's path for itself. A shared variable would be the same in all of them.
static bool can_be_shown_by_lane(const struct value *variable)
{
    return variable->path && !variable->is_shared && type_is_scalar(value_type(variable));
}

static void add_warp_variables(struct server *server, const struct tree_item *scope, item_list *children)
{
    value_list variables = {0};
    frame_variables(&scope->frame, VARIABLES_DECLARED, &server->items.arena, &variables);

    VEC_EACH(variable, variables) {
        if (!can_be_shown_by_lane(variable))
            continue;

        struct tree_item child = item_of_value(&server->items, variable);
        child.kind = ITEM_LANES;
        VEC_PUSH(*children, child);
    }
    VEC_FREE(variables);
}

static const char *lane_text(const struct lane_row *lane)
{
    if (lane->values)
        return lane->values[0];
    return lane->state == THREAD_EXITED ? "<finished>" : "<in another function>";
}

static void add_lanes(struct server *server, const struct tree_item *parent, item_list *children)
{
    struct lane_row *lanes;
    size_t count = 0;
    error_free(evaluate_in_lanes(server, &parent->frame, parent->value.path, &lanes, &count));

    for (size_t i = 0; i < count; i++) {
        const char *remark = lanes[i].is_with_focus ? "" : " (inactive)";
        const char *name = arena_format(&server->items.arena, "lane %zu%s", i, remark);
        VEC_PUSH(*children, text_item(parent, name, lane_text(&lanes[i])));
    }
}

static void add_members(struct server *server, const struct tree_item *parent, item_list *children)
{
    struct arena *arena = &server->items.arena;
    value_list members = {0};
    bool may_have_more = value_members(&parent->value, parent->first, arena, &members);
    add_values(server, &members, children);

    if (may_have_more) {
        struct tree_item rest = *parent;
        rest.first += MEMBERS_PER_PAGE;
        rest.name = arena_format(arena, "[%lu..]", rest.first);
        VEC_PUSH(*children, rest);
    }

    // A pointer to a struct shows the members of the first one, and then a folder of them all.
    uint64_t pointee_count = value_shape(&parent->value, arena).pointee_count;
    if (pointee_count > 1)
        VEC_PUSH(*children, elements_item(parent, "[elements]", pointee_count));
}

void list_named_children(struct server *server, const struct tree_item *parent, item_list *children)
{
    switch (parent->kind) {
    case ITEM_SCOPE:
        add_variables(server, parent, children);
        break;
    case ITEM_WARP_SCOPE:
        add_warp_variables(server, parent, children);
        break;
    case ITEM_BARRIER_SCOPE:
        list_barrier_items(server, parent, children);
        break;
    case ITEM_ASYNC_SCOPE:
        list_async_items(server, parent, children);
        break;
    case ITEM_ACCESS_SCOPE:
        list_access_items(server, parent, children);
        break;
    case ITEM_VALUE:
        add_members(server, parent, children);
        break;
    case ITEM_LANES:
        add_lanes(server, parent, children);
        break;
    case ITEM_EXPLANATION:
        list_input_items(server, parent, children);
        break;
    case ITEM_FRAME:
    case ITEM_ELEMENTS:
    case ITEM_TEXT:
        break;
    }
}

struct tree_item all_elements(struct server *server, const struct tree_item *parent)
{
    if (parent->kind == ITEM_ELEMENTS)
        return *parent;
    if (parent->kind != ITEM_VALUE)
        return (struct tree_item){.kind = ITEM_ELEMENTS, .frame = parent->frame};
    return elements_item(parent, parent->name, value_shape(&parent->value, &server->items.arena).element_count);
}

void list_elements(struct server *server, const struct tree_item *elements, item_list *children)
{
    if (!elements->count)
        return;

    value_list values = {0};
    value_elements(&elements->value, elements->first, elements->count, &server->items.arena, &values);
    add_values(server, &values, children);
}

// Lists only the element that a name such as "[7]" stands for, if the parent has it.
static void list_element_named(struct server *server, const struct tree_item *parent, const char *name,
                               item_list *children)
{
    if (name[0] != '[')
        return;

    uint64_t index = strtoull(name + 1, NULL, 10);
    struct tree_item elements = all_elements(server, parent);
    if (index < elements.first || index - elements.first >= elements.count)
        return;

    elements.first = index;
    elements.count = 1;
    list_elements(server, &elements, children);
}

static struct error *pick_value(const item_list *candidates, const char *name, struct tree_item *child)
{
    VEC_EACH(candidate, *candidates) {
        if (!string_equal(candidate->name, name))
            continue;
        if (candidate->kind != ITEM_VALUE)
            return error_new("Choose one value. For a lane's, first move the focus to it.");
        if (candidate->first > 0)
            return error_new("%s stands for the rest of the container. Open it, and choose one value.", name);

        *child = *candidate;
        return NULL;
    }
    return error_new("There is no %s there.", name);
}

struct error *find_child_value(struct server *server, const struct tree_item *parent, const char *name,
                               struct tree_item *child)
{
    item_list candidates = {0};
    list_named_children(server, parent, &candidates);
    list_element_named(server, parent, name, &candidates);

    struct error *error = pick_value(&candidates, name, child);
    VEC_FREE(candidates);
    return error;
}
