// Tells the client where the program has got to, and why.
//
// A handler or the listener only notes what has changed. The main loop sends the events after the request's answer.
// So a command that stops several times is announced once, at its last stop.
#pragma once

#include "base/text.h"
#include "debugger/stop.h"

struct server;

// What the client has yet to be told.
struct stop_news {
    bool stopped;
    bool focus_moved;
    bool values_changed;
};

struct stop_state {
    struct stop latest; // What it points to is valid until the program moves.
    bool is_moving;
    bool awaits_commands; // Its hook and its breakpoint's commands have yet to be run.
    bool focus_has_left;  // The user has moved the focus since, so what `latest` says of its thread does not apply.
    struct stop_news news;

    // The debugger's number for a breakpoint that may be an editor's Run to Cursor (run_to.h), or zero.
    unsigned newest_breakpoint;
    bool input_announced; // The client has been told that the program is waiting for input.
};

// Sends the events for the news, and clears it.
void announce_changes(struct server *server);

// Whether a stop is at a finding, a fault or a signal. The protocol calls them all exceptions.
bool stop_is_exception(const struct stop *stop);

// Words the access behind a stop at a watchpoint or at a value's origin.
void describe_access(struct server *server, const struct stop *stop, struct text *text);
