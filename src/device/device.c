// The device's loop: connections, messages and the program's end.
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/peer.h"
#include "capture/capture.h"
#include "device/real/real.h"

#define LARGEST_PAYLOAD (UINT64_C(1) << 31)

struct error *device_start(const char *path, char *const *arguments, struct device_options options,
                           struct library *library, struct device **result)
{
    struct device *device = NEW(struct device);
    *device = (struct device){.options = options, .library = library, .listener = -1};
    device->last_link = &device->first_work;
    device->check_options =
        (struct check_options){options.checks, options.forgives, options.samples, options.strict_writes};
    struct error *error = pool_open(&device->pool);
    error = error ? error : is_capture_file(path) ? replay_start(device, path) : spawn_program(device, path, arguments);
    if (error)
        device_destroy(device);
    *result = error ? NULL : device;
    return error;
}

static void disconnect(struct device *device, size_t index)
{
    struct client *client = device->clients.items[index];
    struct process *process = client->process;
    VEC_REMOVE(device->clients, index);
    drop_work_of(device, process, client);
    device->held = device->held == client ? NULL : device->held;
    if (process->real)
        real_lose_client(client);
    close(client->socket);
    VEC_FREE(client->payload);
    free(client);
    if (--process->connections)
        return;
    drop_work_of(device, process, NULL);
    explain_leaks(process, -1);
    for (size_t i = 0; i < device->processes.count; i++)
        if (device->processes.items[i] == process)
            VEC_REMOVE(device->processes, i);
    fputs(text_string(&process->output), stdout);
    fflush(stdout);
    process_destroy(process);
}

