#include "debugger/why/folds.h"

#include <math.h>

#include "debugger/why/cycles.h"
#include "debugger/why/definitions.h"
#include "debugger/why/numbers.h"

enum {
    MOST_TURNS = 100 * 1000,
    EFFORT_OF_A_TURN = 100,
    FEWEST_TURNS = 3,
    MOST_MOVES_PASSED = 4,
    MOST_LISTED_TERMS = 8
};

struct growing_group {
    struct why_group group;
    VEC(struct why_member) members;
};

struct fold_builder {
    struct explanation *why;
    struct why_cycle cycle;
    VEC(struct why_statement *) turns;
    struct number_map is_turn;
    struct number_map carried_operands; // By a statement's key and an operand's position.
    struct number_map carried_terms;    // By a statement's key and a term's index.
    VEC(struct growing_group) groups;
    VEC(struct why_value *)
    outside;              // The operands that may carry a value in from other blocks, and have yet to be followed.
    bool branches;        // Some turn carries values from several others.
    bool changes_carried; // Some turn does more to such a value than to combine it with others.
    bool is_cut;
};

// Gathering the turns

static bool is_carried(const struct fold_builder *builder, const struct why_value *operand)
{
    return !operand->is_tested && number_map_get(&builder->is_turn, (uintptr_t)operand->definition);
}

// Whether the operand is one of its statement's terms, and has not just gone into one.
static bool is_term_itself(const struct why_statement *turn, const struct why_value *operand)
{
    for (size_t i = 0; i < turn->operand_count; i++)
        if (&turn->operands[i] != operand && !turn->operands[i].is_tested && turn->operands[i].term == operand->term)
            return false;
    return operand->term == NO_TERM || turn->terms[operand->term] == number_of_value(operand);
}

static void add_turn(struct fold_builder *builder, struct why_statement *turn)
{
    number_map_put(&builder->is_turn, (uintptr_t)turn, turn);
    VEC_PUSH(builder->turns, turn);
}

static void take_if_turn(struct fold_builder *builder, const struct why_value *operand)
{
    if (!number_map_get(&builder->cycle.keys, operand->definition->key) || is_carried(builder, operand))
        return;

    if (builder->turns.count < MOST_TURNS)
        add_turn(builder, operand->definition);
    else
        builder->is_cut = true;
}

static bool is_plain_move(const struct why_statement *statement)
{
    return statement && statement->kind == WHY_COMPUTED && !statement->combination && statement->operand_count == 1;
}

// Now and then a value may go round by way of lines that only move it, which the search for a cycle did not come to.
static struct error *add_moves_to_cycle(struct fold_builder *builder, const struct why_value *operand)
{
    const struct why_statement *moves[MOST_MOVES_PASSED];
    const struct why_statement *statement = operand->definition;
    for (size_t count = 0; count < MOST_MOVES_PASSED && is_plain_move(statement);) {
        moves[count++] = statement;
        TRY(define_value_in_block(builder->why, statement->operands));
        statement = statement->operands->definition;
        if (statement && statement->key == builder->turns.items[0]->key) {
            for (size_t i = 0; i < count; i++)
                number_map_put(&builder->cycle.keys, moves[i]->key, builder);
            break;
        }
    }
    return NULL;
}

// Only a read that has been seen to carry is followed out of its block, since that runs a launch again.
static struct error *follow_in_block(struct fold_builder *builder, const struct why_statement *turn)
{
    for (size_t i = 0; i < turn->operand_count; i++) {
        struct why_value *operand = &turn->operands[i];
        if (operand->is_tested)
            continue;

        TRY(define_value_in_block(builder->why, operand));
        TRY(add_moves_to_cycle(builder, operand));
        if (operand->definition)
            take_if_turn(builder, operand);
        else if (number_map_get(&builder->cycle.carriers, (uintptr_t)operand->site))
            VEC_PUSH(builder->outside, operand);
    }
    return NULL;
}

// The turns of a stencil spread out too fast to be followed far. Taking the largest value first leads up a spike to its
// source, and a fold that is not cut comes out the same in any order.
static struct why_value *take_largest_outside(struct fold_builder *builder)
{
    size_t largest = 0;
    double size = 0;
    for (size_t i = 0; i < builder->outside.count; i++) {
        double own = fabs(number_of_value(builder->outside.items[i]));
        if (own > size) {
            largest = i;
            size = own;
        }
    }

    struct why_value *taken = builder->outside.items[largest];
    VEC_REMOVE(builder->outside, largest);
    return taken;
}

// Among the operands that were not only tested.
static size_t position_of(const struct why_statement *turn, const struct why_value *operand)
{
    size_t position = 0;
    for (const struct why_value *each = turn->operands; each < operand; each++)
        position += !each->is_tested;
    return position;
}

