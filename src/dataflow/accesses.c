// Nodes for plain loads, stores and atomics.
#include "dataflow/nodes.h"
#include "engine/ops/atomic.h"

static enum ptx_type access_type(const struct node_draft *draft)
{
    return draft_instruction(draft)->parsed->first_type;
}

static unsigned element_bytes(const struct op *op)
{
    return op->kind == OP_ATOMIC ? ptx_type_bits(op->type) / 8 : op->element_bytes;
}

// Some bytes of the write's element, as they were before the lane's access.
static struct flow_place accessed_place(const struct node_draft *draft, unsigned offset, unsigned size)
{
    const struct write *write = draft->write;
    const struct op *op = draft->op;
    uint64_t start = PARAMETER_WINDOW + (uint64_t)op->offset;
    if (op->kind != OP_LOAD_PARAMETER)
        start = packed_value(write->addresses, draft->lane) + (uint64_t)write->index * element_bytes(op);

    struct flow_place place = place_in_memory(draft->record, start + offset, size, draft->node->thread, write->time);
    if (op->kind == OP_ATOMIC)
        place.order = draft->lane;
    return place;
}

// An access to the frame or to a parameter has its address in the op.
static void add_address(struct node_draft *draft)
{
    enum op_kind kind = draft->op->kind;
    if (kind == OP_LOAD || kind == OP_STORE || kind == OP_ATOMIC)
        add_arg(draft, draft->op->result_count, FLOW_ADDRESS, PTX_U64);
}

// The bytes of a register beyond a narrow element only extend it.
void explain_load(struct node_draft *draft)
{
    unsigned loaded = element_bytes(draft->op);
    unsigned offset = draft->offset;
    unsigned size = MIN(draft->size, loaded - offset);
    draft->node->kind = FLOW_LOAD;
    draft->node->type = access_type(draft);

    if (offset >= loaded) {
        draft->node->kind = FLOW_COMPUTE;
        offset = 0;
        size = loaded;
    }

    add_input(draft, accessed_place(draft, offset, size), FLOW_DATA, access_type(draft));
    add_address(draft);
    draft->knows_read = true;
    draft->read_value = value_part(draft->node->result, offset, size);
}

void explain_store(struct node_draft *draft)
{
    const struct op *op = draft->op;
    unsigned first = op->kind == OP_STORE ? 1 : 0;
    draft->node->kind = FLOW_STORE;
    draft->node->type = access_type(draft);

    add_slot_part(draft, op->args[first + draft->write->index], draft->lane, FLOW_DATA, access_type(draft),
                  draft->offset, draft->size);
    add_address(draft);
}

static void add_operand(struct node_draft *draft, unsigned operand, enum flow_role role, unsigned offset, unsigned size)
{
    slot_t slot = draft->op->args[draft->op->result_count + 1 + operand];
    add_slot_part(draft, slot, draft->lane, role, draft->op->type, offset, size);
}

// A compare-and-swap that changes memory stores its last operand. Any other leaves what was there.
static void explain_swap(struct node_draft *draft, uint64_t old)
{
    const struct write *write = draft->write;
    unsigned swapped_in = draft->op->result_count + write->index;
    struct flow_place before = accessed_place(draft, draft->offset, draft->size);

    if (low_bits(packed_value(write->values, draft->lane) ^ old, write->size * 8U)) {
        draft->node->kind = FLOW_STORE;
        add_operand(draft, swapped_in, FLOW_DATA, draft->offset, draft->size);
        add_input(draft, before, FLOW_CONDITION, draft->op->type);
        add_operand(draft, write->index, FLOW_CONDITION, 0, write->size);
        return;
    }

    draft->node->kind = FLOW_SELECT;
    add_input(draft, before, FLOW_DATA, draft->op->type);
    add_operand(draft, write->index, FLOW_CONDITION, 0, write->size);
    add_operand(draft, swapped_in, FLOW_UNCHOSEN, draft->offset, draft->size);
    draft->knows_read = true;
    draft->read_value = draft->node->value;
}

// One half of a pair of floats depends only on the same half of the sources.
static void explain_combination(struct node_draft *draft, uint64_t old)
{
    const struct write *write = draft->write;
    enum ptx_type type = draft->op->type;
    bool is_half_of_pair = (type == PTX_F16X2 || type == PTX_BF16X2) && draft->size == 2 && draft->offset % 2 == 0;
    unsigned offset = is_half_of_pair ? draft->offset : 0;
    unsigned size = is_half_of_pair ? draft->size : write->size;

    struct flow_node *node = draft->node;
    node->kind = FLOW_ATOMIC;
    node->result = low_bits(packed_value(write->values, draft->lane), write->size * 8U);
    node->result_size = write->size;
    node->result_offset = (uint8_t)draft->offset;

    add_input(draft, accessed_place(draft, offset, size), FLOW_DATA, type);
    add_operand(draft, write->index, FLOW_DATA, offset, size);
    draft->knows_read = true;
    draft->read_value = value_part(old, offset, size);
}

void explain_update(struct node_draft *draft)
{
    const struct op *op = draft->op;
    uint64_t old = packed_value(draft->write->old_values, draft->lane);
    draft->node->type = op->type;

    if (op->operation == ATOMIC_EXCHANGE) {
        draft->node->kind = FLOW_STORE;
        add_operand(draft, draft->write->index, FLOW_DATA, draft->offset, draft->size);
    } else if (op->operation == ATOMIC_COMPARE_AND_SWAP) {
        explain_swap(draft, old);
    } else {
        explain_combination(draft, old);
    }
    add_address(draft);
}
