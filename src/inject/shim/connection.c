// The line to warpstep, and the state that all of the shim shares.
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "inject/link.h"
#include "inject/shim/shim.h"

THREAD_LOCAL struct thread_state this_thread;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct session shared;
static bool greeted;
static struct number_map handles;
static VEC(struct link *) sockets;
static pthread_key_t thread_end;
static struct launch_request accepted_launches[4];

void shim_lock(void)
{
    pthread_mutex_lock(&lock);
}

void shim_unlock(bool *unused)
{
    pthread_mutex_unlock(&lock);
}

static _Noreturn void give_up(const char *what)
{
    dprintf(STDERR_FILENO, "warpstep: %s: %s\n", what, errno ? strerror(errno) : "warpstep has ended");
    _exit(2);
}

// The first connection stays, since warpstep forgets a process with its last.
static void hang_up(void *unused)
{
    LOCKED;
    for (size_t i = 1; i < sockets.count; i++) {
        if (sockets.items[i] == this_thread.socket) {
            link_close(sockets.items[i]);
            VEC_REMOVE(sockets, i);
            this_thread.socket = 0;
        }
    }
}

// A child is a new process to warpstep, with a GPU of its own.
static void start_afresh(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    VEC_EACH(socket, sockets)
        link_close(*socket);
    sockets.count = 0;
    this_thread = (struct thread_state){0};
    greeted = false;
    memset(accepted_launches, 0, sizeof accepted_launches);
    shared.sticky_status = SUCCESS;
    for (size_t i = 0; i < MOST_GPUS; i++)
        shared.resets[i]++;
    modules_forget_loads();
    streams_forget_threads();
}

static void after_fork(void)
{
    shim_unlock(NULL);
}

static void prepare(void)
{
    pthread_key_create(&thread_end, hang_up);
    pthread_atfork(shim_lock, after_fork, start_afresh);
}

static struct link *own_socket(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static char *address;
    if (this_thread.socket)
        return this_thread.socket;
    pthread_once(&once, prepare);
    LOCKED;
    if (!address && getenv(SOCKET_VARIABLE))
        address = copy_string(getenv(SOCKET_VARIABLE));
    this_thread.socket = NEW(struct link);
    if (!link_open(this_thread.socket, address))
        give_up("the program cannot reach the virtual GPU");
    VEC_PUSH(sockets, this_thread.socket);
    pthread_setspecific(thread_end, &this_thread);
    return this_thread.socket;
}

static void send_request(const struct request *request, const void *payload)
{
    if (!link_send_request(own_socket(), request, payload))
        give_up("the program lost the virtual GPU");
}

static void map_pool(int file)
{
    if (!shared.pool) {
        int flags = MAP_SHARED | MAP_NORESERVE;
        shared.pool = mmap(NULL, 2 * POOL_HALF, PROT_READ | PROT_WRITE, flags, file, 0);
        void *visible = mmap((void *)HOST_VISIBLE_BASE, POOL_HALF, PROT_READ | PROT_WRITE, flags | MAP_FIXED_NOREPLACE,
                             file, POOL_HALF);
        if (shared.pool == MAP_FAILED || visible != (void *)HOST_VISIBLE_BASE)
            give_up("cannot map device memory into the program");
        madvise(shared.pool, 2 * POOL_HALF, MADV_DONTDUMP);
        madvise(visible, POOL_HALF, MADV_DONTDUMP);
    }
    close(file);
}

static void *receive(void *bytes, size_t size)
{
    if (!link_receive(own_socket(), bytes, size))
        give_up("the program lost the virtual GPU");
    return bytes;
}

static enum status converse(struct request *request, const void *payload, struct reply *reply, void **reply_payload)
{
    int program_errno = errno;
    send_request(request, payload);
    int file = -1;
    if (!link_receive_reply(own_socket(), reply, &file))
        give_up("the program lost the virtual GPU");
    if (file >= 0)
        map_pool(file);
    void *received = reply->payload_size ? receive(allocate(reply->payload_size), reply->payload_size) : NULL;
    guards_update(reply->keeps_guards, received,
                  request->kind >= REQUEST_LAUNCH ? reply->payload_size / sizeof(struct guard) : 0);
    if (reply_payload)
        *reply_payload = received;
    else
        free(received);
    if (reply->output_size) {
        AUTO_FREE char *output = receive(allocate(reply->output_size), reply->output_size);
        fwrite(output, 1, reply->output_size, stdout);
        fflush(stdout);
    }
    if (reply->sticky_status)
        shared.sticky_status = reply->sticky_status;
    errno = program_errno;
    return reply->status;
}

