// Translates types and values between gdb's text and warpstep's nodes.
#include "debugger/host/nodes.h"

#include <math.h>

#include "debugger/host/expressions.h"
#include "debugger/host/requests.h"
#include "debugger/host/tokens.h"
#include "debugger/host/type_text.h"
#include "debugger/memory.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "eval/access.h"
#include "eval/evaluate.h"
#include "eval/presented_parts.h"
#include "eval/scalar.h"
#include "symbols/host.h"
#include "symbols/host_types.h"
#include "symbols/template_names.h"
#include "symbols/type_spelling.h"

// The subject

struct frame_subject {
    struct host_subject hooks; // It comes first, so that a hook can find the rest.
    struct debugger *debugger;
    struct host_frame frame;
};

static bool read_memory(const struct host_subject *hooks, uint64_t address, void *bytes, size_t size)
{
    struct debugger *debugger = ((const struct frame_subject *)hooks)->debugger;
    size_t done = debugger->device ? device_read(debugger->device, address, bytes, size) : 0;
    if (!done)
        done = host_read(debugger, address, bytes, size);
    return done == size;
}

static struct error *write_memory(const struct host_subject *hooks, uint64_t address, const void *bytes, size_t size)
{
    const struct frame_subject *subject = (const struct frame_subject *)hooks;
    char byte;
    if (device_read(subject->debugger->device, address, &byte, 1))
        return debugger_write_memory(subject->debugger, address, bytes, size);

    // gdb keeps a copy of the stack, so it must make the change itself.
    AUTO_TEXT struct text parameters = {0};
    text_format(&parameters, "0x%lx ", address);
    for (size_t i = 0; i < size; i++)
        text_format(&parameters, "%02x", ((const uint8_t *)bytes)[i]);
    struct host_request request = {
        .frame = &subject->frame, .operation = "-data-write-memory-bytes", .parameters = parameters.bytes};
    return host_ask_in_frame(subject->debugger, request, NULL, NULL);
}

static bool ask_console(struct debugger *debugger, const struct host_frame *frame, const char *command,
                        const char *text, struct text *answer)
{
    AUTO_TEXT struct text line = {0};
    text_format(&line, "%s%s", command, text);
    return succeeded(host_ask_console(debugger, (struct host_request){.frame = frame}, line.bytes, answer));
}

static bool format_in_gdb(const struct host_subject *hooks, node_t object, char letter, struct text *text)
{
    const struct frame_subject *subject = (const struct frame_subject *)hooks;
    struct debugger *debugger = subject->debugger;
    if (object->kind != NODE_MEMORY || type_has_presented_part(object->type))
        return false;

    uint64_t address;
    if (!try_evaluate_scalar(object->operands[0], (struct subject){.host = hooks}, &address) ||
        host_needs_copy(debugger, address))
        return false;

    AUTO_TEXT struct text value = {0};
    const char *named = host_text_at(debugger, &subject->frame, object->type, address);
    const char *command = letter ? arena_format(&debugger->host.arena, "output/%c ", letter) : "output ";
    if (!named || !ask_console(debugger, &subject->frame, command, named, &value))
        return false;

    host_mark_device_strings(debugger, &value);
    text_add(text, text_string(&value));
    return true;
}

struct subject host_subject_of(struct debugger *debugger, const struct host_frame *frame)
{
    struct frame_subject *subject = ARENA_NEW(&debugger->host.arena, struct frame_subject);
    *subject = (struct frame_subject){{read_memory, write_memory, format_in_gdb}, debugger, *frame};
    return (struct subject){.host = &subject->hooks};
}

struct node_builder host_node_builder(struct debugger *debugger, const struct host_frame *frame)
{
    struct environment *environment = ARENA_NEW(&debugger->host.arena, struct environment);
    environment->subject = host_subject_of(debugger, frame);
    return (struct node_builder){environment, &debugger->host.arena};
}

// From gdb's text

// The frame's own binary nearly always has the type, but a global or a result may be another's.
static const struct type *find_in_binaries(struct debugger *debugger, const struct host_frame *frame, const char *name)
{
    struct host_side *host = &debugger->host;
    if (!host->lines)
        host->lines = host_lines_create(host->pid);

    // A caller's address follows its call, and so may be in the next function.
    uint64_t code = frame->level ? frame->address - 1 : frame->address;
    struct host_scope own = host_scope_at(host->lines, code);
    const struct type *type = host_find_type(own, name);
    if (type)
        return type;

    AUTO_ARENA struct arena arena = {0};
    size_t count;
    const struct host_mapping *mappings = host_mappings(host->pid, &arena, &count);
    for (size_t i = 0; i < count && !type; i++) {
        bool is_warpsteps = mappings[i].start >= host->own_start && mappings[i].start < host->own_end;
        if (!mappings[i].code_file || is_warpsteps)
            continue;

        struct symbols *symbols = host_scope_at(host->lines, mappings[i].start).symbols;
        if (symbols != own.symbols)
            type = host_find_type((struct host_scope){symbols}, name);
    }
    return type;
}

