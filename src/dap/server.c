// Starts the server, runs the main thread's loop, and shuts down.
#include "dap/server.h"

#include <unistd.h>

#include "dap/dap.h"
#include "dap/descendants.h"
#include "dap/stack.h"
#include "dap/terminal.h"

// How long to wait for `launch` before asking for breakpoints without it.
enum { LAUNCH_WAIT_MILLISECONDS = 250 };

static const char usage[] =
    "`warpstep dap` is started by an editor, and speaks the Debug Adapter Protocol on standard input and output.\n"
    "It takes no arguments: the program and its options go in the launch configuration.\n";

// The "initialized" event asks the client for its breakpoints. They can be judged only once the program is known, so
// the event follows `launch`. But some clients send `launch` only after the event, so the wait has a limit.
static void serve_all(struct server *server)
{
    struct lifecycle *lifecycle = &server->lifecycle;
    bool sent_initialized = false;

    while (!lifecycle->is_disconnected) {
        bool awaits_launch = server->client.capabilities && !sent_initialized;
        json_t *request = inbox_take(&server->inbox, awaits_launch ? LAUNCH_WAIT_MILLISECONDS : WAIT_FOR_EVER);
        bool timed_out = !request;
        if (request)
            dispatch_request(server, request);
        else if (inbox_client_gone(&server->inbox))
            return;

        if (awaits_launch && (timed_out || server->debugger)) {
            wire_event(&server->wire, "initialized", NULL);
            sent_initialized = true;
        }

        if (server->debugger && lifecycle->is_configured && lifecycle->start_due)
            start_program(server);
        announce_changes(server);
    }
}

static struct error *server_open(struct server *server)
{
    *server = (struct server){
        .inbox = {.wire = &server->wire,
                  .streams = &server->streams,
                  .handle_early = answer_while_running,
                  .cancels_search = request_cancels_search,
                  .context = server},
    };
    TRY(wire_open(&server->wire));
    TRY(streams_open(&server->streams, &server->wire));
    TRY(inbox_open(&server->inbox));

    server->threads = json_pack("[o]", describe_device_thread(NULL));
    server->source_references = json_array();
    environment_save(&server->lifecycle.first_environment);
    adopt_orphans();
    return NULL;
}

static void server_close(struct server *server)
{
    close_program(server);
    inbox_close(&server->inbox);
    streams_close(&server->streams);
    wire_close(&server->wire);

    breakpoints_release(server);
    lifecycle_release(&server->lifecycle);
    paths_release(&server->paths);
    items_release(&server->items);
    json_decref(server->client.capabilities);
    json_decref(server->source_references);
    json_decref(server->threads);
}

int run_dap(int count, char **arguments)
{
    if (count == 3 && string_equal(arguments[1], "--terminal"))
        return terminal_lend(arguments[2]);

    if (count > 1 || isatty(STDIN_FILENO))
        fputs(usage, stderr);
    if (count > 1)
        return string_equal(arguments[1], "--help") ? 0 : 2;

    struct server server;
    struct error *error = server_open(&server);
    if (error) {
        fprintf(stderr, "warpstep: %s\n", error->message);
        error_free(error);
        return 2;
    }

    serve_all(&server);
    server_close(&server);
    return 0;
}
