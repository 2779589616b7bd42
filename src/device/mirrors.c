#include "device/mirrors.h"

#include <errno.h>

#include "device/exchanges.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/recording.h"

// The engine needs a region's bytes to lie as far into a line of this size as its address does.
enum { LINE_SIZE = 64 };

struct mirror {
    struct region *region;
    uint8_t *last_synced; // What both sides held after the last exchange.
    bool in_use;          // The running launch has fetched it.
};

void mirrors_init(struct mirror_list *mirrors)
{
    pthread_mutex_init(&mirrors->lock, NULL);
}

void mirrors_deinit(struct mirror_list *mirrors)
{
    VEC_FREE(mirrors->all);
    pthread_mutex_destroy(&mirrors->lock);
}

// Tries the first and the last byte of the range. In a Windows process, the shim has done that.
static enum status check_readable(struct process *process, struct memory_info wanted)
{
    if (process->is_windows)
        return SUCCESS;

    char byte;
    if (program_read_memory(process->pid, wanted.address, &byte, 1) &&
        program_read_memory(process->pid, wanted.address + wanted.size - 1, &byte, 1))
        return SUCCESS;
    if (errno == EFAULT)
        return INVALID_VALUE;

    event_raise(&process->device->pending_event, DEVICE_NOTICE,
                "cudaHostRegister fails, because this system does not let warpstep read "
                "the program's memory (%s). In a container, add the SYS_PTRACE capability.",
                strerror(errno));
    return NOT_SUPPORTED;
}

enum status mirror_add(struct process *process, struct memory_info wanted)
{
    if (!wanted.size || wanted.size > process->model.memory || is_device_address(wanted.address))
        return INVALID_VALUE;
    if (memory_map_overlaps(&process->gpu.memory, wanted.address, wanted.size))
        return ALREADY_REGISTERED;
    enum status status = check_readable(process, wanted);
    if (status != SUCCESS)
        return status;

    uint8_t *storage = allocate_rows(wanted.size + LINE_SIZE);
    struct region region = {.start = wanted.address,
                            .size = wanted.size,
                            .bytes = storage + wanted.address % LINE_SIZE,
                            .kind = REGION_REGISTERED,
                            .device = (uint8_t)wanted.device,
                            .flags = wanted.flags};
    struct mirror mirror = {.region = memory_map_add(&process->gpu.memory, region)};
    timeline_note_allocation(process, mirror.region, false);
    if (process->is_windows)
        exchanges_add_region(process, mirror.region);
    else
        mirror.last_synced = allocate(wanted.size);

    VEC_PUSH(process->mirrors.all, mirror);
    return SUCCESS;
}

void mirror_remove(struct process *process, const struct region *region)
{
    for (size_t i = 0; i < process->mirrors.all.count; i++) {
        const struct mirror *mirror = &process->mirrors.all.items[i];
        if (mirror->region == region) {
            free(mirror->last_synced);
            free(region->bytes - region->start % LINE_SIZE);
            VEC_REMOVE(process->mirrors.all, i);
            return;
        }
    }
}

// Only the bytes that a kernel changed are written, since the program may be changing others.
static void write_changes(const struct process *process, const struct mirror *mirror)
{
    const struct region *region = mirror->region;
    for (size_t start = 0; start < region->size;) {
        size_t end = start;
        while (end < region->size && region->bytes[end] != mirror->last_synced[end])
            end++;

        if (end > start)
            program_write_memory(process->pid, region->start + start, region->bytes + start, end - start);
        start = end + 1;
    }
}

static void sync_mirror(const struct process *process, const struct mirror *mirror)
{
    const struct region *region = mirror->region;
    write_changes(process, mirror);
    program_read_memory(process->pid, region->start, region->bytes, region->size);
    memcpy(mirror->last_synced, region->bytes, region->size);
}

void mirror_fetch(void *context, struct region *region)
{
    struct process *process = context;
    if (process->is_windows)
        return;

    pthread_mutex_lock(&process->mirrors.lock);
    VEC_EACH(mirror, process->mirrors.all) {
        if (mirror->region == region && !mirror->in_use) {
            sync_mirror(process, mirror);
            mirror->in_use = true;
        }
    }
    pthread_mutex_unlock(&process->mirrors.lock);
}

void mirrors_sync(struct process *process)
{
    VEC_EACH(mirror, process->mirrors.all)
        if (mirror->in_use)
            sync_mirror(process, mirror);
}

void mirrors_end_launch(struct process *process)
{
    mirrors_sync(process);
    VEC_EACH(mirror, process->mirrors.all)
        mirror->in_use = false;
}
