// Sending a request, and carrying out the commands that the device sends before it replies. If warpstep has gone, these
// functions end the program.
#pragma once

#include "inject/link.h"
#include "protocol/tap.h"

// Makes a held launch on the GPU, as the program asked for it.
struct native_launch {
    enum status (*make)(const void *data);
    const void *data;
};

// What commands need to know of the request that they are part of, and what they leave for its sender.
struct request_context {
    const struct tap_module *module; // Where TAP_COMMAND_VARIABLE looks. It may be null.
    struct native_launch launch;     // It is zero unless the request holds a launch.

    bool was_launched; // The device had the launch made on the GPU.
    bool was_passed;   // It also said not to ask about this kernel again in this generation.
    enum status launch_status;
};

// Gives the status with which the command is answered. The payload is followed by a zero byte.
typedef enum status command_handler(enum tap_command command, const void *payload, size_t size,
                                    struct request_context *context);

// The handler for the threads of the program itself.
command_handler carry_out_command;

// Ends the program unless an operation on a link worked.
void require_link(bool works);

void send_request(struct link *link, struct request request, const void *payload);

// If `payload` is not null it receives the reply's, which the caller frees.
struct reply await_reply(struct link *link, command_handler *handler, struct request_context *context, void **payload);
