// `scopes` and `variables`, and the description of each kind of item.
#include "dap/variables.h"

#include "base/assert.h"
#include "dap/children.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "debugger/dumps.h"
#include "debugger/exact_number.h"
#include "debugger/motion/travel.h"
#include "debugger/triton.h"

enum {
    ELEMENTS_PER_FOLDER = 1000,      // Also the most that are listed for a client that does not ask for a page.
    MOST_ELEMENTS_IN_PAGE = 1 << 16, // For a client that does.
    LONGEST_SUMMARY = 240,           // The text of a value that can be opened is cut to this many bytes.
};

// Scopes

struct scope_definition {
    const char *name;
    enum item_kind kind;
    enum variable_group group;
    const char *hint; // The protocol's word for such a scope, or null.
    bool is_shown_empty;
    bool is_expensive; // An editor does not open it unasked.
};

static const struct scope_definition scope_definitions[] = {
    {"Locals", ITEM_SCOPE, VARIABLES_LOCAL, .hint = "locals", .is_shown_empty = true},
    {"Arguments", ITEM_SCOPE, VARIABLES_ARGUMENTS, .hint = "arguments"},
    {"Loads and stores", ITEM_ACCESS_SCOPE},
    {"Shared memory", ITEM_SCOPE, VARIABLES_SHARED},
    {"Barriers", ITEM_BARRIER_SCOPE},
    {"In flight", ITEM_ASYNC_SCOPE},
    {"Globals", ITEM_SCOPE, VARIABLES_GLOBAL, .is_expensive = true},
    {"Coordinates", ITEM_SCOPE, VARIABLES_COORDINATES},
    {"Warp lanes", ITEM_WARP_SCOPE},
    {"Registers", ITEM_SCOPE, VARIABLES_REGISTERS, .hint = "registers", .is_shown_empty = true, .is_expensive = true},
};

static bool scope_applies(struct server *server, const struct tree_item *scope)
{
    // A Triton variable belongs to the whole program instance, and not to a lane.
    if (scope->kind == ITEM_WARP_SCOPE && frame_is_tritons(&scope->frame))
        return false;
    if (scope->kind != ITEM_SCOPE)
        return scope->frame.side == FRAME_DEVICE && !debugger_dump(server->debugger);

    // A finished thread's locals are a remark that says so.
    if (scope->frame.side == FRAME_ABSENT && scope->group == VARIABLES_LOCAL)
        return find_focus(server, &(struct focus){0});
    return frame_has_variables(&scope->frame, scope->group);
}

static bool scope_is_shown(struct server *server, const struct scope_definition *definition,
                           const struct tree_item *scope)
{
    if (!scope_applies(server, scope))
        return false;
    if (definition->is_shown_empty || frame_variables_are_remote(&scope->frame))
        return true;

    item_list children = {0};
    list_named_children(server, scope, &children);
    bool has_children = children.count > 0;
    VEC_FREE(children);
    return has_children;
}

struct error *on_scopes(struct server *server, json_t *arguments, json_t *body)
{
    struct frame frame;
    TRY(requested_frame(server, arguments, &frame));

    json_t *scopes = json_array();
    for (size_t i = 0; i < COUNT_OF(scope_definitions); i++) {
        const struct scope_definition *definition = &scope_definitions[i];
        struct tree_item scope = {.kind = definition->kind, .frame = frame, .group = definition->group};
        if (!scope_is_shown(server, definition, &scope))
            continue;

        json_int_t number = item_number(&server->items, &scope);
        json_array_append_new(scopes, json_pack("{s:s, s:s*, s:I, s:b}", "name", definition->name, "presentationHint",
                                                definition->hint, "variablesReference", number, "expensive",
                                                definition->is_expensive));
    }

    json_add(body, "{s:o}", "scopes", scopes);
    return NULL;
}

// Describing an item

// A value that is being copied is given whole.
static void cut_to_summary(struct text *text, const json_t *arguments)
{
    if (text->length <= LONGEST_SUMMARY || json_word_is(arguments, "context", "clipboard"))
        return;

    text->length = LONGEST_SUMMARY;
    text_add(text, "...");
}

static void add_reference(struct server *server, const struct tree_item *item, bool has_children, json_t *description)
{
    json_add(description, "{s:I}", "variablesReference", has_children ? item_number(&server->items, item) : 0);
}

// The protocol's counts have 31 bits.
static void add_count(const char *key, uint64_t count, json_t *description)
{
    json_add(description, "{s:I}", key, (json_int_t)MIN(count, INT32_MAX));
}