static void note_carried(struct fold_builder *builder, const struct why_statement *turn)
{
    const struct why_statement *other = NULL;
    for (size_t i = 0; i < turn->operand_count; i++) {
        struct why_value *operand = &turn->operands[i];
        if (!is_carried(builder, operand))
            continue;

        operand->is_carried = true;
        number_map_put(&builder->carried_terms, HASH_OF(turn->key, operand->term), builder);
        number_map_put(&builder->carried_operands, HASH_OF(turn->key, position_of(turn, operand)), builder);
        builder->branches |= other && other != operand->definition;
        builder->changes_carried |= !is_term_itself(turn, operand);
        other = operand->definition;
    }
}

static struct error *gather_turns(struct fold_builder *builder)
{
    struct explanation *why = builder->why;
    uint64_t last_effort = why->effort + MOST_EFFORT;
    size_t followed = 0;
    for (;;) {
        for (; followed < builder->turns.count; followed++)
            TRY(follow_in_block(builder, builder->turns.items[followed]));
        if (!builder->outside.count || builder->is_cut || why->effort > last_effort)
            break;

        struct why_value *operand = take_largest_outside(builder);
        TRY(define_value(why, operand));
        take_if_turn(builder, operand);
    }

    why->effort += builder->turns.count * EFFORT_OF_A_TURN;
    builder->is_cut |= builder->outside.count > 0;
    VEC_EACH(turn, builder->turns)
        note_carried(builder, *turn);
    return NULL;
}

