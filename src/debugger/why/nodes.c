#include "debugger/why/nodes.h"

#include "debugger/why/definitions.h"
#include "debugger/why/fold_nodes.h"
#include "debugger/why/names.h"
#include "debugger/why/numbers.h"
#include "debugger/why/sites.h"
#include "debugger/why/trails.h"

// Only a statement on a trail can have more operands than this without being a fold.
enum { MOST_LISTED_OPERANDS = 20 };
enum { MOST_STEPS_OF_LINE = 4 };

struct tree_node *node_create(struct explanation *why, enum why_subject subject, enum why_kind kind)
{
    struct tree_node *node = ARENA_NEW(&why->arena, struct tree_node);
    *node = (struct tree_node){{.kind = kind}, subject};
    return node;
}

void node_add_note(struct explanation *why, struct tree_node *node, const char *note)
{
    if (note && node->shown.note)
        node->shown.note = arena_format(&why->arena, "%s; %s", node->shown.note, note);
    else if (note)
        node->shown.note = note;
}

void node_number(struct explanation *why, struct tree_node *node)
{
    if (node->shown.number)
        return;
    VEC_PUSH(why->numbered, &node->shown);
    node->shown.number = (unsigned)why->numbered.count;
}

// `x = 0` needs no child to say that it is 0.
static bool has_operands_to_show(const struct why_statement *statement)
{
    bool only_sets = statement->operand_count == 1 && statement->operands->kind == VALUE_OF_CONSTANT;
    return statement->operand_count && !(only_sets && !statement->combination);
}

void node_set_statement(struct tree_node *node, struct why_statement *statement)
{
    node->statement = statement;
    node->shown.position = statement->position;
    node->shown.may_open = has_operands_to_show(statement);
    if (statement->kind != WHY_COMPUTED)
        return;

    node->shown.launch_number = statement->record->launch_number;
    node->shown.kernel = statement->kernel_name;
    node->shown.block = statement->at.block;
    node->shown.thread = statement->at.thread;
    node->shown.can_go = true;
}

struct error *node_of_value(struct explanation *why, struct why_value *value, const char *role,
                            struct tree_node **result)
{
    TRY(name_value(why, value));
    TRY(define_value(why, value));
    struct why_statement *statement = value->definition;
    struct tree_node *node = node_create(why, SHOWS_VALUE, statement->kind);
    node->value = value;
    node_set_statement(node, statement);

    node->shown.name = value->name;
    node->shown.value = format_value(why, value);
    node->shown.is_suspect = statement->kind == WHY_UNWRITTEN;
    node->shown.is_background = value->is_tested;
    node_add_note(why, node, role);

    const char *destination = NULL;
    if (statement->is_store && value->name && value->kind == VALUE_OF_MEMORY)
        TRY(name_destination(why, statement, &destination));
    if (destination && value->is_by_address) {
        node->shown.name = destination;
        node_add_note(why, node, "as its writer names it");
    } else if (destination && !string_equal(destination, value->name)) {
        node_add_note(why, node, arena_format(&why->arena, "written as %s", destination));
    }

    node_add_note(why, node, statement->note);
    node_add_note(why, node, value->route);
    if (statement->is_trail_cut)
        node_add_note(why, node, "where the search stopped");
    *result = node;
    return NULL;
}

// Children

void node_set_children(struct explanation *why, struct tree_node *node, tree_node_list *children)
{
    VEC_EACH(child, *children)
        (*child)->shown.parent = &node->shown;
    node->children = VEC_TO_ARENA(&why->arena, *children);
    node->child_count = children->count;
    node->shown.may_open = children->count > 0;
    node->is_open = true;
    VEC_FREE(*children);
}

static bool is_same_value(const struct why_value *a, const struct why_value *b)
{
    if (a->kind != b->kind || a->bits != b->bits || a->place.size != b->place.size)
        return false;
    if (a->kind == VALUE_OF_CONSTANT)
        return true;

    bool is_private = a->place.space == FLOW_IN_REGISTER || a->place.space == FLOW_IN_LOCAL;
    if (is_private && a->place.thread != b->place.thread)
        return false;
    if (a->kind == VALUE_OF_VARIABLE)
        return string_equal(a->name, b->name);
    return a->place.address == b->place.address;
}

static bool is_listed(const tree_node_list *children, const struct why_value *value)
{
    VEC_EACH(child, *children)
        if (is_same_value((*child)->value, value))
            return true;
    return false;
}

