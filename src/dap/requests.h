// Takes each request to its handler, at a time that suits it.
//
// While the program is stopped, requests are served in order. While it runs, each is of one of three sorts:
// - The reader thread answers `pause`, `cancel` and `threads`, and refuses those that need a stop.
// - Those that end the run interrupt the program, and are served when it has stopped.
// - The rest, such as `setBreakpoints`, are served on the main thread when the debugger calls back.
#pragma once

#include "dap/inbox.h"

struct server;

// Serves one request, on the main thread. `arguments` is always an object. What the handler adds to `body` is the
// answer, unless it returns an error or has already called answer_now.
typedef struct error *request_handler(struct server *server, json_t *arguments, json_t *body);

// The innermost request that is being served.
struct current_request {
    json_t *unanswered;     // Null if there is none, or once it has been answered.
    bool answers_on_moving; // It moves the program, and the protocol wants its answer before the next stop.
};

// Takes over the reference to `request`.
void dispatch_request(struct server *server, json_t *request);

// Serves the queued requests that neither need a stop nor end the run. It is for the debugger's call back.
void serve_while_running(struct server *server);

// Answers the current request before its handler returns. It takes over `body`, which may be null.
void answer_now(struct server *server, json_t *body);

// False once the client has gone, or has asked to end the run or to cancel what the progress bar shows.
bool client_stays(struct server *server);

// The inbox's early handler, which runs on the reader thread. Its context is the server.
early_handler answer_while_running;

// A request that searches history leaves the program stopped, but may take long. Between these two calls, the client
// shows a progress bar and can cancel it.
void begin_search(struct server *server);
void end_search(struct server *server);
search_canceller request_cancels_search;
