// Within a block, a definition is the last operation that the user would call an assignment. Outside it, the search for
// the last write leads to another block's record, or to the end of the trail.
#include "debugger/why/definitions.h"

#include "debugger/state.h"
#include "debugger/why/choices.h"
#include "debugger/why/numbers.h"
#include "debugger/why/operands.h"
#include "debugger/why/records.h"
#include "debugger/why/sites.h"
#include "debugger/why/write_ends.h"
#include "engine/ops/float.h"

static struct why_statement *make_end(struct explanation *why, enum why_kind kind, const char *note)
{
    struct why_statement *end = ARENA_NEW(&why->arena, struct why_statement);
    *end = (struct why_statement){kind, .note = note};
    return end;
}

// Within a block

// The parts of what was read as one value have no statement in common.
static struct error *define_by_parts(struct explanation *why, struct why_value *value, struct why_record *record,
                                     const struct flow_node *node)
{
    struct why_statement *whole = make_end(why, WHY_PARTS, "its bytes were written separately");
    whole->record = record;
    whole->operands = ARENA_ARRAY(&why->arena, struct why_value, node->input_count);
    whole->operand_count = node->input_count;

    unsigned first = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        struct flow_place place = node->inputs[i].place;
        const char *name = place.size == 1 ? arena_format(&why->arena, "byte %u", first)
                                           : arena_format(&why->arena, "bytes %u to %u", first, first + place.size - 1);
        uint64_t bits = low_bits(value->bits >> first * 8, place.size * 8u);
        whole->operands[i] =
            (struct why_value){VALUE_OF_VARIABLE, record, place, bits, value->has_bits, .name = name, .term = NO_TERM};
        first += place.size;
    }

    value->definition = whole;
    return NULL;
}

static struct why_statement *define_by_leaf(struct explanation *why, const struct why_record *record,
                                            const struct flow_node *node)
{
    switch (node->kind) {
    case FLOW_CONSTANT:
        return make_end(why, WHY_CONSTANT, NULL);
    case FLOW_SPECIAL:
        return make_end(why, WHY_GIVEN, NULL);
    case FLOW_PARAMETER:
        return make_end(why, WHY_GIVEN, "an argument of the launch");
    case FLOW_UNWRITTEN:
        if (node->place.space == FLOW_IN_SHARED)
            return make_end(why, WHY_UNWRITTEN, "never written since its block began");
        return make_end(why, WHY_UNWRITTEN, "never written");
    default:
        return make_end(why, WHY_UNKNOWN, arena_format(&why->arena, "it comes from %s", node->name));
    }
}

static const char *kernel_name_of(const struct why_site *site)
{
    while (site->caller)
        site = site->caller;
    return scope_outermost(site->scope).routine->name;
}

// The operation at which a definition has been found, and the site that it is shown at.
struct definition_head {
    struct flow_node node;
    const struct why_site *site;
};

static struct error *define_by_statement(struct explanation *why, struct why_value *value, struct why_record *record,
                                         const struct definition_head *head)
{
    const struct flow_node *node = &head->node;
    uint64_t key = HASH_OF(hash_place(record, node->place), value->is_partial, why->enters_libraries);
    value->definition = number_map_get(&why->statements, key);
    if (value->definition)
        return NULL;

    struct why_statement *statement = ARENA_NEW(&why->arena, struct why_statement);
    *statement = (struct why_statement){
        .kind = WHY_COMPUTED,
        .bits = node->value,
        .has_bits = node->has_value,
        .record = record,
        .site = head->site,
        .place = node->place,
        .ptx_type = value->ptx_type ? value->ptx_type : refine_type(PTX_NO_TYPE, node->type, node->place.size),
        .at = {record->entry, node->time, dataflow_block(record->flow, node->thread),
               dataflow_thread(record->flow, node->thread)},
        .kernel_name = kernel_name_of(head->site),
        .is_store = is_in_memory(node->place),
    };
    if (head->site->position.line)
        statement->position = head->site->position;
    if (node->kind == FLOW_COMPUTE && node->result_size > node->place.size && node->result_size > sizeof(uint16_t) &&
        element_type(node->type) == node->type)
        statement->note = "part of a wider result";

    TRY(find_operands(why, statement, value->is_partial));
    number_map_put(&why->statements, key, statement);
    value->definition = statement;
    return NULL;
}

// Whether a move is the compiler's own doing, so that the statement lies before it.
static bool is_compilers_move(const struct flow_node *node, const struct why_site *site)
{
    const struct ptx_instruction *instruction = site_instruction(site);
    if (node->kind == FLOW_ARGUMENT || node->kind == FLOW_RESULT)
        return true;
    if (!site->function->module->debug)
        return node->kind == FLOW_COPY || (node->kind == FLOW_LOAD && instruction->parsed->space == PTX_PARAM);
    if (!site->is_lifted && site->instruction < function_body_start(site->function))
        return true;
    return node->kind == FLOW_COPY && (instruction->role != PTX_ORDINARY || !site->position.line);
}

