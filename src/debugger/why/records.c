// The session's own launch is recorded through its own history, and any other through a past.
#include "debugger/why/records.h"

#include "debugger/authors.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "device/timeline/long_replays.h"
#include "device/timeline/past.h"
#include "engine/history.h"
#include "engine/loading.h"

// Beyond either of these, the oldest record is dropped. It is made again if it is needed.
enum { MOST_RECORD_BYTES = 256 << 20, MOST_RECORDS = 256 };

struct source_position host_position_of(struct explanation *why, const uint64_t *origin)
{
    struct debugger *debugger = why->debugger;
    if (!origin)
        return (struct source_position){0};

    struct timeline_status status = timeline_status(debugger->device);
    pid_t pid = status.is_kept ? status.pid : device_program_pid(debugger->device);
    AUTO_ARENA struct arena arena = {0};
    size_t count = 0;
    const struct host_line *lines =
        device_caller_lines(debugger->device, (struct host_caller){.pid = pid, .origin = origin}, &arena, &count);
    if (!count)
        return (struct source_position){0};

    const struct host_line *line = lines;
    for (size_t i = count; i-- > 0;)
        if (debugger_is_own_file(debugger, lines[i].file))
            line = &lines[i];
    return (struct source_position){arena_format(&why->arena, "%s", line->file), line->line};
}

// Whether the session's launch has gone otherwise than the timeline would run it.
static bool session_is_private(const struct debugger *debugger)
{
    if (!debugger->launch)
        return false;
    return debugger_run_time(debugger).entry == NO_ENTRY || !history_is_whole(debugger) ||
           debugger_history_status(debugger).is_partial || debugger->travel.is_reordered;
}

static bool is_of_own_launch(const struct explanation *why, const struct why_record *record)
{
    const struct debugger *debugger = why->debugger;
    return debugger->launch && record->entry == debugger_run_time(debugger).entry &&
           record->is_private == session_is_private(debugger);
}

static struct error *out_of_reach(void)
{
    return error_new("That part of the present launch cannot be looked into from here. `goto present` first.");
}

// Launches

static void detach_launch(struct explanation *why)
{
    if (why->attached && why->attached->flow)
        dataflow_set_launch(why->attached->flow, NULL);
    why->attached = NULL;
}

// The launch is run as far as it is needed, so that each of its blocks can then start from a checkpoint.
static struct error *find_past_launch(struct explanation *why, const struct why_record *record, struct launch **launch)
{
    struct debugger *debugger = why->debugger;
    if (record->is_private)
        return out_of_reach();
    if (record->entry < timeline_status(debugger->device).first_known)
        return error_new("That launch is no longer in the history.");

    if (!why->past)
        why->past = past_open(debugger->device);
    if (past_entry(why->past) != record->entry || !past_launch(why->past)) {
        detach_launch(why);
        TRY(past_go_to(why->past, record->entry, &debugger->interrupt));
        past_start_launch(why->past);
    }

    *launch = past_launch(why->past);
    if (launch_time(*launch) >= record->until || dim3_volume(launch_describe(*launch)->grid) == 1)
        return NULL;

    struct launch_control control = {.until = record->until, .interrupt = &debugger->interrupt};
    struct launch_stop stop;
    replay_with_progress(debugger->device, *launch, &control, &stop);
    return debugger->interrupt ? error_new("Interrupted.") : NULL;
}

static struct error *find_launch(struct explanation *why, const struct why_record *record, struct launch **launch)
{
    if (!is_of_own_launch(why, record))
        return find_past_launch(why, record, launch);

    *launch = why->debugger->launch;
    return NULL;
}

// Records

static void unload(struct explanation *why, struct why_record *record)
{
    if (!record->flow)
        return;

    why->loaded_bytes -= MIN(why->loaded_bytes, dataflow_bytes(record->flow));
    dataflow_destroy(record->flow);
    record->flow = NULL;
}

static void describe_launch(struct explanation *why, struct why_record *record, const struct launch *launch)
{
    record->kernel = kernel_describe(launch_describe(launch)->kernel);
    record->launch_number = launch_number(launch);
    if (record->entry != NO_ENTRY)
        record->launch_number = timeline_entry(why->debugger->device, record->entry)->launch_number;
}

// On a real GPU, the block may be in another segment than the session is.
static struct error *record_in_segment(struct explanation *why, struct why_record *record, struct launch *launch)
{
    struct debugger *debugger = why->debugger;
    struct bookmark now = bookmark_now(debugger);
    replay_to(debugger, enter_segment_of(debugger, (struct bookmark){record->segment, record->until}));

    struct error *error;
    if (bookmark_now(debugger).segment.time == record->segment.time)
        error = dataflow_record(launch, record->block, record->until, &debugger->interrupt, &record->flow);
    else
        error = error_new("An earlier block could not be run again.");

    replay_to(debugger, enter_segment_of(debugger, now));
    return error;
}

static bool is_in_other_segment(const struct explanation *why, const struct why_record *record)
{
    return record->is_private && record->segment.time != bookmark_now(why->debugger).segment.time;
}

static struct error *load(struct explanation *why, struct why_record *record)
{
    if (record->flow && (dataflow_is_whole(record->flow) || why->attached == record))
        return NULL;

    struct launch *launch;
    TRY(find_launch(why, record, &launch));
    detach_launch(why);
    if (record->flow) {
        dataflow_set_launch(record->flow, is_in_other_segment(why, record) ? NULL : launch);
        why->attached = record;
        return NULL;
    }

