// Nodes for the ops that work on one lane's registers: copies, selections and arithmetic.
//
// An op need not be the instruction that it comes from. A decoder may put conversions and additions around the main
// op, and the optimiser fuses some. So the op's kind and shape count for more than the instruction's mnemonic.
#include "dataflow/nodes.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/float.h"

// What the kinds that the optimiser makes or moves compute.
static const struct known_kind {
    enum ptx_mnemonic mnemonic;
    enum ptx_type factor_type; // Only a widening product has one.
} known_kinds[OP_KIND_COUNT] = {
    [OP_NOT_PREDICATE] = {PTX_NOT},
    [OP_ADD_32] = {PTX_ADD},
    [OP_ADD_64] = {PTX_ADD},
    [OP_MUL_32] = {PTX_MUL},
    [OP_MUL_64] = {PTX_MUL},
    [OP_MUL_WIDE_U32] = {PTX_MUL, PTX_U32},
    [OP_MUL_WIDE_S32] = {PTX_MUL, PTX_S32},
    [OP_MAD_32] = {PTX_MAD},
    [OP_MAD_64] = {PTX_MAD},
    [OP_MAD_WIDE_U32] = {PTX_MAD, PTX_U32},
    [OP_MAD_WIDE_S32] = {PTX_MAD, PTX_S32},
};

static enum ptx_type result_type(const struct node_draft *draft)
{
    const struct op *op = draft->op;
    if (slot_width(op->args[draft->write->index]) == WIDTH_PREDICATE)
        return PTX_PRED;
    if (draft_instruction(draft)->parsed->mnemonic == PTX_CVTA || op->kind == OP_LOCAL_ADDRESS)
        return PTX_U64;
    return op->type ? op->type : draft_instruction(draft)->parsed->first_type;
}

static enum ptx_type source_type(const struct node_draft *draft)
{
    const struct op *op = draft->op;
    if (known_kinds[op->kind].factor_type)
        return known_kinds[op->kind].factor_type;
    if (op->source_type)
        return op->source_type;
    return op->type ? op->type : draft_instruction(draft)->parsed->first_type;
}

// Copies

static bool converts_integer(const struct node_draft *draft)
{
    const struct op *op = draft->op;
    if (op->kind == OP_WIDEN_U32 || op->kind == OP_WIDEN_S32)
        return true;

    bool is_between_integers =
        op->type >= PTX_U8 && op->type <= PTX_S64 && op->source_type >= PTX_U8 && op->source_type <= PTX_S64;
    return op->kind == OP_COMPUTE && op->arg_count == 2 && is_between_integers && !(op->math_mode & MODE_SATURATE);
}

// How many bytes of its one source the op copies as they are, or zero if it is no such op.
static unsigned copied_bytes(const struct node_draft *draft)
{
    const struct op *op = draft->op;
    if (op->kind == OP_MOVE_PREDICATE || op->kind == OP_MOVE_32 || op->kind == OP_MOVE_64)
        return slot_bytes(op->args[1]);
    if (converts_integer(draft))
        return MIN(ptx_type_bits(op->type), ptx_type_bits(op->source_type)) / 8;
    if (op->kind != OP_COMPUTE || op->arg_count != 2)
        return 0;

    // A load or a store only computes if its parameter is kept in a register.
    enum ptx_mnemonic mnemonic = draft->node->mnemonic;
    if (mnemonic == PTX_LD || mnemonic == PTX_ST)
        return ptx_type_bits(op->type) / 8;
    return mnemonic == PTX_MOV ? slot_bytes(op->args[1]) : 0;
}

static void explain_copy(struct node_draft *draft, unsigned arg, unsigned offset, unsigned size, enum ptx_type type)
{
    draft->node->kind = FLOW_COPY;
    add_slot_part(draft, draft->op->args[arg], draft->lane, FLOW_DATA, type, offset, size);
}

// Bytes that span several of the packed values are computed from them all.
static void explain_packing(struct node_draft *draft)
{
    const struct op *op = draft->op;
    unsigned part = op->part_bits / 8;
    if (op->result_count > 1) {
        explain_copy(draft, op->result_count, draft->write->index * part + draft->offset % part, MIN(draft->size, part),
                     PTX_NO_TYPE);
        return;
    }

    unsigned first = draft->offset / part;
    unsigned last = MIN((draft->offset + draft->size - 1) / part, op->arg_count - 2U);
    if (first == last) {
        explain_copy(draft, 1 + first, draft->offset % part, MIN(draft->size, part), PTX_NO_TYPE);
        return;
    }

    for (unsigned i = first; i <= last; i++)
        add_slot_part(draft, op->args[1 + i], draft->lane, FLOW_DATA, PTX_NO_TYPE, 0, part);
}

