// The operations of a host value that has a presented part. It is a node, as a device value is, and has the same
// children. Those of them that gdb shows better are handed back to it.
#include "debugger/device_frame.h"
#include "debugger/frame_operations.h"
#include "debugger/host/expressions.h"
#include "debugger/host/frame.h"
#include "debugger/host/nodes.h"
#include "debugger/host/variables.h"
#include "debugger/state.h"
#include "eval/access.h"
#include "eval/presented_parts.h"

static struct error *assign(struct value *value, const char *source, struct arena *arena)
{
    struct debugger *debugger = value->frame.debugger;
    node_t compiled;
    struct subject subject;
    TRY(host_expression_node(debugger, &value->frame.handle.host, source, &compiled, &subject));
    return expression_assign(value->handle.expression, compiled, subject);
}

static bool find_address(const struct value *value, uint64_t *address)
{
    // At a stop in a kernel, an address means what it does to the kernel, so one of the host's would mislead.
    struct debugger *debugger = value->frame.debugger;
    return device_value_operations.address(value, address) &&
           (debugger->stopped_on_host || host_needs_copy(debugger, *address));
}

// gdb has the printers for the standard library, and knows what a pointer leads to.
static const struct host_value *hand_to_gdb(const struct value *child)
{
    struct debugger *debugger = child->frame.debugger;
    const struct host_frame *frame = &child->frame.handle.host;
    node_t node = child->handle.expression;
    bool may_have_children = node->type->kind == TYPE_POINTER || node->type->kind == TYPE_STRUCT;
    if (!may_have_children || node->shown_as || type_has_presented_part(node->type))
        return NULL;

    // gdb cannot read device memory.
    uint64_t address = 0;
    error_free(expression_address(node, host_subject_of(debugger, frame), &address));
    const char *text = host_needs_copy(debugger, address) ? NULL : host_text_of_object(debugger, frame, node);
    if (!text && node->type->kind == TYPE_POINTER)
        error_free(host_text_of_scalar(debugger, frame, node, &text));
    return text ? host_object_for(debugger, frame, text) : NULL;
}

static void adopt_children(value_list *children, size_t first)
{
    for (size_t i = first; i < children->count; i++) {
        struct value *child = &children->items[i];
        child->operations = presented_value_operations();

        const struct host_value *gdbs = hand_to_gdb(child);
        if (gdbs) {
            const char *name = child->name;
            *child = value_of_host(&child->frame, gdbs, child->path);
            child->name = name;
        }
    }
}

static bool list_members(const struct value *value, uint64_t first, struct arena *arena, value_list *members)
{
    size_t count_before = members->count;
    bool has_more = device_value_operations.members(value, first, arena, members);
    adopt_children(members, count_before);
    return has_more;
}

static void list_elements(const struct value *value, uint64_t first, uint64_t count, struct arena *arena,
                          value_list *elements)
{
    size_t count_before = elements->count;
    device_value_operations.elements(value, first, count, arena, elements);
    adopt_children(elements, count_before);
}

const struct value_operations *presented_value_operations(void)
{
    static struct value_operations operations;
    if (!operations.format) {
        operations = device_value_operations;
        operations.assign = assign;
        operations.address = find_address;
        operations.members = list_members;
        operations.elements = list_elements;
    }
    return &operations;
}
