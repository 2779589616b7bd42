// Who is at the other end of a local socket.
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

// An abstract socket has no permissions, so this check is all that keeps other users out.
static inline bool peer_is_own_user(int connection, struct ucred *peer)
{
    socklen_t size = sizeof *peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, peer, &size) != 0)
        return false;
    return peer->uid == geteuid();
}
