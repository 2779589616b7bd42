#include "debugger/why/fold_nodes.h"

#include <math.h>

#include "debugger/why/numbers.h"
#include "debugger/why/standouts.h"

enum { MOST_LISTED_MEMBERS = 16 };

static const char *noun_of(const struct why_group *group)
{
    enum why_combination combination = group->members->turn->combination;
    if (group->kind == GROUP_OF_TURNS)
        return "turn";
    if (group->kind == GROUP_OF_TERMS && combination == COMBINES_SUM)
        return "term";
    return group->kind == GROUP_OF_TERMS && combination == COMBINES_PRODUCT ? "factor" : "value";
}

// A term that is always the same constant needs no child to say so.
static bool has_inputs(const struct why_statement *turn, uint16_t term)
{
    for (size_t i = 0; i < turn->operand_count; i++) {
        const struct why_value *operand = &turn->operands[i];
        if (operand->term == term && (operand->kind != VALUE_OF_CONSTANT || operand->is_chosen))
            return true;
    }
    return false;
}

static struct error *node_of_member(struct explanation *why, const struct why_group *group,
                                    const struct why_member *member, const char *role, struct tree_node **result)
{
    if (group->kind == GROUP_OF_STARTS)
        return node_of_value(why, member->operand, role, result);

    struct why_statement *turn = member->turn;
    bool is_term = group->kind == GROUP_OF_TERMS;
    struct tree_node *node = node_create(why, is_term ? SHOWS_TERM : SHOWS_TURN, WHY_COMPUTED);
    node_set_statement(node, turn);
    node->term = member->term;
    node->shown.may_open = !is_term || has_inputs(turn, member->term);
    node->shown.name = arena_format(&why->arena, "%s %zu", noun_of(group), member->ordinal);
    node_add_note(why, node, role);

    struct why_value after = {.place = turn->place, turn->bits, turn->has_bits, turn->ptx_type};
    node->shown.value = is_term ? format_number(why, group->type, member->measure) : format_value(why, &after);
    *result = node;
    return NULL;
}

static const char *describe_range(struct explanation *why, const struct why_group *group)
{
    double lowest = NAN, highest = NAN;
    size_t nans = 0;
    for (size_t i = 0; i < group->count; i++) {
        lowest = fmin(lowest, group->members[i].measure);
        highest = fmax(highest, group->members[i].measure);
        nans += isnan(group->members[i].measure) != 0;
    }

    // A change is worked out here, and is only near to anything that the program computed.
    AUTO_TEXT struct text text = {0};
    if (group->kind == GROUP_OF_TURNS && lowest == highest)
        text_format(&text, "each changing it by %.4g", lowest);
    else if (group->kind == GROUP_OF_TURNS)
        text_format(&text, "changing it by %.4g to %.4g", lowest, highest);
    else if (lowest == highest)
        text_format(&text, "each %s", format_number(why, group->type, lowest));
    else
        text_format(&text, "from %s to %s", format_number(why, group->type, lowest),
                    format_number(why, group->type, highest));

    if (nans == group->count)
        return "each a NaN";
    if (nans)
        text_format(&text, ", but for %zu NaN", nans);
    return arena_format(&why->arena, "%s", text_string(&text));
}

static struct tree_node *node_of_members(struct explanation *why, struct why_group members, const char *name)
{
    struct tree_node *node = node_create(why, SHOWS_MEMBERS, WHY_TERMS);
    node->members = members;
    node->shown.name = name;
    node->shown.note = describe_range(why, &members);
    node->shown.may_open = true;
    node->shown.is_background = true;
    return node;
}

static struct why_group copy_without(struct explanation *why, const struct why_group *group,
                                     const struct why_standout *standouts, size_t count)
{
    struct why_group rest = *group;
    rest.members = ARENA_ARRAY(&why->arena, struct why_member, group->count);
    rest.count = 0;
    for (size_t i = 0; i < group->count; i++) {
        bool stands_out = false;
        for (size_t k = 0; k < count; k++)
            stands_out |= standouts[k].index == i;
        if (!stands_out)
            rest.members[rest.count++] = group->members[i];
    }
    return rest;
}

static struct error *list_group(struct explanation *why, const struct why_fold *fold, const struct why_group *group,
                                tree_node_list *children)
{
    struct why_standout standouts[MOST_STANDOUTS];
    size_t count = find_standouts(fold, group, standouts);
    bool is_cut = fold->is_cut && group->kind == GROUP_OF_STARTS;
    for (size_t i = 0; i < count; i++) {
        const char *role = standouts[i].reason;
        if (is_cut)
            role = "where the search stopped";
        else if (!role && group->kind == GROUP_OF_STARTS)
            role = "at the start";

        struct tree_node *child;
        TRY(node_of_member(why, group, &group->members[standouts[i].index], role, &child));
        child->shown.is_suspect |= standouts[i].is_suspect && !is_cut;
        child->shown.is_background = is_cut;
        VEC_PUSH(*children, child);
    }

    struct why_group rest = copy_without(why, group, standouts, count);
    const char *name =
        arena_format(&why->arena, "%zu other %s%s", rest.count, noun_of(group), rest.count == 1 ? "" : "s");
    if (rest.count)
        VEC_PUSH(*children, node_of_members(why, rest, name));
    return NULL;
}

struct error *list_fold(struct explanation *why, const struct why_fold *fold, tree_node_list *children)
{
    for (size_t i = 0; i < fold->group_count; i++)
        TRY(list_group(why, fold, &fold->groups[i], children));
    return NULL;
}

struct error *list_members(struct explanation *why, const struct tree_node *node, tree_node_list *children)
{
    const struct why_group *group = &node->members;
    size_t stride = 1;
    while (stride * MOST_LISTED_MEMBERS < group->count)
        stride *= MOST_LISTED_MEMBERS;

    for (size_t first = 0; first < group->count; first += stride) {
        struct why_group range = *group;
        range.members += first;
        range.count = MIN(stride, group->count - first);

        struct tree_node *child;
        if (range.count == 1) {
            TRY(node_of_member(why, group, range.members, NULL, &child));
        } else {
            const char *name = arena_format(&why->arena, "%ss %zu to %zu", noun_of(group), range.members[0].ordinal,
                                            range.members[range.count - 1].ordinal);
            child = node_of_members(why, range, name);
        }
        VEC_PUSH(*children, child);
    }
    return NULL;
}
