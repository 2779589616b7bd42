// Runs the scout on the GPU: compiles it, gives it the program's allocations and copies of those that it writes, and
// reads what it found.
#include <stdio.h>
#include <time.h>

#include "device/real/internal.h"

enum { COPY_ALIGNMENT = 512, LOG_AT = 8, LOG_SIZE = 512, ENTRY_GRAIN = 16, TABLE_AT = 256 };
// How long a dry run of a kernel that may wait is given, before it is taken to wait for something that it lacks.
static const double WAITING_KERNEL_SECONDS = 3;

static struct symbols *symbols_of(void *context, const struct ptx_module *module)
{
    return library_symbols(context, module);
}

// For a look at what the driver was given.
static void keep_scout(const struct text *text, uint64_t hash)
{
    const char *folder = getenv("WARPSTEP_KEEP_SCOUTS");
    AUTO_TEXT struct text path = {0};
    text_format(&path, "%s/%016lx.ptx", folder ? folder : "", hash);
    FILE *file = folder ? fopen(path.bytes, "we") : NULL;
    if (!file)
        return;
    fputs(text->bytes, file);
    fclose(file);
}

// Leaves the module in the first shared word, and the compiler's complaints in the log.
static int compile(struct real_gpu *real, unsigned optimization)
{
    enum { OPTION_LOG = 5, OPTION_LOG_SIZE = 6, OPTION_OPTIMIZATION = 7, OPTIONS_AT = 1, VALUES_AT = 3 };
    const uint32_t options[] = {OPTION_LOG, OPTION_LOG_SIZE, OPTION_OPTIMIZATION};
    const uint64_t values[] = {word_address(real, LOG_AT), LOG_SIZE - 1, optimization};
    uint64_t *words = shared_words(real);
    memset(&words[LOG_AT], 0, LOG_SIZE);
    memcpy(&words[OPTIONS_AT], options, sizeof options);
    memcpy(&words[VALUES_AT], values, sizeof values);
    return DRIVE(real, cuModuleLoadDataEx, word_address(real, 0), bulk_address(real), COUNT_OF(options),
                 word_address(real, OPTIONS_AT), word_address(real, VALUES_AT));
}

static struct error *load_scout(struct real_gpu *real, struct kernel_record *record, const struct text *text)
{
    enum { FULL_OPTIMIZATION = 4 };
    const uint64_t *words = shared_words(real);
    const char *log = (const char *)&words[LOG_AT];
    if (text->length >= TAP_BULK_SIZE)
        return error_new("its scout would be too large to compile");
    if (record->module)
        DRIVE(real, cuModuleUnload, record->module);
    record->module = 0;
    memcpy(shared_bulk(real), text->bytes, text->length + 1);
    int status = compile(real, FULL_OPTIMIZATION);
    if (status == INVALID_PTX) // The optimiser can run out of predicates where many are kept across the tests.
        status = compile(real, 0);
    if (status != SUCCESS)
        return error_new("the driver does not load its scout (CUDA error %d%s%.*s)", status, *log ? ": " : "",
                         (int)strcspn(log, "\n"), log);
    record->module = words[0];
    const char *name = record->survey.functions.items[0]->name;
    memcpy(shared_bulk(real), name, strlen(name) + 1);
    status = DRIVE(real, cuModuleGetFunction, word_address(real, 0), record->module, bulk_address(real));
    memcpy(shared_bulk(real), SCOUT_CONTROL_NAME, sizeof SCOUT_CONTROL_NAME);
    status = status ? status
                    : DRIVE(real, cuModuleGetGlobal_v2, word_address(real, 1), word_address(real, 2), record->module,
                            bulk_address(real));
    record->function = words[0];
    record->control = words[1];
    return status ? error_new("the driver does not load its scout (CUDA error %d)", status) : NULL;
}

