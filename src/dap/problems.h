// What keeps a session from doing as the user expects: breakpoints that cannot stop the program as they were asked to,
// and sources that have changed since the build.
//
// A hollow breakpoint's message goes with the session, which may last a moment. So each problem is also written to the
// console once in each launch, and the "warpstep/problems" event gives the whole list whenever that changes.
#pragma once

#include "dap/json.h"

struct server;

// A zeroed one is ready for use.
struct session_problems {
    json_t *reported;       // The list that the client was last sent.
    json_t *stale_sources;  // The problem of each source that is newer than its binary, by path.
    json_t *examined_times; // The time of each file's last change that has been looked into, by path.
};

// Tells the client what has changed.
void problems_report(struct server *server);

// Looks into whether a file that the user is about to rely on is newer than its binary. `file` is the compiler's name.
void problems_check_source(struct server *server, const char *file);

// Leaves it zeroed, for the next launch.
void problems_release(struct session_problems *problems);
