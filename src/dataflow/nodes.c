// What the makers of nodes share.
#include "dataflow/nodes.h"

#include "engine/ops/float.h"

enum ptx_type type_of_size(enum ptx_type type, unsigned size)
{
    static const enum ptx_type untyped[] = {[1] = PTX_B8, [2] = PTX_B16, [4] = PTX_B32, [8] = PTX_B64};
    static const enum ptx_type signed_types[] = {[1] = PTX_S8, [2] = PTX_S16, [4] = PTX_S32, [8] = PTX_S64};
    static const enum ptx_type unsigned_types[] = {[1] = PTX_U8, [2] = PTX_U16, [4] = PTX_U32, [8] = PTX_U64};

    if (type == PTX_NO_TYPE)
        return untyped[size];
    if (type == PTX_PRED || ptx_type_bits(type) == size * 8)
        return type;
    if (ptx_type_bits(element_type(type)) == size * 8)
        return element_type(type);

    if (type >= PTX_S8 && type <= PTX_S64)
        return signed_types[size];
    if (type >= PTX_U8 && type <= PTX_U64)
        return unsigned_types[size];
    return untyped[size];
}

struct flow_input *add_input(struct node_draft *draft, struct flow_place place, enum flow_role role, enum ptx_type type)
{
    VEC_PUSH(draft->record->inputs, {place, role, type_of_size(type, place.size), FLOW_NO_REGISTER});
    return &VEC_LAST(draft->record->inputs);
}

void add_slot_part(struct node_draft *draft, slot_t slot, unsigned lane, enum flow_role role, enum ptx_type type,
                   unsigned offset, unsigned size)
{
    const struct write *write = draft->write;
    struct operand_row row = {write->frame_offset, slot};
    struct flow_place place = place_of_row(row, thread_number(write->warp, lane), write->time);
    if (size)
        place = place_part(place, offset, size);

    if (slot_width(slot) == WIDTH_PREDICATE)
        type = PTX_PRED;
    add_input(draft, place, role, type)->reg = record_register(draft->record, write->chain, slot);
}

void add_arg(struct node_draft *draft, unsigned arg, enum flow_role role, enum ptx_type type)
{
    add_slot_part(draft, draft->op->args[arg], draft->lane, role, type, 0, 0);
}

void give_up(struct node_draft *draft, const char *name)
{
    draft->node->kind = FLOW_UNKNOWN;
    draft->node->name = name;
    draft->record->inputs.count = 0;
}

void give_up_at_instruction(struct node_draft *draft)
{
    const struct ptx_instruction *instruction = draft_instruction(draft);
    if (draft->op->kind == OP_SAMPLE_TEXTURE) {
        give_up(draft, "a texture");
        return;
    }

    struct arena *arena = &draft->record->arena;
    for (uint32_t i = 0; i < instruction->operand_count && draft->op->kind == OP_BUILTIN_CALL; i++) {
        const struct ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == PTX_OPERAND_FUNCTION) {
            give_up(draft, arena_format(arena, "a call of %s", operand->function->name));
            return;
        }
    }
    give_up(draft, arena_format(arena, "the instruction %s", instruction->parsed->text));
}
