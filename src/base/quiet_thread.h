// Threads that take no signals, since a signal must interrupt the thread that waits for the program.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

// Gives whether the thread has started.
static inline bool start_quiet_thread(pthread_t *thread, void *(*run)(void *context), void *context)
{
    // A new thread inherits the signal mask of the one that creates it.
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return failure == 0;
}