// Its text is written again whenever the breakpoints may have changed, and compiled again only if that has.
struct error *scouting_prepare(struct real_gpu *real, const struct scout_pass *pass)
{
    enum { DYNAMIC_SHARED_LIMIT = 8, SLOW_TO_COMPILE = 1 << 20 };
    struct device *device = real->process->device;
    struct kernel_record *record = real->hold.record;
    const struct launch_config *config = launch_describe(real->hold.launch);
    uint64_t shape = (uint64_t)config->dynamic_shared << 32 | dim3_volume(config->block) << 2 |
                     (pass->has_watches ? SHAPE_HAS_WATCHES : 0) |
                     (pass->ignores_breakpoints ? SHAPE_IGNORES_BREAKPOINTS : 0);
    if (record->hash && record->generation == board_of(device)->generation && record->shape == shape)
        return NULL;
    struct scout_request request = {config->kernel,
                                    &record->survey,
                                    (uint32_t)dim3_volume(config->block),
                                    config->dynamic_shared,
                                    pass->has_watches,
                                    pass->ignores_breakpoints,
                                    device->library,
                                    device->options.sources.context,
                                    symbols_of,
                                    device->options.sources.write_test};
    scout_release(&record->scout);
    struct error *error = scout_create(&request, &record->scout);
    uint64_t hash = hash_bytes(record->scout.text.bytes, record->scout.text.length) | 1;
    if (!error && !pass->is_rerun && hash != record->hash && hash != record->announced &&
        record->scout.text.length > SLOW_TO_COMPILE) {
        real_notice(real, "Compiling a large scout. That may take a while, and the driver then keeps it.");
        record->announced = hash;
        hash = 0;
    } else if (!error && hash != record->hash) {
        keep_scout(&record->scout.text, hash);
        error = load_scout(real, record, &record->scout.text);
    }
    if (!error && hash && config->dynamic_shared + kernel_describe(config->kernel)->shared_bytes > DEFAULT_SHARED_LIMIT)
        DRIVE(real, cuFuncSetAttribute, record->function, DYNAMIC_SHARED_LIMIT, config->dynamic_shared);
    text_release(&record->scout.text);
    record->hash = error ? 0 : hash;
    record->generation = board_of(device)->generation;
    record->shape = shape;
    return error;
}

static const struct region *region_of_slot(struct real_gpu *real, const struct scout_slot *slot)
{
    const struct launch_config *config = launch_describe(real->hold.launch);
    uint64_t address = 0;
    if (slot->variable)
        return image_variable_region(real->hold.record->survey.image, slot->variable);
    if (slot->parameter_offset + sizeof address <= kernel_describe(config->kernel)->parameter_bytes)
        memcpy(&address, config->parameters + slot->parameter_offset, sizeof address);
    const struct region *region = memory_map_find(&real->process->gpu.memory, address);
    return region ? region : view_discover(real->process, address);
}

const struct copy *copy_of(const struct real_gpu *real, const struct region *region)
{
    VEC_EACH(copy, real->hold.copies)
        if (copy->region == region)
            return copy;
    return NULL;
}

uint64_t copy_start(const struct copy *copy)
{
    return copy->scratch.address + (copy->region->start - copy->scratch.address) % COPY_ALIGNMENT;
}

static bool may_copy(const struct real_gpu *real, const struct region *region)
{
    return region && region->is_remote && region->kind != REGION_CONSTANT && !copy_of(real, region);
}

static struct error *add_copy(struct real_gpu *real, const struct region *region)
{
    struct copy copy = {region};
    if (!scratch_take(real, region->size + COPY_ALIGNMENT, &copy.scratch))
        return error_new("there is no room for a copy of the %lu bytes that it writes to", region->size);
    VEC_PUSH(real->hold.copies, copy);
    return NULL;
}

static struct scout_entry entry_of(const struct real_gpu *real, const struct region *region, bool is_real)
{
    const struct copy *copy = is_real ? NULL : copy_of(real, region);
    bool writable = is_real ? region->kind != REGION_CONSTANT : copy != NULL;
    return (struct scout_entry){region->start, region->size, writable ? region->size : 0,
                                copy ? copy_start(copy) - region->start : 0};
}

static bool is_watched(const struct scout_watch *watches, const struct region *region)
{
    for (size_t i = 0; i < SCOUT_WATCHES; i++)
        if (watches[i].start < region->start + region->size && watches[i].end > region->start)
            return true;
    return false;
}

static void add_slots(struct real_gpu *real, const struct scout_pass *pass, bool is_real, struct text *control)
{
    VEC_EACH(slot, real->hold.record->scout.slots) {
        const struct region *region = region_of_slot(real, slot);
        struct scout_entry entry =
            region && region->is_remote ? entry_of(real, region, is_real) : (struct scout_entry){0};
        bool is_plain = entry.readable && entry.start % ENTRY_GRAIN == 0 && !is_watched(pass->reads, region);
        entry.readable = is_plain ? entry.readable / ENTRY_GRAIN * ENTRY_GRAIN : 0;
        entry.writable = is_plain && !is_watched(pass->writes, region) ? MIN(entry.writable, entry.readable) : 0;
        text_append(control, (const char *)&entry, sizeof entry);
    }
}

