// Finds what wrote a place, and gives the node for that, for a leaf, or for the parts that several writes made.
#include "dataflow/layouts.h"
#include "dataflow/nodes.h"

// Leaves

static void explain_special(const struct dataflow *record, struct flow_node *node)
{
    static const char *const names[SPECIAL_ROW_COUNT] = {
        "%tid.x",  "%tid.y",  "%tid.z",  "%laneid",   "%ctaid.x",  "%ctaid.y",  "%ctaid.z",
        "%ntid.x", "%ntid.y", "%ntid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z",
    };

    struct flow_place place = node->place;
    struct dim3 thread = dataflow_thread(record, place.thread);
    struct dim3 block = dataflow_block(record, place.thread);
    const uint32_t values[SPECIAL_ROW_COUNT] = {
        thread.x,       thread.y,       thread.z,        place.thread % WARP_SIZE, block.x,
        block.y,        block.z,        record->block.x, record->block.y,          record->block.z,
        record->grid.x, record->grid.y, record->grid.z,
    };

    size_t row = place.address / width_bytes(WIDTH_32);
    node->kind = FLOW_SPECIAL;
    node->name = names[row];
    node->value = value_part(values[row], place.address % width_bytes(WIDTH_32), place.size);
    node->has_value = true;
    node->type = type_of_size(PTX_U32, place.size);
}

static void explain_parameter(const struct dataflow *record, struct flow_node *node)
{
    uint64_t offset = node->place.address - PARAMETER_WINDOW;
    node->kind = FLOW_PARAMETER;
    node->has_value = offset + node->place.size <= record->parameters.size;
    if (node->has_value)
        memcpy(&node->value, record->parameters.data + offset, node->place.size);
}

// No write in the record has the value, but the node that read it had.
static void recall_value(const struct dataflow *record, struct flow_node *node)
{
    struct flow_place read = record->last_read.place;
    struct flow_place place = node->place;
    bool is_same_read = read.space == place.space && read.thread == place.thread && read.time == place.time &&
                        read.order == place.order;
    if (!is_same_read || place.address < read.address || place.address + place.size > read.address + read.size)
        return;

    node->value = value_part(record->last_read.value, (unsigned)(place.address - read.address), place.size);
    node->has_value = true;
}

static void explain_absence(const struct dataflow *record, const char *lost, struct flow_node *node)
{
    node->kind = node->place.space == FLOW_IN_GLOBAL ? FLOW_OUTSIDE : FLOW_UNWRITTEN;
    if (lost) {
        node->kind = FLOW_UNKNOWN;
        node->name = lost;
    }
    recall_value(record, node);
}

// Writes

static void name_step(struct node_draft *draft)
{
    struct flow_node *node = draft->node;
    const struct write *write = draft->write;
    node->call = node->written_call = &write->chain->call;
    node->instruction = write->op->instruction;
    node->mnemonic = draft_instruction(draft)->parsed->mnemonic;
    node->time = write->time;
    node->thread = thread_number(write->warp, draft->lane);
}

// A row's upper bytes mean nothing if the instruction's destination is narrower.
static unsigned result_bytes(const struct node_draft *draft)
{
    const struct write *write = draft->write;
    if (write->kind == WRITE_PASSED)
        return write->size;

    const struct ptx_instruction *instruction = draft_instruction(draft);
    unsigned row_bytes = slot_bytes(write->op->args[write->index]);
    if (row_bytes != sizeof(uint32_t) || !instruction->operand_count || !ptx_writes_first_operand(instruction->parsed))
        return row_bytes;

    const struct ptx_operand *destination = instruction->operands;
    if (destination->kind == PTX_OPERAND_VECTOR && write->index < destination->part_count)
        destination = &destination->parts[write->index];
    if (destination->kind != PTX_OPERAND_REGISTER)
        return row_bytes;

    enum ptx_type type = write->chain->call.function->body->register_types[destination->index];
    return type == PTX_PRED ? row_bytes : MIN(ptx_type_bits(type) / 8, row_bytes);
}

