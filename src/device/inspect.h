// What a debugger asks of the device besides running it: its memory and variables, and the host threads that called it.
// These may be called whenever the device is not running, whether or not a kernel is stopped.
#pragma once

#include "base/text.h"
#include "device/device.h"
#include "protocol/messages.h"
#include "symbols/host_lines.h"

// Memory

// Reads as far as the end of the allocation, and gives how many bytes that was.
size_t device_read(struct device *device, uint64_t address, void *bytes, size_t size);
bool device_write(struct device *device, uint64_t address, const void *bytes, size_t size);
// If a real GPU has failed the last read or write, this completes "because ...". Otherwise it is null.
const char *device_read_obstacle(const struct device *device);
// Gives a byte for each byte, which is zero if nothing has written it. Gives null where that is not tracked.
const uint8_t *device_definedness(struct device *device, uint64_t address, size_t size);
// Whether the address is in device memory that the host cannot read.
bool device_hides(struct device *device, uint64_t address);
// Whether the stopped launch's process has any memory that both kernels and host code can write.
bool device_shares_memory(const struct device *device);

// Records that the user has written these bytes, for device_describe_writer.
void device_note_user_write(struct device *device, uint64_t address, size_t size);
// Says which launch or copy last changed the bytes, which are called `name`.
void device_describe_writer(struct device *device, uint64_t address, size_t size, const char *name, struct text *text);
// Does the same for bytes that the stopped launch's history has no write of. `history_is_whole` says that this history
// covers every block so far.
void device_describe_last_write(struct device *device, uint64_t address, size_t size, const char *name,
                                bool history_is_whole, struct text *text);

// Variables

// Gives the __device__, __constant__ or __managed__ variable that the user calls by this name, or null.
const struct region *device_find_variable(struct device *device, const char *name);
// Whether there is such a variable, even if it has no memory yet.
bool device_declares_variable(const struct device *device, const char *name);

// GPUs

// Gives null until the program has used CUDA.
const struct gpu_model *device_model(const struct device *device);
// Gives the number of the GPU that the stopped launch is on.
unsigned device_launch_gpu(const struct device *device);

// Host threads

// Gives the program's first process.
pid_t device_program_pid(const struct device *device);

// Gives a number that grows with each launch or copy that the program asks for, and is the same in every run of it.
uint64_t device_count_submissions(const struct device *device);

// A host thread that has called CUDA.
struct host_caller {
    pid_t pid, thread;
    bool is_held;           // It is still inside that call.
    const uint64_t *origin; // Its stack at that call, or null. It lasts until the device next runs.
};

// Gives the thread that made the stopped launch.
struct host_caller device_launcher(const struct device *device);
// Gives the thread that caused the DEVICE_FOUND event that has just come. It is all zeros if no thread is held.
struct host_caller device_culprit(const struct device *device);
// Looks up the caller's origin, as host_lines_list does.
struct host_line *device_caller_lines(const struct device *device, struct host_caller caller, struct arena *arena,
                                      size_t *count);
// Chooses the one line of the caller's origin that a finding would name. It is all zeros if there is none.
struct finding_place device_caller_place(const struct device *device, struct host_caller caller);