// The report comes first in the scratch memory, and the table after it.
static struct error *brief_scout(struct real_gpu *real, const struct scout_pass *pass, bool is_real)
{
    struct hold *hold = &real->hold;
    AUTO_TEXT struct text control = {0};
    AUTO_TEXT struct text table = {0};
    struct scout_control head = {.first_block = pass->first,
                                 .end_block = pass->end,
                                 .is_real = is_real,
                                 .is_rerun = pass->is_rerun,
                                 .hits_from = pass->hits_from};
    text_append(&control, (const char *)&head, sizeof head);
    add_slots(real, pass, is_real, &control);
    text_append(&table, (char[TABLE_AT + sizeof(struct scout_entry)]){0}, TABLE_AT + sizeof(struct scout_entry));
    *(struct scout_report *)table.bytes = (struct scout_report){SCOUT_NO_BLOCK, SCOUT_NO_BLOCK, SCOUT_NO_BLOCK};
    VEC_EACH(region, real->process->gpu.memory.regions) {
        struct scout_entry entry = entry_of(real, *region, is_real);
        if (!(*region)->freed && (*region)->is_remote && (*region)->kind != REGION_ARRAY)
            text_append(&table, (const char *)&entry, sizeof entry);
    }
    if (table.length > hold->table.size) {
        scratch_return(real, &hold->table);
        if (!scratch_take(real, 2 * table.length, &hold->table))
            return error_new("the GPU has no memory left for its scout");
    }
    head.report = hold->table.address;
    head.table = head.report + TABLE_AT;
    head.table_count = (table.length - TABLE_AT) / sizeof(struct scout_entry);
    memcpy(head.reads, pass->reads, sizeof head.reads);
    memcpy(head.writes, pass->writes, sizeof head.writes);
    memcpy(control.bytes, &head, sizeof head);
    int status = gpu_write(real, head.report, table.bytes, table.length);
    status = status ? status : gpu_write(real, hold->record->control, control.bytes, control.length);
    for (const struct copy *copy = hold->copies.items;
         !is_real && !status && copy < hold->copies.items + hold->copies.count; copy++) {
        const struct copy *snapshot = pass->is_rerun ? snapshot_of(real, copy->region) : NULL;
        status =
            DRIVE(real, cuMemcpyAsync, copy_start(copy), snapshot ? snapshot->scratch.address : copy->region->start,
                  copy->region->size, hold->details.stream);
    }
    return status ? error_new("its scout cannot be set up (CUDA error %d)", status) : NULL;
}

static int launch_scout(struct real_gpu *real)
{
    enum { END, BUFFER, BUFFER_SIZE, SIZE_AT = 5 };
    const struct launch_config *config = launch_describe(real->hold.launch);
    uint32_t size = kernel_describe(config->kernel)->parameter_bytes;
    const uint64_t extra[] = {BUFFER, bulk_address(real), BUFFER_SIZE, word_address(real, SIZE_AT), END, size};
    memcpy(shared_words(real), extra, sizeof extra);
    memcpy(shared_bulk(real), config->parameters, size);
    return DRIVE(real, cuLaunchKernel, real->hold.record->function, config->grid.x, config->grid.y, config->grid.z,
                 config->block.x, config->block.y, config->block.z, config->dynamic_shared, real->hold.details.stream,
                 0, size ? word_address(real, 0) : 0);
}

// Every block that is under way gives up, and so counts as hit.
static void call_off(struct real_gpu *real)
{
    enum { NON_BLOCKING = 1 };
    if (DRIVE(real, cuStreamCreate, word_address(real, 0), NON_BLOCKING) != SUCCESS)
        return;
    uint64_t stream = shared_words(real)[0];
    DRIVE(real, cuMemsetD32Async, real->hold.table.address + offsetof(struct scout_report, abandon_from), 0, 2, stream);
    DRIVE(real, cuStreamSynchronize, stream);
    DRIVE(real, cuStreamDestroy_v2, stream);
}

