// Copies bytes between the device and the shim's scratch buffer.
#include "debugger/host/staging.h"

#include <sys/uio.h>

#include "debugger/host/requests.h"
#include "debugger/memory.h"
#include "debugger/python/frame.h"
#include "debugger/state.h"
#include "device/inspect.h"

enum { COPY_ALIGNMENT = 64 };

void staging_release(struct staging *staging)
{
    VEC_FREE(staging->copies);
    staging->kept = 0;
    staging->pin_count = 0;
}

void staging_drop_unkept(struct staging *staging)
{
    staging->copies.count = staging->kept;
}

size_t host_read(struct debugger *debugger, uint64_t address, void *bytes, size_t size)
{
    // A Python frame is looked at without gdb, which may be attached to no process or to another.
    const struct host_frame *python = python_selected_frame(debugger);
    pid_t pid = python ? python->held_process : debugger->host.pid;
    if (!pid)
        return 0;

    struct iovec local = {bytes, size};
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t done = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

static size_t host_write(struct debugger *debugger, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size};
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t done = process_vm_writev(debugger->host.pid, &local, 1, &remote, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

static struct error *find_scratch(struct debugger *debugger, uint64_t *scratch)
{
    return host_number(debugger, NULL, "&warpstep_scratch", scratch);
}

// Fills the copy from the device, and gives its address in the program.
static struct error *fill_copy(struct debugger *debugger, const struct staged_copy *copy, uint64_t *address)
{
    if (copy->size > SCRATCH_BYTES - copy->offset)
        return error_new("That is too much device memory for gdb to look at. Ask for less, or use `view`.");
    uint64_t scratch;
    TRY(find_scratch(debugger, &scratch));
    *address = scratch + copy->offset;

    AUTO_FREE uint8_t *bytes = allocate(copy->size);
    size_t got = device_read(debugger->device, copy->address, bytes, copy->size);
    if (got < copy->size) {
        const char *obstacle = device_read_obstacle(debugger->device);
        if (obstacle)
            return error_new("Device memory cannot be read now, because %s.", obstacle);
        return unreadable_memory(copy->address + got);
    }

    if (host_write(debugger, *address, bytes, got) != got)
        return error_new("Cannot copy device memory for gdb to read.");
    return NULL;
}

// A byte is left between copies, so that the address just past one is not the start of the next.
static uint64_t next_offset(const struct staging *staging)
{
    if (!staging->copies.count)
        return 0;
    const struct staged_copy *last = &VEC_LAST(staging->copies);
    return MIN(align_up(last->offset + last->size + 1, COPY_ALIGNMENT), SCRATCH_BYTES);
}

struct error *host_stage(struct debugger *debugger, uint64_t address, uint64_t size, uint64_t *result)
{
    struct staging *staging = &debugger->host.staging;
    struct staged_copy copy = {.address = address, .offset = next_offset(staging), .size = size};
    TRY(fill_copy(debugger, &copy, result));
    VEC_PUSH(staging->copies, copy);
    return NULL;
}

bool host_needs_copy(struct debugger *debugger, uint64_t address)
{
    if (device_hides(debugger->device, address))
        return true;

    // A real driver reserves device addresses in the program, where gdb would read zeros, but a plain read fails.
    if (!device_capabilities(debugger->device)->reserves_host_addresses || address <= UINT32_MAX)
        return false;
    char byte;
    return !host_read(debugger, address, &byte, 1);
}

bool host_find_original(struct debugger *debugger, uint64_t address, uint64_t *original)
{
    uint64_t scratch = 0;
    error_free(find_scratch(debugger, &scratch));
    VEC_EACH(copy, debugger->host.staging.copies) {
        uint64_t offset = address - (scratch + copy->offset);
        if (offset <= copy->size) {
            *original = copy->address + offset;
            return true;
        }
    }
    return false;
}

// What gdb has written to a copy.
struct staged_change {
    uint64_t address;
    const uint8_t *bytes;
    size_t size; // Zero if the copy is the same as the device's bytes.
};

// Only the part that differs is a change, so that the rest does not come to count as written by the user.
static struct staged_change find_change(struct debugger *debugger, const struct staged_copy *copy, uint64_t scratch,
                                        struct arena *arena)
{
    uint8_t *staged = arena_allocate(arena, copy->size);
    AUTO_FREE uint8_t *original = allocate(copy->size);
    size_t staged_size = host_read(debugger, scratch + copy->offset, staged, copy->size);
    size_t original_size = device_read(debugger->device, copy->address, original, copy->size);

    size_t first = 0;
    size_t end = MIN(staged_size, original_size);
    while (first < end && staged[first] == original[first])
        first++;
    while (first < end && staged[end - 1] == original[end - 1])
        end--;

    // All of a scalar has been given a value, whichever of its bytes have changed.
    if (first < end && copy->size <= sizeof(uint64_t)) {
        first = 0;
        end = copy->size;
    }
    return (struct staged_change){copy->address + first, staged + first, end - first};
}

static void refill_copies(struct debugger *debugger)
{
    VEC_EACH(copy, debugger->host.staging.copies) {
        uint64_t address;
        error_free(fill_copy(debugger, copy, &address));
    }
}

struct error *host_write_back(struct debugger *debugger, size_t first_copy)
{
    const struct staging *staging = &debugger->host.staging;
    if (first_copy >= staging->copies.count)
        return NULL;
    uint64_t scratch;
    TRY(find_scratch(debugger, &scratch));

    // All are compared before any is written, since another copy of the same bytes would then seem changed too.
    AUTO_ARENA struct arena arena = {0};
    size_t count = staging->copies.count - first_copy;
    struct staged_change *changes = ARENA_ARRAY(&arena, struct staged_change, count);
    for (size_t i = 0; i < count; i++)
        changes[i] = find_change(debugger, &staging->copies.items[first_copy + i], scratch, &arena);

    struct error *error = NULL;
    bool has_changes = false;
    for (size_t i = 0; i < count && !error; i++) {
        if (!changes[i].size)
            continue;
        has_changes = true;
        error = debugger_write_memory(debugger, changes[i].address, changes[i].bytes, changes[i].size);
    }

    if (has_changes)
        refill_copies(debugger);
    return error;
}
