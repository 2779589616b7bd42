// Has the tap call the driver, inside the program, while a request of its waits for the reply.
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <time.h>

#include "device/real/internal.h"

enum { THAW_MILLISECONDS = 5 };
static const double OTHER_STREAMS_PATIENCE_SECONDS = 3;
#define MOST_HOST_SCRATCH (UINT64_C(4) << 30)

// A host debugger may have stopped the thread that is to answer.
static bool await_answer(const struct real_gpu *real, int *status)
{
    const struct stop_sources *sources = &real->process->device->options.sources;
    struct pollfd line = {real->client->socket, POLLIN, 0};
    bool thawed = false;
    while (sources->thaw_host && !thawed && poll(&line, 1, THAW_MILLISECONDS) <= 0)
        thawed = sources->thaw_host(sources->context, real->client->request.thread);
    ssize_t got;
    while ((got = recv(line.fd, status, sizeof *status, MSG_WAITALL)) < 0 && errno == EINTR)
        continue;
    if (thawed)
        sources->freeze_host(sources->context, real->client->request.thread);
    return got == sizeof *status;
}

int order(struct real_gpu *real, enum tap_command kind, const void *payload, size_t size)
{
    int status;
    if (!real->client)
        return NOT_INITIALIZED;
    enum waiting waiting = real->client->request.waiting;
    real->client->request.waiting = WAIT_NEVER; // So that no output is sent with it.
    reply_to(real->client, (struct reply){.status = TAP_COMMAND_STATUS, .payload_size = size, .values = {kind}},
             payload);
    real->client->request.waiting = (uint8_t)waiting;
    return await_answer(real, &status) ? status : NOT_INITIALIZED;
}

int order_call(struct real_gpu *real, const char *name, const uint64_t *words)
{
    AUTO_TEXT struct text payload = {0};
    text_append(&payload, (const char *)words, TAP_CALL_WORDS * sizeof *words);
    text_add(&payload, name);
    return order(real, TAP_COMMAND_CALL, payload.bytes, payload.length);
}

struct tap_shared_header *board_of(const struct device *device)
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

static int copy_and_wait(struct real_gpu *real, uint64_t to, uint64_t from, size_t size)
{
    int status = DRIVE(real, cuMemcpyAsync, to, from, size, real->hold.details.stream);
    return status ? status : DRIVE(real, cuStreamSynchronize, real->hold.details.stream);
}

int gpu_read(struct real_gpu *real, uint64_t address, void *bytes, size_t size)
{
    int status = SUCCESS;
    for (size_t done = 0, part; done < size && status == SUCCESS; done += part) {
        part = MIN(size - done, TAP_BULK_SIZE);
        status = copy_and_wait(real, bulk_address(real), address + done, part);
        memmove((uint8_t *)bytes + done, shared_bulk(real), part);
    }
    return status;
}

int gpu_write(struct real_gpu *real, uint64_t address, const void *bytes, size_t size)
{
    int status = SUCCESS;
    for (size_t done = 0, part; done < size && status == SUCCESS; done += part) {
        part = MIN(size - done, TAP_BULK_SIZE);
        memmove(shared_bulk(real), (const uint8_t *)bytes + done, part);
        status = copy_and_wait(real, address + done, bulk_address(real), part);
    }
    return status;
}

// They may be waiting for this very launch, so the wait is not for ever. It would spoil a capture.
static void wait_for_other_streams(struct real_gpu *real)
{
    enum { NO_TIMING = 2 };
    if (board_of(real->process->device)->captures ||
        DRIVE(real, cuEventCreate, word_address(real, 0), NO_TIMING) != SUCCESS)
        return;
    uint64_t event = shared_words(real)[0];
    int status = DRIVE(real, cuCtxRecordEvent, real->hold.details.context, event);
    for (double start = seconds_now(); status == SUCCESS && DRIVE(real, cuEventQuery, event) == NOT_READY;) {
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        if (seconds_now() - start > OTHER_STREAMS_PATIENCE_SECONDS) {
            real_notice(real, "Another stream is still at work. Memory that it shares with this launch may be shown, "
                              "or written back, out of date.");
            break;
        }
    }
    DRIVE(real, cuEventDestroy_v2, event);
}

bool gpu_settle(struct real_gpu *real)
{
    struct hold *hold = &real->hold;
    if (!hold->settled) {
        hold->settled = true;
        hold->broken = DRIVE(real, cuStreamSynchronize, hold->details.stream) != SUCCESS;
        wait_for_other_streams(real);
    }
    return !hold->broken;
}

bool scratch_take(struct real_gpu *real, uint64_t size, struct scratch *scratch)
{
    enum { MAPPED_INTO_DEVICE = 2 };
    bool on_host = DRIVE(real, cuMemAlloc_v2, word_address(real, 0), size) != SUCCESS;
    if (on_host && (size > MOST_HOST_SCRATCH ||
                    DRIVE(real, cuMemHostAlloc, word_address(real, 0), size, MAPPED_INTO_DEVICE) != SUCCESS))
        return false;
    *scratch = (struct scratch){shared_words(real)[0], size, on_host};
    return true;
}

void scratch_return(struct real_gpu *real, struct scratch *scratch)
{
    if (scratch->address)
        order_call(real, scratch->on_host ? "cuMemFreeHost" : "cuMemFree_v2",
                   (uint64_t[TAP_CALL_WORDS]){scratch->address});
    *scratch = (struct scratch){0};
}

// Several may come before the device's caller hears of any.
void real_notice(struct real_gpu *real, const char *format, ...)
{
    struct device *device = real->process->device;
    AUTO_TEXT struct text message = {0};
    if (device->has_event && device->event_kind == DEVICE_NOTICE)
        text_format(&message, "%s\n", text_string(&device->message));
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    raise_event(device, DEVICE_NOTICE, "%s", text_string(&message));
}
