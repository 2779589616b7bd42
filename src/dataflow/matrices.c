// Nodes for the ops that have layouts: asynchronous copies, and the loads, stores and products of matrices.
#include "dataflow/layouts.h"
#include "dataflow/nodes.h"

enum { LONGEST_LINE = 128 }; // In elements of a byte or more.

// Gives how far the byte that is `byte` into the draft's lies into the `size` bytes at a spot, or else false.
static bool find_within(const struct node_draft *draft, unsigned byte, struct spot spot, uint64_t size,
                        unsigned *within)
{
    enum flow_space space = draft->node->place.space;
    uint64_t address = draft->address + byte;

    if (space == FLOW_IN_REGISTER) {
        address = draft->offset + byte;
        if (spot.space != DATA_IN_REGISTER || spot.lane != draft->lane ||
            spot.slot != draft->op->args[draft->write->index])
            return false;
    } else if (spot.space != (space == FLOW_IN_TENSOR_MEMORY ? DATA_IN_TENSOR_MEMORY : DATA_IN_MEMORY)) {
        return false;
    }

    *within = (unsigned)(address - spot.address);
    return address - spot.address < size;
}

static void add_spot(struct node_draft *draft, struct spot spot, unsigned offset, unsigned size, enum ptx_type type)
{
    const struct write *write = draft->write;
    uint64_t address = spot.address + offset;
    if (spot.space == DATA_IN_REGISTER) {
        add_slot_part(draft, spot.slot, spot.lane, FLOW_DATA, type, (unsigned)address, size);
        return;
    }

    struct flow_place place = place_in_memory(draft->record, address, size, draft->node->thread, write->time);
    if (spot.space == DATA_IN_TENSOR_MEMORY)
        place.space = FLOW_IN_TENSOR_MEMORY;
    add_input(draft, place, FLOW_DATA, type);
}

// Moves

// Where one byte came from. Without a move, the op has not said.
struct byte_source {
    const struct layout_move *move;
    unsigned within;
};

static struct byte_source source_of_byte(const struct node_draft *draft, const struct flow_layout *layout,
                                         unsigned byte)
{
    for (size_t end = layout->move_count; end > 0; end--) {
        struct byte_source source = {&layout->moves[end - 1]};
        if (find_within(draft, byte, source.move->to, source.move->size, &source.within))
            return source;
    }
    return (struct byte_source){0};
}

static bool comes_after(struct byte_source first, struct byte_source later, unsigned distance)
{
    if (!first.move || !later.move)
        return first.move == later.move;

    struct spot a = first.move->from;
    struct spot b = later.move->from;
    bool is_same_register = a.slot == b.slot && a.lane == b.lane;
    if (a.space != b.space || (a.space == DATA_IN_REGISTER && !is_same_register))
        return false;
    return a.address + first.within + distance == b.address + later.within;
}

// Several lanes may have added to the same bytes.
static void explain_reduction(struct node_draft *draft, const struct flow_layout *layout)
{
    struct flow_node *node = draft->node;
    node->kind = FLOW_ATOMIC;
    add_spot(draft, (struct spot){draft->address, .space = DATA_IN_MEMORY}, 0, draft->size, node->type);

    for (const struct layout_move *move = layout->moves; move < layout->moves + layout->move_count; move++) {
        unsigned within;
        if (find_within(draft, 0, move->to, move->size, &within))
            add_spot(draft, move->from, within, draft->size, node->type);
    }
}

static enum flow_kind kind_of_move(const struct layout_move *move)
{
    if (move->to.space == DATA_IN_REGISTER)
        return move->from.space == DATA_IN_REGISTER ? FLOW_SHUFFLE : FLOW_LOAD;
    return move->from.space == DATA_IN_REGISTER ? FLOW_STORE : FLOW_TRANSFER;
}

static void explain_move(struct node_draft *draft, struct byte_source source)
{
    const struct layout_move *move = source.move;
    struct flow_node *node = draft->node;
    node->kind = kind_of_move(move);

    // A matrix is stored by the thread that held the element, whichever lane gave the address.
    if (node->kind == FLOW_STORE) {
        draft->lane = move->from.lane;
        node->thread = thread_number(draft->write->warp, draft->lane);
    }

    add_spot(draft, move->from, source.within, draft->size, node->type);
    draft->knows_read = move->from.space != DATA_IN_REGISTER && node->has_value;
    draft->read_value = node->value;

    unsigned addressing_lane = move->to.space == DATA_IN_MEMORY ? move->to.lane : move->from.lane;
    for (unsigned arg = first_address_arg(draft->op); arg < draft->op->arg_count; arg++)
        add_slot_part(draft, draft->op->args[arg], addressing_lane, FLOW_ADDRESS, PTX_U64, 0, 0);
}

