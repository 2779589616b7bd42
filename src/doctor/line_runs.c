// Follows a function's flow of control, and notes at each instruction whether the line has already begun.
//
// The optimiser moves arithmetic freely, but keeps accesses, barriers and tests in order. So only a line's weightiest
// instructions, its *anchors*, show that it runs. An anchor begins a run if some path comes to it without one, or if
// another line has come between and the anchor is a copy of one that the present run has already passed.
#include "doctor/line_runs.h"

#include "ptx/flow.h"

#define NOWHERE UINT32_MAX

enum weight { WEIGHT_NONE, WEIGHT_COMPUTES, WEIGHT_ACTS };

// What is known on the way to an instruction. Its places are ranks.
struct line_progress {
    bool is_reached;
    enum weight interruption; // The weightiest code of other lines that has run since the last anchor.
    uint32_t run_start;       // The anchor that began the present run, or NOWHERE.
    uint32_t piece_start;     // The first of the line's instructions that lead straight here, or NOWHERE.
};

// An instruction's *rank* is its place in an order in which only the jumps that close a loop go backwards.
struct ranked_instruction {
    uint32_t index;
    uint32_t loop_end; // The last rank that jumps back to here, or zero.
    enum weight weight;
    const struct routine *owner; // The routine in which it is on the line, or null.
    struct line_progress progress;
};

struct ranked_body {
    const struct ptx_body *body;
    uint32_t *ranks; // By instruction. NOWHERE if it cannot be reached.
    struct ranked_instruction *ranked;
    uint32_t count;
};

// Lists the instructions in the order in which a depth-first search finishes with them. Gives how many it reached.
static uint32_t list_in_postorder(const struct ptx_body *body, uint32_t *order)
{
    AUTO_FREE bool *is_seen = NEW_ARRAY(bool, body->instruction_count);
    AUTO_FREE struct successor_walk *path = NEW_ARRAY(struct successor_walk, body->instruction_count);
    path[0].body = body;
    is_seen[0] = true;
    uint32_t depth = 1, count = 0;

    while (depth) {
        struct successor_walk *walk = &path[depth - 1];
        if (!successor_walk_next(walk)) {
            order[count++] = walk->from;
            depth--;
        } else if (!is_seen[walk->to]) {
            is_seen[walk->to] = true;
            path[depth++] = (struct successor_walk){.body = body, .from = walk->to};
        }
    }
    return count;
}

// What the instructions so far have computed. The optimiser may compute a value again where it is used.
struct computations {
    uint32_t *writes;        // How often each register has been written.
    struct number_map known; // By hash_computation.
};

static uint64_t hash_computation(const struct computations *computations, const struct ptx_instruction *instruction)
{
    uint64_t hash = (uintptr_t)instruction->parsed + instruction->location->line;
    for (uint32_t i = 1; i < instruction->operand_count; i++) {
        const struct ptx_operand *operand = &instruction->operands[i];
        uint32_t writes = operand->kind == PTX_OPERAND_REGISTER ? computations->writes[operand->index] : 0;
        const uint64_t identity[] = {hash, operand->index, writes, (uint64_t)operand->value, (uintptr_t)operand->name};
        hash = hash_bytes(identity, sizeof identity);
    }
    return hash;
}

static void count_write(struct computations *computations, const struct ptx_instruction *instruction)
{
    if (instruction->operand_count && instruction->operands[0].kind == PTX_OPERAND_REGISTER)
        computations->writes[instruction->operands[0].index]++;
}

static enum weight weigh(struct computations *computations, const struct ptx_instruction *instruction)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    bool is_plain_jump = opcode->mnemonic == PTX_BRA && !instruction->guard;
    bool is_copy = opcode->mnemonic == PTX_MOV || opcode->space == PTX_PARAM;
    if (!instruction->location || !instruction->location->line || is_plain_jump || is_copy)
        return WEIGHT_NONE;
    if (!ptx_has_trait(opcode, PTX_ONLY_COMPUTES))
        return WEIGHT_ACTS;

    uint64_t key = hash_computation(computations, instruction);
    if (number_map_get(&computations->known, key))
        return WEIGHT_NONE;
    number_map_put(&computations->known, key, computations);
    return WEIGHT_COMPUTES;
}

static void mark_loops(struct ranked_body *flow)
{
    for (uint32_t rank = 0; rank < flow->count; rank++) {
        EACH_SUCCESSOR(next, flow->body, flow->ranked[rank].index)
            if (flow->ranks[next.to] <= rank)
                flow->ranked[flow->ranks[next.to]].loop_end = rank;
    }
}

