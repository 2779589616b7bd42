// Follows all the trails of a query back through the timeline together.
//
// Copies and fills need nothing to be run, and a launch can only end a trail, never turn it. So the trails are first
// followed back as if no launch had written them, past some launches that have written their pages. Those launches make
// a *window*. They are then searched in their own order, and a later write replaces an earlier one.
//
// Going forwards is what keeps this cheap. In thinned history, each step back runs an interval of launches again, and
// each step forwards runs only one. Every window is twice as long as the last, so the search steps back a few times,
// and searches at most twice as many launches as it had to.
#include "device/timeline/writes.h"

#include "device/capabilities.h"
#include "device/timeline/trail.h"

struct trail {
    struct trail_point point;                     // As far back as it has been followed.
    const struct timeline_allocation *allocation; // What holds the bytes there, or null.
    struct last_write *write;

    bool has_ended;     // Its write has an answer, which a launch of the window may still replace.
    size_t first_entry; // No launch before this can have written it.
    struct trail_point at_launch;
};

// The part of one allocation, or of the host's own memory, that unended trails are in.
struct trail_span {
    const struct timeline_allocation *allocation;
    uint64_t low, high;
    bool knows_writer;
    size_t writer; // The latest entry still to come that wrote one of its pages.
};

struct trail_sweep {
    struct write_search *search;
    struct device *device;
    size_t first; // The earliest entry whose memory is known.
    size_t entry; // The trails have been followed back to just before this one.
    VEC(struct trail) trails;
    VEC(struct trail_span) spans;
    VEC(size_t) window; // Latest first.
    struct write_catcher catcher;
};

struct write_search *write_search_open(struct device *device, const atomic_bool *interrupt)
{
    struct write_search *search = NEW(struct write_search);
    *search = (struct write_search){.device = device, .interrupt = interrupt, .past = past_open(device)};
    return search;
}

void write_search_close(struct write_search *search)
{
    if (!search)
        return;

    past_close(search->past);
    site_table_release(&search->sites);
    arena_release(&search->answers);
    free(search);
}

static bool is_in_heap(uint64_t address)
{
    return address >= HEAP_BASE && address < HEAP_END;
}

// Spans

static void list_spans(struct trail_sweep *sweep)
{
    struct number_map places = {0}; // One more than the index of each allocation's span.
    sweep->spans.count = 0;

    VEC_EACH(trail, sweep->trails) {
        if (trail->has_ended)
            continue;

        uintptr_t place = (uintptr_t)number_map_get(&places, (uintptr_t)trail->allocation);
        if (!place) {
            VEC_PUSH(sweep->spans, {.allocation = trail->allocation, .low = UINT64_MAX});
            place = sweep->spans.count;
            number_map_put(&places, (uintptr_t)trail->allocation, (void *)place);
        }

        struct trail_span *span = &sweep->spans.items[place - 1];
        span->low = MIN(span->low, trail->point.address);
        span->high = MAX(span->high, trail->point.address + trail->point.size);
    }
    number_map_release(&places);
}

static bool launch_wrote_spans(struct trail_sweep *sweep, size_t entry)
{
    VEC_EACH(span, sweep->spans) {
        if (!span->allocation)
            continue;

        bool is_passed = span->writer != NO_ENTRY && span->writer > entry;
        if (!span->knows_writer || is_passed)
            span->writer = timeline_find_page_writer(sweep->device, span->low, span->high - span->low, entry + 1);
        span->knows_writer = true;
        if (span->writer == entry)
            return true;
    }
    return false;
}

static bool transfer_reaches_spans(const struct trail_sweep *sweep, const struct transfer_shape *shape)
{
    struct transfer_row row;
    VEC_EACH(span, sweep->spans)
        if (find_written_row(shape, span->low, span->high - span->low, &row))
            return true;
    return false;
}

// Ending a trail

