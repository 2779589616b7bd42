// The requests that the shim and the tap both make. Each backend's `serve` hook dispatches to these and to its own.
#pragma once

#include "device/clients.h"

// A handler answers a request at once. It fills in the reply, and leaves any payload for it in the client's own.
typedef enum status request_handler(struct client *client, struct reply *reply);

// Runs the handler and sends its reply. If it has raised DEVICE_REFUSED, the program is left waiting instead.
void request_answer(struct client *client, request_handler *handler);
// Answers with nothing but a status.
void request_reply_status(struct client *client, enum status status);
// Whether the process has the GPU that the request names.
bool request_has_valid_gpu(const struct client *client);

// The process must have its model by now.
enum status request_hello(struct client *client, struct reply *reply);
enum status request_notice(struct client *client, struct reply *reply);
enum status request_load_module(struct client *client, struct reply *reply);
enum status request_find_kernel(struct client *client, struct reply *reply);

// A thread that has caused a new finding is held until that has been reported, so that a debugger can show where it is.
void request_answer_after_findings(struct client *client);

// These file any finding that there is, and then answer in that way.
void request_serve_failed_call(struct client *client);
void request_serve_host_fault(struct client *client);
void request_serve_lost_buffer(struct client *client);
void request_serve_annotation(struct client *client);
// This one is for a transfer that the program makes itself.
void request_serve_transfer_check(struct client *client);
