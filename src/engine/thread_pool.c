// Worker threads that sleep until thread_pool_run offers them work.
#include "engine/thread_pool.h"

#include <pthread.h>
#include <stddef.h>

#include "base/quiet_thread.h"

static struct {
    pthread_mutex_t lock; // Guards all the rest.
    pthread_cond_t offered, finished;
    unsigned workers; // How many threads have been started.
    unsigned busy;    // How many of them are in `work`.

    // The members from `next_member` up to `count` are on offer.
    unsigned next_member, count;
    void (*work)(void *context, unsigned member);
    void *context;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .offered = PTHREAD_COND_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};

static void *take_work(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (pool.next_member >= pool.count)
            pthread_cond_wait(&pool.offered, &pool.lock);
        unsigned member = pool.next_member;
        pool.next_member++;
        pool.busy++;

        pthread_mutex_unlock(&pool.lock);
        pool.work(pool.context, member);
        pthread_mutex_lock(&pool.lock);

        pool.busy--;
        if (pool.busy == 0)
            pthread_cond_signal(&pool.finished);
    }
    return unused;
}

static void start_workers(unsigned count)
{
    while (pool.workers < count) {
        pthread_t thread;
        if (!start_quiet_thread(&thread, take_work, NULL))
            return;
        pthread_detach(thread);
        pool.workers++;
    }
}

void thread_pool_run(unsigned count, void (*work)(void *context, unsigned member), void *context)
{
    pthread_mutex_lock(&pool.lock);
    if (pool.workers < count - 1)
        start_workers(count - 1);
    pool.work = work;
    pool.context = context;
    pool.count = count;
    pool.next_member = 1;
    pthread_cond_broadcast(&pool.offered);
    pthread_mutex_unlock(&pool.lock);

    work(context, 0);

    // What no worker has taken is withdrawn.
    pthread_mutex_lock(&pool.lock);
    pool.count = 0;
    while (pool.busy)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}
