// Opens the tap's connection, takes turns on it, and queues notifications for it.
#include "inject/tap/connection.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/text.h"
#include "inject/python/agent.h"
#include "inject/python/answering.h"
#include "inject/python/gil.h"
#include "inject/tap/tables.h"

enum { MOST_QUEUED_NOTIFICATIONS = 4096 };

static struct link connection;
static struct tap_shared_header *shared;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static unsigned lock_depth; // It is also read without the lock.

static struct text queued_notifications; // The tables' lock guards them.

void connection_lock(void)
{
    gil_lend_until_locked(&lock);
    __atomic_add_fetch(&lock_depth, 1, __ATOMIC_RELAXED);
}

void connection_unlock(bool *unused)
{
    __atomic_sub_fetch(&lock_depth, 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
}

bool connection_is_busy(void)
{
    return __atomic_load_n(&lock_depth, __ATOMIC_RELAXED) > 0;
}

void connection_wait_until_free(void)
{
    if (connection_is_busy()) {
        CONNECTION_LOCKED;
    }
}

static struct tap_shared_header *greet_and_map_file(void)
{
    struct reply reply;
    int file = -1;
    require_link(link_send_request(&connection, &(struct request){.kind = REQUEST_HELLO}, NULL));
    require_link(link_receive_reply(&connection, &reply, &file));

    void *mapped = mmap(NULL, TAP_SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require_link(mapped != MAP_FAILED);
    close(file);
    return mapped;
}

// A forked child does this too. It cannot use its parent's contexts, so it has nothing to tell.
static void go_on_without_warpstep(void)
{
    static struct tap_shared_header all_zeros;
    shared = &all_zeros;
    link_close(&connection);

    tables_reset_lock();
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    lock_depth = 0;
}

static void open_connection(void)
{
    if (!link_open(&connection, getenv(TAP_SOCKET_VARIABLE))) {
        require_link(!is_out_of_descriptors(errno));
        go_on_without_warpstep();
        return;
    }
    shared = greet_and_map_file();
    pthread_atfork(NULL, NULL, go_on_without_warpstep);
}

struct tap_shared_header *shared_header(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_connection);
    return shared;
}

bool link_open_another(struct link *link)
{
    shared_header();
    return connection.is_open && link_open(link, getenv(TAP_SOCKET_VARIABLE));
}

void *shared_area(size_t offset)
{
    return (uint8_t *)shared_header() + offset;
}

static void send_notifications(void)
{
    tables_lock();
    AUTO_TEXT struct text taken = queued_notifications;
    queued_notifications = (struct text){0};
    tables_unlock();

    // The device writes the addresses of results into its commands, so it needs to know where the file is mapped.
    struct request request = {
        .kind = TAP_NOTIFICATIONS, .payload_size = taken.length, .posted = true, .shared_at = (uintptr_t)shared};
    send_request(&connection, request, taken.bytes);
}

struct reply connection_ask(struct request request, const void *payload, struct request_context *context,
                            void **reply_payload)
{
    const struct tap_shared_header *header = shared_header();
    if (!connection.is_open)
        return (struct reply){.status = NOT_INITIALIZED};

    int program_errno = errno;
    send_notifications();
    send_request(&connection, request, payload);

    struct request_context no_context = {0};
    struct reply reply = await_reply(&connection, carry_out_command, context ? context : &no_context, reply_payload);

    // Other threads could not send theirs while this one had the connection.
    if (header->debugging && __atomic_load_n(&queued_notifications.length, __ATOMIC_RELAXED))
        send_notifications();
    errno = program_errno;
    return reply;
}

static void send_notifications_unless_busy(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;

    // The lock is recursive, so this very thread may be in the middle of a request.
    if (!lock_depth)
        send_notifications();
    pthread_mutex_unlock(&lock);
}

void connection_notify(struct tap_notification notification)
{
    if (!shared_header()->watching)
        return;

    tables_lock();
    text_append(&queued_notifications, (const char *)&notification, sizeof notification);
    bool is_full = queued_notifications.length > MOST_QUEUED_NOTIFICATIONS * sizeof notification;
    tables_unlock();

    // A debugger may stop the program at any time, and must then know its allocations.
    if (is_full || shared->debugging)
        send_notifications_unless_busy();
}

void connection_notify_of_loss(struct tap_notification notification)
{
    if (!shared_header()->debugging) {
        connection_wait_until_free();
        connection_notify(notification);
        return;
    }

    // While history is kept, warpstep reads all of memory at each request, and not only what the program uses.
    CONNECTION_LOCKED;
    connection_notify(notification);
    send_notifications();
}

void notice(const char *format, ...)
{
    AUTO_TEXT struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);

    CONNECTION_LOCKED;
    connection_ask((struct request){.kind = REQUEST_NOTICE, .payload_size = message.length}, message.bytes, NULL, NULL);
}

char *warpstep_ask(const char *question)
{
    if (answering_thread_refuses_request())
        return NULL;

    struct request request = {.kind = REQUEST_FROM_AGENT, .payload_size = strlen(question)};
    void *answer = NULL;

    CONNECTION_LOCKED;
    connection_ask(request, question, NULL, &answer);
    return answer;
}

// The check for leaks needs to have heard of the last frees.
__attribute__((destructor)) static void announce_exit(void)
{
    if (shared && shared->checking) {
        CONNECTION_LOCKED;
        connection_ask((struct request){.kind = TAP_EXIT}, NULL, NULL, NULL);
    }
}
