// The protocol's stream of messages. Each is a Content-Length header and then that many bytes of JSON.
//
// Threads: any thread may send, and messages are numbered in the order that they are written. Only the reader thread
// receives.
#pragma once

#include <pthread.h>

#include "dap/json.h"

// Descriptors that the server keeps for itself are numbered from here, above the standard streams.
enum { FIRST_PRIVATE_DESCRIPTOR = 3 };

struct wire {
    int input, output;

    struct text received;    // Bytes that have been read and do not make a whole message yet.
    bool is_resynchronising; // A message was unreadable, so bytes are dropped until the next header.

    pthread_mutex_t sending; // Guards `output` and `sequence`.
    json_int_t sequence;     // The number of the last message sent.
};

// Takes over standard input and output, where no child process or stray printf can reach them.
MUST_CHECK struct error *wire_open(struct wire *wire);
void wire_close(struct wire *wire);

// Reads the bytes that have come. Gives false once the client has gone.
bool wire_fill(struct wire *wire);

// Gives the next whole message, or null. What cannot be read as one is answered with an error, and passed over.
json_t *wire_next(struct wire *wire);

// These take over the reference to `body`, which may be null.
void wire_event(struct wire *wire, const char *name, json_t *body);
void wire_request(struct wire *wire, const char *command, json_t *body);
void wire_respond(struct wire *wire, const json_t *request, json_t *body);

struct wire_refusal {
    struct error *error;
    const char *code; // One of the protocol's own words for a failure, such as "notStopped", or null.
    bool shows_user;  // The client should bring the message to the user's attention.
};

// Answers a request with an error, and frees the error. `request` is null for a message that could not be read.
void wire_refuse(struct wire *wire, const json_t *request, struct wire_refusal refusal);

// Sends an "output" event, unless the text is empty.
void wire_output(struct wire *wire, const char *category, const char *text, size_t length);
