#include "inject/python/gil.h"

#include <time.h>

#include "inject/python/interpreter.h"

// A waiting thread looks this often whether the GIL is wanted.
enum { WAIT_MILLISECONDS = 10, NANOSECONDS_PER_SECOND = 1000000000 };

static bool may_lend;
static unsigned wanting_threads;

void gil_allow_lending(void)
{
    __atomic_store_n(&may_lend, true, __ATOMIC_RELAXED);
}

void gil_begin_wanting(void)
{
    __atomic_add_fetch(&wanting_threads, 1, __ATOMIC_SEQ_CST);
}

void gil_end_wanting(void)
{
    __atomic_sub_fetch(&wanting_threads, 1, __ATOMIC_SEQ_CST);
}

// PyGILState_Check would say yes in every thread of a program that has made a second interpreter.
static bool has_gil_to_lend(void)
{
    if (!__atomic_load_n(&may_lend, __ATOMIC_RELAXED))
        return false;

    void *running = PyThreadState_GetUnchecked ? PyThreadState_GetUnchecked() : _PyThreadState_UncheckedGet();
    return running && running == PyGILState_GetThisThreadState();
}

// `wait_briefly` gives whether the wait is over.
static void wait_and_lend(bool (*wait_briefly)(void *object), void *object)
{
    do {
        if (wait_briefly(object))
            return;
    } while (!__atomic_load_n(&wanting_threads, __ATOMIC_SEQ_CST));

    // A lender wants the GIL back. Whoever has it then may be waiting for the lender's lock, and must lend it in turn.
    gil_begin_wanting();
    void *state = PyEval_SaveThread();
    while (!wait_briefly(object))
        continue;
    PyEval_RestoreThread(state);
    gil_end_wanting();
}

static bool becomes_readable(void *transport)
{
    return transport_await(transport, WAIT_MILLISECONDS);
}

void gil_lend_until_readable(const struct transport *transport)
{
    if (has_gil_to_lend())
        wait_and_lend(becomes_readable, (void *)transport);
}

static bool becomes_locked(void *lock)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    long nanoseconds = deadline.tv_nsec + (long)WAIT_MILLISECONDS * (NANOSECONDS_PER_SECOND / 1000);
    deadline.tv_sec += nanoseconds / NANOSECONDS_PER_SECOND;
    deadline.tv_nsec = nanoseconds % NANOSECONDS_PER_SECOND;
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}

void gil_lend_until_locked(pthread_mutex_t *lock)
{
    if (pthread_mutex_trylock(lock) == 0)
        return;

    if (has_gil_to_lend())
        wait_and_lend(becomes_locked, lock);
    else
        pthread_mutex_lock(lock);
}
