#include "device/real/notifications.h"

#include "device/checking.h"
#include "device/memory.h"
#include "device/python/tensors.h"
#include "device/real/state.h"
#include "device/real/view.h"
#include "device/reports/host.h"
#include "device/timeline/recording.h"

static void free_at(struct process *process, struct region *region, const uint64_t *origin)
{
    region->end = process_keep_origin(process, origin);
    memory_free(process, region);
}

void free_regions_in(struct process *process, uint64_t start, uint64_t size, const uint64_t *origin)
{
    // One byte is the usual case, and needs no walk through the map.
    struct memory_map *map = &process->gpu.memory;
    if (size == 1) {
        struct region *region = memory_map_find(map, start);
        if (region)
            free_at(process, region, origin);
        return;
    }

    for (size_t i = 0; i < map->regions.count && memory_map_overlaps(map, start, size); i++) {
        struct region *region = map->regions.items[i];
        bool overlaps = region->start < start + size && region->start + region->size > start;
        if (overlaps && !region->freed)
            free_at(process, region, origin);
    }
}

static void note_allocation(struct real_gpu *real, const struct tap_notification *notification)
{
    struct process *process = real->process;
    struct memory_info memory = notification->memory;
    if (!memory.size || memory.kind > MEMORY_KIND_PINNED)
        return;

    // Whatever lay there must have been freed in a way that the tap cannot see.
    free_regions_in(process, memory.address, memory.size, notification->origin);

    // The tap sets a flag on memory that the program need not free.
    if (memory.flags)
        memory.flags = REGION_NOT_OWNED;
    struct region *region = remote_region_add(real, memory, (enum region_kind)memory.kind);
    region->origin = process_keep_origin(process, notification->origin);
    checking_note_allocation(process, region);
    timeline_note_allocation(process, region, false);
}

static void note_free(struct process *process, const struct tap_notification *notification)
{
    struct memory_info memory = notification->memory;
    const struct region *region = memory_map_find(&process->gpu.memory, memory.address);
    if (region && region->start == memory.address && !region->name)
        free_regions_in(process, memory.address, MAX(memory.size, 1), notification->origin);
}

static void note_unload(struct process *process, uint64_t number)
{
    struct loaded_module *module = process_module(process, number);
    if (module)
        module_unload(module);
}

static void note_end_of_context(struct real_gpu *real, unsigned context)
{
    if (context >= MOST_GPUS)
        return;

    report_leaks(real->process, (int)context);
    textures_forget(real, context, 0);
    modules_reset_gpu(real->process, context);
    memory_free_all(real->process, (int)context);
    recorder_forget_context(real, context);
}

static void apply(struct real_gpu *real, const struct tap_notification *notification)
{
    const struct memory_info *memory = &notification->memory;
    switch (notification->kind) {
    case NOTIFY_ALLOCATED:
        note_allocation(real, notification);
        break;
    case NOTIFY_FREED:
        note_free(real->process, notification);
        break;
    case NOTIFY_TEXTURE:
        textures_add(real, memory->device, memory->address, &notification->texture);
        break;
    case NOTIFY_TEXTURE_GONE:
        textures_forget(real, memory->device, memory->address);
        break;
    case NOTIFY_ACCESS:
        replicas_doubt_access(real, memory->address, memory->size);
        break;
    case NOTIFY_TENSOR:
        tensors_apply(real->process, &notification->tensor);
        break;
    case NOTIFY_UNLOADED:
        note_unload(real->process, memory->address);
        break;
    case NOTIFY_CONTEXT_GONE:
        note_end_of_context(real, memory->device);
        break;
    }
}

void notifications_apply(struct real_gpu *real, const struct tap_notification *notifications, size_t count)
{
    for (size_t i = 0; i < count; i++)
        apply(real, &notifications[i]);
    memory_map_prune(&real->process->gpu.memory);
}
