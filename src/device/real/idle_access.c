// The GPU's memory while no launch is held, through the tap's servant.
#include <poll.h>
#include <sys/socket.h>

#include "device/real/internal.h"

static const double PATIENCE_SECONDS = 3;

static bool hear(struct glances *glances, double deadline, int *status)
{
    struct pollfd line = {glances->servant->socket, POLLIN, 0};
    int ready = 0;
    while (ready <= 0 && seconds_now() < deadline)
        ready = poll(&line, 1, 1 + (int)((deadline - seconds_now()) * 1000));
    glances->is_behind = ready <= 0 || recv(line.fd, status, sizeof *status, MSG_WAITALL) != sizeof *status;
    return !glances->is_behind;
}

static uint8_t *glance_area(const struct real_gpu *real)
{
    return real->process->device->pool.bytes + TAP_IDLE_ACCESS_AT;
}

// What there is to `store` goes into the shared area only once the servant has done with its last order.
static int ask(struct real_gpu *real, enum tap_command kind, struct tap_idle_access glance, const char *name,
               const void *store)
{
    struct glances *glances = &real->glances;
    struct device *device = real->process->device;
    const struct stop_sources *sources = &device->options.sources;
    if (!glances->servant || device->is_paused || glances->has_waited)
        return NOT_READY;
    AUTO_TEXT struct text payload = {0};
    glance.deadline = seconds_now() + PATIENCE_SECONDS;
    text_append(&payload, (const char *)&glance, sizeof glance);
    text_add(&payload, name);
    int status = NOT_READY;
    bool thawed = sources->thaw_host && sources->thaw_host(sources->context, glances->thread);
    if (!glances->is_behind || hear(glances, glance.deadline, &(int){0})) {
        if (store)
            memcpy(glance_area(real), store, glance.size);
        reply_to(glances->servant, (struct reply){TAP_COMMAND_STATUS, .payload_size = payload.length, .values = {kind}},
                 payload.bytes);
        hear(glances, glance.deadline, &status);
    }
    if (thawed)
        sources->freeze_host(sources->context, glances->thread);
    glances->has_waited = status == NOT_READY;
    return status;
}

static bool transfer(struct real_gpu *real, struct tap_idle_access glance, const void *store)
{
    struct device *device = real->process->device;
    bool captures = board_of(device)->captures;
    int status = captures ? NOT_SUPPORTED : ask(real, store ? TAP_COMMAND_STORE : TAP_COMMAND_FETCH, glance, "", store);
    AUTO_TEXT struct text refusal = {0};
    text_format(&refusal, "the driver gives CUDA error %d", status);
    free(device->read_obstacle);
    device->read_obstacle =
        status == SUCCESS ? NULL
                          : copy_string(captures ? "a stream is being captured, which waiting for the GPU would spoil"
                                        : status == NOT_READY ? "the GPU is still at work, or a stopped thread is "
                                                                "inside the driver. Let the program go on first"
                                                              : refusal.bytes);
    return status == SUCCESS;
}

bool real_is_held(const struct process *process)
{
    return process->device->current && process->device->current->process == process;
}

bool real_fetch(struct process *process, const struct region *region, uint64_t address, void *bytes, size_t size)
{
    struct glances *glances = &process->real->glances;
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t at = address + done;
        if (at - glances->start >= glances->size) {
            glances->start = MAX(at / TAP_IDLE_ACCESS_SIZE * TAP_IDLE_ACCESS_SIZE, region->start);
            uint64_t wanted = MIN(TAP_IDLE_ACCESS_SIZE, region->start + region->size - glances->start);
            glances->size = 0;
            if (!transfer(process->real, (struct tap_idle_access){region->device, glances->start, wanted}, NULL))
                return false;
            glances->bytes = memcpy(reallocate(glances->bytes, wanted), glance_area(process->real), wanted);
            glances->size = wanted;
        }
        part = MIN(size - done, glances->start + glances->size - at);
        memcpy((uint8_t *)bytes + done, glances->bytes + (at - glances->start), part);
    }
    return true;
}

bool real_store(struct process *process, const struct region *region, uint64_t address, const void *bytes, size_t size)
{
    process->real->glances.size = 0;
    for (size_t done = 0; done < size; done += TAP_IDLE_ACCESS_SIZE)
        if (!transfer(process->real,
                      (struct tap_idle_access){region->device, address + done, MIN(size - done, TAP_IDLE_ACCESS_SIZE)},
                      (const uint8_t *)bytes + done))
            return false;
    return true;
}

// Its module has no image here until a launch from it is held, so the region lasts only while the program stands.
const struct region *real_find_variable(struct process *process, const struct ptx_variable *variable)
{
    struct real_gpu *real = process->real;
    VEC_EACH(known, real->glances.variables)
        if (string_equal((*known)->name, variable->name))
            return *known;
    if (real_is_held(process) ||
        ask(real, TAP_COMMAND_VARIABLE, (struct tap_idle_access){0}, variable->name, NULL) != SUCCESS)
        return NULL;
    const uint64_t *found = (const uint64_t *)glance_area(real);
    if (memory_map_overlaps(&process->gpu.memory, found[0], MAX(found[1], 1)))
        return NULL;
    struct region *region = remote_region_add(real, (struct memory_info){found[0], found[1], .flags = REGION_NOT_OWNED},
                                              variable->managed ? REGION_MANAGED : REGION_VARIABLE);
    region->name = variable->name;
    VEC_PUSH(real->glances.variables, region);
    return region;
}

void real_end_glances(struct process *process)
{
    struct glances *glances = &process->real->glances;
    VEC_EACH(variable, glances->variables)
        free_region(process, *variable);
    VEC_FREE(glances->variables);
    free(glances->bytes);
    glances->bytes = NULL;
    glances->size = 0;
    glances->has_waited = false;
}

void real_lose_client(struct client *client)
{
    struct glances *glances = &client->process->real->glances;
    glances->servant = glances->servant == client ? NULL : glances->servant;
}