static void add_type(const struct value *value, json_t *description)
{
    AUTO_TEXT struct text name = {0};
    value_type_name(value, &name);
    json_add(description, "{s:o}", "type", json_text(text_string(&name)));
}

// For a node that warpstep has made up, which the user cannot assign to.
static void mark_as_virtual(json_t *description)
{
    json_add(description, "{s:{s:s, s:[s]}}", "presentationHint", "kind", "virtual", "attributes", "readOnly");
}

// An editor's choice of hexadecimal is for all values at once, so it leaves floating-point numbers as they are.
static struct format requested_format(const struct value *value, const json_t *arguments)
{
    const struct type *type = value_type(value);
    bool is_float = type && type->kind == TYPE_FLOAT;
    bool wants_hex = json_flag(json_object_get(arguments, "format"), "hex");
    return (struct format){.letter = wants_hex && !is_float ? 'x' : '\0'};
}

// JSON's own numbers have no NaN, and many clients would round a 64-bit integer, so the number is a string.
static void add_exact_number(struct server *server, const struct value *value, json_t *description)
{
    struct exact_number number;
    if (!value_exact_number(value, &server->items.arena, &number))
        return;

    if (number.type->kind == TYPE_FLOAT)
        json_add(description, "{s:o}", "float", json_sprintf("%.17g", number.real));
    else if (number.type->kind == TYPE_BOOL)
        json_add(description, "{s:b}", "bool", number.bits != 0);
    else if (number.type->is_signed)
        json_add(description, "{s:o}", "integer", json_sprintf("%ld", (int64_t)number.bits));
    else
        json_add(description, "{s:o}", "integer", json_sprintf("%lu", number.bits));
}

struct error *describe_value(struct server *server, const struct tree_item *item, const json_t *arguments,
                             const char *key, json_t *description)
{
    ASSERT(item->kind == ITEM_VALUE);
    const struct value *value = &item->value;

    AUTO_TEXT struct text text = {0};
    bool is_rest_of_container = item->first > 0;
    if (is_rest_of_container)
        text_add(&text, "...");
    else
        TRY(value_format(value, requested_format(value, arguments), &text));

    struct value_shape shape = value_shape(value, &server->items.arena);
    if (shape.has_children && !value->is_abridged)
        cut_to_summary(&text, arguments);
    json_add(description, "{s:o}", key, json_text(text_string(&text)));

    add_reference(server, item, shape.has_children, description);
    if (shape.element_count)
        add_count("indexedVariables", shape.element_count, description);
    if (shape.element_count && shape.members_are_counted)
        add_count("namedVariables", shape.member_count, description);

    add_type(value, description);
    if (debugger_past_launch(server->debugger))
        json_add(description, "{s:{s:[s]}}", "presentationHint", "attributes", "readOnly");
    if (json_flag(json_object_get(arguments, "format"), "exact"))
        add_exact_number(server, value, description);

    uint64_t address;
    if (value_address(value, &address))
        json_add(description, "{s:o}", "memoryReference", json_address(address));
    return NULL;
}

static void describe_elements(struct server *server, const struct tree_item *item, json_t *description)
{
    json_add(description, "{s:o}", "value", json_sprintf("%lu element%s", item->count, item->count == 1 ? "" : "s"));
    add_reference(server, item, true, description);
    add_count("indexedVariables", item->count, description);
    add_count("namedVariables", 0, description);
    mark_as_virtual(description);
}

static void describe_lanes(struct server *server, const struct tree_item *item, const json_t *arguments,
                           json_t *description)
{
    item_list lanes = {0};
    list_named_children(server, item, &lanes);

    AUTO_TEXT struct text text = {0};
    text_add(&text, "{");
    VEC_EACH(lane, lanes)
        text_format(&text, "%s%s", lane == lanes.items ? "" : ", ", lane->text);
    text_add(&text, "}");
    cut_to_summary(&text, arguments);

    json_add(description, "{s:o}", "value", json_text(text_string(&text)));
    add_reference(server, item, lanes.count > 0, description);
    add_type(&item->value, description);
    mark_as_virtual(description);
    VEC_FREE(lanes);
}

static void describe_text(const char *text, json_t *description)
{
    json_add(description, "{s:o, s:i}", "value", json_text(text), "variablesReference", 0);
}

// One value that cannot be had does not spoil the list that it is in.
static void describe_value_or_error(struct server *server, const struct tree_item *item, const json_t *arguments,
                                    json_t *description)
{
    struct error *error = describe_value(server, item, arguments, "value", description);
    if (error)
        describe_text(arena_format(&server->items.arena, "<%s>", error->message), description);
    error_free(error);
}

