// Requests that change a value, or prepare to watch one.
#include "dap/server.h"

// A child of a container, or else an expression.
static struct error *find_target(struct server *server, json_t *arguments, const char *key, struct item *target)
{
    struct item parent;
    const char *name;
    struct dap_frame frame;
    TRY(json_take(arguments, "{s:s}", key, &name));
    if (!json_integer_value(json_object_get(arguments, "variablesReference"))) {
        TRY(requested_frame(server, arguments, &frame));
        return item_compile(server, frame, name, target);
    }
    TRY(item_find(server, arguments, "variablesReference", &parent));
    return item_child(server, &parent, name, target);
}

static struct error *change(struct server *server, json_t *arguments, const char *key, json_t *body)
{
    struct item target;
    const char *value;
    TRY(json_take(arguments, "{s:s}", "value", &value));
    TRY(find_target(server, arguments, key, &target));
    struct host_value *changed = target.host ? arena_copy(&server->stop_arena, target.host, sizeof *target.host) : NULL;
    TRY(changed ? debugger_host_assign(server->debugger, target.host, value, &changed->value)
                : debugger_assign(server->debugger, target.frame.index, target.expression, value));
    target.host = changed;
    server->values_changed = true;
    return describe_value(server, &target, arguments, "value", body);
}

struct error *on_set_variable(struct server *server, json_t *arguments, json_t *body)
{
    return change(server, arguments, "name", body);
}

struct error *on_set_expression(struct server *server, json_t *arguments, json_t *body)
{
    return change(server, arguments, "expression", body);
}

static struct error *find_watchable(struct server *server, json_t *arguments, struct item *target)
{
    uint64_t reference, address;
    json_int_t size = 0;
    TRY(json_take(arguments, "{s?I}", "bytes", &size));
    if (json_flag(arguments, "asAddress")) {
        TRY(read_address(arguments, "name", &reference, &address));
        return item_compile(server, selected_frame(server),
                            arena_format(&server->stop_arena, "*(char *)0x%lx@%lld", address, MAX(size, 1)), target);
    }
    TRY(find_target(server, arguments, "name", target));
    if (!target->path)
        return error_new("It cannot be watched, because no expression names it here.");
    return size ? item_compile(server, target->frame,
                               arena_format(&server->stop_arena, "*(char *)&(%s)@%lld", target->path, size), target)
                : NULL;
}

// The id is a frame's and an expression, as in "7:tile[3]".
struct error *on_data_breakpoint_info(struct server *server, json_t *arguments, json_t *body)
{
    struct item target = {0};
    struct error *error = find_watchable(server, arguments, &target);
    if (error)
        json_add(body, "{s:n, s:o}", "dataId", "description", json_text(error->message));
    else
        json_add(body, "{s:o, s:o, s:o}", "dataId",
                 json_text(arena_format(&server->stop_arena, "%lld:%s",
                                        item_number(server, (struct item){ITEM_FRAME, target.frame}), target.path)),
                 "description", json_text(target.path), "accessTypes",
                 target.host || expression_is_in_memory(target.expression)
                     ? json_pack("[s, s, s]", "write", "read", "readWrite")
                     : json_pack("[s]", "write"));
    error_free(error);
    return NULL;
}
