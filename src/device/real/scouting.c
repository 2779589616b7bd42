#include "device/real/scouting.h"

#include "base/assert.h"
#include "device/real/commands.h"
#include "device/real/scout_entries.h"
#include "device/real/scout_launch.h"
#include "device/real/scout_loading.h"
#include "device/real/state.h"

enum {
    COPY_ALIGNMENT = 512, // A copy is aligned as its region is, up to this, so aligned accesses stay aligned.
    TABLE_OFFSET = 256,   // In the scratch memory, the report comes first and the table of allocations starts here.
};
static_assert(sizeof(struct scout_report) <= TABLE_OFFSET, "the report must end before the table");

// Copies

const struct region_copy *scouting_find_copy(const struct real_gpu *real, const struct region *region)
{
    VEC_EACH(copy, real->hold.copies)
        if (copy->region == region)
            return copy;
    return NULL;
}

uint64_t scouting_copy_start(const struct region_copy *copy)
{
    return copy->scratch.address + (copy->region->start - copy->scratch.address) % COPY_ALIGNMENT;
}

// Whether the region, which may be null, could have a copy and has none.
static bool lacks_copy(const struct real_gpu *real, const struct region *region)
{
    return region && region->is_remote && region->kind != REGION_CONSTANT && !scouting_find_copy(real, region);
}

static struct error *add_copy(struct real_gpu *real, const struct region *region)
{
    struct region_copy copy = {.region = region};
    if (!scratch_take(real, region->size + COPY_ALIGNMENT, &copy.scratch))
        return error_new("there is no room for a copy of the %lu bytes that it writes to", region->size);

    VEC_PUSH(real->hold.copies, copy);
    return NULL;
}

// Each dry run starts from the program's memory as it is, and a rerun from the snapshots of it.
static int refill_copies(struct real_gpu *real, const struct scout_pass *pass)
{
    VEC_EACH(copy, real->hold.copies) {
        const struct region_copy *snapshot = pass->is_rerun ? segments_find_snapshot(real, copy->region) : NULL;
        uint64_t source = snapshot ? snapshot->scratch.address : copy->region->start;
        int status = gpu_start_copy(real, scouting_copy_start(copy), source, copy->region->size);
        if (status != SUCCESS)
            return status;
    }
    return SUCCESS;
}

// What the scout is told

// Builds what goes in the scratch memory: a report with no hits, and a table whose first entry is empty.
static void build_table(const struct real_gpu *real, enum run_kind kind, struct text *table)
{
    static const char zeros[TABLE_OFFSET + sizeof(struct scout_entry)];
    struct scout_report report = {.first_hit = SCOUT_NO_BLOCK,
                                  .abandon_from = SCOUT_NO_BLOCK,
                                  .drain_from = SCOUT_NO_BLOCK,
                                  .quit_from = SCOUT_NO_BLOCK,
                                  .rerun_first = SCOUT_NO_BLOCK};
    text_append(table, zeros, sizeof zeros);
    memcpy(table->bytes, &report, sizeof report);

    VEC_EACH(each, real->process->gpu.memory.regions) {
        const struct region *region = *each;
        if (!region->freed && region->is_remote && region->kind != REGION_ARRAY)
            scout_add_entries(real, region, kind, table);
    }
}

static struct error *make_room_for_table(struct real_gpu *real, size_t size)
{
    struct scratch *scratch = &real->hold.scout_table;
    if (size <= scratch->size)
        return NULL;

    scratch_return(real, scratch);
    return scratch_take(real, 2 * size, scratch) ? NULL : error_new("the GPU has no memory left for its scout");
}

// The copies may have moved since the last run, so the table starts empty.
static struct error *clear_moved_maps(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    if (!hold->moved_maps.address && !scratch_take(real, sizeof(struct scout_moved_maps), &hold->moved_maps))
        return error_new("the GPU has no memory left for its scout");

    size_t words = offsetof(struct scout_moved_maps, maps) / sizeof(uint32_t);
    int status = CALL_DRIVER(real, cuMemsetD32Async, hold->moved_maps.address, 0, words, hold->details.stream);
    return status == SUCCESS ? NULL : error_new("its scout cannot be set up (CUDA error %d)", status);
}

