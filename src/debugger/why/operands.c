#include "debugger/why/operands.h"

#include <math.h>

#include "debugger/why/choices.h"
#include "debugger/why/combinations.h"
#include "debugger/why/names.h"
#include "debugger/why/numbers.h"
#include "debugger/why/records.h"
#include "debugger/why/sites.h"
#include "debugger/why/tile_names.h"
#include "symbols/triton/description.h"

enum { MOST_UNSPLIT_OPERANDS = 16, MOST_UNSPLIT_STEPS = 4096, DEEPEST_WALK = 512, MOST_BARE_CONSTANTS = 3 };
enum { MOST_TESTS = 6 };

struct operand_walk {
    struct explanation *why;
    struct why_statement *statement;
    bool is_split;
    enum ptx_mnemonic last_mnemonic;
    VEC(struct why_value) operands;

    // These are for the part that is being tried as a whole.
    struct number_map seen;  // The values that have been visited.
    struct number_map times; // When each thread ran each operation, plus one. A second time means a loop.
    size_t first_operand;
    unsigned steps;
    bool is_too_large;
};

// What the walk knows of the way from the result down to a value.
struct operand_way {
    enum ptx_type type;
    uint16_t term;
    unsigned depth;
    bool is_below_last; // It has passed the statement's last operation.
    bool is_tested, is_chosen;

    // In a split statement, no more than moves lie between the last operation and here.
    bool is_at_split;
    bool accumulates;
};

static struct error *visit_node(struct operand_walk *walk, const struct flow_node *node, struct operand_way way);

static struct operand_way way_to_condition(struct operand_way way)
{
    return (struct operand_way){.term = way.term, .depth = way.depth, .is_below_last = true, .is_tested = true};
}

static void add_operand(struct operand_walk *walk, struct why_value value)
{
    // The moves that fetch an integer do not know its sign. But an integer may be only a way to move a float's bits.
    bool is_floats_bits = ptx_type_is_float(value.ptx_type) && value.type && value.type->kind != TYPE_FLOAT;
    if (value.type && value.type->size == value.place.size && ptx_type_of(value.type) && !is_floats_bits)
        value.ptx_type = ptx_type_of(value.type);
    VEC_PUSH(walk->operands, value);

    size_t count = 0;
    for (size_t i = walk->first_operand; i < walk->operands.count; i++)
        count += walk->operands.items[i].kind != VALUE_OF_CONSTANT;
    walk->is_too_large |= count > MOST_UNSPLIT_OPERANDS;
}

static void begin_part(struct operand_walk *walk)
{
    number_map_clear(&walk->seen);
    number_map_clear(&walk->times);
    walk->first_operand = walk->operands.count;
    walk->steps = 0;
    walk->is_too_large = false;
}

// Where the walk ends

// A library, or Triton's compiler, may pass values through memory that the user knows nothing of.
static bool is_scratch(struct operand_walk *walk, const struct flow_node *reader, const struct why_site *site,
                       struct flow_place place, const struct flow_node *writer)
{
    if (place.space == FLOW_IN_LOCAL)
        return site->is_whole_kernel || !is_users_local(walk->why, walk->statement->record, reader, place);
    if (place.space == FLOW_IN_TENSOR_MEMORY)
        return true;
    if (place.space != FLOW_IN_SHARED)
        return false;
    if (scope_triton_kernel(site->scope))
        return true;
    return site->is_lifted && writer->call && site_of(walk->why, writer)->line_key == site->line_key;
}

static bool is_on_other_line(const struct operand_walk *walk, const struct why_site *site)
{
    return site->position.line && site->line_key != walk->statement->site->line_key;
}

static bool is_users_result(const struct operand_walk *walk, const struct flow_node *node, const struct why_site *site)
{
    bool is_deeper = site->frame_depth > walk->statement->site->frame_depth;
    return is_deeper && site->function->module->debug && (node->kind == FLOW_RESULT || !only_moves(node));
}

