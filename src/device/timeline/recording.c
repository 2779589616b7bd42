// Begins and ends a timeline, and opens and closes its entries. The rest of recording.h is in allocations.c, for
// memory, and in work_entries.c, for each kind of work.
#include "device/timeline/recording.h"

#include "device/process.h"
#include "device/state.h"
#include "device/timeline/allocations.h"
#include "device/timeline/host_writes.h"
#include "device/timeline/thinning.h"
#include "engine/history.h"

// The timeline's life

void timeline_begin(struct process *process)
{
    if (process->timeline)
        return;

    struct timeline *timeline = NEW(struct timeline);
    timeline->process = process;
    pthread_mutex_init(&timeline->lock, NULL);
    process->timeline = timeline;
    process->gpu.before_write = allocations_before_write;
    process->gpu.note_use = host_writes_note_use;

    VEC_EACH(region, process->gpu.memory.regions)
        if (!(*region)->freed)
            timeline_note_allocation(process, *region, false);
    VEC_EACH(allocation, timeline->allocations)
        (*allocation)->about.is_older = true;

    for (size_t handle = 0; handle < process->gpu.textures.count; handle++)
        if (process->gpu.textures.items[handle])
            timeline_note_texture(process, handle, process->gpu.textures.items[handle]);
}

static size_t parameter_bytes(const struct timeline_entry *entry)
{
    return entry->config.kernel ? kernel_describe(entry->config.kernel)->parameter_bytes : 0;
}

void entry_release(struct timeline *timeline, struct recorded_entry *entry)
{
    timeline->entry_bytes -= sizeof *entry + parameter_bytes(&entry->about) + VEC_BYTES(entry->written);
    free((void *)entry->about.config.parameters);
    VEC_FREE(entry->written);
}

void timeline_end(struct process *process)
{
    struct timeline *timeline = process->timeline;
    if (!timeline)
        return;

    VEC_EACH(entry, timeline->entries)
        entry_release(timeline, entry);
    VEC_EACH(change, timeline->textures)
        free(change->texture);
    VEC_EACH(image, timeline->unloaded_images)
        image_destroy(*image);
    allocations_release(timeline);
    page_store_release(&timeline->store);

    VEC_FREE(timeline->entries);
    VEC_FREE(timeline->textures);
    VEC_FREE(timeline->unloaded_images);
    name_map_release(&timeline->names);
    arena_release(&timeline->arena);
    pthread_mutex_destroy(&timeline->lock);

    if (process->device->latest_timeline == timeline)
        process->device->latest_timeline = NULL;
    process->timeline = NULL;
    process->gpu.before_write = NULL;
    process->gpu.note_use = NULL;
    process->gpu.other_history_bytes = 0;
    free(timeline);
}

// Entries

static int compare_ranges(const void *first, const void *second)
{
    const struct written_pages *a = first;
    const struct written_pages *b = second;
    uint64_t a_address = a->allocation->about.region.start + a->first * TIMELINE_PAGE;
    uint64_t b_address = b->allocation->about.region.start + b->first * TIMELINE_PAGE;
    return (a_address > b_address) - (a_address < b_address);
}

// Blocks write their pages in any order, but together they usually cover a few ranges.
static void join_ranges(struct recorded_entry *entry)
{
    struct written_pages *ranges = entry->written.items;
    if (!entry->written.count)
        return;
    qsort(ranges, entry->written.count, sizeof *ranges, compare_ranges);

    size_t last = 0;
    for (size_t i = 1; i < entry->written.count; i++) {
        if (ranges[i].allocation == ranges[last].allocation && ranges[i].first == ranges[last].end) {
            ranges[last].end = ranges[i].end;
        } else {
            last++;
            ranges[last] = ranges[i];
        }
    }

    entry->written.count = last + 1;
    VEC_UNSHARE(entry->written);
    free(ranges);
}

struct timeline_entry *timeline_current_entry(struct process *process)
{
    struct timeline *timeline = process->timeline;
    return timeline && timeline->has_open_entry ? &VEC_LAST(timeline->entries).about : NULL;
}

void timeline_close_entry(struct process *process)
{
    struct timeline *timeline = process->timeline;
    if (!timeline || !timeline->has_open_entry)
        return;

    // A launch that ends closes its own entry, so this one is under way.
    if (timeline->open_launch) {
        limit_exactness(&VEC_LAST(timeline->entries).about, launch_time(timeline->open_launch), WAITED_FOR_OTHER_WORK);
        allocations_note_heap(timeline, timeline->open_launch);
    }

    struct recorded_entry *entry = &VEC_LAST(timeline->entries);
    join_ranges(entry);
    timeline->entry_bytes += VEC_BYTES(entry->written);
    host_writes_end_entry(timeline, entry);

    timeline->has_open_entry = false;
    timeline->open_launch = NULL;
    thinning_keep_budget(timeline);
}

static const char *keep_name(struct timeline *timeline, const char *name)
{
    char *kept = name_map_find(&timeline->names, name);
    if (!kept) {
        kept = arena_string(&timeline->arena, name, strlen(name));
        name_map_put(&timeline->names, kept, strlen(kept), kept);
    }
    return kept;
}

static const uint64_t *keep_origin(struct process *process, const uint64_t *origin)
{
    return origin && origin[0] ? process_keep_origin(process, origin) : NULL;
}

struct timeline_entry *timeline_open_entry(struct process *process, struct timeline_entry entry)
{
    struct timeline *timeline = process->timeline;
    if (!timeline)
        return NULL;
    timeline_close_entry(process);

    entry.origin = keep_origin(process, entry.origin);
    entry.graph_origin = keep_origin(process, entry.graph_origin);
    entry.config.parameters = copy_of(entry.config.parameters, parameter_bytes(&entry));
    if (entry.name)
        entry.name = keep_name(timeline, entry.name);

    VEC_PUSH(timeline->entries, {.about = entry, .is_checkpoint = thinning_wants_checkpoint(timeline)});
    timeline->entry_bytes += sizeof(struct recorded_entry) + parameter_bytes(&entry);
    timeline->has_open_entry = true;
    if (entry_is_launch(&entry) || entry.kind == ENTRY_COPY_IN_DEVICE)
        timeline->last_use_end = timeline_end_number(timeline);

    process->device->latest_timeline = timeline;
    return &VEC_LAST(timeline->entries).about;
}

// The rest of what launches use

void timeline_note_texture(struct process *process, uint64_t handle, const struct texture *texture)
{
    struct timeline *timeline = process->timeline;
    if (!timeline)
        return;

    // A real GPU's textures are given to the engine when the launch that samples them has already begun.
    size_t moment = timeline_end_number(timeline);
    if (texture && timeline->open_launch)
        moment--;
    VEC_PUSH(timeline->textures, {moment, handle, copy_of(texture, texture ? sizeof *texture : 0)});
}

bool timeline_keep_image(struct process *process, struct image *image)
{
    struct timeline *timeline = process->timeline;
    if (!timeline)
        return false;

    VEC_EACH(entry, timeline->entries) {
        const struct kernel *kernel = entry->about.config.kernel;
        if (kernel && kernel_describe(kernel)->image == image) {
            image_outlive_variables(image);
            VEC_PUSH(timeline->unloaded_images, image);
            return true;
        }
    }
    return false;
}
