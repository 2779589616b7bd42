#include "protocol/attach.h"

#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

__attribute__((visibility("default"), aligned(64))) char warpstep_scratch[SCRATCH_BYTES];

static struct sockaddr_un address = {.sun_family = AF_UNIX};

void request_attach(enum attach_reason arrival)
{
    int saved = errno, connection = address.sun_path[1] ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1));
    char byte = (char)arrival;
    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, size) == 0 &&
        send(connection, &byte, 1, MSG_NOSIGNAL) == 1)
        while (read(connection, &byte, 1) < 0 && errno == EINTR)
            continue;
    if (connection >= 0)
        close(connection);
    errno = saved;
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    *(unsigned long long *)loads = info->dlpi_adds;
    return 1;
}

void request_attach_after_loads(void)
{
    static unsigned long long announced;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads != announced)
        request_attach(ATTACH_LOADED);
    announced = loads;
}

// The handler has been reset, so the signal now comes again, with gdb there to see it.
static void on_crash(int number, siginfo_t *signal, void *context)
{
    request_attach(ATTACH_CRASHED);
    if (signal->si_code <= 0 || number == SIGTRAP)
        raise(number);
}

static void catch_crashes(void)
{
    static char stack[1 << 16]; // For when the main thread's own has overflowed.
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_RESETHAND | SA_ONSTACK};
    stack_t old_stack;
    if (sigaltstack(NULL, &old_stack) == 0 && old_stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction old;
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}

// The shim's __gmon_start__ has run by now, so the libraries that the program starts with have been taken over.
__attribute__((constructor)) static void arrive(void)
{
    const char *name = getenv(ATTACH_SOCKET_VARIABLE);
    if (!name || strlen(name) >= sizeof address.sun_path - 1)
        return;
    memcpy(address.sun_path + 1, name, strlen(name));
    catch_crashes();
    request_attach(ATTACH_LOADED);
}