static void add_special(struct operand_walk *walk, struct why_value value, const struct flow_node *node)
{
    static const char *const names[][2] = {
        {"%tid.", "threadIdx"}, {"%ctaid.", "blockIdx"}, {"%ntid.", "blockDim"}, {"%nctaid.", "gridDim"}};

    value.kind = VALUE_OF_VARIABLE;
    value.name = arena_format(&walk->why->arena, "%s", node->name);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(node->name, names[i][0]))
            value.name = arena_format(&walk->why->arena, "%s%s", names[i][1], strchr(node->name, '.'));
    add_operand(walk, value);
}

// Takes in what the operation computed if that is small enough, and otherwise makes it an operand.
static struct error *visit_at_split(struct operand_walk *walk, const struct flow_node *node, struct operand_way way,
                                    struct why_value value)
{
    enum why_combination combination = combination_of(node);
    bool is_alike = combination == COMBINES_OTHERWISE ? node->mnemonic == walk->last_mnemonic
                                                      : combination == walk->statement->combination;
    value.is_partial = way.accumulates && is_alike;
    if (!value.is_partial) {
        way.is_at_split = false;
        begin_part(walk);
        TRY(visit_node(walk, node, way));
        if (!walk->is_too_large)
            return NULL;
        walk->operands.count = walk->first_operand;
    }

    begin_part(walk);
    add_operand(walk, value);
    return NULL;
}

// For a value that has no name. The node is the operation that made it.
static struct error *visit_temporary(struct operand_walk *walk, const struct flow_node *node, struct operand_way way,
                                     struct why_value value)
{
    if (node->kind == FLOW_SPECIAL) {
        if (!value.site->is_lifted)
            add_special(walk, value, node);
        return NULL;
    }
    if (node->kind == FLOW_CONSTANT) {
        value.kind = VALUE_OF_CONSTANT;
        bool is_librarys = value.site->is_lifted && way.is_below_last && !(way.is_at_split && way.accumulates);
        if (!way.is_tested && !is_librarys)
            add_operand(walk, value);
        return NULL;
    }
    if (node->kind == FLOW_PARTS)
        return visit_node(walk, node, way);
    if (node->kind > FLOW_PARTS) {
        add_operand(walk, value);
        return NULL;
    }

    const struct why_site *site = site_of(walk->why, node);
    if (is_users_result(walk, node, site)) {
        const struct type *type = scope_result_type(site->scope);
        value.name = arena_format(&walk->why->arena, "%s()", site->scope.routine->name);
        if (type && type->size == value.place.size)
            value.type = type;
    }

    // The comparisons of a condition may have been worked out on an earlier line.
    bool computes = !only_moves(node) && !(way.is_tested && way.type == PTX_PRED);
    bool gathers = node->kind == FLOW_COLLECTIVE && way.is_below_last;
    if (value.name || gathers || (computes && is_on_other_line(walk, site))) {
        add_operand(walk, value);
        return NULL;
    }

    if (way.is_at_split && combination_of(node))
        return visit_at_split(walk, node, way, value);
    return visit_node(walk, node, way);
}

static void name_as_variable(struct explanation *why, const struct variable *variable, struct why_value *value)
{
    unsigned size = value->place.size;
    value->kind = VALUE_OF_VARIABLE;
    if (variable->type->size > size) {
        value->name = arena_format(&why->arena, "%u byte%s of %s", size, size == 1 ? "" : "s", variable->name);
        return;
    }

    value->name = variable->name;
    value->type = variable->type;
}

static struct error *visit_input(struct operand_walk *walk, const struct flow_node *reader, const struct why_site *site,
                                 struct flow_input input, struct operand_way way)
{
    struct explanation *why = walk->why;
    struct why_record *record = walk->statement->record;
    struct flow_node node;
    TRY(record_trace_input(why, record, reader, input, &node));

    uint64_t key = HASH_OF(hash_place(record, node.place), input.reg, way.term, way.is_tested);
    if (number_map_get(&walk->seen, key))
        return NULL;
    number_map_put(&walk->seen, key, walk);

