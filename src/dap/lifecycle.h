// The program's life in a session: launching it, starting it, starting it again, and ending it.
//
// `launch` prepares the program and creates the debugger. The program starts only when the client has also sent
// `configurationDone`, so that its breakpoints are in place. The two may come in either order. The debugger outlasts
// the program's end, and goes with `restart` or `disconnect`.
#pragma once

#include "dap/compiler.h"
#include "dap/configuration.h"
#include "dap/environment.h"
#include "dap/requests.h"

struct lifecycle {
    struct saved_environment first_environment; // What warpstep started with. Each launch begins from it.
    json_t *launch_arguments;                   // Kept for `restart`.
    struct debug_configuration configuration;
    struct built_program built;
    unsigned entry_breakpoint; // The debugger's number for the one that "stopAtEntry" made, or zero.

    bool is_configured;   // `configurationDone` has come.
    bool start_due;       // The program has been launched, and has yet to be started.
    bool end_announced;   // The client has been told that this run is over.
    bool is_disconnected; // The server is to exit.
};

request_handler on_launch, on_attach, on_configuration_done, on_restart, on_terminate, on_disconnect;

// Runs the configuration's first commands, and then the program until its first stop.
void start_program(struct server *server);

// Kills whatever is left of the program and tells the client, once for each run. `wait_status` is null unless the
// program ended by itself.
void announce_end(struct server *server, const int *wait_status);

// Undoes a launch, or what was done of one that failed. The client is told nothing.
void close_program(struct server *server);

// Frees what outlasts close_program.
void lifecycle_release(struct lifecycle *lifecycle);
