#include "device/real/work_waits.h"

#include "base/clock.h"
#include "cuda/streams.h"
#include "device/real/commands.h"
#include "device/real/notices.h"
#include "device/real/state.h"

// Work that has once outlasted the wait is likely to do so each time.
static const double PATIENCE_SECONDS = 3, PATIENCE_WITH_SLOW_WORK_SECONDS = 0.02;
static const double LONGEST_SPIN_SECONDS = 0.002;
enum { POLL_NANOSECONDS = 200000 };

// Waiting

int work_waits_await(struct real_gpu *real, double seconds)
{
    const atomic_bool *interrupt = real->recorder.waits.interrupt;
    double start = seconds_now();
    for (;;) {
        int status = CALL_DRIVER(real, cuStreamQuery, real->hold.details.stream);
        double waited = seconds_now() - start;
        if (status != NOT_READY || waited > seconds)
            return status;

        if (waited < LONGEST_SPIN_SECONDS)
            continue;
        if (interrupt && *interrupt)
            return NOT_READY;
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
}

int work_waits_await_briefly(struct real_gpu *real, const char *name)
{
    struct work_waits *waits = &real->recorder.waits;
    uint64_t key = hash_bytes(name, strlen(name));
    bool is_slow = number_map_get(&waits->slow_work, key) != NULL;

    int status = work_waits_await(real, is_slow ? PATIENCE_WITH_SLOW_WORK_SECONDS : PATIENCE_SECONDS);
    if (status != NOT_READY)
        return status;

    if (!waits->slow_work.count)
        notice_add(real, "Work on the GPU has not ended, and may be waiting for the program, which goes on. Until the "
                         "GPU is idle again, history cannot tell what each launch and copy writes.");
    number_map_put(&waits->slow_work, key, waits); // Any value but null will do.
    return NOT_READY;
}

// Unfinished work

void work_waits_add_unfinished(struct real_gpu *real, unsigned context)
{
    if (CALL_DRIVER(real, cuEventCreate, word_address(real, 0), CU_EVENT_DISABLE_TIMING) != SUCCESS)
        return;

    uint64_t event = shared_words(real)[0];
    CALL_DRIVER(real, cuEventRecord, event, real->hold.details.stream);
    VEC_PUSH(real->recorder.waits.unfinished, {event, context});
}

bool work_waits_all_have_ended(struct real_gpu *real)
{
    struct work_waits *waits = &real->recorder.waits;
    while (waits->unfinished.count) {
        uint64_t event = VEC_LAST(waits->unfinished).event;
        if (CALL_DRIVER(real, cuEventQuery, event) == NOT_READY)
            return false;

        CALL_DRIVER(real, cuEventDestroy_v2, event);
        waits->unfinished.count--;
    }
    return !waits->coming_work;
}

void work_waits_forget_context(struct work_waits *waits, unsigned context)
{
    for (size_t i = waits->unfinished.count; i-- > 0;)
        if (waits->unfinished.items[i].context == context)
            VEC_REMOVE(waits->unfinished, i);
}

void work_waits_release(struct work_waits *waits)
{
    VEC_FREE(waits->unfinished);
    number_map_release(&waits->slow_work);
}
