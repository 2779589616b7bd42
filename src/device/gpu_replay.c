#include "device/gpu_replay.h"

#include "base/assert.h"
#include "device/backend.h"
#include "device/state.h"

struct gpu_replay_status gpu_replay_status(const struct device *device)
{
    const struct gpu_replay_hooks *hooks = device->backend->gpu_replay;
    return hooks ? hooks->status(device) : (struct gpu_replay_status){0};
}

struct error *gpu_replay_blocks(struct device *device, uint64_t first, uint64_t end, const atomic_bool *interrupt)
{
    const struct gpu_replay_hooks *hooks = device->backend->gpu_replay;
    ASSERT(hooks);
    return hooks->blocks(device, first, end, interrupt);
}

struct error *gpu_replay_return_to(struct device *device, struct segment segment)
{
    const struct gpu_replay_hooks *hooks = device->backend->gpu_replay;
    return hooks ? hooks->return_to(device, segment) : NULL;
}

struct error *gpu_replay_find_last_stop(struct device *device, bool at_breakpoints, bool at_watches, uint64_t *end)
{
    const struct gpu_replay_hooks *hooks = device->backend->gpu_replay;
    ASSERT(hooks);
    return hooks->find_last_stop(device, at_breakpoints, at_watches, end);
}

void gpu_replay_forget(struct device *device)
{
    const struct gpu_replay_hooks *hooks = device->backend->gpu_replay;
    if (hooks)
        hooks->forget(device);
}
