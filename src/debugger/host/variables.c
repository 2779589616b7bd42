// Creates gdb's variable objects, and reads their descriptions.
#include "debugger/host/variables.h"

#include <ctype.h>

#include "debugger/host/nodes.h"
#include "debugger/host/presented.h"
#include "debugger/host/process.h"
#include "debugger/host/requests.h"
#include "debugger/host/rewrite.h"
#include "debugger/host/tokens.h"
#include "debugger/state.h"
#include "debugger/value.h"
#include "device/inspect.h"
#include "eval/members.h"
#include "eval/presented_parts.h"

// A device pointer shows only so much of what it points to.
enum { MOST_POINTEE_BYTES = 1 << 16, MOST_POINTEES = 1000 };

typedef VEC(struct host_value) host_value_list;

// Frees the list.
static struct host_values keep_values(struct debugger *debugger, host_value_list *list)
{
    struct host_values kept = {VEC_TO_ARENA(&debugger->host.arena, *list), list->count};
    VEC_FREE(*list);
    return kept;
}

static uint64_t count_pointees(struct debugger *debugger, const struct host_value *pointer)
{
    uint64_t size = 0;
    const char *question = arena_format(&debugger->host.arena, "sizeof(*(%s)0)", pointer->type);
    error_free(host_number(debugger, &pointer->frame, question, &size));
    if (!size || strstr(pointer->type, "void"))
        return 0;

    // A read stops at the end of the allocation, which shows how long that is.
    AUTO_FREE void *bytes = allocate(MOST_POINTEE_BYTES);
    size_t readable = device_read(debugger->device, pointer->device_address, bytes, MOST_POINTEE_BYTES);
    return MIN(readable / size, MOST_POINTEES);
}

// A pointer into device memory opens as the elements that lie there.
static void note_device_pointer(struct debugger *debugger, struct host_value *value)
{
    bool is_pointer = starts_with(value->value, "0x") && strchr(value->type, '*');
    if (!is_pointer || !is_plain_text(value->type, " *:<>,"))
        return;
    uint64_t address = strtoull(value->value, NULL, 16);
    if (!device_hides(debugger->device, address))
        return;

    value->device_address = address;
    value->children = count_pointees(debugger, value);
    value->is_array = true;
}

// `name` is for an object that gdb gives no name of its own.
static struct host_value parse_value(struct debugger *debugger, const json_t *object, const struct host_frame *frame,
                                     const char *name)
{
    struct arena *arena = &debugger->host.arena;
    struct host_value value = {.name = mi_keep(arena, object, "exp", name),
                               .value = mi_keep(arena, object, "value", ""),
                               .type = mi_keep(arena, object, "type", ""),
                               .frame = *frame,
                               .handle = mi_keep(arena, object, "name", ""),
                               .children = mi_number(object, "numchild")};
    if (!*value.value)
        value.value = "<unreadable>";

    // A "dynamic" object is one that a pretty-printer shows. Its children are not counted in advance.
    value.has_more = mi_is(object, "dynamic", "1") && !mi_is(object, "displayhint", "string");
    value.is_array = ends_with(value.type, "]") || mi_is(object, "displayhint", "array");
    note_device_pointer(debugger, &value);
    return value;
}

static struct error *create_object(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                   struct host_value *value)
{
    struct arena *arena = &debugger->host.arena;
    struct host_request request = {.frame = frame,
                                   .operation = "-var-create",
                                   .parameters = arena_format(arena, "- * %s", mi_quote(arena, expression)),
                                   .may_call = strchr(expression, '(') != NULL};
    json_auto_t *results = NULL;
    TRY(host_ask_in_frame(debugger, request, &results, NULL));

    *value = parse_value(debugger, results, frame, expression);
    VEC_PUSH(debugger->host.handles, value->handle);
    return NULL;
}

const struct host_value *host_object_for(struct debugger *debugger, const struct host_frame *frame, const char *text)
{
    struct host_value *value = ARENA_NEW(&debugger->host.arena, struct host_value);
    struct error *error = create_object(debugger, frame, text, value);
    if (error)
        value = NULL;
    error_free(error);
    return value;
}

