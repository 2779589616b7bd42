// The shim's requests, to a device that has no program. A sound beginning gives them something to work on.
#include <fcntl.h>
#include <limits.h>

#include "device/state.h"
#include "targets.h"

enum { SMALL_MEMORY = 1 << 20, MOST_TURNS = 4 };

static void run_work(struct device *device)
{
    struct device_event event;
    bool busy;
    device->has_event = false;
    for (int turn = 0; turn < MOST_TURNS; turn++) {
        const struct launch *subject = device->current ? device->current->launch : NULL;
        if (advance_work(device, &(struct launch_control){.until = FUZZ_STEPS}, subject, &event, &busy) &&
            event.kind == DEVICE_LAUNCH_STOPS && event.stop.outcome != LAUNCH_FINISHED)
            device_abandon_launch(device, &event.stop.fault);
        device->unreported.count = 0;
    }
}

static void send_request(struct client *client, struct request request, struct bytes payload)
{
    request.payload_size = payload.size;
    client->request = request;
    VEC_RESERVE(client->payload, payload.size + 1);
    if (payload.size)
        memcpy(client->payload.items, payload.data, payload.size);
    client->payload.items[client->payload.count = payload.size] = 0;
    serve_request(client);
    run_work(client->process->device);
}

static void begin(struct client *client)
{
    AUTO_TEXT struct text code = {0};
    struct bytes ptx = sample_ptx();
    text_append(&code, (const char *)&(uint64_t){ptx.size}, sizeof(uint64_t));
    text_append(&code, (const char *)ptx.data, ptx.size);
    send_request(client, (struct request){.kind = REQUEST_HELLO}, (struct bytes){0});
    client->process->model.memory = SMALL_MEMORY;
    send_request(client, (struct request){.kind = REQUEST_LOAD}, (struct bytes){(uint8_t *)code.bytes, code.length});
    VEC_EACH(function, client->process->modules.items[0]->sources.items[0]->functions)
        if ((*function)->is_kernel)
            send_request(client, (struct request){.kind = REQUEST_KERNEL},
                         (struct bytes){(const uint8_t *)(*function)->name, strlen((*function)->name)});
    send_request(client, (struct request){.kind = REQUEST_ALLOCATE, .memory = {.size = 4096}}, (struct bytes){0});
}

// The input is requests, each followed by a short payload.
void fuzz_messages(struct bytes input)
{
    struct library library = {0};
    struct device *device = NEW(struct device);
    *device = (struct device){.options = {.gpus = 2, .threads = 1, .debugging = true},
                              .library = &library,
                              .listener = -1,
                              .check_options = {ALL_CHECKS}};
    device->last_link = &device->first_work;
    if (pool_open(&device->pool))
        abort();
    struct client *client = NEW(struct client);
    *client = (struct client){open("/dev/null", O_WRONLY | O_CLOEXEC), process_create(device, INT_MAX)};
    client->process->connections = 1;
    VEC_PUSH(device->clients, client);
    VEC_PUSH(device->processes, client->process);
    begin(client);
    struct request request;
    for (struct cursor cursor = {.bytes = input}; cursor_left(&cursor) >= sizeof request;) {
        memcpy(&request, cursor_slice(&cursor, sizeof request).data, sizeof request);
        request.kind %= REQUEST_KIND_COUNT + 1;
        request.device %= 3;
        send_request(client, request, cursor_slice(&cursor, MIN((uint8_t)request.payload_size, cursor_left(&cursor))));
    }
    client->process->output.length = 0;
    device_destroy(device);
    library_release(&library);
}