static void explain_selection(struct node_draft *draft)
{
    const struct op *op = draft->op;
    enum ptx_type type = draft->node->type;
    bool chose_first = has_lane(draft->write->first_chosen, draft->lane);

    draft->node->kind = FLOW_SELECT;
    add_slot_part(draft, op->args[chose_first ? 1 : 2], draft->lane, FLOW_DATA, type, draft->offset, draft->size);
    add_arg(draft, 3, FLOW_CONDITION, op->source_type);
    add_slot_part(draft, op->args[chose_first ? 2 : 1], draft->lane, FLOW_UNCHOSEN, type, draft->offset, draft->size);
}

// Arithmetic

// The elements of a packed result have nothing to do with each other. This gives which one is wanted, if only one is.
static bool find_element(const struct node_draft *draft, unsigned *element)
{
    enum ptx_type type = draft->node->type;
    unsigned size = ptx_type_bits(element_type(type)) / 8;
    if (element_type(type) == type || !size)
        return false;

    *element = draft->offset / size;
    return (draft->offset + draft->size - 1) / size == *element;
}

// A narrow integer instruction may have a source of 32 bits too, such as a shift's count.
static bool reads_only_low_bytes(const struct node_draft *draft, unsigned source, enum ptx_type type)
{
    enum ptx_mnemonic mnemonic = draft->node->mnemonic;
    if (mnemonic == PTX_CVT)
        return source == 0;
    return ptx_type_is_float(type) || mnemonic == PTX_SETP || mnemonic == PTX_SET;
}

static void add_source(struct node_draft *draft, unsigned source)
{
    const struct op *op = draft->op;
    slot_t slot = op->args[op->result_count + source];
    enum ptx_type type = source_type(draft);
    unsigned size = ptx_type_bits(type) / 8;
    unsigned element_size = ptx_type_bits(element_type(type)) / 8;
    bool has_that_type = size <= slot_bytes(slot) && reads_only_low_bytes(draft, source, type);

    unsigned element;
    if (has_that_type && element_size && element_size < size && find_element(draft, &element))
        add_slot_part(draft, slot, draft->lane, FLOW_DATA, type, element * element_size, element_size);
    else
        add_slot_part(draft, slot, draft->lane, FLOW_DATA, type, 0, has_that_type ? size : 0);
}

static void explain_arithmetic(struct node_draft *draft)
{
    const struct op *op = draft->op;
    if (known_kinds[op->kind].mnemonic)
        draft->node->mnemonic = known_kinds[op->kind].mnemonic;

    // A conversion that makes a pair takes the upper element first.
    unsigned element;
    if (draft->node->mnemonic == PTX_CVT && op->source_type == PTX_F32 && find_element(draft, &element)) {
        add_source(draft, element ? 0 : 1);
        return;
    }

    for (unsigned source = 0; op->result_count + source < op->arg_count; source++)
        add_source(draft, source);
}

static const char *special_name(const struct ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_SPECIAL)
            return instruction->operands[i].name;
    return ptx_mnemonic_name(instruction->parsed->mnemonic);
}

void explain_computation(struct node_draft *draft)
{
    const struct op *op = draft->op;
    struct flow_node *node = draft->node;
    node->kind = FLOW_COMPUTE;
    node->type = result_type(draft);
    unsigned copied = copied_bytes(draft);

    if (op->kind == OP_LOCAL_ADDRESS) {
        node->kind = FLOW_CONSTANT;
    } else if (op->kind == OP_READ_SPECIAL || op->kind == OP_ACTIVE_MASK) {
        node->kind = FLOW_SPECIAL;
        node->name = special_name(draft_instruction(draft));
    } else if (draft->offset < copied) {
        explain_copy(draft, 1, draft->offset, MIN(draft->size, copied - draft->offset), source_type(draft));
    } else if (op->kind == OP_COMPUTE && node->mnemonic == PTX_MOV && op->arg_count > 2) {
        explain_packing(draft);
    } else if (is_selection(draft->write->chain->code, op)) {
        explain_selection(draft);
    } else {
        explain_arithmetic(draft);
    }
}
