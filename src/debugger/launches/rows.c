#include "debugger/launches/rows.h"

#include "debugger/motion/travel.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "symbols/names.h"

// The survey

static void note_stream(struct entry_survey *survey, uint64_t id)
{
    if (id == LEGACY_STREAM || id == NO_STREAM || number_map_get(&survey->streams, id))
        return;

    uint64_t *number = ARENA_NEW(survey->arena, uint64_t);
    *number = survey->streams.count + 1;
    number_map_put(&survey->streams, id, number);
}

static uint64_t stream_number(const struct entry_survey *survey, uint64_t id)
{
    const uint64_t *number = number_map_get(&survey->streams, id);
    return number ? *number : 0;
}

struct entry_survey entry_survey_make(struct debugger *debugger, struct arena *arena)
{
    struct entry_survey survey = {.device = debugger->device,
                                  .status = timeline_status(debugger->device),
                                  .current = current_entry(debugger),
                                  .arena = arena};

    // The timeline hears of a fault only when the launch is given up.
    const struct forward_stop *present = &debugger->travel.forward_stop;
    survey.has_present_faulted = present->faulted && present->fault.kind != FAULT_BREAKPOINT;

    const struct timeline_entry *first_work = NULL;
    for (size_t number = survey.status.first; number < survey.status.end; number++) {
        const struct timeline_entry *entry = timeline_entry(survey.device, number);
        if (!entry_has_stream(entry))
            continue;

        if (!first_work)
            first_work = entry;
        note_stream(&survey, entry->stream);
        if (stream_number(&survey, entry->stream) != stream_number(&survey, first_work->stream))
            survey.has_several_streams = true;
        if (entry->gpu != first_work->gpu)
            survey.has_several_gpus = true;
    }

    struct launch_row whole = {0};
    row_set_extent(&survey, &whole, survey.status.first, survey.status.end);
    survey.first_launch = whole.first_launch;
    survey.last_launch = whole.last_launch;
    return survey;
}

void entry_survey_release(struct entry_survey *survey)
{
    number_map_release(&survey->sites);
    number_map_release(&survey->streams);
}

// Host lines

struct host_line_site {
    struct source_position position;
    uint64_t hash; // It is the same for all the calls on one line, such as those of an unrolled loop.
};

static const struct host_line_site *site_of(struct entry_survey *survey, const uint64_t *origin)
{
    static const struct host_line_site unknown;
    if (!origin)
        return &unknown;

    struct host_line_site *site = number_map_get(&survey->sites, (uintptr_t)origin);
    if (site)
        return site;

    struct host_caller caller = {.pid = survey->status.pid, .origin = origin};
    struct finding_place place = device_caller_place(survey->device, caller);
    site = ARENA_NEW(survey->arena, struct host_line_site);
    site->position = (struct source_position){place.file, place.line};
    if (place.file)
        site->hash = hash_bytes(place.file, strlen(place.file)) + place.line;
    number_map_put(&survey->sites, (uintptr_t)origin, site);
    return site;
}

// Which entries are alike

static uint64_t hash_of_text(const char *text)
{
    return text ? hash_bytes(text, strlen(text)) : 0;
}

// Sizes, streams and allocations are left out, so that a loop still folds if they change from round to round.
static uint64_t classify_entry(struct entry_survey *survey, const struct timeline_entry *entry)
{
    uint64_t traits[] = {
        entry->kind,
        site_of(survey, entry->origin)->hash,
        site_of(survey, entry->graph_origin)->hash,
        entry->graph != 0,
        entry->is_child,
        entry->has_faulted,
        entry->exact_until == 0,
        entry->kind == ENTRY_RESUMED_LAUNCH ? entry->launch_number : 0,
        hash_of_text(entry->name),
        hash_of_text(entry->why_inexact),
    };
    return hash_bytes(traits, sizeof traits);
}

uint64_t *classify_entries(struct entry_survey *survey, size_t first, size_t end)
{
    uint64_t *classes = NEW_ARRAY(uint64_t, end - first + 1);
    uint64_t last_launch = 0;
    for (size_t number = first; number < end; number++) {
        const struct timeline_entry *entry = timeline_entry(survey->device, number);

        // The numbers in a fold are read by counting, so a launch that breaks the count stays out of any.
        bool skips_numbers = false;
        if (entry_starts_launch(entry)) {
            skips_numbers = last_launch && entry->launch_number != last_launch + 1;
            last_launch = entry->launch_number;
        }

        bool stands_alone = skips_numbers || number == survey->status.present;
        classes[number - first] = stands_alone ? number : classify_entry(survey, entry);
    }
    return classes;
}

