// Makes nodes of a call's parts, asks their presenters, and writes the result as text for gdb.
#include "debugger/host/accessors.h"

#include "debugger/host/nodes.h"
#include "debugger/host/requests.h"
#include "debugger/host/tokens.h"
#include "debugger/state.h"
#include "eval/access.h"
#include "eval/lookup.h"
#include "eval/operators.h"
#include "eval/overloads.h"
#include "eval/presentation.h"
#include "eval/presented_parts.h"

// With a number, this stands in the text for a value that gdb cannot name.
#define STAND_IN "$_warpstep_own_"

// The functions that libraries have for their types, and that are not members. Those that make a tuple may take only
// numbers, so a presenter is asked about one only where it is an accessor's argument.
#define TUPLE_MAKERS "make_coord|make_shape|make_stride"
#define FREE_ACCESSORS \
    "size|cosize|product|rank|depth|shape|stride|layout|elem_less|get|real|imag|raw_pointer_cast|" TUPLE_MAKERS

// Whether the word, less its scopes and template arguments, is in the list.
static bool is_named(const char *list, const char *word)
{
    const char *end = word + MIN(word_length(word), strcspn(word, "<"));
    const char *last_colon = memrchr(word, ':', (size_t)(end - word));
    const char *name = last_colon ? last_colon + 1 : word;
    return word_index(list, name, (size_t)(end - name)) >= 0;
}

bool is_free_accessor(const char *word)
{
    return is_named(FREE_ACCESSORS, word);
}

static bool is_active(const struct rewriter *rewriter)
{
    return rewriter->frame && (rewriter->options.stages || rewriter->options.wants_only_type);
}

// Values that only warpstep has

static node_t find_own_value(const struct rewriter *rewriter, const char *text)
{
    // Any brackets around it are the user's.
    size_t opening = strspn(text, "(");
    size_t length = strlen(text);
    for (size_t i = 0; i <= opening && 2 * i < length && (!i || text[length - i] == ')'); i++) {
        VEC_EACH(own, rewriter->own_values)
            if (strlen(own->text) == length - 2 * i && starts_with(text + i, own->text))
                return own->node;
    }
    return NULL;
}

// Null unless the node computes as a number or a pointer, and gdb does not know that.
static node_t value_behind(struct rewriter *rewriter, node_t node)
{
    if (type_is_small_float(node->type))
        return node;

    struct node_builder builder = host_node_builder(rewriter->debugger, rewriter->frame);
    node_t value = node;
    error_free(presented_value(&builder, node, &value));
    return value != node && type_is_scalar(value->type) ? value : NULL;
}

// What follows && or ? may never be evaluated, so a value that cannot be had becomes text that fails only if it is.
static struct error *write_scalar(struct rewriter *rewriter, node_t node, const char **text)
{
    rewriter->has_changes = true;
    struct error *error = host_text_of_scalar(rewriter->debugger, rewriter->frame, node, text);
    if (!error || !(rewriter->is_conditional || rewriter->options.wants_only_type))
        return error;

    const struct type *type = type_is_small_float(node->type) ? type_builtin("float") : node->type;
    *text = host_text_at(rewriter->debugger, rewriter->frame, type, 0);
    if (!*text)
        return error;
    error_free(error);
    return NULL;
}

struct error *accessor_text_of(struct rewriter *rewriter, node_t node, const char **text)
{
    rewriter->has_changes = true;
    *text = node->shown_as ? NULL : host_text_of_object(rewriter->debugger, rewriter->frame, node);
    if (*text)
        return NULL;
    if (type_is_scalar(node->type) && !type_is_small_float(node->type))
        return write_scalar(rewriter, node, text);

    // A constant such as Int<4> is shown by its presenter if it is the whole expression, and is otherwise its number.
    node_t value = node->kind == NODE_MEMORY ? NULL : value_behind(rewriter, node);
    const char *number = NULL;
    if (value)
        TRY(write_scalar(rewriter, value, &number));

    // The spaces keep the text apart from any that the user writes, and from another of the same number.
    size_t index = rewriter->own_values.count;
    if (number)
        *text = arena_format(&rewriter->arena, "( %*s%s)", (int)index, "", number);
    else
        *text = arena_format(&rewriter->arena, STAND_IN "%zu", index);
    VEC_PUSH(rewriter->own_values, {*text, node});
    return NULL;
}

struct error *accessor_take_member(struct rewriter *rewriter, const char **object, const char *name, bool *is_taken)
{
    node_t node = find_own_value(rewriter, *object);
    *is_taken = node != NULL;
    if (!node)
        return NULL;

    struct node_builder builder = host_node_builder(rewriter->debugger, rewriter->frame);
    TRY(build_member(&builder, node, name, &node));
    return accessor_text_of(rewriter, node, object);
}