static const struct type *find_named_type(struct debugger *debugger, const struct host_frame *frame, const char *name)
{
    AUTO_TEXT struct text spelt = {0};
    text_add_type_spelling(&spelt, name);
    const struct type *type = type_builtin(text_string(&spelt));
    return !type && spelt.length ? find_in_binaries(debugger, frame, spelt.bytes) : type;
}

const struct type *host_type_of(struct debugger *debugger, const struct host_frame *frame, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text description = {0};
    if (!ask_console(debugger, frame, DESCRIBE_TYPE_COMMAND, text, &description))
        return NULL;
    struct described_type described = split_description(text_string(&description), &arena);

    // A class with no name may have a typedef.
    AUTO_TEXT struct text brief = {0};
    if (!*described.name && ask_console(debugger, frame, "whatis/r ", text, &brief))
        described = split_description(text_string(&brief), &arena);

    const struct type *type = find_named_type(debugger, frame, described.name);
    if (!type || !description_fits(text_string(&description), type))
        return NULL;
    type = apply_declarator(type, described.declarator, &debugger->host.arena);
    return type && type->kind == TYPE_REFERENCE ? type->target : type;
}

static bool ask_number(struct debugger *debugger, const struct host_frame *frame, const char *format, const char *text,
                       uint64_t *number)
{
    AUTO_ARENA struct arena arena = {0};
    return succeeded(host_number(debugger, frame, arena_format(&arena, format, text), number));
}

static struct error *unlike_gdbs(const struct type *type)
{
    AUTO_TEXT struct text name = {0};
    type_name(type, &name);
    return error_new("The program has more than one type named %s.", name.bytes);
}

// A value in gdb's history still has its address, though something else may lie there by now.
static bool has_changed(struct debugger *debugger, const struct host_frame *frame, const char *text, node_t object)
{
    if (!strchr(text, '$'))
        return false;

    AUTO_ARENA struct arena arena = {0};
    struct bytes kept = {0};
    error_free(host_rewritten_bytes(debugger, frame, text, &arena, &kept));
    if (kept.size != object->type->size)
        return false;

    uint8_t *present = arena_allocate(&arena, kept.size);
    bool is_readable = expression_read(object, host_subject_of(debugger, frame), present);
    return !is_readable || memcmp(present, kept.data, kept.size) != 0;
}

struct error *host_node_of(struct debugger *debugger, const struct host_frame *frame, const char *text,
                           const struct type *type, node_t *node)
{
    const struct node_builder builder = {.arena = &debugger->host.arena};
    uint64_t address, size;
    if (ask_number(debugger, frame, "&(%s)", text, &address)) {
        if (ask_number(debugger, frame, "sizeof(*&(%s))", text, &size) && size != type->size)
            return unlike_gdbs(type);

        *node = object_at(&builder, type, make_constant(&builder, type_builtin("unsigned long"), address));
        if (!has_changed(debugger, frame, text, *node))
            return NULL;
    }

    struct bytes bytes;
    TRY(host_rewritten_bytes(debugger, frame, text, builder.arena, &bytes));
    if (bytes.size != type->size)
        return unlike_gdbs(type);
    *node = make_from_bytes(&builder, type, bytes.data);
    return NULL;
}

struct error *host_evaluate_to_node(struct debugger *debugger, const struct host_frame *frame, const char *text,
                                    node_t *node)
{
    const struct node_builder builder = {.arena = &debugger->host.arena};
    uint64_t address = 0;
    bool is_in_memory = !expression_assigns(text) && ask_number(debugger, frame, "&(%s)", text, &address);
    const char *object = text;
    if (!is_in_memory) {
        object = "$_warpstep_value";
        const char *command = arena_format(builder.arena, "set var %s = (%s)", object, text);
        TRY(host_ask_console(debugger, (struct host_request){.frame = frame, .may_call = true}, command, NULL));
    }

    const struct type *type = host_type_of(debugger, frame, object);
    if (!type)
        return error_new("The program's debug information does not say enough about the type of that value.");
    TRY(host_node_of(debugger, frame, object, type, node));

    bool may_be_copy = is_in_memory && (*node)->kind == NODE_MEMORY && debugger->host.staging.copies.count;
    if (may_be_copy && host_find_original(debugger, address, &address))
        *node = object_at(&builder, type, make_constant(&builder, type_builtin("unsigned long"), address));
    return NULL;
}

// To gdb's text

static const char *name_integer(const struct type *type)
{
    if (type->size == 1 && type->name && string_equal(type->name, "char"))
        return "char";
    if (type->size == 1)
        return type->is_signed ? "signed char" : "unsigned char";
    if (type->size == 2)
        return type->is_signed ? "short" : "unsigned short";
    if (type->size == 4)
        return type->is_signed ? "int" : "unsigned int";
    return type->is_signed ? "long" : "unsigned long";
}

