// Finds the description that applies to an object, and answers a presenter's questions from it.
#include "eval/natvis/presenter.h"

#include "eval/bases.h"
#include "eval/children.h"
#include "eval/members.h"
#include "eval/natvis/arrays.h"
#include "eval/natvis/display.h"
#include "eval/natvis/files.h"
#include "eval/natvis/lists.h"
#include "eval/natvis/matching.h"
#include "eval/natvis/schema.h"
#include "eval/natvis/validation.h"
#include "eval/operators.h"

// Looks at the class, and then at its bases. `object` is moved to the base whose description it is.
static struct natvis_match match_object(const struct node_builder *builder, node_t *object, bool among_users,
                                        const char *view, unsigned depth)
{
    struct natvis_match match = natvis_match_class((*object)->type, among_users, view);
    if (match.description && depth > 0 && !xml_flag(match.description->element, "Inheritable", true))
        match.description = NULL;
    if (match.description || match.misfit || !among_users || depth == DEEPEST_BASE)
        return match;

    size_t count;
    const struct member *members = type_members((*object)->type, &count);
    for (size_t i = 0; i < count; i++) {
        if (!members[i].is_base || members[i].is_virtual || members[i].type->kind != TYPE_STRUCT)
            continue;
        node_t base = member_node(builder, *object, &members[i]);
        match = match_object(builder, &base, among_users, view, depth + 1);
        if (match.description) {
            *object = base;
            return match;
        }
    }
    return (struct natvis_match){0};
}

static struct natvis_match match_type(const struct type *type, bool among_users)
{
    AUTO_ARENA struct arena arena = {0};
    const struct node_builder builder = {.arena = &arena};
    node_t object = make_absent(&builder, type, "it", "only its type is known");
    return match_object(&builder, &object, among_users, NULL, 0);
}

// The user should hear why their description was not used, so one that does not fit counts too.
static bool user_describes(const struct type *type)
{
    if (!natvis_user_files()->count)
        return false;
    struct natvis_match match = match_type(type, true);
    return match.description || match.misfit;
}

static bool is_built_in(const struct type *type)
{
    return type->kind == TYPE_STRUCT && match_type(type, false).description != NULL;
}

static struct error *enter(const struct node_builder *builder, node_t object, struct natvis_context *context)
{
    // A synthetic item and a view bring their description with them. Their members are shown as usual.
    const struct description *chosen = object->shown_as ? object->shown_as->context : NULL;
    if (chosen) {
        struct expression plain = *object;
        plain.shown_as = NULL;
        *context = natvis_context(builder, chosen, make_node(builder, plain));
        return NULL;
    }

    struct natvis_match match = match_object(builder, &object, user_describes(object->type), NULL, 0);
    if (!match.description)
        return error_new("%s", match.misfit ? match.misfit : "The type has no description.");
    *context = natvis_context(builder, match.description, object);
    return NULL;
}

static node_t described_by(const struct node_builder *builder, node_t object, const struct description *description)
{
    return presented_as(builder, object, (struct presentation){&user_natvis_presenter, description});
}

node_t natvis_in_view(const struct node_builder *builder, node_t node, const char *view)
{
    node_t object = node;
    if (node->type->kind != TYPE_STRUCT)
        return node;

    struct natvis_match match = match_object(builder, &object, true, view, 0);
    return match.description ? described_by(builder, object, match.description) : node;
}

static struct error *summarize(const struct node_builder *builder, node_t object, struct format format,
                               struct text *text)
{
    struct natvis_context context;
    const struct xml_element *string;
    TRY(enter(builder, object, &context));
    TRY(natvis_choose(&context, context.description->element, "DisplayString", &string));
    return string ? natvis_display(&context, string, string->text, format, text) : NULL;
}

static struct error *add_item(const struct natvis_context *context, const struct xml_element *item, part_list *parts)
{
    struct node_builder builder = natvis_builder(context);
    struct part part = {xml_attribute(item, "Name")};

    if (xml_is(item, "Synthetic")) {
        struct description *description = arena_copy(context->arena, context->description, sizeof *description);
        description->element = item;
        part.value = described_by(&builder, context->object, description);
    } else {
        TRY(natvis_compile_shown(context, item, item->text, &part.value));
    }

