// Listens for the program's processes to announce themselves, as protocol/attach.h describes. A thread of its own
// accepts the requests and queues them. Each process waits until its request has been answered.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "protocol/attach.h"

struct attach_listener;

struct attach_request {
    enum attach_reason reason;
    pid_t pid;
    int connection;
};

// Names its socket in the environment. `wake` is called from the listener's thread. Gives null if it cannot listen, and
// the other functions take that null as a listener that never hears anything.
struct attach_listener *attach_listener_open(void (*wake)(void *context), void *context);
void attach_listener_close(struct attach_listener *listener);
// The errno that has made the listener give up, or zero. The processes that it has not heard wait for ever.
int attach_listener_failure(const struct attach_listener *listener);

// Takes the oldest request. Gives false if there is none.
bool attach_request_take(struct attach_listener *listener, struct attach_request *request);
// Lets the process go on.
void attach_request_answer(const struct attach_request *request);
// Lets every waiting process go on, with nothing done for it.
void attach_requests_dismiss(struct attach_listener *listener);
