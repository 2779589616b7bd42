// Everything that needs the stopped threads is done first, since looking for a definition may run the launch again.
#include "debugger/why/roots.h"

#include "debugger/assignment.h"
#include "debugger/dumps.h"
#include "debugger/memory.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/state.h"
#include "debugger/value.h"
#include "debugger/why/numbers.h"
#include "debugger/why/records.h"
#include "debugger/why/subexpressions.h"
#include "debugger/why/trails.h"
#include "device/inspect.h"
#include "eval/access.h"
#include "eval/storage.h"

enum { MOST_ROOT_VALUES = 32 };

// An object that the user has named.
struct named_object {
    const struct type *type;
    struct value_storage storage;
    const uint8_t *bytes; // Null if it is too large to be explained.
    bool is_users;        // The user changed it where the launch's history starts.
};

struct root_maker {
    struct explanation *why;
    struct frame frame;
    struct arena scratch;
    VEC(struct why_value *) values;
};

static bool is_small(const struct type *type)
{
    return type->size && type->size <= (uint64_t)MOST_ROOT_VALUES * WIDEST_FLOW_VALUE;
}

// Finding an object

static bool was_changed_by_user(struct debugger *debugger, const char *text)
{
    struct watch *watch = NULL;
    bool was_changed = debugger->user_writes.count && succeeded(watch_create(debugger, text, &watch)) &&
                       user_wrote_at_history_start(debugger, watch);
    watch_destroy(watch);
    return was_changed;
}

static struct error *locate_on_device(struct root_maker *maker, const char *text, struct named_object *object)
{
    struct environment environment = debugger_selected_environment(maker->why->debugger);
    const struct expression *expression;
    TRY(expression_compile(text, &environment, &maker->scratch, &expression));
    expression = expression_converted_object(expression);

    const char *name, *reason;
    if (expression_absent_part(expression, &name, &reason))
        return error_new("%s has no value to explain (%s).", name, reason);

    object->type = expression_type(expression);
    object->is_users = was_changed_by_user(maker->why->debugger, text);
    TRY(expression_storage(expression, environment.subject, &object->storage));
    if (!is_small(object->type))
        return NULL;

    uint8_t *bytes = arena_allocate(&maker->scratch, MAX(object->type->size, sizeof(uint64_t)));
    if (!expression_read(expression, environment.subject, bytes))
        return error_new("The value of %s cannot be read. `print` says why.", text);
    object->bytes = bytes;
    return NULL;
}

static struct error *locate_on_host(struct root_maker *maker, const char *text, struct named_object *object)
{
    struct debugger *debugger = maker->why->debugger;
    object->storage.kind = STORED_IN_MEMORY;
    TRY(locate_from_host(debugger, text, &maker->scratch, &object->storage.address, &object->type));
    if (!is_small(object->type))
        return NULL;

    size_t size = object->type->size;
    uint8_t *bytes = arena_allocate(&maker->scratch, size);
    if (device_read(debugger->device, object->storage.address, bytes, size) < size &&
        debugger_read_memory(debugger, object->storage.address, bytes, size) < size)
        return unreadable_memory(object->storage.address);
    object->bytes = bytes;
    return NULL;
}

static struct error *locate(struct root_maker *maker, const char *text, struct named_object *object)
{
    *object = (struct named_object){0};
    if (maker->frame.side == FRAME_DEVICE)
        return locate_on_device(maker, text, object);
    return locate_on_host(maker, text, object);
}

// Its values

static bool belongs_to_block(struct value_storage storage)
{
    return storage.kind == STORED_IN_REGISTER || in_window(storage.address, SHARED_WINDOW) ||
           in_window(storage.address, LOCAL_WINDOW) || in_window(storage.address, PARAMETER_WINDOW);
}

// The preview of a finished block shows global memory as it is now, but everything else as it was at its end.
static struct bookmark time_of_block(const struct debugger *debugger)
{
    return debugger->focus.preview == BLOCK_FINISHED ? debugger->focus.preview_end : bookmark_now(debugger);
}

