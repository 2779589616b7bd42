// The lock of the tap's tables.
#include "inject/tap/tables.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void tables_lock(void)
{
    pthread_mutex_lock(&lock);
}

bool tables_try_lock(void)
{
    return pthread_mutex_trylock(&lock) == 0;
}

void tables_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void tables_reset_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}
