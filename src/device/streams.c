// Work and its order. All work waits in one list, in the order that it was submitted, and runs as soon as its stream
// allows. The thread that submitted it is held until it is done, so that the program is where the work is. It is let
// go early only if the work has to wait, since what it waits for may be that thread.
#include "device/real/real.h"
#include "engine/handover.h"

// How long a thread is held for a host function, which may be waiting for it.
static const double HOST_CALL_PATIENCE_SECONDS = 0.05;

static bool must_follow(const struct work *later, const struct work *earlier)
{
    const struct request *a = &later->request, *b = &earlier->request;
    if (later->awaited_serial == earlier->serial)
        return true;
    if (later->process != earlier->process || a->device != b->device || b->stream == NO_STREAM)
        return false;
    if (a->stream == NO_STREAM)
        return a->kind != REQUEST_WAIT_EVENT;
    return a->stream == b->stream || (a->stream == LEGACY_STREAM && !b->non_blocking) ||
           (b->stream == LEGACY_STREAM && !a->non_blocking);
}

bool work_is_blocked(const struct device *device, const struct work *work)
{
    for (const struct work *earlier = device->first_work; earlier && earlier != work; earlier = earlier->next)
        if (must_follow(work, earlier))
            return true;
    return false;
}

static struct region *region_to_free(struct process *process, struct memory_info wanted)
{
    struct region *region = memory_map_find(&process->gpu.memory, wanted.address);
    return region && region->start == wanted.address && !region->name && wanted.kind >> region->kind & 1 ? region
                                                                                                         : NULL;
}

static enum status check_work(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    struct request *request = &client->request;
    if (process->sticky_status)
        return process->sticky_status;
    if (request->kind == REQUEST_COPY || request->kind == REQUEST_FILL)
        return check_transfer(process, request, reply);
    if (request->kind == REQUEST_FREE)
        return region_to_free(process, request->memory) ? SUCCESS : INVALID_VALUE;
    if (request->kind != REQUEST_LAUNCH)
        return SUCCESS;
    const struct loaded_kernel *kernel =
        request->launch.kernel < process->kernels.count ? &process->kernels.items[request->launch.kernel] : NULL;
    if (!kernel || !kernel->module || client->payload.count != kernel->facts.parameter_bytes)
        return INVALID_DEVICE_FUNCTION;
    return check_launch(&process->model, kernel, &request->launch);
}

void submit_work(struct client *client)
{
    struct device *device = client->process->device;
    struct request *request = &client->request;
    struct reply reply = {0};
    reply.status = check_work(client, &reply);
    client->rejected = reply.status ? *request : (struct request){0};
    // On a GPU too, an asynchronous copy into the program's own memory ends before the call does.
    bool host_waits = request->waiting == WAIT_UNTIL_DONE || (reply.copy.by_shim && reply.copy.to == NOT_IN_POOL);
    if (reply.copy.by_shim)
        request->waiting = WAIT_UNTIL_DONE;
    struct work work = {.process = client->process,
                        .waiter = request->posted ? NULL : client,
                        .request = *request,
                        .serial = ++device->work_count,
                        .host_waits = host_waits};
    struct event_state *event = number_map_get(&device->events, request->values[0]);
    if (request->kind == REQUEST_WAIT_EVENT && event)
        work.awaited_serial = event->recording;
    if (reply.status == SUCCESS && request->waiting == WAIT_ONLY_ASK && work_is_blocked(device, &work))
        reply.status = NOT_READY;
    if (reply.status == SUCCESS)
        stream_order_submit(&work, request->waiting == WAIT_ONLY_ASK);
    if (reply.status != SUCCESS || request->waiting == WAIT_ONLY_ASK) {
        reply_to(client, reply, NULL);
        return;
    }
    if (request->kind == REQUEST_RECORD) {
        if (!event)
            number_map_put(&device->events, request->values[0], event = NEW(struct event_state));
        event->recording = work.serial;
    }
    if (request->kind == REQUEST_LAUNCH)
        work.parameters = memcpy(allocate(client->payload.count), client->payload.items, client->payload.count);
    *device->last_link = memcpy(NEW(struct work), &work, sizeof work);
    device->last_link = &(*device->last_link)->next;
}

static void release_waiter(struct work *work)
{
    struct reply reply = {0};
    if (work->request.waiting == WAIT_UNTIL_DONE)
        reply.status = work->process->sticky_status;
    if (reply.status == SUCCESS && work->request.waiting == WAIT_UNTIL_DONE &&
        (work->request.kind == REQUEST_COPY || work->request.kind == REQUEST_FILL))
        reply.status = check_transfer(work->process, &work->request, &reply);
    reply.payload_size = VEC_BYTES(work->guards);
    if (work->waiter)
        reply_to(work->waiter, reply, work->guards.items);
    work->waiter = NULL;
}

static void release_if_allowed(struct work *work)
{
    if (work->request.waiting == WAIT_NEVER)
        release_waiter(work);
}