struct error *accessor_finish(struct rewriter *rewriter, const char *rewritten)
{
    node_t whole = find_own_value(rewriter, rewritten);
    if (whole && rewriter->options.own_value) {
        *rewriter->options.own_value = whole;
        return NULL;
    }

    if (rewriter->own_values.count && strstr(rewritten, STAND_IN))
        return error_new("gdb does not know a value in this expression. It can be printed, and its members and "
                         "accessors can be used.");
    return NULL;
}

// Operands as nodes

static const struct type *type_of_operand(struct rewriter *rewriter, const char *operand)
{
    node_t own = find_own_value(rewriter, operand);
    if (own)
        return own->type;
    return host_type_of(rewriter->debugger, rewriter->frame, operand);
}

// An operand that has effects is pinned, so that they happen only once. `type` may be null. `node` is null if the value
// cannot be had now. The operand is then left to gdb, which says best what is wrong with it, if anything is.
static struct error *make_operand_node(struct rewriter *rewriter, const char **operand, const struct type *type,
                                       node_t *node)
{
    *node = find_own_value(rewriter, *operand);
    if (*node || rewriter->follows_assignment)
        return NULL;

    TRY(operand_pin(rewriter, operand));
    if (expression_assigns(*operand))
        return NULL;
    if (!type)
        type = type_of_operand(rewriter, *operand);

    // What gdb does not know may be a name that the presenters do.
    struct node_builder builder = host_node_builder(rewriter->debugger, rewriter->frame);
    struct error *error = type ? host_node_of(rewriter->debugger, rewriter->frame, *operand, type, node)
                               : expression_compile(*operand, builder.environment, builder.arena, node);
    if (error)
        *node = NULL;
    error_free(error);
    return NULL;
}

// Calls

struct call_parts {
    const char *texts[MOST_ARGUMENTS]; // Any object comes first.
    const struct type *types[MOST_ARGUMENTS];
    size_t count;
};

// Gives false if there are too many.
static bool split_call(struct rewriter *rewriter, const struct written_call *call, struct call_parts *parts)
{
    if (call->object)
        parts->texts[parts->count++] = call->object;

    for (const char *at = skip_spaces(call->arguments); *at; at = skip_spaces(at + (*at == ','))) {
        if (parts->count == MOST_ARGUMENTS)
            return false;

        size_t length = length_outside_brackets(at, ",");
        size_t trimmed = length;
        while (trimmed && at[trimmed - 1] == ' ')
            trimmed--;
        parts->texts[parts->count++] = arena_string(&rewriter->arena, at, trimmed);
        at += length;
    }
    return true;
}

static void join_call(struct rewriter *rewriter, const struct call_parts *parts, struct written_call *call)
{
    size_t first = call->object ? 1 : 0;
    if (call->object)
        call->object = parts->texts[0];

    call->arguments = "";
    for (size_t i = first; i < parts->count; i++)
        call->arguments =
            arena_format(&rewriter->arena, "%s%s%s", call->arguments, i > first ? " , " : "", parts->texts[i]);
}

// Only a member function's object is asked, but any argument of another function may be.
static bool involves_presenter(struct rewriter *rewriter, const struct written_call *call, struct call_parts *parts)
{
    for (size_t i = 0; i < (call->object ? 1 : parts->count); i++) {
        const struct type *type = type_of_operand(rewriter, parts->texts[i]);
        parts->types[i] = type;

        bool is_through_pointer = type && type->kind == TYPE_POINTER && call->object;
        if (is_through_pointer && !starts_with(call->name, "operator"))
            type = type->target;
        if (type && presenter_of_type(type))
            return true;
    }
    return false;
}

static struct error *build_result(struct rewriter *rewriter, const struct written_call *call, struct call_parts *parts,
                                  node_t *result);

// As make_operand_node, but this also takes a call such as make_coord(i, j).
static struct error *make_argument_node(struct rewriter *rewriter, const char **text, const struct type *type,
                                        node_t *node)
{
    const char *bracket = *text + word_length(*text);
    size_t length = *bracket == '(' ? length_outside_brackets(bracket + 1, ")") : 0;
    if (!length || !is_named(TUPLE_MAKERS, *text) || !string_equal(bracket + 1 + length, ")"))
        return make_operand_node(rewriter, text, type, node);

    struct written_call call = {.name = arena_string(&rewriter->arena, *text, (size_t)(bracket - *text)),
                                .arguments = arena_string(&rewriter->arena, bracket + 1, length)};
    struct call_parts parts = {0};
    if (!split_call(rewriter, &call, &parts))
        return NULL;

    TRY(build_result(rewriter, &call, &parts, node));
    join_call(rewriter, &parts, &call);
    *text = arena_format(&rewriter->arena, "%s(%s)", call.name, call.arguments);
    return NULL;
}

