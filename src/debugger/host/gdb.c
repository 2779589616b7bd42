// Starts gdb, and reads its output a line at a time.
#include "debugger/host/gdb.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/quiet_thread.h"
#include "debugger/host/gdb_errors.h"
#include "protocol/attach.h"

enum { NANOSECONDS_PER_MILLISECOND = 1000000, NANOSECONDS_PER_SECOND = 1000000000 };

struct gdb {
    pid_t pid;
    FILE *stream; // The reader reads it, and commands are sent to its descriptor.
    pthread_t reader;
    void (*wake)(void *context);
    void *context;

    // The lock guards the rest.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    json_t *answer;      // To the last command, until it is taken.
    bool failed;         // That answer is an error.
    struct text console; // What the last command has printed.
    bool is_slow;        // The debugger has stopped waiting for the answer, and must be woken for it.
    json_t *stop;        // The program's, until it is taken.
    bool running;
    bool ended;
    pid_t guarded;
};

static void take_stop_line(struct gdb *gdb, const char *results)
{
    json_decref(gdb->stop);
    gdb->stop = mi_read_results(results);
    gdb->running = false;

    // The number of a process that has exited may be given to another.
    if (starts_with(mi_text_or(gdb->stop, "reason", ""), "exited"))
        gdb->guarded = 0;
}

// Gives whether the debugger must be woken.
static bool take_line(struct gdb *gdb, const char *line)
{
    if (line[0] == '~') {
        const char *string = line + 1;
        mi_read_string(&string, &gdb->console);
        return false;
    }

    // gdb may say that the program runs, and then find that it cannot. That error stands for the stop.
    const char *results = line + strcspn(line, ",");
    bool is_error = starts_with(line, "^error");
    if (starts_with(line, "*stopped") || (is_error && gdb->running)) {
        take_stop_line(gdb, results);
        return true;
    }

    if (line[0] != '^')
        return false;
    json_decref(gdb->answer);
    gdb->answer = mi_read_results(results);
    gdb->failed = is_error;
    gdb->running = starts_with(line, "^running");
    return gdb->is_slow;
}

static void *read_lines(void *context)
{
    struct gdb *gdb = context;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, gdb->stream) >= 0) {
        line[strcspn(line, "\r\n")] = 0;
        pthread_mutex_lock(&gdb->lock);
        bool wakes = take_line(gdb, line);
        pthread_cond_broadcast(&gdb->changed);
        pthread_mutex_unlock(&gdb->lock);
        if (wakes)
            gdb->wake(gdb->context);
    }

    pthread_mutex_lock(&gdb->lock);
    gdb->ended = true;
    if (gdb->guarded)
        kill(gdb->guarded, SIGKILL);
    pthread_cond_broadcast(&gdb->changed);
    pthread_mutex_unlock(&gdb->lock);
    gdb->wake(gdb->context);
    return NULL;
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

static struct error *cannot_run(const char *path, int failure)
{
    return error_new("%s cannot be run (%s). Install gdb, or name it in WARPSTEP_GDB.", path, strerror(failure));
}

struct error *gdb_start(void (*wake)(void *context), void *context, struct gdb **result)
{
    const char *named = getenv("WARPSTEP_GDB");
    const char *path = named && *named ? named : "gdb";

    // gdb has the shim too if warpstep itself runs on the virtual GPU, and must not ask to be attached to.
    unsetenv(ATTACH_SOCKET_VARIABLE);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_run(path, errno);
    pid_t pid = 0;
    int failure = spawn_gdb(path, ends[1], &pid);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return cannot_run(path, failure);
    }

    struct gdb *gdb = NEW(struct gdb);
    *gdb = (struct gdb){.pid = pid,
                        .stream = fdopen(ends[0], "r"),
                        .wake = wake,
                        .context = context,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    start_quiet_thread(&gdb->reader, read_lines, gdb);
    *result = gdb;
    return NULL;
}

void gdb_destroy(struct gdb *gdb)
{
    if (!gdb)
        return;

    kill(-gdb->pid, SIGKILL); // Its whole process group, with whatever it has started.
    shutdown(fileno(gdb->stream), SHUT_RDWR);
    pthread_join(gdb->reader, NULL);
    while (waitpid(gdb->pid, NULL, 0) < 0 && errno == EINTR)
        continue;

    fclose(gdb->stream);
    json_decref(gdb->answer);
    json_decref(gdb->stop);
    text_release(&gdb->console);
    free(gdb);
}

static struct gdb *lock(struct gdb *gdb)
{
    pthread_mutex_lock(&gdb->lock);
    return gdb;
}

static void unlock(struct gdb **gdb)
{
    pthread_mutex_unlock(&(*gdb)->lock);
}

// Holds the lock until the end of the enclosing block.
#define LOCKED(gdb) __attribute__((cleanup(unlock), unused)) struct gdb *locked = lock(gdb)

void gdb_guard(struct gdb *gdb, pid_t pid)
{
    LOCKED(gdb);
    gdb->guarded = pid;
}

bool gdb_has_ended(struct gdb *gdb)
{
    LOCKED(gdb);
    return gdb->ended;
}

bool gdb_is_running(struct gdb *gdb)
{
    LOCKED(gdb);
    return gdb->running || gdb->stop;
}

static void forget_last_command(struct gdb *gdb)
{
    LOCKED(gdb);
    gdb->console.length = 0;
    gdb->is_slow = false;
    json_decref(gdb->answer);
    gdb->answer = NULL;
}

void gdb_send(struct gdb *gdb, const char *command)
{
    forget_last_command(gdb);

    AUTO_TEXT struct text line = {0};
    text_format(&line, "%s\n", command);
    size_t done = 0;
    while (done < line.length) {
        ssize_t sent = send(fileno(gdb->stream), line.bytes + done, line.length - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EINTR) // gdb has ended, which the reader will find.
            return;
    }
}

static struct timespec deadline_after(int milliseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + (long)milliseconds * NANOSECONDS_PER_MILLISECOND;
    return (struct timespec){now.tv_sec + nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND};
}

bool gdb_await_answer(struct gdb *gdb, int milliseconds)
{
    struct timespec deadline = deadline_after(milliseconds);
    LOCKED(gdb);
    while (!gdb->answer && !gdb->ended)
        if (pthread_cond_timedwait(&gdb->changed, &gdb->lock, &deadline) != 0)
            break;

    gdb->is_slow = true;
    return gdb->answer || gdb->ended;
}

struct error *gdb_take_answer(struct gdb *gdb, json_t **results, struct text *console)
{
    LOCKED(gdb);
    while (!gdb->answer && !gdb->ended)
        pthread_cond_wait(&gdb->changed, &gdb->lock);

    json_auto_t *answer = gdb->answer;
    gdb->answer = NULL;
    if (console)
        text_append(console, text_string(&gdb->console), gdb->console.length);

    if (!answer)
        return error_new("gdb has ended.");
    if (gdb->failed)
        return gdb_error(mi_text_or(answer, "msg", "gdb failed."));
    if (results)
        *results = json_incref(answer);
    return NULL;
}

// The caller holds the lock.
static json_t *remove_stop(struct gdb *gdb)
{
    json_t *stop = gdb->stop;
    gdb->stop = NULL;
    return stop;
}

json_t *gdb_take_stop(struct gdb *gdb)
{
    LOCKED(gdb);
    return remove_stop(gdb);
}

json_t *gdb_await_stop(struct gdb *gdb)
{
    LOCKED(gdb);
    while (!gdb->stop && !gdb->ended)
        pthread_cond_wait(&gdb->changed, &gdb->lock);
    return remove_stop(gdb);
}