// Rows

void row_set_extent(const struct entry_survey *survey, struct launch_row *row, size_t first, size_t end)
{
    row->first_entry = first;
    row->end_entry = end;

    while (first < end && !entry_starts_launch(timeline_entry(survey->device, first)))
        first++;
    while (first < end && !entry_starts_launch(timeline_entry(survey->device, end - 1)))
        end--;
    if (first == end)
        return;

    row->first_launch = timeline_entry(survey->device, first)->launch_number;
    row->last_launch = timeline_entry(survey->device, end - 1)->launch_number;
}

static void dim3_range_add(struct dim3_range *range, struct dim3 size, bool is_first)
{
    if (is_first) {
        *range = (struct dim3_range){size, size, false};
        return;
    }
    if (dim3_equal(size, range->least))
        return;

    range->varies = true;
    if (dim3_volume(size) < dim3_volume(range->least))
        range->least = size;
    else if (dim3_volume(size) >= dim3_volume(range->most))
        range->most = size;
}

static const char *keep_demangled(struct entry_survey *survey, const char *name)
{
    AUTO_FREE char *readable = demangle_briefly(name);
    return arena_format(survey->arena, "%s", readable);
}

// The name is still mangled.
static struct copied_allocation find_allocation(struct entry_survey *survey, uint64_t address, size_t entry)
{
    const struct timeline_allocation *allocation = timeline_find_allocation(survey->device, address, entry);
    if (!allocation)
        return (struct copied_allocation){0};

    const struct region *region = &allocation->region;
    return (struct copied_allocation){.exists = true,
                                      .kind = region->kind,
                                      .name = region->name ? region->name : region->label,
                                      .site = site_of(survey, region->origin)->position};
}

static bool is_same_text(const char *a, const char *b)
{
    return a == b || (a && b && string_equal(a, b));
}

static void add_allocation(struct entry_survey *survey, struct copied_allocation *listed, uint64_t address,
                           size_t entry, bool is_first)
{
    if (listed->varies)
        return;

    struct copied_allocation found = find_allocation(survey, address, entry);
    if (is_first) {
        *listed = found;
        return;
    }

    bool is_same_line = found.site.line == listed->site.line && is_same_text(found.site.file, listed->site.file);
    listed->varies = found.exists != listed->exists || !is_same_line || !is_same_text(found.name, listed->name);
}

static void describe_first_entry(struct entry_survey *survey, struct launch_row *row, size_t number)
{
    row->entry = timeline_entry(survey->device, number);
    row->is_present = number == survey->status.present;
    row->has_faulted = row->is_present ? survey->has_present_faulted : row->entry->has_faulted;
    row->site = site_of(survey, row->entry->origin)->position;
    row->graph_site = site_of(survey, row->entry->graph_origin)->position;
    if (entry_is_launch(row->entry) && row->entry->name)
        row->kernel = keep_demangled(survey, row->entry->name);
}

void row_add_entry(struct entry_survey *survey, struct launch_row *row, size_t number)
{
    bool is_first = !row->entry;
    if (is_first)
        describe_first_entry(survey, row, number);

    const struct timeline_entry *entry = timeline_entry(survey->device, number);
    count_range_add(&row->stream, stream_number(survey, entry->stream), is_first);
    count_range_add(&row->gpu, entry->gpu, is_first);
    count_range_add(&row->graph, entry->graph, is_first);
    count_range_add(&row->node, entry->graph_node, is_first);

    if (entry_is_launch(entry)) {
        dim3_range_add(&row->grid, entry->config.grid, is_first);
        dim3_range_add(&row->block, entry->config.block, is_first);
        return;
    }

    const struct transfer_shape *shape = &entry->shape;
    count_range_add(&row->bytes, shape->width * shape->height * shape->depth, is_first);
    add_allocation(survey, &row->from, shape->from.address, number, is_first);
    add_allocation(survey, &row->to, shape->to.address, number, is_first);
}