    // An item that is only a member's name can be named again, as for an editor's watch.
    struct suggestion unused = {""};
    if (*item->text && find_member(&builder, context->object, item->text, &unused))
        part.path = arena_format(context->arena, ".%s", item->text);
    VEC_PUSH(*parts, part);
    return NULL;
}

// Its elements, if it has any, come from arrays.c.
static struct error *add_expanded(const struct natvis_context *context, const struct xml_element *item,
                                  part_list *parts)
{
    struct node_builder builder = natvis_builder(context);
    node_t object = NULL;
    TRY(natvis_compile_shown(context, item, item->text, &object));
    if (object->type->kind == TYPE_POINTER && type_is_object(object->type->target))
        TRY(build_unary(&builder, '*', object, &object));
    if (object->type->kind != TYPE_STRUCT)
        return NULL;

    size_t first = parts->count;
    struct error *error = natvis_descend() ? list_parts(&builder, object, parts) : NULL;
    natvis_ascend();

    for (size_t i = first; i < parts->count; i++)
        parts->items[i].path = NULL;
    return error;
}

static struct error *list_items(const struct node_builder *builder, node_t object, part_list *parts)
{
    struct natvis_context context;
    TRY(enter(builder, object, &context));

    XML_EACH(item, xml_child(context.description->element, "Expand"), "Item|Synthetic|ExpandedItem|" NATVIS_LISTS) {
        bool holds = false;
        if (natvis_is_usable(&context, item))
            TRY(natvis_holds(&context, item, &holds));
        if (!holds)
            continue;

        if (xml_is(item, NATVIS_LISTS))
            TRY(natvis_list_elements(&context, item, parts));
        else if (xml_is(item, "ExpandedItem"))
            TRY(add_expanded(&context, item, parts));
        else
            TRY(add_item(&context, item, parts));
    }
    return NULL;
}

static struct error *find_extents(const struct node_builder *builder, node_t object, struct extents *extents)
{
    struct natvis_context context;
    TRY(enter(builder, object, &context));
    return natvis_extents(&context, extents);
}

// For computing, a description that does not fit is as none, so that the program's own functions can still be called.
static bool try_enter(const struct node_builder *builder, node_t object, struct natvis_context *context)
{
    *context = (struct natvis_context){0};
    error_free(enter(builder, object, context));
    return context->description != NULL;
}

static struct error *find_element(const struct node_builder *builder, node_t object, const node_t *indices,
                                  size_t count, node_t *result)
{
    struct natvis_context context;
    return try_enter(builder, object, &context) ? natvis_element(&context, indices, count, result) : NULL;
}

static struct error *call(const struct node_builder *builder, const struct presented_call *call, node_t *result)
{
    struct natvis_context context;
    if (!call->is_member || !try_enter(builder, call->arguments[0], &context))
        return NULL;
    return natvis_call(&context, call->name, call->arguments + 1, call->count - 1, result);
}

// A library's free functions, such as real(z) and get<0>(pair), do as its members do. A user's need not.
static struct error *call_in_either_form(const struct node_builder *builder, const struct presented_call *request,
                                         node_t *result)
{
    if (!is_built_in(request->arguments[0]->type))
        return NULL;

    struct presented_call as_member = *request;
    as_member.name = arena_format(builder->arena, "%s%s", request->name, request->template_arguments);
    as_member.is_member = true;
    return call(builder, &as_member, result);
}

// An object stands for its <SmartPointer>, or for the result of an intrinsic function named "operator auto".
static struct error *find_value(const struct node_builder *builder, node_t object, node_t *result)
{
    struct natvis_context context;
    if (!try_enter(builder, object, &context))
        return NULL;

    XML_EACH(pointer, context.description->element, "SmartPointer")
        if (*pointer->text && natvis_is_usable(&context, pointer))
            return natvis_compile_shown(&context, pointer, pointer->text, result);
    return natvis_call(&context, "operator auto", NULL, 0, result);
}

const struct presenter user_natvis_presenter = {
    .matches = user_describes,
    .summarize = summarize,
    .parts = list_items,
    .extents = find_extents,
    .element = find_element,
    .call = call,
    .value = find_value,
    .yields_to_program = true,
};

const struct presenter builtin_natvis_presenter = {
    .matches = is_built_in,
    .summarize = summarize,
    .parts = list_items,
    .extents = find_extents,
    .element = find_element,
    .call = call_in_either_form,
    .value = find_value,
};
