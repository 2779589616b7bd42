// The tree that an editor opens: scopes, variables and their parts.
#include <ctype.h>

#include "dap/server.h"

json_int_t item_number(struct server *server, struct item item)
{
    size_t at = item.kind == ITEM_FRAME ? 0 : server->items.count;
    while (at < server->items.count &&
           (server->items.items[at].kind != ITEM_FRAME || server->items.items[at].frame.index != item.frame.index ||
            server->items.items[at].frame.host != item.frame.host))
        at++;
    if (at == server->items.count)
        VEC_PUSH(server->items, item);
    return server->items_forgotten + (json_int_t)at + 1;
}

struct error *item_find(struct server *server, json_t *arguments, const char *key, struct item *item)
{
    json_int_t number;
    TRY(json_take(arguments, "{s:I}", key, &number));
    if (number <= server->items_forgotten || (size_t)(number - server->items_forgotten) > server->items.count)
        return error_new("The %s %lld is not one of this stop's.", key, number);
    *item = server->items.items[number - server->items_forgotten - 1];
    return NULL;
}

void items_forget(struct server *server)
{
    server->items_forgotten += (json_int_t)server->items.count;
    server->items.count = 0;
    arena_release(&server->stop_arena);
}

struct environment item_environment(struct server *server, const struct item *item)
{
    return debugger_environment(server->debugger, item->frame.index);
}

struct error *item_compile(struct server *server, struct dap_frame frame, const char *text, struct item *item)
{
    const char *kept = arena_format(&server->stop_arena, "%s", text);
    *item = (struct item){frame.host ? ITEM_HOST_VALUE : ITEM_VALUE, frame, kept, kept};
    if (frame.host)
        return debugger_host_evaluate(server->debugger, frame.host, text, &item->host);
    struct environment environment = item_environment(server, item);
    return expression_compile(text, &environment, &server->stop_arena, &item->expression);
}

static void add_compiled(struct server *server, const struct item *parent, const char *text, item_list *children)
{
    struct item child;
    const char *name, *reason;
    struct error *error = item_compile(server, parent->frame, text, &child);
    if (!error && !expression_absent_part(child.expression, &name, &reason))
        VEC_PUSH(*children, child);
    error_free(error);
}

static enum item_kind scope_of(const struct variable *variable, bool is_global)
{
    const struct ptx_variable *storage =
        variable->location.kind == LOCATION_MEMORY ? variable->location.variable : NULL;
    return storage && storage->space == PTX_SHARED ? ITEM_SHARED
           : is_global                             ? ITEM_GLOBALS
           : variable->is_parameter                ? ITEM_ARGUMENTS
                                                   : ITEM_LOCALS;
}

// A variable that another of its name hides is numbered, and no expression leads to it.
static void add_variables(struct server *server, const struct item *parent, item_list *children)
{
    struct environment environment = item_environment(server, parent);
    variable_list variables = {0};
    scope_variables(environment.scope, &variables);
    size_t local_count = variables.count;
    if (parent->kind == ITEM_GLOBALS || parent->kind == ITEM_SHARED)
        scope_globals(environment.scope, &variables);
    for (size_t i = 0; i < variables.count; i++) {
        const struct variable *variable = &variables.items[i];
        enum item_kind scope = scope_of(variable, i >= local_count);
        if ((scope != parent->kind &&
             (parent->kind != ITEM_WARP || (scope != ITEM_LOCALS && scope != ITEM_ARGUMENTS))) ||
            (i >= local_count && variable->location.kind == LOCATION_ABSENT))
            continue;
        unsigned namesakes = 0;
        for (size_t j = 0; j < i; j++)
            namesakes += string_equal(variables.items[j].name, variable->name);
        struct item child = {
            parent->kind == ITEM_WARP ? ITEM_LANES : ITEM_VALUE, parent->frame,
            namesakes ? arena_format(&server->stop_arena, "%s #%u", variable->name, namesakes + 1) : variable->name,
            namesakes ? NULL : variable->name, expression_of_variable(variable, &environment, &server->stop_arena)};
        if (child.kind == ITEM_VALUE || (child.path && type_is_scalar(expression_type(child.expression))))
            VEC_PUSH(*children, child);
    }
    VEC_FREE(variables);
}

static void add_registers(struct server *server, const struct item *parent, item_list *children)
{
    const struct ptx_body *body = item_environment(server, parent).scope.function->body;
    for (size_t i = 0; i < body->register_range_count; i++) {
        const struct ptx_register_range *range = &body->register_ranges[i];
        for (uint32_t number = 0; number < MAX(range->count, 1); number++) {
            AUTO_TEXT struct text name = {0};
            text_format(&name, range->count ? "%%%s%u" : "%%%s", range->name + (range->name[0] == '%'), number);
            add_compiled(server, parent, name.bytes, children);
        }
    }
}

const char *as_operand(struct server *server, const char *path)
{
    for (const char *at = path; at && *at; at += starts_with(at, "->") ? 2 : 1)
        if (!isalnum((unsigned char)*at) && !strchr("_.[]$#", *at) && !starts_with(at, "->"))
            return arena_format(&server->stop_arena, "(%s)", path);
    return path;
}

static const char *member_path(struct server *server, const char *object, const char *selector,
                               const struct member *member)
{
    struct arena *arena = &server->stop_arena;
    const char *operand = as_operand(server, object), *star = *selector == '.' ? "" : "*";
    if (!object || (member->is_base && !member->type->name))
        return NULL;
    if (member->is_base)
        return arena_format(arena, "*(%s *)%s%s", member->type->name, *star ? "" : "&", operand);
    return member->name ? arena_format(arena, "%s%s%s", operand, selector, member->name)
                        : arena_format(arena, "%s%s", star, object);
}