static bool belongs_under(const struct tree_node *node, const struct why_value *operand)
{
    const struct why_statement *statement = node->statement;
    if (operand->is_tested && operand->term == NO_TERM)
        return true;
    if (node->subject == SHOWS_TERM)
        return operand->term == node->term;
    if (statement->trail && statement->operand_count > MOST_LISTED_OPERANDS)
        return operand->term == statement->trail->term;
    return true;
}

static const char *role_of(const struct why_value *operand)
{
    if (operand->is_tested)
        return "in the condition";
    return operand->is_chosen ? "the side that was chosen" : NULL;
}

static bool has_partial_operand(const struct why_statement *statement)
{
    for (size_t i = 0; i < statement->operand_count; i++)
        if (statement->operands[i].is_partial)
            return true;
    return false;
}

// Splitting a statement leaves a nameless value at each operation above the sum or the like that made it too large.
static bool is_step_of_line(const struct why_statement *statement, const struct why_value *operand)
{
    const struct why_statement *step = operand->definition;
    if (operand->kind != VALUE_INTERMEDIATE || operand->name || operand->is_partial || step->kind != WHY_COMPUTED)
        return false;
    return step->is_split && step->site->line_key == statement->site->line_key && step->key != statement->key &&
           !has_partial_operand(step) && step->operand_count < MOST_LISTED_OPERANDS / 2;
}

static struct error *add_operand(struct explanation *why, const struct tree_node *node, struct why_value *operand,
                                 unsigned steps_left, tree_node_list *children)
{
    if (is_listed(children, operand))
        return NULL;

    TRY(define_value(why, operand));
    const struct why_statement *definition = operand->definition;
    if (steps_left && node->statement->site && is_step_of_line(node->statement, operand)) {
        for (size_t i = 0; i < definition->operand_count; i++)
            TRY(add_operand(why, node, &definition->operands[i], steps_left - 1, children));
        return NULL;
    }

    struct tree_node *child;
    TRY(node_of_value(why, operand, role_of(operand), &child));
    if (node->subject != SHOWS_VALUE && (operand->is_carried || definition->key == node->statement->key))
        child->shown.is_background = true;
    if (node->subject != SHOWS_VALUE && !operand->is_tested && is_not_finite_value(operand))
        child->shown.is_suspect = true;
    VEC_PUSH(*children, child);
    return NULL;
}

// Lists either the operands that were tested, or the others.
static struct error *add_operands(struct explanation *why, const struct tree_node *node, bool are_tested,
                                  tree_node_list *children)
{
    const struct why_statement *statement = node->statement;
    for (size_t i = 0; i < statement->operand_count; i++) {
        struct why_value *operand = &statement->operands[i];
        if (operand->is_tested == are_tested && belongs_under(node, operand))
            TRY(add_operand(why, node, operand, MOST_STEPS_OF_LINE, children));
    }
    return NULL;
}

static struct error *add_trail(struct explanation *why, const struct why_statement *statement, tree_node_list *children)
{
    const char *role = role_of(statement->trail);
    if (statement->passed_over)
        role =
            arena_format(&why->arena, "the first turn that was spoilt, %zu turns earlier", statement->passed_over + 1);

    struct tree_node *child;
    TRY(node_of_value(why, statement->trail, role, &child));
    child->shown.is_suspect = true;
    child->is_on_trail = true;
    VEC_PUSH(*children, child);
    return NULL;
}

static struct error *list_children(struct explanation *why, struct tree_node *node, tree_node_list *children)
{
    struct why_statement *statement = node->statement;
    if (node->subject == SHOWS_MEMBERS)
        return list_members(why, node, children);
    if (!node->shown.may_open)
        return NULL;

    bool is_value = node->subject == SHOWS_VALUE && statement->kind == WHY_COMPUTED;
    if (is_value)
        TRY(trace_not_finite(why, node->value));
    if (is_value && statement->trail)
        TRY(add_trail(why, statement, children));
    if (is_value && statement->trail && statement->passed_over)
        return NULL;

    struct why_fold *fold = NULL;
    if (is_value && !statement->trail && !statement->cause)
        TRY(find_fold(why, statement, &fold));
    if (fold) {
        TRY(list_fold(why, fold, children));
        node->shown.kind = WHY_FOLD;
        node_add_note(why, node, fold->summary);
        return NULL;
    }

    TRY(add_operands(why, node, false, children));
    return add_operands(why, node, true, children);
}

struct error *node_open(struct explanation *why, struct tree_node *node)
{
    if (node->is_open)
        return NULL;

    tree_node_list children = {0};
    struct error *error = list_children(why, node, &children);
    if (error) {
        VEC_FREE(children);
        return error;
    }

    if (node->subject == SHOWS_VALUE)
        node_add_note(why, node, node->statement->cause);
    node_set_children(why, node, &children);
    return NULL;
}
