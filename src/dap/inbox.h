// The reader thread, and the queue of requests that it fills for the main thread.
//
// The main thread is inside the debugger for as long as the program runs, so it cannot read then. The reader thread
// always can. It queues each request and forwards the program's output. While the program runs, it also answers what
// needs no debugger, interrupts the program for a pause, and has the debugger call back for the other requests and for
// the progress bar. It uses only the debugger's two async-signal-safe calls.
//
// Threads: every function here is for the main thread. The only code outside this file that runs on the reader thread
// is the wire's, streams_forward, end_all_children, the `early_handler` and the `search_canceller`.
#pragma once

#include "dap/streams.h"

struct debugger;

struct early_outcome {
    bool is_answered;    // The request leaves the queue.
    bool pauses_program; // The program is to be interrupted, whether or not the request has been answered.
};

// Looks at a queued request while the program runs. It is called on the reader thread with the inbox's lock held, and
// again and again for as long as the request stays queued.
typedef struct early_outcome early_handler(void *context, const json_t *request);

// These are called with the inbox's lock held.
typedef bool request_predicate(const json_t *request);
typedef bool search_canceller(const json_t *request, json_int_t search_seq);

// The caller sets the first five members, and then calls inbox_open. The rest are private.
struct inbox {
    struct wire *wire;
    struct streams *streams;
    early_handler *handle_early;
    search_canceller *cancels_search;
    void *context;

    pthread_t reader;
    pthread_mutex_t lock; // Guards all the members that follow.
    pthread_cond_t changed;
    json_t *queue;              // An array of requests, oldest first.
    struct debugger *running;   // Set only while the program runs.
    struct debugger *searching; // Set only during a search.
    json_int_t search_seq;      // Of the request that the search is for.
    bool client_gone, is_closing, pause_wanted, terminal_refused;
};

// Starts the reader thread, and takes over the signals that ask warpstep to end. There can be only one inbox.
MUST_CHECK struct error *inbox_open(struct inbox *inbox);
void inbox_close(struct inbox *inbox);

enum { WAIT_FOR_EVER = -1 };

// Waits for a request, which the caller then owns. Gives null if the client has gone or the time is up.
json_t *inbox_take(struct inbox *inbox, int milliseconds);

// Takes the oldest request, if there is one and it is wanted. Requests never overtake each other this way.
json_t *inbox_take_if(struct inbox *inbox, request_predicate *is_wanted);

bool inbox_holds(struct inbox *inbox, request_predicate *is_wanted);

// Whether the client has closed its end, or a signal has told warpstep to end.
bool inbox_client_gone(struct inbox *inbox);

// Call this before each `runInTerminal`. The next says whether the client has since answered with a failure.
void inbox_expect_terminal(struct inbox *inbox);
bool inbox_terminal_refused(struct inbox *inbox);

// These bracket each motion of the program. Any stop satisfies a request to pause.
void inbox_program_running(struct inbox *inbox, struct debugger *debugger);
void inbox_program_stopped(struct inbox *inbox);

// These bracket a search of history that leaves the program stopped. Other requests wait their turn, but one that
// cancels the search interrupts the debugger.
void inbox_search_begun(struct inbox *inbox, struct debugger *debugger, json_int_t seq);
void inbox_search_ended(struct inbox *inbox);
