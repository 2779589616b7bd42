// The focus, the lanes of a warp, and the threads of a block.
#include "dap/views.h"

#include "commands/wording/threads.h"
#include "dap/children.h"
#include "dap/server.h"
#include "dap/sources.h"
#include "dap/stack.h"
#include "debugger/dumps.h"
#include "debugger/motion/travel.h"
#include "debugger/threads.h"
#include "symbols/names.h"

// The focus

static json_t *json_dim3(struct dim3 value)
{
    return json_pack("[I, I, I]", (json_int_t)value.x, (json_int_t)value.y, (json_int_t)value.z);
}

static bool is_coordinate(json_int_t number)
{
    return number >= 0 && number <= UINT32_MAX;
}

// Leaves `value` as it is if the member is not there.
static struct error *read_dim3(json_t *arguments, const char *key, struct dim3 *value)
{
    json_t *given = json_object_get(arguments, key);
    if (!given)
        return NULL;

    json_int_t x, y, z;
    if (json_unpack(given, "[I, I, I!]", &x, &y, &z) != 0 || !is_coordinate(x) || !is_coordinate(y) ||
        !is_coordinate(z))
        return error_new("A %s is three coordinates, each from 0 to %u.", key, UINT32_MAX);

    *value = (struct dim3){(uint32_t)x, (uint32_t)y, (uint32_t)z};
    return NULL;
}

static struct error *move_focus(struct server *server, json_t *arguments)
{
    struct focus focus;
    TRY(debugger_focus_to_move(server->debugger, &focus));
    TRY(read_dim3(arguments, "block", &focus.block));
    TRY(read_dim3(arguments, "thread", &focus.thread));

    TRY(debugger_set_focus(server->debugger, focus.block, focus.thread));
    server->stop.news.focus_moved = true;
    return NULL;
}

struct error *on_focus(struct server *server, json_t *arguments, json_t *body)
{
    if (json_object_get(arguments, "block") || json_object_get(arguments, "thread"))
        TRY(move_focus(server, arguments));

    struct focus focus;
    TRY(debugger_any_focus(server->debugger, &focus));
    AUTO_FREE char *kernel = demangle_briefly(focus.kernel ? focus.kernel->name : dump_focus_kernel(server->debugger));
    int index = (int)dim3_index(focus.block_size, focus.thread);

    json_add(body, "{s:o}", "kernel", json_text(kernel));
    json_add(body, "{s:o, s:o}", "gridSize", json_dim3(focus.grid_size), "blockSize", json_dim3(focus.block_size));
    json_add(body, "{s:o, s:o}", "block", json_dim3(focus.block), "thread", json_dim3(focus.thread));
    json_add(body, "{s:i, s:i}", "warp", index / WARP_SIZE, "lane", index % WARP_SIZE);
    json_add(body, "{s:s}", "state", focus_state_name(&focus));

    // A core dump does not say which launch it is of.
    struct launch_summary launch;
    if (succeeded(debugger_describe_launch(server->debugger, &launch)))
        json_add(body, "{s:I}", "launch", (json_int_t)launch.number);
    json_add(body, "{s:b}", "isPast", debugger_past_launch(server->debugger) != NULL);
    return NULL;
}

// The lanes of a warp

struct error *evaluate_in_lanes(struct server *server, const struct frame *frame, const char *expression,
                                struct lane_row **lanes, size_t *count)
{
    size_t expression_count = expression ? 1 : 0;
    struct frame previous = select_frame_briefly(frame);
    struct error *error =
        debugger_lanes(server->debugger, &expression, expression_count, false, &server->items.arena, lanes, count);
    frame_select(&previous);
    return error;
}

static struct error *add_lane_headings(struct server *server, const struct frame *frame, json_t *body)
{
    struct lane_row *lanes;
    size_t count;
    TRY(evaluate_in_lanes(server, frame, NULL, &lanes, &count));

    json_t *headings = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(headings, json_pack("{s:o, s:s, s:b}", "thread", json_dim3(lanes[i].thread), "state",
                                                  thread_state_name(lanes[i].state), "active", lanes[i].is_with_focus));
    }
    json_add(body, "{s:o}", "lanes", headings);
    return NULL;
}

