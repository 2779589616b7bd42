// Starts the program with the shim loaded into it, and a socket for the shim to call.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/state.h"
#include "protocol/tap.h"

static int wake_pipe[2] = {-1, -1};
atomic_bool child_has_changed;

// Made before any thread or signal handler exists, since any of them may wake the device.
__attribute__((constructor)) static void open_wake_pipe(void)
{
    if (pipe2(wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        wake_pipe[0] = wake_pipe[1] = -1;
}

void device_wake(void)
{
    int saved = errno;
    ssize_t written = write(wake_pipe[1], "", 1); // A full pipe wakes its reader just as well.
    (void)written;
    errno = saved;
}

static void on_child_signal(int number)
{
    child_has_changed = true;
    device_wake();
}

int wake_descriptor(void)
{
    return wake_pipe[0];
}

// The socket is abstract, so no file is left behind. Who connects is checked when they do.
static struct error *listen_for_shim(struct device *device, struct text *name)
{
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) < 0)
        return error_new("cannot get a random name: %s", strerror(errno));
    text_format(name, "warpstep-%d-%016lx", (int)getpid(), random);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, name->bytes, name->length);
    device->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name->length);
    if (device->listener < 0 || bind(device->listener, (struct sockaddr *)&address, size) ||
        listen(device->listener, SOMAXCONN))
        return error_new("cannot open a socket for the program: %s", strerror(errno));
    return NULL;
}

static struct error *find_library(const char *name, struct text *path)
{
    char own[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0)
        return error_new("cannot find warpstep's own file (is /proc mounted?): %s", strerror(errno));
    text_format(path, "%.*s../lib/warpstep/libwarpstep-%s.so", (int)(base_name(own) - own), own, name);
    if (access(path->bytes, R_OK) != 0)
        return error_new("cannot read %s, which is part of warpstep: %s", path->bytes, strerror(errno));
    if (strpbrk(path->bytes, " :")) { // LD_PRELOAD would split it there.
        static int descriptor = -1;
        descriptor = descriptor < 0 ? open(path->bytes, O_RDONLY | O_CLOEXEC) : descriptor;
        path->length = 0;
        text_format(path, "/proc/%d/fd/%d", (int)getpid(), descriptor);
    }
    return NULL;
}

struct error *device_find_shim(struct text *path)
{
    return find_library("shim", path);
}

struct environment {
    struct arena arena;
    VEC(char *) entries;
};

static void extend_variable(struct environment *environment, const char *name, const char *value, bool keeps_old)
{
    const char *old = keeps_old ? getenv(name) : NULL;
    char *entry = arena_format(&environment->arena, "%s=%s%s%s", name, old ? old : "", old && *old ? ":" : "", value);
    VEC_EACH(existing, environment->entries) {
        if (!strncmp(*existing, entry, strlen(name) + 1)) {
            *existing = entry;
            return;
        }
    }
    VEC_PUSH(environment->entries, entry);
}

// Between fork and exec, in a process that had threads: only async-signal-safe calls.
static _Noreturn void become_program(const char *path, char *const *arguments, char **environment, bool debugging,
                                     pid_t parent, int report)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    sigset_t blocked;
    sigemptyset(&blocked);
    if (debugging) // Ctrl-C reaches the whole foreground group, and is meant for the debugger.
        sigaddset(&blocked, SIGINT);
    if (debugging) // Where only an ancestor may trace a process, this lets warpstep's gdb.
        prctl(PR_SET_PTRACER, parent);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    execve(path, arguments, environment);
    int failure = errno;
    _exit(write(report, &failure, sizeof failure) < 0 ? 126 : 127);
}

static struct error *fork_program(struct device *device, const char *path, char *const *arguments, char **environment)
{
    int report[2], failure = 0;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child_signal, .sa_flags = SA_RESTART | SA_NOCLDSTOP}, NULL);
    if (wake_descriptor() < 0 || pipe2(report, O_CLOEXEC) != 0)
        return error_new("cannot start %s: %s", path, strerror(errno));
    fflush(NULL);
    pid_t parent = getpid();
    device->program = fork();
    if (device->program == 0)
        become_program(path, arguments, environment, device->options.debugging, parent, report[1]);
    failure = device->program < 0 ? errno : 0;
    close(report[1]);
    while (read(report[0], &failure, sizeof failure) < 0 && errno == EINTR)
        continue;
    close(report[0]);
    return failure ? error_new("cannot start %s: %s", path, strerror(failure)) : NULL;
}

struct error *spawn_program(struct device *device, const char *path, char *const *arguments)
{
    AUTO_TEXT struct text shim = {0};
    AUTO_TEXT struct text socket_name = {0};
    bool on_gpu = device->options.kind == ON_GPU;
    TRY(find_library(on_gpu ? "tap" : "shim", &shim));
    if (on_gpu && getenv("LD_PRELOAD")) // It must come before any driver that is preloaded.
        text_format(&shim, ":%s", getenv("LD_PRELOAD"));
    TRY(listen_for_shim(device, &socket_name));
    struct environment environment = {0};
    for (char **entry = environ; *entry; entry++)
        VEC_PUSH(environment.entries, *entry);
    extend_variable(&environment, "LD_PRELOAD", shim.bytes, !on_gpu);
    extend_variable(&environment, on_gpu ? TAP_SOCKET_VARIABLE : SOCKET_VARIABLE, socket_name.bytes, false);
    // A program built with AddressSanitizer refuses to start behind another library, without need.
    extend_variable(&environment, "ASAN_OPTIONS", "verify_asan_link_order=0", true);
    VEC_PUSH(environment.entries, NULL);
    struct error *error = fork_program(device, path, arguments, environment.entries.items);
    VEC_FREE(environment.entries);
    arena_release(&environment.arena);
    return error;
}

bool program_has_ended(const struct device *device)
{
    siginfo_t ended = {0};
    return device->program > 0 && waitid(P_PID, (id_t)device->program, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ended.si_pid;
}