static void take_register_bytes(struct node_draft *draft)
{
    struct flow_node *node = draft->node;
    const struct write *write = draft->write;
    draft->offset = draft->address % SLOT_ALIGNMENT;

    unsigned whole = result_bytes(draft);
    if (draft->offset < whole)
        draft->size = MIN(draft->size, whole - draft->offset);

    node->result = low_bits(packed_value(write->values, draft->lane), whole * 8);
    node->result_size = (uint8_t)whole;
    node->result_offset = (uint8_t)draft->offset;
    node->value = value_part(packed_value(write->values, draft->lane), draft->offset, draft->size);
    node->has_value = true;

    if (write->kind != WRITE_PASSED)
        node->reg = record_register(draft->record, write->chain, write->op->args[write->index]);
}

static void take_memory_bytes(struct node_draft *draft, const struct found_write *found)
{
    struct flow_node *node = draft->node;
    const struct write *write = draft->write;
    draft->offset = (unsigned)(draft->address - found->start);
    node->result_size = (uint8_t)draft->size;

    if (write->kind != WRITE_SPAN) {
        node->value = value_part(packed_value(write->values, draft->lane), draft->offset, draft->size);
        node->has_value = true;
    } else if (write->span->bytes) {
        memcpy(&node->value, write->span->bytes + draft->offset, draft->size);
        node->has_value = true;
    }
    node->result = node->value;
}

static void explain_result(struct node_draft *draft)
{
    const struct op *op = draft->op;
    if (op_effects(op)->is_plain_access || op->kind == OP_LOAD_PARAMETER)
        explain_load(draft);
    else if (op_effects(op)->is_pure || op->kind == OP_READ_SPECIAL || op->kind == OP_ACTIVE_MASK)
        explain_computation(draft);
    else
        explain_by_layout(draft, draft->write->layout);
}

static void explain_operation(struct node_draft *draft)
{
    switch (draft->write->kind) {
    case WRITE_RESULT:
        explain_result(draft);
        break;
    case WRITE_MEETING:
        explain_meeting(draft);
        break;
    case WRITE_TALLY:
        explain_tally(draft);
        break;
    case WRITE_PASSED:
        explain_passing(draft);
        break;
    case WRITE_STORED:
        explain_store(draft);
        break;
    case WRITE_UPDATED:
        explain_update(draft);
        break;
    default:
        explain_by_layout(draft, draft->write->span->layout);
    }

    bool is_leaf = draft->node->kind >= FLOW_CONSTANT;
    if (has_guard(draft->op) && !is_leaf)
        add_slot_part(draft, draft->op->guard, draft->lane, FLOW_CONDITION, PTX_PRED, 0, 0);
}

// The node's place is the traced one as the writer saw it, just after the write.
static void settle_place(const struct node_draft *draft)
{
    struct flow_node *node = draft->node;
    struct flow_place *place = &node->place;
    if (place->space == FLOW_IN_SHARED)
        *place = place_in_memory(draft->record, draft->address, draft->size, node->thread, 0);

    place->size = (uint8_t)draft->size;
    place->thread = node->thread;
    place->time = node->time + 1;
    place->order = 0;

    if (draft->write->kind == WRITE_UPDATED) {
        place->time = node->time;
        place->order = draft->lane + 1;
    }
}

// How many of the first bytes lie all inside the write, or all before it.
static unsigned bytes_up_to_edge(const struct sought *sought, const struct found_write *found)
{
    if (found->start > sought->address)
        return (unsigned)(found->start - sought->address);
    return (unsigned)MIN(found->end - sought->address, sought->size);
}

static void explain_write(struct node_draft *draft, const struct sought *sought, const struct found_write *found)
{
    bool is_register = sought->space == FLOW_IN_REGISTER;
    if (!is_register && bytes_up_to_edge(sought, found) < sought->size) {
        draft->cut = bytes_up_to_edge(sought, found);
        return;
    }

    const struct write *write = found->write;
    if (write->kind == WRITE_CLEARED || write->kind == WRITE_FORGOTTEN || write->kind == WRITE_FOREIGN) {
        explain_absence(draft->record, NULL, draft->node);
        return;
    }

    draft->write = write;
    draft->op = write->op;
    draft->lane = found->lane;
    draft->address = sought->address;
    name_step(draft);

    if (is_register)
        take_register_bytes(draft);
    else
        take_memory_bytes(draft, found);
    explain_operation(draft);
    settle_place(draft);
}

