// Puts a debugger's questions to the answering thread of a Python process (protocol/python_questions.h).
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/error.h"

struct client;
struct device;

// The client has just sent REQUEST_PYTHON_QUESTIONS.
void questions_adopt_thread(struct client *client);

// The system's id of the process's answering thread, or zero if it has none.
pid_t device_answering_thread(const struct device *device, pid_t pid);
// The program's only process that has used CUDA, provided that it has such a thread. Otherwise it is zero.
pid_t device_only_python_process(const struct device *device);

// What the asker does, many times a second, while it waits. An error ends the wait.
struct while_waiting {
    struct error *(*attend)(void *context);
    void *context;
};

// Waits a few seconds for the answer, which the caller owns. One that has an "error" member is given as an error.
MUST_CHECK struct error *device_ask_python(struct device *device, pid_t pid, json_t *question,
                                           struct while_waiting waiting, json_t **answer);

// Sends a question whose answer does not matter. It is dealt with however late that is.
void device_tell_python(struct device *device, pid_t pid, const json_t *question);