static struct scout_control control_for(const struct scout_pass *pass, enum run_kind kind, uint64_t scratch_address,
                                        size_t scratch_size)
{
    struct scout_control control = {.report = scratch_address,
                                    .table = scratch_address + TABLE_OFFSET,
                                    .table_count = (scratch_size - TABLE_OFFSET) / sizeof(struct scout_entry),
                                    .first_block = pass->first,
                                    .end_block = pass->end,
                                    .is_real = kind == REAL_RUN,
                                    .is_rerun = pass->is_rerun,
                                    .hits_from = pass->hits_from};
    memcpy(control.reads, pass->reads, sizeof control.reads);
    memcpy(control.writes, pass->writes, sizeof control.writes);
    return control;
}

static struct error *set_up_run(struct real_gpu *real, const struct scout_pass *pass, enum run_kind kind)
{
    struct held_launch *hold = &real->hold;

    // The slots follow the control in one variable. They are made first, since they may discover more regions.
    AUTO_TEXT struct text variable = {0};
    struct scout_control control = {0};
    text_append(&variable, (const char *)&control, sizeof control);
    VEC_EACH(slot, hold->record->scout.slots) {
        struct scout_entry entry = scout_entry_of_slot(real, slot, pass, kind);
        text_append(&variable, (const char *)&entry, sizeof entry);
    }

    AUTO_TEXT struct text table = {0};
    build_table(real, kind, &table);
    TRY(make_room_for_table(real, table.length));
    if (kind == DRY_RUN && hold->record->survey.has_tensor_copies)
        TRY(clear_moved_maps(real));

    control = control_for(pass, kind, hold->scout_table.address, table.length);
    control.moved_maps = hold->moved_maps.address;
    memcpy(variable.bytes, &control, sizeof control);

    int status = gpu_write(real, hold->scout_table.address, table.bytes, table.length);
    if (status == SUCCESS)
        status = gpu_write(real, hold->record->loaded.control_address, variable.bytes, variable.length);
    if (status == SUCCESS && kind == DRY_RUN)
        status = refill_copies(real, pass);
    return status == SUCCESS ? NULL : error_new("its scout cannot be set up (CUDA error %d)", status);
}

// One run

static struct error *run_scout(struct real_gpu *real, struct scout_pass *pass, enum run_kind kind,
                               struct scout_report *report)
{
    ASSERT(scout_is_loaded(real->hold.record));
    TRY(set_up_run(real, pass, kind));
    int status = scout_launch(real);
    if (status != SUCCESS)
        return error_new("the GPU does not launch its scout (CUDA error %d)", status);
    if (kind == DRY_RUN)
        scout_supervise(real, pass);

    status = gpu_read(real, real->hold.scout_table.address, report, sizeof *report);
    gpu_require(real, status);
    if (status != SUCCESS)
        return error_new("it faulted in a way that the scout does not check (CUDA error %d)", status);
    return NULL;
}

// Dry runs

static bool is_known_written(const struct kernel_record *record, const struct scout_slot *slot)
{
    VEC_EACH(known, record->written_slots)
        if (known->variable == slot->variable && known->parameter_offset == slot->parameter_offset)
            return true;
    return false;
}

// The next launch is likely to write through the same parameters, and can then have its copies from the start.
static void remember_written(struct real_gpu *real, const struct region *region)
{
    struct kernel_record *record = real->hold.record;
    VEC_EACH(slot, record->scout.slots)
        if (!is_known_written(record, slot) && scout_region_of_slot(real, slot) == region)
            VEC_PUSH(record->written_slots, *slot);
}

static struct error *copy_region_of_slot(struct real_gpu *real, const struct scout_slot *slot)
{
    const struct region *region = scout_region_of_slot(real, slot);
    return lacks_copy(real, region) ? add_copy(real, region) : NULL;
}

static struct error *add_wanted_copies(struct real_gpu *real, const struct scout_report *report)
{
    for (size_t i = 0; i < SCOUT_WANTS; i++) {
        const struct region *region = memory_map_find(&real->process->gpu.memory, report->wanted[i]);
        if (lacks_copy(real, region)) {
            TRY(add_copy(real, region));
            remember_written(real, region);
        }
    }
    return NULL;
}