// Whether each turn only combines what it is given, as those of a sum over a tree of threads do.
static bool is_reduction(const struct fold_builder *builder)
{
    return builder->branches && !builder->changes_carried;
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

// Sorting what went in

static void add_member(struct fold_builder *builder, enum why_group_kind kind, enum ptx_type type,
                       struct why_member member)
{
    uint64_t key = kind == GROUP_OF_STARTS ? 0 : member.turn->key;
    struct growing_group *found = NULL;
    VEC_EACH(each, builder->groups)
        if (each->group.kind == kind && each->group.key == key)
            found = each;
    if (!found) {
        VEC_PUSH(builder->groups, {{kind, key, type}});
        found = &VEC_LAST(builder->groups);
    }

    member.ordinal = found->members.count + 1;
    VEC_PUSH(found->members, member);
}

// A start stands where later turns have what they carry.
static bool is_start(const struct fold_builder *builder, const struct why_statement *turn,
                     const struct why_value *operand)
{
    // A choice between constants is told by what was tested, so it stays a term.
    bool is_chosen_constant = operand->kind == VALUE_OF_CONSTANT && operand->is_chosen;
    if (operand->is_tested || is_chosen_constant || is_carried(builder, operand))
        return false;

    bool is_in_carried_term = number_map_get(&builder->carried_terms, HASH_OF(turn->key, operand->term));
    bool has_leaves = is_reduction(builder) || turn->term_count > MOST_LISTED_TERMS;
    if (is_term_itself(turn, operand))
        return is_in_carried_term || has_leaves;
    return is_in_carried_term &&
           number_map_get(&builder->carried_operands, HASH_OF(turn->key, position_of(turn, operand)));
}

static void sort_turn(struct fold_builder *builder, struct why_statement *turn)
{
    AUTO_FREE bool *is_taken = NEW_ARRAY(bool, turn->term_count + 1);
    bool has_terms = turn->combination != COMBINES_OTHERWISE || turn->term_count > MOST_LISTED_TERMS;
    double before = 0;
    size_t before_count = 0;
    for (size_t i = 0; i < turn->operand_count; i++) {
        struct why_value *operand = &turn->operands[i];
        bool starts = is_start(builder, turn, operand);
        if (starts)
            add_member(builder, GROUP_OF_STARTS, operand->ptx_type,
                       (struct why_member){turn, .operand = operand, .measure = number_of_value(operand)});
        if (!starts && !is_carried(builder, operand))
            continue;

        before += number_of_value(operand);
        before_count++;
        has_terms &= is_term_itself(turn, operand);
        if (operand->term != NO_TERM)
            is_taken[operand->term] = true;
    }

    if (!has_terms) {
        double result = number_of(turn->ptx_type, turn->bits, turn->place.size);
        double change = result - before / (double)MAX(before_count, 1);
        add_member(builder, GROUP_OF_TURNS, turn->ptx_type, (struct why_member){turn, .measure = change});
        return;
    }

    for (uint16_t term = 0; term < turn->term_count; term++)
        if (!is_taken[term])
            add_member(builder, GROUP_OF_TERMS, turn->term_type,
                       (struct why_member){turn, term, .measure = turn->terms[term]});
}

// Summing up

static size_t count_runs(const struct fold_builder *builder, const struct why_statement *statement)
{
    size_t count = 0;
    VEC_EACH(turn, builder->turns)
        count += (*turn)->key == statement->key;
    return count;
}

static void add_extent(const struct fold_builder *builder, struct text *text)
{
    struct number_map threads = {0}, records = {0};
    VEC_EACH(turn, builder->turns) {
        number_map_put(&threads, HASH_OF((uintptr_t)(*turn)->record, (*turn)->place.thread), *turn);
        number_map_put(&records, (uintptr_t)(*turn)->record, *turn);
    }

    uint64_t first = builder->turns.items[0]->record->launch_number;
    uint64_t last = VEC_LAST(builder->turns)->record->launch_number;
    if (first != last)
        text_format(text, ", in launches %lu to %lu", first, last);
    else if (records.count > 1)
        text_format(text, ", in %zu blocks", records.count);
    else if (threads.count > 1)
        text_format(text, ", in %zu threads", threads.count);

    number_map_release(&threads);
    number_map_release(&records);
}

static const char *summarize(const struct fold_builder *builder, const struct why_statement *last)
{
    static const char *const patterns[] = {[COMBINES_SUM] = "a sum of",
                                           [COMBINES_PRODUCT] = "a product of",
                                           [COMBINES_LEAST] = "the least of",
                                           [COMBINES_GREATEST] = "the greatest of",
                                           [COMBINES_OTHERWISE] = "made of"};
    size_t terms = 0;
    bool has_turns = false;
    VEC_EACH(each, builder->groups) {
        has_turns |= each->group.kind == GROUP_OF_TURNS;
        if (each->group.kind == GROUP_OF_TERMS || each->members.count > 1)
            terms += each->members.count;
    }

    // The steps of a split statement are the compiler's or a library's, so their number would mean nothing.
    AUTO_TEXT struct text text = {0};
    if (!has_turns && last->combination && (is_reduction(builder) || last->is_split))
        text_format(&text, "%s %zu %s", patterns[last->combination], terms,
                    last->combination == COMBINES_SUM ? "terms" : "values");
    else
        text_format(&text, "%zu turns of this line", count_runs(builder, last));

    add_extent(builder, &text);
    if (builder->is_cut && builder->branches)
        text_add(&text, ", and more, of which those with the largest values were followed");
    else if (builder->is_cut)
        text_add(&text, ", which is as far back as was looked");
    return arena_format(&builder->why->arena, "%s", text_string(&text));
}

static struct why_fold *finish_fold(struct fold_builder *builder, const struct why_statement *last)
{
    qsort(builder->turns.items, builder->turns.count, sizeof(struct why_statement *), compare_turns);
    VEC_EACH(turn, builder->turns)
        sort_turn(builder, *turn);

    // The starts come last, as the oldest part of the story.
    struct arena *arena = &builder->why->arena;
    struct why_group *groups = ARENA_ARRAY(arena, struct why_group, builder->groups.count);
    size_t count = 0;
    for (enum why_group_kind kind = GROUP_OF_TERMS; kind <= GROUP_OF_STARTS; kind++) {
        VEC_EACH(each, builder->groups) {
            if (each->group.kind != kind)
                continue;
            each->group.members = VEC_TO_ARENA(arena, each->members);
            each->group.count = each->members.count;
            groups[count++] = each->group;
        }
    }

    struct why_fold *fold = ARENA_NEW(arena, struct why_fold);
    *fold = (struct why_fold){last, groups, count, summarize(builder, last), builder->is_cut};
    return fold;
}

struct error *find_fold(struct explanation *why, struct why_statement *statement, struct why_fold **fold)
{
    struct fold_builder builder = {why};
    add_turn(&builder, statement);
    struct error *error = find_cycle(why, statement, &builder.cycle);
    if (!error && builder.cycle.keys.count)
        error = gather_turns(&builder);

    *fold = NULL;
    if (!error && (count_runs(&builder, statement) >= FEWEST_TURNS || statement->term_count > MOST_LISTED_TERMS))
        *fold = finish_fold(&builder, statement);

    VEC_EACH(each, builder.groups)
        VEC_FREE(each->members);
    VEC_FREE(builder.groups);
    VEC_FREE(builder.turns);
    VEC_FREE(builder.outside);
    number_map_release(&builder.is_turn);
    number_map_release(&builder.carried_terms);
    number_map_release(&builder.carried_operands);
    cycle_release(&builder.cycle);
    return error;
}
