#include "eval/storage.h"

#include "eval/access.h"
#include "eval/evaluate.h"
#include "eval/triton/gather.h"

static struct error *find_tile_storage(node_t element, struct subject subject, struct value_storage *storage)
{
    uint64_t position;
    TRY(evaluate_scalar(element->operands[0], subject, &position));
    if (element->type->kind != TYPE_ARRAY &&
        find_element_holder(element, subject.thread.warp, position, &storage->thread, &storage->reg))
        storage->kind = STORED_IN_REGISTER;
    return NULL;
}

struct error *expression_storage(node_t node, struct subject subject, struct value_storage *storage)
{
    *storage = (struct value_storage){STORED_NOWHERE};
    switch (node->kind) {
    case NODE_MEMORY:
        storage->kind = STORED_IN_MEMORY;
        return expression_address(node, subject, &storage->address);

    case NODE_REGISTER:
        *storage = (struct value_storage){STORED_IN_REGISTER, 0, subject.thread, subject.frame, node->register_index};
        return NULL;

    case NODE_TILE:
        return find_tile_storage(node, subject, storage);

    case NODE_BITS:
        if (node->bits.first % 8 || node->bits.count != node->type->size * 8)
            return NULL;
        TRY(expression_storage(node->operands[0], subject, storage));
        storage->address += node->bits.first / 8;
        storage->offset += node->bits.first / 8;
        return NULL;

    case NODE_CONVERT:
        if (!node->keeps_bits || node->type->size != node->operands[0]->type->size)
            return NULL;
        return expression_storage(node->operands[0], subject, storage);

    default:
        return NULL;
    }
}
