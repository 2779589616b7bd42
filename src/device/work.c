#include "device/work.h"

#include "base/assert.h"
#include "device/backend.h"
#include "device/clients.h"
#include "device/cuda_events.h"
#include "device/exchanges.h"
#include "device/limits.h"
#include "device/memory.h"
#include "device/ordering.h"
#include "device/process.h"
#include "device/state.h"
#include "device/stream_races.h"
#include "device/timeline/recording.h"
#include "device/timeline/switching.h"
#include "device/transfers.h"
#include "device/words.h"

void work_queue_init(struct work_queue *queue)
{
    *queue = (struct work_queue){.last_link = &queue->first};
}

static void enqueue(struct work_queue *queue, struct work *work)
{
    *queue->last_link = work;
    queue->last_link = &work->next;
}

static void dequeue(struct work_queue *queue, const struct work *work)
{
    struct work **link = &queue->first;
    while (*link != work) {
        ASSERT(*link);
        link = &(*link)->next;
    }

    *link = work->next;
    if (!work->next)
        queue->last_link = link;
}

// Submitting

static enum status check_launch(struct client *client)
{
    struct launch_request *launch = &client->request.launch;
    const struct loaded_kernel *kernel = process_kernel(client->process, launch->kernel);
    if (!kernel || !kernel->module || client->payload.count != kernel->facts.parameter_bytes)
        return INVALID_DEVICE_FUNCTION;
    return limits_check_launch(&client->process->model, kernel, launch);
}

static enum status check_request(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    const struct request *request = &client->request;
    if (process->sticky_status)
        return process->sticky_status;

    switch (request->kind) {
    case REQUEST_LAUNCH:
        return check_launch(client);
    case REQUEST_COPY:
    case REQUEST_FILL:
    case REQUEST_ACCESS:
        return transfer_check(process, request, reply);
    case REQUEST_WRITE_WORD:
    case REQUEST_AWAIT_WORD:
        return word_check(process, request);
    case REQUEST_FREE:
        return memory_find_to_free(process, request->memory) ? SUCCESS : INVALID_VALUE;
    default:
        return SUCCESS;
    }
}

// `checked` is the reply as check_request left it.
static struct work describe_work(struct client *client, const struct reply *checked)
{
    struct device *device = client->process->device;
    struct request *request = &client->request;

    struct transfer_timing timing = {0};
    bool host_waits = request->waiting == WAIT_UNTIL_DONE;
    if (request_is_transfer(request)) {
        timing = transfer_timing(client->process, request);
        host_waits = timing.host_waits;
        request->waiting = (uint8_t)timing.waiting;
    }

    // The shim makes such a copy itself when the reply comes, so the reply must wait for the copy's turn.
    if (checked->copy.by_shim)
        request->waiting = WAIT_UNTIL_DONE;

    device->queue.last_serial++;
    struct work work = {.process = client->process,
                        .request = *request,
                        .serial = device->queue.last_serial,
                        .waiter = request->posted ? NULL : client,
                        .host_waits = host_waits,
                        .timing = timing};
    if (request->kind == REQUEST_WAIT_EVENT)
        work.awaited_serial = cuda_event_recorder(device, request->event);
    return work;
}

// As cudaStreamQuery and cudaEventQuery do, this asks whether a wait would end at once.
static enum status answer_query(const struct work *wait)
{
    if (work_is_blocked(&wait->process->device->queue, wait))
        return NOT_READY;

    stream_races_note_query(wait);
    return SUCCESS;
}

void work_submit(struct client *client)
{
    struct device *device = client->process->device;
    const struct request *request = &client->request;
    struct reply reply = {0};
    reply.status = check_request(client, &reply);
    client->rejected_work = reply.status == SUCCESS ? (struct request){0} : *request;

    struct work described = describe_work(client, &reply);
    bool is_query = request->waiting == WAIT_ONLY_ASK;
    if (reply.status == SUCCESS && is_query)
        reply.status = answer_query(&described);
    if (reply.status != SUCCESS || is_query) {
        client_reply(client, reply, NULL);
        return;
    }

    struct work *work = NEW(struct work);
    *work = described;
    if (request->kind == REQUEST_ENTER_NODE)
        stream_races_note_node(work, (const struct node_edge *)client->payload.items,
                               client->payload.count / sizeof(struct node_edge));
    else
        stream_races_note_submission(work);
    if (request->kind == REQUEST_RECORD)
        cuda_event_begin_record(device, request->event, work->serial);
    if (request->kind == REQUEST_LAUNCH)
        work->parameters = memcpy(allocate(client->payload.count), client->payload.items, client->payload.count);
    enqueue(&device->queue, work);
}

// Finishing

static void release_waiter(struct work *work)
{
    struct reply reply = {0};
    if (work->request.waiting != WAIT_NEVER) {
        reply.status = work->process->sticky_status;

        // The shim needs the offsets in the pool, if the transfer is its to make.
        bool needs_offsets = request_is_transfer(&work->request) || work->request.kind == REQUEST_ACCESS;
        if (reply.status == SUCCESS && needs_offsets)
            reply.status = transfer_check(work->process, &work->request, &reply);
    }

    if (work->waiter)
        client_reply(work->waiter, reply, NULL);
    work->waiter = NULL;
}

void work_release_asynchronous_waiter(struct work *work)
{
    if (work->request.waiting == WAIT_NEVER)
        release_waiter(work);
}

void work_end_launch(struct work *work)
{
    struct process *process = work->process;
    struct device *device = process->device;
    uint64_t steps = launch_time(work->launch);

    exchanges_note_launch(process, work->launch);
    timeline_note_launch_ends(work);
    launch_destroy(work->launch);
    if (device->backend->end_launch)
        device->backend->end_launch(work);
    work->launch = NULL;
    work->is_counted = false;

    // Looking for regions that are now wholly written may take about as long as the launch did.
    enum { BYTES_PER_STEP = 256 };
    if (process->tracks_regions)
        regions_settle(&process->gpu.memory, steps * BYTES_PER_STEP);
    mirrors_end_launch(process);

    if (device->queue.current == work) {
        device->queue.current = NULL;
        device->queue.current_is_finished = false;
    }
}

void work_finish(struct work *work)
{
    struct process *process = work->process;
    if (work->launch)
        work_end_launch(work);
    stream_races_note_finish(work);
    release_waiter(work);
    exchanges_note_host_may_run(process);

    if (work->request.kind == REQUEST_RECORD)
        cuda_event_end_record(process->device, work->request.event, work->serial);
    if (process->host_call == work)
        process->host_call = NULL;
    dequeue(&process->device->queue, work);
    timeline_begin_if_due(process);

    child_launches_release(&work->children);
    VEC_FREE(work->reported_reads);
    free(work->parameters);
    free(work);
}

bool work_is_queued_for(const struct process *process)
{
    for (const struct work *work = process->device->queue.first; work; work = work->next)
        if (work->process == process)
            return true;
    return false;
}

void work_drop_all(struct process *process)
{
    for (struct work *work = process->device->queue.first, *next; work; work = next) {
        next = work->next;
        if (work->process == process)
            work_finish(work);
    }
}

void work_forget_client(const struct client *client)
{
    struct process *process = client->process;
    for (struct work *work = process->device->queue.first; work; work = work->next)
        if (work->waiter == client)
            work->waiter = NULL;

    if (process->host_call_client == client)
        process->host_call_client = NULL;
}
