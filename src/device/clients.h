// The program's connections to the device. A client has one request under way at a time, and the backend serves it.
// The shim makes a connection for each host thread, and the tap makes one for each process.
//
// A process comes into being with its first connection, and is destroyed with its last.
#pragma once

#include <sys/uio.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "protocol/handshake.h"
#include "protocol/messages.h"

struct device;
struct process;

struct client {
    int socket;
    struct process *process;
    bool has_shaken_hands;    // Its handshake has arrived, and matches. See protocol/handshake.h.
    bool only_takes_commands; // It sends no more requests. What it does send is read by whoever gave the command.

    struct handshake handshake;
    struct request request;
    VEC(uint8_t) payload; // A zero byte follows it, so that it can be read as text.
    size_t received;      // How many bytes have arrived of the handshake, or after that of the next message.

    // The work that was turned down in the host thread's current call, which explains why that call failed. It is all
    // zeros if there was none.
    struct request rejected_work;
};

// Opens the socket that the program will connect to, and gives its name.
MUST_CHECK struct error *clients_listen(struct device *device, struct text *socket_name);
// Disconnects every client, and stops listening.
void clients_close(struct device *device);

enum { WAIT_WITHOUT_LIMIT = -1 };

// Waits for a request, a new connection, a wake or the program's end, and deals with what came. Gives whether anything
// did.
bool clients_serve(struct device *device, int milliseconds);

// Takes over a connection from this process.
struct client *client_add(struct device *device, pid_t pid, int socket);
void client_disconnect(struct client *client);

// Reads what has arrived, and serves the request if it is whole. Gives false if the client has gone or talks nonsense.
bool client_receive(struct client *client);
// Whether bytes of a request of this kind are waiting to be read.
bool client_next_request_is(const struct client *client, uint32_t kind);

// Answers the client's request, unless that was posted. Kernels' output and the sticky status go with the answer.
void client_reply(struct client *client, struct reply reply, const void *payload);
// Sends bytes to a client that only takes commands. It uses the parts up.
void client_send(struct client *client, struct iovec *parts, size_t count);

static inline struct cursor client_payload(const struct client *client)
{
    return (struct cursor){.bytes = {client->payload.items, client->payload.count}};
}

static inline const char *client_payload_text(const struct client *client)
{
    return (const char *)client->payload.items;
}

// Gives the second of two strings that the payload holds one after the other. It is empty if there is only one.
static inline const char *client_payload_second_text(const struct client *client)
{
    const char *first = client_payload_text(client);
    return first + MIN(strlen(first) + 1, client->payload.count);
}
