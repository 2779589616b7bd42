#include "device/real/recorder.h"

#include <math.h>

#include "device/clients.h"
#include "device/memory.h"
#include "device/real/commands.h"
#include "device/real/notices.h"
#include "device/real/state.h"
#include "device/requests.h"
#include "device/timeline/recording.h"
#include "device/timeline/switching.h"

static const char work_overlapped[] = "the program went on while work on the GPU had not ended";
static const char work_was_unseen[] = "it came by a call that warpstep does not follow, or from another process";
static const char may_have_polled_host[] = "it may have waited for the host, in pinned memory that changed as it ran";
static const char memory_was_unreadable[] = "warpstep could not read the GPU's memory";

// Its life

void recorder_follow_timeline(struct real_gpu *real)
{
    struct gpu_recorder *recorder = &real->recorder;
    if (real->process->timeline || !recorder->has_begun)
        return;

    replicas_drop(&recorder->replicas);
    recorder->has_begun = false;
    recorder->has_caught_up = false;
    recorder->why_behind = NULL;
}

void recorder_forget_context(struct real_gpu *real, unsigned context)
{
    work_waits_forget_context(&real->recorder.waits, context);
    fingerprinter_release(&real->recorder.replicas.fingerprinters[context]);
}

void recorder_release(struct gpu_recorder *recorder)
{
    replicas_release(&recorder->replicas);
    work_waits_release(&recorder->waits);
    name_map_release(&recorder->reasons);
    arena_release(&recorder->arena);
}

// It takes null too.
static const char *keep_reason(struct gpu_recorder *recorder, const char *reason)
{
    char *kept = reason ? name_map_find(&recorder->reasons, reason) : NULL;
    if (reason && !kept) {
        kept = arena_string(&recorder->arena, reason, strlen(reason));
        name_map_put(&recorder->reasons, kept, strlen(kept), kept);
    }
    return kept;
}

// Falling behind

static void forbid_entering(struct timeline_entry *entry, const char *reason)
{
    if (!entry || !entry->exact_until)
        return;
    entry->exact_until = 0;
    entry->why_inexact = reason;
}

static void fall_behind(struct real_gpu *real, const char *reason)
{
    struct gpu_recorder *recorder = &real->recorder;
    if (!recorder->why_behind)
        recorder->why_behind = reason;
    shared_header(real->process->device)->is_behind = true;
}

// Looking at memory

static int update_replicas(struct real_gpu *real, struct replica_update update)
{
    update.context = real->recorder.context;
    int status = replicas_update(real, &update);
    if (status == NO_ROOM_FOR_REPLICAS) {
        notice_add(real, "The run's history is turned off, because a copy of the GPU's allocations would take over "
                         "half of this machine's memory.");
        device_set_run_history(real->process->device, false);
    } else if (status != SUCCESS) {
        fall_behind(real, memory_was_unreadable);
    }
    return status;
}

static void note_change_by_entry(struct real_gpu *real, const struct region *region, uint64_t offset, uint64_t size)
{
    timeline_note_write(real->process, region, offset, size);

    // Another host thread may have set a flag that the kernel polled, which nothing would set a second time.
    const struct held_launch *hold = &real->hold;
    if (region->kind == REGION_PINNED && hold->launch && hold->record->survey.has_volatile_reads)
        forbid_entering(timeline_current_entry(real->process), may_have_polled_host);
}

static void open_unnamed_entry(struct real_gpu *real, const struct request *request, const char *reason)
{
    struct timeline_entry entry = {.kind = ENTRY_CLOSED_LAUNCH, .why_inexact = reason};
    if (request)
        entry.origin = request->origin;
    timeline_open_entry(real->process, entry);
}

static void note_change_between_entries(struct real_gpu *real, const struct region *region, uint64_t offset,
                                        uint64_t size)
{
    const char *why_behind = real->recorder.why_behind;
    bool has_entry = timeline_current_entry(real->process) != NULL;
    if (!has_entry && !why_behind && is_host_visible_kind(region->kind)) {
        timeline_note_host_write(real->process, region, offset, size);
        return;
    }

    if (!has_entry)
        open_unnamed_entry(real, NULL, why_behind ? why_behind : work_was_unseen);
    timeline_note_write(real->process, region, offset, size);
}

