// The standard streams that the program inherits. What it writes there goes to the client as events, unless the client
// has lent a terminal.
#pragma once

#include "dap/wire.h"

enum { STREAM_COUNT = 2 };

struct stream {
    const char *category;
    int reading, writing;
    char unfinished[4]; // The start of a character whose end has not come.
    size_t unfinished_length;
};

struct streams {
    struct wire *wire;
    struct stream each[STREAM_COUNT];
    pthread_mutex_t forwarding;
    int no_input, own_errors;
    int terminal; // A connection to the process that holds the lent terminal open, or -1.
};

// streams.c
MUST_CHECK struct error *streams_open(struct streams *streams, struct wire *wire);
void streams_close(struct streams *streams);
// Sends what has been written so far. Any thread may call it.
void streams_forward(struct streams *streams);
// Gives back any terminal.
void streams_reset(struct streams *streams);

// terminal.c
// Asks the client for a terminal, and waits until it is there or `keep_waiting` says not to.
MUST_CHECK struct error *streams_borrow_terminal(struct streams *streams, bool external, const char *title,
                                                 bool (*keep_waiting)(void *context), void *context);
// What the client runs in that terminal. Gives an exit status.
int lend_terminal(const char *address);