    if (!only_moves(reader) || !way.type || input.role != FLOW_DATA)
        way.type = refine_type(way.type, input.type, node.place.size);
    struct why_value value = {
        .kind = VALUE_INTERMEDIATE,
        .record = record,
        .place = input.place,
        .bits = node.value,
        .has_bits = node.has_value,
        .ptx_type = refine_type(way.type, PTX_NO_TYPE, node.place.size),
        .site = site,
        .reader = reader->place,
        .term = way.term,
        .is_tested = way.is_tested,
        .is_chosen = way.is_chosen,
    };
    value.place.size = node.place.size;
    if (!value.has_bits && only_moves(reader) && input.role == FLOW_DATA) {
        value.bits = reader->value;
        value.has_bits = reader->has_value;
    }

    const struct variable *variable = NULL;
    if (reader->call && !site->is_whole_kernel)
        variable = site_register_variable(why, site, input.reg);

    if (variable) {
        name_as_variable(why, variable, &value);
    } else if (is_in_memory(input.place) && reader->call && !is_scratch(walk, reader, site, input.place, &node)) {
        value.kind = VALUE_OF_MEMORY;
    } else if (reader->call && scope_is_marked(site->scope)) {
        TRY(name_tile_element(why, input.reg, input.place.thread, reader->time, &value));
        TRY(record_trace(why, record, input.place, &node));
    }

    if (value.kind == VALUE_INTERMEDIATE)
        return visit_temporary(walk, &node, way, value);
    add_operand(walk, value);
    return NULL;
}

// Conditions

// A condition with && or || has several branches. Only those of the statement itself count.
static struct error *visit_choice(struct operand_walk *walk, const struct flow_node *copy, struct operand_way way,
                                  unsigned branches_left, bool *is_choice)
{
    struct why_record *record = walk->statement->record;
    struct flow_node branch;
    TRY(find_deciding_branch(walk->why, record, copy, &branch));
    *is_choice = branch.call && site_of(walk->why, &branch)->column_key == walk->statement->site->column_key;
    if (!*is_choice)
        return NULL;

    bool has_earlier;
    if (branches_left)
        TRY(visit_choice(walk, &branch, way, branches_left - 1, &has_earlier));

    // That has overwritten the branch's inputs.
    TRY(find_deciding_branch(walk->why, record, copy, &branch));
    return visit_node(walk, &branch, way_to_condition(way));
}

// Operations

static void count_step(struct operand_walk *walk, const struct flow_node *node, const struct why_site *site)
{
    walk->steps++;
    walk->is_too_large |= walk->steps > MOST_UNSPLIT_STEPS;
    if (site->is_lifted || node->kind != FLOW_COMPUTE)
        return;

    uint64_t key = HASH_OF((uintptr_t)site, node->thread);
    uint64_t earlier = (uintptr_t)number_map_get(&walk->times, key);
    walk->is_too_large |= earlier && earlier != node->time + 1;
    number_map_put(&walk->times, key, (void *)(uintptr_t)(node->time + 1));
}

// A library turns a truth value into a number by selecting a constant, so there the condition is what went in.
static struct error *choose_followed_role(struct operand_walk *walk, const struct flow_node *node,
                                          const struct why_site *site, enum flow_role *role)
{
    *role = FLOW_DATA;
    if (node->kind != FLOW_SELECT || !site->is_lifted)
        return NULL;

    struct flow_node chosen;
    TRY(record_trace(walk->why, walk->statement->record, node->inputs[0].place, &chosen));
    if (chosen.kind == FLOW_CONSTANT)
        *role = FLOW_CONDITION;
    return NULL;
}

// The inputs of the statement's last operation are its terms.
static struct error *visit_terms(struct operand_walk *walk, const struct flow_node *node, const struct why_site *site,
                                 struct operand_way way)
{
    TRY(find_terms(walk->why, walk->statement, node));
    walk->last_mnemonic = node->mnemonic;
    way.is_below_last = true;
    way.is_chosen = false;
    way.is_at_split = walk->is_split;

    size_t position = 0;
    for (size_t i = 0; i < node->input_count && !walk->is_too_large; i++) {
        if (node->inputs[i].role != FLOW_DATA)
            continue;

        way.term = term_of_input(node, position);
        way.accumulates = is_whole_term(node, position);
        position++;
        if (walk->is_split)
            begin_part(walk);
        TRY(visit_input(walk, node, site, node->inputs[i], way));
    }
    return NULL;
}