static void place_write(const struct trail_sweep *sweep, struct last_write *write, size_t entry,
                        struct trail_point point)
{
    const struct timeline_allocation *allocation = timeline_find_allocation(sweep->device, point.address, entry);
    write->address = point.address;
    write->size = point.size;
    write->hops = point.hops;
    write->region = allocation ? &allocation->region : NULL;
}

// The entry that made the write, if one did, is the one just before the sweep's.
static void end_trail(const struct trail_sweep *sweep, struct trail *trail, enum write_kind kind, size_t entry)
{
    trail->has_ended = true;
    trail->first_entry = sweep->entry;
    trail->write->kind = kind;
    trail->write->entry = entry;
    place_write(sweep, trail->write, sweep->entry, trail->point);
}

// What a kernel allocates exists only after its launch, which may have written it.
static size_t first_entry_of(const struct timeline_allocation *allocation)
{
    return allocation->region.kind == REGION_HEAP ? MAX(allocation->first, 1) - 1 : allocation->first;
}

static enum write_kind kind_of_unwritten(const struct trail_sweep *sweep, const struct timeline_allocation *allocation)
{
    if (!allocation)
        return sweep->first ? WRITE_FORGOTTEN : WRITE_NOT_BY_DEVICE;

    // A capture's memory comes with its contents.
    const struct device_capabilities *capabilities = device_capabilities(sweep->device);
    bool is_capture = !capabilities->sees_all_writes && !capabilities->is_hardware;
    if (is_capture || allocation->is_older || first_entry_of(allocation) < sweep->first)
        return WRITE_FORGOTTEN;
    if (allocation->is_host_written)
        return WRITE_NOT_BY_DEVICE;
    return allocation->region.name ? WRITE_INITIAL : WRITE_NEVER;
}

static bool begins_here(const struct trail_sweep *sweep, const struct timeline_allocation *allocation)
{
    return sweep->entry <= sweep->first || (allocation && first_entry_of(allocation) >= sweep->entry);
}

// To the timeline, memory that is opened to other processes becomes a new allocation. This gives the one before.
static const struct timeline_allocation *find_predecessor(const struct trail_sweep *sweep, const struct trail *trail)
{
    if (sweep->entry <= sweep->first)
        return NULL;

    const struct timeline_allocation *earlier =
        timeline_find_allocation(sweep->device, trail->point.address, sweep->entry - 1);
    return earlier && earlier->region.serial == trail->allocation->region.serial ? earlier : NULL;
}

// Ends the trails whose memory has no earlier history.
static void end_unwritten_trails(struct trail_sweep *sweep)
{
    bool has_any = false;
    VEC_EACH(span, sweep->spans)
        has_any |= begins_here(sweep, span->allocation);
    if (!has_any)
        return;

    VEC_EACH(trail, sweep->trails) {
        if (trail->has_ended || !begins_here(sweep, trail->allocation))
            continue;

        const struct timeline_allocation *predecessor = find_predecessor(sweep, trail);
        if (predecessor)
            trail->allocation = predecessor;
        else
            end_trail(sweep, trail, kind_of_unwritten(sweep, trail->allocation), NO_ENTRY);
    }
    list_spans(sweep);
}

// Finds what holds the trail's bytes just before the entry.
static void find_allocation(const struct trail_sweep *sweep, struct trail *trail, size_t entry)
{
    trail->allocation = timeline_find_allocation(sweep->device, trail->point.address, entry);
    if (trail->allocation || is_in_host_buffer(trail->allocation, trail->point.address))
        return;

    // The launch that the query's time is in has allocated it.
    if (is_in_heap(trail->point.address)) {
        end_trail(sweep, trail, WRITE_NEVER, NO_ENTRY);
        return;
    }

    end_trail(sweep, trail, WRITE_UNKNOWN, NO_ENTRY);
    trail->write->reason = "that memory was in no allocation that history follows";
}

// Transfers

