// The breakpoints that the client has asked for.
//
// They are kept apart from the debugger's own, because they can come before there is a debugger, and they outlast a
// restart. The client sends a whole set at a time. Those in it that have not changed keep their ids and hit counts.
#pragma once

#include "dap/requests.h"

// One request replaces one set. Each source file has a set of its own.
enum breakpoint_set { SET_SOURCE, SET_FUNCTION, SET_DATA, SET_INSTRUCTION };

struct requested_breakpoint {
    enum breakpoint_set set;
    json_t *request; // As the client wrote it.
    json_t *source;  // The client's name for its file. Null except in SET_SOURCE.

    unsigned id;     // The protocol's.
    unsigned number; // The debugger's, or zero if it has made none.
    char *refusal;   // Why the debugger has made none, if it was asked.
    unsigned hits_between_stops;

    char *condition_failure; // Why its condition could not be tested at a hit, if that has happened.

    json_t *reported; // What the client was last told of it.
    bool has_problem; // It was among the session's problems when those were last listed.
};

struct requested_breakpoints {
    VEC(struct requested_breakpoint) list;
    unsigned last_id;
};

request_handler on_set_breakpoints, on_set_function_breakpoints, on_set_data_breakpoints,
    on_set_instruction_breakpoints;

// Lists the lines of a file that have code.
request_handler on_breakpoint_locations;

// Gives the debugger's breakpoint, or null if it has made none or has deleted it.
struct breakpoint *breakpoints_find_actual(struct server *server, const struct requested_breakpoint *requested);

// Asks a new debugger for all of them.
void breakpoints_apply(struct server *server);

// Tells the client of those that have bound, moved or been deleted since it last heard.
void breakpoints_report(struct server *server);

// Starts the count of hits to the next stop. `number` is the debugger's. Gives null if the client did not ask for it.
struct requested_breakpoint *breakpoints_note_hit(struct server *server, unsigned number);

void breakpoints_release(struct server *server);