// In `y = c ? a : b`, nothing but the copy of another variable into a join stands for the assignment.
static struct error *find_chosen_variable(struct explanation *why, const struct why_value *value,
                                          struct why_record *record, struct definition_head *head, bool *is_found)
{
    const struct variable *source = site_register_variable(why, head->site, head->node.inputs[0].reg);
    *is_found = false;
    if (!source || !value->name || string_equal(source->name, value->name))
        return NULL;

    struct flow_node branch;
    TRY(find_deciding_branch(why, record, &head->node, &branch));
    *is_found = branch.call != NULL;
    if (*is_found)
        head->site = site_of(why, &branch);
    return NULL;
}

// If the value comes from outside the block, this sets `outside` to where it was read, and defines nothing.
static struct error *define_at(struct explanation *why, struct why_value *value, struct why_record *record,
                               struct flow_place place, struct flow_place *outside)
{
    struct definition_head head = {0}, passed = {0};
    bool is_same_variable = true;
    for (;;) {
        TRY(record_trace(why, record, place, &head.node));
        if (!head.node.call || head.node.kind > FLOW_PARTS)
            break;

        head.site = site_of(why, &head.node);
        if (!only_moves(&head.node) || !is_compilers_move(&head.node, head.site))
            return define_by_statement(why, value, record, &head);

        place = head.node.inputs[0].place;
        if (head.site->position.line)
            passed = head;
        if (head.site->is_lifted || head.node.kind != FLOW_COPY)
            is_same_variable = false;
        if (!is_same_variable || site_instruction(head.site)->role != PTX_JOIN_INPUT)
            continue;

        bool is_found;
        TRY(find_chosen_variable(why, value, record, &head, &is_found));
        if (is_found)
            return define_by_statement(why, value, record, &head);
    }

    if (head.node.kind == FLOW_PARTS)
        return define_by_parts(why, value, record, &head.node);
    if ((head.node.kind == FLOW_CONSTANT || head.node.kind == FLOW_SPECIAL) && passed.site)
        return define_by_statement(why, value, record, &passed);

    if (head.node.kind == FLOW_OUTSIDE)
        *outside = head.node.place;
    else if (head.node.kind == FLOW_UNKNOWN && value->is_users && place.time == value->place.time)
        value->definition = make_end(why, WHY_TRANSFER, "written by you, in the debugger");
    else
        value->definition = define_by_leaf(why, record, &head.node);
    return NULL;
}

struct error *define_value_in_block(struct explanation *why, struct why_value *value)
{
    if (value->kind == VALUE_OF_CONSTANT && !value->definition)
        value->definition = make_end(why, WHY_CONSTANT, NULL);
    if (value->definition || !value->record)
        return NULL;
    return define_at(why, value, value->record, value->place, &value->outside);
}

// Outside the block

static struct error *define_by_thread(struct explanation *why, struct why_value *value, const struct last_write *write)
{
    struct why_record *record;
    const struct segment *own_segment = write->is_in_own_launch ? &write->segment : NULL;
    TRY(record_of_block(why, (struct run_time){write->entry, write->time + 1}, own_segment, write->block, &record));

    struct flow_place place = dataflow_memory_place(record->flow, write->block, write->thread, write->address,
                                                    (unsigned)write->size, write->time + 1);
    struct flow_place outside;
    TRY(define_at(why, value, record, place, &outside));

    // A launch that is run again may go another way than it did, and its values would then explain nothing.
    const struct why_statement *found = value->definition;
    unsigned bits = (unsigned)write->size * 8;
    bool differs = found && found->has_bits && value->has_bits && low_bits(found->bits ^ value->bits, bits);
    if (found && !differs)
        return NULL;

    AUTO_TEXT struct text note = {0};
    text_format(&note, "launch %lu wrote it, but gives another value when it is run again", record->launch_number);
    if (write->reason)
        text_format(&note, ", because %s", write->reason);
    value->definition = make_end(why, WHY_UNKNOWN, arena_format(&why->arena, "%s", text_string(&note)));
    return NULL;
}

struct error *define_value(struct explanation *why, struct why_value *value)
{
    TRY(define_value_in_block(why, value));
    if (value->definition)
        return NULL;

    struct flow_place read = value->record ? value->outside : value->place;
    struct last_write write;
    TRY(records_find_write(why, value->record, read.time, read.address, read.size, &write));

    why->effort += EFFORT_OF_A_LAUNCH;
    value->route = describe_route(why, &write);
    if (write.kind == WRITE_BY_THREAD && write.size == read.size) {
        why->effort += write.time - MIN(write.segment.time, write.time);
        return define_by_thread(why, value, &write);
    }

    value->definition = make_end(why, WHY_UNKNOWN, NULL);
    describe_end(why, &write, read.size, value->definition);
    return NULL;
}
