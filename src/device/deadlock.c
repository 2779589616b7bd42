#include "device/deadlock.h"

#include "device/ordering.h"
#include "device/process.h"
#include "device/state.h"
#include "engine/blocks.h"

enum { WAITS_FOR_CERTAINTY = 4 };

static bool is_stuck(const struct work_queue *queue, const struct work *work)
{
    if (work->launch)
        return work->spins.stalled_waits >= WAITS_FOR_CERTAINTY;
    return work->request.kind == REQUEST_AWAIT_WORD || work_is_blocked(queue, work);
}

// Whether all work is stuck, and every thread of the one and only process waits for the GPU.
static bool nothing_can_move(const struct process *process)
{
    const struct device *device = process->device;
    unsigned waiting_threads = process->host_call_client ? 1 : 0;
    for (const struct work *work = device->queue.first; work; work = work->next) {
        if (!is_stuck(&device->queue, work))
            return false;
        if (work->waiter && work->request.waiting != WAIT_NEVER)
            waiting_threads++;
    }
    return device->processes.count == 1 && waiting_threads == program_thread_count(process->pid);
}

static bool has_fingerprint(const struct spin_record *spins, uint64_t fingerprint)
{
    for (size_t i = 0; i < KEPT_FINGERPRINTS; i++)
        if (spins->fingerprints[i] == fingerprint)
            return true;
    return false;
}

bool deadlock_note_wait(struct work *work)
{
    struct spin_record *spins = &work->spins;
    uint64_t fingerprint = launch_fingerprint(work->launch);
    if (has_fingerprint(spins, fingerprint))
        spins->stalled_waits++;
    else
        spins->stalled_waits = 0;

    spins->fingerprints[spins->wait_count % KEPT_FINGERPRINTS] = fingerprint;
    spins->wait_count++;

    // Once is not enough. The host may have written a flag just before it began to wait, so the launch must look again.
    if (nothing_can_move(work->process))
        spins->hopeless_waits++;
    else
        spins->hopeless_waits = 0;
    return spins->hopeless_waits >= WAITS_FOR_CERTAINTY;
}
