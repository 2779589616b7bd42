// Makes items, and keeps those that the client has been given numbers for.
#include "dap/items.h"

struct tree_item item_of_value(struct item_table *table, const struct value *value)
{
    struct tree_item item = {.kind = ITEM_VALUE, .frame = value->frame, .name = value->name, .value = *value};
    if (value->hidden_by)
        item.name = arena_format(&table->arena, "%s #%u", value->name, value->hidden_by + 1);
    return item;
}

// gdb does not say why it cannot make a value, but does say why it cannot give a type, which changes nothing in the
// program. This takes over the error.
static struct error *explain_host_failure(const struct frame *frame, const char *expression, struct error *error)
{
    AUTO_TEXT struct text type = {0};
    struct error *reason = frame_describe_type(frame, expression, false, &type);
    if (!reason)
        return error;

    error_free(error);
    return reason;
}

struct error *item_evaluate(struct item_table *table, const struct frame *frame, const char *expression,
                            struct tree_item *item)
{
    struct value value;
    struct error *error = frame_evaluate(frame, expression, &table->arena, &value);
    if (error && frame->side == FRAME_HOST)
        return explain_host_failure(frame, expression, error);
    TRY(error);

    *item = item_of_value(table, &value);
    return NULL;
}

// Numbers start from one, because the protocol gives zero to what has no children.
static json_int_t number_at(const struct item_table *table, size_t index)
{
    return table->forgotten + (json_int_t)index + 1;
}

json_int_t item_number(struct item_table *table, const struct tree_item *item)
{
    VEC_PUSH(table->numbered, *item);
    return number_at(table, table->numbered.count - 1);
}

json_int_t frame_number(struct item_table *table, const struct frame *frame)
{
    for (size_t i = 0; i < table->numbered.count; i++) {
        const struct tree_item *item = &table->numbered.items[i];
        if (item->kind == ITEM_FRAME && frame_equal(&item->frame, frame))
            return number_at(table, i);
    }

    return item_number(table, &(struct tree_item){.kind = ITEM_FRAME, .frame = *frame});
}

const struct tree_item *item_with_number(const struct item_table *table, json_int_t number)
{
    json_int_t first = number_at(table, 0);
    if (number < first || number >= number_at(table, table->numbered.count))
        return NULL;
    return &table->numbered.items[number - first];
}

struct error *requested_item(const struct item_table *table, json_t *arguments, const char *key, struct tree_item *item)
{
    json_int_t number;
    TRY(json_take(arguments, "{s:I}", key, &number));

    const struct tree_item *found = item_with_number(table, number);
    if (!found)
        return error_new("The %s %lld is not one of this stop's.", key, number);
    *item = *found;
    return NULL;
}

void items_forget(struct item_table *table)
{
    table->forgotten += (json_int_t)table->numbered.count;
    table->numbered.count = 0;
    arena_release(&table->arena);
}

void items_release(struct item_table *table)
{
    VEC_FREE(table->numbered);
    arena_release(&table->arena);
}
