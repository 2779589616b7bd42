// Walks linked lists and trees, and runs the statements of custom lists.
#include "eval/natvis/lists.h"

#include "eval/evaluate.h"
#include "eval/natvis/display.h"
#include "eval/natvis/schema.h"
#include "eval/natvis/validation.h"
#include "eval/operators.h"

// A damaged structure may lead round in a circle, and a faulty loop may never end.
enum { MOST_STEPS = 50000, DEEPEST_TREE_ITEMS = 256 };

struct list_walk {
    const struct xml_element *list;
    part_list *parts;
    uint64_t count, wanted;
    unsigned steps;
};

static bool is_complete(const struct list_walk *walk)
{
    return walk->count >= walk->wanted || walk->count > MOST_LISTED;
}

static struct error *take_step(struct list_walk *walk)
{
    if (++walk->steps <= MOST_STEPS)
        return NULL;
    return xml_error(walk->list, "<%s> has not ended after %d steps.", walk->list->name, MOST_STEPS);
}

// `source` is the <ValueNode> or <Item> that gives the element. With none, or an empty one, it is the object itself.
static struct error *add_element(const struct natvis_context *context, struct list_walk *walk,
                                 const struct xml_element *source)
{
    struct node_builder builder = natvis_builder(context);
    struct part part = {arena_format(context->arena, "[%lu]", walk->count), context->object, .is_element = true};
    if (source && *source->text)
        TRY(natvis_compile_shown(context, source, source->text, &part.value));

    const char *name = source ? xml_attribute(source, "Name") : NULL;
    if (name) {
        AUTO_TEXT struct text text = {0};
        TRY(natvis_display(context, source, name, (struct format){.depth = 1, .brief = true}, &text));
        part.name = arena_format(context->arena, "%s", text_string(&text));
        part.is_key = true;
    }

    if (walk->count++ == MOST_LISTED)
        part = (struct part){"...", make_absent(&builder, part.value->type, "it", "more elements"), .is_element = true};
    VEC_PUSH(*walk->parts, part);
    return NULL;
}

// Evaluates a scalar now, so that a walk does not build ever deeper nodes. Anything else is left as it is.
static struct error *settle(const struct natvis_context *context, node_t *node)
{
    struct node_builder builder = natvis_builder(context);
    uint64_t scalar;
    if (!type_is_scalar((*node)->type))
        return NULL;

    TRY(evaluate_scalar(*node, context->subject, &scalar));
    *node = make_constant(&builder, (*node)->type, scalar);
    return NULL;
}

// Moves the context to the node that the list's child of that name points to. A null pointer gives an address of zero.
static struct error *follow(struct natvis_context *context, const struct xml_element *list, const char *name,
                            uint64_t *address)
{
    struct node_builder builder = natvis_builder(context);
    const struct xml_element *link = xml_child(list, name);
    node_t pointer = NULL;
    TRY(natvis_compile_shown(context, link, link->text, &pointer));
    TRY(presented_value(&builder, pointer, &pointer));
    TRY(settle(context, &pointer));

    TRY(natvis_number(context, pointer, address));
    return build_unary(&builder, '*', pointer, &context->object);
}

static struct error *walk_links(struct natvis_context context, struct list_walk *walk)
{
    uint64_t head, address;
    TRY(follow(&context, walk->list, "HeadPointer", &head));

    for (address = head; address && !is_complete(walk);) {
        const struct xml_element *source;
        TRY(take_step(walk));
        TRY(natvis_choose(&context, walk->list, "ValueNode", &source));
        if (source || !xml_child(walk->list, "ValueNode"))
            TRY(add_element(&context, walk, source));

        TRY(follow(&context, walk->list, "NextPointer", &address));
        if (address == head)
            break;
    }
    return NULL;
}

// Lists the subtree behind a link in order. A node for which no <ValueNode> holds counts as a leaf's null.
static struct error *walk_tree(struct natvis_context context, struct list_walk *walk, const char *link, unsigned depth)
{
    if (depth > DEEPEST_TREE_ITEMS)
        return xml_error(walk->list, "The tree is more than %d deep.", DEEPEST_TREE_ITEMS);

    for (;; link = "RightPointer") {
        uint64_t address;
        TRY(take_step(walk));
        TRY(follow(&context, walk->list, link, &address));
        if (!address || is_complete(walk))
            return NULL;

        const struct xml_element *source;
        TRY(natvis_choose(&context, walk->list, "ValueNode", &source));
        if (!source && xml_child(walk->list, "ValueNode"))
            return NULL;

        TRY(walk_tree(context, walk, "LeftPointer", depth + 1));
        if (!is_complete(walk))
            TRY(add_element(&context, walk, source));
    }
}

// Custom lists

static struct natvis_binding *find_variable(const struct natvis_context *context, const char *name, size_t length)
{
    for (struct natvis_binding *binding = context->bindings; binding; binding = binding->next)
        if (strlen(binding->name) == length && starts_with(name, binding->name))
            return binding;
    return NULL;
}

