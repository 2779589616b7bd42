// Nodes for the values that crossings.c notes: arguments and results, and what threads give each other.
#include "dataflow/nodes.h"

// The sources of a shuffle.
enum { SHUFFLED_VALUE, SHUFFLE_LANE, SHUFFLE_CLAMP };

void explain_passing(struct node_draft *draft)
{
    const struct write *write = draft->write;
    const struct passed_end *to = &write->passed->to;
    const struct passed_end *from = &write->passed->from;
    struct flow_node *node = draft->node;
    if (draft->offset >= write->size) {
        give_up(draft, "bytes that its call did not pass");
        return;
    }

    node->kind = draft->op->kind == OP_RETURN ? FLOW_RESULT : FLOW_ARGUMENT;
    node->written_call = &to->chain->call;
    if (to->row.slot != NO_SLOT)
        node->reg = record_register(draft->record, to->chain, to->row.slot);

    if (from->row.slot != NO_SLOT) {
        unsigned offset = (unsigned)from->address + draft->offset;
        add_slot_part(draft, from->row.slot, draft->lane, FLOW_DATA, PTX_NO_TYPE, offset, draft->size);
        return;
    }

    uint64_t address = from->address + draft->offset;
    add_input(draft, place_in_memory(draft->record, address, draft->size, node->thread, write->time), FLOW_DATA,
              PTX_NO_TYPE);
    draft->knows_read = true;
    draft->read_value = node->value;
}

// Adds the value that one lane brought to the meeting, from whichever op it was at.
static void add_peer(struct node_draft *draft, unsigned peer, unsigned offset, unsigned size)
{
    const struct write *write = draft->write;
    const struct op *op = draft->op;
    const struct operand_row *elsewhere = write->meeting->elsewhere;
    if (!elsewhere || has_lane(write->lanes, peer)) {
        add_slot_part(draft, op->args[op->result_count], peer, FLOW_DATA, op->type, offset, size);
        return;
    }

    struct flow_place place = place_of_row(elsewhere[peer], thread_number(write->warp, peer), write->time);
    add_input(draft, size ? place_part(place, offset, size) : place, FLOW_DATA, op->type);
}

// A shuffle's second result tells whether the lane that it names is in range.
static void explain_shuffle(struct node_draft *draft)
{
    const struct write *write = draft->write;
    unsigned sources = draft->op->result_count;
    if (write->index > 0) {
        draft->node->kind = FLOW_COMPUTE;
        add_arg(draft, sources + SHUFFLE_LANE, FLOW_DATA, PTX_U32);
        add_arg(draft, sources + SHUFFLE_CLAMP, FLOW_DATA, PTX_U32);
        return;
    }
    if (has_lane(write->meeting->absent, draft->lane)) {
        give_up(draft, "a lane that took no part in the shuffle");
        return;
    }

    draft->node->kind = FLOW_SHUFFLE;
    add_peer(draft, first_lane(write->meeting->peers[draft->lane]), draft->offset, draft->size);
    add_arg(draft, sources + SHUFFLE_LANE, FLOW_ADDRESS, PTX_U32);
}

static enum ptx_type type_of_result(const struct node_draft *draft, enum ptx_type otherwise)
{
    return slot_width(draft->op->args[draft->write->index]) == WIDTH_PREDICATE ? PTX_PRED : otherwise;
}

void explain_meeting(struct node_draft *draft)
{
    struct flow_node *node = draft->node;
    node->type = type_of_result(draft, node->mnemonic == PTX_REDUX ? draft->op->type : PTX_B32);

    if (draft->op->kind == OP_SHUFFLE) {
        explain_shuffle(draft);
    } else if (node->mnemonic == PTX_ELECT) {
        node->kind = FLOW_SPECIAL;
        node->name = ptx_mnemonic_name(PTX_ELECT);
    } else {
        node->kind = FLOW_COLLECTIVE;
        EACH_LANE(peer, draft->write->meeting->peers[draft->lane])
            add_peer(draft, peer, 0, 0);
    }
}

void explain_tally(struct node_draft *draft)
{
    const struct write *write = draft->write;
    draft->node->kind = FLOW_COLLECTIVE;
    draft->node->type = type_of_result(draft, PTX_U32);

    for (size_t i = 0; i < write->tally->count; i++) {
        const struct voters *voters = &write->tally->voters[i];
        EACH_LANE(lane, voters->lanes) {
            struct flow_place vote = place_of_row(voters->vote, thread_number(voters->warp, lane), write->time);
            add_input(draft, vote, FLOW_DATA, PTX_PRED);
        }
    }
}
