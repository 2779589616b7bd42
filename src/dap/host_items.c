// The variables of host frames, which come from gdb.
#include "dap/server.h"

enum { BATCH = 1000 }; // The most that the debugger gives at once.

static struct item host_item(const struct item *parent, const struct host_value *value, const char *path)
{
    return (struct item){ITEM_HOST_VALUE, parent->frame, value->name, path, .host = value};
}

static bool is_pointer(const struct host_value *value)
{
    return ends_with(value->type, "*") || ends_with(value->type, "* const");
}

// What a pretty-printer shows, a base class and an anonymous member have no expression.
static const char *child_path(struct server *server, const struct item *parent, const struct host_value *child)
{
    const char *object = as_operand(server, parent->path), *name = child->name;
    if (!object || parent->host->has_more || string_equal(name, child->type) || *name == '<')
        return NULL;
    if (*name == '*')
        return arena_format(&server->stop_arena, "*%s", object);
    return arena_format(&server->stop_arena, "%s%s%s", object,
                        *name == '['               ? ""
                        : is_pointer(parent->host) ? "->"
                                                   : ".",
                        name);
}

// Gives how many it added.
static size_t add_batch(struct server *server, const struct item *parent, uint64_t first, uint64_t wanted,
                        item_list *children)
{
    const struct host_value *values;
    size_t count = 0;
    error_free(debugger_host_children(server->debugger, parent->host, first, wanted, &values, &count));
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(*children, host_item(parent, &values[i], child_path(server, parent, &values[i])));
    return count;
}

bool host_has_elements(const struct host_value *value)
{
    return value->is_array && !value->has_more;
}

void host_named_children(struct server *server, const struct item *parent, item_list *children)
{
    const struct host_value *values;
    size_t count = 0;
    if (parent->kind == ITEM_LOCALS || parent->kind == ITEM_ARGUMENTS)
        error_free(debugger_host_variables(server->debugger, parent->frame.host, &values, &count));
    for (size_t i = 0; i < count; i++)
        if (values[i].is_parameter == (parent->kind == ITEM_ARGUMENTS))
            VEC_PUSH(*children, host_item(parent, &values[i], values[i].name));
    if (parent->kind != ITEM_HOST_VALUE || host_has_elements(parent->host) ||
        add_batch(server, parent, parent->first, BATCH, children) < BATCH)
        return;
    // A container does not say how long it is.
    struct item rest = *parent;
    rest.first += BATCH;
    rest.name = arena_format(&server->stop_arena, "[%lu..]", rest.first);
    VEC_PUSH(*children, rest);
}

void host_list_elements(struct server *server, const struct item *range, item_list *children)
{
    for (uint64_t done = 0; done < range->count; done += BATCH)
        add_batch(server, range, range->first + done, MIN(range->count - done, BATCH), children);
}

void describe_host_value(struct server *server, const struct item *item, const char *key, json_t *description)
{
    const struct host_value *value = item->host;
    bool opens = value->children || value->has_more;
    json_add(description, "{s:o, s:o, s:I}", key, json_text(item->first ? "..." : value->value), "type",
             json_text(value->type), "variablesReference", opens ? item_number(server, *item) : 0);
    if (opens && host_has_elements(value))
        json_add(description, "{s:I}", "indexedVariables", (json_int_t)MIN(value->children, INT32_MAX));
    // At a stop in a kernel, an address means what it does to the kernel.
    if (is_pointer(value) && starts_with(value->value, "0x") && (server->stop.on_host || value->device_address))
        json_add(description, "{s:o}", "memoryReference", json_address(strtoull(value->value, NULL, 16)));
}
