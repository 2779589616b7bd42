// What the checks find, in the user's terms. There is one finding for each cause, and it lasts as long as the device.
#pragma once

#include <sys/types.h>

#include "base/dim3.h"
#include "base/memory.h"
#include "check/kinds.h"

struct executable;
struct text;

struct finding_place {
    const char *role;            // How a related place bears on the finding: "allocated", "freed", "launched"...
    const char *function, *file; // Each is null if it is not known.
    unsigned line, column;       // Only host code has columns.
    bool is_own;                 // The file is the user's own, and not a library's (symbols/ownership.h).
    bool is_python;              // It is a frame of the interpreter on the host.
    bool has_thread;
    struct dim3 block, thread;
    bool has_warp; // A real GPU has told the block and the warp, but not the thread.
    unsigned warp;

    // The stack that the place was chosen from, innermost first. A frame has none of its own.
    const struct finding_place *frames;
    size_t frame_count;
};

// The races between a use of stream-ordered memory and one end of its life. They can form a set.
enum lifetime_race { NO_LIFETIME_RACE = 0, RACE_WITH_ALLOCATION = 1, RACE_WITH_FREE = 2 };

// Where a finding was first seen. A GPU or a process is named only if the program has several.
struct whereabouts {
    bool names_gpu, names_process;
    unsigned gpu;
    int rank; // Negative unless the process runs under MPI.

    // These are as in struct graph_step. The graph is zero for work that is in none.
    unsigned graph, node;
    uint64_t graph_launch;
};

struct other_process {
    pid_t pid;
    int rank;
};

// What the tests in the program have made of a finding (device/python/test_findings.h).
struct test_charges {
    bool began_under_runner;
    bool has_failed_test;
    uint64_t unsettled; // How many of the times that it was logged no test has answered for.
};

struct finding {
    enum finding_kind kind;
    const char *message, *kernel;
    uint64_t count; // How many times it has happened.

    // The innermost frame of the user's own code. If a kernel is wholly a library's, it is the line that launched it,
    // though with the kernel's thread and frames.
    struct finding_place place;
    VEC(struct finding_place) related;
    pid_t pid;
    struct whereabouts whereabouts;
    VEC(struct other_process) other_processes; // Those that came to the same cause later.
    enum lifetime_race lifetime_race;
    const char *kernel_symbol; // The kernel's mangled name, or null.
    struct test_charges tests;
};

// Chooses what is reported. Any hook may be null.
struct finding_filter {
    void *context;
    bool (*wants_launch)(void *context, const char *mangled_kernel);
    bool (*suppresses)(void *context, const struct finding *finding);
    // Writes a finding's report, for a test runner in the program.
    void (*word)(const struct executable *executable, const struct finding *finding, struct text *report);
    bool separates_processes; // One cause in two processes gives two findings.
};

struct checked_process {
    pid_t pid;
    int rank;          // Negative unless the process runs under MPI.
    uint64_t launches; // Those that were checked.
};
