// Local sockets: their addresses, and who is at the other end.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// Fills in an address in the abstract namespace, and gives its size. Such a name begins with a zero byte, and has none
// at its end. One that is too long for an address is cut short.
static inline socklen_t abstract_address(const char *name, size_t length, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (length > sizeof address->sun_path - 1)
        length = sizeof address->sun_path - 1;

    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

// An abstract socket has no permissions, so this check is all that keeps other users out.
static inline bool peer_is_own_user(int connection, struct ucred *peer)
{
    socklen_t size = sizeof *peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, peer, &size) != 0)
        return false;
    return peer->uid == geteuid();
}
