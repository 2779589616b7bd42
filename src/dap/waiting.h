// A long wait, such as for the compiler or for a terminal, that the client can call off.
#pragma once

#include <poll.h>
#include <stdbool.h>

// How long a wait goes without asking whether it is still wanted.
enum { WAIT_POLL_MILLISECONDS = 50 };

struct wait_condition {
    bool (*keeps_waiting)(void *context);
    void *context;
};

// Waits for one interval at most, and gives whether the descriptor can be read.
static inline bool becomes_readable(int descriptor)
{
    struct pollfd polled = {.fd = descriptor, .events = POLLIN};
    return poll(&polled, 1, WAIT_POLL_MILLISECONDS) > 0;
}
