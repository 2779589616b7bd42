#include "engine/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stddef.h>

static struct {
    pthread_mutex_t lock;
    pthread_cond_t offered, finished;
    unsigned started, count, next_member, busy;
    void (*work)(void *context, unsigned member);
    void *context;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .offered = PTHREAD_COND_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};

static void *help(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (pool.next_member >= pool.count)
            pthread_cond_wait(&pool.offered, &pool.lock);
        unsigned member = pool.next_member++;
        pool.busy++;
        pthread_mutex_unlock(&pool.lock);
        pool.work(pool.context, member);
        pthread_mutex_lock(&pool.lock);
        if (--pool.busy == 0)
            pthread_cond_signal(&pool.finished);
    }
    return unused;
}

static void start_helpers(unsigned count)
{
    sigset_t all, old; // Signals must interrupt the thread that waits for the program.
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    for (pthread_t thread; pool.started < count && pthread_create(&thread, NULL, help, NULL) == 0; pool.started++)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void pool_run(unsigned count, void (*work)(void *context, unsigned member), void *context)
{
    pthread_mutex_lock(&pool.lock);
    if (pool.started < count - 1)
        start_helpers(count - 1);
    pool.work = work;
    pool.context = context;
    pool.count = count;
    pool.next_member = 1;
    pthread_cond_broadcast(&pool.offered);
    pthread_mutex_unlock(&pool.lock);
    work(context, 0);
    pthread_mutex_lock(&pool.lock);
    pool.count = 0;
    while (pool.busy)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}
