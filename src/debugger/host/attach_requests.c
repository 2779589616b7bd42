#include "debugger/host/attach_requests.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/peer.h"
#include "debugger/host/gdb.h"

struct arrivals {
    int listener;
    pthread_t thread;
    void (*wake)(void *context);
    void *context;
    pthread_mutex_t lock;
    VEC(struct arrived) waiting;
};

static void *listen_for_processes(void *context)
{
    struct arrivals *arrivals = context;
    for (int connection;
         (connection = accept4(arrivals->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0 || errno == ECONNABORTED;) {
        struct ucred peer;
        char reason;
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 2}, sizeof(struct timeval));
        if (!peer_is_own_user(connection, &peer) || read(connection, &reason, 1) != 1) {
            close(connection);
            continue;
        }
        pthread_mutex_lock(&arrivals->lock);
        VEC_PUSH(arrivals->waiting, {(enum attach_reason)reason, peer.pid, connection});
        pthread_mutex_unlock(&arrivals->lock);
        arrivals->wake(arrivals->context);
    }
    return NULL;
}

struct arrivals *arrivals_open(void (*wake)(void *context), void *context)
{
    uint64_t random = 0;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = getrandom(&random, sizeof random, 0) < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "warpstep-arrivals-%016lx", random);
    if (bind(listener, (struct sockaddr *)&address, (socklen_t)offsetof(struct sockaddr_un, sun_path) + 1 + length) ||
        listen(listener, SOMAXCONN)) {
        close(listener);
        return NULL;
    }
    setenv(ATTACH_SOCKET_VARIABLE, address.sun_path + 1, true);
    struct arrivals *arrivals = NEW(struct arrivals);
    *arrivals = (struct arrivals){listener, .wake = wake, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
    start_quiet_thread(&arrivals->thread, listen_for_processes, arrivals);
    return arrivals;
}

void arrivals_close(struct arrivals *arrivals)
{
    if (!arrivals)
        return;
    shutdown(arrivals->listener, SHUT_RDWR);
    pthread_join(arrivals->thread, NULL);
    close(arrivals->listener);
    VEC_EACH(arrived, arrivals->waiting)
        close(arrived->connection);
    VEC_FREE(arrivals->waiting);
    free(arrivals);
}

bool arrivals_take(struct arrivals *arrivals, struct arrived *arrived)
{
    if (!arrivals)
        return false;
    pthread_mutex_lock(&arrivals->lock);
    bool any = arrivals->waiting.count;
    if (any) {
        *arrived = arrivals->waiting.items[0];
        VEC_REMOVE(arrivals->waiting, 0);
    }
    pthread_mutex_unlock(&arrivals->lock);
    return any;
}