    while (why->loaded.count && (why->loaded_bytes > MOST_RECORD_BYTES || why->loaded.count > MOST_RECORDS)) {
        unload(why, why->loaded.items[0]);
        VEC_REMOVE(why->loaded, 0);
    }

    if (is_in_other_segment(why, record))
        TRY(record_in_segment(why, record, launch));
    else
        TRY(dataflow_record(launch, record->block, record->until, &why->debugger->interrupt, &record->flow));

    describe_launch(why, record, launch);
    why->loaded_bytes += dataflow_bytes(record->flow);
    VEC_PUSH(why->loaded, record);
    if (is_in_other_segment(why, record))
        dataflow_set_launch(record->flow, NULL);
    why->attached = record;
    return NULL;
}

// One record should serve every question about its block, so it goes as far as the launch can be run again.
static uint64_t choose_end(const struct explanation *why, const struct why_record *record, uint64_t time)
{
    if (is_of_own_launch(why, record))
        return is_in_other_segment(why, record) ? time : MAX(time, launch_time(why->debugger->launch));
    if (record->is_private)
        return time;

    const struct timeline_entry *entry = timeline_entry(why->debugger->device, record->entry);
    return MAX(time, MIN(entry->duration, entry->exact_until));
}

struct error *record_of_block(struct explanation *why, struct run_time time, const struct segment *own_segment,
                              struct dim3 block, struct why_record **result)
{
    bool is_private = own_segment && session_is_private(why->debugger);
    struct segment segment = is_private ? *own_segment : (struct segment){0};
    uint64_t key = HASH_OF(time.entry, is_private, segment.time, block.x, block.y, block.z);
    struct why_record *record = number_map_get(&why->records, key);
    if (!record) {
        record = ARENA_NEW(&why->arena, struct why_record);
        *record =
            (struct why_record){.entry = time.entry, .block = block, .is_private = is_private, .segment = segment};
        number_map_put(&why->records, key, record);
    }

    if (!record->until || record->until < time.time) {
        unload(why, record);
        record->until = choose_end(why, record, time.time);
    }

    *result = record;
    return load(why, record);
}

struct error *record_trace(struct explanation *why, struct why_record *record, struct flow_place place,
                           struct flow_node *node)
{
    if (why->debugger->interrupt)
        return error_new("Interrupted.");

    TRY(load(why, record));
    return dataflow_trace(record->flow, place, node);
}

struct error *record_trace_input(struct explanation *why, struct why_record *record, const struct flow_node *reader,
                                 struct flow_input input, struct flow_node *node)
{
    // Such memory has a value only just after its reader has been traced.
    if (input.place.space == FLOW_IN_GLOBAL && reader->kind != FLOW_BRANCH)
        TRY(record_trace(why, record, reader->place, node));
    return record_trace(why, record, input.place, node);
}

// Writes

// The user may have gone back since the record was made.
static bool can_ask_session(const struct explanation *why, const struct why_record *reader, uint64_t time)
{
    struct run_time now = debugger_run_time(why->debugger);
    if (reader->entry != now.entry)
        return reader->entry < now.entry && !reader->is_private;
    return is_of_own_launch(why, reader) && (time <= now.time || is_in_other_segment(why, reader));
}

struct error *records_ask_timeline(struct explanation *why, const struct write_query *query, struct last_write *writes)
{
    if (!why->search)
        why->search = write_search_open(why->debugger->device, &why->debugger->interrupt);
    return write_search_find(why->search, query, writes);
}

struct error *records_find_write(struct explanation *why, const struct why_record *reader, uint64_t time,
                                 uint64_t address, uint64_t size, struct last_write *write)
{
    struct debugger *debugger = why->debugger;
    struct run_time before = reader ? (struct run_time){reader->entry, time} : debugger_run_time(debugger);
    if (!reader || can_ask_session(why, reader, time)) {
        if (!why->finder)
            why->finder = write_finder_open(debugger);
        return write_finder_find(why->finder, before, &address, 1, size, write);
    }

    if (reader->is_private)
        return out_of_reach();
    return records_ask_timeline(why, &(struct write_query){before, &address, 1, size}, write);
}

struct error *record_go_to(struct debugger *debugger, const struct why_record *record, struct run_place place,
                           struct stop *stop)
{
    // Only the present launch can have changed, and going to it is what tells whether it has.
    bool is_present = record->entry != NO_ENTRY && record->entry == timeline_status(debugger->device).present;
    if (is_present && record->is_private && debugger_past_launch(debugger))
        TRY(enter_launch(debugger, record->entry));
    if (is_present && !record->is_private && !debugger_past_launch(debugger) && session_is_private(debugger))
        return error_new("That was before the start of this launch's history, so it cannot be gone to.");

    if (record->is_private && record->segment.time != bookmark_now(debugger).segment.time) {
        focus_end_preview(debugger);
        enter_segment_of(debugger, (struct bookmark){record->segment, place.time});
    }
    return debugger_goto_place(debugger, place, stop);
}

void records_end_question(struct explanation *why)
{
    detach_launch(why);
    write_finder_close(why->finder);
    write_search_close(why->search);
    past_close(why->past);
    why->finder = NULL;
    why->search = NULL;
    why->past = NULL;
    why->effort = 0;

    // Running a launch again may have made its warps anew.
    struct debugger *debugger = why->debugger;
    if (has_kernel(debugger))
        list_frames(debugger, focused_thread(debugger), debugger->focus.shown, &debugger->focus.frames);
}

void records_discard(struct explanation *why)
{
    VEC_EACH(record, why->loaded)
        unload(why, *record);
    VEC_FREE(why->loaded);
    number_map_release(&why->records);
}
