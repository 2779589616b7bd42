#include "debugger/why/turns.h"

#include <math.h>

#include "debugger/why/definitions.h"
#include "debugger/why/numbers.h"

enum { MOST_TURNS = 100 * 1000, EFFORT_OF_A_TURN = 100, MOST_MOVES_PASSED = 4 };

bool is_carried(const struct why_turns *turns, const struct why_value *operand)
{
    return !operand->is_tested && number_map_get(&turns->is_turn, (uintptr_t)operand->definition);
}

bool is_term_itself(const struct why_statement *turn, const struct why_value *operand)
{
    for (size_t i = 0; i < turn->operand_count; i++)
        if (&turn->operands[i] != operand && !turn->operands[i].is_tested && turn->operands[i].term == operand->term)
            return false;
    return operand->term == NO_TERM || turn->terms[operand->term] == number_of_value(operand);
}

static void add_turn(struct why_turns *turns, struct why_statement *turn)
{
    number_map_put(&turns->is_turn, (uintptr_t)turn, turn);
    VEC_PUSH(turns->list, turn);
}

static void take_if_turn(struct why_turns *turns, const struct why_value *operand)
{
    if (!number_map_get(&turns->cycle.keys, operand->definition->key) || is_carried(turns, operand))
        return;

    if (turns->list.count < MOST_TURNS)
        add_turn(turns, operand->definition);
    else
        turns->is_cut = true;
}

static bool is_plain_move(const struct why_statement *statement)
{
    return statement && statement->kind == WHY_COMPUTED && !statement->combination && statement->operand_count == 1;
}

// Now and then a value may go round by way of lines that only move it, which the search for a cycle did not come to.
static struct error *add_moves_to_cycle(struct why_turns *turns, const struct why_value *operand)
{
    const struct why_statement *moves[MOST_MOVES_PASSED];
    const struct why_statement *statement = operand->definition;
    for (size_t count = 0; count < MOST_MOVES_PASSED && is_plain_move(statement);) {
        moves[count++] = statement;
        TRY(define_value_in_block(turns->why, statement->operands));
        statement = statement->operands->definition;
        if (statement && statement->key == turns->list.items[0]->key) {
            for (size_t i = 0; i < count; i++)
                number_map_put(&turns->cycle.keys, moves[i]->key, turns);
            break;
        }
    }
    return NULL;
}

// Only a read that has been seen to carry is followed out of its block, since that runs a launch again.
static struct error *follow_in_block(struct why_turns *turns, const struct why_statement *turn)
{
    for (size_t i = 0; i < turn->operand_count; i++) {
        struct why_value *operand = &turn->operands[i];
        if (operand->is_tested)
            continue;

        TRY(define_value_in_block(turns->why, operand));
        TRY(add_moves_to_cycle(turns, operand));
        if (operand->definition)
            take_if_turn(turns, operand);
        else if (number_map_get(&turns->cycle.carriers, (uintptr_t)operand->site))
            VEC_PUSH(turns->outside, operand);
    }
    return NULL;
}

// The turns of a stencil spread out too fast to be followed far. Taking the largest value first leads up a spike to its
// source, and a fold that is not cut comes out the same in any order.
static struct why_value *take_largest_outside(struct why_turns *turns)
{
    size_t largest = 0;
    double size = 0;
    for (size_t i = 0; i < turns->outside.count; i++) {
        double own = fabs(number_of_value(turns->outside.items[i]));
        if (own > size) {
            largest = i;
            size = own;
        }
    }

    struct why_value *taken = turns->outside.items[largest];
    VEC_REMOVE(turns->outside, largest);
    return taken;
}

size_t operand_position(const struct why_statement *turn, const struct why_value *operand)
{
    size_t position = 0;
    for (const struct why_value *each = turn->operands; each < operand; each++)
        position += !each->is_tested;
    return position;
}

static void note_carried(struct why_turns *turns, const struct why_statement *turn)
{
    const struct why_statement *other = NULL;
    for (size_t i = 0; i < turn->operand_count; i++) {
        struct why_value *operand = &turn->operands[i];
        if (!is_carried(turns, operand))
            continue;

        operand->is_carried = true;
        number_map_put(&turns->carried_terms, HASH_OF(turn->key, operand->term), turns);
        number_map_put(&turns->carried_operands, HASH_OF(turn->key, operand_position(turn, operand)), turns);
        turns->branches |= other && other != operand->definition;
        turns->changes_carried |= !is_term_itself(turn, operand);
        other = operand->definition;
    }
}

static struct error *follow_turns(struct why_turns *turns)
{
    struct explanation *why = turns->why;
    uint64_t last_effort = why->effort + MOST_EFFORT;
    size_t followed = 0;
    for (;;) {
        for (; followed < turns->list.count; followed++)
            TRY(follow_in_block(turns, turns->list.items[followed]));
        if (!turns->outside.count || turns->is_cut || why->effort > last_effort)
            break;

        struct why_value *operand = take_largest_outside(turns);
        TRY(define_value(why, operand));
        take_if_turn(turns, operand);
    }

    why->effort += turns->list.count * EFFORT_OF_A_TURN;
    turns->is_cut |= turns->outside.count > 0;
    VEC_EACH(turn, turns->list)
        note_carried(turns, *turn);
    return NULL;
}

bool is_reduction(const struct why_turns *turns)
{
    return turns->branches && !turns->changes_carried;
}

static int compare_turns(const void *left, const void *right)
{
    const struct why_statement *a = *(struct why_statement *const *)left, *b = *(struct why_statement *const *)right;
    const uint64_t keys[][2] = {{a->at.entry, b->at.entry},
                                {a->at.time, b->at.time},
                                {a->place.thread, b->place.thread},
                                {a->place.order, b->place.order},
                                {a->place.address, b->place.address}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

struct error *gather_turns(struct explanation *why, struct why_statement *last, struct why_turns *turns)
{
    *turns = (struct why_turns){why};
    add_turn(turns, last);
    TRY(find_cycle(why, last, &turns->cycle));
    if (turns->cycle.keys.count)
        TRY(follow_turns(turns));

    qsort(turns->list.items, turns->list.count, sizeof(struct why_statement *), compare_turns);
    return NULL;
}

void turns_release(struct why_turns *turns)
{
    VEC_FREE(turns->list);
    VEC_FREE(turns->outside);
    number_map_release(&turns->is_turn);
    number_map_release(&turns->carried_terms);
    number_map_release(&turns->carried_operands);
    cycle_release(&turns->cycle);
}
