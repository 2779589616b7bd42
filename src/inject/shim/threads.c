// The shim's state for each thread, and its lock.
#include "inject/shim/threads.h"

#include <pthread.h>

#include "inject/python/gil.h"

THREAD_LOCAL struct shim_thread this_thread;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

unsigned switch_device(unsigned device)
{
    unsigned previous = this_thread.device;
    this_thread.device = device;
    return previous;
}

void shim_lock(void)
{
    gil_lend_until_locked(&lock);
}

void shim_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void shim_reset_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}
