#include "device/scheduler.h"

#include "base/assert.h"
#include "base/clock.h"
#include "device/backend.h"
#include "device/checking.h"
#include "device/clients.h"
#include "device/exchanges.h"
#include "device/memory.h"
#include "device/ordering.h"
#include "device/process.h"
#include "device/reports/faults.h"
#include "device/reports/suspicions.h"
#include "device/reports/word_waits.h"
#include "device/state.h"
#include "device/stream_races.h"
#include "device/timeline/recording.h"
#include "device/timeline/visit.h"
#include "device/transfers.h"
#include "device/words.h"
#include "engine/blocks.h"
#include "engine/handover.h"
#include "engine/history.h"
#include "engine/host_polls.h"

// How long a thread is held for a host function, which may be waiting for that very thread.
static const double HOST_CALL_HOLD_SECONDS = 0.05;

// Launches

static void begin_first_grid(struct work *work)
{
    const struct launch_request *request = &work->request.launch;
    struct launch_config config = {.kernel = process_kernel(work->process, request->kernel)->kernel,
                                   .grid = request->grid,
                                   .block = request->block,
                                   .cluster = request->cluster,
                                   .dynamic_shared = request->dynamic_shared,
                                   .cooperative = request->cooperative,
                                   .parameters = work->parameters};
    work->launch = launch_create(&work->process->gpu, &config);

    if (work->first_block)
        launch_skip_to(work->launch, work->first_block);
    checking_begin_launch(work);
}

// Replaces a finished grid with the next that the work has, or else finishes the work.
static void begin_next_grid(struct work *work)
{
    checking_end_launch(work);
    work_end_launch(work);

    work->has_begun_children = true;
    work->launch = child_launches_start_next(work);
    if (work->launch)
        checking_begin_launch(work);
    else
        work_finish(work);
}

// Other work is about to change memory under a launch that waits, so that launch cannot go back any more.
static void disturb_current(struct work_queue *queue)
{
    queue->current_is_disturbed = queue->current && queue->current->launch;
    if (queue->current_is_disturbed)
        launch_forget(queue->current->launch);
}

// Gives whether anything else has run since this work's last turn.
static bool make_current(struct work_queue *queue, struct work *work)
{
    if (queue->current != work)
        disturb_current(queue);
    bool has_switched = queue->current != work || queue->current_is_disturbed;

    queue->current = work;
    queue->current_is_disturbed = false;
    return has_switched;
}

static bool caller_asked_for_pause(const struct work *work, const struct launch_control *control)
{
    return (control->interrupt && *control->interrupt) || launch_time(work->launch) >= control->until;
}

// Deals with the stops that the device's caller need not hear of. Gives true if the launch is to go straight on.
static bool absorb_stop(struct work *work, const struct launch_control *control, struct device_event *event)
{
    struct launch_stop *stop = &event->stop;
    if (stop->outcome == LAUNCH_ALARMED) {
        event->finding = report_suspicions(work, stop);
        return !event->finding;
    }
    if (stop->outcome != LAUNCH_PAUSED || caller_asked_for_pause(work, control))
        return false;

    if (work->process->exchanges && launch_polls_host(work->launch)) {
        stop->outcome = LAUNCH_WAITING;
        return false;
    }

    // Otherwise the pause may have come from the end of one of warpstep's children. A kernel that never ends must not
    // outlive its program, so if that has ended, the launch gives up its turn and the device's loop finds out.
    program_may_have_ended = false;
    if (!program_has_ended(&work->process->device->program))
        return true;
    stop->outcome = LAUNCH_WAITING;
    return false;
}

// A Windows process's writes arrive only between turns, so a kernel that polls for them must give up its turn now and
// then. A pause wastes the blocks that have run ahead, so one that does not poll is looked at less and less often.
static uint64_t time_of_next_look(const struct work *work)
{
    enum { STEPS_BEFORE_FIRST_LOOK = 1 << 24, STEPS_WHILE_POLLING = 1 << 20 };
    if (!work->process->exchanges)
        return TIME_UNKNOWN;

    uint64_t now = launch_time(work->launch);
    if (launch_polls_host(work->launch))
        return now + STEPS_WHILE_POLLING;
    return now + MAX(now, STEPS_BEFORE_FIRST_LOOK);
}

