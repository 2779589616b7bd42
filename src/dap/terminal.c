// `runInTerminal`. The program must be warpstep's own child, so what the client runs in its terminal is a second
// warpstep, which hands its streams over a socket and keeps the shell off them until the session ends.
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/peer.h"
#include "dap/streams.h"

enum { STANDARD_STREAMS = 3, PATIENCE_MILLISECONDS = 60000, GLANCE_MILLISECONDS = 50 };

struct handover {
    char byte;
    struct iovec part;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(STANDARD_STREAMS * sizeof(int))];
    struct msghdr message;
};

static struct cmsghdr *prepare_handover(struct handover *handover)
{
    *handover = (struct handover){.part = {&handover->byte, 1},
                                  .message = {.msg_iov = &handover->part,
                                              .msg_iovlen = 1,
                                              .msg_control = handover->control,
                                              .msg_controllen = sizeof handover->control}};
    return (struct cmsghdr *)handover->control;
}

int lend_terminal(const char *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    struct handover handover;
    struct cmsghdr *header = prepare_handover(&handover);
    *header = (struct cmsghdr){CMSG_LEN(STANDARD_STREAMS * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), (int[]){STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, STANDARD_STREAMS * sizeof(int));
    size_t length = strnlen(address, sizeof name.sun_path - 1);
    memcpy(name.sun_path + 1, address, length);
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    signal(SIGINT, SIG_IGN); // The shell must not come back while the program has the terminal.
    if (connect(connection, (struct sockaddr *)&name, size) != 0 || !peer_is_own_user(connection, &(struct ucred){0}) ||
        sendmsg(connection, &handover.message, MSG_NOSIGNAL) < 0) {
        fputs("warpstep: no debugging session is waiting for this terminal\n", stderr);
        return 2;
    }
    while (read(connection, &handover.byte, 1) < 0 && errno == EINTR)
        continue;
    return 0;
}

static bool take_streams(struct streams *streams, int connection)
{
    struct handover handover;
    struct cmsghdr *header = prepare_handover(&handover);
    int lent[STANDARD_STREAMS];
    if (!peer_is_own_user(connection, &(struct ucred){0}) ||
        recvmsg(connection, &handover.message, MSG_CMSG_CLOEXEC) != 1 || header->cmsg_len != CMSG_LEN(sizeof lent)) {
        close(connection);
        return false;
    }
    memcpy(lent, CMSG_DATA(header), sizeof lent);
    fflush(stdout);
    for (int i = 0; i < STANDARD_STREAMS; i++) {
        dup2(lent[i], i);
        close(lent[i]);
    }
    streams->terminal = connection;
    return true;
}

static struct error *ask_client(struct wire *wire, int listener, bool external, const char *title)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    char own[PATH_MAX] = {0};
    AUTO_FREE char *folder = getcwd(NULL, 0);
    // Binding no name gives an unused abstract one.
    if (bind(listener, (struct sockaddr *)&name, sizeof name.sun_family) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, (struct sockaddr *)&name, &(socklen_t){sizeof name}) != 0 ||
        readlink("/proc/self/exe", own, sizeof own - 1) < 0)
        return error_new("Cannot ask for a terminal: %s.", strerror(errno));
    wire_request(wire, "runInTerminal",
                 json_pack("{s:s, s:o, s:o, s:[o, s, s, s]}", "kind", external ? "external" : "integrated", "title",
                           json_text(title), "cwd", json_text(folder ? folder : ""), "args", json_text(own), "dap",
                           "--terminal", name.sun_path + 1));
    return NULL;
}

struct error *streams_borrow_terminal(struct streams *streams, bool external, const char *title,
                                      bool (*keep_waiting)(void *context), void *context)
{
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct error *error = ask_client(streams->wire, listener, external, title);
    for (int waited = 0; !error; waited += GLANCE_MILLISECONDS) {
        if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, GLANCE_MILLISECONDS) > 0 &&
            take_streams(streams, accept4(listener, NULL, NULL, SOCK_CLOEXEC)))
            break;
        if (waited > PATIENCE_MILLISECONDS || !keep_waiting(context))
            error = error_new("The editor opened no terminal. Leave \"console\" out to use the debug console.");
    }
    close(listener);
    return error;
}
