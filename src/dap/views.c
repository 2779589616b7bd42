// The requests that warpstep adds, for an editor's views of many threads and values at once.

#include "dap/server.h"

static json_t *json_dim3(struct dim3 value)
{
    return json_pack("[I, I, I]", (json_int_t)value.x, (json_int_t)value.y, (json_int_t)value.z);
}

static struct error *read_dim3(json_t *arguments, const char *key, struct dim3 *value)
{
    json_t *given = json_object_get(arguments, key);
    json_int_t x = 0, y = 0, z = 0;
    if (!given)
        return NULL;
    if (json_unpack(given, "[I, I, I!]", &x, &y, &z) != 0 || (uint64_t)(x | y | z) > UINT32_MAX)
        return error_new("A %s is three coordinates, each from 0 to %u.", key, UINT32_MAX);
    *value = (struct dim3){(uint32_t)x, (uint32_t)y, (uint32_t)z};
    return NULL;
}

struct error *on_focus(struct server *server, json_t *arguments, json_t *body)
{
    struct focus focus;
    TRY(debugger_focus(server->debugger, &focus));
    TRY(read_dim3(arguments, "block", &focus.block));
    TRY(read_dim3(arguments, "thread", &focus.thread));
    if (json_object_get(arguments, "block") || json_object_get(arguments, "thread")) {
        TRY(debugger_set_focus(server->debugger, focus.block, focus.thread));
        server->focus_moved = true;
        TRY(debugger_focus(server->debugger, &focus));
    }
    AUTO_FREE char *kernel = demangle_briefly(focus.kernel->name);
    int number = (int)dim3_index(focus.block_size, focus.thread);
    json_add(body, "{s:o, s:o, s:o, s:o, s:o, s:i, s:i, s:s}", "kernel", json_text(kernel), "gridSize",
             json_dim3(focus.grid_size), "blockSize", json_dim3(focus.block_size), "block", json_dim3(focus.block),
             "thread", json_dim3(focus.thread), "warp", number / WARP_SIZE, "lane", number % WARP_SIZE, "state",
             focus_state_name(&focus));
    return NULL;
}

struct error *lane_values(struct server *server, struct dap_frame frame, const char *expression,
                          struct lane_row **lanes, size_t *count)
{
    struct dap_frame selected = borrow_frame(server, frame);
    struct error *error =
        debugger_lanes(server->debugger, &expression, expression != NULL, false, &server->stop_arena, lanes, count);
    borrow_frame(server, selected);
    return error;
}

static json_t *describe_row(struct server *server, struct dap_frame frame, const char *expression, bool local)
{
    struct lane_row *lanes;
    size_t count = 0;
    json_t *values = json_array();
    struct error *error = lane_values(server, frame, expression, &lanes, &count);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(values, lanes[i].values ? json_text(lanes[i].values[0]) : json_null());
    json_t *row = json_pack("{s:o, s:b, s:o, s:o*}", "expression", json_text(expression), "local", local, "values",
                            values, "error", json_text(error ? error->message : NULL));
    error_free(error);
    return row;
}

struct error *on_lanes(struct server *server, json_t *arguments, json_t *body)
{
    struct lane_row *lanes;
    size_t count;
    struct dap_frame frame;
    TRY(requested_frame(server, arguments, &frame));
    frame = frame.host ? (struct dap_frame){0} : frame;
    TRY(lane_values(server, frame, NULL, &lanes, &count));
    json_t *headings = json_array(), *rows = json_array();
    json_add(body, "{s:o, s:o}", "lanes", headings, "rows", rows);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(headings,
                              json_pack("{s:o, s:s, s:b}", "thread", json_dim3(lanes[i].thread), "state",
                                        thread_state_names[lanes[i].state], "active", lanes[i].is_with_focus));
    JSON_EACH(text, json_object_get(arguments, "expressions")) {
        if (!json_is_string(text))
            return error_new("\"expressions\" must hold only strings.");
        json_array_append_new(rows, describe_row(server, frame, json_string_value(text), false));
    }
    item_list locals = {0};
    if (json_flag(arguments, "locals"))
        item_named_children(server, &(struct item){ITEM_WARP, frame}, &locals);
    VEC_EACH(local, locals)
        json_array_append_new(rows, describe_row(server, frame, local->path, true));
    VEC_FREE(locals);
    return NULL;
}

struct error *on_block(struct server *server, json_t *arguments, json_t *body)
{
    struct focus focus;
    TRY(debugger_focus(server->debugger, &focus));
    json_t *groups = json_array(), *threads = json_array();
    VEC(struct group {
        enum thread_state state;
        struct stack_frame frame;
        int count;
    })
    found = {0};
    for (uint64_t i = 0; i < dim3_volume(focus.block_size); i++) {
        struct group own = {0};
        own.state = debugger_peek(server->debugger, dim3_position(focus.block_size, i), &own.frame);
        size_t at = 0;
        while (at < found.count &&
               (found.items[at].state != own.state || found.items[at].frame.position.file != own.frame.position.file ||
                found.items[at].frame.position.line != own.frame.position.line))
            at++;
        if (at == found.count)
            VEC_PUSH(found, own);
        found.items[at].count++;
        json_array_append_new(threads, json_integer((json_int_t)at));
    }
    VEC_EACH(each, found) {
        json_t *group =
            json_pack("{s:s, s:i, s:o*}", "state", thread_state_names[each->state], "count", each->count, "function",
                      json_text(each->state == THREAD_EXITED ? NULL : each->frame.scope.routine->name));
        add_source_line(server, group, "source", each->frame.position);
        json_array_append_new(groups, group);
    }
    VEC_FREE(found);
    json_add(body, "{s:o, s:o}", "groups", groups, "threads", threads);
    return NULL;
}

struct error *on_origin(struct server *server, json_t *arguments, json_t *body)
{
    AUTO_TEXT struct text message = {0};
    struct stop stop;
    const char *expression;
    struct dap_frame frame;
    TRY(json_take(arguments, "{s:s}", "expression", &expression));
    TRY(requested_frame(server, arguments, &frame));
    borrow_frame(server, frame);
    TRY(debugger_origin(server->debugger, expression, &stop));
    if (stop.kind == STOP_ORIGIN)
        describe_access(server, &stop, &message);
    else
        text_add(&message, stop.kind == STOP_ORIGIN_ELSEWHERE ? stop.message : "The search was interrupted.");
    json_add(body, "{s:b, s:o}", "moved", stop.kind != STOP_ORIGIN_ELSEWHERE, "message", json_text(message.bytes));
    return NULL;
}
