// The protocol's stream of messages. Any thread may send; only one receives.
#pragma once

#include <pthread.h>

#include "dap/json.h"

struct wire {
    int input, output;
    struct text received;
    bool resynchronising;
    pthread_mutex_t sending;
    json_int_t sequence;
};

// Takes over standard input and output, where no child process or stray printf can reach them.
MUST_CHECK struct error *wire_open(struct wire *wire);
void wire_close(struct wire *wire);

// Reads what has come. Gives false once the client has gone.
bool wire_fill(struct wire *wire);
// The next whole message, or null. What cannot be read as one is answered with an error, and passed over.
json_t *wire_next(struct wire *wire);

// These take over `body`, which may be null, and `error`.
void wire_event(struct wire *wire, const char *name, json_t *body);
void wire_request(struct wire *wire, const char *command, json_t *body);
void wire_respond(struct wire *wire, const json_t *request, json_t *body);
// `code` is one of the protocol's own words for a failure, or null. A client brings what is `urgent` to the user.
void wire_refuse(struct wire *wire, const json_t *request, const char *code, bool urgent, struct error *error);
void wire_output(struct wire *wire, const char *category, const char *text, size_t length);
