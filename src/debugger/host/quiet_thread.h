// Threads that take no signals, since every signal is meant for the debugger's own thread.
#pragma once

#include <pthread.h>
#include <signal.h>

static inline void start_quiet_thread(pthread_t *thread, void *(*run)(void *context), void *context)
{
    // A new thread inherits the signal mask of the one that creates it.
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}
