// Reaches the GPU's memory while no launch is held, as at a stop in host code.
//
// No thread of the program is waiting for commands then, and calling the driver in a stopped thread could deadlock with
// no way to give up. So under a debugger the tap starts a *helper thread*, which gdb lets run alone. The helper waits
// for the GPU to be idle, and the device waits for the helper, but only for a few seconds.
#pragma once

#include <sys/types.h>

#include "engine/memory_map.h"

struct client;
struct process;
struct ptx_variable;
struct real_gpu;

struct idle_access {
    struct client *helper; // Null if there is none.
    pid_t helper_thread;
    bool helper_is_behind; // It has yet to answer a command that the device gave up on.

    // The rest lasts until the device runs again.
    bool wait_timed_out; // The GPU was still busy, so the device does not wait again.
    uint64_t cached_start, cached_size;
    uint8_t *cached_bytes;
    VEC(struct region *) variables;
};

// The client has just sent TAP_HELPER_THREAD.
void idle_access_adopt_helper(struct client *client);
// The backend's `forget_client` hook.
void idle_access_forget_client(struct client *client);

// If these fail, the device's access obstacle says why.
bool idle_access_read(struct real_gpu *real, const struct region *region, uint64_t address, void *bytes, size_t size);
bool idle_access_write(struct real_gpu *real, const struct region *region, uint64_t address, const void *bytes,
                       size_t size);
// The backend's `find_unloaded_variable` hook. A module has no image here until one of its launches has been held.
const struct region *idle_access_find_variable(struct process *process, const struct ptx_variable *variable);

// The program is about to run, so all that has been read is forgotten.
void idle_access_end(struct real_gpu *real);
void idle_access_release(struct idle_access *idle);