// What a copy does not read is zero, but a tensor map may fill it in otherwise, or unpack what it reads.
static void explain_unmoved(struct node_draft *draft)
{
    if (draft->op->kind != OP_ASYNC_COPY)
        give_up_at_instruction(draft);
    else if (ptx_has_modifier(draft_instruction(draft)->parsed, PTX_MOD_TENSOR))
        give_up(draft, "a tensor copy that filled it in or unpacked it");
    else
        draft->node->kind = FLOW_CONSTANT;
}

static bool unpacks_elements(const struct node_draft *draft)
{
    return draft->node->mnemonic == PTX_LDMATRIX && draft->op->source_type != draft->op->type;
}

static void explain_moves(struct node_draft *draft, const struct flow_layout *layout)
{
    struct byte_source first = source_of_byte(draft, layout, 0);
    for (unsigned byte = 1; byte < draft->size; byte++) {
        if (!comes_after(first, source_of_byte(draft, layout, byte), byte)) {
            draft->cut = byte;
            return;
        }
    }

    draft->node->type = draft_instruction(draft)->parsed->first_type;
    if (!first.move || unpacks_elements(draft))
        explain_unmoved(draft);
    else if (first.move->from.space == DATA_NOWHERE)
        draft->node->kind = FLOW_CONSTANT;
    else if (first.move->reduces)
        explain_reduction(draft, layout);
    else
        explain_move(draft, first);
}

// Products

// A row of A or a column of B.
struct line_of_factors {
    struct spot elements[LONGEST_LINE];
    enum ptx_type type;
    unsigned length;
};

// Gives false unless each place of the line has one element of a byte or more. Scales share places with elements.
static bool gather_line(const struct flow_layout *layout, bool is_b, unsigned number, struct line_of_factors *line)
{
    unsigned count = 0;
    for (const struct layout_factor *factor = layout->factors; factor < layout->factors + layout->factor_count;
         factor++) {
        unsigned size = ptx_type_bits(factor->type) / 8;
        if (!size || factor->type == PTX_E2M3 || factor->type == PTX_E3M2)
            return false;

        for (unsigned i = 0; factor->is_b == is_b && i < factor->size / size; i++) {
            unsigned own_line = factor->crosses_lines ? factor->line + i : factor->line;
            unsigned place = factor->start / size + (factor->crosses_lines ? 0 : i);
            if (own_line != number)
                continue;
            if (place >= LONGEST_LINE || line->elements[place].space != DATA_NOWHERE)
                return false;

            line->elements[place] = factor->from;
            line->elements[place].address += (uint64_t)i * size;
            line->type = factor->type;
            line->length = MAX(line->length, place + 1);
            count++;
        }
    }
    return count == line->length;
}

static void add_element(struct node_draft *draft, const struct line_of_factors *line, unsigned place)
{
    add_spot(draft, line->elements[place], 0, ptx_type_bits(line->type) / 8, line->type);
}

static void explain_sum(struct node_draft *draft, const struct flow_layout *layout, const struct layout_sums *sums,
                        unsigned nth)
{
    struct line_of_factors a = {0};
    struct line_of_factors b = {0};
    draft->node->type = sums->type;
    bool has_lines = gather_line(layout, false, sums->row, &a) && gather_line(layout, true, sums->column + nth, &b);

    // An mma that names a .kind describes its floats only as the integers that hold them, and leaves out its scales.
    bool is_plain = has_lines && a.length == b.length && ptx_type_is_float(a.type) == ptx_type_is_float(sums->type);
    if (!is_plain) {
        give_up(draft, "a matrix product that is sparse, scaled or of packed elements");
        return;
    }

    draft->node->kind = FLOW_PRODUCT;
    if (sums->from.space != DATA_NOWHERE)
        add_spot(draft, sums->from, nth * sums->size, ptx_type_bits(sums->old_type) / 8, sums->old_type);

    for (unsigned place = 0; place < a.length; place++) {
        add_element(draft, &a, place);
        add_element(draft, &b, place);
    }
}

static void explain_product(struct node_draft *draft, const struct flow_layout *layout)
{
    for (const struct layout_sums *sums = layout->sums; sums < layout->sums + layout->sums_count; sums++) {
        unsigned within;
        if (!find_within(draft, 0, sums->to, (uint64_t)sums->count * sums->size, &within))
            continue;

        unsigned left_of_sum = sums->size - within % sums->size;
        if (left_of_sum < draft->size)
            draft->cut = left_of_sum;
        else
            explain_sum(draft, layout, sums, within / sums->size);
        return;
    }
    give_up_at_instruction(draft);
}

void explain_by_layout(struct node_draft *draft, const struct flow_layout *layout)
{
    if (draft->op->kind == OP_STORE_ZEROS || draft->op->kind == OP_ALLOCA)
        draft->node->kind = FLOW_CONSTANT;
    else if (!layout)
        give_up_at_instruction(draft);
    else if (layout->sums_count)
        explain_product(draft, layout);
    else
        explain_moves(draft, layout);
}