// Gives false, with no stop, if the backend has raised an event that must be heard first.
static bool run_to_stop(struct work *work, const struct launch_control *control, struct device_event *event)
{
    struct launch_stop *stop = &event->stop;
    struct launch_control limited = *control;
    do {
        limited.until = MIN(control->until, time_of_next_look(work));
        if (!work->process->device->backend->run(work, &limited, stop))
            return false;
    } while (absorb_stop(work, control, event));

    if (stop->outcome == LAUNCH_WAITING && deadlock_note_wait(work)) {
        *stop = (struct launch_stop){
            .outcome = LAUNCH_FAULTED,
            .thread = launch_waiting_thread(work->launch),
            .fault = {.kind = FAULT_DEADLOCK, .detail = "the kernel waits for a write that nothing is left to make"},
        };
    }
    if (stop->outcome == LAUNCH_FAULTED)
        event->finding = report_fault(work, stop);
    return true;
}

static void count_finished_grid(struct device *device, struct work *work)
{
    if (work->is_counted)
        return;

    work->is_counted = true;
    device->statistics.launches++;
    device->statistics.blocks += dim3_volume(launch_describe(work->launch)->grid);
}

static void end_turn(struct device *device, struct work *work, enum launch_outcome outcome)
{
    struct work_queue *queue = &device->queue;
    queue->current_is_finished = outcome == LAUNCH_FINISHED;
    exchanges_note_launch(work->process, work->launch);

    if (outcome == LAUNCH_FINISHED) {
        queue->resume_after = 0;
        count_finished_grid(device, work);
    } else if (outcome == LAUNCH_WAITING) {
        // Later launches and the host get their turns while this one waits.
        queue->resume_after = work->serial;
        timeline_note_launch_waits(work);
        mirrors_sync(work->process);
        work_release_asynchronous_waiter(work);
    } else {
        // A stopped launch resumes before any other.
        queue->resume_after = work->serial - 1;
    }
}

static struct launch_control control_for(const struct launch *launch, const struct launch_control *callers,
                                         const struct launch *subject)
{
    struct launch_control control = *callers;
    control.attention = &program_may_have_ended;
    if (launch != subject) {
        control.on_follow = NULL;
        control.until = TIME_UNKNOWN;
    }
    return control;
}

// Every turn ends with an event.
static void give_turn(struct device *device, struct work *work, const struct launch_control *callers_control,
                      const struct launch *subject, struct device_event *event)
{
    if (!work->launch)
        begin_first_grid(work);

    bool has_switched = make_current(&device->queue, work);
    timeline_note_launch_runs(work);
    if (has_switched && (device->options.debugging || device->options.announces_launches)) {
        *event = (struct device_event){.kind = DEVICE_LAUNCH_RUNS, .launch = work->launch};
        return;
    }

    struct launch_control control = control_for(work->launch, callers_control, subject);
    double start = seconds_now();
    *event = (struct device_event){.kind = DEVICE_LAUNCH_STOPS, .launch = work->launch};
    if (!run_to_stop(work, &control, event)) {
        *event = event_take(&device->pending_event);
        return;
    }

    device->statistics.seconds += seconds_now() - start;
    end_turn(device, work, event->stop.outcome);
}

// Other work

// The shim has one thread that runs host functions. The work ends when that thread asks for the next.
static void advance_host_call(struct work *work)
{
    struct process *process = work->process;
    if (!work->release_waiter_at)
        work->release_waiter_at = seconds_now() + HOST_CALL_HOLD_SECONDS;

    if (!process->host_call && process->host_call_client) {
        client_reply(process->host_call_client, (struct reply){.host_call = work->request.host_call}, NULL);
        process->host_call_client = NULL;
        process->host_call = work;
    } else if (seconds_now() > work->release_waiter_at) {
        work_release_asynchronous_waiter(work);
    }
}

static void perform_free(struct work *work)
{
    struct region *region = memory_find_to_free(work->process, work->request.memory);
    if (!region)
        return;

    checking_note_free(work, region);
    region->end = process_keep_origin(work->process, work->request.origin);
    memory_free(work->process, region);
}