static struct error *visit_node(struct operand_walk *walk, const struct flow_node *traced, struct operand_way way)
{
    // Tracing the inputs overwrites their list.
    AUTO_FREE struct flow_input *inputs = copy_of(traced->inputs, traced->input_count * sizeof *inputs);
    struct flow_node node = *traced;
    node.inputs = inputs;

    const struct why_site *site = node.call ? site_of(walk->why, &node) : walk->statement->site;
    if (node.call)
        count_step(walk, &node, site);
    way.depth++;
    walk->is_too_large |= way.depth > DEEPEST_WALK;

    bool is_choice = node.kind == FLOW_BRANCH || (node.kind == FLOW_SELECT && !site->is_lifted);
    if (node.call && node.kind != FLOW_BRANCH && feeds_choice(site))
        TRY(visit_choice(walk, &node, way, MOST_TESTS, &is_choice));
    if (!way.is_below_last && combination_of(&node))
        return visit_terms(walk, &node, site, way);

    // What is put together from several parts has no one last operation.
    enum flow_role followed;
    TRY(choose_followed_role(walk, &node, site, &followed));
    way.is_below_last |= !only_moves(&node) && count_data_inputs(&node) > 1;
    way.is_chosen = !way.is_tested && only_moves(&node) && (is_choice || way.is_chosen);

    for (size_t i = 0; i < node.input_count && !walk->is_too_large; i++) {
        if (inputs[i].role == FLOW_CONDITION && is_choice)
            TRY(visit_input(walk, &node, site, inputs[i], way_to_condition(way)));
        else if (inputs[i].role == followed)
            TRY(visit_input(walk, &node, site, inputs[i], way));
    }
    return NULL;
}

// Optimised code has the math library inlined under the user's own lines, with constants that mean nothing to them.
static void drop_inlined_constants(struct operand_walk *walk)
{
    size_t count = 0;
    VEC_EACH(operand, walk->operands)
        count += operand->kind == VALUE_OF_CONSTANT;
    if (count <= MOST_BARE_CONSTANTS || walk->statement->site->function->module->debug)
        return;

    for (size_t i = walk->operands.count; i-- > 0;) {
        const struct why_value *operand = &walk->operands.items[i];
        if (operand->kind == VALUE_OF_CONSTANT && !operand->is_chosen && isfinite(number_of_value(operand)))
            VEC_REMOVE(walk->operands, i);
    }
}

static struct error *walk_statement(struct operand_walk *walk)
{
    struct why_statement *statement = walk->statement;
    walk->operands.count = 0;
    begin_part(walk);

    struct flow_node node;
    TRY(record_trace(walk->why, statement->record, statement->place, &node));
    return visit_node(walk, &node, (struct operand_way){.type = statement->ptx_type, .term = NO_TERM});
}

static uint64_t key_of(const struct why_statement *statement)
{
    // The steps of one sum may have different columns, as those in a library's function do.
    const struct why_site *site = statement->site;
    if (statement->is_split)
        return HASH_OF(site->line_key, statement->combination);

    // One call may copy a struct into its argument and out of its result, and those are not two turns.
    if (!statement->combination && site->function->module->debug)
        return (uintptr_t)site;
    return site->column_key;
}

struct error *find_operands(struct explanation *why, struct why_statement *statement, bool must_split)
{
    struct operand_walk walk = {why, statement, must_split};
    struct error *error = walk_statement(&walk);
    if (!error && walk.is_too_large && !walk.is_split) {
        walk.is_split = true;
        error = walk_statement(&walk);
    }
    if (walk.is_too_large)
        statement->note = "more went into it than is shown";

    drop_inlined_constants(&walk);
    statement->operands = VEC_TO_ARENA(&why->arena, walk.operands);
    statement->operand_count = walk.operands.count;

    statement->is_split = walk.is_split;
    statement->key = key_of(statement);

    VEC_FREE(walk.operands);
    number_map_release(&walk.seen);
    number_map_release(&walk.times);
    return error;
}