static void watch_dry_run(struct real_gpu *real, struct scout_pass *pass)
{
    for (double start = seconds_now(); DRIVE(real, cuStreamQuery, real->hold.details.stream) == NOT_READY;) {
        double taken = seconds_now() - start;
        if ((pass->interrupt && *pass->interrupt) ||
            (real->hold.record->survey.may_wait && taken > WAITING_KERNEL_SECONDS)) {
            call_off(real);
            pass->called_off = true;
            return;
        }
        if (taken > 0.01)
            nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
}

static struct error *run_pass(struct real_gpu *real, struct scout_pass *pass, bool is_real, struct scout_report *report)
{
    TRY(brief_scout(real, pass, is_real));
    int status = launch_scout(real);
    if (status != SUCCESS)
        return error_new("the GPU does not launch its scout (CUDA error %d)", status);
    if (!is_real)
        watch_dry_run(real, pass);
    status = gpu_read(real, real->hold.table.address, report, sizeof *report);
    real->hold.broken |= status != SUCCESS;
    return status ? error_new("it faulted in a way that the scout does not check (CUDA error %d)", status) : NULL;
}

// The next launch is likely to write through the same parameters.
static void remember_written(struct real_gpu *real, const struct region *region)
{
    struct kernel_record *record = real->hold.record;
    VEC_EACH(slot, record->scout.slots) {
        bool is_known = false;
        VEC_EACH(known, record->written)
            is_known |= known->variable == slot->variable && known->parameter_offset == slot->parameter_offset;
        if (!is_known && region_of_slot(real, slot) == region)
            VEC_PUSH(record->written, *slot);
    }
}

// The scout gives up at a write to memory that has no copy, and is run again with one.
static struct error *dry_run(struct real_gpu *real, struct scout_pass *pass, struct scout_report *report)
{
    for (bool again = true; again;) {
        TRY(run_pass(real, pass, false, report));
        again = false;
        for (size_t i = 0; i < SCOUT_WANTS; i++) {
            const struct region *region = memory_map_find(&real->process->gpu.memory, report->wanted[i]);
            if (!may_copy(real, region))
                continue;
            TRY(add_copy(real, region));
            remember_written(real, region);
            again = true;
        }
    }
    return NULL;
}

// With atomics, what a block does depends on which others run. So the blocks before a hit are tried again alone.
struct error *scouting_search(struct real_gpu *real, struct scout_pass *pass)
{
    VEC_EACH(slot, real->hold.record->written)
        if (may_copy(real, region_of_slot(real, slot)))
            TRY(add_copy(real, region_of_slot(real, slot)));
    for (struct scout_report report = {0}; report.first_hit != SCOUT_NO_BLOCK && pass->first < pass->end;) {
        TRY(dry_run(real, pass, &report));
        pass->end = MIN(pass->end, report.first_hit);
        if (!real->hold.record->survey.may_wait)
            break;
    }
    return NULL;
}

struct error *scouting_commit(struct real_gpu *real, struct scout_pass *pass, uint64_t *missed)
{
    struct scout_report report;
    TRY(run_pass(real, pass, true, &report));
    *missed = report.first_hit;
    return NULL;
}

struct error *scouting_rerun(struct real_gpu *real, struct scout_pass *pass)
{
    struct scout_report report;
    VEC_EACH(snapshot, real->hold.past.snapshots)
        if (may_copy(real, snapshot->region))
            TRY(add_copy(real, snapshot->region));
    TRY(dry_run(real, pass, &report));
    pass->hits_first = report.rerun_first;
    pass->hits_end = report.rerun_end;
    return NULL;
}

struct error *scouting_add_watches(const struct real_gpu *real, struct scout_pass *pass)
{
    const struct stop_sources *sources = &real->process->device->options.sources;
    struct watched_range range;
    size_t count = 0;
    if (!sources->watched_range)
        return error_new("its accesses are watched");
    for (size_t i = 0; sources->watched_range(sources->context, i, &range); i++) {
        if (in_window(range.start, SHARED_WINDOW) || in_window(range.start, LOCAL_WINDOW) || !range.size)
            continue; // It is in a block that the engine has.
        if (count == SCOUT_WATCHES)
            return error_new("there are more than %d watchpoints", SCOUT_WATCHES);
        struct scout_watch watch = {range.start, range.start + range.size};
        pass->reads[count] = range.reads ? watch : (struct scout_watch){0};
        pass->writes[count++] = range.writes ? watch : (struct scout_watch){0};
    }
    pass->has_watches = count;
    return NULL;
}

void scouting_end(struct real_gpu *real)
{
    past_release(real);
    VEC_EACH(copy, real->hold.copies)
        scratch_return(real, &copy->scratch);
    VEC_FREE(real->hold.copies);
    scratch_return(real, &real->hold.table);
}
