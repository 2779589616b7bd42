// How a device is set up: where kernels run, what is checked, and how a debugger's stops reach a real GPU.
#pragma once

#include "base/error.h"
#include "device/findings.h"

// The checks that the scout can make on a real GPU. With any other check, that GPU's launches run on the CPU.
#define SCOUTED_CHECKS \
    (ALL_CHECKS & \
     ~(CHECK_OF(FINDING_UNINITIALIZED) | CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER) | CHECK_OF(FINDING_NAN)))

struct program_start;
struct scout_writer;

struct watched_range {
    uint64_t start, size;
    bool reads, writes;
};

struct stop_summary {
    uint64_t version;     // It changes whenever the set of things that can stop may have changed.
    uint64_t resumptions; // How many times the user has resumed the program.
    uint64_t hits;        // Of all breakpoints, including the hits that did not stop.
    bool counts_launches; // A breakpoint counts launches, and so must see each of them.
    bool is_idle;         // There is no breakpoint of any kind.
};

// A function that is part of a kernel, as a run-time compiler knows it before there is any code.
struct source_function {
    const char *kernel, *name, *file;
    int first_line, last_line;
};

// What a real GPU must know of a debugger's stops, to find the blocks that make them. Any hook may be null.
struct stop_sources {
    void *context;

    // Writes the conditions of a breakpoint into the scout. See scout/scout.h.
    bool (*write_test)(void *context, void *site, struct scout_writer *writer);
    // Gives the range of each watchpoint in turn, and false after the last.
    bool (*watched_range)(void *context, size_t index, struct watched_range *range);
    struct stop_summary (*summarize)(void *context);
    bool (*could_stop_in)(void *context, const struct source_function *function);

    // The device calls `thaw_host` when a host thread is slow to answer. If a debugger has stopped that thread, the
    // hook lets it run and gives true, and `freeze_host` is then called after the answer. Any thread may call these,
    // but only one at a time.
    bool (*thaw_host)(void *context, pid_t thread);
    void (*freeze_host)(void *context, pid_t thread);
};

enum device_kind {
    ON_CPU,
    ON_GPU,
    ON_EITHER, // device_choose turns this into one of the others.
};

// Whether a debugger keeps the history of the whole run. By default it does, except on a real GPU.
enum run_history { RUN_HISTORY_DEFAULT, RUN_HISTORY_ON, RUN_HISTORY_OFF };

enum { GPU_NAME_SIZE = 128 };

struct device_options {
    enum device_kind kind;
    unsigned architecture; // Zero picks one that the program was built for.
    unsigned gpus;         // How many virtual GPUs the program sees.
    unsigned threads;      // How many host threads run blocks.
    uint32_t seed;         // Unless it is zero, it varies the turns that a block's warps take.
    bool repeatable;       // Results are those of running the blocks in index order.

    const struct program_start *start; // If it is null, the program inherits warpstep's own surroundings.

    // device_choose fills these in.
    char gpu_name[GPU_NAME_SIZE];
    char why_no_gpu[128]; // It stays empty unless the machine seems to have a GPU.

    bool waits_for_debugger; // A Windows program does not start until a Windows debugger has attached to it.

    bool debugging;
    enum run_history run_history;
    uint64_t history_budget; // In bytes.
    bool announces_launches; // Launches raise events as when debugging, and their code is kept for a capture.

    uint32_t checks;                       // The kinds of finding to look for. Faults are found without any.
    bool forgives, samples, strict_writes; // As in struct check_options.
    struct finding_filter filter;

    // The rest matter only on a real GPU.
    bool counts;     // The statistics are wanted, so the tap counts the launches that it passes through.
    bool scouts_all; // When debugging, launches with no breakpoint are scouted too, for their bad accesses.
    bool verifies;   // Each launch runs on the engine as well, and the results are compared.
    struct stop_sources sources;
};

// Settles the options' kind. For a real GPU, it also sets the architecture and the name.
MUST_CHECK struct error *device_choose(const char *program, struct device_options *options);
