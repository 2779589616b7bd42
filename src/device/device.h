// The CUDA side of the program that is being run: it starts the program, serves the shim in each of its processes,
// and runs their launches on the engine. Its caller drives it, one event at a time.
#pragma once

#include "device/capabilities.h"
#include "device/findings.h"
#include "device/library.h"
#include "engine/engine.h"

// What the scout can stand in for the engine in. With any other check, a real GPU's launches run on the CPU.
#define SCOUTED_CHECKS \
    (ALL_CHECKS & \
     ~(CHECK_OF(FINDING_UNINITIALIZED) | CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER) | CHECK_OF(FINDING_NAN)))

struct scout_writer;

struct watched_range {
    uint64_t start, size;
    bool reads, writes;
};

struct stop_summary {
    uint64_t version;              // Changes whenever what can stop may have.
    uint64_t resumptions;          // By the user.
    uint64_t hits;                 // Also those that did not stop.
    bool counts_launches, is_idle; // The latter: there is no breakpoint of any kind.
};

// What a real GPU must know of a debugger's stops, to find the blocks that make them. Any hook may be null.
struct stop_sources {
    void *context;
    bool (*write_test)(void *context, void *site, struct scout_writer *writer);      // See scout.h.
    bool (*watched_range)(void *context, size_t index, struct watched_range *range); // False past the last.
    struct stop_summary (*summarize)(void *context);
    // A host thread is slow to answer. If a debugger has stopped it, this lets it run and gives true; `freeze_host`
    // then follows the answer. They may be called from any one thread at a time.
    bool (*thaw_host)(void *context, pid_t thread);
    void (*freeze_host)(void *context, pid_t thread);
};

struct device_options {
    unsigned architecture; // Zero: one that the program was built for.
    unsigned gpus, threads;
    enum device_kind { ON_CPU, ON_GPU, ON_EITHER } kind; // device_choose settles the last.
    char gpu_name[128], why_no_gpu[128];                 // The second only if the machine seems to have one.
    bool counts;                                         // On the GPU: the statistics are wanted.
    bool scouts_all; // On the GPU, when debugging: also launches with no breakpoint, for their bad accesses.
    bool verifies;   // On the GPU: each launch runs on the engine too.
    struct stop_sources sources;
    bool announces_launches; // As when debugging, and keeps the code for a capture.
    uint32_t seed;
    bool repeatable, debugging;
    uint32_t checks;                       // The kinds of finding to look for. Faults are found without any.
    bool forgives, samples, strict_writes; // As in check_options.
    struct finding_filter filter;
};

// The environment variables that give an MPI process's rank.
#define RANK_VARIABLES "OMPI_COMM_WORLD_RANK|PMIX_RANK|PMI_RANK|SLURM_PROCID"

struct device;

enum device_event_kind {
    DEVICE_EXITED,
    DEVICE_NOTICE,
    DEVICE_REFUSED,      // The program asked for something that is not supported, and cannot go on.
    DEVICE_CODE_LOADED,  // Only when debugging.
    DEVICE_LAUNCH_RUNS,  // Only when debugging or announced: a launch is about to run, and it is not the one that ran
                         // last.
    DEVICE_LAUNCH_STOPS, // With any outcome. A finished launch lasts until the device runs again.
    DEVICE_INTERRUPTED,  // While no kernel ran.
    DEVICE_FOUND,        // With no launch stopped at it. A host thread at fault is held until the device runs again.
};

// Valid until the device runs again.
struct device_event {
    enum device_event_kind kind;
    int wait_status;
    const char *message;
    struct launch *launch;
    struct launch_stop stop;
    // With DEVICE_FOUND, LAUNCH_ALARMED, and a LAUNCH_FAULTED that is the program's own doing.
    const struct finding *finding;
};

struct device_statistics {
    uint64_t launches, blocks;
    // On a real GPU, those are what the engine ran: its blocks, and the launches that had one.
    bool on_gpu;
    uint64_t gpu_launches, gpu_blocks;
    uint64_t scouted_launches, emulated_launches, launches_without_ptx, launches_out_of_reach, differing_launches;
    double seconds;
};

MUST_CHECK struct error *device_start(const char *path, char *const *arguments, struct device_options options,
                                      struct library *library, struct device **result);
MUST_CHECK struct error *device_find_shim(struct text *path);
// For a GPU, also sets the architecture and the name.
MUST_CHECK struct error *device_choose(const char *program, struct device_options *options);
// Kills the program if it still runs.
void device_destroy(struct device *device);
// `subject`, if not null, is the only launch that the control's `on_follow` and `until` apply to.
void device_run(struct device *device, const struct launch_control *control, const struct launch *subject,
                struct device_event *event);
bool device_has_launch(const struct device *device, const struct launch *launch);
// Gives up the launch that has just faulted. The program gets the error that a GPU would give.
void device_abandon_launch(struct device *device, const struct fault *fault);
// What can stop may have changed. device_run sees to this too, but the program may be set going before that.
void device_refresh_stops(struct device *device);
void device_pause_program(struct device *device, bool paused);
// What kernels have printed and the program has not collected. The caller frees it.
char *device_take_output(struct device *device);
struct device_statistics device_statistics(const struct device *device);
// Async-signal-safe: makes device_run look at the control's interrupt flag.
void device_wake(void);

// Races and barriers are looked for only in launches that begin afterwards.
void device_set_checks(struct device *device, uint32_t kinds);
void device_set_sampling(struct device *device, bool samples); // For launches that begin afterwards.
// In the order that they were first seen.
const struct finding *const *device_findings(const struct device *device, size_t *count, size_t *suppressed);
const struct checked_process *device_checked_processes(const struct device *device, size_t *count);

// A fault of the launch that has just stopped, in the user's terms. The caller frees it.
char *device_explain_fault(struct device *device, const struct launch_stop *stop);
// "FILE:LINE" of the host code that made that launch, or null. The caller frees it.
char *device_launch_site(struct device *device);
// Likewise of a thread of it, or else its function.
char *device_thread_site(struct device *device, struct thread thread);
