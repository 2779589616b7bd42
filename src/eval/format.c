// Writes pointers, structs and arrays, within limits on how much is shown. format_number.c writes the numbers in them.
#include "eval/format.h"

#include "engine/launch.h"
#include "eval/access.h"
#include "eval/calls.h"
#include "eval/evaluate.h"
#include "eval/format_number.h"
#include "eval/format_opaque.h"
#include "eval/members.h"
#include "eval/presentation.h"
#include "eval/printer.h"
#include "symbols/names.h"

enum {
    USUAL_ELEMENTS = 200,
    USUAL_REPEATS = 10,
    MOST_ELEMENTS = 1 << 20,    // This holds even where the user has asked for no limit.
    LEAST_LOOKS = 1 << 12,      // So many presented elements may be read, to find runs, however few are shown.
    MOST_REPEATS = 1 << 16,     // A longer run is shown as several.
    LARGEST_COMPARED = 1 << 16, // Larger elements are not tested for repeats.
    DEEPEST_VALUE = 20,
};

// Adds nothing if not even the first character can be read.
static void add_string_at(struct value_printer *printer, uint64_t address)
{
    unsigned char c;
    if (!subject_read_memory(printer->subject, address, &c, 1))
        return;

    text_add(printer->text, " \"");
    for (unsigned i = 0; i < printer->format.most_elements; i++) {
        if (!subject_read_memory(printer->subject, address + i, &c, 1) || !c)
            break;
        format_character(printer->text, c, '"');
    }

    bool is_cut_short = c != 0;
    text_add(printer->text, is_cut_short ? "\"..." : "\"");
}

// As in ` <tensor float32[128]+16>`. The address may lie in the margin after the tensor.
static void add_tensor_name(struct value_printer *printer, const struct annotated_range *range, uint64_t address)
{
    const struct annotated_range *tensor = range->kind == RANGE_POOL ? range->first_child : range;
    if (!tensor)
        return;

    text_format(printer->text, " <%s", tensor->tensor_noun);
    if (tensor->name)
        text_format(printer->text, " %s", tensor->name);
    if (address != tensor->start)
        text_format(printer->text, "+%lu", address - tensor->start);

    if (tensor->is_released)
        text_add(printer->text, ", freed");
    else if (address >= range_end(tensor))
        text_add(printer->text, ", past its end");
    text_add(printer->text, ">");
}

// As in ` <"weights"+16>`, if the program has given a name to the memory at the address.
static void add_memory_name(struct value_printer *printer, uint64_t address)
{
    struct launch *launch = warp_launch(printer->subject.thread.warp);
    const struct annotated_range *range = launch_annotated_range(launch, address);
    if (range && range->tensor_noun) {
        add_tensor_name(printer, range, address);
        return;
    }

    const struct region *allocation = range ? NULL : launch_region(launch, address);
    if (!(range && range->name) && !(allocation && allocation->label))
        return;

    uint64_t offset = address - (range ? range->start : allocation->start);
    text_format(printer->text, " <\"%s\"", range ? range->name : allocation->label);
    if (offset)
        text_format(printer->text, "+%lu", offset);
    text_add(printer->text, range && range->is_released ? ", unregistered>" : ">");
}

// The address, followed by the function, the named memory or the string that is there.
static void add_pointer(struct value_printer *printer, const struct type *type, uint64_t address, unsigned depth)
{
    if (printer->format.names_type && depth == 0) {
        text_add(printer->text, "(");
        type_name(type, printer->text);
        text_add(printer->text, ") ");
    }
    text_format(printer->text, "0x%lx", address);

    bool is_on_device = printer->subject.thread.warp != NULL;
    const struct ptx_function *function = is_on_device ? function_at_address(printer->subject.thread, address) : NULL;
    if (function) {
        AUTO_FREE char *name = demangle(function->name);
        text_format(printer->text, " <%s>", name);
    }
    if (is_on_device)
        add_memory_name(printer, address);
    if (type->target->is_character && type->target->is_signed)
        add_string_at(printer, address);
}

// Evaluates the node, and shows the result as a value of `type`.
static struct error *add_scalar(struct value_printer *printer, const struct type *type, node_t node, unsigned depth)
{
    uint64_t scalar;
    TRY(evaluate_scalar(node, printer->subject, &scalar));

    // Naming the memory of each of a tile's pointers would drown them.
    if (type->kind == TYPE_POINTER && node->kind == NODE_TILE && depth > 0 && !printer->format.letter)
        format_scalar(printer->text, type, scalar, 'x');
    else if (type->kind == TYPE_POINTER && !printer->format.letter)
        add_pointer(printer, type, scalar, depth);
    else
        format_scalar(printer->text, type, scalar, printer->format.letter);
    return NULL;
}

