// Where a value is, its parts, and changing it.
#include "eval/tree.h"

bool expression_is_in_memory(const struct expression *expression)
{
    return expression->kind == NODE_MEMORY;
}

bool expression_is_constant(const struct expression *expression)
{
    bool is_constant = expression->operands[0] ? expression->kind != NODE_MEMORY : expression->kind == NODE_CONSTANT;
    for (size_t i = 0; i < COUNT_OF(expression->operands); i++)
        is_constant &= !expression->operands[i] || expression_is_constant(expression->operands[i]);
    return is_constant;
}

struct error *expression_address(const struct expression *expression, struct subject subject, uint64_t *address)
{
    if (expression->kind != NODE_MEMORY)
        return error_new("The value is not in memory, so it has no address.");
    return evaluate_scalar(expression->operands[0], subject, address);
}

struct error *expression_scalar(const struct expression *expression, struct subject subject, uint64_t *value)
{
    if (expression->type->kind == TYPE_ARRAY)
        return expression_address(expression, subject, value);
    return type_is_scalar(expression->type) ? evaluate_scalar(expression, subject, value)
                                            : error_new("A number or a pointer is needed here.");
}

double number_from_bytes(const struct type *type, const void *bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, type->size);
    bits = scalar_from_stored(type, bits);
    return type->kind == TYPE_FLOAT ? double_from_bits(bits) : type->is_signed ? (double)(int64_t)bits : (double)bits;
}

size_t length_outside_brackets(const char *text, const char *enders)
{
    size_t length = 0;
    char quote = 0;
    for (int depth = 0; text[length] && (depth > 0 || quote || !strchr(enders, text[length])); length++) {
        char c = text[length];
        if (quote)
            length += c == '\\' && text[length + 1];
        else
            depth += (strchr("([{", c) != NULL) - (strchr(")]}", c) != NULL);
        quote = quote ? (c == quote ? 0 : quote) : c == '"' || c == '\'' ? c : 0;
    }
    return length;
}

static struct error *store(node_t target, struct subject subject, const uint8_t *bytes)
{
    uint64_t bits = 0, whole = 0;
    memcpy(&bits, bytes, MIN(target->type->size, sizeof bits));
    if (target->kind == NODE_REGISTER) {
        bits = target->type->kind == TYPE_INTEGER ? scalar_from_stored(target->type, bits) : bits;
        thread_write_register(subject.thread, subject.frame, target->width, bits);
        return NULL;
    }
    if (target->kind == NODE_BITS && target->operands[0]->type->size <= sizeof whole &&
        expression_read(target->operands[0], subject, &whole)) {
        uint64_t mask = low_bits(UINT64_MAX, target->width) << target->bits;
        whole = (whole & ~mask) | (bits << target->bits & mask);
        return store(target->operands[0], subject, (const uint8_t *)&whole);
    }
    if (target->kind == NODE_ABSENT)
        return error_new("Cannot change %s: %s.", target->name, target->reason);
    if (target->kind != NODE_MEMORY || !subject.thread.warp)
        return error_new("Only a variable or memory can be changed.");
    uint64_t address;
    TRY(expression_address(target, subject, &address));
    if (in_window(address, PARAMETER_WINDOW))
        return error_new("That argument is shared by all the kernel's threads, and cannot be changed.");
    return thread_write_memory(subject.thread, address, bytes, target->type->size)
               ? NULL
               : error_new("Cannot write memory at address 0x%lx.", address);
}

struct error *expression_assign(const struct expression *target, const struct expression *value, struct subject subject)
{
    AUTO_ARENA struct arena arena = {0};
    const struct type *type = target->type;
    uint8_t *bytes = arena_allocate(&arena, MAX(type->size, sizeof(uint64_t)));
    if (type_is_scalar(type)) {
        uint64_t bits;
        TRY(build_cast(&(struct builder){.arena = &arena}, type, value, &value));
        TRY(evaluate_scalar(value, subject, &bits));
        memcpy(bytes, &(uint64_t){scalar_to_stored(type, bits)}, sizeof bits);
    } else if (type->kind != value->type->kind || type->size != value->type->size) {
        return error_new("A struct or an array can only be given the value of another of its type.");
    } else if (!expression_read(value, subject, bytes)) {
        return error_new("The new value cannot be read.");
    }
    return store(target, subject, bytes);
}

uint64_t expression_child_count(const struct expression *expression)
{
    const struct type *type = expression->type;
    size_t count = 0;
    if (expression->kind == NODE_ABSENT)
        return 0;
    if (type->kind == TYPE_STRUCT)
        type_members(type, &count);
    if (type->kind == TYPE_POINTER)
        return type->target->kind != TYPE_VOID && type->target->kind != TYPE_FUNCTION;
    return type->kind == TYPE_ARRAY ? type->count : count;
}

const struct expression *expression_child(const struct expression *expression, uint64_t index, struct arena *arena,
                                          const char **name)
{
    const struct builder *builder = &(struct builder){.arena = arena};
    const struct type *type = expression->type;
    if (type->kind == TYPE_POINTER) {
        *name = "*";
        return make_node(builder, (struct expression){NODE_MEMORY, type->target, {expression}});
    }
    size_t count;
    struct member member = type->kind == TYPE_ARRAY ? (struct member){arena_format(arena, "[%lu]", index), type->target,
                                                                      index * type->target->size}
                                                    : type_members(type, &count)[index];
    *name =
        member.name ? member.name : arena_format(arena, "<%s>", member.type->name ? member.type->name : "anonymous");
    return follow_reference(builder, member_node(builder, expression, &member));
}
