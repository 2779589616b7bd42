#include "device/real/commands.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "cuda/streams.h"
#include "device/clients.h"
#include "device/real/notices.h"
#include "device/real/state.h"

enum { MILLISECONDS_BEFORE_THAW = 5, EVENT_POLL_NANOSECONDS = 100000 };
static const double OTHER_STREAMS_TIMEOUT_SECONDS = 3;

// Commands

void command_send(struct client *client, enum tap_command command, const void *payload, size_t size)
{
    // A command is framed as a reply. Kernels' output must not go with it, as it would to a request that waits.
    uint8_t waiting = client->request.waiting;
    client->request.waiting = WAIT_NEVER;
    client_reply(client, (struct reply){.status = TAP_COMMAND_STATUS, .payload_size = size, .command = command},
                 payload);
    client->request.waiting = waiting;
}

// A host debugger may have stopped the thread that is to answer. Gives whether that thread had to be let run.
static bool thaw_if_slow(const struct stop_sources *sources, const struct client *client)
{
    if (!sources->thaw_host)
        return false;

    struct pollfd connection = {.fd = client->socket, .events = POLLIN};
    while (poll(&connection, 1, MILLISECONDS_BEFORE_THAW) <= 0)
        if (sources->thaw_host(sources->context, client->request.thread))
            return true;
    return false;
}

static int receive_status(const struct client *client)
{
    int status;
    ssize_t got;
    do
        got = recv(client->socket, &status, sizeof status, MSG_WAITALL);
    while (got < 0 && errno == EINTR);
    return got == sizeof status ? status : NOT_INITIALIZED;
}

int command_tap(struct real_gpu *real, enum tap_command command, const void *payload, size_t size)
{
    const struct stop_sources *sources = &real_options(real)->sources;
    struct client *client = real->client;
    if (!client)
        return NOT_INITIALIZED;

    command_send(client, command, payload, size);
    bool has_thawed = thaw_if_slow(sources, client);
    int status = receive_status(client);
    if (has_thawed)
        sources->freeze_host(sources->context, client->request.thread);
    return status;
}

int command_call(struct real_gpu *real, const char *function, const uint64_t arguments[TAP_CALL_WORDS])
{
    AUTO_TEXT struct text call = {0};
    text_append(&call, (const char *)arguments, sizeof(struct tap_call));
    text_add(&call, function);
    return command_tap(real, TAP_COMMAND_CALL, call.bytes, call.length);
}

// The shared file is the pool's, which has no other use on this backend.

struct tap_shared_header *shared_header(const struct device *device)
{
    return (struct tap_shared_header *)device->pool.bytes;
}

uint64_t *shared_words(const struct real_gpu *real)
{
    return (uint64_t *)(real->process->device->pool.bytes + TAP_WORDS_AT);
}

uint8_t *shared_bulk(const struct real_gpu *real)
{
    return real->process->device->pool.bytes + TAP_BULK_AT;
}

uint64_t word_address(const struct real_gpu *real, size_t index)
{
    return real->shared_at + TAP_WORDS_AT + index * sizeof(uint64_t);
}

uint64_t bulk_address(const struct real_gpu *real)
{
    return real->shared_at + TAP_BULK_AT;
}

// Copies

int gpu_start_copy(struct real_gpu *real, uint64_t to, uint64_t from, uint64_t size)
{
    return CALL_DRIVER(real, cuMemcpyAsync, to, from, size, real->hold.details.stream);
}

int gpu_wait(struct real_gpu *real)
{
    return CALL_DRIVER(real, cuStreamSynchronize, real->hold.details.stream);
}

static int copy_and_wait(struct real_gpu *real, uint64_t to, uint64_t from, size_t size)
{
    int status = gpu_start_copy(real, to, from, size);
    return status == SUCCESS ? gpu_wait(real) : status;
}

int gpu_read(struct real_gpu *real, uint64_t address, void *bytes, size_t size)
{
    int status = SUCCESS;
    for (size_t done = 0; done < size && status == SUCCESS; done += TAP_BULK_SIZE) {
        size_t part = MIN(size - done, TAP_BULK_SIZE);
        status = copy_and_wait(real, bulk_address(real), address + done, part);
        memmove((uint8_t *)bytes + done, shared_bulk(real), part);
    }
    return status;
}

int gpu_write(struct real_gpu *real, uint64_t address, const void *bytes, size_t size)
{
    int status = SUCCESS;
    for (size_t done = 0; done < size && status == SUCCESS; done += TAP_BULK_SIZE) {
        size_t part = MIN(size - done, TAP_BULK_SIZE);
        memmove(shared_bulk(real), (const uint8_t *)bytes + done, part);
        status = copy_and_wait(real, address + done, bulk_address(real), part);
    }
    return status;
}

// Waiting for earlier work

// Gives false if it has given up.
static bool wait_for_event(struct real_gpu *real, uint64_t event)
{
    double start = seconds_now();
    while (CALL_DRIVER(real, cuEventQuery, event) == NOT_READY) {
        nanosleep(&(struct timespec){.tv_nsec = EVENT_POLL_NANOSECONDS}, NULL);
        if (seconds_now() - start > OTHER_STREAMS_TIMEOUT_SECONDS)
            return false;
    }
    return true;
}

void gpu_wait_for_other_streams(struct real_gpu *real)
{
    // The wait would spoil the capture of a stream into a graph.
    if (shared_header(real->process->device)->captures)
        return;
    if (CALL_DRIVER(real, cuEventCreate, word_address(real, 0), CU_EVENT_DISABLE_TIMING) != SUCCESS)
        return;

    uint64_t event = shared_words(real)[0];
    int status = CALL_DRIVER(real, cuCtxRecordEvent, real->hold.details.context, event);
    if (status == SUCCESS && !wait_for_event(real, event))
        notice_add(real, "Another stream is still at work. Memory that it shares with this launch may be shown, "
                         "or written back, out of date.");
    CALL_DRIVER(real, cuEventDestroy_v2, event);
}

bool gpu_settle(struct real_gpu *real)
{
    struct held_launch *hold = &real->hold;
    if (!hold->is_settled) {
        hold->is_settled = true;
        hold->is_broken = gpu_wait(real) != SUCCESS;
        gpu_wait_for_other_streams(real);
    }
    return !hold->is_broken;
}

void gpu_require(struct real_gpu *real, int status)
{
    if (status != SUCCESS)
        real->hold.is_broken = true;
}