static struct ranked_body flow_create(const struct ptx_body *body)
{
    AUTO_FREE uint32_t *postorder = NEW_ARRAY(uint32_t, body->instruction_count);
    struct ranked_body flow = {.body = body, .count = list_in_postorder(body, postorder)};
    flow.ranked = NEW_ARRAY(struct ranked_instruction, flow.count);
    flow.ranks = NEW_ARRAY(uint32_t, body->instruction_count);
    memset(flow.ranks, 0xff, body->instruction_count * sizeof *flow.ranks);

    struct computations computations = {NEW_ARRAY(uint32_t, body->register_count)};
    for (uint32_t rank = 0; rank < flow.count; rank++) {
        uint32_t index = postorder[flow.count - 1 - rank];
        flow.ranks[index] = rank;
        flow.ranked[rank] =
            (struct ranked_instruction){.index = index, .weight = weigh(&computations, &body->instructions[index])};
        count_write(&computations, &body->instructions[index]);
    }
    number_map_release(&computations.known);
    free(computations.writes);

    mark_loops(&flow);
    return flow;
}

// The line as one routine has it.
struct line_walk {
    struct ranked_body *flow;
    struct scope scope;
    uint32_t last; // The rank of its last instruction.
    enum weight anchor_weight;
    struct number_map passed; // The latest anchor of each kind, as a `struct ranked_instruction`.
    scope_list *starts;
};

static bool is_own(const struct line_walk *walk, const struct ranked_instruction *ranked)
{
    return ranked->owner == walk->scope.routine;
}

// A loop in which only this line acts is part of one run, as a loop in an inlined function is.
static bool is_within_line(const struct line_walk *walk, uint32_t loop_start)
{
    const struct ranked_instruction *ranked = walk->flow->ranked;
    for (uint32_t rank = loop_start; rank <= ranked[loop_start].loop_end; rank++)
        if (ranked[rank].weight == WEIGHT_ACTS && !is_own(walk, &ranked[rank]))
            return false;
    return true;
}

// The compiler's own code before a loop runs once, where the loop's first instruction would stop on every lap.
static uint32_t place_before_loop(const struct line_walk *walk, uint32_t rank)
{
    const struct ranked_body *flow = walk->flow;
    if (!rank || !flow->ranked[rank].loop_end || !is_within_line(walk, rank))
        return rank;

    uint32_t before = flow->ranked[rank - 1].index;
    const struct ptx_instruction *instruction = &flow->body->instructions[before];
    bool has_line = instruction->location && instruction->location->line;
    struct successor_walk next = {.body = flow->body, .from = before};
    bool leads_only_here = !instruction->guard && successor_walk_next(&next) && next.to == flow->ranked[rank].index;
    return leads_only_here && !has_line ? rank - 1 : rank;
}

// Copies of one instruction have the same kind.
static uint64_t kind_of(const struct line_walk *walk, uint32_t index)
{
    const struct ptx_instruction *instruction = &walk->flow->body->instructions[index];
    const struct routine *innermost = symbols_scope(walk->scope.symbols, walk->scope.function, index).routine;
    const uint64_t identity[] = {(uintptr_t)innermost, instruction->location->line, instruction->location->column,
                                 instruction->parsed->mnemonic};
    return hash_bytes(identity, sizeof identity);
}

static bool was_passed_in_run(const struct line_walk *walk, uint32_t rank, uint32_t run_start)
{
    const struct ranked_instruction *ranked = walk->flow->ranked;
    const struct ranked_instruction *twin = number_map_get(&walk->passed, kind_of(walk, ranked[rank].index));
    return twin && twin - ranked >= run_start;
}

// Whether the present run has passed at least half of the anchors that come before the line is next interrupted.
static bool mostly_repeats(const struct line_walk *walk, uint32_t rank, uint32_t run_start)
{
    size_t count = 0, repeats = 0;
    for (; rank <= walk->last; rank++) {
        const struct ranked_instruction *ranked = &walk->flow->ranked[rank];
        if (ranked->weight == WEIGHT_NONE)
            continue;
        if (!is_own(walk, ranked))
            break;

        count++;
        if (was_passed_in_run(walk, rank, run_start))
            repeats++;
    }
    return 2 * repeats >= count;
}