// Gives the expression for "add to watch", or null. None names just the later part of a value.
static const char *expression_of(const struct tree_item *item)
{
    if (item->kind == ITEM_TEXT || item->kind == ITEM_EXPLANATION || item->first > 0)
        return NULL;
    return item->value.path;
}

static json_t *describe_variable(struct server *server, const struct tree_item *item, const json_t *arguments)
{
    json_t *description =
        json_pack("{s:o, s:o*}", "name", json_text(item->name), "evaluateName", json_text(expression_of(item)));

    switch (item->kind) {
    case ITEM_VALUE:
        describe_value_or_error(server, item, arguments, description);
        break;
    case ITEM_ELEMENTS:
        describe_elements(server, item, description);
        break;
    case ITEM_LANES:
        describe_lanes(server, item, arguments, description);
        break;
    case ITEM_TEXT:
        describe_text(item->text, description);
        mark_as_virtual(description);
        break;
    case ITEM_EXPLANATION:
        describe_text(item->node.remark, description);
        add_reference(server, item, item->node.may_open, description);
        mark_as_virtual(description);
        break;
    case ITEM_FRAME:
    case ITEM_SCOPE:
    case ITEM_WARP_SCOPE:
    case ITEM_BARRIER_SCOPE:
    case ITEM_ASYNC_SCOPE:
    case ITEM_ACCESS_SCOPE:
        UNREACHABLE();
    }
    return description;
}

// Listing an item's children

// The children that a request asks for.
struct child_page {
    uint64_t first;
    uint64_t end;    // One past the last.
    bool is_limited; // The client gave a count, so it can page.
};

// Divides elements among folders. Those may hold further folders, so that no list is much longer than a thousand.
static void list_folders(struct server *server, const struct tree_item *elements, item_list *children)
{
    uint64_t folder_size = ELEMENTS_PER_FOLDER;
    while (elements->count / folder_size > ELEMENTS_PER_FOLDER)
        folder_size *= ELEMENTS_PER_FOLDER;

    for (uint64_t done = 0; done < elements->count; done += folder_size) {
        struct tree_item folder = *elements;
        folder.first += done;
        folder.count = MIN(folder_size, elements->count - done);
        folder.name = arena_format(&server->items.arena, "[%lu..%lu]", folder.first, folder.first + folder.count - 1);
        VEC_PUSH(*children, folder);
    }
}

// A client that asks for more elements than it could show gets folders of them.
static void list_page_of_elements(struct server *server, struct tree_item elements, struct child_page page,
                                  item_list *children)
{
    uint64_t skipped = MIN(page.first, elements.count);
    elements.first += skipped;
    elements.count = MIN(page.end, elements.count) - skipped;

    uint64_t most = page.is_limited ? MOST_ELEMENTS_IN_PAGE : ELEMENTS_PER_FOLDER;
    if (elements.count <= most)
        list_elements(server, &elements, children);
    else
        list_folders(server, &elements, children);
}

static void list_page_of_named(struct server *server, const struct tree_item *parent, struct child_page page,
                               item_list *children)
{
    item_list all = {0};
    list_named_children(server, parent, &all);
    for (uint64_t i = page.first; i < MIN(page.end, all.count); i++)
        VEC_PUSH(*children, all.items[i]);
    VEC_FREE(all);
}

struct error *on_variables(struct server *server, json_t *arguments, json_t *body)
{
    const char *filter = "";
    json_int_t start = 0;
    json_int_t count = 0;
    TRY(json_take(arguments, "{s?s, s?I, s?I}", "filter", &filter, "start", &start, "count", &count));

    struct tree_item parent;
    TRY(requested_item(&server->items, arguments, "variablesReference", &parent));
    if (start < 0 || count < 0)
        return error_new("\"start\" and \"count\" cannot be negative.");

    struct child_page page = {.first = (uint64_t)start, .end = UINT64_MAX, .is_limited = count > 0};
    if (page.is_limited)
        page.end = page.first + (uint64_t)count;

    item_list children = {0};
    struct tree_item elements = all_elements(server, &parent);
    if (elements.count && !string_equal(filter, "named"))
        list_page_of_elements(server, elements, page, &children);
    else if (!string_equal(filter, "indexed"))
        list_page_of_named(server, &parent, page, &children);

    json_t *variables = json_array();
    VEC_EACH(child, children)
        json_array_append_new(variables, describe_variable(server, child, arguments));
    VEC_FREE(children);

    json_add(body, "{s:o}", "variables", variables);
    return NULL;
}
