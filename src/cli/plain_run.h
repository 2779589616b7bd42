// One run of the program with no debugger, as `warpstep run`, `check` and `capture` make. Each of them gives the
// event loop its own handler, which decides what to do about each of the device's events.
#pragma once

#include "binary/executable.h"
#include "commands/sink.h"
#include "device/device.h"

// A zeroed run can be released.
struct plain_run {
    struct executable executable;
    struct library library;
    struct device *device; // Null until the program has been started.
};

// `program` is the program's name and its arguments. Its executable must have been opened into the run.
MUST_CHECK struct error *plain_run_start(struct plain_run *run, char *const *program, struct device_options options);
// Kills the program if it still runs.
void plain_run_release(struct plain_run *run);

// The status that a shell would give for the program.
int exit_status_of(int wait_status);

// A kernel has faulted by its own doing. The program can go on once the launch has been abandoned.
bool is_kernel_fault(const struct device_event *event);
// A kernel has reached something that the engine does not model. The program must not go on, because it would take
// that for a fault of its own.
bool is_unsupported_code(const struct device_event *event);

// Writes the event's message, if it has one.
void print_event_message(const struct sink *out, const struct device_event *event);
void print_unsupported_code(const struct sink *out, const struct plain_run *run, const struct device_event *event);