static void add_value(struct root_maker *maker, const struct named_object *object, const char *name,
                      const struct type *type, uint64_t offset)
{
    struct explanation *why = maker->why;
    struct why_value *value = ARENA_NEW(&why->arena, struct why_value);
    *value = (struct why_value){VALUE_OF_MEMORY,
                                .has_bits = true,
                                .ptx_type = ptx_type_of(type),
                                .name = arena_format(&why->arena, "%s", name),
                                .type = type_keep(&why->arena, type),
                                .term = NO_TERM};
    value->is_users = object->is_users;
    memcpy(&value->bits, object->bytes + offset, type->size);

    struct value_storage storage = object->storage;
    value->place =
        (struct flow_place){.address = storage.address + offset, .space = FLOW_IN_GLOBAL, .size = (uint8_t)type->size};
    if (storage.kind == STORED_IN_REGISTER) {
        value->kind = VALUE_OF_VARIABLE;
        value->place = dataflow_register_place(storage.thread, storage.frame, storage.reg, storage.offset + offset,
                                               (unsigned)type->size, time_of_block(why->debugger).time);
    }
    VEC_PUSH(maker->values, value);
}

static void add_values(struct root_maker *maker, const struct named_object *object, const char *name,
                       const struct type *type, uint64_t offset)
{
    if (maker->values.count > MOST_ROOT_VALUES)
        return;
    if (type_is_scalar(type))
        add_value(maker, object, name, type, offset);

    const char *operand = path_as_operand(name, &maker->scratch);
    for (uint64_t i = 0; type->kind == TYPE_ARRAY && type->target->size && i < type->count; i++)
        add_values(maker, object, arena_format(&maker->scratch, "%s[%lu]", operand, i), type->target,
                   offset + i * type->target->size);

    size_t count = 0;
    const struct member *members = type->kind == TYPE_STRUCT ? type_members(type, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        const char *inner = members[i].name ? arena_format(&maker->scratch, "%s.%s", operand, members[i].name) : name;
        bool is_within = members[i].offset + members[i].type->size <= type->size;
        if (!members[i].bit_size && is_within)
            add_values(maker, object, inner, members[i].type, offset + members[i].offset);
    }
}

static struct error *add_object(struct root_maker *maker, const char *text, const struct named_object *object);

// A struct that the device knows nothing of is only bytes to it, but the host can list its members.
static struct error *add_host_members(struct root_maker *maker, const char *text, bool *has_members)
{
    struct value whole;
    value_list members = {0};
    TRY(frame_evaluate(&maker->frame, text, &maker->scratch, &whole));
    struct value_shape shape = value_shape(&whole, &maker->scratch);
    if (shape.has_children && !shape.element_count)
        value_members(&whole, 0, &maker->scratch, &members);
    *has_members = members.count > 0;

    struct error *error = NULL;
    for (size_t i = 0; i < members.count && !error; i++) {
        struct named_object member;
        const char *path = members.items[i].path;
        if (path && !string_equal(path, text) && succeeded(locate(maker, path, &member)))
            error = add_object(maker, path, &member);
    }
    VEC_FREE(members);
    return error;
}

static struct error *add_object(struct root_maker *maker, const char *text, const struct named_object *object)
{
    bool is_bytes = object->type->kind == TYPE_ARRAY && object->type->target->size == 1;
    bool has_members = false;
    if (maker->frame.side == FRAME_HOST && is_bytes && object->bytes)
        TRY(add_host_members(maker, text, &has_members));
    if (has_members)
        return NULL;

    if (belongs_to_block(object->storage) && maker->why->debugger->focus.preview == BLOCK_NOT_STARTED)
        return error_new("This block has not started, so %s has no history yet.", text);

    if (object->bytes)
        add_values(maker, object, text, object->type, 0);
    if (!object->bytes || maker->values.count > MOST_ROOT_VALUES)
        return error_new("%s is more than %d numbers. Name one element or member of it.", text, MOST_ROOT_VALUES);
    return NULL;
}

// What the expression reads but is not kept anywhere, such as a type's name or a constant, is passed over.
static struct error *add_subexpressions(struct root_maker *maker, const char *text)
{
    subexpression_list parts = {0};
    find_subexpressions(text, &maker->scratch, &parts);

