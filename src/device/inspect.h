// What a debugger asks of the device besides running it: memory when no kernel is stopped, and who last wrote it.
#pragma once

#include "base/text.h"
#include "device/device.h"
#include "engine/control.h"
#include "protocol/messages.h"
#include "symbols/host_lines.h"

// inspect.c

// Reads as far as the end of the allocation, and gives how many bytes that was.
size_t device_read(struct device *device, uint64_t address, void *bytes, size_t size);
bool device_write(struct device *device, uint64_t address, const void *bytes, size_t size);
// Completes "because ..." if a real GPU has failed the last of those; or else null.
const char *device_read_obstacle(const struct device *device);
// A byte for each byte, zero if nothing has written it. Null where that is not tracked.
const uint8_t *device_definedness(struct device *device, uint64_t address, size_t size);
const struct gpu_model *device_model(const struct device *device); // Null until the program has used CUDA.
unsigned device_launch_gpu(const struct device *device);
bool device_shares_memory(
    const struct device *device); // The stopped launch's process has some that host code can write.

// The __device__, __constant__ or __managed__ variable that the user calls by this name, or null.
const struct region *device_find_variable(struct device *device, const char *name);
bool device_declares_variable(const struct device *device, const char *name); // Whether or not it has memory yet.
bool device_hides(struct device *device, uint64_t address); // It is device memory that the host cannot read.

// A host thread, at a call of CUDA's.
struct host_caller {
    pid_t pid, thread;
    bool is_held; // It is still in that call.
    size_t line_count;
    struct host_line lines[ORIGIN_DEPTH];
};

// The one that made the stopped launch. Its lines are looked up only if there is an arena for them.
struct host_caller device_launcher(struct device *device, struct arena *arena);
struct host_caller device_culprit(const struct device *device); // Of a DEVICE_FOUND.

// writers.c

void device_note_user_write(struct device *device, uint64_t address, size_t size);
// Says which launch or copy last changed the bytes, which are called `name`.
void device_describe_writer(struct device *device, uint64_t address, size_t size, const char *name, struct text *text);
// The same, for bytes that the launch's history has no write of. `history_is_whole` says that it covers every block.
void device_describe_last_write(struct device *device, uint64_t address, size_t size, const char *name,
                                bool history_is_whole, struct text *text);
