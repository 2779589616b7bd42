// A thread of the tap's own, with a line of its own, through which a debugger reaches the GPU's memory while it has
// the program's threads stopped. It takes no lock that one of those may hold, except within the driver.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "inject/tap/tap.h"

static struct link connection;
static sem_t is_known;

static bool is_late(const struct tap_idle_access *glance)
{
    return seconds_now() > glance->deadline;
}

static int obey(enum tap_command order, const word *payload, size_t size, struct errand *errand)
{
    const struct tap_idle_access *glance = (const struct tap_idle_access *)payload;
    uint8_t *area = (uint8_t *)board() + TAP_IDLE_ACCESS_AT;
    int status = DRIVE(cuCtxSetCurrent, context_handle(glance->context));
    if (status == SUCCESS && order == TAP_COMMAND_VARIABLE)
        return program_variable((const char *)(glance + 1), (word *)area);
    status = status ? status : DRIVE(cuCtxSynchronize, 0);
    if (status != SUCCESS || is_late(glance))
        return status ? status : NOT_READY;
    status = order == TAP_COMMAND_FETCH ? DRIVE(cuMemcpy, AT(area), glance->address, glance->size)
                                        : DRIVE(cuMemcpy, glance->address, AT(area), glance->size);
    return status ? status : DRIVE(cuCtxSynchronize, 0);
}

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "warpstep");
    send_request(&connection, (struct request){.kind = TAP_HELPER_THREAD}, NULL);
    await_reply(&connection, obey, NULL, NULL);
    sem_post(&is_known);
    await_reply(&connection, obey, NULL, NULL);
    return NULL;
}

static void close_in_child(void)
{
    link_close(&connection);
}

static void start(void)
{
    pthread_t thread;
    sigset_t all, own;
    if (!link_open(&connection, getenv(TAP_SOCKET_VARIABLE)))
        return;
    pthread_atfork(NULL, NULL, close_in_child);
    sem_init(&is_known, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    if (pthread_create(&thread, NULL, serve, NULL) == 0)
        sem_wait(&is_known);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

void servant_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (board()->debugging)
        pthread_once(&once, start);
}