    struct error *error = NULL;
    for (size_t i = 0; i < parts.count && !error; i++) {
        struct named_object object;
        bool is_found = succeeded(locate(maker, parts.items[i], &object));
        if (is_found && object.storage.kind != STORED_NOWHERE && object.type->kind != TYPE_FUNCTION)
            error = add_object(maker, parts.items[i], &object);
    }
    VEC_FREE(parts);
    return error;
}

// Nodes

static struct error *make_node(struct root_maker *maker, struct why_value *value, struct tree_node **node)
{
    struct explanation *why = maker->why;
    struct debugger *debugger = why->debugger;
    bool is_in_register = value->kind == VALUE_OF_VARIABLE;
    if (is_in_register || belongs_to_block((struct value_storage){STORED_IN_MEMORY, value->place.address})) {
        struct bookmark time = time_of_block(debugger);
        struct run_time at = {debugger_run_time(debugger).entry, time.time};
        TRY(record_of_block(why, at, &time.segment, debugger->focus.block, &value->record));
        if (!is_in_register)
            value->place = dataflow_memory_place(value->record->flow, debugger->focus.block, debugger->focus.thread,
                                                 value->place.address, value->place.size, time.time);
    }

    TRY(node_of_value(why, value, NULL, node));
    if (is_not_finite_value(value))
        return NULL;

    TRY(trace_unwritten(why, value));
    if (value->definition->trail)
        node_add_note(why, *node, "it depends on a value that was never written");
    return NULL;
}

static struct error *make_parts(struct root_maker *maker, const char *text, bool is_computed, struct tree_node **root)
{
    struct explanation *why = maker->why;
    *root = node_create(why, SHOWS_PARTS, WHY_PARTS);
    (*root)->shown.name = arena_format(&why->arena, "%s", text);

    // Python would need the GPU to compute with its arrays, so there only the parts are shown.
    struct value whole;
    AUTO_TEXT struct text value = {0};
    if (is_computed && maker->frame.side != FRAME_PYTHON) {
        TRY(frame_evaluate(&maker->frame, text, &maker->scratch, &whole));
        TRY(value_format(&whole, (struct format){0}, &value));
        (*root)->shown.value = arena_format(&why->arena, "%s", text_string(&value));
    }
    if (!maker->values.count)
        (*root)->shown.note = "no instruction computed it";

    tree_node_list children = {0};
    struct error *error = NULL;
    for (size_t i = 0; i < maker->values.count && !error; i++) {
        struct tree_node *child;
        error = make_node(maker, maker->values.items[i], &child);
        if (!error)
            VEC_PUSH(children, child);
    }
    node_set_children(why, *root, &children);
    return error;
}

// The host cannot locate an expression that computes something, so its error counts only if it has no parts either.
static struct error *explain_unlocated(struct root_maker *maker, const char *text, struct error *error,
                                       struct tree_node **root)
{
    if (maker->frame.side == FRAME_DEVICE || !succeeded(add_subexpressions(maker, text)) || !maker->values.count)
        return error;

    error_free(error);
    return make_parts(maker, text, true, root);
}

static struct error *build_root(struct root_maker *maker, const char *text, struct tree_node **root)
{
    struct assignment assignment;
    bool increments = frame_evaluation_has_effects(&maker->frame) && (strstr(text, "++") || strstr(text, "--"));
    if (increments || assignment_parse(&maker->frame, text, &maker->scratch, &assignment))
        return error_new("That is an assignment. Give only the value to explain, as in `why a[i]`.");

    struct named_object object;
    struct error *error = locate(maker, text, &object);
    if (error)
        return explain_unlocated(maker, text, error, root);

    if (object.storage.kind == STORED_NOWHERE) {
        if (object.type->kind == TYPE_ARRAY)
            return error_new("%s is more than one number. Name one element of it.", text);
        TRY(add_subexpressions(maker, text));
        return make_parts(maker, text, true, root);
    }

    TRY(add_object(maker, text, &object));
    if (type_is_scalar(object.type))
        return make_node(maker, maker->values.items[0], root);
    return make_parts(maker, text, false, root);
}

struct error *make_root(struct explanation *why, const char *expression, struct tree_node **root)
{
    struct root_maker maker = {why, frame_selected(why->debugger)};
    struct error *error = build_root(&maker, expression, root);
    VEC_FREE(maker.values);
    arena_release(&maker.scratch);
    return error ? error : node_open(why, *root);
}
