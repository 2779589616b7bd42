// Reads and writes values, wherever they are kept.
#include "eval/access.h"

#include "engine/memory_map.h"
#include "eval/calls.h"
#include "eval/evaluate.h"
#include "eval/operators.h"
#include "eval/presentation.h"
#include "eval/scalar.h"
#include "eval/triton/tiles.h"

// The margin after a Python library's tensor is as little there as what follows an allocation.
static bool ends_in_margin(struct thread thread, uint64_t address, size_t size)
{
    const struct annotated_range *range = launch_annotated_range(warp_launch(thread.warp), address + MAX(size, 1) - 1);
    return range && range->tensor_noun && range->kind == RANGE_POOL;
}

bool subject_read_memory(struct subject subject, uint64_t address, void *bytes, size_t size)
{
    if (subject.host)
        return subject.host->read(subject.host, address, bytes, size);
    if (!subject.thread.warp || ends_in_margin(subject.thread, address, size))
        return false;
    return thread_read_memory(subject.thread, address, bytes, size);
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
    if (!type_is_scalar(expression->type))
        return error_new("A number or a pointer is needed here.");
    return evaluate_scalar(expression, subject, value);
}

static bool read_pieces(node_t node, struct subject subject, int64_t start, uint8_t *bytes, size_t size)
{
    memset(bytes, 0, size);
    for (size_t i = 0; i < node->pieces.count; i++) {
        struct value_piece piece = node->pieces.items[i];
        int64_t first = MAX(start, piece.offset);
        int64_t end = MIN(start + (int64_t)size, piece.offset + (int64_t)piece.value->type->size);
        if (first >= end)
            continue;

        uint64_t within = (uint64_t)(first - piece.offset);
        if (!expression_read_part(piece.value, subject, within, bytes + (first - start), (size_t)(end - first)))
            return false;
    }
    return true;
}

static bool read_result(node_t call, struct subject subject, uint64_t offset, void *bytes, size_t size)
{
    AUTO_FREE uint8_t *whole = allocate(MAX(call->type->size, sizeof(uint64_t)));
    if (perform_call(call, subject, whole))
        return false;
    memcpy(bytes, whole + offset, size);
    return true;
}

bool expression_read_part(const struct expression *expression, struct subject subject, uint64_t offset, void *bytes,
                          size_t size)
{
    struct thread thread = subject.thread;
    uint64_t value;

    switch (expression->kind) {
    case NODE_BYTES:
        memcpy(bytes, expression->bytes + offset, size);
        return true;

    case NODE_COORDINATES: // These are only ever read whole.
        for (unsigned axis = 0; axis < 3; axis++)
            ((uint32_t *)bytes)[axis] =
                warp_coordinate_words(thread.warp, expression->coordinate.which, axis)[thread.lane];
        return true;

    case NODE_MEMORY:
        if (!try_evaluate_scalar(expression->operands[0], subject, &value))
            return false;
        return subject_read_memory(subject, value + offset, bytes, size);

    case NODE_PIECES:
        return read_pieces(expression, subject, (int64_t)offset, bytes, size);

    case NODE_TILE:
        return tile_read_part(expression, subject, offset, bytes, size);

    case NODE_CALL:
        return read_result(expression, subject, offset, bytes, size);

    case NODE_CHOICE:
        if (!try_evaluate_scalar(expression->operands[0], subject, &value))
            return false;
        return expression_read_part(expression->operands[value ? 1 : 2], subject, offset, bytes, size);

    default:
        if (!try_evaluate_scalar(expression, subject, &value) || offset + size > sizeof value)
            return false;
        value = scalar_to_stored(expression->type, value);
        memcpy(bytes, (uint8_t *)&value + offset, size);
        return true;
    }
}

bool expression_read(const struct expression *expression, struct subject subject, void *bytes)
{
    return expression_read_part(expression, subject, 0, bytes, expression->type->size);
}

