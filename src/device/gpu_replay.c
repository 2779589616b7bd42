#include "device/gpu_replay.h"

#include "device/capabilities.h"
#include "device/inspect.h"
#include "device/past.h"
#include "device/state.h"

struct gpu_replay_status gpu_replay_status(const struct device *device)
{
    struct past past = device_past(device);
    return (struct gpu_replay_status){
        past.first, {past.stretch.block, past.stretch.time}, past.is_visited, past.may_differ, past.obstacle};
}

struct error *gpu_replay_blocks(struct device *device, uint64_t first, uint64_t end, const atomic_bool *interrupt)
{
    return device_recall(device, first, end, interrupt);
}

struct error *gpu_replay_return_to(struct device *device, struct segment segment)
{
    return device_return_to(device, (struct stretch){segment.block, segment.time});
}

struct error *gpu_replay_find_last_stop(struct device *device, bool at_breakpoints, bool at_watches, uint64_t *end)
{
    return device_find_last_stop(device, at_breakpoints, at_watches, end);
}

void gpu_replay_forget(struct device *device)
{
    device_forget_past(device);
}

const struct device_capabilities *device_capabilities(const struct device *device)
{
    static const struct device_capabilities real = {true, true};
    static const struct device_capabilities replay = {0};
    static const struct device_capabilities emulated = {false, false, true, true, true};
    if (device->options.kind == ON_GPU)
        return &real;
    return device->is_replay ? &replay : &emulated;
}

void device_describe_last_write(struct device *device, uint64_t address, size_t size, const char *name,
                                bool history_is_whole, struct text *text)
{
    if (history_is_whole && device_capabilities(device)->is_hardware)
        text_format(text, "This launch has not written %s. Earlier writers are not known on a real GPU.", name);
    else
        device_describe_writer(device, address, size, name, text);
}
