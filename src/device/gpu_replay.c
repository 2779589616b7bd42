#include "device/gpu_replay.h"

#include "base/assert.h"
#include "device/backend.h"
#include "device/state.h"

// A past launch runs wholly on the engine.
static const struct gpu_replay_hooks *hooks_of(const struct device *device)
{
    return device->visit ? NULL : device->backend->gpu_replay;
}

struct gpu_replay_status gpu_replay_status(const struct device *device)
{
    const struct gpu_replay_hooks *hooks = hooks_of(device);
    return hooks ? hooks->status(device) : (struct gpu_replay_status){0};
}

struct error *gpu_replay_blocks(struct device *device, uint64_t first, uint64_t end, const atomic_bool *interrupt)
{
    const struct gpu_replay_hooks *hooks = hooks_of(device);
    ASSERT(hooks);
    return hooks->blocks(device, first, end, interrupt);
}

struct error *gpu_replay_return_to(struct device *device, struct segment segment)
{
    const struct gpu_replay_hooks *hooks = hooks_of(device);
    return hooks ? hooks->return_to(device, segment) : NULL;
}

struct error *gpu_replay_find_last_stop(struct device *device, bool at_breakpoints, bool at_watches, uint64_t *end)
{
    const struct gpu_replay_hooks *hooks = hooks_of(device);
    ASSERT(hooks);
    return hooks->find_last_stop(device, at_breakpoints, at_watches, end);
}

void gpu_replay_forget(struct device *device)
{
    const struct gpu_replay_hooks *hooks = hooks_of(device);
    if (hooks)
        hooks->forget(device);
}
