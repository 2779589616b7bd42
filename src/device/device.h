// The CUDA side of the program that is being run. The device starts the program, serves the requests of each of its
// processes, and runs their launches. Its caller drives it from one thread, one event at a time.
//
// The other headers for its users are inspect.h, gpu_replay.h, captures.h and library.h. The rest of this folder is
// the device's own, and backend.h is the place to start reading it.
#pragma once

#include "base/text.h"
#include "device/capabilities.h"
#include "device/findings.h"
#include "device/library.h"
#include "device/options.h"
#include "engine/launch.h"
#include "engine/stop.h"

// The environment variables that give an MPI process's rank.
#define RANK_VARIABLES "OMPI_COMM_WORLD_RANK|PMIX_RANK|PMI_RANK|SLURM_PROCID"

struct device;

// Starting and ending

// `path` is a program or a capture. The library must outlive the device.
MUST_CHECK struct error *device_start(const char *path, char *const *arguments, struct device_options options,
                                      struct library *library, struct device **result);
// Kills the program if it still runs.
// Kills the program's processes, and does not wait for them. Only device_destroy may follow.
void device_kill_program(struct device *device);
void device_destroy(struct device *device);
MUST_CHECK struct error *device_find_shim(struct text *path);

// Running

enum device_event_kind {
    DEVICE_EXITED,
    DEVICE_NOTICE,
    DEVICE_REFUSED,      // The program asked for something that is not supported, and cannot go on.
    DEVICE_CODE_LOADED,  // Raised only when debugging.
    DEVICE_LAUNCH_RUNS,  // A launch other than the last is about to run. Raised only when debugging or announcing.
    DEVICE_LAUNCH_STOPS, // A launch has stopped, with any outcome. A finished one lasts until the device runs again.
    DEVICE_INTERRUPTED,  // The interrupt came while no kernel ran.
    DEVICE_FOUND,        // No launch is stopped at this finding. A host thread at fault is held until the next run.
};

// An event is valid until the device runs again.
struct device_event {
    enum device_event_kind kind;
    int wait_status;
    const char *message;
    struct launch *launch;
    struct launch_stop stop;
    // Set with DEVICE_FOUND, with LAUNCH_ALARMED, and with a LAUNCH_FAULTED that is the program's own doing.
    const struct finding *finding;
};

// Runs until the next event. The control's `on_follow` and `until` apply only to the `subject`, which may be null.
void device_run(struct device *device, const struct launch_control *control, const struct launch *subject,
                struct device_event *event);
// Makes device_run look at the control's interrupt flag. It is async-signal-safe, and any thread may call it.
void device_wake(void);
// Whether this is the launch that ran last, and it still exists.
bool device_has_launch(const struct device *device, const struct launch *launch);
// Gives up the launch that has just faulted. The program gets the error that a GPU would give.
void device_abandon_launch(struct device *device, const struct fault *fault);
// Says that what can stop may have changed. device_run sees to this too, but the program may be set going before that.
void device_refresh_stops(struct device *device);
void device_pause_program(struct device *device, bool paused);
// Gives what kernels have printed and the program has not collected. The caller releases it.
struct text device_take_output(struct device *device);

struct device_statistics {
    // What the engine ran. On a real GPU, a launch counts here if the engine ran any block of it.
    uint64_t launches, blocks;
    double seconds;

    // The rest are for a real GPU.
    bool on_gpu;
    uint64_t gpu_launches, gpu_blocks;
    uint64_t scouted_launches;
    uint64_t emulated_launches; // These ran on the CPU without being scouted.
    uint64_t launches_without_ptx;
    uint64_t launches_out_of_reach; // These could have stopped, but only the GPU can run them.
    uint64_t differing_launches;    // Found by --verify.
};

struct device_statistics device_statistics(const struct device *device);

// Checks and findings

// Races and barriers are looked for only in launches that begin afterwards.
void device_set_checks(struct device *device, uint32_t kinds);
// This affects only the launches that begin afterwards.
void device_set_sampling(struct device *device, bool samples);
// Gives the findings in the order that they were first seen.
const struct finding *const *device_findings(const struct device *device, size_t *count, size_t *suppressed);
// Counts as suppressed the findings that came up only in tests that were content with them.
void device_drop_excused_findings(struct device *device);
const struct checked_process *device_checked_processes(const struct device *device, size_t *count);

// The launch that has just stopped, in the user's terms. The caller frees each of these strings.

char *device_explain_fault(struct device *device, const struct launch_stop *stop);
// Gives "FILE:LINE" of the host code that made the launch, or null.
char *device_launch_site(struct device *device);
// Names its graph, GPU and process as a finding would. Gives null if there is nothing to tell apart.
char *device_launch_whereabouts(struct device *device);
// Gives "FILE:LINE" of one of the launch's threads, or else the name of its function.
char *device_thread_site(struct device *device, struct thread thread);
