// The line to warpstep, and the orders that come down it.
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "inject/tap/tap.h"

enum { MOST_WAITING_NOTES = 4096 };

static pthread_mutex_t tables = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, line = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct link connection;
static unsigned line_depth;
static struct tap_shared_header *shared;
static struct text notes;

void tables_lock(void)
{
    pthread_mutex_lock(&tables);
}

bool tables_try_lock(void)
{
    return pthread_mutex_trylock(&tables) == 0;
}

void tables_unlock(bool *unused)
{
    pthread_mutex_unlock(&tables);
}

void line_lock(void)
{
    pthread_mutex_lock(&line);
    __atomic_add_fetch(&line_depth, 1, __ATOMIC_RELAXED);
}

void line_unlock(bool *unused)
{
    __atomic_sub_fetch(&line_depth, 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&line);
}

bool line_is_busy(void)
{
    return __atomic_load_n(&line_depth, __ATOMIC_RELAXED) > 0;
}

void wait_for_line(void)
{
    if (line_is_busy()) {
        LINE_LOCKED;
    }
}

static void check_line(bool works)
{
    if (works)
        return;
    dprintf(STDERR_FILENO, "warpstep: the program lost its line to warpstep\n");
    _exit(2);
}

static struct tap_shared_header *greet(void)
{
    struct reply reply;
    int file = -1;
    check_line(link_send_request(&connection, &(struct request){.kind = REQUEST_HELLO}, NULL));
    check_line(link_receive_reply(&connection, &reply, &file));
    void *mapped = mmap(NULL, TAP_SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    check_line(mapped != MAP_FAILED);
    close(file);
    return mapped;
}

// A child cannot use its parent's contexts, so it has nothing to tell.
static void fall_silent(void)
{
    static struct tap_shared_header idle;
    tables = line = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    link_close(&connection);
    line_depth = 0;
    shared = &idle;
}

// Without warpstep, as in a process that outlives it, every call passes through.
static void open_line(void)
{
    if (!link_open(&connection, getenv(TAP_SOCKET_VARIABLE))) {
        fall_silent();
        return;
    }
    shared = greet();
    pthread_atfork(NULL, NULL, fall_silent);
}

struct tap_shared_header *board(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_line);
    return shared;
}

// The host may be changing the bytes in between.
static void merge(uint8_t *host, size_t size)
{
    const uint8_t *changed = (uint8_t *)shared + TAP_BULK_AT, *old = changed + size;
    for (size_t i = 0; i < size; i++)
        if (changed[i] != old[i])
            host[i] = changed[i];
}

static int obey(enum tap_command order, const word *payload, size_t size, struct errand *errand)
{
    switch (order) {
    case TAP_COMMAND_CALL:
        return driver_call(driver_function((const char *)(payload + TAP_CALL_WORDS)), payload);
    case TAP_COMMAND_VARIABLE:
        return module_variable(errand->module, (const char *)payload, (word *)((char *)shared + TAP_WORDS_AT));
    case TAP_COMMAND_MERGE:
        merge(POINTER(uint8_t, payload[0]), payload[1]);
        return SUCCESS;
    case TAP_COMMAND_PRINT:
        fwrite(payload, 1, size, stdout);
        return fflush(stdout);
    default:
        errand->launched = true;
        errand->passes = order == TAP_COMMAND_PASS;
        return errand->launch_status = errand->launch ? errand->launch(errand->context) : NOT_SUPPORTED;
    }
}

struct reply await_reply(struct link *link, obey_fn *carry_out, struct errand *errand, void **reply_payload)
{
    for (struct reply reply;;) {
        check_line(link_receive(link, &reply, sizeof reply));
        AUTO_FREE char *received = allocate(reply.payload_size + reply.output_size + 1);
        check_line(link_receive(link, received, reply.payload_size + reply.output_size));
        if (reply.status == TAP_COMMAND_STATUS) {
            int status = carry_out((enum tap_command)reply.values[0], (word *)received, reply.payload_size, errand);
            check_line(link_send(link, &status, sizeof status));
            continue;
        }
        if (reply.output_size)
            obey(TAP_COMMAND_PRINT, (word *)(received + reply.payload_size), reply.output_size, errand);
        if (reply_payload) {
            *reply_payload = received;
            received = NULL;
        }
        return reply;
    }
}

void send_request(struct link *link, struct request request, const void *payload)
{
    request.thread = gettid();
    check_line(link_send(link, &request, sizeof request));
    check_line(link_send(link, payload, request.payload_size));
}

static void send_notes(void)
{
    tables_lock();
    AUTO_TEXT struct text taken = notes;
    notes = (struct text){0};
    tables_unlock(NULL);
    // The device writes the addresses of results into its orders, so it needs to know where the file is mapped.
    send_request(&connection,
                 (struct request){
                     .kind = TAP_NOTIFICATIONS, .payload_size = taken.length, .posted = true, .values = {AT(shared)}},
                 taken.bytes);
}

struct reply converse(struct request request, const void *payload, struct errand *errand, void **reply_payload)
{
    board();
    if (!connection.is_open)
        return (struct reply){.status = NOT_INITIALIZED};
    int program_errno = errno;
    send_notes();
    send_request(&connection, request, payload);
    struct reply reply = await_reply(&connection, obey, errand ? errand : &(struct errand){0}, reply_payload);
    if (shared->debugging && __atomic_load_n(&notes.length, __ATOMIC_RELAXED))
        send_notes();
    errno = program_errno;
    return reply;
}

void add_note(struct tap_notification note)
{
    if (!board()->watching)
        return;
    tables_lock();
    text_append(&notes, (const char *)&note, sizeof note);
    bool many = notes.length > MOST_WAITING_NOTES * sizeof note;
    tables_unlock(NULL);
    // A debugger may stop the program at any time, and must then know its allocations.
    if ((many || shared->debugging) && pthread_mutex_trylock(&line) == 0) {
        if (!line_depth)
            send_notes();
        pthread_mutex_unlock(&line);
    }
}

// The caller of a hook is most often the runtime, whose frames have no lines and are passed over later.
void record_origin(uint64_t origin[ORIGIN_DEPTH])
{
    extern const char __ehdr_start[], etext[] __attribute__((visibility("hidden"))); // NOLINT(*-reserved-identifier)
    void *frames[2 * ORIGIN_DEPTH];
    bool (*stand_in_has)(word) = getenv(SOCKET_VARIABLE) ? driver_symbol("warpstep_has_code_at") : NULL;
    int count = backtrace(frames, COUNT_OF(frames));
    for (int i = 0, kept = 0; i < count && kept < ORIGIN_DEPTH; i++)
        if ((AT(frames[i]) < AT(__ehdr_start) || AT(frames[i]) >= AT(etext)) &&
            !(stand_in_has && stand_in_has(AT(frames[i]))))
            origin[kept++] = AT(frames[i]);
}

void notice(const char *format, ...)
{
    AUTO_TEXT struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    LINE_LOCKED;
    converse((struct request){.kind = REQUEST_NOTICE, .payload_size = message.length}, message.bytes, NULL, NULL);
}

__attribute__((destructor)) static void say_goodbye(void)
{
    if (shared && shared->checking) {
        LINE_LOCKED;
        converse((struct request){.kind = TAP_EXIT}, NULL, NULL, NULL);
    }
}
