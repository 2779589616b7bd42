// Waits for the work that history records, and keeps track of what it has given up waiting for.
//
// Each wait is for the stream of the commands. It gives that stream's status, which is NOT_READY if the time has run
// out or the user has interrupted.
#pragma once

#include <stdatomic.h>

#include "base/map.h"

struct real_gpu;

// The event follows work that has not been seen to end.
struct unfinished_work {
    uint64_t event;
    unsigned context;
};

struct work_waits {
    const atomic_bool *interrupt; // The debugger's. It may be null.
    VEC(struct unfinished_work) unfinished;
    unsigned coming_work;        // How many pieces the tap has announced, and not yet submitted, that are not alone.
    struct number_map slow_work; // By the hashes of their names, the kernels that a wait has been given up for.
};

int work_waits_await(struct real_gpu *real, double seconds);
// This is for work that may be waiting for the program. An empty name stands for whatever the stream had before.
int work_waits_await_briefly(struct real_gpu *real, const char *name);

// Takes all that the stream has been given so far to be unfinished. The context is the current one.
void work_waits_add_unfinished(struct real_gpu *real, unsigned context);
bool work_waits_all_have_ended(struct real_gpu *real);

void work_waits_forget_context(struct work_waits *waits, unsigned context);
void work_waits_release(struct work_waits *waits);