// A write that finds no copy is skipped. A pipelined kernel that reads back its own flags or tensor maps would then
// have to drain, which is kept for when something is wrong. So all that its parameters point into is copied beforehand.
static struct error *copy_what_may_be_read_back(struct real_gpu *real)
{
    const struct kernel_survey *survey = &real->hold.record->survey;
    if (!survey->is_pipelined || !(survey->may_wait || survey->changes_tensor_maps))
        return NULL;

    uint32_t size = kernel_describe(launch_describe(real->hold.launch)->kernel)->parameter_bytes;
    for (uint32_t offset = 0; offset + sizeof(uint64_t) <= size; offset += sizeof(uint64_t))
        TRY(copy_region_of_slot(real, &(struct scout_slot){.parameter_offset = offset}));
    VEC_EACH(variable, survey->variables)
        TRY(copy_region_of_slot(real, &(struct scout_slot){.variable = *variable}));
    return NULL;
}

// Runs the scout until it has all the copies that it needs.
static struct error *dry_run(struct real_gpu *real, struct scout_pass *pass, struct scout_report *report)
{
    TRY(copy_what_may_be_read_back(real));

    size_t copy_count;
    do {
        copy_count = real->hold.copies.count;
        TRY(run_scout(real, pass, DRY_RUN, report));
        TRY(add_wanted_copies(real, report));
    } while (real->hold.copies.count > copy_count);
    return NULL;
}

struct error *scouting_search(struct real_gpu *real, struct scout_pass *pass)
{
    const struct kernel_record *record = real->hold.record;
    VEC_EACH(slot, record->written_slots)
        TRY(copy_region_of_slot(real, slot));

    while (pass->first < pass->end) {
        struct scout_report report = {0};
        TRY(dry_run(real, pass, &report));
        pass->end = MIN(pass->end, report.first_hit);

        // With atomics, what a block does depends on which others run. So the blocks before a hit are tried again
        // alone.
        if (report.first_hit == SCOUT_NO_BLOCK || !record->survey.may_wait)
            break;
    }
    return NULL;
}

struct error *scouting_commit(struct real_gpu *real, struct scout_pass *pass, uint64_t *missed)
{
    struct scout_report report = {0};
    TRY(run_scout(real, pass, REAL_RUN, &report));
    *missed = report.first_hit;
    return NULL;
}

struct error *scouting_rerun(struct real_gpu *real, struct scout_pass *pass)
{
    // Whatever has changed since the snapshots must be read from a copy, even if these blocks do not write it.
    VEC_EACH(snapshot, real->hold.segments.snapshots)
        if (lacks_copy(real, snapshot->region))
            TRY(add_copy(real, snapshot->region));

    struct scout_report report = {0};
    TRY(dry_run(real, pass, &report));
    pass->was_abandoned |= report.drain_from != SCOUT_NO_BLOCK;
    pass->hits_first = report.rerun_first;
    pass->hits_end = report.rerun_end;
    return NULL;
}

struct error *scouting_add_watches(const struct real_gpu *real, struct scout_pass *pass)
{
    const struct stop_sources *sources = &real_options(real)->sources;
    if (!sources->watched_range)
        return error_new("its accesses are watched");

    size_t count = 0;
    struct watched_range range;
    for (size_t i = 0; sources->watched_range(sources->context, i, &range); i++) {
        // Shared and local memory belong to a block that the engine has.
        if (in_window(range.start, SHARED_WINDOW) || in_window(range.start, LOCAL_WINDOW) || !range.size)
            continue;
        if (count == SCOUT_WATCHES)
            return error_new("there are more than %d watchpoints", SCOUT_WATCHES);

        struct scout_watch watch = {.start = range.start, .end = range.start + range.size};
        pass->reads[count] = range.reads ? watch : (struct scout_watch){0};
        pass->writes[count] = range.writes ? watch : (struct scout_watch){0};
        count++;
    }

    pass->has_watches = count > 0;
    return NULL;
}

void scouting_end(struct real_gpu *real)
{
    segments_drop_snapshots(real);
    VEC_EACH(copy, real->hold.copies)
        scratch_return(real, &copy->scratch);
    VEC_FREE(real->hold.copies);
    scratch_return(real, &real->hold.scout_table);
    scratch_return(real, &real->hold.moved_maps);
}
