// Launches that can never end: how a spinning one is recognised, and who waits where.
#include <stdio.h>
#include <sys/stat.h>

#include "device/explain.h"

enum { STALLS_FOR_CERTAINTY = 4, MOST_CROWDS = 6 };

static unsigned thread_count_of(pid_t pid)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/task", (int)pid);
    return stat(path, &status) == 0 ? (unsigned)status.st_nlink - 2 : 0;
}

// Whether every host thread waits for the GPU, and all other work is stuck as well.
static bool nothing_else_can_move(const struct device *device, const struct process *process)
{
    unsigned waiting = process->host_call_client != NULL;
    for (const struct work *work = device->first_work; work; work = work->next) {
        if (work->launch ? work->stalls < STALLS_FOR_CERTAINTY : !work_is_blocked(device, work))
            return false;
        waiting += work->waiter && work->request.waiting == WAIT_UNTIL_DONE;
    }
    return device->processes.count == 1 && waiting == thread_count_of(process->pid);
}

bool spins_for_ever(struct work *work)
{
    uint64_t fingerprint = launch_fingerprint(work->launch);
    bool seen = false;
    for (size_t i = 0; i < COUNT_OF(work->fingerprints); i++)
        seen |= work->fingerprints[i] == fingerprint;
    work->fingerprints[work->waits++ % COUNT_OF(work->fingerprints)] = fingerprint;
    work->stalls = seen ? work->stalls + 1 : 0;
    // The host may have written a flag just before it began to wait, so the launch must look again.
    work->hopeless_turns = nothing_else_can_move(work->process->device, work->process) ? work->hopeless_turns + 1 : 0;
    return work->hopeless_turns >= STALLS_FOR_CERTAINTY;
}

struct crowd {
    enum thread_state state;
    struct finding_place place;
    unsigned count;
};

static struct crowd crowd_of(const struct draft *draft, struct thread thread)
{
    struct call_frame call;
    struct scope scope = user_scope(draft->process->device, thread, &call);
    struct crowd crowd = {thread_state(thread), scope.routine ? place_of_scope(scope) : (struct finding_place){0}};
    crowd.state = crowd.state == THREAD_DIVERGED ? THREAD_ACTIVE : crowd.state;
    crowd.place.has_thread = true;
    crowd.place.block = warp_block(thread.warp);
    crowd.place.thread = thread_index(thread);
    return crowd;
}

static void add_crowd(struct draft *draft, const struct crowd *crowd)
{
    static const char *const doings[] = {[THREAD_ACTIVE] = "spinning",
                                         [THREAD_AT_BARRIER] = "waiting at a barrier",
                                         [THREAD_AT_WARP_SYNC] = "waiting for other lanes",
                                         [THREAD_EXITED] = "finished"};
    struct dim3 first = crowd->place.thread;
    text_format(&draft->message, "thread (%u,%u,%u) ", first.x, first.y, first.z);
    if (crowd->count > 1)
        text_format(&draft->message, "and %u more ", crowd->count - 1);
    text_format(&draft->message, "%s %s", crowd->count > 1 ? "are" : "is", doings[crowd->state]);
    if (crowd->state != THREAD_EXITED)
        add_related(draft, "waiting", crowd->place);
}

void add_deadlock(struct draft *draft, const struct fault *fault)
{
    struct launch *launch = draft->work->launch;
    struct dim3 size = launch_describe(launch)->block, block = warp_block(draft->thread.warp);
    struct crowd crowds[MOST_CROWDS];
    size_t count = 0;
    for (uint64_t number = 0; number < dim3_volume(size); number++) {
        struct thread thread;
        launch_find_thread(launch, block, dim3_position(size, number), &thread);
        struct crowd own = crowd_of(draft, thread), *crowd = crowds;
        while (crowd < crowds + count && (crowd->state != own.state || crowd->place.line != own.place.line))
            crowd++;
        if (crowd == crowds + count && count < MOST_CROWDS)
            crowds[count++] = own;
        if (crowd < crowds + count)
            crowd->count++;
    }
    text_format(&draft->message, "deadlock%s%s; in block (%u,%u,%u), ", *fault->detail ? ": " : "", fault->detail,
                block.x, block.y, block.z);
    for (size_t i = 0; i < count; i++) {
        text_add(&draft->message, i ? ", and " : "");
        add_crowd(draft, &crowds[i]);
    }
}