bool find_written_row(const struct transfer_shape *shape, uint64_t address, uint64_t size, struct transfer_row *row)
{
    const struct copy_side *to = &shape->to;
    if (!to->address || !shape->width || !shape->height || !shape->depth)
        return false;

    // This is the last row that starts no later than the bytes do, or else the first.
    uint64_t offset = address - MIN(address, to->address);
    uint64_t z = to->slice_pitch ? MIN(offset / to->slice_pitch, shape->depth - 1) : 0;
    uint64_t y = to->pitch ? MIN((offset - z * to->slice_pitch) / to->pitch, shape->height - 1) : 0;

    if (transfer_row_address(to, y, z) + shape->width <= address) {
        y = (y + 1) % shape->height;
        if (y == 0)
            z++;
    }

    *row = (struct transfer_row){transfer_row_address(to, y, z), transfer_row_address(&shape->from, y, z)};
    return z < shape->depth && row->to < address + size;
}

static bool is_same_hop(const struct write_hop *a, const struct write_hop *b)
{
    return a->later == b->later && a->shift == b->shift && a->size == b->size && a->skipped == b->skipped;
}

// `recent` is the last hop that was made for this copy, or null. Neighbouring trails can usually share it.
static void hop_back(struct trail_sweep *sweep, struct trail *trail, size_t entry, struct transfer_row row,
                     const struct write_hop **recent)
{
    struct trail_point later = trail->point;
    uint64_t low = MAX(later.address, row.to);
    uint64_t high = MIN(later.address + later.size, row.to + timeline_entry(sweep->device, entry)->shape.width);
    struct write_hop hop = {.entry = entry,
                            .later = later.hops,
                            .shift = row.to - row.from,
                            .size = later.size,
                            .skipped = low - later.address};
    if (!*recent || !is_same_hop(*recent, &hop))
        *recent = arena_copy(&sweep->search->answers, &hop, sizeof hop);

    trail->point = (struct trail_point){low - hop.shift, high - low, *recent};
    find_allocation(sweep, trail, entry);
}

// Gives WRITE_UNKNOWN for a copy, which ends no trail.
static enum write_kind kind_of_transfer(const struct timeline_entry *transfer)
{
    switch (transfer->kind) {
    case ENTRY_FILL:
        return WRITE_BY_FILL;
    case ENTRY_WORD:
        return WRITE_BY_WORD;
    case ENTRY_LIBRARY:
        return WRITE_BY_LIBRARY;
    case ENTRY_USER:
        return WRITE_BY_USER;
    default:
        return WRITE_UNKNOWN;
    }
}

static void pass_transfer(struct trail_sweep *sweep, size_t entry)
{
    const struct timeline_entry *transfer = timeline_entry(sweep->device, entry);
    if (!transfer_reaches_spans(sweep, &transfer->shape))
        return;

    enum write_kind kind = kind_of_transfer(transfer);
    const struct write_hop *recent = NULL;
    VEC_EACH(trail, sweep->trails) {
        struct transfer_row row;
        if (trail->has_ended || !find_written_row(&transfer->shape, trail->point.address, trail->point.size, &row))
            continue;

        if (kind == WRITE_UNKNOWN)
            hop_back(sweep, trail, entry, row, &recent);
        else
            end_trail(sweep, trail, kind, entry);
    }
    list_spans(sweep);
}

// Windows

// Follows the trails back until the window has that many launches, or until they have all ended.
static struct error *choose_window(struct trail_sweep *sweep, size_t length)
{
    sweep->window.count = 0;
    list_spans(sweep);
    end_unwritten_trails(sweep);

    while (sweep->spans.count && sweep->window.count < length) {
        TRY(check_interrupt(sweep->search));
        size_t entry = sweep->entry - 1;
        if (!entry_is_launch(timeline_entry(sweep->device, entry)))
            pass_transfer(sweep, entry);
        else if (launch_wrote_spans(sweep, entry))
            VEC_PUSH(sweep->window, entry);

        sweep->entry = entry;
        end_unwritten_trails(sweep);
    }
    return NULL;
}