static json_t *describe_row(struct server *server, const struct frame *frame, const char *expression, bool is_local)
{
    struct lane_row *lanes;
    size_t count = 0;
    struct error *error = evaluate_in_lanes(server, frame, expression, &lanes, &count);

    json_t *values = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(values, lanes[i].values ? json_text(lanes[i].values[0]) : json_null());

    json_t *row =
        json_pack("{s:o, s:b, s:o}", "expression", json_text(expression), "local", is_local, "values", values);
    if (error)
        json_add(row, "{s:o}", "error", json_text(error->message));
    error_free(error);
    return row;
}

static void add_rows_of_locals(struct server *server, const struct frame *frame, json_t *rows)
{
    item_list locals = {0};
    list_named_children(server, &(struct tree_item){.kind = ITEM_WARP_SCOPE, .frame = *frame}, &locals);
    VEC_EACH(local, locals)
        json_array_append_new(rows, describe_row(server, frame, local->value.path, true));
    VEC_FREE(locals);
}

struct error *on_lanes(struct server *server, json_t *arguments, json_t *body)
{
    // The view stays open while the user looks at a host frame, which has no lanes.
    struct frame frame;
    TRY(requested_frame(server, arguments, &frame));
    if (frame.side == FRAME_HOST)
        frame = stack_innermost_device_frame(server->debugger);
    TRY(add_lane_headings(server, &frame, body));

    json_t *rows = json_array();
    json_add(body, "{s:o}", "rows", rows);
    JSON_EACH(expression, json_object_get(arguments, "expressions")) {
        if (!json_is_string(expression))
            return error_new("\"expressions\" must hold only strings.");
        json_array_append_new(rows, describe_row(server, &frame, json_string_value(expression), false));
    }

    if (json_flag(arguments, "locals"))
        add_rows_of_locals(server, &frame, rows);
    return NULL;
}

// The threads of a block

// Threads that are on one line in one state.
struct line_group {
    enum thread_state state;
    struct stack_frame frame; // Of the first of them. It is zeroed if they have exited.
    int count;
};

typedef VEC(struct line_group) line_group_list;

static bool is_same_group(const struct line_group *a, const struct line_group *b)
{
    return a->state == b->state && a->frame.position.file == b->frame.position.file &&
           a->frame.position.line == b->frame.position.line;
}

// Counts a thread in its group, and gives that group's index.
static size_t join_group(struct server *server, struct dim3 thread, line_group_list *groups)
{
    struct line_group own = {.count = 1};
    own.state = debugger_peek(server->debugger, thread, &own.frame);

    for (size_t i = 0; i < groups->count; i++) {
        if (is_same_group(&groups->items[i], &own)) {
            groups->items[i].count++;
            return i;
        }
    }

    VEC_PUSH(*groups, own);
    return groups->count - 1;
}

static json_t *describe_group(struct server *server, const struct line_group *group)
{
    json_t *description = json_pack("{s:s, s:i}", "state", thread_state_name(group->state), "count", group->count);
    if (group->state != THREAD_EXITED)
        json_add(description, "{s:o*}", "function", json_text(group->frame.scope.routine->name));
    add_source_line(server, description, "source", group->frame.position);
    return description;
}

struct error *on_block(struct server *server, json_t *arguments, json_t *body)
{
    struct focus focus;
    TRY(debugger_focus(server->debugger, &focus));

    line_group_list groups = {0};
    json_t *group_of_thread = json_array();
    for (uint64_t i = 0; i < dim3_volume(focus.block_size); i++) {
        size_t group = join_group(server, dim3_position(focus.block_size, i), &groups);
        json_array_append_new(group_of_thread, json_integer((json_int_t)group));
    }

    json_t *descriptions = json_array();
    VEC_EACH(group, groups)
        json_array_append_new(descriptions, describe_group(server, group));
    VEC_FREE(groups);

    json_add(body, "{s:o, s:o}", "groups", descriptions, "threads", group_of_thread);
    return NULL;
}