static void end_launch(struct device *device, struct work *work)
{
    enum { BYTES_PER_STEP = 256 }; // Looking at this many costs about as much as a step.
    uint64_t effort = launch_time(work->launch) * BYTES_PER_STEP;
    launch_destroy(work->launch);
    if (work->process->real)
        real_end_launch(work);
    work->launch = NULL;
    if (work->process->tracks_regions)
        regions_settle(&work->process->gpu.memory, effort);
    merge_mirrors(work->process, true);
    if (device->current == work) {
        device->current = NULL;
        device->current_finished = false;
    }
}

void finish_work(struct device *device, struct work *work)
{
    if (work->launch)
        end_launch(device, work);
    stream_order_finish(work);
    release_waiter(work);
    struct event_state *event =
        work->request.kind == REQUEST_RECORD ? number_map_get(&device->events, work->request.values[0]) : NULL;
    if (event && event->recording == work->serial)
        *event = (struct event_state){0, seconds_now()};
    if (work->process->host_call == work)
        work->process->host_call = NULL;
    struct work **link = &device->first_work;
    while (*link != work)
        link = &(*link)->next;
    *link = work->next;
    if (!*link)
        device->last_link = link;
    VEC_EACH(child, work->queued)
        free((void *)child->config.parameters);
    VEC_EACH(child, work->spawned)
        free((void *)child->config.parameters);
    VEC_FREE(work->queued);
    VEC_FREE(work->early_reads);
    VEC_FREE(work->guards);
    VEC_FREE(work->spawned);
    free(work->parameters);
    free(work);
}

// With a client, only forgets that it waits.
void drop_work_of(struct device *device, const struct process *process, const struct client *client)
{
    for (struct work *work = device->first_work, *next; work; work = next) {
        next = work->next;
        if (client && work->waiter == client)
            work->waiter = NULL;
        else if (!client && work->process == process)
            finish_work(device, work);
    }
    if (client && client->process->host_call_client == client)
        client->process->host_call_client = NULL;
}

void spawn_child(void *context, const struct launch_config *config, bool tail)
{
    struct work *work = ((struct process *)context)->device->current;
    struct child_launch child = {*config, tail};
    size_t size = kernel_describe(config->kernel)->parameter_bytes;
    child.config.parameters = memcpy(allocate(size), config->parameters, size);
    VEC_PUSH(work->spawned, child);
}

void spawn_copy(void *context, struct device_copy copy, bool tail)
{
    VEC_PUSH(((struct process *)context)->device->current->spawned, {.tail = tail, .copy = copy});
}

static void perform_copy(struct process *process, struct device_copy copy)
{
    struct region *to = memory_map_find(&process->gpu.memory, copy.to);
    const struct region *from = memory_map_find(&process->gpu.memory, copy.from);
    if (process->real && to && from && to->is_remote && from->is_remote) {
        real_copy(process, copy);
        return;
    }
    if (to && from && region_holds(to, copy.to, copy.size) && region_holds(from, copy.from, copy.size)) {
        memmove(to->bytes + (copy.to - to->start), from->bytes + (copy.from - from->start), copy.size);
        region_define_as(to, copy.to - to->start, from, copy.from - from->start, copy.size);
    } else { // It was freed while the copy waited.
        process->sticky_status = ILLEGAL_ADDRESS;
    }
}

// A grid's children run before whatever followed it, and its tail launches after its other children.
static void begin_next_grid(struct device *device, struct work *work)
{
    checking_end_launch(work);
    end_launch(device, work);
    for (int tail = 1; tail >= 0; tail--)
        for (size_t i = work->spawned.count; i-- > 0;)
            if (work->spawned.items[i].tail == tail)
                VEC_PUSH(work->queued, work->spawned.items[i]);
    work->spawned.count = 0;
    while (work->queued.count && !VEC_LAST(work->queued).config.kernel)
        perform_copy(work->process, work->queued.items[--work->queued.count].copy);
    if (!work->queued.count) {
        finish_work(device, work);
        return;
    }
    struct launch_config config = work->queued.items[--work->queued.count].config;
    work->launch = launch_create(&work->process->gpu, &config);
    checking_begin_launch(work);
    free((void *)config.parameters);
}

// A kernel that never ends must not outlive its program.
static bool goes_on_unheard(struct work *work, const struct launch_control *control, struct device_event *event)
{
    struct launch_stop *stop = &event->stop;
    if (stop->outcome == LAUNCH_ALARMED)
        return !(event->finding = explain_alarm(work, stop));
    if (stop->outcome != LAUNCH_PAUSED || (control->interrupt && *control->interrupt) ||
        launch_time(work->launch) >= control->until)
        return false;
    child_has_changed = false;
    stop->outcome = program_has_ended(work->process->device) ? LAUNCH_WAITING : LAUNCH_PAUSED;
    return stop->outcome == LAUNCH_PAUSED;
}

