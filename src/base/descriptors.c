// Writes to file descriptors.
#include "base/descriptors.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool failure_is_temporary(void)
{
    return errno == EINTR || errno == EAGAIN;
}

void write_all(int descriptor, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (failure_is_temporary()) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else {
            return;
        }
    }
}