void device_destroy(struct device *device)
{
    if (!device)
        return;
    if (device->program > 0 && !device->exited) {
        VEC_EACH(process, device->processes)
            kill((*process)->pid, SIGKILL);
        kill(device->program, SIGKILL);
        while (waitpid(device->program, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    while (device->clients.count)
        disconnect(device, 0);
    for (size_t i = 0; i < device->events.capacity; i++)
        free(device->events.entries[i].value);
    number_map_release(&device->events);
    VEC_FREE(device->clients);
    VEC_FREE(device->processes);
    text_release(&device->message);
    free(device->read_obstacle);
    findings_release(device);
    if (device->listener >= 0)
        close(device->listener);
    pool_close(&device->pool);
    free(device);
}

// A client that has gone is noticed when it is next read.
static void send_all(struct client *client, struct iovec *parts, size_t count, int descriptor)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = count,
                             .msg_control = &control,
                             .msg_controllen = descriptor < 0 ? 0 : sizeof control};
    while (message.msg_iovlen) {
        ssize_t sent = sendmsg(client->socket, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        if (sent < 0)
            continue;
        message.msg_controllen = 0;
        for (; message.msg_iovlen && (size_t)sent >= message.msg_iov->iov_len; message.msg_iovlen--)
            sent -= (ssize_t)message.msg_iov++->iov_len;
        if (message.msg_iovlen)
            *message.msg_iov =
                (struct iovec){(char *)message.msg_iov->iov_base + sent, message.msg_iov->iov_len - (size_t)sent};
    }
}

void reply_to(struct client *client, struct reply reply, const void *payload)
{
    struct process *process = client->process;
    if (client->request.posted)
        return;
    // As on a GPU, what kernels print appears when the program waits for them.
    reply.output_size = client->request.waiting == WAIT_UNTIL_DONE || client->request.kind == REQUEST_RESET
                            ? process->output.length
                            : 0;
    reply.keeps_guards = guards_outlast(&client->request);
    process->guards.count = reply.keeps_guards ? process->guards.count : 0;
    reply.sticky_status = reply.status == process->sticky_status ? reply.status : SUCCESS;
    struct iovec parts[] = {
        {&reply, sizeof reply}, {(void *)payload, reply.payload_size}, {process->output.bytes, reply.output_size}};
    send_all(client, parts, COUNT_OF(parts), client->request.kind == REQUEST_HELLO ? process->device->pool.file : -1);
    process->output.length -= reply.output_size;
}

void raise_event(struct device *device, enum device_event_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    device->message.length = 0;
    text_vformat(&device->message, format, arguments);
    va_end(arguments);
    device->has_event = true;
    device->event_kind = kind;
}

void take_event(struct device *device, struct device_event *event)
{
    device->has_event = false;
    *event = (struct device_event){.kind = device->event_kind, .message = text_string(&device->message)};
}

static bool receive(struct client *client);

// What a thread has posted comes before anything that a new thread asks.
static void take_posted(struct device *device, const struct process *process)
{
    int waiting;
    VEC_EACH(client, device->clients)
        while ((*client)->process == process && process->connections == 1 &&
               ioctl((*client)->socket, FIONREAD, &waiting) == 0 && waiting && receive(*client))
            continue;
}

void take_notes_so_far(struct device *device)
{
    if (device->options.kind != ON_GPU || device->has_taken_notes)
        return;
    device->has_taken_notes = true;
    VEC_EACH(client, device->clients)
        while ((*client)->process->real && real_has_notes(*client) && receive(*client))
            continue;
}

static void accept_client(struct device *device)
{
    int connection = accept4(device->listener, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    if (connection < 0)
        return;
    if (!peer_is_own_user(connection, &peer)) {
        close(connection);
        return;
    }
    struct client *client = NEW(struct client);
    client->socket = connection;
    VEC_EACH(process, device->processes)
        client->process = (*process)->pid == peer.pid ? *process : client->process;
    if (!client->process) {
        client->process = process_create(device, peer.pid);
        VEC_PUSH(device->processes, client->process);
    }
    take_posted(device, client->process);
    client->process->connections++;
    VEC_PUSH(device->clients, client);
}

// Reads what has come, and serves the request if it is whole. Gives false if the client has gone or talks nonsense.
static bool receive(struct client *client)
{
    for (struct request *request = &client->request;;) {
        bool in_header = client->received < sizeof *request;
        if (!in_header && request->payload_size > LARGEST_PAYLOAD)
            return false;
        if (!in_header)
            VEC_RESERVE(client->payload, request->payload_size + 1);
        size_t wanted = sizeof *request + (in_header ? 0 : request->payload_size) - client->received;
        if (!wanted)
            break;
        uint8_t *into = in_header ? (uint8_t *)request + client->received
                                  : client->payload.items + (client->received - sizeof *request);
        ssize_t got = recv(client->socket, into, wanted, MSG_DONTWAIT);
        if (got <= 0)
            return got < 0 && (errno == EAGAIN || errno == EINTR);
        client->received += (size_t)got;
    }
    client->received = 0;
    client->payload.count = client->request.payload_size;
    client->payload.items[client->payload.count] = 0;
    serve_request(client);
    return true;
}

static void drain_wakes(struct device *device)
{
    char discarded[64];
    while (read(wake_descriptor(), discarded, sizeof discarded) > 0)
        continue;
    if (!device->exited && waitpid(device->program, &device->wait_status, WNOHANG) == device->program)
        device->exited = true;
}

// The next request often comes sooner than a sleeping thread can be woken.
static int poll_eagerly(struct pollfd *watched, size_t count, int milliseconds)
{
    const double EAGER_SECONDS = 30e-6;
    int ready;
    for (double until = seconds_now() + EAGER_SECONDS;
         !(ready = poll(watched, count, 0)) && milliseconds && seconds_now() < until;)
        sched_yield();
    return ready || !milliseconds ? ready : poll(watched, count, milliseconds);
}

// Gives whether anything happened.
static bool serve_connections(struct device *device, int milliseconds)
{
    size_t count = device->clients.count;
    AUTO_FREE struct pollfd *watched = NEW_ARRAY(struct pollfd, count + 2);
    for (size_t i = 0; i < count + 2; i++)
        watched[i] = (struct pollfd){i < count    ? device->clients.items[i]->socket
                                     : i == count ? device->listener
                                                  : wake_descriptor(),
                                     i < count && real_only_takes_orders(device->clients.items[i]) ? 0 : POLLIN, 0};
    if (poll_eagerly(watched, count + 2, milliseconds) <= 0)
        return false;
    for (size_t i = count; i-- > 0 && !device->has_event;)
        if (watched[i].revents && (!watched[i].events || !receive(device->clients.items[i])))
            disconnect(device, i);
    if (watched[count].revents)
        accept_client(device);
    if (watched[count + 1].revents)
        drain_wakes(device);
    return true;
}

static bool report_finding(struct device *device, struct device_event *event)
{
    if (device->unreported.count) {
        *event = (struct device_event){.kind = DEVICE_FOUND, .finding = device->unreported.items[0]};
        VEC_REMOVE(device->unreported, 0);
        return true;
    }
    if (device->held)
        reply_to(device->held, (struct reply){0}, NULL);
    device->held = NULL;
    return false;
}

void device_run(struct device *device, const struct launch_control *control, const struct launch *subject,
                struct device_event *event)
{
    enum { HOST_CALL_POLL_MILLISECONDS = 5 };
    *event = (struct device_event){0};
    device_refresh_stops(device);
    device->has_taken_notes = false;
    free(device->read_obstacle);
    device->read_obstacle = NULL;
    VEC_EACH(process, device->processes)
        if ((*process)->real)
            real_end_glances(*process);
    // A launch that waits for the host gets no turn until the host has had one.
    if (device->resume_after)
        serve_connections(device, 0);
    for (;;) {
        if (report_finding(device, event))
            return;
        if (device->has_event) {
            take_event(device, event);
            return;
        }
        bool busy = false;
        if (!device->exited && advance_work(device, control, subject, event, &busy))
            return;
        if (device->unreported.count)
            continue;
        if (device->is_replay && !device->first_work && !device->exited) {
            device->wait_status = W_EXITCODE(device->processes.items[0]->sticky_status != SUCCESS, 0);
            device->exited = true;
            disconnect(device, 0);
        }
        if (control->interrupt && *control->interrupt && !busy && !device->exited) {
            event->kind = DEVICE_INTERRUPTED;
            return;
        }
        int patience = busy || device->exited ? 0 : device->first_work ? HOST_CALL_POLL_MILLISECONDS : -1;
        if (!serve_connections(device, patience) && device->exited) {
            *event = (struct device_event){.kind = DEVICE_EXITED, .wait_status = device->wait_status};
            return;
        }
    }
}

void device_pause_program(struct device *device, bool paused)
{
    device->is_paused = paused;
    VEC_EACH(process, device->processes)
        kill((*process)->pid, paused ? SIGSTOP : SIGCONT);
    if (!device->exited)
        kill(device->program, paused ? SIGSTOP : SIGCONT);
}

char *device_take_output(struct device *device)
{
    struct text all = {0};
    VEC_EACH(process, device->processes) {
        text_add(&all, text_string(&(*process)->output));
        (*process)->output.length = 0;
    }
    return text_take(&all);
}

struct device_statistics device_statistics(const struct device *device)
{
    struct device_statistics statistics = device->statistics;
    if (device->options.kind == ON_GPU)
        real_add_statistics(device, &statistics);
    return statistics;
}