static void add_members(struct server *server, const struct item *parent, const struct expression *object,
                        const char *selector, item_list *children)
{
    size_t count;
    const struct member *members = type_members(expression_type(object), &count);
    for (size_t i = 0; i < expression_child_count(object); i++) {
        struct item child = {ITEM_VALUE, parent->frame,
                             .path = member_path(server, parent->path, selector, &members[i])};
        child.expression = expression_child(object, i, &server->stop_arena, &child.name);
        VEC_PUSH(*children, child);
    }
}

// An array is itself. A pointer is all the elements from there to the end of the object that it points into.
static const struct expression *as_array(struct server *server, const struct item *item)
{
    return expression_elements(item->expression, item_environment(server, item).subject, &server->stop_arena);
}

static bool points_to_struct(const struct item *item)
{
    const struct type *type = expression_type(item->expression);
    return item->kind == ITEM_VALUE && type->kind == TYPE_POINTER && type->target->kind == TYPE_STRUCT;
}

static void add_parts(struct server *server, const struct item *parent, item_list *children)
{
    const char *name;
    if (expression_type(parent->expression)->kind == TYPE_STRUCT)
        add_members(server, parent, parent->expression, ".", children);
    const struct expression *array = points_to_struct(parent) ? as_array(server, parent) : NULL;
    if (!array)
        return;
    add_members(server, parent, expression_child(array, 0, &server->stop_arena, &name), "->", children);
    if (expression_child_count(array) > 1)
        VEC_PUSH(*children, {ITEM_RANGE, parent->frame, "[elements]", parent->path, array,
                             .count = expression_child_count(array)});
}

static void add_lanes(struct server *server, const struct item *parent, item_list *children)
{
    struct lane_row *lanes;
    size_t count = 0;
    error_free(lane_values(server, parent->frame, parent->path, &lanes, &count));
    for (size_t i = 0; i < count; i++) {
        const char *text = lanes[i].values                   ? lanes[i].values[0]
                           : lanes[i].state == THREAD_EXITED ? "<finished>"
                                                             : "<in another function>";
        const char *name =
            arena_format(&server->stop_arena, "lane %zu%s", i, lanes[i].is_with_focus ? "" : " (inactive)");
        VEC_PUSH(*children, {ITEM_TEXT, parent->frame, name, .text = text});
    }
}

void item_named_children(struct server *server, const struct item *parent, item_list *children)
{
    static const char *const coordinates[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    if (parent->frame.host) {
        host_named_children(server, parent, children);
        return;
    }
    if (parent->kind == ITEM_LOCALS && parent->frame.index == 0 && server->stop.returned)
        VEC_PUSH(*children, {ITEM_VALUE, parent->frame, "(returned)", NULL, server->stop.returned});
    if (parent->kind == ITEM_LOCALS && !item_environment(server, parent).scope.routine->entry)
        VEC_PUSH(*children, {ITEM_TEXT, parent->frame, "(no variables)", .text = "Build with nvcc -G to see them."});
    switch (parent->kind) {
    case ITEM_ARGUMENTS:
    case ITEM_LOCALS:
    case ITEM_SHARED:
    case ITEM_GLOBALS:
    case ITEM_WARP:
        add_variables(server, parent, children);
        break;
    case ITEM_COORDINATES:
        for (size_t i = 0; i < COUNT_OF(coordinates); i++)
            add_compiled(server, parent, coordinates[i], children);
        break;
    case ITEM_REGISTERS:
        add_registers(server, parent, children);
        break;
    case ITEM_LANES:
        add_lanes(server, parent, children);
        break;
    case ITEM_VALUE:
        add_parts(server, parent, children);
        break;
    default:
        break;
    }
}

struct item item_elements(struct server *server, const struct item *parent)
{
    if (parent->kind == ITEM_RANGE)
        return *parent;
    if (parent->host)
        return (struct item){ITEM_RANGE,
                             parent->frame,
                             parent->name,
                             parent->path,
                             .count = host_has_elements(parent->host) ? parent->host->children : 0,
                             parent->host};
    const struct expression *array =
        parent->kind == ITEM_VALUE && !points_to_struct(parent) ? as_array(server, parent) : NULL;
    return (struct item){ITEM_RANGE,   parent->frame, parent->name,
                         parent->path, array,         .count = array ? expression_child_count(array) : 0};
}

void item_list_elements(struct server *server, const struct item *range, item_list *children)
{
    if (range->host) {
        host_list_elements(server, range, children);
        return;
    }
    const char *array = as_operand(server, range->path);
    for (uint64_t i = 0; i < range->count; i++) {
        struct item child = {ITEM_VALUE, range->frame};
        child.expression = expression_child(range->expression, range->first + i, &server->stop_arena, &child.name);
        child.path = array ? arena_format(&server->stop_arena, "%s%s", array, child.name) : NULL;
        VEC_PUSH(*children, child);
    }
}

struct error *item_child(struct server *server, const struct item *parent, const char *name, struct item *child)
{
    item_list children = {0};
    struct item range = item_elements(server, parent);
    uint64_t index = name[0] == '[' ? strtoull(name + 1, NULL, 10) : UINT64_MAX;
    item_named_children(server, parent, &children);
    range.count = index - range.first < range.count;
    range.first = index;
    item_list_elements(server, &range, &children);
    *child = (struct item){0};
    VEC_EACH(each, children)
        *child = !child->name && string_equal(each->name, name) ? *each : *child;
    VEC_FREE(children);
    if (!child->name)
        return error_new("There is no %s there.", name);
    return child->kind == ITEM_VALUE || child->kind == ITEM_HOST_VALUE
               ? NULL
               : error_new("Choose one value. For a lane's, first move the focus to it.");
}
