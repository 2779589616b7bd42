#include "device/timeline/sweep.h"

#include "device/capabilities.h"
#include "engine/loading.h"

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

void trail_place_write(const struct trail_sweep *sweep, struct last_write *write, size_t entry,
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
    trail_place_write(sweep, trail->write, sweep->entry, trail->point);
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

void trail_find_allocation(const struct trail_sweep *sweep, struct trail *trail, size_t entry)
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
    trail_find_allocation(sweep, trail, entry);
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

static bool is_given_span(const struct trail_sweep *sweep, const struct launch_config *config)
{
    uint32_t size = kernel_describe(config->kernel)->parameter_bytes;
    for (size_t offset = 0; offset + sizeof(uint64_t) <= size; offset += sizeof(uint64_t)) {
        uint64_t address;
        memcpy(&address, config->parameters + offset, sizeof address);
        VEC_EACH(span, sweep->spans)
            if (span->allocation && region_holds(&span->allocation->region, address, 1))
                return true;
    }
    return false;
}

// The launch has changed none of the spans' pages, but it may have stored what was there.
static void suspect_launch(struct trail_sweep *sweep, size_t number)
{
    const struct timeline_entry *entry = timeline_entry(sweep->device, number);
    if (entry->config.kernel && !is_given_span(sweep, &entry->config))
        return;

    if (entry_can_be_entered(entry) && sweep->suspects_left) {
        sweep->suspects_left--;
        VEC_PUSH(sweep->window, number);
        return;
    }

    VEC_EACH(trail, sweep->trails)
        if (!trail->has_ended && trail->allocation && trail->write->passed_over == NO_ENTRY)
            trail->write->passed_over = number;
}

struct error *sweep_choose_window(struct trail_sweep *sweep, size_t length)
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
        else if (sweep->suspects_unchanged)
            suspect_launch(sweep, entry);

        sweep->entry = entry;
        end_unwritten_trails(sweep);
    }
    return NULL;
}
