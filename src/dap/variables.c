// Scopes and variables, as the protocol describes them.
#include "dap/server.h"

enum { PAGE_SIZE = 1000, MOST_AT_ONCE = 1 << 16, LONGEST_SUMMARY = 240 };

static size_t named_count(struct server *server, const struct item *item)
{
    item_list children = {0};
    item_named_children(server, item, &children);
    free(children.items);
    return children.count;
}

struct error *on_scopes(struct server *server, json_t *arguments, json_t *body)
{
    static const struct {
        enum item_kind kind;
        const char *name, *hint;
        bool shown_empty, expensive;
    } scopes[] = {
        {ITEM_LOCALS, "Locals", "locals", true},
        {ITEM_ARGUMENTS, "Arguments", "arguments"},
        {ITEM_SHARED, "Shared memory"},
        {ITEM_GLOBALS, "Globals", .expensive = true},
        {ITEM_COORDINATES, "Coordinates"},
        {ITEM_WARP, "Warp lanes"},
        {ITEM_REGISTERS, "Registers", "registers", true, true},
    };
    enum { HOST_SCOPES = 2 }; // The first ones.
    struct item frame;
    TRY(item_find(server, arguments, "frameId", &frame));
    json_t *list = json_array();
    const struct host_frame *host = frame.frame.host;
    size_t count = host ? (host->thread && host->position.file ? HOST_SCOPES : 0)
                   : item_environment(server, &frame).scope.function ? COUNT_OF(scopes)
                                                                     : 0;
    for (size_t i = 0; i < count; i++) {
        struct item scope = {scopes[i].kind, frame.frame};
        if (scopes[i].shown_empty || host || named_count(server, &scope))
            json_array_append_new(list, json_pack("{s:s, s:s*, s:I, s:b}", "name", scopes[i].name, "presentationHint",
                                                  scopes[i].hint, "variablesReference", item_number(server, scope),
                                                  "expensive", scopes[i].expensive));
    }
    json_add(body, "{s:o}", "scopes", list);
    return NULL;
}

static void format_lanes(struct server *server, const struct item *item, struct text *text)
{
    item_list lanes = {0};
    item_named_children(server, item, &lanes);
    text_add(text, "{");
    VEC_EACH(lane, lanes)
        text_format(text, "%s%s", lane == lanes.items ? "" : ", ", lane->text);
    text_add(text, "}");
    VEC_FREE(lanes);
}

static struct error *format_item(struct server *server, const struct item *item, struct format format,
                                 struct text *text)
{
    if (item->kind == ITEM_LANES)
        format_lanes(server, item, text);
    else if (item->kind == ITEM_TEXT)
        text_add(text, item->text);
    else if (item->kind == ITEM_RANGE)
        text_format(text, "%lu element%s", item->count, item->count == 1 ? "" : "s");
    else
        return expression_format(item->expression, item_environment(server, item).subject, format, text);
    return NULL;
}

// Of what a pointer points to, or else of the value itself.
static void add_memory_reference(struct server *server, const struct item *item, json_t *description)
{
    uint64_t address;
    bool is_pointer = expression_type(item->expression)->kind == TYPE_POINTER;
    struct error *none = (is_pointer ? expression_scalar : expression_address)(
        item->expression, item_environment(server, item).subject, &address);
    if (!none)
        json_add(description, "{s:o}", "memoryReference", json_address(address));
    error_free(none);
}

