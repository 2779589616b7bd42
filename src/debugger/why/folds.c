// Sorts what went into the turns into groups, and sums the fold up in words.
#include "debugger/why/folds.h"

#include "debugger/why/numbers.h"
#include "debugger/why/turns.h"

enum { FEWEST_TURNS = 3, MOST_LISTED_TERMS = 8 };

struct growing_group {
    struct why_group group;
    VEC(struct why_member) members;
};

struct fold_builder {
    struct explanation *why;
    struct why_turns turns;
    VEC(struct growing_group) groups;
};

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
    if (operand->is_tested || is_chosen_constant || is_carried(&builder->turns, operand))
        return false;

    bool is_in_carried_term = number_map_get(&builder->turns.carried_terms, HASH_OF(turn->key, operand->term));
    bool has_leaves = is_reduction(&builder->turns) || turn->term_count > MOST_LISTED_TERMS;
    if (is_term_itself(turn, operand))
        return is_in_carried_term || has_leaves;
    return is_in_carried_term &&
           number_map_get(&builder->turns.carried_operands, HASH_OF(turn->key, operand_position(turn, operand)));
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
        if (!starts && !is_carried(&builder->turns, operand))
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

    for (size_t term = 0; term < turn->term_count; term++)
        if (!is_taken[term])
            add_member(builder, GROUP_OF_TERMS, turn->term_type,
                       (struct why_member){turn, (uint16_t)term, .measure = turn->terms[term]});
}

// Summing up

static size_t count_runs(const struct fold_builder *builder, const struct why_statement *statement)
{
    size_t count = 0;
    VEC_EACH(turn, builder->turns.list)
        count += (*turn)->key == statement->key;
    return count;
}

static void add_extent(const struct fold_builder *builder, struct text *text)
{
    struct number_map threads = {0}, records = {0};
    VEC_EACH(turn, builder->turns.list) {
        number_map_put(&threads, HASH_OF((uintptr_t)(*turn)->record, (*turn)->place.thread), *turn);
        number_map_put(&records, (uintptr_t)(*turn)->record, *turn);
    }

    uint64_t first = builder->turns.list.items[0]->record->launch_number;
    uint64_t last = VEC_LAST(builder->turns.list)->record->launch_number;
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
    if (!has_turns && last->combination && (is_reduction(&builder->turns) || last->is_split))
        text_format(&text, "%s %zu %s", patterns[last->combination], terms,
                    last->combination == COMBINES_SUM ? "terms" : "values");
    else
        text_format(&text, "%zu turns of this line", count_runs(builder, last));

    add_extent(builder, &text);
    if (builder->turns.is_cut && builder->turns.branches)
        text_add(&text, ", and more, of which those with the largest values were followed");
    else if (builder->turns.is_cut)
        text_add(&text, ", which is as far back as was looked");
    return arena_format(&builder->why->arena, "%s", text_string(&text));
}

static struct why_fold *finish_fold(struct fold_builder *builder, const struct why_statement *last)
{
    VEC_EACH(turn, builder->turns.list)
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
    *fold = (struct why_fold){last, groups, count, summarize(builder, last), builder->turns.is_cut};
    return fold;
}

struct error *find_fold(struct explanation *why, struct why_statement *statement, struct why_fold **fold)
{
    struct fold_builder builder = {why};
    struct error *error = gather_turns(why, statement, &builder.turns);

    *fold = NULL;
    if (!error && (count_runs(&builder, statement) >= FEWEST_TURNS || statement->term_count > MOST_LISTED_TERMS))
        *fold = finish_fold(&builder, statement);

    VEC_EACH(each, builder.groups)
        VEC_FREE(each->members);
    VEC_FREE(builder.groups);
    turns_release(&builder.turns);
    return error;
}
