// The device itself, as its own files see it. Each part is explained in the header that declares its type.
#pragma once

#include "check/check.h"
#include "device/device.h"
#include "device/pending_event.h"
#include "device/pool.h"
#include "device/program.h"
#include "device/reports/log.h"
#include "device/timeline/long_replays.h"
#include "device/work.h"

struct backend;

struct device {
    struct device_options options;
    const struct backend *backend;
    void *backend_state;
    struct library *library;

    struct program program;
    int listener; // The socket that the program connects to, or -1.
    VEC(struct client *) clients;
    VEC(struct process *) processes;

    struct memory_pool pool;
    struct work_queue queue;
    struct number_map cuda_events; // See cuda_events.h.
    struct device_statistics statistics;
    struct pending_event pending_event;

    struct timeline *latest_timeline; // That of the process whose work ran last, or null.
    struct past_visit *visit;         // See timeline/visit.h. Null in the present.
    struct replay_listener replay_listener;

    struct check_options check_options;
    VEC(struct checked_process) checked_processes; // They outlast the processes themselves.
    struct finding_log findings;
    struct reported_dump *reported_dump; // See reports/dumps.h. It may be null.
    struct client *held_client;          // It gets its reply only once the finding that it caused has been reported.
};

// Makes a device that has not started anything yet.
MUST_CHECK struct error *device_create(const struct backend *backend, struct device_options options,
                                       struct library *library, struct device **result);

// Whether NVTX is to load the library of this name, which then hears of the program's pools.
bool device_may_be_nvtx_tool(struct device *device, const char *library);

// Starts the program with a library loaded into it, and listens for that library's connections.
MUST_CHECK struct error *device_spawn_program(struct device *device, const char *path, char *const *arguments,
                                              const struct injected_library *library);
