// Who is at the other end of a local socket.
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

// An abstract socket has no permissions, so this check is all that keeps other users out.
static inline bool peer_is_own_user(int connection, struct ucred *peer)
{
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) == 0 &&
           peer->uid == geteuid();
}