// A typedef's name may mean something else in the frame, so gdb is given that of the type beneath it.
static const char *name_for_gdb(const struct type *type, struct arena *arena)
{
    if (type->kind == TYPE_BOOL)
        return "bool";
    if (type->kind == TYPE_INTEGER && type->size <= sizeof(uint64_t))
        return name_integer(type);
    if (type->kind == TYPE_FLOAT && type->size == sizeof(float))
        return "float";
    if (type->kind == TYPE_FLOAT && type->size == sizeof(double))
        return "double";
    if (type->kind == TYPE_FLOAT && type->size == 2)
        return type->is_brain_float ? "__nv_bfloat16" : "__half";

    // The name is the program's, and is quoted so that it cannot be taken for a call or an assignment.
    const char *name = type_class_name(type) ? type_class_name(type) : type->name;
    if (!name || !is_plain_text(name, " *&:<>,()[]-"))
        return NULL;
    return is_plain_text(name, " ") ? name : arena_format(arena, "'%s'", name);
}

static bool have_same_members(const struct type *a, const struct type *b)
{
    size_t count, other_count;
    const struct member *members = type_members(a, &count);
    const struct member *others = type_members(b, &other_count);
    for (size_t i = 0; i < count && count == other_count; i++) {
        bool is_same_name = !members[i].name || (others[i].name && string_equal(members[i].name, others[i].name));
        if (!is_same_name || members[i].offset != others[i].offset || members[i].type->kind != others[i].type->kind)
            return false;
    }
    return count == other_count;
}

// Each compilation unit has its own copy of a type, so two cannot be compared by their addresses.
static bool are_alike(const struct type *a, const struct type *b)
{
    if (a->kind != b->kind || a->size != b->size || a->count != b->count || a->is_brain_float != b->is_brain_float)
        return false;
    if (a->kind == TYPE_ENUM && a->count)
        return string_equal(a->enumerators->name, b->enumerators->name);
    return a->kind != TYPE_STRUCT || have_same_members(a, b);
}

// Null if gdb does not know the type, or has another of its name.
static const char *spell_for_gdb(struct debugger *debugger, const struct host_frame *frame, const struct type *type)
{
    struct arena *arena = &debugger->host.arena;
    if (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY) {
        const char *target = type->target->kind == TYPE_VOID ? "void" : spell_for_gdb(debugger, frame, type->target);
        if (!target || type->kind == TYPE_POINTER)
            return target ? arena_format(arena, "%s *", target) : NULL;
        return type->count ? arena_format(arena, "typeof(*(%s *)0@%lu)", target, type->count) : NULL;
    }

    const char *name = name_for_gdb(type, arena);
    bool is_fundamental = type_is_scalar(type) && type->kind != TYPE_ENUM && !type_is_small_float(type);
    if (!name || is_fundamental)
        return name;

    // warpstep has no type of its own to compare for a long double or a 128-bit integer.
    if (type->size > sizeof(uint64_t) && type->kind != TYPE_STRUCT)
        return type->kind == TYPE_FLOAT && string_equal(name, "long double") ? name : NULL;

    const struct type *meant = host_type_of(debugger, frame, arena_format(arena, "*(%s *)0", name));
    return meant && are_alike(meant, type) ? name : NULL;
}

const char *host_text_at(struct debugger *debugger, const struct host_frame *frame, const struct type *type,
                         uint64_t address)
{
    const char *name = spell_for_gdb(debugger, frame, type);
    return name ? arena_format(&debugger->host.arena, "(*(%s *)0x%lx)", name, address) : NULL;
}

const char *host_text_of_object(struct debugger *debugger, const struct host_frame *frame, node_t node)
{
    uint64_t address;
    if (node->kind != NODE_MEMORY ||
        !try_evaluate_scalar(node->operands[0], host_subject_of(debugger, frame), &address))
        return NULL;
    return host_text_at(debugger, frame, node->type, address);
}

static const char *write_real(double value, struct arena *arena)
{
    if (isnan(value))
        return "(0.0 / 0)";
    if (isinf(value))
        return value > 0 ? "(1.0 / 0)" : "(-1.0 / 0)";

    // gdb negates by subtracting from zero, which loses the sign of a zero.
    if (value == 0 && signbit(value))
        return "(0.0 * -1)";
    return arena_format(arena, "%.17e", value);
}

struct error *host_text_of_scalar(struct debugger *debugger, const struct host_frame *frame, node_t node,
                                  const char **text)
{
    struct arena *arena = &debugger->host.arena;
    const struct type *type = node->type;
    uint64_t scalar;
    TRY(expression_scalar(node, host_subject_of(debugger, frame), &scalar));

    const char *name = type_is_small_float(type) ? "float" : spell_for_gdb(debugger, frame, type);
    if (!name)
        name = type->kind == TYPE_POINTER ? "void *" : name_integer(type);

    const char *number;
    if (type->kind == TYPE_FLOAT)
        number = write_real(double_from_bits(scalar), arena);
    else
        number = arena_format(arena, "0x%lx", scalar);
    *text = arena_format(arena, "((%s)%s)", name, number);
    return NULL;
}