// Brings the timeline up to the present, if the GPU is idle. Gives whether it has.
static bool catch_up(struct real_gpu *real)
{
    struct gpu_recorder *recorder = &real->recorder;
    if (!work_waits_all_have_ended(real)) {
        fall_behind(real, work_overlapped);
        return false;
    }

    struct replica_update update = {.end = UINT64_MAX,
                                    .new_contents_are_changes = recorder->why_behind && recorder->has_caught_up,
                                    .note_change = note_change_between_entries};
    timeline_close_entry(real->process);
    int status = update_replicas(real, update);
    timeline_close_entry(real->process);
    if (status != SUCCESS)
        return false;

    recorder->has_caught_up = true;
    recorder->why_behind = NULL;
    return true;
}

// One piece of work

// The request has come with these details.
static void follow_request(struct real_gpu *real, unsigned context)
{
    struct gpu_recorder *recorder = &real->recorder;
    uint64_t unheld_launches = real->hold.details.unheld_launches;
    real->process->gpu.launch_count += unheld_launches - recorder->counted_launches;
    recorder->counted_launches = unheld_launches;
    recorder->context = context;
}

// Gives whether the work that is coming will run alone.
static bool prepare_for_work(struct real_gpu *real)
{
    struct gpu_recorder *recorder = &real->recorder;
    if (!real->process->timeline)
        return false;

    // Work from before the timeline began may be in any stream.
    if (!recorder->has_begun)
        gpu_wait_for_other_streams(real);
    recorder->has_begun = true;

    // The stream may be held up by a host function, an event or a wait for a value.
    if (!recorder->why_behind && work_waits_await_briefly(real, "") == NOT_READY) {
        fall_behind(real, work_overlapped);
        return false;
    }
    if (recorder->why_behind && work_waits_await(real, 0) == NOT_READY)
        return false;
    return catch_up(real);
}

static bool is_fault(int status)
{
    return status >= ILLEGAL_ADDRESS && status <= LAUNCH_FAILURE;
}

// Gives the open entry what has changed in the range, and closes it. `status` is that of the wait for its work.
static void finish_entry(struct real_gpu *real, int status, uint64_t start, uint64_t end)
{
    if (status == SUCCESS)
        status = update_replicas(
            real, (struct replica_update){.start = start, .end = end, .note_change = note_change_by_entry});

    // What a launch wrote before its fault is lost with the context, but it can still be run again.
    struct timeline_entry *entry = timeline_current_entry(real->process);
    if (status == NOT_READY) {
        fall_behind(real, work_overlapped);
        work_waits_add_unfinished(real, real->recorder.context);
    }
    if (entry && is_fault(status))
        entry->has_faulted = entry_is_launch(entry);
    else if (status != SUCCESS)
        forbid_entering(entry, real->recorder.why_behind ? real->recorder.why_behind : memory_was_unreadable);
    timeline_close_entry(real->process);
}

// `name` is null if the launch cannot be waiting for anything, and can thus be waited for however long it takes.
static void finish_launch(struct real_gpu *real, bool is_alone, const char *name)
{
    int status = NOT_READY;
    if (is_alone)
        status = name ? work_waits_await_briefly(real, name) : work_waits_await(real, INFINITY);
    finish_entry(real, status, 0, UINT64_MAX);
}

// A transfer writes its pages even if that changes nothing in them.
static void finish_transfer(struct real_gpu *real)
{
    struct process *process = real->process;
    struct transfer_shape shape = timeline_current_entry(process)->shape;
    for (uint64_t z = 0; z < shape.depth; z++) {
        for (uint64_t y = 0; y < shape.height; y++) {
            uint64_t row = transfer_row_address(&shape.to, y, z);
            const struct region *region = memory_map_find(&process->gpu.memory, row);
            if (region)
                timeline_note_write(process, region, row - region->start,
                                    MIN(shape.width, region->start + region->size - row));
        }
    }

    finish_entry(real, work_waits_await(real, INFINITY), shape.to.address, shape.to.address + shape.to_extent);
}

// Work that is not held

// Gives false if the payload is too short to start with the details.
static bool take_details(struct real_gpu *real, const struct client *client, size_t least_size)
{
    if (client->payload.count < least_size)
        return false;

    memcpy(&real->hold.details, client->payload.items, sizeof real->hold.details);
    follow_request(real, client->request.device);
    return true;
}

void recorder_serve_work_coming(struct real_gpu *real, struct client *client)
{
    bool is_alone = take_details(real, client, sizeof(struct tap_launch)) && prepare_for_work(real);
    if (!is_alone)
        real->recorder.waits.coming_work++;
    client_reply(client, (struct reply){.values = {is_alone}}, NULL);
}