// Each trail's `at_launch` comes forward to the entry. The query is given for the launch that its time is in.
static struct error *search_entry(struct trail_sweep *sweep, size_t entry, const struct write_query *query)
{
    struct write_catcher *catcher = &sweep->catcher;
    catcher->targets.count = 0;
    VEC_EACH(trail, sweep->trails) {
        if (trail->first_entry > entry)
            continue;

        while (trail->at_launch.hops && trail->at_launch.hops->entry < entry)
            trail->at_launch = point_after_hop(trail->at_launch);
        VEC_PUSH(catcher->targets, {trail->at_launch.address, trail->at_launch.size, trail->write, .owner = trail});
    }

    if (catcher->targets.count)
        TRY(search_launch(sweep->search, entry, query, catcher));

    VEC_EACH(target, catcher->targets) {
        struct trail *trail = target->owner;
        if (!target->was_written)
            continue;

        trail->has_ended = true;
        trail->write->entry = entry;
        place_write(sweep, trail->write, query ? entry : entry + 1, trail->at_launch);
    }
    return NULL;
}

static void drop_ended_trails(struct trail_sweep *sweep)
{
    size_t kept = 0;
    VEC_EACH(trail, sweep->trails)
        if (!trail->has_ended)
            sweep->trails.items[kept++] = *trail;
    sweep->trails.count = kept;
}

static struct error *search_window(struct trail_sweep *sweep)
{
    VEC_EACH(trail, sweep->trails)
        trail->at_launch = trail->point;
    for (size_t i = sweep->window.count; i-- > 0;)
        TRY(search_entry(sweep, sweep->window.items[i], NULL));

    drop_ended_trails(sweep);
    return NULL;
}

// The search

static bool has_written_pages(const struct trail_sweep *sweep, const struct write_query *query)
{
    for (const uint64_t *address = query->addresses; address < query->addresses + query->count; address++)
        if (is_in_heap(*address) ||
            timeline_entry_wrote_page(sweep->device, query->before.entry, *address, query->size))
            return true;
    return false;
}

static struct error *follow_trails(struct trail_sweep *sweep, const struct write_query *query)
{
    if (query->before.time && has_written_pages(sweep, query))
        TRY(search_entry(sweep, sweep->entry, query));
    drop_ended_trails(sweep);

    VEC_EACH(trail, sweep->trails)
        find_allocation(sweep, trail, sweep->entry);

    for (size_t length = 1; sweep->trails.count; length *= 2) {
        TRY(choose_window(sweep, length));
        TRY(search_window(sweep));
    }
    return NULL;
}

struct error *write_search_find(struct write_search *search, const struct write_query *query, struct last_write *writes)
{
    struct timeline_status status = timeline_status(search->device);
    if (query->before.entry < status.first_known) {
        for (size_t i = 0; i < query->count; i++)
            writes[i] = (struct last_write){WRITE_FORGOTTEN, NO_ENTRY, query->addresses[i], query->size,
                                            .passed_over = NO_ENTRY};
        return NULL;
    }

    struct trail_sweep sweep = {.search = search,
                                .device = search->device,
                                .first = status.first_known,
                                .entry = query->before.entry,
                                .catcher.sites = &search->sites};
    for (size_t i = 0; i < query->count; i++) {
        struct trail_point point = {query->addresses[i], query->size};
        writes[i] = (struct last_write){.entry = NO_ENTRY, .passed_over = NO_ENTRY};
        VEC_PUSH(sweep.trails, {.point = point, .write = &writes[i], .at_launch = point});
    }

    struct error *error = follow_trails(&sweep, query);
    VEC_FREE(sweep.trails);
    VEC_FREE(sweep.spans);
    VEC_FREE(sweep.window);
    VEC_FREE(sweep.catcher.targets);
    TRY(error);
    TRY(find_host_writes(search, query, writes));

    // A window may have passed over launches from before the write.
    for (struct last_write *write = writes; write < writes + query->count; write++)
        if (write->entry != NO_ENTRY && write->passed_over < write->entry)
            write->passed_over = NO_ENTRY;
    return NULL;
}
