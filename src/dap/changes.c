// Finds the value that a request names, and assigns to it or says how it can be watched.
#include "dap/changes.h"

#include "dap/children.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "dap/variables.h"
#include "debugger/motion/travel.h"

// The text under `key` is the name of a child if the request names a parent, and otherwise an expression.
static struct error *find_target(struct server *server, json_t *arguments, const char *key, struct tree_item *target)
{
    const char *text;
    TRY(json_take(arguments, "{s:s}", key, &text));

    if (json_number(arguments, "variablesReference")) {
        struct tree_item parent;
        TRY(requested_item(&server->items, arguments, "variablesReference", &parent));
        return find_child_value(server, &parent, text, target);
    }

    struct frame frame;
    TRY(requested_frame(server, arguments, &frame));
    return item_evaluate(&server->items, &frame, text, target);
}

static struct error *assign(struct server *server, json_t *arguments, const char *target_key, json_t *body)
{
    const char *source;
    struct tree_item target;
    TRY(json_take(arguments, "{s:s}", "value", &source));
    TRY(refuse_in_past(server->debugger, "change a value"));
    TRY(find_target(server, arguments, target_key, &target));

    TRY(value_assign(&target.value, source, &server->items.arena));
    server->stop.news.values_changed = true;
    return describe_value(server, &target, arguments, "value", body);
}

struct error *on_set_variable(struct server *server, json_t *arguments, json_t *body)
{
    return assign(server, arguments, "name", body);
}

struct error *on_set_expression(struct server *server, json_t *arguments, json_t *body)
{
    return assign(server, arguments, "expression", body);
}

static struct error *find_bytes_at_address(struct server *server, json_t *arguments, json_int_t size,
                                           struct tree_item *target)
{
    uint64_t reference, address;
    TRY(json_take_address(arguments, "name", &reference, &address));

    struct frame frame = frame_selected(server->debugger);
    const char *expression = arena_format(&server->items.arena, "*(char *)0x%lx@%lld", address, MAX(size, 1));
    return item_evaluate(&server->items, &frame, expression, target);
}

// The result has a path. A request that gives "bytes" watches that many, whatever the value's own size.
static struct error *find_watchable(struct server *server, json_t *arguments, struct tree_item *target)
{
    json_int_t size = 0;
    TRY(json_take(arguments, "{s?I}", "bytes", &size));
    if (json_flag(arguments, "asAddress"))
        return find_bytes_at_address(server, arguments, size, target);

    TRY(find_target(server, arguments, "name", target));
    if (!target->value.path)
        return error_new("It cannot be watched, because no expression names it here.");
    if (!size)
        return NULL;

    struct frame frame = target->frame;
    const char *expression = arena_format(&server->items.arena, "*(char *)&(%s)@%lld", target->value.path, size);
    return item_evaluate(&server->items, &frame, expression, target);
}

static json_t *describe_access_types(const struct value *value)
{
    if (value_can_watch_reads(value))
        return json_pack("[s, s, s]", "write", "read", "readWrite");
    return json_pack("[s]", "write");
}

struct error *on_data_breakpoint_info(struct server *server, json_t *arguments, json_t *body)
{
    struct tree_item target;
    struct error *error = find_watchable(server, arguments, &target);
    if (error) {
        // The protocol has this request succeed with a null id, and the reason as its description.
        json_add(body, "{s:n, s:o}", "dataId", "description", json_text(error->message));
        error_free(error);
        return NULL;
    }

    const char *path = target.value.path;
    const char *id = arena_format(&server->items.arena, "%lld:%s", frame_number(&server->items, &target.frame), path);
    json_add(body, "{s:o, s:o}", "dataId", json_text(id), "description", json_text(path));
    json_add(body, "{s:o}", "accessTypes", describe_access_types(&target.value));
    return NULL;
}
