// Sends gdb its commands, reads its output a line at a time, and waits for it.
#include "debugger/host/gdb.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/quiet_thread.h"
#include "debugger/host/gdb_errors.h"
#include "debugger/host/gdb_spawn.h"

enum { NANOSECONDS_PER_MILLISECOND = 1000000, NANOSECONDS_PER_SECOND = 1000000000 };

// A wait looks up this often. Once the user has interrupted it, gdb may be idle for so many of these periods.
enum { WAIT_PERIOD_MILLISECONDS = 50, MOST_IDLE_PERIODS = 30 };
// A short command is left to finish, so that the signal does not come after it and cancel the next.
enum { PERIODS_BEFORE_CANCELLING = 6 };

struct gdb {
    pid_t pid;
    FILE *stream; // The reader reads it, and commands are sent to its descriptor.
    pthread_t reader;
    struct gdb_owner owner;
    unsigned seen_interruptions; // Those before the last command was sent, or that gdb has been told of.

    // The lock guards the rest.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool owes_answer;     // To the last command.
    json_t *answer;       // To the last command, until it is taken.
    bool failed;          // That answer is an error.
    struct text console;  // What the last command has printed.
    struct text log;      // Its warnings, and whatever gdb has written that is not MI.
    bool is_stuck;        // A wait has been given up, and gdb has said nothing since.
    bool has_failed_wait; // One has been given up since gdb_take_failed_wait was last called.
    bool is_slow;         // The debugger has stopped waiting for the answer, and must be woken for it.
    json_t *stop;         // The program's, until it is taken.
    bool running;
    bool ended;
    pid_t guarded;
};

static void take_stop_line(struct gdb *gdb, const char *results)
{
    json_decref(gdb->stop);
    gdb->stop = mi_read_results(results);
    json_object_set_new(gdb->stop, "log", json_string_nocheck(text_string(&gdb->log)));
    gdb->running = false;

    // The number of a process that has exited may be given to another.
    if (starts_with(mi_text_or(gdb->stop, "reason", ""), "exited"))
        gdb->guarded = 0;
}

// Gives whether the debugger must be woken.
static bool take_line(struct gdb *gdb, const char *line)
{
    gdb->is_stuck = false;
    if (line[0] == '~' || line[0] == '&') {
        const char *string = line + 1;
        mi_read_string(&string, line[0] == '~' ? &gdb->console : &gdb->log);
        return false;
    }

    bool is_mi = strchr("^*+=@", line[0]) || starts_with(line, "(gdb)");
    if (!is_mi) {
        text_format(&gdb->log, "%s\n", line);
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
    gdb->owes_answer = false;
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
            gdb->owner.wake(gdb->owner.context);
    }

    pthread_mutex_lock(&gdb->lock);
    gdb->ended = true;
    if (gdb->guarded)
        kill(gdb->guarded, SIGKILL);
    pthread_cond_broadcast(&gdb->changed);
    pthread_mutex_unlock(&gdb->lock);
    gdb->owner.wake(gdb->owner.context);
    return NULL;
}

struct error *gdb_start(struct gdb_owner owner, struct gdb **result)
{
    pid_t pid;
    int connection;
    TRY(gdb_spawn(&pid, &connection));

