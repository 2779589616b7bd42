// Describes each row of the list of launches in the prompt's words.
#include "dap/launches.h"

#include "commands/wording/launches.h"
#include "dap/server.h"
#include "dap/sources.h"

enum { MOST_ROWS = 1000 };

static json_t *describe_row(struct server *server, const struct launch_row *row)
{
    AUTO_TEXT struct text label = {0};
    add_launch_numbers(&label, row);
    if (label.length)
        text_add(&label, "  ");
    add_launch_row(&label, row);

    bool can_go = row->kind == LAUNCH_ROW_ENTRIES && entry_can_be_entered(row->entry);
    json_t *description = json_pack("{s:o, s:i}", "label", json_text(text_string(&label)), "depth", (int)row->depth);
    json_add(description, "{s:b, s:b, s:b}", "isLoop", row->kind == LAUNCH_ROW_LOOP, "isCurrent", row->is_current,
             "canGo", can_go || row->is_present);
    add_source_line(server, description, "source", launch_row_position(row));

    if (row->first_launch) {
        json_add(description, "{s:{s:I, s:I}}", "range", "first", (json_int_t)row->first_launch, "last",
                 (json_int_t)row->last_launch);
    }
    return description;
}

struct error *on_launches(struct server *server, json_t *arguments, json_t *body)
{
    json_int_t first = 0;
    json_int_t last = 0;
    TRY(json_take(arguments, "{s?I, s?I}", "first", &first, "last", &last));
    bool has_range = first || last;
    if (has_range && (first < 1 || last < first))
        return error_new("\"first\" and \"last\" are the numbers of two launches, in order. They count from 1.");

    AUTO_ARENA struct arena arena = {0};
    struct launch_query query = {
        .first_launch = (uint64_t)first, .last_launch = (uint64_t)last, .most_rows = MOST_ROWS};
    struct launch_list list;
    TRY(debugger_list_launches(server->debugger, query, &arena, &list));

    json_t *rows = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(rows, describe_row(server, &list.rows[i]));
    json_add(body, "{s:o}", "rows", rows);
    return NULL;
}