double number_from_bytes(const struct type *type, const void *bytes)
{
    uint64_t stored = 0;
    memcpy(&stored, bytes, type->size);
    uint64_t scalar = scalar_from_stored(type, stored);

    if (type->kind == TYPE_FLOAT)
        return double_from_bits(scalar);
    return type->is_signed ? (double)(int64_t)scalar : (double)scalar;
}

static struct error *store(node_t target, struct subject subject, const void *bytes);

static struct error *not_assignable(void)
{
    return error_new("Only a variable or memory can be changed.");
}

// Changes some bits of a larger value, and stores that.
static struct error *store_bits(node_t target, struct subject subject, uint64_t stored)
{
    node_t holder = target->operands[0];
    uint64_t whole = 0;
    if (holder->type->size > sizeof whole || !expression_read(holder, subject, &whole))
        return not_assignable();

    uint64_t mask = low_bits(UINT64_MAX, target->bits.count) << target->bits.first;
    whole = (whole & ~mask) | ((stored << target->bits.first) & mask);
    return store(holder, subject, &whole);
}

static struct error *store_in_memory(node_t target, struct subject subject, const void *bytes)
{
    if (!subject.thread.warp && !subject.host)
        return not_assignable();

    uint64_t address;
    TRY(expression_address(target, subject, &address));
    if (subject.host)
        return subject.host->write(subject.host, address, bytes, target->type->size);
    if (in_window(address, PARAMETER_WINDOW))
        return error_new("That argument is shared by all the kernel's threads, and cannot be changed.");
    if (!thread_write_memory(subject.thread, address, bytes, target->type->size))
        return error_new("Cannot write memory at address 0x%lx.", address);
    return NULL;
}

static struct error *store_in_chosen(node_t choice, struct subject subject, const void *bytes)
{
    uint64_t holds;
    TRY(evaluate_scalar(choice->operands[0], subject, &holds));
    return store(choice->operands[holds ? 1 : 2], subject, bytes);
}

static struct error *store(node_t target, struct subject subject, const void *bytes)
{
    uint64_t stored = 0;
    memcpy(&stored, bytes, MIN(target->type->size, sizeof stored));

    switch (target->kind) {
    case NODE_REGISTER:
        // The register may be wider than the type, so an integer is extended to fill it.
        if (target->type->kind == TYPE_INTEGER)
            stored = scalar_from_stored(target->type, stored);
        thread_write_register(subject.thread, subject.frame, target->register_index, stored);
        return NULL;
    case NODE_BITS:
        return store_bits(target, subject, stored);
    case NODE_MEMORY:
        return store_in_memory(target, subject, bytes);
    case NODE_CHOICE:
        return store_in_chosen(target, subject, bytes);
    case NODE_ABSENT:
        return error_new("Cannot change %s: %s.", target->absent.name, target->absent.reason);
    default:
        return not_assignable();
    }
}

struct error *expression_assign(const struct expression *target, const struct expression *value, struct subject subject)
{
    AUTO_ARENA struct arena arena = {0};
    const struct environment environment = {.subject = subject};
    const struct node_builder builder = {&environment, &arena};
    if (value->type->kind != TYPE_STRUCT)
        TRY(presented_value(&builder, target, &target));
    const struct type *type = target->type;

    if (type_is_scalar(type)) {
        uint64_t scalar;
        TRY(build_cast(&builder, type, value, &value));
        TRY(evaluate_scalar(value, subject, &scalar));
        uint64_t stored = scalar_to_stored(type, scalar);
        return store(target, subject, &stored);
    }

    if (type->kind != value->type->kind || type->size != value->type->size)
        return error_new("A struct or an array can only be given the value of another of its type.");
    void *bytes = arena_allocate(&arena, MAX(type->size, sizeof(uint64_t)));
    if (!expression_read(value, subject, bytes))
        return error_new("The new value cannot be read.");
    return store(target, subject, bytes);
}