// Gives false if a real GPU has something to say first.
static bool run_to_stop(struct work *work, const struct launch_control *control, struct device_event *event)
{
    struct launch_stop *stop = &event->stop;
    do {
        if (!work->process->real)
            launch_run(work->launch, control, stop);
        else if (!real_run(work, control, stop))
            return false;
    } while (goes_on_unheard(work, control, event));
    if (stop->outcome == LAUNCH_WAITING && spins_for_ever(work))
        *stop = (struct launch_stop){
            LAUNCH_FAULTED,
            launch_waiting_thread(work->launch),
            {FAULT_DEADLOCK, .detail = "the kernel waits for a write that nothing is left to make"}};
    if (stop->outcome == LAUNCH_FAULTED)
        event->finding = explain_fault(work, stop);
    return true;
}

// Other work is about to change memory under a launch that waits, so its past can no longer be gone back to.
static void disturb_current(struct device *device)
{
    device->disturbed = device->current && device->current->launch;
    if (device->disturbed)
        launch_forget(device->current->launch);
}

static void run_launch(struct device *device, struct work *work, const struct launch_control *control,
                       const struct launch *subject, struct device_event *event)
{
    const struct launch_request *request = &work->request.launch;
    if (!work->launch) {
        work->launch = launch_create(
            &work->process->gpu,
            &(struct launch_config){work->process->kernels.items[request->kernel].kernel, request->grid, request->block,
                                    request->cluster, request->dynamic_shared, request->cooperative, work->parameters});
        if (work->first_block)
            launch_skip_to(work->launch, work->first_block);
        checking_begin_launch(work);
    }
    if (device->current != work)
        disturb_current(device);
    bool switched = device->current != work || device->disturbed;
    device->disturbed = false;
    device->current = work;
    *event = (struct device_event){.kind = DEVICE_LAUNCH_RUNS, .launch = work->launch};
    if (switched && (device->options.debugging || device->options.announces_launches))
        return;
    struct launch_control own = *control;
    own.attention = &child_has_changed;
    if (work->launch != subject) {
        own.on_follow = NULL;
        own.until = TIME_UNKNOWN;
    }
    double start = seconds_now();
    event->kind = DEVICE_LAUNCH_STOPS;
    if (!run_to_stop(work, &own, event)) {
        take_event(device, event);
        return;
    }
    device->statistics.seconds += seconds_now() - start;
    // A launch that waits lets later ones have a turn. One that was stopped goes on before any other.
    device->resume_after =
        event->stop.outcome == LAUNCH_FINISHED ? 0 : work->serial - (event->stop.outcome != LAUNCH_WAITING);
    device->current_finished = event->stop.outcome == LAUNCH_FINISHED;
    if (device->current_finished) {
        device->statistics.launches++;
        device->statistics.blocks += dim3_volume(launch_describe(work->launch)->grid);
    } else if (event->stop.outcome == LAUNCH_WAITING) {
        merge_mirrors(work->process, false);
        release_if_allowed(work);
    }
}

static void advance_host_call(struct work *work)
{
    struct process *process = work->process;
    if (!work->patience_until)
        work->patience_until = seconds_now() + HOST_CALL_PATIENCE_SECONDS;
    if (!process->host_call && process->host_call_client) {
        reply_to(process->host_call_client, (struct reply){.values = {work->request.values[0]}}, NULL);
        process->host_call_client = NULL;
        process->host_call = work;
    } else if (seconds_now() > work->patience_until) {
        release_if_allowed(work);
    }
}

static void perform(struct work *work)
{
    const struct request *request = &work->request;
    struct region *region = request->kind == REQUEST_FREE ? region_to_free(work->process, request->memory) : NULL;
    if (request->kind == REQUEST_COPY || request->kind == REQUEST_FILL) {
        perform_transfer(work->process, request);
        if (!work->process->sticky_status)
            checking_note_transfer(work);
    } else if (request->kind == REQUEST_REVIVE) {
        revive_region(work->process, request->values[0]);
    } else if (region) {
        checking_note_free(work, region);
        region->end = keep_origin(work->process, request->origin);
        free_region(work->process, region);
    }
}

bool advance_work(struct device *device, const struct launch_control *control, const struct launch *subject,
                  struct device_event *event, bool *busy)
{
    if (device->current_finished)
        begin_next_grid(device, device->current);
    for (struct work *work = device->first_work, *next; work && !device->unreported.count; work = next) {
        next = work->next;
        if (work->process->sticky_status && work->process->host_call != work) {
            finish_work(device, work);
        } else if (work_is_blocked(device, work)) {
            release_if_allowed(work);
        } else if (work->request.kind == REQUEST_HOST_CALL) {
            advance_host_call(work);
        } else if (work->request.kind != REQUEST_LAUNCH) {
            if (work->request.kind < REQUEST_HOST_CALL)
                disturb_current(device);
            perform(work);
            finish_work(device, work);
        } else if (work->serial <= device->resume_after) {
            *busy = true;
        } else {
            run_launch(device, work, control, subject, event);
            return true;
        }
    }
    device->resume_after = 0;
    return false;
}

void device_abandon_launch(struct device *device, const struct fault *fault)
{
    device->current->process->sticky_status = fault_status(fault);
    finish_work(device, device->current);
}

bool device_has_launch(const struct device *device, const struct launch *launch)
{
    return device->current && device->current->launch == launch;
}