// Gives the expression for the variable's new value, from what stands before and after its name. Null if that is not an
// assignment, an increment or a decrement.
static const char *new_value_text(const char *before, const char *name, const char *after, struct arena *arena)
{
    const char *step = *after ? after : before;
    if (starts_with(step, "++") || starts_with(step, "--"))
        return arena_format(arena, "%s %c 1", name, *step);

    size_t sign_length = strspn(after, "+-*/%&|^<>");
    if (after[sign_length] != '=')
        return NULL;
    if (!sign_length)
        return after + 1;
    return arena_format(arena, "%s %.*s (%s)", name, (int)sign_length, after, after + sign_length + 1);
}

static struct error *assign(const struct natvis_context *context, const struct xml_element *place, const char *text)
{
    const char *name = skip_spaces(text + strspn(text, "+-"));
    size_t length = strcspn(name, " \t\n=+-*/%&|^<>");
    struct natvis_binding *variable = find_variable(context, name, length);
    const char *after = skip_spaces(name + length);
    const char *source = variable ? new_value_text(text, variable->name, after, context->arena) : NULL;
    if (!source)
        return xml_error(place, "<Exec> can only assign to a <Variable>.");

    struct node_builder builder = natvis_builder(context);
    node_t value = NULL;
    TRY(natvis_compile(context, place, source, &value));
    if (type_is_scalar(variable->value->type))
        TRY(build_cast(&builder, variable->value->type, value, &value));
    TRY(settle(context, &value));
    variable->value = value;
    return NULL;
}

static struct error *execute(const struct natvis_context *context, const struct xml_element *statement)
{
    for (const char *text = statement->text; *text;) {
        size_t length = length_outside_brackets(text, ",");
        TRY(assign(context, statement, arena_string(context->arena, text, length)));
        text = skip_spaces(text + length + (text[length] != 0));
    }
    return NULL;
}

static struct error *run_block(const struct natvis_context *context, struct list_walk *walk,
                               const struct xml_element *block, bool *breaks);

static struct error *run_loop(const struct natvis_context *context, struct list_walk *walk,
                              const struct xml_element *loop)
{
    bool holds = true, breaks = false;
    while (holds && !breaks && !is_complete(walk)) {
        TRY(take_step(walk));
        TRY(run_block(context, walk, loop, &breaks));
        if (!breaks)
            TRY(natvis_holds(context, loop, &holds));
    }
    return NULL;
}

static struct error *run_statement(const struct natvis_context *context, struct list_walk *walk,
                                   const struct xml_element *statement, bool *breaks)
{
    if (xml_is(statement, "Item"))
        return add_element(context, walk, statement);
    if (xml_is(statement, "Exec"))
        return execute(context, statement);
    if (xml_is(statement, "Loop"))
        return run_loop(context, walk, statement);
    if (!xml_is(statement, "Break"))
        return run_block(context, walk, statement, breaks);

    *breaks = true;
    return NULL;
}

static struct error *run_block(const struct natvis_context *context, struct list_walk *walk,
                               const struct xml_element *block, bool *breaks)
{
    bool has_taken_branch = false;
    XML_EACH(statement, block, NATVIS_STATEMENTS) {
        if (*breaks || is_complete(walk))
            break;
        if (has_taken_branch && xml_is(statement, "Elseif|Else"))
            continue;

        TRY(take_step(walk));
        TRY(natvis_holds(context, statement, &has_taken_branch));
        if (has_taken_branch)
            TRY(run_statement(context, walk, statement, breaks));
    }
    return NULL;
}

static struct error *declare_variables(struct natvis_context *context, const struct xml_element *list)
{
    XML_EACH(variable, list, "Variable") {
        struct node_builder builder = natvis_builder(context);
        node_t value = NULL;
        TRY(natvis_compile(context, variable, xml_attribute(variable, "InitialValue"), &value));
        if (value->type->kind == TYPE_ARRAY)
            TRY(build_cast(&builder, type_pointer_to(context->arena, value->type->target), value, &value));

        TRY(settle(context, &value));
        *context = natvis_bind(context, xml_attribute(variable, "Name"), value);
    }
    return NULL;
}

struct error *natvis_list_elements(const struct natvis_context *outer, const struct xml_element *list, part_list *parts)
{
    struct natvis_context context = *outer;
    TRY(declare_variables(&context, list));

    struct list_walk walk = {list, parts, .wanted = UINT64_MAX};
    const struct xml_element *size;
    TRY(natvis_choose(&context, list, "Size", &size));
    if (size) {
        node_t node = NULL;
        TRY(natvis_compile_shown(&context, size, size->text, &node));
        TRY(natvis_number(&context, node, &walk.wanted));
    }

    bool breaks = false;
    if (xml_is(list, "CustomListItems"))
        return run_block(&context, &walk, list, &breaks);
    return xml_is(list, "TreeItems") ? walk_tree(context, &walk, "HeadPointer", 0) : walk_links(context, &walk);
}
