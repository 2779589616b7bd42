// Shows values as gdb does.
#include <math.h>
#include <stdio.h>

#include "eval/tree.h"

enum {
    MOST_ELEMENTS = 200,
    LEAST_REPEATS = 10,
    MOST_EXAMINED = 1 << 16,
    DEEPEST_VALUE = 20,
    LARGEST_REMEMBERED = 1 << 16
};

struct printer {
    struct subject subject;
    struct format format;
    struct text *text;
    unsigned budget; // Of array elements.
};

static void add_character(struct text *text, unsigned char c, char quote)
{
    const char *const escaped = "\a\b\f\n\r\t\v\\", *found = c ? strchr(escaped, c) : NULL;
    if (found || c == (unsigned char)quote)
        text_format(text, "\\%c", found ? "abfnrtv\\"[found - escaped] : quote);
    else
        text_format(text, c >= ' ' && c < 0x7f ? "%c" : "\\%03o", c);
}

// The shortest text that reads back as the same value of the type.
static void add_real(struct text *text, const struct type *type, double value)
{
    char digits[40];
    if (!isfinite(value)) {
        text_add(text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    int precision = 0;
    uint64_t wanted = scalar_to_stored(type, double_bits(value));
    do
        snprintf(digits, sizeof digits, "%.*e", precision++, value);
    while (precision < 17 && wanted != scalar_to_stored(type, double_bits(type->size == 4 ? strtof(digits, NULL)
                                                                                          : strtod(digits, NULL))));
    long exponent = strtol(strchr(digits, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= (type->size == 8 ? 17 : 9))
        text_add(text, digits);
    else
        text_format(text, "%.*f", (int)MAX(precision - 1 - exponent, 0), value);
}

static void add_in_base(struct text *text, char letter, const struct type *type, uint64_t value)
{
    unsigned bits = (unsigned)type->size * 8;
    uint64_t stored = scalar_to_stored(type, value);
    if (type->kind == TYPE_FLOAT && strchr("duc", letter)) {
        text_format(text, "%.0f", trunc(double_from_bits(value)));
    } else if (letter == 't') {
        for (int bit = stored ? 63 - __builtin_clzll(stored) : 0; bit >= 0; bit--)
            text_add(text, stored >> bit & 1 ? "1" : "0");
    } else if (letter == 'c') {
        text_format(text, "%ld '", type->is_signed ? sign_extend(value, 8) : (int64_t)low_bits(value, 8));
        add_character(text, (unsigned char)value, '\'');
        text_add(text, "'");
    } else if (letter == 'd' || letter == 'f') {
        text_format(text, "%ld", sign_extend(stored, bits));
    } else if (letter == 'u' || letter == 'o') {
        text_format(text, letter == 'u' ? "%lu" : "%#lo", stored);
    } else {
        text_format(text, "0x%0*lx", letter == 'z' ? (int)bits / 4 : 1, stored);
    }
}

static void add_enumerator(struct text *text, const struct type *type, uint64_t value)
{
    for (size_t i = 0; i < type->count; i++) {
        if (type->enumerators[i].value == scalar_to_stored(type, value)) {
            text_add(text, type->enumerators[i].name);
            return;
        }
    }
    text_format(text, type->is_signed ? "%ld" : "%lu", value);
}

static void add_pointee(struct printer *printer, const struct type *target, uint64_t address)
{
    struct thread thread = printer->subject.thread;
    const struct ptx_function *function =
        thread.warp
            ? image_function_at(kernel_describe(launch_describe(warp_launch(thread.warp))->kernel)->image, address)
            : NULL;
    if (function) {
        AUTO_FREE char *name = demangle(function->name);
        text_format(printer->text, " <%s>", name);
    }
    unsigned char c;
    if (!target->is_character || !target->is_signed || !thread.warp || !thread_read_memory(thread, address, &c, 1))
        return;
    text_add(printer->text, " \"");
    unsigned length = 0;
    while (length < MOST_ELEMENTS && thread_read_memory(thread, address + length++, &c, 1) && c)
        add_character(printer->text, c, '"');
    text_add(printer->text, c ? "\"..." : "\"");
}

static void add_scalar(struct printer *printer, const struct type *type, uint64_t value, unsigned depth)
{
    struct text *text = printer->text;
    char letter = printer->format.letter;
    if (letter && !(letter == 'f' && type->kind == TYPE_FLOAT)) {
        add_in_base(text, letter, type, value);
    } else if (type->kind == TYPE_FLOAT) {
        add_real(text, type, double_from_bits(value));
    } else if (type->kind == TYPE_ENUM) {
        add_enumerator(text, type, value);
    } else if (type->kind == TYPE_BOOL && value <= 1) {
        text_add(text, value ? "true" : "false");
    } else if (type->kind == TYPE_POINTER) {
        if (printer->format.names_type && !depth) {
            text_add(text, "(");
            type_name(type, text);
            text_add(text, ") ");
        }
        text_format(text, "0x%lx", value);
        add_pointee(printer, type->target, value);
    } else if (type->is_character) {
        add_in_base(text, 'c', type, value);
    } else {
        text_format(text, type->is_signed ? "%ld" : "%lu", value);
    }
}

static struct error *add_value(struct printer *printer, node_t node, unsigned depth);

static void add_part(struct printer *printer, node_t whole, const struct member *member, unsigned depth)
{
    AUTO_ARENA struct arena arena = {0};
    struct builder builder = {.arena = &arena};
    struct error *error =
        add_value(printer, follow_reference(&builder, member_node(&builder, whole, member)), depth + 1);
    if (error)
        text_add(printer->text, "<unreadable>");
    error_free(error);
}

static void add_struct(struct printer *printer, node_t node, unsigned depth)
{
    size_t count;
    const struct member *members = type_members(node->type, &count);
    text_add(printer->text, count ? "{" : "{<no data fields>");
    for (size_t i = 0; i < count; i++) {
        text_add(printer->text, i ? ", " : "");
        if (members[i].is_base)
            text_format(printer->text, "<%s> = ", members[i].type->name ? members[i].type->name : "base");
        else if (members[i].name)
            text_format(printer->text, "%s = ", members[i].name);
        add_part(printer, node, &members[i], depth);
    }
    text_add(printer->text, "}");
}

static bool read_bytes(node_t node, struct subject subject, uint64_t offset, void *bytes, size_t size)
{
    uint64_t value;
    if (node->kind == NODE_BYTES)
        return memcpy(bytes, node->bytes + offset, size);
    if (node->kind == NODE_COORDINATES) {
        for (unsigned axis = 0; axis < 3; axis++)
            ((uint32_t *)bytes)[axis] =
                warp_coordinate_words(subject.thread.warp, node->width, axis)[subject.thread.lane];
        return true;
    }
    struct error *error = evaluate_scalar(node->kind == NODE_MEMORY ? node->operands[0] : node, subject, &value);
    error_free(error);
    if (error || node->kind == NODE_MEMORY)
        return !error && subject.thread.warp && thread_read_memory(subject.thread, value + offset, bytes, size);
    value = scalar_to_stored(node->type, value);
    return offset + size <= sizeof value && memcpy(bytes, (uint8_t *)&value + offset, size);
}

static uint64_t count_repeats(const struct printer *printer, node_t array, uint64_t index)
{
    size_t size = array->type->target->size;
    if (size > LARGEST_REMEMBERED)
        return 1;
    AUTO_FREE uint8_t *pair = allocate(2 * size);
    uint64_t count = 1;
    if (read_bytes(array, printer->subject, index * size, pair, size))
        while (index + count < array->type->count && count < MOST_EXAMINED &&
               read_bytes(array, printer->subject, (index + count) * size, pair + size, size) &&
               !memcmp(pair, pair + size, size))
            count++;
    return count;
}

static bool add_text_array(struct printer *printer, node_t array)
{
    unsigned char characters[MOST_ELEMENTS];
    size_t length = MIN(array->type->count, sizeof characters);
    const struct type *element = array->type->target;
    if (!element->is_character || !string_equal(element->name, "char") || printer->format.letter ||
        !read_bytes(array, printer->subject, 0, characters, length))
        return false;
    while (array->type->count <= sizeof characters && length && !characters[length - 1])
        length--;
    text_add(printer->text, "\"");
    for (size_t i = 0; i < length; i++)
        add_character(printer->text, characters[i], '"');
    text_add(printer->text, array->type->count > sizeof characters ? "\"..." : "\"");
    return true;
}

static void add_array(struct printer *printer, node_t node, unsigned depth)
{
    const struct type *element = node->type->target;
    uint64_t index = 0;
    text_add(printer->text, "{");
    while (index < node->type->count && printer->budget) {
        uint64_t repeats = count_repeats(printer, node, index);
        text_add(printer->text, index ? ", " : "");
        add_part(printer, node, &(struct member){.type = element, .offset = index * element->size}, depth);
        if (repeats >= LEAST_REPEATS)
            text_format(printer->text, " <repeats %lu times>", repeats);
        index += repeats >= LEAST_REPEATS ? repeats : 1;
        printer->budget -= printer->budget && element->kind != TYPE_ARRAY;
    }
    text_add(printer->text, index < node->type->count ? "...}" : "}");
}

static void add_wide_integer(struct printer *printer, node_t node)
{
    __extension__ unsigned __int128 value;
    char digits[130], *first = &digits[sizeof digits - 1], letter = printer->format.letter;
    if (!read_bytes(node, printer->subject, 0, &value, sizeof value)) {
        text_add(printer->text, "<unreadable>");
        return;
    }
    unsigned base = letter == 't' ? 2 : letter == 'o' ? 8 : letter && strchr("xza", letter) ? 16 : 10;
    bool is_negative = base == 10 && (letter ? letter != 'u' : node->type->is_signed) && value >> 127;
    *first = 0;
    for (value = is_negative ? -value : value; value || !*first; value /= base)
        *--first = "0123456789abcdef"[value % base];
    text_format(printer->text, "%s%s", is_negative ? "-" : base == 16 ? "0x" : base == 8 ? "0" : "", first);
}

// Fails if not even the start of an object in memory can be read.
static struct error *check_readable(const struct printer *printer, node_t node)
{
    struct expression first_byte = *node;
    uint64_t value;
    first_byte.type = type_builtin("char");
    return node->kind == NODE_MEMORY ? evaluate_scalar(&first_byte, printer->subject, &value) : NULL;
}

static struct error *add_value(struct printer *printer, node_t node, unsigned depth)
{
    const struct type *type = node->type;
    const char *name, *reason;
    uint64_t value;
    bool is_variable =
        node->kind == NODE_ABSENT || (node->kind == NODE_MEMORY && node->operands[0]->type->kind == TYPE_REFERENCE);
    if (is_variable && expression_absent_part(node, &name, &reason)) {
        text_format(printer->text, "<%s>", reason);
    } else if (type_is_scalar(type)) {
        TRY(evaluate_scalar(node, printer->subject, &value));
        add_scalar(printer, type, value, depth);
    } else if (type->kind == TYPE_ARRAY && !type->count && node->kind == NODE_MEMORY) {
        TRY(evaluate_scalar(node->operands[0], printer->subject, &value));
        add_scalar(printer, &(struct type){TYPE_POINTER, .size = 8, .target = type->target}, value, depth);
    } else if (type->kind == TYPE_INTEGER && type->size == 16) {
        add_wide_integer(printer, node);
    } else if (type->kind == TYPE_VOID && node->kind == NODE_BYTES) {
        text_add(printer->text, "void");
    } else if (type->kind != TYPE_STRUCT && type->kind != TYPE_ARRAY) {
        text_format(printer->text, "<a value of type %s cannot be shown>", type->name ? type->name : "function");
    } else if (printer->format.brief || depth > DEEPEST_VALUE) {
        text_add(printer->text, "...");
    } else {
        TRY(check_readable(printer, node));
        if (type->kind == TYPE_STRUCT)
            add_struct(printer, node, depth);
        else if (!add_text_array(printer, node))
            add_array(printer, node, depth);
    }
    return NULL;
}

struct error *expression_format(const struct expression *expression, struct subject subject, struct format format,
                                struct text *text)
{
    if (format.letter && !strchr("xzotduacf", format.letter))
        return error_new("Undefined output format \"%c\". The formats are x, z, o, t, d, u, a, c and f.",
                         format.letter);
    return add_value(&(struct printer){subject, format, text, MOST_ELEMENTS}, expression, 0);
}

bool expression_read(const struct expression *expression, struct subject subject, void *bytes)
{
    return read_bytes(expression, subject, 0, bytes, expression->type->size);
}

const struct type *type_keep(struct arena *arena, const struct type *type)
{
    struct type *kept = arena_copy(arena, type, sizeof *type);
    kept->target = type->target ? type_keep(arena, type->target) : NULL;
    if (type->aggregate && !type->aggregate->symbols) {
        kept->aggregate = arena_copy(arena, type->aggregate, sizeof *type->aggregate);
        kept->aggregate->members =
            arena_copy(arena, type->aggregate->members, type->aggregate->count * sizeof(struct member));
    }
    return kept;
}

size_t history_remember(struct value_history *history, const struct expression *expression, struct subject subject)
{
    size_t size = expression->type->size;
    uint8_t *bytes = size && size <= LARGEST_REMEMBERED ? arena_allocate(&history->arena, size) : NULL;
    VEC_PUSH(history->values, {type_keep(&history->arena, expression->type),
                               bytes && read_bytes(expression, subject, 0, bytes, size) ? bytes : NULL});
    return history->values.count;
}

void history_release(struct value_history *history)
{
    VEC_FREE(history->values);
    arena_release(&history->arena);
}

void type_describe(const struct type *type, struct text *text)
{
    size_t count = 0;
    const struct member *members = type->kind == TYPE_STRUCT ? type_members(type, &count) : NULL;
    text_add(text, type->kind == TYPE_ENUM     ? "enum "
                   : type->kind != TYPE_STRUCT ? ""
                   : type->aggregate->is_union ? "union "
                                               : "struct ");
    type_name(type, text);
    if (type->kind != TYPE_STRUCT && type->kind != TYPE_ENUM)
        return;
    text_add(text, type->kind == TYPE_STRUCT ? " {\n" : " {");
    for (size_t i = 0; type->kind == TYPE_ENUM && i < type->count; i++)
        text_format(text, "%s%s", i ? ", " : "", type->enumerators[i].name);
    for (size_t i = 0; i < count; i++) {
        text_add(text, "    ");
        type_declare(members[i].type, members[i].name ? members[i].name : "", text);
        if (members[i].bit_size)
            text_format(text, " : %u", members[i].bit_size);
        text_add(text, members[i].is_base ? "; // A base class.\n" : ";\n");
    }
    text_add(text, "}");
}
