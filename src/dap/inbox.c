// The reader thread's loop, and the main thread's ways into its queue.
#include "dap/inbox.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "dap/descendants.h"
#include "debugger/session.h"

enum {
    // A request for the debugger's attention can come just before it starts to listen, so it is repeated this often.
    RETRY_MILLISECONDS = 20,
    PROGRESS_MILLISECONDS = 500,
    // How long the main thread has to finish once the client has gone.
    EXIT_LIMIT_MILLISECONDS = 20000,
};

// These two are global because the signal handler uses them.
static int wake_descriptor = -1;
static atomic_bool told_to_end;

// Async-signal-safe.
static void wake_reader(void)
{
    int saved = errno;
    eventfd_write(wake_descriptor, 1);
    errno = saved;
}

// SIGPIPE is handled only so as to ignore it. A handler, unlike SIG_IGN, is not inherited by the program.
static void on_signal(int number)
{
    if (number != SIGPIPE)
        told_to_end = true;
    wake_reader();
}

static long milliseconds_now(void)
{
    return (long)(seconds_now() * 1000);
}

// The reader thread

enum { POLL_CLIENT, POLL_WAKE, POLL_OUTPUT, POLL_ERRORS, POLL_COUNT };

// What the reader thread keeps to itself. Times are in milliseconds.
struct reader_loop {
    struct inbox *inbox;
    struct pollfd polled[POLL_COUNT];
    bool input_ended;
    int timeout;        // For the next poll.
    long last_progress; // When the debugger was last asked to call back for the progress bar.
    long gone_since;    // When the client went, or zero.
};

// Clients write null for an argument that they leave out. Only in "env" does null have a meaning.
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

static bool is_request(const json_t *message)
{
    return json_word_is(message, "type", "request") && json_word(message, "command") &&
           json_is_integer(json_object_get(message, "seq"));
}

static void accept_message(struct inbox *inbox, json_t *message)
{
    drop_nulls(message);

    if (json_word_is(message, "type", "response")) {
        // `runInTerminal` is the only request that the server makes.
        inbox->terminal_refused = !json_flag(message, "success");
    } else if (is_request(message)) {
        json_array_append(inbox->queue, message);
    } else {
        struct error *error = error_new("A request needs a \"seq\", a \"command\", and \"request\" as its \"type\".");
        wire_refuse(inbox->wire, message, (struct wire_refusal){.error = error});
    }
}

static void accept_messages(struct inbox *inbox)
{
    for (json_t *message = wire_next(inbox->wire); message; message = wire_next(inbox->wire)) {
        accept_message(inbox, message);
        json_decref(message);
    }
}

static void handle_queue_early(struct inbox *inbox)
{
    size_t at = 0;
    while (at < json_array_size(inbox->queue)) {
        struct early_outcome outcome = inbox->handle_early(inbox->context, json_array_get(inbox->queue, at));
        if (outcome.pauses_program)
            inbox->pause_wanted = true;

        if (outcome.is_answered)
            json_array_remove(inbox->queue, at);
        else
            at++;
    }
}

static void attend_to_running_program(struct reader_loop *loop)
{
    struct inbox *inbox = loop->inbox;
    handle_queue_early(inbox);

    bool must_stop = inbox->pause_wanted || inbox->client_gone;
    bool has_requests = json_array_size(inbox->queue) > 0;
    bool progress_due = milliseconds_now() - loop->last_progress >= PROGRESS_MILLISECONDS;
    if (progress_due)
        loop->last_progress = milliseconds_now();

    if (must_stop)
        debugger_interrupt(inbox->running);
    else if (has_requests || progress_due)
        debugger_call_back(inbox->running);

    loop->timeout = must_stop || has_requests ? RETRY_MILLISECONDS : PROGRESS_MILLISECONDS;
}

static void attend_to_search(struct reader_loop *loop)
{
    struct inbox *inbox = loop->inbox;
    bool must_stop = inbox->client_gone;
    JSON_EACH(request, inbox->queue) {
        if (inbox->cancels_search(request, inbox->search_seq))
            must_stop = true;
    }

    if (must_stop) {
        debugger_interrupt(inbox->searching);
        loop->timeout = RETRY_MILLISECONDS;
    }
}

// With the client gone, nobody else is left to end a request that hangs.
static void exit_if_overdue(struct reader_loop *loop)
{
    if (!loop->gone_since)
        loop->gone_since = milliseconds_now();

    if (milliseconds_now() - loop->gone_since > EXIT_LIMIT_MILLISECONDS) {
        end_all_children();
        _exit(1);
    }
    loop->timeout = RETRY_MILLISECONDS;
}

// Runs without the lock.
static void read_ready_descriptors(struct reader_loop *loop)
{
    struct pollfd *polled = loop->polled;
    if (polled[POLL_WAKE].revents)
        eventfd_read(wake_descriptor, &(eventfd_t){0});

    if (polled[POLL_OUTPUT].revents || polled[POLL_ERRORS].revents)
        streams_forward(loop->inbox->streams);

    if (polled[POLL_CLIENT].revents && !wire_fill(loop->inbox->wire)) {
        loop->input_ended = true;
        polled[POLL_CLIENT].fd = -1;
    }
}

