// Requests on their way to the thread that owns the debugger. A second thread reads them, forwards the program's
// output, and deals with what comes while the program runs.
#pragma once

#include "dap/streams.h"
#include "debugger/debugger.h"

struct inbox {
    struct wire *wire;
    struct streams *streams;
    // Called on the reading thread, with the lock held, while the program runs. Gives whether it has answered.
    bool (*answer_while_running)(void *context, json_t *request);
    void *context;
    pthread_t reader;
    pthread_mutex_t lock; // Over all that follows.
    pthread_cond_t arrived;
    json_t *waiting;
    struct debugger *running; // Set while the program does.
    bool client_gone, closing, pause_wanted, terminal_refused;
};

MUST_CHECK struct error *inbox_open(struct inbox *inbox);
void inbox_close(struct inbox *inbox);
// Null if the client has gone, or after `milliseconds` unless that is negative.
json_t *inbox_take(struct inbox *inbox, int milliseconds);
// The first request, if `wanted` accepts it.
json_t *inbox_take_if(struct inbox *inbox, bool (*wanted)(const json_t *request));
bool inbox_holds(struct inbox *inbox, bool (*wanted)(const json_t *request));
// Reads one of the inbox's flags.
bool inbox_says(struct inbox *inbox, const bool *flag);
// Null when the program has stopped, which also satisfies a wish to pause.
void inbox_set_running(struct inbox *inbox, struct debugger *debugger);