static void add_wide_integer(struct value_printer *printer, node_t node)
{
    wide_integer value;
    if (expression_read(node, printer->subject, &value))
        format_wide_integer(printer->text, node->type, value, printer->format.letter);
    else
        text_add(printer->text, "<unreadable>");
}

void add_part(struct value_printer *printer, node_t part, unsigned depth)
{
    char outer_letter = printer->format.letter;
    if (part->shown_as && !outer_letter)
        printer->format.letter = part->shown_as->letter;

    struct error *error = add_value(printer, part, depth);
    if (error)
        text_add(printer->text, part->kind == NODE_TILE ? "<unavailable>" : "<unreadable>");
    error_free(error);
    printer->format.letter = outer_letter;
}

static void add_member(struct value_printer *printer, node_t whole, const struct member *member, unsigned depth)
{
    AUTO_ARENA struct arena arena = {0};
    const struct node_builder builder = {.arena = &arena};
    add_part(printer, follow_reference(&builder, member_node(&builder, whole, member)), depth + 1);
}

static void start_line(struct value_printer *printer)
{
    text_format(printer->text, "\n%*s", 2 * (int)printer->format.indent, "");
}

void begin_field(struct value_printer *printer, size_t index)
{
    text_add(printer->text, index ? "," : "{");
    if (!index)
        printer->format.indent++;

    if (printer->format.is_pretty)
        start_line(printer);
    else if (index)
        text_add(printer->text, " ");
}

void end_fields(struct value_printer *printer, size_t count)
{
    if (!count) {
        text_add(printer->text, "{<no data fields>}");
        return;
    }

    printer->format.indent--;
    if (printer->format.is_pretty)
        start_line(printer);
    text_add(printer->text, "}");
}

static void add_struct(struct value_printer *printer, node_t node, unsigned depth)
{
    size_t count;
    const struct member *members = type_members(node->type, &count);

    for (size_t i = 0; i < count; i++) {
        begin_field(printer, i);
        if (members[i].is_base)
            text_format(printer->text, "<%s> = ", members[i].type->name ? members[i].type->name : "base");
        else if (members[i].name)
            text_format(printer->text, "%s = ", members[i].name);
        add_member(printer, node, &members[i], depth);
    }
    end_fields(printer, count);
}

// How many elements from `index` on have the same bytes. It is at least one.
static uint64_t count_repeats(const struct value_printer *printer, node_t array, uint64_t index)
{
    size_t size = array->type->target->size;
    if (size > LARGEST_COMPARED)
        return 1;

    AUTO_FREE uint8_t *first = allocate(2 * size);
    uint8_t *next = first + size;
    if (!expression_read_part(array, printer->subject, index * size, first, size))
        return 1;

    uint64_t count = 1;
    for (; index + count < array->type->count && count < MOST_REPEATS; count++) {
        bool is_readable = expression_read_part(array, printer->subject, (index + count) * size, next, size);
        if (!is_readable || memcmp(first, next, size) != 0)
            break;
    }
    return count;
}

// Shows an array of plain char as a string. Gives false, having added nothing, for any other array.
static bool add_array_as_string(struct value_printer *printer, node_t array)
{
    const struct type *element = array->type->target;
    if (!element->is_character || printer->format.letter)
        return false;
    if (!printer->wants_strings && !string_equal(element->name, "char"))
        return false;

    size_t length = MIN(array->type->count, printer->format.most_elements);
    AUTO_FREE unsigned char *characters = allocate(length + 1);
    if (!expression_read_part(array, printer->subject, 0, characters, length))
        return false;

    bool is_cut_short = length < array->type->count;
    while (!is_cut_short && length > 0 && characters[length - 1] == 0)
        length--;

    text_add(printer->text, "\"");
    for (size_t i = 0; i < length; i++)
        format_character(printer->text, characters[i], '"');
    text_add(printer->text, is_cut_short ? "\"..." : "\"");
    return true;
}

static void add_array(struct value_printer *printer, node_t array, unsigned depth)
{
    const struct type *element = array->type->target;
    uint64_t index = 0;

    text_add(printer->text, "{");
    while (index < array->type->count && printer->elements_left > 0) {
        if (index > 0)
            text_add(printer->text, ", ");
        bool may_repeat = array->type->count - index >= printer->format.least_repeats;
        uint64_t repeats = may_repeat ? count_repeats(printer, array, index) : 1;
        add_member(printer, array, &(struct member){.type = element, .offset = index * element->size}, depth);

        if (repeats > 1 && repeats >= printer->format.least_repeats) {
            text_format(printer->text, " <repeats %lu times>", repeats);
            index += repeats;
        } else {
            index++;
        }

        // An inner array has counted its own elements.
        if (element->kind != TYPE_ARRAY && printer->elements_left > 0)
            printer->elements_left--;
    }
    text_add(printer->text, index < array->type->count ? "...}" : "}");
}

