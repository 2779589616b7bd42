// A NODE_TILE is some consecutive elements of a tile. Its operand gives the position of the first, and its type says
// how many there are.
#include "eval/triton/tiles.h"

#include "engine/traps.h"
#include "eval/evaluate.h"
#include "eval/members.h"
#include "eval/presentation.h"
#include "eval/presenters/index_nodes.h"
#include "eval/triton/gather.h"
#include "symbols/triton/statements.h"
#include "symbols/triton/types.h"

static const struct presenter tile_presenter;

static node_t make_tile(const struct node_builder *builder, struct expression node, const struct type *type,
                        node_t position)
{
    static const struct presentation as_tile = {&tile_presenter};
    node.type = type;
    node.operands[0] = position;
    node.shown_as = type->kind == TYPE_ARRAY ? &as_tile : NULL;
    return make_node(builder, node);
}

// The engine has rows only for the registers that some instruction names.
static bool are_readable(const struct environment *environment, const struct triton_value *value)
{
    struct scope scope = environment->scope;
    if (!environment->image)
        return true;

    for (size_t i = 0; i < value->holder_count; i++) {
        struct triton_holder holder = value->holders[i];
        if (!image_keeps_register(environment->image, scope.function, holder.element))
            return false;
        if (value->type->kind == TYPE_ARRAY && !image_keeps_register(environment->image, scope.function, holder.index))
            return false;
    }

    uint32_t last = value->holders[value->holder_count - 1].element;
    return image_register_state(environment->image, scope.function, scope.instruction, last) == REGISTER_READY;
}

node_t triton_variable_node(const struct node_builder *builder, const struct triton_variable *variable)
{
    const struct triton_value *value = variable->value;
    if (!are_readable(builder->environment, value))
        return make_absent(builder, value->type, variable->name, "optimized out");
    if (value->type->kind != TYPE_ARRAY)
        return make_node(builder,
                         (struct expression){NODE_REGISTER, value->type, .register_index = value->holders[0].element});

    struct scope scope = builder->environment->scope;
    struct expression tile = {NODE_TILE, .tile = {variable}};
    if (variable->is_overwritten && !scope_triton_place(scope)->is_mark)
        tile.tile.places = scope_triton_kernel(scope)->places;
    return make_tile(builder, tile, value->type, index_constant(builder, 0));
}

bool is_tile(node_t node)
{
    return node->type->kind == TYPE_ARRAY && node->type->name && node->kind != NODE_MEMORY;
}

struct error *build_tile_index(const struct node_builder *builder, node_t tile, node_t index, node_t *result)
{
    if (is_tile(index))
        return error_new("An index must be one integer, and not a tile.");
    TRY(index_of(builder, index, &index));

    int64_t count = (int64_t)tile->type->count;
    if (index->kind == NODE_CONSTANT) {
        int64_t given = (int64_t)index->constant;
        if (given < -count || given >= count)
            return error_new("Index %ld is outside a dimension of %ld.", given, count);
        index = index_constant(builder, given < 0 ? given + count : given);
    }

    if (tile->kind != NODE_TILE) {
        if (index->kind != NODE_CONSTANT && tile->kind != NODE_ABSENT)
            return error_new("A copy of a tile can be indexed only by a constant.");
        *result = element_node(builder, tile, index->kind == NODE_CONSTANT ? index->constant : 0);
        return NULL;
    }

    const struct type *row = tile->type->target;
    int64_t stride = (int64_t)(row->size / triton_element_type(row)->size);
    node_t offset = index_with(builder, index_below(builder, index, count), OPERATION_MULTIPLY, stride);
    *result = make_tile(builder, *tile, row, index_operation(builder, OPERATION_ADD, tile->operands[0], offset));
    return NULL;
}

bool tile_read_part(node_t tile, struct subject subject, uint64_t offset, void *bytes, size_t size)
{
    uint64_t position;
    if (!subject.thread.warp || !try_evaluate_scalar(tile->operands[0], subject, &position))
        return false;

    uint64_t element_size = triton_element_type(tile->type)->size;
    uint64_t skipped = offset % element_size;
    uint64_t length = align_up(skipped + size, element_size);
    AUTO_FREE uint8_t *elements = allocate(length);
    if (!gather_elements(tile, subject.thread.warp, position + offset / element_size, length / element_size, elements))
        return false;

    memcpy(bytes, elements + skipped, size);
    return true;
}

// Showing

static struct error *summarize(const struct node_builder *builder, node_t tile, struct format format, struct text *text)
{
    type_name(tile->type, text);
    return NULL;
}

static struct error *measure(const struct node_builder *builder, node_t tile, struct extents *extents)
{
    for (const struct type *type = tile->type; type->kind == TYPE_ARRAY; type = type->target) {
        extents->sizes[extents->rank] = index_constant(builder, (int64_t)type->count);
        extents->rank++;
    }
    return NULL;
}

static struct error *find_element(const struct node_builder *builder, node_t tile, const node_t *indices, size_t count,
                                  node_t *result)
{
    *result = tile;
    for (size_t i = 0; i < count; i++) {
        if (!is_tile(*result))
            return error_new("The tile has only %zu dimensions.", i);
        TRY(build_tile_index(builder, *result, indices[i], result));
    }
    return NULL;
}

static const struct presenter tile_presenter = {.summarize = summarize, .extents = measure, .element = find_element};