static bool begins_run(const struct line_walk *walk, uint32_t rank, const struct line_progress *progress)
{
    const struct ranked_instruction *ranked = walk->flow->ranked;
    if (progress->run_start == NOWHERE)
        return true;
    if (progress->interruption == WEIGHT_NONE)
        return false;

    // One line often has the same arithmetic twice, so a single repeat proves little.
    if (walk->anchor_weight == WEIGHT_COMPUTES)
        return mostly_repeats(walk, rank, progress->run_start);

    // Arithmetic may have been moved into the middle of a run, so after that the line must start from its beginning.
    if (progress->interruption == WEIGHT_COMPUTES)
        return kind_of(walk, ranked[rank].index) == kind_of(walk, ranked[progress->run_start].index);
    return was_passed_in_run(walk, rank, progress->run_start);
}

static void pass_anchor(struct line_walk *walk, uint32_t rank, struct line_progress *progress)
{
    struct ranked_instruction *ranked = walk->flow->ranked;
    if (begins_run(walk, rank, progress)) {
        struct scope start = walk->scope;
        start.instruction = ranked[place_before_loop(walk, progress->piece_start)].index;
        VEC_PUSH(*walk->starts, start);
        progress->run_start = rank;
    }

    number_map_put(&walk->passed, kind_of(walk, ranked[rank].index), &ranked[rank]);
    progress->interruption = WEIGHT_NONE;
}

// Gives what is known after the instruction.
static struct line_progress pass_instruction(struct line_walk *walk, uint32_t rank)
{
    const struct ranked_instruction *ranked = &walk->flow->ranked[rank];
    struct line_progress progress = ranked->progress;
    if (!progress.is_reached || (ranked->loop_end && !is_within_line(walk, rank)))
        progress = (struct line_progress){.is_reached = true, .run_start = NOWHERE, .piece_start = NOWHERE};

    if (!is_own(walk, ranked)) {
        progress.interruption = MAX(progress.interruption, ranked->weight);
        if (ranked->weight != WEIGHT_NONE || walk->flow->body->instructions[ranked->index].guard)
            progress.piece_start = NOWHERE;
        return progress;
    }

    if (progress.piece_start == NOWHERE)
        progress.piece_start = rank;
    if (ranked->weight == walk->anchor_weight)
        pass_anchor(walk, rank, &progress);
    return progress;
}

// Where paths meet, the line has begun only if it has on all of them.
static void merge_progress(struct line_progress *into, struct line_progress from)
{
    if (!into->is_reached) {
        *into = from;
        return;
    }

    into->interruption = MAX(into->interruption, from.interruption);
    into->run_start = MAX(into->run_start, from.run_start);
    if (into->piece_start != from.piece_start)
        into->piece_start = NOWHERE;
}

static void walk_line(struct line_walk *walk)
{
    struct ranked_body *flow = walk->flow;
    for (uint32_t rank = 0; rank <= walk->last; rank++)
        flow->ranked[rank].progress = (struct line_progress){0};

    for (uint32_t rank = 0; rank <= walk->last; rank++) {
        struct line_progress after = pass_instruction(walk, rank);
        EACH_SUCCESSOR(next, flow->body, flow->ranked[rank].index)
            if (flow->ranks[next.to] > rank)
                merge_progress(&flow->ranked[flow->ranks[next.to]].progress, after);
    }
}

// Deals with the routine of the first of the instructions.
static void add_starts(struct ranked_body *flow, const struct scope *instructions, size_t count, scope_list *starts)
{
    struct line_walk walk = {.flow = flow, .scope = instructions[0], .starts = starts};
    for (size_t i = 0; i < count; i++) {
        uint32_t rank = flow->ranks[instructions[i].instruction];
        if (rank == NOWHERE || instructions[i].routine != walk.scope.routine)
            continue;
        flow->ranked[rank].owner = walk.scope.routine;
        walk.last = MAX(walk.last, rank);
        walk.anchor_weight = MAX(walk.anchor_weight, flow->ranked[rank].weight);
    }

    walk_line(&walk);
    number_map_release(&walk.passed);
}

void find_line_starts(const scope_list *instructions, scope_list *starts)
{
    if (!instructions->count)
        return;

    struct ranked_body flow = flow_create(instructions->items[0].function->body);
    struct number_map is_done = {0}; // By routine.
    for (size_t i = 0; i < instructions->count; i++) {
        const struct routine *routine = instructions->items[i].routine;
        if (number_map_get(&is_done, (uintptr_t)routine))
            continue;
        number_map_put(&is_done, (uintptr_t)routine, &is_done);
        add_starts(&flow, &instructions->items[i], instructions->count - i, starts);
    }

    number_map_release(&is_done);
    free(flow.ranked);
    free(flow.ranks);
}
