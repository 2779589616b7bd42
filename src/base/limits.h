// The system's limits on a process, as `ulimit` sets them. All of this is async-signal-safe, apart from strerror.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>

static inline bool is_out_of_descriptors(int number)
{
    return number == EMFILE || number == ENFILE;
}

// As strerror, but a limit that has been reached is named.
static inline const char *describe_errno(int number)
{
    if (number == EMFILE)
        return "Too many open files (raise `ulimit -n`)";
    if (number == EFBIG)
        return "File too large (raise `ulimit -f`)";
    return strerror(number);
}

// Raises a soft limit as far as the hard one, and gives the limits as they were.
static inline struct rlimit limit_lift(int resource)
{
    struct rlimit old = {RLIM_INFINITY, RLIM_INFINITY};
    if (getrlimit(resource, &old) == 0)
        setrlimit(resource, &(struct rlimit){old.rlim_max, old.rlim_max});
    return old;
}

// It leaves errno as it was.
static inline void limit_restore(int resource, struct rlimit old)
{
    int saved_errno = errno;
    setrlimit(resource, &old);
    errno = saved_errno;
}
