// What the checks find, in the user's terms. There is one finding for each cause, and it lasts as long as the device.
#pragma once

#include <sys/types.h>

#include "base/dim3.h"
#include "base/memory.h"
#include "check/kinds.h"

struct finding_place {
    const char *role;            // Of a related place: "allocated", "freed", "launched", "other-access" and so on.
    const char *function, *file; // Null where they are not known.
    unsigned line;
    bool has_thread;
    struct dim3 block, thread;
};

struct finding {
    enum finding_kind kind;
    const char *message, *kernel;
    uint64_t count;
    struct finding_place place; // The user's own frame.
    VEC(struct finding_place) frames, related;
    pid_t pid;
};

// Chooses what is reported. Either hook may be null.
struct finding_filter {
    void *context;
    bool (*wants_launch)(void *context, const char *mangled_kernel);
    bool (*suppresses)(void *context, const struct finding *finding);
    bool separates_processes; // Each gets its own findings.
};

struct checked_process {
    pid_t pid;
    int rank; // Under MPI; otherwise negative.
    uint64_t launches;
};
