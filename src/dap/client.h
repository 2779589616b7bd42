// The editor at the other end: what it can do, and the ways to show its user something.
#pragma once

#include "dap/requests.h"

struct dap_client {
    json_t *capabilities;         // The arguments of `initialize`, or null before it.
    int first_line, first_column; // The client counts each from zero or from one.
    char *progress_message;       // What the progress bar says, or null if there is none.
};

request_handler on_initialize;

// Whether `initialize` said yes to a capability, such as "supportsProgressReporting".
bool client_supports(const struct dap_client *client, const char *capability);

// warpstep counts lines from one.
json_int_t line_from_client(const struct dap_client *client, json_int_t line);
json_int_t line_for_client(const struct dap_client *client, unsigned line);

// Sends an "output" event, after all that the program has written so far. The category is "console", "stderr", or
// "important" for what the editor should also show in a pop-up.
PRINTF_LIKE(3, 4) void tell_user(struct server *server, const char *category, const char *format, ...);

// Opens the one progress bar, or changes its message. Its "cancel" button makes client_stays false.
void progress_show(struct server *server, const char *title, const char *message);
void progress_end(struct server *server);