// The text has been rewritten.
static struct error *evaluate_once(struct debugger *debugger, const struct host_frame *frame, const char *text,
                                   struct host_value *value)
{
    const struct type *type = host_type_of(debugger, frame, text);
    if (type && type_has_presented_part(type))
        return host_evaluate_to_node(debugger, frame, text, &value->node);
    return create_object(debugger, frame, text, value);
}

struct error *host_evaluate(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                            const struct host_value **result)
{
    // A variable object that cannot be read is not an error, so device memory is looked for at once.
    struct staging *staging = &debugger->host.staging;
    staging_drop_unkept(staging);
    struct host_value *value = ARENA_NEW(&debugger->host.arena, struct host_value);
    struct rewrite_options options = {
        .stages = true, .may_call = strchr(expression, '(') != NULL, .own_value = &value->node};
    AUTO_TEXT struct text rewritten = {0};
    TRY(host_rewrite(debugger, frame, expression, options, &rewritten));

    // gdb reads the copies again whenever the object is opened.
    size_t first_new_copy = staging->kept;
    staging->kept = staging->copies.count;

    if (!value->node)
        TRY(evaluate_once(debugger, frame, text_string(&rewritten), value));
    value->name = arena_format(&debugger->host.arena, "%s", expression);
    TRY(host_write_back(debugger, first_new_copy));
    *result = value;
    return NULL;
}

struct error *host_assign(struct debugger *debugger, const struct host_value *target, const char *source,
                          const char **result)
{
    if (!target->handle)
        return error_new("That value cannot be changed.");

    struct arena *arena = &debugger->host.arena;
    struct host_request request = {
        .frame = &target->frame,
        .operation = "-var-assign",
        .parameters = arena_format(arena, "%s %s", mi_quote(arena, target->handle), mi_quote(arena, source)),
        .may_call = true};
    json_auto_t *results = NULL;
    TRY(host_ask_in_frame(debugger, request, &results, NULL));

    staging_drop_unkept(&debugger->host.staging);
    TRY(host_write_back(debugger, 0));
    *result = mi_keep(arena, results, "value", "");
    return NULL;
}

// A frame's variables

static bool has_name(const host_value_list *list, const char *name)
{
    VEC_EACH(value, *list)
        if (string_equal(value->name, name))
            return true;
    return false;
}

// `option` tells gdb which values to include. The variables come innermost first.
static struct error *ask_variables(struct debugger *debugger, const struct host_frame *frame, const char *option,
                                   bool only_arguments, host_value_list *list)
{
    struct host_request request = {.frame = frame, .operation = "-stack-list-variables", .parameters = option};
    json_auto_t *results = NULL;
    TRY(host_ask_in_frame(debugger, request, &results, NULL));

    struct arena *arena = &debugger->host.arena;
    const json_t *tuples = json_object_get(results, "variables");
    for (size_t i = 0; i < json_array_size(tuples); i++) {
        const json_t *tuple = json_array_get(tuples, i);
        struct host_value value = {.name = mi_keep(arena, tuple, "name", ""),
                                   .value = mi_keep(arena, tuple, "value", "..."),
                                   .type = mi_keep(arena, tuple, "type", ""),
                                   .frame = *frame,
                                   .is_parameter = mi_text(tuple, "arg") != NULL};
        if (only_arguments && !value.is_parameter)
            continue;

        // gdb would give a hidden variable the value of the one that hides it.
        if (!has_name(list, value.name))
            VEC_PUSH(*list, value);
    }
    return NULL;
}

struct error *host_list_arguments(struct debugger *debugger, const struct host_frame *frame, struct host_values *result)
{
    host_value_list list = {0};
    struct error *error = ask_variables(debugger, frame, "--simple-values", true, &list);
    *result = keep_values(debugger, &list);
    return error;
}

struct error *host_list_variables(struct debugger *debugger, const struct host_frame *frame, struct host_values *result)
{
    host_value_list list = {0};
    struct error *error = ask_variables(debugger, frame, "--no-values", false, &list);

