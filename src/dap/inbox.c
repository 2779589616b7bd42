#include "dap/inbox.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "dap/children.h"

// A request for the debugger's attention can come just before it starts to listen, so it is repeated.
enum { INSISTING_MILLISECONDS = 20, PROGRESS_MILLISECONDS = 500, LEAVING_MILLISECONDS = 20000 };

static int wake_descriptor = -1;
static atomic_bool told_to_end;

static void wake_reader(void)
{
    int saved = errno;
    eventfd_write(wake_descriptor, 1);
    errno = saved;
}

// A handler, unlike SIG_IGN, is not inherited by the program.
static void on_signal(int number)
{
    if (number != SIGPIPE)
        told_to_end = true;
    wake_reader();
}

// Clients write null for an argument that they leave out. In `env` it has a meaning.
static void drop_nulls(json_t *value)
{
    const char *key;
    json_t *member;
    void *next;
    json_object_foreach_safe(value, next, key, member) {
        if (json_is_null(member))
            json_object_del(value, key);
        else if (!string_equal(key, "env"))
            drop_nulls(member);
    }
    JSON_EACH(item, value)
        drop_nulls(item);
}

static void accept_message(struct inbox *inbox, json_t *message)
{
    const char *type = json_word(message, "type");
    drop_nulls(message);
    if (type && string_equal(type, "response")) // To the only request that the server makes.
        inbox->terminal_refused = !json_flag(message, "success");
    else if (type && string_equal(type, "request") && json_word(message, "command") &&
             json_is_integer(json_object_get(message, "seq")))
        json_array_append(inbox->waiting, message);
    else
        wire_refuse(inbox->wire, message, NULL, false,
                    error_new("A request needs a \"seq\", a \"command\", and \"request\" as its \"type\"."));
    json_decref(message);
}

static long milliseconds_now(void)
{
    return (long)(seconds_now() * 1000);
}

// Gives how long it may be left until the next time.
static int attend_to_run(struct inbox *inbox, long *last_progress)
{
    for (size_t i = json_array_size(inbox->waiting), at = 0; i > 0; i--) {
        if (inbox->answer_while_running(inbox->context, json_array_get(inbox->waiting, at)))
            json_array_remove(inbox->waiting, at);
        else
            at++;
    }
    bool stops = inbox->pause_wanted || inbox->client_gone, needed = json_array_size(inbox->waiting);
    bool progress_due = milliseconds_now() - *last_progress >= PROGRESS_MILLISECONDS;
    *last_progress = progress_due ? milliseconds_now() : *last_progress;
    if (stops)
        debugger_interrupt(inbox->running);
    else if (needed || progress_due)
        debugger_call_back(inbox->running);
    return stops || needed ? INSISTING_MILLISECONDS : PROGRESS_MILLISECONDS;
}

// With the client gone, nobody is left to end a request that hangs.
static int attend_to_leaving(long *gone_since)
{
    *gone_since = *gone_since ? *gone_since : milliseconds_now();
    if (milliseconds_now() - *gone_since > LEAVING_MILLISECONDS) {
        end_all_children();
        _exit(1);
    }
    return INSISTING_MILLISECONDS;
}

static void *read_requests(void *context)
{
    struct inbox *inbox = context;
    struct pollfd watched[] = {{inbox->wire->input, POLLIN, 0},
                               {wake_descriptor, POLLIN, 0},
                               {inbox->streams->each[0].reading, POLLIN, 0},
                               {inbox->streams->each[1].reading, POLLIN, 0}};
    long last_progress = 0, gone_since = 0;
    int patience = -1;
    for (bool closing = false; !closing;) {
        if (poll(watched, COUNT_OF(watched), patience) < 0)
            continue;
        if (watched[1].revents)
            eventfd_read(wake_descriptor, &(eventfd_t){0});
        if (watched[2].revents || watched[3].revents)
            streams_forward(inbox->streams);
        if (watched[0].revents && !wire_fill(inbox->wire))
            watched[0].fd = -1;
        pthread_mutex_lock(&inbox->lock);
        for (json_t *message; (message = wire_next(inbox->wire));)
            accept_message(inbox, message);
        inbox->client_gone = watched[0].fd < 0 || told_to_end;
        last_progress = patience < 0 ? milliseconds_now() : last_progress;
        patience = inbox->running ? attend_to_run(inbox, &last_progress) : -1;
        patience = inbox->client_gone ? attend_to_leaving(&gone_since) : patience;
        closing = inbox->closing;
        pthread_cond_signal(&inbox->arrived);
        pthread_mutex_unlock(&inbox->lock);
    }
    return NULL;
}

struct error *inbox_open(struct inbox *inbox)
{
    static const int signals[] = {SIGPIPE, SIGTERM, SIGHUP, SIGINT};
    json_object_seed(0); // Before there are two threads.
    pthread_mutex_init(&inbox->lock, NULL);
    pthread_cond_init(&inbox->arrived, NULL);
    inbox->waiting = json_array();
    wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    int failure = wake_descriptor < 0 ? errno : pthread_create(&inbox->reader, NULL, read_requests, inbox);
    return failure ? error_new("cannot start a thread: %s", strerror(failure)) : NULL;
}

void inbox_close(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->closing = true;
    pthread_mutex_unlock(&inbox->lock);
    wake_reader();
    pthread_join(inbox->reader, NULL);
    json_decref(inbox->waiting);
}

json_t *inbox_take_if(struct inbox *inbox, bool (*wanted)(const json_t *request))
{
    pthread_mutex_lock(&inbox->lock);
    json_t *first = json_array_get(inbox->waiting, 0);
    json_t *taken = first && (!wanted || wanted(first)) ? json_incref(first) : NULL;
    if (taken)
        json_array_remove(inbox->waiting, 0);
    pthread_mutex_unlock(&inbox->lock);
    return taken;
}

json_t *inbox_take(struct inbox *inbox, int milliseconds)
{
    long end = milliseconds_now() + milliseconds;
    struct timespec deadline = {end / 1000, end % 1000 * 1000000};
    pthread_mutex_lock(&inbox->lock);
    for (int late = 0; !late && !inbox->client_gone && !json_array_size(inbox->waiting);)
        late = milliseconds < 0 ? pthread_cond_wait(&inbox->arrived, &inbox->lock)
                                : pthread_cond_clockwait(&inbox->arrived, &inbox->lock, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&inbox->lock);
    return inbox_take_if(inbox, NULL);
}

bool inbox_holds(struct inbox *inbox, bool (*wanted)(const json_t *request))
{
    bool found = false;
    pthread_mutex_lock(&inbox->lock);
    JSON_EACH(request, inbox->waiting)
        found |= wanted(request);
    pthread_mutex_unlock(&inbox->lock);
    return found;
}

bool inbox_says(struct inbox *inbox, const bool *flag)
{
    pthread_mutex_lock(&inbox->lock);
    bool value = *flag;
    pthread_mutex_unlock(&inbox->lock);
    return value;
}

void inbox_set_running(struct inbox *inbox, struct debugger *debugger)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->running = debugger;
    inbox->pause_wanted &= debugger != NULL;
    pthread_mutex_unlock(&inbox->lock);
    wake_reader();
}
