// The shim's requests, to a device that has no program. A sound beginning gives them something to work on.
#include <fcntl.h>
#include <limits.h>

#include "device/clients.h"
#include "device/process.h"
#include "device/scheduler.h"
#include "device/state.h"
#include "device/virtual/backend.h"
#include "targets.h"

enum { SMALL_MEMORY = 1 << 20, GPUS = 2, MOST_TURNS = 4, NO_PROCESS = INT_MAX };

// Events and findings are dropped, and a launch that does not finish in its first turn is given up.
static void run_work(struct device *device)
{
    device->pending_event.is_raised = false;
    for (int turn = 0; turn < MOST_TURNS; turn++) {
        const struct launch *subject = device->queue.current ? device->queue.current->launch : NULL;
        struct launch_control control = {.until = FUZZ_STEPS};
        struct device_event event;
        bool has_event = scheduler_advance(device, &control, subject, &event) == SCHEDULE_HAS_EVENT;

        if (has_event && event.kind == DEVICE_LAUNCH_STOPS && event.stop.outcome != LAUNCH_FINISHED)
            device_abandon_launch(device, &event.stop.fault);
        device->findings.unreported.count = 0;
    }
}

static void send_request(struct client *client, struct request request, struct bytes payload)
{
    request.payload_size = payload.size;
    client->request = request;
    VEC_RESERVE(client->payload, payload.size + 1);
    if (payload.size)
        memcpy(client->payload.items, payload.data, payload.size);
    client->payload.count = payload.size;
    client->payload.items[payload.size] = 0;

    virtual_backend.serve(client);
    run_work(client->process->device);
}

static void load_sample_kernels(struct client *client)
{
    AUTO_TEXT struct text code = {0};
    struct bytes ptx = sample_ptx();
    text_append(&code, (const char *)&(uint64_t){ptx.size}, sizeof(uint64_t));
    text_append(&code, (const char *)ptx.data, ptx.size);
    send_request(client, (struct request){.kind = REQUEST_LOAD}, (struct bytes){(uint8_t *)code.bytes, code.length});

    VEC_EACH(function, process_module(client->process, 0)->sources.items[0]->functions) {
        struct bytes name = {(const uint8_t *)(*function)->name, strlen((*function)->name)};
        if ((*function)->is_kernel)
            send_request(client, (struct request){.kind = REQUEST_KERNEL}, name);
    }
}

static void begin(struct client *client)
{
    send_request(client, (struct request){.kind = REQUEST_HELLO}, (struct bytes){0});
    client->process->model.memory = SMALL_MEMORY;
    load_sample_kernels(client);
    send_request(client, (struct request){.kind = REQUEST_ALLOCATE, .memory = {.size = 4096}}, (struct bytes){0});
}

// The input is requests, each followed by a short payload.
void fuzz_messages(struct bytes input)
{
    struct library library = {0};
    struct device *device;
    struct device_options options = {.gpus = GPUS, .threads = 1, .debugging = true, .checks = ALL_CHECKS};
    if (device_create(&virtual_backend, options, &library, &device))
        abort();

    struct client *client = client_add(device, NO_PROCESS, open("/dev/null", O_WRONLY | O_CLOEXEC));
    begin(client);

    struct request request;
    for (struct cursor cursor = {.bytes = input}; cursor_left(&cursor) >= sizeof request;) {
        memcpy(&request, cursor_slice(&cursor, sizeof request).data, sizeof request);

        // One kind and one GPU beyond the last are let through, so that they are seen to be refused.
        request.kind %= REQUEST_KIND_COUNT + 1;
        request.device %= GPUS + 1;
        size_t payload_size = MIN((uint8_t)request.payload_size, cursor_left(&cursor));
        send_request(client, request, cursor_slice(&cursor, payload_size));
    }

    client->process->output.length = 0;
    device_destroy(device);
    library_release(&library);
}
