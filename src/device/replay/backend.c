#include "device/replay/backend.h"

#include <limits.h>

#include "base/assert.h"
#include "capture/capture.h"
#include "device/clients.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/replay/restore.h"
#include "device/state.h"

enum {
    NO_PROCESS = INT_MAX, // No process has this number, so a signal for it goes nowhere.
    NO_SOCKET = -1,
};

// The backend's state is the capture, and only while that is being restored.
static struct error *start(struct device *device, const char *path, char *const *arguments)
{
    device->program.pid = NO_PROCESS;

    struct capture capture;
    struct error *error = capture_read(path, &capture);
    if (!error) {
        device->backend_state = &capture;
        error = restore_capture(client_add(device, NO_PROCESS, NO_SOCKET), &capture);
        device->backend_state = NULL;
    }

    capture_release(&capture);
    return error_context(error, "cannot replay %s", path);
}

static void exit_process(struct device *device)
{
    ASSERT(device->clients.count == 1);
    struct client *client = device->clients.items[0];
    program_pretend_exit(&device->program, client->process->sticky_status == SUCCESS ? 0 : 1);
    client_disconnect(client);
}

static struct region *place_variable(struct loaded_module *module, unsigned gpu, const struct ptx_variable *variable,
                                     bool *initialized)
{
    const struct capture *capture = module->process->device->backend_state;
    ASSERT(capture);

    *initialized = true;
    return restore_find_variable(module->process, capture, variable);
}

const struct backend replay_backend = {
    .start = start,
    .on_queue_empty = exit_process,
    .read = memory_read,
    .write = memory_write,
    .copy = memory_copy,
    .place_variable = place_variable,
    .run = backend_run_on_engine,
};
