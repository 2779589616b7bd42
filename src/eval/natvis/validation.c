// Compiles each expression of a description, in the context that it will have.
#include "eval/natvis/validation.h"

#include "eval/natvis/display.h"
#include "eval/natvis/schema.h"
#include "eval/operators.h"

static const char shown_expressions[] = "Item|ExpandedItem|ValueNode";
static const char plain_expressions[] = "Size|Rank|LowerBound|ValuePointer|HeadPointer|NextPointer|LeftPointer|"
                                        "RightPointer|SmartPointer";
static const char containers[] = "Type|Synthetic|Expand|ArrayItems|IndexListItems|Loop|If|Elseif|Else|" NATVIS_LISTS;

// What follows the head of a list or a tree speaks of one of its nodes.
static struct error *enter_node(const struct xml_element *head, struct natvis_context *context)
{
    struct node_builder builder = natvis_builder(context);
    node_t pointer = NULL;
    TRY(natvis_compile_shown(context, head, head->text, &pointer));
    return error_context(build_unary(&builder, '*', pointer, &context->object), "%s:%u", head->file, head->line);
}

static struct error *declare_variable(const struct xml_element *variable, struct natvis_context *context)
{
    node_t value = NULL;
    TRY(natvis_compile(context, variable, xml_attribute(variable, "InitialValue"), &value));

    // A constant would make a condition that uses the variable look fixed.
    struct node_builder builder = natvis_builder(context);
    const char *name = xml_attribute(variable, "Name");
    *context = natvis_bind(context, name, make_absent(&builder, value->type, name, "it has no value yet"));
    return NULL;
}

static struct error *validate_children(const struct natvis_context *outer, const struct xml_element *parent)
{
    struct node_builder builder = natvis_builder(outer);
    struct natvis_context context = *outer;
    if (xml_is(parent, "ArrayItems|IndexListItems"))
        context = natvis_bind(outer, "$i", make_absent(&builder, type_builtin("long"), "$i", "it has no value yet"));

    struct natvis_context in_node = context;
    if (xml_is(parent, "LinkedListItems|TreeItems"))
        TRY(enter_node(xml_child(parent, "HeadPointer"), &in_node));

    for (const struct xml_element *child = parent->first_child; child; child = child->next) {
        bool is_of_node = xml_is(child, "NextPointer|LeftPointer|RightPointer|ValueNode");
        if (xml_is(child, "Variable"))
            TRY(declare_variable(child, &context));
        else if (!xml_flag(child, "Optional", false) && !xml_is(child, "Intrinsic"))
            TRY(natvis_validate(is_of_node ? &in_node : &context, child));
    }
    return NULL;
}

struct error *natvis_validate(const struct natvis_context *given, const struct xml_element *element)
{
    // With no subject, nothing is read.
    struct natvis_context context = *given;
    context.subject = (struct subject){0};

    // What can never be used for this class, as under "$T2 == 1", need not compile.
    node_t node = NULL;
    bool holds;
    TRY(natvis_condition(&context, element, &node));
    if (natvis_is_fixed(node, &holds) && !holds)
        return NULL;

    if (xml_is(element, "DisplayString"))
        return natvis_display(&context, element, element->text, (struct format){0}, NULL);
    if (xml_is(element, containers))
        return validate_children(&context, element);

    bool is_expression = xml_is(element, shown_expressions) || xml_is(element, plain_expressions);
    return is_expression && *element->text ? natvis_compile_shown(&context, element, element->text, &node) : NULL;
}

bool natvis_is_usable(const struct natvis_context *context, const struct xml_element *element)
{
    return !xml_flag(element, "Optional", false) || succeeded(natvis_validate(context, element));
}

struct error *natvis_choose(const struct natvis_context *context, const struct xml_element *parent, const char *names,
                            const struct xml_element **chosen)
{
    *chosen = NULL;
    XML_EACH(child, parent, names) {
        bool holds = false;
        if (natvis_is_usable(context, child))
            TRY(natvis_holds(context, child, &holds));
        if (holds) {
            *chosen = child;
            break;
        }
    }
    return NULL;
}
