#include "debugger/host/gdb.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/attach.h"

struct gdb {
    pid_t pid, guarded;
    FILE *stream;
    pthread_t reader;
    void (*wake)(void *context);
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    json_t *answer, *stop;
    struct text console;
    bool failed, is_slow, running, ended;
};

// Gives whether the debugger must be woken.
static bool take_line(struct gdb *gdb, const char *line)
{
    const char *results = line + strcspn(line, ",");
    if (line[0] == '~') {
        line++;
        mi_read_string(&line, &gdb->console);
    } else if (gdb->running && starts_with(line, "^error")) { // It has said too soon that the program runs.
        json_decref(gdb->stop);
        gdb->stop = mi_read_results(results);
        gdb->running = false;
        return true;
    } else if (line[0] == '^') {
        json_decref(gdb->answer);
        gdb->answer = mi_read_results(results);
        gdb->failed = starts_with(line, "^error");
        gdb->running = starts_with(line, "^running");
        return gdb->is_slow;
    } else if (starts_with(line, "*stopped")) {
        json_decref(gdb->stop);
        gdb->stop = mi_read_results(results);
        gdb->running = false;
        gdb->guarded =
            mi_text(gdb->stop, "reason") && starts_with(mi_text(gdb->stop, "reason"), "exited") ? 0 : gdb->guarded;
        return true;
    }
    return false;
}

static void *read_lines(void *context)
{
    struct gdb *gdb = context;
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; !gdb->ended;) {
        bool ended = getline(&line, &capacity, gdb->stream) < 0;
        if (!ended)
            line[strcspn(line, "\r\n")] = 0;
        pthread_mutex_lock(&gdb->lock);
        bool wakes = ended || take_line(gdb, line);
        gdb->ended = ended;
        if (ended && gdb->guarded)
            kill(gdb->guarded, SIGKILL);
        pthread_cond_broadcast(&gdb->changed);
        pthread_mutex_unlock(&gdb->lock);
        if (wakes)
            gdb->wake(gdb->context);
    }
    return NULL;
}

void start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

// It reads no init file, asks no server for symbols, and is out of the terminal's reach.
static _Noreturn void become_gdb(const char *path, int line, pid_t parent, int report)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    for (int descriptor = 0; descriptor < 3; descriptor++)
        dup2(line, descriptor);
    if (getppid() == parent)
        execlp(path, path, "-nx", "-q", "--interpreter=mi3", "-iex", "set debuginfod enabled off", (char *)NULL);
    int failure = errno;
    _exit(write(report, &failure, sizeof failure) < 0 ? 126 : 127);
}

struct error *gdb_start(void (*wake)(void *context), void *context, struct gdb **result)
{
    const char *named = getenv("WARPSTEP_GDB"), *path = named && *named ? named : "gdb";
    int ends[2] = {-1, -1}, report[2] = {-1, -1}, failure = 0;
    pid_t parent = getpid(), pid = -1;
    unsetenv(ATTACH_SOCKET_VARIABLE); // gdb has the shim too if warpstep itself runs on the virtual GPU.
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 && pipe2(report, O_CLOEXEC) == 0)
        pid = fork();
    if (pid == 0)
        become_gdb(path, ends[1], parent, report[1]);
    failure = pid < 0 ? errno : 0;
    close(ends[1]);
    close(report[1]);
    while (pid > 0 && read(report[0], &failure, sizeof failure) < 0 && errno == EINTR)
        continue;
    close(report[0]);
    if (failure) {
        close(ends[0]);
        if (pid > 0)
            waitpid(pid, NULL, 0);
        return error_new("%s cannot be run (%s). Install gdb, or name it in WARPSTEP_GDB.", path, strerror(failure));
    }
    struct gdb *gdb = *result = NEW(struct gdb);
    *gdb = (struct gdb){pid,
                        0,
                        fdopen(ends[0], "r"),
                        .wake = wake,
                        .context = context,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    start_quiet_thread(&gdb->reader, read_lines, gdb);
    return NULL;
}

void gdb_destroy(struct gdb *gdb)
{
    if (!gdb)
        return;
    kill(-gdb->pid, SIGKILL); // With whatever it has started.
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

void gdb_send(struct gdb *gdb, const char *command)
{
    AUTO_TEXT struct text line = {0};
    text_format(&line, "%s\n", command);
    {
        LOCKED(gdb);
        gdb->console.length = 0;
        gdb->is_slow = false;
        json_decref(gdb->answer);
        gdb->answer = NULL;
    }
    for (size_t done = 0; done < line.length;) {
        ssize_t sent = send(fileno(gdb->stream), line.bytes + done, line.length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        done += (size_t)MAX(sent, 0);
    }
}

bool gdb_await_answer(struct gdb *gdb, int milliseconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    long nanoseconds = deadline.tv_nsec + milliseconds * 1000000L;
    deadline = (struct timespec){deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    LOCKED(gdb);
    while (!gdb->answer && !gdb->ended && pthread_cond_timedwait(&gdb->changed, &gdb->lock, &deadline) == 0)
        continue;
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
    if (answer && gdb->failed && mi_text(answer, "msg") && starts_with(mi_text(answer, "msg"), "Undefined command"))
        return error_of_kind(ERROR_UNKNOWN_COMMAND, "%s", mi_text(answer, "msg"));
    if (!answer || gdb->failed)
        return error_new("%s", !answer                  ? "gdb has ended."
                               : mi_text(answer, "msg") ? mi_text(answer, "msg")
                                                        : "gdb failed.");
    if (results)
        *results = json_incref(answer);
    return NULL;
}

json_t *gdb_take_stop(struct gdb *gdb, bool waits)
{
    LOCKED(gdb);
    while (waits && !gdb->stop && !gdb->ended)
        pthread_cond_wait(&gdb->changed, &gdb->lock);
    json_t *stop = gdb->stop;
    gdb->stop = NULL;
    return stop;
}
