// Forks and executes gdb.
#include "debugger/host/gdb_spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/limits.h"
#include "protocol/attach.h"

// With fewer than this, gdb may crash, or miss its own breakpoints, and not say why.
enum { FEWEST_DESCRIPTORS = 32 };

const char *gdb_path(void)
{
    const char *named = getenv("WARPSTEP_GDB");
    return named && *named ? named : "gdb";
}

// Runs in the child. This gdb reads no init file, asks no server for symbols, and is out of the terminal's reach. If it
// cannot be run, errno is written to `report`.
static _Noreturn void become_gdb(const char *path, int connection, pid_t parent, int report)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(connection, descriptor);

    // The parent may have died before the death signal was asked for.
    if (getppid() == parent)
        execlp(path, path, "-nx", "-q", "--interpreter=mi3", "-iex", "set debuginfod enabled off", (char *)NULL);

    int failure = errno;
    bool has_reported = write(report, &failure, sizeof failure) >= 0;
    _exit(has_reported ? 127 : 126);
}

// Gives zero, or the errno of the failure. A successful exec closes the pipe with nothing written to it.
static int spawn_gdb(const char *path, int connection, pid_t *pid)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;

    pid_t parent = getpid();
    *pid = fork();
    if (*pid == 0)
        become_gdb(path, connection, parent, report[1]);
    int failure = *pid < 0 ? errno : 0;
    close(report[1]);

    if (*pid > 0) {
        while (read(report[0], &failure, sizeof failure) < 0 && errno == EINTR)
            continue;
        if (failure)
            waitpid(*pid, NULL, 0);
    }
    close(report[0]);
    return failure;
}

static struct error *cannot_run(int failure)
{
    if (is_out_of_descriptors(failure))
        return error_new("%s cannot be run: %s.", gdb_path(), describe_errno(failure));
    return error_new("%s cannot be run (%s). Install gdb, or name it in WARPSTEP_GDB.", gdb_path(), strerror(failure));
}

struct error *gdb_spawn(pid_t *pid, int *connection)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < FEWEST_DESCRIPTORS)
        return cannot_run(EMFILE);

    // gdb has the shim too if warpstep itself runs on the virtual GPU, and must not ask to be attached to.
    unsetenv(ATTACH_SOCKET_VARIABLE);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_run(errno);
    int failure = spawn_gdb(gdb_path(), ends[1], pid);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return cannot_run(failure);
    }

    *connection = ends[0];
    return NULL;
}
