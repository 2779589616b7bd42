// *Work* is a request that takes its turn in a stream: a launch, a copy, a free, a host function, an event or a wait.
// All the work of all processes waits in one queue, in the order that it was submitted. ordering.h says when each piece
// may run, and scheduler.h runs it.
//
// The thread that submitted a piece of work is held until it is done, even if the call is asynchronous. The program is
// then where the work is, so a stopped kernel has the host's stack above it. The thread is let go early only if the
// work has to wait, since what the work waits for may be that very thread.
#pragma once

#include "check/check.h"
#include "device/child_launches.h"
#include "device/deadlock.h"
#include "device/transfers.h"
#include "engine/launch.h"
#include "engine/loading.h"
#include "protocol/messages.h"

struct client;
struct process;

struct work {
    struct work *next;
    struct process *process;
    struct request request;
    uint64_t serial;         // Serials count from 1, in the order of submission.
    uint64_t awaited_serial; // For a wait for an event: the work that will record it, or zero.

    struct client *waiter;    // The thread that is held for it. Null once that has been let go or has gone.
    bool host_waits;          // CUDA promises that the call does not return before the work is done.
    double release_waiter_at; // For a host function: when its thread is let go if it has not ended. Zero at first.

    struct transfer_timing timing; // It is all zeros unless the work is a transfer.

    // The rest is for a launch. One piece of work covers the program's grid and all those that it launches in turn.
    struct launch *launch; // The grid that is under way. Null until the work's first turn.
    uint8_t *parameters;
    uint64_t first_block; // A capture may take the launch up part of the way through.
    struct child_launches children;
    struct spin_record spins;
    bool has_begun_children;  // The program's own grid has ended.
    uint64_t recorded_launch; // The number of the last of its grids that was given an entry in the timeline.

    bool is_checked;   // The user's filter wants this launch to be checked.
    bool has_faulted;  // Its fault has been counted.
    bool is_counted;   // The statistics have its grid. One that a debugger holds at its end finishes more than once.
    bool stops_at_end; // See launch_end.h.
    enum footprint_extent footprint_extent;
    struct launch_conduct conduct;            // That of the grid that ended last.
    VEC(struct reported_read) reported_reads; // See reports/suspicions.c.
};

struct work_queue {
    struct work *first;
    struct work **last_link;
    uint64_t last_serial;

    struct work *current;      // The work whose launch ran last. Null once that launch has been destroyed.
    bool current_is_finished;  // Its grid has finished, and is kept until the device runs again.
    bool current_is_disturbed; // Other work has changed memory since it last ran.
    uint64_t resume_after;     // Launches up to this serial have had their turn in the present round.
};

void work_queue_init(struct work_queue *queue);

// Queues the client's request. If that is not valid, or only asks whether it would have to wait, it is answered at
// once.
void work_submit(struct client *client);
// Takes the work out of the queue, lets its thread go and frees it.
void work_finish(struct work *work);
// Destroys the work's grid, and leaves the work in the queue.
void work_end_launch(struct work *work);
// Lets the work's thread go before the work is done, if the call is asynchronous.
void work_release_asynchronous_waiter(struct work *work);

bool work_is_queued_for(const struct process *process);
// Finishes all of the process's work without doing it.
void work_drop_all(struct process *process);
// The client is about to be freed. Its work stays in the queue.
void work_forget_client(const struct client *client);

// The kernel of the grid that is under way.
static inline const struct ptx_function *work_kernel(const struct work *work)
{
    return kernel_describe(launch_describe(work->launch)->kernel)->function;
}