    struct gdb *gdb = NEW(struct gdb);
    *gdb = (struct gdb){.pid = pid,
                        .stream = fdopen(connection, "r"),
                        .owner = owner,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    start_quiet_thread(&gdb->reader, read_lines, gdb);
    *result = gdb;
    return NULL;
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

static void kill_guarded(struct gdb *gdb)
{
    LOCKED(gdb);
    if (gdb->guarded && !gdb->ended)
        kill(gdb->guarded, SIGKILL);
    gdb->guarded = 0;
}

void gdb_destroy(struct gdb *gdb)
{
    if (!gdb)
        return;

    // The program goes first, because it would run on as soon as nothing traced it.
    kill_guarded(gdb);
    kill(-gdb->pid, SIGKILL); // Its whole process group, with whatever it has started.
    shutdown(fileno(gdb->stream), SHUT_RDWR);
    pthread_join(gdb->reader, NULL);
    while (waitpid(gdb->pid, NULL, 0) < 0 && errno == EINTR)
        continue;

    fclose(gdb->stream);
    json_decref(gdb->answer);
    json_decref(gdb->stop);
    text_release(&gdb->console);
    text_release(&gdb->log);
    free(gdb);
}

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

bool gdb_is_stuck(struct gdb *gdb)
{
    LOCKED(gdb);
    return gdb->is_stuck;
}

bool gdb_is_running(struct gdb *gdb)
{
    LOCKED(gdb);
    return gdb->running || gdb->stop;
}

// Waiting

static struct timespec deadline_after(int milliseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + (long)milliseconds * NANOSECONDS_PER_MILLISECOND;
    return (struct timespec){now.tv_sec + nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND};
}

typedef bool gdb_condition(const struct gdb *gdb);

static bool has_answered(const struct gdb *gdb)
{
    return !gdb->owes_answer || gdb->ended;
}

static bool has_stopped(const struct gdb *gdb)
{
    return gdb->stop || gdb->ended;
}

// The caller holds the lock. Gives whether the condition has come true.
static bool wait_briefly(struct gdb *gdb, gdb_condition *is_met, int milliseconds)
{
    struct timespec deadline = deadline_after(milliseconds);
    while (!is_met(gdb))
        if (pthread_cond_timedwait(&gdb->changed, &gdb->lock, &deadline) != 0)
            break;
    return is_met(gdb);
}

static long processor_nanoseconds(const struct gdb *gdb)
{
    clockid_t clock;
    struct timespec used = {0};
    if (clock_getcpuclockid(gdb->pid, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec * NANOSECONDS_PER_SECOND + used.tv_nsec;
}

static struct error *no_answer(const struct gdb *gdb)
{
    return error_of_kind(ERROR_NO_ANSWER, "gdb (process %d) is not answering. Try again when it does, or `kill`.",
                         (int)gdb->pid);
}

static void cancel_if_interrupted(struct gdb *gdb)
{
    unsigned interruptions = *gdb->owner.interruptions;
    if (interruptions != gdb->seen_interruptions)
        kill(gdb->pid, SIGINT);
    gdb->seen_interruptions = interruptions;
}

// The caller holds the lock. A gdb that is working is waited for, since reading a large program's symbols takes long,
// and an interrupt is often the very reason that it is doing so.
static struct error *wait_until(struct gdb *gdb, gdb_condition *is_met, enum gdb_patience patience)
{
    unsigned idle_periods = 0;
    unsigned working_periods = 0;
    long time_used = 0;
    while (!wait_briefly(gdb, is_met, WAIT_PERIOD_MILLISECONDS)) {
        long time_before = time_used;
        time_used = processor_nanoseconds(gdb);
        bool is_working = time_used != time_before;

        if (is_working)
            working_periods++;
        if (is_working && working_periods > PERIODS_BEFORE_CANCELLING && patience == GDB_MAY_BE_CANCELLED)
            cancel_if_interrupted(gdb);

        if (is_working)
            idle_periods = 0;
        else if (*gdb->owner.interrupt)
            idle_periods++;

        if (idle_periods >= MOST_IDLE_PERIODS || (gdb->is_stuck && !is_working)) {
            gdb->is_stuck = true;
            gdb->has_failed_wait = true;
            return no_answer(gdb);
        }
    }
    return NULL;
}

struct error *gdb_take_failed_wait(struct gdb *gdb)
{
    LOCKED(gdb);
    bool has_failed = gdb->has_failed_wait;
    gdb->has_failed_wait = false;
    return has_failed ? no_answer(gdb) : NULL;
}

// Commands

static struct error *begin_command(struct gdb *gdb)
{
    LOCKED(gdb);
    TRY(wait_until(gdb, has_answered, GDB_MUST_FINISH));

    gdb->console.length = 0;
    gdb->log.length = 0;
    gdb->is_slow = false;
    gdb->owes_answer = true;
    gdb->seen_interruptions = *gdb->owner.interruptions;
    json_decref(gdb->answer);
    gdb->answer = NULL;
    return NULL;
}

struct error *gdb_send(struct gdb *gdb, const char *command)
{
    TRY(begin_command(gdb));

    AUTO_TEXT struct text line = {0};
    text_format(&line, "%s\n", command);
    size_t done = 0;
    while (done < line.length) {
        ssize_t sent = send(fileno(gdb->stream), line.bytes + done, line.length - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EINTR) // gdb has ended, which the reader will find.
            break;
    }
    return NULL;
}

bool gdb_await_answer(struct gdb *gdb, int milliseconds)
{
    LOCKED(gdb);
    bool has_come = wait_briefly(gdb, has_answered, milliseconds);
    gdb->is_slow = true;
    return has_come;
}

struct error *gdb_take_answer(struct gdb *gdb, enum gdb_patience patience, json_t **results, struct text *console)
{
    LOCKED(gdb);
    TRY(wait_until(gdb, has_answered, patience));

    json_auto_t *answer = gdb->answer;
    gdb->answer = NULL;
    if (console)
        text_append(console, text_string(&gdb->console), gdb->console.length);

    if (!answer)
        return gdb_ended_error(text_string(&gdb->log));
    if (gdb->failed)
        return gdb_error(mi_text_or(answer, "msg", "gdb failed."), text_string(&gdb->log));
    if (results)
        *results = json_incref(answer);
    return NULL;
}

void gdb_add_warnings(struct gdb *gdb, struct text *text)
{
    LOCKED(gdb);
    text_add(text, text_string(&gdb->log));
}

// Stops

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

struct error *gdb_await_stop(struct gdb *gdb, json_t **stop)
{
    LOCKED(gdb);
    TRY(wait_until(gdb, has_stopped, GDB_MUST_FINISH));

    *stop = remove_stop(gdb);
    return *stop ? NULL : gdb_ended_error("");
}