static void perform_transfer(struct work *work)
{
    if (work->request.kind == REQUEST_WRITE_WORD) {
        timeline_note_transfer(work->process, &work->request);
        word_write(work->process, &work->request);
    } else {
        transfer_perform(work->process, &work->request);
    }

    if (!work->process->sticky_status)
        checking_note_transfer(work);
}

// This is for work that is done in one go.
static void perform(struct work_queue *queue, struct work *work)
{
    switch (work->request.kind) {
    case REQUEST_COPY:
    case REQUEST_FILL:
    case REQUEST_ACCESS:
    case REQUEST_WRITE_WORD:
        disturb_current(queue);
        perform_transfer(work);
        break;
    case REQUEST_FREE:
        disturb_current(queue);
        perform_free(work);
        break;
    case REQUEST_REVIVE:
        disturb_current(queue);
        memory_revive(work->process, work->request.graph_memory);
        stream_races_note_allocation(work, work->request.graph_memory);
        break;
    case REQUEST_BEGIN_MEMORY:
        stream_races_note_allocation(work, work->request.memory.address);
        break;
    default:
        // An event or a wait has nothing to do but take its turn.
        break;
    }
    work_finish(work);
}

// A wait that can never end fails as a kernel's would, and the rest of the process's work with it.
static void advance_word_wait(struct work *work)
{
    if (word_wait_is_over(work->process, &work->request)) {
        perform(&work->process->device->queue, work);
    } else if (deadlock_note_word_wait(work)) {
        report_endless_word_wait(work);
        work->process->sticky_status = LAUNCH_TIMEOUT;
    } else {
        work_release_asynchronous_waiter(work);
    }
}

enum schedule_result scheduler_advance(struct device *device, const struct launch_control *control,
                                       const struct launch *subject, struct device_event *event)
{
    struct work_queue *queue = &device->queue;
    if (queue->current_is_finished)
        begin_next_grid(queue->current);

    enum schedule_result result = SCHEDULE_IDLE;
    for (struct work *work = queue->first, *next; work && !finding_log_has_unreported(&device->findings); work = next) {
        next = work->next;

        // After a fault a GPU does no more work, but a host function that has started runs on.
        bool is_cancelled = work->process->sticky_status && work->process->host_call != work;
        if (is_cancelled) {
            work_finish(work);
        } else if (work_is_blocked(queue, work)) {
            work_release_asynchronous_waiter(work);
        } else if (work->request.kind == REQUEST_AWAIT_WORD) {
            advance_word_wait(work);
        } else if (work->request.kind == REQUEST_HOST_CALL) {
            advance_host_call(work);
        } else if (work->request.kind != REQUEST_LAUNCH) {
            perform(queue, work);
        } else if (work->serial <= queue->resume_after) {
            result = SCHEDULE_BUSY;
        } else {
            give_turn(device, work, control, subject, event);
            return SCHEDULE_HAS_EVENT;
        }
    }

    queue->resume_after = 0;
    return result;
}

// The error that a GPU gives the program.
static enum status status_of_fault(enum fault_kind kind)
{
    switch (kind) {
    case FAULT_ADDRESS:
    case FAULT_READ_ONLY:
    case FAULT_STACK_OVERFLOW:
        return ILLEGAL_ADDRESS;
    case FAULT_MISALIGNED:
        return MISALIGNED_ADDRESS;
    case FAULT_WRONG_SPACE:
        return INVALID_ADDRESS_SPACE;
    case FAULT_BAD_CALL:
        return INVALID_PC;
    case FAULT_ASSERT:
        return ASSERTION;
    case FAULT_DEADLOCK:
        return LAUNCH_TIMEOUT;
    case FAULT_ILLEGAL:
    case FAULT_UNSUPPORTED:
        return ILLEGAL_INSTRUCTION;
    default:
        return LAUNCH_FAILURE;
    }
}

void device_abandon_launch(struct device *device, const struct fault *fault)
{
    struct work *work = device->queue.current;
    ASSERT(work);
    work->process->sticky_status = status_of_fault(fault->kind);
    work_finish(work);
}

bool device_has_launch(const struct device *device, const struct launch *launch)
{
    const struct work *work = device_current_work(device);
    return work && work->launch == launch;
}
