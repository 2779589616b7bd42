// The operations of a host value. It is one of gdb's variable objects, whose type is known only by its name.
#include "debugger/device_frame.h"
#include "debugger/frame_operations.h"
#include "debugger/host/frame.h"
#include "debugger/host/variables.h"
#include "debugger/memory.h"
#include "debugger/state.h"

struct value value_of_host(const struct frame *frame, const struct host_value *host, const char *path)
{
    if (host->node) {
        struct value value = value_of_expression(frame, host->node, host->name, path);
        value.operations = presented_value_operations();
        value.is_parameter = host->is_parameter;
        return value;
    }

    return (struct value){.operations = &host_value_operations,
                          .frame = *frame,
                          .name = host->name,
                          .path = path,
                          .is_parameter = host->is_parameter,
                          .is_abridged = true,
                          .handle.host = host};
}

static bool is_pointer(const struct host_value *host)
{
    return ends_with(host->type, "*") || ends_with(host->type, "* const");
}

// A container is an array too, but it does not say how long it is.
static bool has_counted_elements(const struct host_value *host)
{
    return host->is_array && !host->has_more;
}

static struct error *format_value(const struct value *value, struct format format, struct text *text)
{
    text_add(text, value->handle.host->value);
    return NULL;
}

static void name_type(const struct value *value, struct text *text)
{
    text_add(text, value->handle.host->type);
}

static bool find_address(const struct value *value, uint64_t *address)
{
    const struct host_value *host = value->handle.host;
    if (!is_pointer(host) || !starts_with(host->value, "0x"))
        return false;

    // At a stop in a kernel, an address means what it does to the kernel, so a host pointer would mislead.
    if (!value->frame.debugger->stopped_on_host && !host->device_address)
        return false;
    *address = strtoull(host->value, NULL, 16);
    return true;
}

// gdb says no, if it must, when the watchpoint is set.
static bool can_watch_reads(const struct value *value)
{
    return true;
}

static struct error *assign(struct value *value, const char *source, struct arena *arena)
{
    struct host_value *changed = arena_copy(arena, value->handle.host, sizeof *changed);
    TRY(host_assign(value->frame.debugger, value->handle.host, source, &changed->value));
    value->handle.host = changed;
    return NULL;
}

// Children

static struct value_shape shape_of(const struct value *value, struct arena *arena)
{
    const struct host_value *host = value->handle.host;
    return (struct value_shape){.has_children = host->children || host->has_more,
                                .element_count = has_counted_elements(host) ? host->children : 0};
}

static const char *child_path(const struct value *parent, const struct host_value *child, struct arena *arena)
{
    bool is_from_pretty_printer = parent->handle.host->has_more;
    bool is_base_class = string_equal(child->name, child->type);
    bool is_anonymous = child->name[0] == '<';
    if (!parent->path || is_from_pretty_printer || is_base_class || is_anonymous)
        return NULL;

    const char *operand = path_as_operand(parent->path, arena);
    if (child->name[0] == '*')
        return arena_format(arena, "*%s", operand);
    if (child->name[0] == '[')
        return arena_format(arena, "%s%s", operand, child->name);
    return arena_format(arena, "%s%s%s", operand, is_pointer(parent->handle.host) ? "->" : ".", child->name);
}

// Gives how many children it added.
static size_t add_page(const struct value *parent, uint64_t first, uint64_t wanted, struct arena *arena,
                       value_list *list)
{
    struct host_values children;
    error_free(host_list_children(parent->frame.debugger, parent->handle.host, first, wanted, &children));

    for (size_t i = 0; i < children.count; i++) {
        const struct host_value *child = &children.items[i];
        VEC_PUSH(*list, value_of_host(&parent->frame, child, child_path(parent, child, arena)));
    }
    return children.count;
}

static bool list_members(const struct value *value, uint64_t first, struct arena *arena, value_list *list)
{
    if (has_counted_elements(value->handle.host))
        return false;
    return add_page(value, first, MEMBERS_PER_PAGE, arena, list) >= MEMBERS_PER_PAGE;
}

static void list_elements(const struct value *value, uint64_t first, uint64_t count, struct arena *arena,
                          value_list *list)
{
    for (uint64_t done = 0; done < count; done += MEMBERS_PER_PAGE)
        add_page(value, first + done, MIN(count - done, MEMBERS_PER_PAGE), arena, list);
}

static bool is_array_or_pointer(const struct value *value)
{
    return strpbrk(value->handle.host->type, "*[") != NULL;
}

static struct error *measure_numbers(const struct value *value, uint64_t limit, struct arena *arena,
                                     struct number_run *run)
{
    struct debugger *debugger = value->frame.debugger;
    const struct host_value *host = value->handle.host;
    uint64_t address;
    const struct type *pointee;
    TRY(debugger_point(debugger, value->path, arena, &address, &pointee));

    run->element = pointee;
    if (host->device_address) {
        // A read stops at the end of the allocation, which shows how long that is.
        size_t most = limit * run->number->size;
        AUTO_FREE void *bytes = allocate(most + 1);
        run->count = debugger_read_memory(debugger, address, bytes, most) / run->number->size;
    } else if (has_counted_elements(host) && pointee->kind == TYPE_ARRAY) {
        run->element = pointee->target;
        run->count = pointee->size / run->number->size;
    }
    return NULL;
}

const struct value_operations host_value_operations = {
    .format = format_value,
    .type_name = name_type,
    .address = find_address,
    .can_watch_reads = can_watch_reads,
    .assign = assign,
    .shape = shape_of,
    .members = list_members,
    .elements = list_elements,
    .is_array_or_pointer = is_array_or_pointer,
    .measure_numbers = measure_numbers,
};
