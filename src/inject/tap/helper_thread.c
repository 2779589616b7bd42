// Starts the helper thread, and carries out the commands that come to it.
#include "inject/tap/helper_thread.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "base/clock.h"
#include "inject/tap/connection.h"
#include "inject/tap/contexts.h"
#include "inject/tap/driver.h"
#include "inject/tap/modules.h"

static struct link helper_link;
static sem_t is_known_to_device;

static enum status copy_when_idle(const struct tap_idle_access *access, enum tap_command command)
{
    enum status status = DRIVER(cuCtxSynchronize)();
    if (status != SUCCESS)
        return status;
    if (seconds_now() > access->deadline)
        return NOT_READY;

    CUdeviceptr area = (uintptr_t)shared_area(TAP_IDLE_ACCESS_AT);
    if (command == TAP_COMMAND_FETCH)
        status = DRIVER(cuMemcpy)(area, access->address, access->size);
    else
        status = DRIVER(cuMemcpy)(access->address, area, access->size);
    if (status != SUCCESS)
        return status;

    return DRIVER(cuCtxSynchronize)();
}

static enum status carry_out_idle_access(enum tap_command command, const void *payload, size_t size,
                                         struct request_context *unused)
{
    const struct tap_idle_access *access = payload;
    enum status status = DRIVER(cuCtxSetCurrent)(context_handle(access->context));
    if (status != SUCCESS)
        return status;

    if (command == TAP_COMMAND_VARIABLE) {
        const char *name = (const char *)payload + sizeof *access;
        return program_find_variable(name, shared_area(TAP_IDLE_ACCESS_AT));
    }
    return copy_when_idle(access, command);
}

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "warpstep");
    send_request(&helper_link, (struct request){.kind = TAP_HELPER_THREAD}, NULL);
    await_reply(&helper_link, carry_out_idle_access, NULL, NULL);
    sem_post(&is_known_to_device);

    // No second reply ever comes, so this carries out commands for as long as the process lives.
    await_reply(&helper_link, carry_out_idle_access, NULL, NULL);
    return NULL;
}

static void close_in_child(void)
{
    link_close(&helper_link);
}

static void start(void)
{
    if (!link_open(&helper_link, getenv(TAP_SOCKET_VARIABLE)))
        return;
    pthread_atfork(NULL, NULL, close_in_child);
    sem_init(&is_known_to_device, 0, 0);

    // The thread inherits a full mask, so that none of the program's signals is delivered to it.
    sigset_t all_signals, own_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &own_mask);

    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, NULL) == 0)
        sem_wait(&is_known_to_device);
    pthread_sigmask(SIG_SETMASK, &own_mask, NULL);
}

void helper_thread_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (shared_header()->debugging)
        pthread_once(&once, start);
}