    // A variable that gets no object is still listed, by its name.
    VEC_EACH(value, list) {
        bool is_parameter = value->is_parameter;
        if (is_plain_text(value->name, ""))
            error_free(create_object(debugger, frame, value->name, value));
        value->is_parameter = is_parameter;

        // An object's own text for an array or a container may have no braces.
        if (value->handle)
            value->node = host_presented_node(debugger, frame, value->name, value->is_array ? "{" : value->value);
    }
    *result = keep_values(debugger, &list);
    return error;
}

// Children

// gdb puts a class's members under children called "public", "private" and "protected", which have no type.
static bool is_access_section(const json_t *child, const char *name)
{
    return !mi_text(child, "type") && word_index("public|private|protected", name, strlen(name)) >= 0;
}

static const char *name_child(const json_t *listing, const char *gdbs_name, uint64_t index, struct arena *arena)
{
    // A map's keys and values take turns.
    if (mi_is(listing, "displayhint", "map"))
        return arena_format(arena, "%s %lu", index % 2 ? "value" : "key", index / 2);
    if (isdigit((unsigned char)*gdbs_name))
        return arena_format(arena, "[%s]", gdbs_name);
    return gdbs_name;
}

static struct error *ask_children(struct debugger *debugger, const struct host_value *parent, uint64_t first,
                                  uint64_t end, host_value_list *list)
{
    struct arena *arena = &debugger->host.arena;
    json_auto_t *listing = NULL;
    TRY(host_ask(debugger, &listing, "-var-list-children --all-values %s %lu %lu", mi_quote(arena, parent->handle),
                 first, end));

    const json_t *children = json_object_get(listing, "children");
    for (size_t i = 0; i < json_array_size(children); i++) {
        const json_t *child = json_array_get(children, i);
        struct host_value value = parse_value(debugger, child, &parent->frame, "");
        if (is_access_section(child, value.name)) {
            TRY(ask_children(debugger, &value, 0, MEMBERS_PER_PAGE, list));
        } else {
            value.name = name_child(listing, value.name, first + i, arena);
            VEC_PUSH(*list, value);
        }
    }
    return NULL;
}

// Null unless the value is a pointer to something that has a presented part.
static node_t find_presented_pointee(struct debugger *debugger, const struct host_value *pointer)
{
    if (!starts_with(pointer->value, "0x") || !is_plain_text(pointer->type, " *:<>,"))
        return NULL;

    uint64_t address = strtoull(pointer->value, NULL, 16);
    const char *pointee = arena_format(&debugger->host.arena, "*(%s)0x%lx", pointer->type, address);
    return host_presented_node(debugger, &pointer->frame, pointee, "{");
}

static void list_node_elements(struct debugger *debugger, node_t array, uint64_t first, uint64_t end,
                               host_value_list *list)
{
    const struct node_builder builder = {.arena = &debugger->host.arena};
    for (uint64_t i = first; i < MIN(end, array->type->count); i++)
        VEC_PUSH(
            *list,
            {.name = arena_format(builder.arena, "[%lu]", i), .type = "", .node = element_node(&builder, array, i)});
}

struct error *host_list_children(struct debugger *debugger, const struct host_value *parent, uint64_t first,
                                 uint64_t wanted, struct host_values *result)
{
    *result = (struct host_values){0};
    TRY(host_pause(debugger));

    // A device pointer's children are those of a staged array.
    if (parent->device_address) {
        const char *array = arena_format(&debugger->host.arena, "*(%s)0x%lx@%lu", parent->type, parent->device_address,
                                         parent->children);
        TRY(host_evaluate(debugger, &parent->frame, array, &parent));
    }

    first = MIN(first, INT32_MAX - MEMBERS_PER_PAGE); // gdb's indices are ints.
    host_value_list list = {0};
    uint64_t end = first + MIN(wanted, MEMBERS_PER_PAGE);
    node_t pointee = parent->handle ? find_presented_pointee(debugger, parent) : NULL;
    struct error *error = NULL;
    if (parent->node)
        list_node_elements(debugger, parent->node, first, end, &list);
    else if (pointee)
        VEC_PUSH(list, {.name = "*", .type = "", .node = pointee});
    else if (parent->handle)
        error = ask_children(debugger, parent, first, end, &list);

    *result = keep_values(debugger, &list);
    return error;
}