static void open_closed_launch(struct real_gpu *real, const struct request *request, const char *name)
{
    struct timeline_entry entry = {.kind = ENTRY_CLOSED_LAUNCH,
                                   .origin = request->origin,
                                   .graph = request->graph_step.graph,
                                   .graph_node = request->graph_step.node,
                                   .graph_launch = request->graph_step.launch,
                                   .stream = request->stream,
                                   .gpu = process_gpu_of(real->process, request),
                                   .launch_number = real->process->gpu.launch_count,
                                   .name = *name ? name : "an unnamed kernel",
                                   .config = {.grid = request->launch.grid, .block = request->launch.block},
                                   .why_inexact = "its kernel has no PTX"};
    timeline_open_entry(real->process, entry);
}

// A transfer that was not alone gets an entry only if its call has waited for it and for all before it.
static void record_late_transfer(struct real_gpu *real, const struct request *request)
{
    fall_behind(real, work_overlapped);
    if (work_waits_await(real, 0) == NOT_READY) {
        work_waits_add_unfinished(real, real->recorder.context);
        return;
    }
    if (!catch_up(real) || request->kind == REQUEST_ACCESS)
        return;

    timeline_note_transfer(real->process, request);
    finish_transfer(real);
}

static void record_work(struct real_gpu *real, struct request *request, const struct tap_work *work, const char *text)
{
    request->kind = work->kind;
    request->stream = work->details.stream;
    if (work->kind == REQUEST_LAUNCH) {
        open_closed_launch(real, request, text);
        finish_launch(real, work->is_alone, text);
    } else if (!work->is_alone) {
        record_late_transfer(real, request);
    } else if (work->kind == REQUEST_ACCESS) {
        open_unnamed_entry(real, request, keep_reason(&real->recorder, text));
        finish_launch(real, true, text);
    } else {
        timeline_note_transfer(real->process, request);
        finish_transfer(real);
    }
}

static bool is_empty_transfer(const struct request *request, uint32_t kind)
{
    if (kind == REQUEST_FILL)
        return !request->fill.width || !request->fill.height;
    return kind == REQUEST_COPY && !(request->copy.width && request->copy.height && request->copy.depth);
}

void recorder_serve_work_submitted(struct real_gpu *real, struct client *client)
{
    struct tap_work work = {0};
    if (take_details(real, client, sizeof work))
        memcpy(&work, client->payload.items, sizeof work);
    if (!work.is_alone && real->recorder.waits.coming_work)
        real->recorder.waits.coming_work--;

    // The user may have turned history off and on again since the work was announced.
    struct request request = client->request;
    work.is_alone &= real->recorder.has_caught_up;
    if (real->process->timeline && work.was_accepted && !is_empty_transfer(&request, work.kind))
        record_work(real, &request, &work, client_payload_text(client) + sizeof work);
    request_reply_status(client, SUCCESS);
}

void recorder_serve_waited(struct real_gpu *real, struct client *client)
{
    struct device *device = real->process->device;
    if (take_details(real, client, sizeof(struct tap_launch)) && real->recorder.why_behind)
        catch_up(real);

    bool is_behind = false;
    VEC_EACH(process, device->processes)
        is_behind |= real_gpu_of(*process)->recorder.why_behind != NULL;
    shared_header(device)->is_behind = is_behind;
    request_reply_status(client, SUCCESS);
}

// Held launches

void recorder_begin_hold(struct real_gpu *real, unsigned context)
{
    follow_request(real, context);
    real->hold.is_alone = prepare_for_work(real);
}

void recorder_end_grid(struct real_gpu *real, struct rerun_caveats caveats)
{
    struct timeline_entry *entry = timeline_current_entry(real->process);
    if (!entry)
        return;

    entry->why_may_differ = caveats.why_may_differ;
    if (caveats.why_impossible)
        forbid_entering(entry, keep_reason(&real->recorder, caveats.why_impossible));

    const struct kernel_survey *survey = &real->hold.record->survey;
    bool may_wait = survey->may_wait || survey->uses_device_runtime || survey->why_not_on_cpu;
    finish_launch(real, real->hold.is_alone && !real->recorder.why_behind, may_wait ? entry->name : NULL);
}

void recorder_note_child_copy(struct real_gpu *real, struct device_copy copy)
{
    if (!real->process->timeline || !real->hold.is_alone || real->recorder.why_behind)
        return;

    timeline_note_child_copy(real->process, copy);
    finish_transfer(real);
}

void recorder_note_user_write(struct real_gpu *real, const struct region *region, uint64_t address, const void *bytes,
                              size_t size)
{
    timeline_note_write(real->process, region, address - region->start, size);
    replicas_write(real, region, address - region->start, bytes, size);
    timeline_close_entry(real->process);
}