struct session *session(void)
{
    if (__atomic_load_n(&greeted, __ATOMIC_ACQUIRE))
        return &shared;
    LOCKED;
    if (!greeted) {
        AUTO_TEXT struct text fatbins = {0};
        struct reply reply;
        modules_describe(&fatbins);
        converse(&(struct request){.kind = REQUEST_HELLO, .payload_size = fatbins.length}, fatbins.bytes, &reply, NULL);
        shared.model = reply.hello.model;
        shared.debugging = reply.hello.debugging;
        shared.checking = reply.hello.checking;
        shared.repeatable = reply.hello.repeatable;
        watch_for_device_pointers();
        __atomic_store_n(&greeted, true, __ATOMIC_RELEASE);
    }
    return &shared;
}

static bool was_accepted(const struct launch_request *launch)
{
    for (const struct launch_request *old = accepted_launches; old < accepted_launches + COUNT_OF(accepted_launches);
         old++)
        if (old->block.x && !memcmp(old, launch, offsetof(struct launch_request, large_clusters) + 1))
            return true;
    return false;
}

// A launch of the same shape as one that was accepted cannot be refused, so the program need not wait to hear. It
// does now and then, to learn of a fault.
static bool post_launch(struct request *request, const void *payload)
{
    enum { MOST_POSTED = 64 };
    static unsigned count;
    LOCKED;
    request->posted = !shared.repeatable && !shared.sticky_status && sockets.count == 1 && this_thread.socket &&
                      was_accepted(&request->launch) && ++count % MOST_POSTED;
    if (request->posted)
        send_request(request, payload);
    return request->posted;
}

static void note_accepted(const struct launch_request *launch)
{
    static unsigned count;
    LOCKED;
    if (!was_accepted(launch))
        accepted_launches[count++ % COUNT_OF(accepted_launches)] = *launch;
}

enum status exchange(struct request *request, const void *payload, struct reply *reply, void **reply_payload)
{
    struct reply unwanted;
    // A debugger needs to see all code, to say which breakpoints can bind.
    if (session()->debugging && request->kind != REQUEST_LOAD && request->kind != REQUEST_UNLOAD)
        modules_load_all();
    request->among_streams = shared.has_streams;
    reply = reply ? reply : &unwanted;
    *reply = (struct reply){0};
    bool launches = request->kind == REQUEST_LAUNCH;
    if (!(launches && post_launch(request, payload)) && converse(request, payload, reply, reply_payload) == SUCCESS &&
        launches)
        note_accepted(&request->launch);
    return reply->status;
}

enum status ask(enum request_kind kind, uint64_t first, uint64_t second, struct reply *reply)
{
    return exchange(&(struct request){.kind = kind, .device = this_thread.device, .values = {first, second}}, NULL,
                    reply, NULL);
}

void record_origin(struct request *request)
{
    void *frames[2 * ORIGIN_DEPTH];
    int count = backtrace(frames, COUNT_OF(frames));
    request->thread = shared.debugging ? gettid() : 0;
    for (int i = 0, kept = 0; i < count && kept < ORIGIN_DEPTH; i++)
        if (!is_own_code((uintptr_t)frames[i]))
            request->origin[kept++] = (uintptr_t)frames[i];
}

PRINTF_LIKE(2, 0) static void tell(enum request_kind kind, const char *format, va_list arguments)
{
    AUTO_TEXT struct text message = {0};
    text_vformat(&message, format, arguments);
    struct request request = {.kind = kind, .payload_size = message.length};
    if (kind == REQUEST_REFUSE) {
        fflush(stdout);
        record_origin(&request);
    }
    converse(&request, message.bytes, &(struct reply){0}, NULL);
}

void notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(REQUEST_NOTICE, format, arguments);
    va_end(arguments);
}

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(REQUEST_REFUSE, format, arguments);
    va_end(arguments);
    _exit(2);
}

enum status note_error(enum status status)
{
    note_use_of_runtime();
    // Since CUDA 13, a grid or block of the wrong size is an invalid value.
    if (status == INVALID_CONFIGURATION && current_call->version >= 13)
        status = INVALID_VALUE;
    if (status != SUCCESS && status != NOT_READY)
        this_thread.last_error = status;
    return report_failure(current_call->name, status);
}

void *handle_new(enum handle_kind kind, size_t size)
{
    LOCKED;
    void *handle = allocate(size);
    number_map_put(&handles, (uintptr_t)handle, (void *)(uintptr_t)kind);
    return handle;
}

bool handle_is(enum handle_kind kind, const void *handle)
{
    LOCKED;
    return (uintptr_t)number_map_get(&handles, (uintptr_t)handle) == kind;
}

void handle_free(void *handle)
{
    LOCKED;
    number_map_remove(&handles, (uintptr_t)handle);
    free(handle);
}
