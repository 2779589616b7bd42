// The socket and the queue of attach requests.
#include "debugger/host/attach_requests.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/peer.h"
#include "base/quiet_thread.h"

// A peer that connects and says nothing holds up the other requests for this long.
enum { READ_TIMEOUT_SECONDS = 2 };

struct attach_listener {
    int socket;
    pthread_t thread;
    void (*wake)(void *context);
    void *context;
    atomic_int failure;

    pthread_mutex_t lock; // It guards the queue.
    VEC(struct attach_request) queue;
};

static bool receive(int connection, void *bytes, size_t size)
{
    return recv(connection, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

// Gives false if the peer is another user's, is of another version, or does not finish its request.
static bool read_request(int connection, struct attach_request *request)
{
    struct ucred peer;
    if (!peer_is_own_user(connection, &peer))
        return false;

    struct timeval timeout = {.tv_sec = READ_TIMEOUT_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);

    struct handshake own = handshake_own();
    struct handshake peers;
    send(connection, &own, sizeof own, MSG_NOSIGNAL);
    if (!receive(connection, &peers, sizeof peers) || !handshake_matches(peers))
        return false;

    char reason;
    if (!receive(connection, &reason, sizeof reason))
        return false;
    *request = (struct attach_request){(enum attach_reason)reason, peer.pid, connection};
    return true;
}

static void *accept_requests(void *context)
{
    struct attach_listener *listener = context;
    for (;;) {
        int connection = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0 && errno == ECONNABORTED)
            continue;
        if (connection < 0 && is_out_of_descriptors(errno)) {
            listener->failure = errno;
            listener->wake(listener->context);
        }
        if (connection < 0) // Otherwise the listener is being closed.
            return NULL;

        struct attach_request request;
        if (!read_request(connection, &request)) {
            close(connection);
            continue;
        }

        pthread_mutex_lock(&listener->lock);
        VEC_PUSH(listener->queue, request);
        pthread_mutex_unlock(&listener->lock);
        listener->wake(listener->context);
    }
}

// Gives the socket, or -1.
static int listen_on_new_socket(void)
{
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) < 0)
        return -1;

    AUTO_ARENA struct arena arena = {0};
    const char *name = arena_format(&arena, "warpstep-attach-%016lx", random);
    struct sockaddr_un address;
    socklen_t length = abstract_address(name, strlen(name), &address);

    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    if (bind(descriptor, (struct sockaddr *)&address, length) != 0 || listen(descriptor, SOMAXCONN) != 0) {
        close(descriptor);
        return -1;
    }

    setenv(ATTACH_SOCKET_VARIABLE, name, true);
    return descriptor;
}

struct attach_listener *attach_listener_open(void (*wake)(void *context), void *context)
{
    int descriptor = listen_on_new_socket();
    if (descriptor < 0)
        return NULL;

    struct attach_listener *listener = NEW(struct attach_listener);
    *listener = (struct attach_listener){
        .socket = descriptor, .wake = wake, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
    start_quiet_thread(&listener->thread, accept_requests, listener);
    return listener;
}

void attach_listener_close(struct attach_listener *listener)
{
    if (!listener)
        return;

    shutdown(listener->socket, SHUT_RDWR);
    pthread_join(listener->thread, NULL);
    close(listener->socket);

    attach_requests_dismiss(listener);
    VEC_FREE(listener->queue);
    free(listener);
}

int attach_listener_failure(const struct attach_listener *listener)
{
    return listener ? listener->failure : 0;
}

bool attach_request_take(struct attach_listener *listener, struct attach_request *request)
{
    if (!listener)
        return false;

    pthread_mutex_lock(&listener->lock);
    bool has_one = listener->queue.count > 0;
    if (has_one) {
        *request = listener->queue.items[0];
        VEC_REMOVE(listener->queue, 0);
    }
    pthread_mutex_unlock(&listener->lock);
    return has_one;
}

void attach_request_answer(const struct attach_request *request)
{
    close(request->connection);
}

void attach_requests_dismiss(struct attach_listener *listener)
{
    struct attach_request request;
    while (attach_request_take(listener, &request))
        attach_request_answer(&request);
}