// Makes the node, unless it sets the draft's `cut`.
static struct error *explain_place(struct dataflow *record, struct flow_place place, struct flow_node *node,
                                   struct node_draft *draft)
{
    *draft = (struct node_draft){.record = record, .node = node, .size = place.size};
    *node = (struct flow_node){.place = place, .thread = place.thread, .reg = FLOW_NO_REGISTER};
    record->inputs.count = 0;

    if (place.space == FLOW_IN_CONSTANT) {
        node->kind = FLOW_CONSTANT;
        node->value = place.address;
        node->has_value = true;
    } else if (place.space == FLOW_IN_SPECIAL) {
        explain_special(record, node);
    } else if (place.space == FLOW_IN_PARAMETERS) {
        explain_parameter(record, node);
    } else {
        struct sought sought = sought_of_place(record, place);
        struct found_write found;
        const char *lost;
        TRY(record_find(record, &sought, &found, &lost));

        if (found.write)
            explain_write(draft, &sought, &found);
        else
            explain_absence(record, lost, node);
    }
    return NULL;
}

// Parts

// Explains as many of the first bytes as come from one place, and gives how many that is.
static struct error *explain_first_part(struct dataflow *record, struct flow_place place, struct flow_node *node,
                                        unsigned *size)
{
    struct node_draft draft = {.cut = place.size};
    while (draft.cut) {
        *size = draft.cut;
        TRY(explain_place(record, place_part(place, 0, *size), node, &draft));
    }
    return NULL;
}

static struct error *explain_parts(struct dataflow *record, struct flow_place place, struct flow_node *node)
{
    struct flow_node whole = {
        .kind = FLOW_PARTS, .place = place, .has_value = true, .thread = place.thread, .reg = FLOW_NO_REGISTER};
    struct flow_input parts[WIDEST_FLOW_VALUE];
    size_t count = 0;

    unsigned size = 0;
    for (unsigned offset = 0; offset < place.size; offset += size) {
        TRY(explain_first_part(record, place_part(place, offset, place.size - offset), node, &size));
        whole.value |= node->value << offset * 8;
        whole.has_value &= node->has_value;

        struct flow_place part = place_part(place, offset, size);
        parts[count] = (struct flow_input){part, FLOW_DATA, type_of_size(PTX_NO_TYPE, size), FLOW_NO_REGISTER};
        count++;
    }

    record->inputs.count = 0;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(record->inputs, parts[i]);
    *node = whole;
    return NULL;
}

static void finish_node(const struct dataflow *record, struct flow_node *node)
{
    node->type = type_of_size(node->type, node->place.size);
    node->inputs = record->inputs.items;
    node->input_count = record->inputs.count;

    if (!node->result_size) {
        node->result = node->value;
        node->result_size = node->place.size;
    }
}

struct error *dataflow_trace(struct dataflow *record, struct flow_place place, struct flow_node *node)
{
    struct node_draft draft;
    TRY(explain_place(record, place, node, &draft));

    if (draft.cut)
        TRY(explain_parts(record, place, node));
    else if (draft.knows_read)
        record->last_read = (struct known_bytes){record->inputs.items[0].place, draft.read_value};

    finish_node(record, node);
    return NULL;
}

struct error *dataflow_last_branch(struct dataflow *record, uint16_t thread, uint64_t time, struct flow_node *node)
{
    struct flow_place place = {.time = time, .thread = thread, .space = FLOW_IN_CONSTANT, .size = 1};
    struct sought sought = sought_of_place(record, place);
    sought.space = BRANCH_SPACE;

    struct found_write found;
    const char *lost;
    TRY(record_find(record, &sought, &found, &lost));

    record->inputs.count = 0;
    *node = (struct flow_node){.place = place, .type = PTX_PRED, .thread = thread, .reg = FLOW_NO_REGISTER};
    if (found.write) {
        struct node_draft draft = {record, node, found.write, found.write->op, found.lane};
        name_step(&draft);
        node->kind = FLOW_BRANCH;
        node->value = packed_value(found.write->values, found.lane);
        node->has_value = true;
        add_slot_part(&draft, draft.op->guard, found.lane, FLOW_CONDITION, PTX_PRED, 0, 0);
    } else {
        explain_absence(record, lost, node);
    }

    finish_node(record, node);
    return NULL;
}