// Fails if not even the start of an object in memory can be read.
static struct error *check_readable(const struct value_printer *printer, node_t node)
{
    if (node->kind != NODE_MEMORY)
        return NULL;

    struct expression first_byte = *node;
    first_byte.type = type_builtin("char");
    uint64_t unused;
    return evaluate_scalar(&first_byte, printer->subject, &unused);
}

static struct error *add_struct_or_array(struct value_printer *printer, node_t node, unsigned depth)
{
    if (printer->format.brief || depth > DEEPEST_VALUE) {
        text_add(printer->text, "...");
        return NULL;
    }

    TRY(check_readable(printer, node));
    if (node->type->kind == TYPE_STRUCT)
        add_struct(printer, node, depth);
    else if (!add_array_as_string(printer, node))
        add_array(printer, node, depth);
    return NULL;
}

// Why a variable has no value, or null. That is shown in its place, whereas computing with such a variable is an error.
static const char *reason_for_absence(node_t node)
{
    bool is_reference = node->kind == NODE_MEMORY && node->operands[0]->type->kind == TYPE_REFERENCE;
    if (node->kind != NODE_ABSENT && !is_reference)
        return NULL;

    const char *name, *reason;
    return expression_absent_part(node, &name, &reason) ? reason : NULL;
}

// A summary of arguments has room only for the presented values that are numbers.
static bool is_presented_number(const struct value_printer *printer, node_t node)
{
    AUTO_ARENA struct arena arena = {0};
    const struct environment environment = {.subject = printer->subject};
    node_t number = node;
    error_free(presented_value(&(struct node_builder){&environment, &arena}, node, &number));
    return number != node;
}

struct error *add_value(struct value_printer *printer, node_t node, unsigned depth)
{
    // A type may say all that there is to say, so this is tried even for a variable that has no value.
    bool has_room = depth <= DEEPEST_VALUE && (!printer->format.brief || is_presented_number(printer, node));
    if (has_room && presenter_of(node)) {
        if (!reason_for_absence(node))
            TRY(check_readable(printer, node));
        if (add_presented(printer, node, depth))
            return NULL;
    }

    const struct type *type = node->type;
    const char *absence = reason_for_absence(node);
    if (absence) {
        text_format(printer->text, "<%s>", absence);
        return NULL;
    }

    // A format letter asks for the bits themselves.
    bool decodes = !printer->format.letter && !printer->format.brief;
    if (decodes && format_opaque_object(node, printer->subject, printer->text))
        return NULL;
    if (type_is_scalar(type))
        return add_scalar(printer, type, node, depth);

    const struct host_subject *host = printer->subject.host;
    bool may_ask_gdb = host && type->kind != TYPE_ARRAY && !printer->format.brief && !printer->format.is_raw;
    if (may_ask_gdb && host->format(host, node, printer->format.letter, printer->text))
        return NULL;

    // An array without a size is shown as a pointer to its first element.
    if (type->kind == TYPE_ARRAY && !type->count && node->kind == NODE_MEMORY) {
        const struct type pointer = {TYPE_POINTER, .size = sizeof(uint64_t), .target = type->target};
        return add_scalar(printer, &pointer, node->operands[0], depth);
    }
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY)
        return add_struct_or_array(printer, node, depth);

    if (type->kind == TYPE_INTEGER && type->size == sizeof(wide_integer))
        add_wide_integer(printer, node);
    else if (type->kind == TYPE_VOID && node->kind == NODE_BYTES)
        text_add(printer->text, "void");
    else
        text_format(printer->text, "<a value of type %s cannot be shown>", type->name ? type->name : "function");
    return NULL;
}

static struct value_printer start_printing(struct subject subject, struct format format, struct text *text)
{
    bool wants_strings = format.letter == 's';
    format.is_raw |= format.letter == 'r';
    if (format.letter == 's' || format.letter == 'r')
        format.letter = 0;

    format.most_elements = format.most_elements ? MIN(format.most_elements, MOST_ELEMENTS) : USUAL_ELEMENTS;
    if (!format.least_repeats)
        format.least_repeats = USUAL_REPEATS;

    unsigned looks = MAX(format.most_elements, LEAST_LOOKS);
    return (struct value_printer){subject, format, text, format.most_elements, looks, wants_strings};
}

struct error *expression_format(const struct expression *expression, struct subject subject, struct format format,
                                struct text *text)
{
    if (!format.letter && expression->shown_as)
        format.letter = expression->shown_as->letter;
    if (format.letter && !strchr("xzotduacfsr", format.letter))
        return error_new("Undefined output format \"%c\". The formats are x, z, o, t, d, u, a, c, f, s and r.",
                         format.letter);

    struct value_printer printer = start_printing(subject, format, text);
    TRY(add_value(&printer, expression, format.depth));

    if (expression->may_be_stale && !format.depth)
        text_add(text, " <may be stale: no source>");
    return NULL;
}
