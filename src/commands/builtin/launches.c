// `info launches`: the run's launches and copies.
#include "commands/wording/launches.h"

#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/table.h"

enum { MOST_ROWS = 100, INDENT = 2 };

// The argument

static struct error *parse_launch_number(const char *text, uint64_t *number)
{
    if (!is_all_digits(text))
        return error_new("Give a launch or a range of them, as in `info launches 5`, `info launches 5-20` or "
                         "`info launches 5-`.");

    unsigned long parsed;
    TRY(parse_count_argument(text, 0, &parsed));
    if (!parsed)
        return error_new("Launches are counted from 1.");
    *number = parsed;
    return NULL;
}

// The word is "N", "FIRST-LAST" or "FIRST-".
static struct error *parse_range(const char *word, struct launch_query *query)
{
    AUTO_FREE char *first = copy_string(word);
    char *last = first;
    strsep(&last, "-");
    TRY(parse_launch_number(first, &query->first_launch));

    if (!last)
        query->last_launch = query->first_launch;
    else if (!*last)
        query->last_launch = UINT64_MAX;
    else
        TRY(parse_launch_number(last, &query->last_launch));

    if (query->last_launch < query->first_launch)
        return error_new("The range %s ends before it starts.", word);
    return NULL;
}

static bool looks_like_range(const char *word)
{
    bool starts_as_number = isdigit((unsigned char)*word) || *word == '-';
    return starts_as_number && !strchr(word, '>');
}

// The argument is "[KERNEL] [RANGE]". A kernel's name may have spaces, as in "f<int, 4>".
static struct error *parse_query(const char *argument, struct arena *arena, struct launch_query *query)
{
    const char *space = strrchr(argument, ' ');
    const char *last_word = space ? space + 1 : argument;
    size_t kernel_length = strlen(argument);
    if (looks_like_range(last_word)) {
        TRY(parse_range(last_word, query));
        kernel_length = (size_t)(last_word - argument);
    }

    const char *kernel = trim_spaces(arena_string(arena, argument, kernel_length), arena);
    if (looks_like_range(kernel))
        return error_new("Give a kernel's name and then one range, as in `info launches relax 5-20`.");
    query->kernel = *kernel ? kernel : NULL;
    return NULL;
}

// The table

static void add_stream_cell(struct text_table *table, struct count_range stream)
{
    AUTO_TEXT struct text cell = {0};
    if (stream.most)
        add_count_range(&cell, stream);
    else
        text_add(&cell, "default");
    table_add_cell(table, "%s", text_string(&cell));
}

static void add_gpu_cell(struct text_table *table, struct count_range gpu)
{
    AUTO_TEXT struct text cell = {0};
    add_count_range(&cell, gpu);
    table_add_cell(table, "%s", text_string(&cell));
}

static void add_empty_cell(struct text_table *table)
{
    table_add_cell(table, "%s", "");
}

static void add_row(struct text_table *table, const struct launch_list *list, const struct launch_row *row)
{
    int indent = (int)row->depth * INDENT;
    table_start_row(table, row->is_current);

    AUTO_TEXT struct text numbers = {0};
    add_launch_numbers(&numbers, row);
    table_add_cell(table, "%*s%s", indent, "", text_string(&numbers));

    struct source_position position = launch_row_position(row);
    if (position.file)
        table_add_cell(table, "%s:%u", base_name(position.file), position.line);
    else
        add_empty_cell(table);

    bool is_work = row->entry && entry_has_stream(row->entry);
    if (list->has_several_streams && is_work)
        add_stream_cell(table, row->stream);
    else if (list->has_several_streams)
        add_empty_cell(table);

    if (list->has_several_gpus && is_work)
        add_gpu_cell(table, row->gpu);
    else if (list->has_several_gpus)
        add_empty_cell(table);

    AUTO_TEXT struct text what = {0};
    add_launch_row(&what, row);
    table_add_cell(table, "%*s%s%s", indent, "", text_string(&what), row->kind == LAUNCH_ROW_LOOP ? ":" : "");
}

static void print_table(const struct sink *out, const struct launch_list *list)
{
    AUTO_TABLE struct text_table table = table_with_titles("Launch|Host line");
    if (list->has_several_streams)
        table_add_title(&table, "Stream");
    if (list->has_several_gpus)
        table_add_title(&table, "GPU");
    table_add_title(&table, "What");

    for (size_t i = 0; i < list->count; i++)
        add_row(&table, list, &list->rows[i]);
    table_print(&table, out);
}

// What is said around it

static bool has_row_of_kind(const struct launch_list *list, enum launch_row_kind kind)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->rows[i].kind == kind && list->rows[i].first_launch)
            return true;
    return false;
}

static void print_forgotten(const struct sink *out, const struct launch_list *list)
{
    if (list->first_launch > 1)
        sink_print(out, "The launches before %lu have been forgotten", list->first_launch);
    else
        sink_print(out, "The start of the run has been forgotten");
    sink_print(out, ", to stay within `set history-budget`.\n");
}

static void print_advice(const struct sink *out, const struct launch_list *list)
{
    bool has_loop = has_row_of_kind(list, LAUNCH_ROW_LOOP);
    if (has_loop || has_row_of_kind(list, LAUNCH_ROW_GAP))
        sink_print_styled(out, STYLE_QUIET, "(%s`info launches FIRST-LAST` lists up to %d rows one by one.)\n",
                          has_loop ? "A loop's rows have the numbers of its first round. " : "", MOST_ROWS);
}

static struct error *info_launches(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    struct launch_query query = {.most_rows = MOST_ROWS};
    TRY(parse_query(argument, &arena, &query));

    struct launch_list list;
    TRY(debugger_list_launches(interpreter->debugger, query, &arena, &list));

    const struct sink *out = interpreter->out;
    bool reaches_before_history = !query.first_launch || query.first_launch < list.first_launch;
    if (list.has_forgotten && reaches_before_history)
        print_forgotten(out, &list);

    if (list.count)
        print_table(out, &list);
    else if (query.kernel)
        sink_print(out, "No launch %sis of a kernel named \"%s\".\n", query.first_launch ? "in that range " : "",
                   query.kernel);
    else if (!list.has_forgotten)
        sink_print(out, "The program has launched and copied nothing yet.\n");

    if (!*argument && list.count && !list.is_present_in_launch)
        sink_print(out, "The present is in host code, after all of these.\n");
    print_advice(out, &list);
    return NULL;
}

const struct command launch_info_commands[] = {
    {"launches", .run = info_launches, .gives_way = true, .takes_numbers = true, .completion = COMPLETE_PLACE,
     .help = "The run's launches and copies, with repeats folded.\n"
             "`info launches FIRST-LAST` unfolds a range, and `info launches KERNEL` lists only one kernel's."},
    {0},
};
