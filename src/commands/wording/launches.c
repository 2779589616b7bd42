#include "commands/wording/launches.h"

#include "commands/wording/plural.h"
#include "symbols/names.h"

void add_launch_numbers(struct text *text, const struct launch_row *row)
{
    if (row->first_launch)
        text_format(text, "%lu", row->first_launch);
    if (row->last_launch != row->first_launch)
        text_format(text, "-%lu", row->last_launch);
}

void add_count_range(struct text *text, struct count_range range)
{
    text_format(text, "%lu", range.least);
    if (range.most != range.least)
        text_format(text, " to %lu", range.most);
}

struct source_position launch_row_position(const struct launch_row *row)
{
    return row->graph_site.file ? row->graph_site : row->site;
}

static void add_position(struct text *text, struct source_position position)
{
    text_format(text, "%s:%u", base_name(position.file), position.line);
}

// Launches

static void add_dim3(struct text *text, struct dim3 size)
{
    if (size.z != 1)
        text_format(text, "(%u,%u,%u)", size.x, size.y, size.z);
    else if (size.y != 1)
        text_format(text, "(%u,%u)", size.x, size.y);
    else
        text_format(text, "%u", size.x);
}

static void add_dim3_range(struct text *text, struct dim3_range range)
{
    add_dim3(text, range.least);
    if (range.varies) {
        text_add(text, " to ");
        add_dim3(text, range.most);
    }
}

static void add_launch(struct text *text, const struct launch_row *row)
{
    if (!row->kernel) {
        text_add(text, row->entry->launch_number ? "an unknown kernel" : "work that warpstep did not see");
        return;
    }

    AUTO_FREE char *kernel = shorten_name(row->kernel);
    if (row->entry->kind == ENTRY_RESUMED_LAUNCH) {
        text_format(text, "launch %lu, of %s, goes on after waiting", row->entry->launch_number, kernel);
        return;
    }

    text_add(text, kernel);
    if (!dim3_volume(row->grid.most))
        return;

    text_add(text, " <<<");
    add_dim3_range(text, row->grid);
    text_add(text, ", ");
    add_dim3_range(text, row->block);
    text_add(text, ">>>");
}

// Copies and fills

static const char *noun_for(enum region_kind kind)
{
    switch (kind) {
    case REGION_MANAGED:
        return "managed allocation";
    case REGION_PINNED:
        return "pinned allocation";
    case REGION_REGISTERED:
        return "registered memory";
    case REGION_ARRAY:
        return "array";
    default:
        return "allocation";
    }
}

// `otherwise` is for an address that is in no allocation.
static void add_allocation(struct text *text, const struct copied_allocation *allocation, const char *otherwise)
{
    if (allocation->varies) {
        text_add(text, "several allocations");
    } else if (!allocation->exists) {
        text_add(text, otherwise);
    } else if (allocation->name) {
        AUTO_FREE char *name = demangle_briefly(allocation->name);
        text_add(text, name);
    } else if (allocation->site.file) {
        text_format(text, "the %s at ", noun_for(allocation->kind));
        add_position(text, allocation->site);
    } else {
        text_format(text, "an unnamed %s", noun_for(allocation->kind));
    }
}

static void add_bytes(struct text *text, const char *verb, const struct launch_row *row)
{
    text_format(text, "%s ", verb);
    add_count_range(text, row->bytes);
    text_format(text, " byte%s", plural(row->bytes.most, "s"));
}

static void add_write(struct text *text, const char *verb, const struct launch_row *row)
{
    add_bytes(text, verb, row);
    text_add(text, " of ");
    add_allocation(text, &row->to, "memory");
}

static void add_copy(struct text *text, const struct launch_row *row)
{
    enum entry_kind kind = row->entry->kind;
    add_bytes(text, "copy", row);
    text_add(text, " from ");
    add_allocation(text, &row->from, kind == ENTRY_COPY_TO_DEVICE ? "the host" : "the device");
    text_add(text, " to ");
    add_allocation(text, &row->to, kind == ENTRY_COPY_TO_HOST ? "the host" : "the device");
}

// Whole rows

static void add_action(struct text *text, const struct launch_row *row)
{
    switch (row->entry->kind) {
    case ENTRY_LAUNCH:
    case ENTRY_RESUMED_LAUNCH:
    case ENTRY_CLOSED_LAUNCH:
        add_launch(text, row);
        break;
    case ENTRY_COPY_TO_DEVICE:
    case ENTRY_COPY_TO_HOST:
    case ENTRY_COPY_IN_DEVICE:
        add_copy(text, row);
        break;
    case ENTRY_FILL:
        add_write(text, "fill", row);
        break;
    case ENTRY_WORD:
        add_write(text, "the stream writes", row);
        break;
    case ENTRY_LIBRARY:
        add_write(text, "cuBLAS writes", row);
        break;
    case ENTRY_USER:
        add_write(text, "you write", row);
        break;
    }
}

static void add_graph(struct text *text, const struct launch_row *row)
{
    text_format(text, "; node%s ", row->node.least == row->node.most ? "" : "s");
    add_count_range(text, row->node);
    text_format(text, " of graph%s ", row->graph.least == row->graph.most ? "" : "s");
    add_count_range(text, row->graph);

    if (row->graph_site.file && row->site.file) {
        text_add(text, ", made at ");
        add_position(text, row->site);
    }
}

static void add_launch_remarks(struct text *text, const struct launch_row *row)
{
    const struct timeline_entry *entry = row->entry;
    if (entry->is_child)
        text_add(text, "; launched by a kernel");
    if (row->has_faulted)
        text_add(text, "; it faulted");

    if (entry->kind == ENTRY_RESUMED_LAUNCH)
        return;
    if (!entry->launch_number && entry->why_inexact)
        text_format(text, ", because %s", entry->why_inexact);
    else if (entry->why_inexact && entry_can_be_entered(entry))
        text_format(text, "; only its first part can be entered, because %s", entry->why_inexact);
    else if (entry->why_inexact)
        text_format(text, "; cannot be entered, because %s", entry->why_inexact);
    else if (entry->kind == ENTRY_CLOSED_LAUNCH)
        text_add(text, "; cannot be entered, because it has no PTX");
}

static void add_entries(struct text *text, const struct launch_row *row)
{
    add_action(text, row);
    if (row->times.most > 1) {
        text_add(text, ", ");
        add_count_range(text, row->times);
        text_add(text, " times");
    }

    if (row->graph.most)
        add_graph(text, row);
    if (entry_is_launch(row->entry))
        add_launch_remarks(text, row);
    if (row->is_present)
        text_add(text, " (the present)");
}

static void add_loop(struct text *text, const struct launch_row *row)
{
    add_count_range(text, row->times);
    text_add(text, " rounds");
    if (row->launches_per_round.most) {
        text_add(text, " of ");
        add_count_range(text, row->launches_per_round);
        text_format(text, " launch%s", plural(row->launches_per_round.most, "es"));
    }
}

void add_launch_row(struct text *text, const struct launch_row *row)
{
    switch (row->kind) {
    case LAUNCH_ROW_ENTRIES:
        add_entries(text, row);
        break;
    case LAUNCH_ROW_LOOP:
        add_loop(text, row);
        break;
    case LAUNCH_ROW_GAP:
        text_format(text, "... %lu row%s left out", row->times.most, plural(row->times.most, "s"));
        break;
    }

    bool is_only_launch =
        row->first_launch == row->current_launch && row->last_launch == row->current_launch && !row->depth;
    if (row->is_current && !is_only_launch)
        text_format(text, " (you are in launch %lu)", row->current_launch);
}