struct error *describe_value(struct server *server, const struct item *item, const json_t *arguments, const char *key,
                             json_t *description)
{
    if (item->kind == ITEM_HOST_VALUE) {
        describe_host_value(server, item, key, description);
        return NULL;
    }
    AUTO_TEXT struct text value = {0};
    AUTO_TEXT struct text type = {0};
    struct format format = {.letter = json_flag(json_object_get(arguments, "format"), "hex") ? 'x' : 0};
    format.letter =
        item->kind != ITEM_VALUE || expression_type(item->expression)->kind == TYPE_FLOAT ? '\0' : format.letter;
    TRY(format_item(server, item, format, &value));
    json_int_t named = (json_int_t)named_count(server, item),
               indexed = (json_int_t)MIN(item_elements(server, item).count, INT32_MAX);
    const char *context = json_word(arguments, "context");
    if ((named || indexed) && value.length > LONGEST_SUMMARY && !(context && string_equal(context, "clipboard"))) {
        value.length = LONGEST_SUMMARY;
        text_add(&value, "...");
    }
    json_add(description, "{s:o, s:I}", key, json_text(text_string(&value)), "variablesReference",
             named || indexed ? item_number(server, *item) : 0);
    if (indexed)
        json_add(description, "{s:I, s:I}", "indexedVariables", indexed, "namedVariables", named);
    if (item->kind == ITEM_VALUE || item->kind == ITEM_LANES) {
        type_name(expression_type(item->expression), &type);
        json_add(description, "{s:o}", "type", json_text(text_string(&type)));
    }
    if (item->kind == ITEM_VALUE)
        add_memory_reference(server, item, description);
    else
        json_add(description, "{s:{s:s, s:[s]}}", "presentationHint", "kind", "virtual", "attributes", "readOnly");
    return NULL;
}

static void append_variable(struct server *server, const struct item *item, const json_t *arguments, json_t *list)
{
    json_t *variable = json_pack("{s:o, s:o*}", "name", json_text(item->name), "evaluateName",
                                 json_text(item->first ? NULL : item->path));
    struct error *error = describe_value(server, item, arguments, "value", variable);
    if (error)
        json_add(variable, "{s:o, s:i}", "value", json_text(arena_format(&server->stop_arena, "<%s>", error->message)),
                 "variablesReference", 0);
    error_free(error);
    json_array_append_new(list, variable);
}

// A client that asks for more than it could show gets folders of elements.
static void list_elements(struct server *server, const struct item *range, uint64_t most, item_list *children)
{
    uint64_t step = PAGE_SIZE, end = range->first + range->count;
    if (range->count <= most) {
        item_list_elements(server, range, children);
        return;
    }
    while (range->count / step > PAGE_SIZE)
        step *= PAGE_SIZE;
    for (struct item folder = *range; folder.first < end; folder.first += step) {
        folder.count = MIN(step, end - folder.first);
        folder.name = arena_format(&server->stop_arena, "[%lu..%lu]", folder.first, folder.first + folder.count - 1);
        VEC_PUSH(*children, folder);
    }
}

struct error *on_variables(struct server *server, json_t *arguments, json_t *body)
{
    struct item parent;
    const char *filter = "";
    json_int_t start = 0, count = 0;
    TRY(json_take(arguments, "{s?s, s?I, s?I}", "filter", &filter, "start", &start, "count", &count));
    TRY(item_find(server, arguments, "variablesReference", &parent));
    if (start < 0 || count < 0)
        return error_new("\"start\" and \"count\" cannot be negative.");
    item_list children = {0};
    uint64_t first = (uint64_t)start, end = count ? first + (uint64_t)count : UINT64_MAX;
    struct item range = item_elements(server, &parent); // Nothing has both kinds of children.
    if (range.count && !string_equal(filter, "named")) {
        first = MIN(first, range.count);
        range.first += first;
        range.count = MIN(range.count, end) - first;
        list_elements(server, &range, count ? MOST_AT_ONCE : PAGE_SIZE, &children);
        first = 0;
    } else if (!string_equal(filter, "indexed")) {
        item_named_children(server, &parent, &children);
    }
    json_t *list = json_array();
    for (uint64_t i = first; i < MIN(end, children.count); i++)
        append_variable(server, &children.items[i], arguments, list);
    VEC_FREE(children);
    json_add(body, "{s:o}", "variables", list);
    return NULL;
}