// Runs with the lock held, and chooses the next timeout.
static void update_inbox(struct reader_loop *loop)
{
    struct inbox *inbox = loop->inbox;
    accept_messages(inbox);
    inbox->client_gone = loop->input_ended || told_to_end;

    // The first progress report comes a whole interval after the program starts to move.
    bool was_idle = loop->timeout == WAIT_FOR_EVER;
    if (was_idle)
        loop->last_progress = milliseconds_now();

    loop->timeout = WAIT_FOR_EVER;
    if (inbox->running)
        attend_to_running_program(loop);
    else if (inbox->searching)
        attend_to_search(loop);
    if (inbox->client_gone)
        exit_if_overdue(loop);
}

static void *run_reader(void *context)
{
    struct inbox *inbox = context;
    struct reader_loop loop = {
        .inbox = inbox,
        .polled = {[POLL_CLIENT] = {.fd = inbox->wire->input, .events = POLLIN},
                   [POLL_WAKE] = {.fd = wake_descriptor, .events = POLLIN},
                   [POLL_OUTPUT] = {.fd = inbox->streams->output.reading, .events = POLLIN},
                   [POLL_ERRORS] = {.fd = inbox->streams->errors.reading, .events = POLLIN}},
        .timeout = WAIT_FOR_EVER,
    };

    bool is_closing = false;
    while (!is_closing) {
        if (poll(loop.polled, POLL_COUNT, loop.timeout) < 0)
            continue;
        read_ready_descriptors(&loop);

        pthread_mutex_lock(&inbox->lock);
        update_inbox(&loop);
        is_closing = inbox->is_closing;
        pthread_cond_signal(&inbox->changed);
        pthread_mutex_unlock(&inbox->lock);
    }
    return NULL;
}

// The main thread

struct error *inbox_open(struct inbox *inbox)
{
    json_object_seed(0); // Jansson's hash must be seeded before there are two threads.
    pthread_mutex_init(&inbox->lock, NULL);
    pthread_cond_init(&inbox->changed, NULL);
    inbox->queue = json_array();
    wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    static const int signals[] = {SIGPIPE, SIGTERM, SIGHUP, SIGINT};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);

    int failure = errno;
    if (wake_descriptor >= 0)
        failure = pthread_create(&inbox->reader, NULL, run_reader, inbox);
    if (failure)
        return error_new("cannot start a thread: %s", strerror(failure));
    return NULL;
}

void inbox_close(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->is_closing = true;
    pthread_mutex_unlock(&inbox->lock);

    wake_reader();
    pthread_join(inbox->reader, NULL);
    json_decref(inbox->queue);
}

// The lock must be held. Gives null if the queue is empty.
static json_t *pop_request(struct inbox *inbox)
{
    json_t *request = json_incref(json_array_get(inbox->queue, 0));
    if (request)
        json_array_remove(inbox->queue, 0);
    return request;
}

json_t *inbox_take(struct inbox *inbox, int milliseconds)
{
    long end = milliseconds_now() + milliseconds;
    struct timespec deadline = {.tv_sec = end / 1000, .tv_nsec = end % 1000 * 1000000};

    pthread_mutex_lock(&inbox->lock);
    while (!inbox->client_gone && !json_array_size(inbox->queue)) {
        if (milliseconds == WAIT_FOR_EVER)
            pthread_cond_wait(&inbox->changed, &inbox->lock);
        else if (pthread_cond_clockwait(&inbox->changed, &inbox->lock, CLOCK_MONOTONIC, &deadline) != 0)
            break;
    }

    json_t *request = pop_request(inbox);
    pthread_mutex_unlock(&inbox->lock);
    return request;
}

json_t *inbox_take_if(struct inbox *inbox, request_predicate *is_wanted)
{
    json_t *request = NULL;

    pthread_mutex_lock(&inbox->lock);
    const json_t *oldest = json_array_get(inbox->queue, 0);
    if (oldest && is_wanted(oldest))
        request = pop_request(inbox);
    pthread_mutex_unlock(&inbox->lock);

    return request;
}

bool inbox_holds(struct inbox *inbox, request_predicate *is_wanted)
{
    bool found = false;

    pthread_mutex_lock(&inbox->lock);
    JSON_EACH(request, inbox->queue) {
        if (is_wanted(request))
            found = true;
    }
    pthread_mutex_unlock(&inbox->lock);

    return found;
}

static bool read_under_lock(struct inbox *inbox, const bool *flag)
{
    pthread_mutex_lock(&inbox->lock);
    bool value = *flag;
    pthread_mutex_unlock(&inbox->lock);
    return value;
}

bool inbox_client_gone(struct inbox *inbox)
{
    return read_under_lock(inbox, &inbox->client_gone);
}

void inbox_expect_terminal(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->terminal_refused = false;
    pthread_mutex_unlock(&inbox->lock);
}

bool inbox_terminal_refused(struct inbox *inbox)
{
    return read_under_lock(inbox, &inbox->terminal_refused);
}

void inbox_program_running(struct inbox *inbox, struct debugger *debugger)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->running = debugger;
    pthread_mutex_unlock(&inbox->lock);
    wake_reader();
}

void inbox_program_stopped(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->running = NULL;
    inbox->pause_wanted = false;
    pthread_mutex_unlock(&inbox->lock);
    wake_reader();
}

void inbox_search_begun(struct inbox *inbox, struct debugger *debugger, json_int_t seq)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->searching = debugger;
    inbox->search_seq = seq;
    pthread_mutex_unlock(&inbox->lock);
    wake_reader();
}

void inbox_search_ended(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->searching = NULL;
    pthread_mutex_unlock(&inbox->lock);
}
