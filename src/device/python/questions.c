#include "device/python/questions.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "device/clients.h"
#include "device/process.h"
#include "device/state.h"
#include "protocol/python_questions.h"

// The agent gives an expression up first, so that it can say why.
static const double EVALUATION_SECONDS = 3, ANSWER_SECONDS = 5;

// The wait when an earlier question is known to be stuck, so that a backtrace does not wait in full for each frame.
static const double SECONDS_WHEN_STUCK = 0.1;

void questions_adopt_thread(struct client *client)
{
    client->only_takes_commands = true;
    client->process->answering = (struct answering_thread){.client = client};
}

static struct answering_thread *find_thread(const struct device *device, pid_t pid)
{
    struct process *process = process_find(device, pid);
    return process && process->answering.client ? &process->answering : NULL;
}

pid_t device_answering_thread(const struct device *device, pid_t pid)
{
    const struct answering_thread *thread = find_thread(device, pid);
    return thread ? thread->client->request.thread : 0;
}

pid_t device_only_python_process(const struct device *device)
{
    const struct process *process = device->processes.count == 1 ? device->processes.items[0] : NULL;
    return process && process->answering.client ? process->pid : 0;
}

// A thread that has gone is noticed when its answer is awaited.
static void send_question(struct answering_thread *thread, const json_t *question)
{
    AUTO_FREE char *text = json_dumps(question, JSON_COMPACT);
    uint32_t size = (uint32_t)strlen(text);
    struct iovec parts[] = {{&size, sizeof size}, {text, size}};
    client_send(thread->client, parts, COUNT_OF(parts));
    thread->unanswered++;
}

// The answer is gathered in the client's payload, so that a wait which is given up leaves it to be finished later.
static size_t count_missing_bytes(const struct client *client)
{
    uint32_t size = 0;
    if (client->payload.count >= sizeof size)
        memcpy(&size, client->payload.items, sizeof size);
    return sizeof size + size - client->payload.count;
}

// Leaves the oldest unanswered question's answer in the client's payload, after its size.
static struct error *receive_answer(struct answering_thread *thread, double deadline, struct while_waiting waiting)
{
    enum { POLL_MILLISECONDS = 10 };
    struct client *client = thread->client;

    for (size_t missing = count_missing_bytes(client); missing; missing = count_missing_bytes(client)) {
        if (missing > LARGEST_PYTHON_MESSAGE)
            return error_new("Python's answer is too large.");
        TRY(waiting.attend(waiting.context));
        if (seconds_now() > deadline)
            return error_new("Python does not answer. Another thread holds the GIL and cannot give it up, or an "
                             "earlier expression has not ended.");
        if (poll(&(struct pollfd){.fd = client->socket, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0)
            continue;

        VEC_RESERVE(client->payload, client->payload.count + missing);
        ssize_t received = recv(client->socket, client->payload.items + client->payload.count, missing, MSG_DONTWAIT);
        if (received <= 0)
            return error_new("The Python process has ended.");
        client->payload.count += (size_t)received;
    }

    thread->unanswered--;
    return NULL;
}

static struct error *skip_old_answers(struct answering_thread *thread, struct while_waiting waiting)
{
    double deadline = seconds_now() + (thread->is_stuck ? SECONDS_WHEN_STUCK : ANSWER_SECONDS);
    while (thread->unanswered) {
        TRY(receive_answer(thread, deadline, waiting));
        thread->client->payload.count = 0;
    }
    return NULL;
}

static struct error *exchange(struct answering_thread *thread, json_t *question, struct while_waiting waiting)
{
    TRY(skip_old_answers(thread, waiting));

    double now = seconds_now();
    json_object_set_new(question, "deadline", json_real(now + EVALUATION_SECONDS));
    send_question(thread, question);
    return receive_answer(thread, now + ANSWER_SECONDS, waiting);
}

struct error *device_ask_python(struct device *device, pid_t pid, json_t *question, struct while_waiting waiting,
                                json_t **answer)
{
    struct answering_thread *thread = find_thread(device, pid);
    if (!thread)
        return error_new("The Python process has ended.");

    struct error *error = exchange(thread, question, waiting);
    thread->is_stuck = error != NULL;
    TRY(error);

    struct client *client = thread->client;
    const char *text = (const char *)client->payload.items + sizeof(uint32_t);
    json_auto_t *parsed = json_loadb(text, client->payload.count - sizeof(uint32_t), 0, NULL);
    client->payload.count = 0;
    if (!json_is_object(parsed))
        return error_new("Python's answer cannot be read.");

    const char *message = json_string_value(json_object_get(parsed, "error"));
    if (message)
        return error_new("%s", message);
    *answer = json_incref(parsed);
    return NULL;
}

void device_tell_python(struct device *device, pid_t pid, const json_t *question)
{
    struct answering_thread *thread = find_thread(device, pid);
    if (thread)
        send_question(thread, question);
}