static struct error *build_result(struct rewriter *rewriter, const struct written_call *call, struct call_parts *parts,
                                  node_t *result)
{
    node_t nodes[MOST_ARGUMENTS] = {0};
    for (size_t i = 0; i < parts->count; i++) {
        TRY(make_argument_node(rewriter, &parts->texts[i], parts->types[i], &nodes[i]));
        if (!nodes[i])
            return NULL;
    }

    struct node_builder builder = host_node_builder(rewriter->debugger, rewriter->frame);
    if (call->object)
        return build_presented_call(&builder, call->name, nodes[0], nodes + 1, parts->count - 1, result);
    return build_presented_call(&builder, call->name, NULL, nodes, parts->count, result);
}

struct error *accessor_call(struct rewriter *rewriter, struct written_call *call, const char **result)
{
    *result = NULL;
    struct call_parts parts = {0};
    if (!is_active(rewriter) || !split_call(rewriter, call, &parts) || !involves_presenter(rewriter, call, &parts))
        return NULL;

    node_t node = NULL;
    struct error *error = build_result(rewriter, call, &parts, &node);
    join_call(rewriter, &parts, call);
    if (error || !node)
        return error;

    TRY(accessor_text_of(rewriter, node, result));
    error = operand_stage(rewriter, result);
    if (!rewriter->is_conditional || !error_is(error, ERROR_UNREADABLE_MEMORY))
        return error;

    // As in `i < n && v[i]`, it may never be read.
    error_free(error);
    *result = host_text_at(rewriter->debugger, rewriter->frame, node->type, 0);
    return NULL;
}

const char *without_accessor_names(const char *text, struct arena *arena)
{
    AUTO_TEXT struct text rest = {0};
    bool is_member = false;
    for (const char *at = text; *at;) {
        size_t length = word_length(at) ? word_length(at) : other_token_length(at);
        bool is_called = word_length(at) && *skip_spaces(at + length) == '(';
        if (is_called && is_member)
            text_append(&rest, at, MIN(length, strcspn(at, "<")));
        else if (!is_called || !is_named(FREE_ACCESSORS, at))
            text_append(&rest, at, length);

        is_member = (*at == '.' && length == 1) || starts_with(at, "->");
        at += length;
    }
    return string_equal(text_string(&rest), text) ? NULL : arena_format(arena, "%s", text_string(&rest));
}

// Numbers

// `node` is null unless the operand may stand for a value.
static struct error *find_number(struct rewriter *rewriter, const char **operand, node_t *node)
{
    *node = NULL;
    bool is_literal = !is_name_start(**operand) && !strchr("(*:", **operand);
    const struct type *type = is_active(rewriter) && !is_literal ? type_of_operand(rewriter, *operand) : NULL;
    const struct presenter *presenter = type ? presenter_of_type(type) : NULL;
    if (!type || !(type_is_small_float(type) || (presenter && presenter->value)))
        return NULL;
    return make_operand_node(rewriter, operand, type, node);
}

struct error *accessor_take_value(struct rewriter *rewriter, const char **operand)
{
    node_t node;
    TRY(find_number(rewriter, operand, &node));
    node_t value = node ? value_behind(rewriter, node) : NULL;
    return value ? write_scalar(rewriter, value, operand) : NULL;
}

struct error *accessor_take_truth(struct rewriter *rewriter, const char **operand)
{
    struct written_call call = {*operand, "operator bool", ""};
    const char *truth;
    TRY(accessor_call(rewriter, &call, &truth));
    *operand = truth ? truth : call.object;
    return NULL;
}

bool accessor_stands_for_value(struct rewriter *rewriter, const char *operand)
{
    const struct type *type = rewriter->options.stages ? type_of_operand(rewriter, operand) : NULL;
    if (!type)
        return false;

    // Only the type matters, so the object need not be real.
    const struct node_builder builder = {.arena = &rewriter->arena};
    node_t anywhere = make_constant(&builder, type_builtin("unsigned long"), 0);
    return value_behind(rewriter, object_at(&builder, type, anywhere)) != NULL;
}

struct error *accessor_assign(struct rewriter *rewriter, const char **target, const char *sign, const char *source)
{
    node_t object, value;
    TRY(make_operand_node(rewriter, target, NULL, &object));
    if (*sign) {
        const char *old = *target;
        TRY(accessor_take_value(rewriter, &old));
        TRY(accessor_take_value(rewriter, &source));
        source = arena_format(&rewriter->arena, "(%s %s (%s))", old, sign, source);
    }
    TRY(make_operand_node(rewriter, &source, NULL, &value));
    if (!object)
        return error_new("The value of %s cannot be had, so it cannot be changed.", *target);

    // gdb says why the source has no value, if it has none.
    uint64_t unwanted;
    if (!value)
        TRY(host_number(rewriter->debugger, rewriter->frame, source, &unwanted));
    if (!value)
        return error_new("%s cannot be converted to the number that is assigned to.", source);

    rewriter->has_changes = true;
    return expression_assign(object, value, host_subject_of(rewriter->debugger, rewriter->frame));
}
