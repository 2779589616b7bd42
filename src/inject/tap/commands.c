// The device's commands to a thread that waits for a reply.
#include "inject/tap/commands.h"

#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "inject/tap/connection.h"
#include "inject/tap/contexts.h"
#include "inject/tap/core_dumps.h"
#include "inject/tap/driver.h"
#include "inject/tap/failures.h"
#include "inject/tap/launch_log.h"
#include "inject/tap/modules.h"

// Only the bytes that changed are written, since the host may be changing those in between.
static enum status merge_into_host(const struct tap_merge *merge)
{
    uint8_t *host = (uint8_t *)(uintptr_t)merge->host_address;
    size_t size = merge->size;
    const uint8_t *new_bytes = shared_area(TAP_BULK_AT);
    const uint8_t *old_bytes = new_bytes + size;

    for (size_t i = 0; i < size; i++)
        if (new_bytes[i] != old_bytes[i])
            host[i] = new_bytes[i];
    return SUCCESS;
}

static enum status print_text(const char *text, size_t length)
{
    if (length)
        fwrite(text, 1, length, stdout);
    return (enum status)fflush(stdout);
}

static enum status launch_on_gpu(struct request_context *context, bool passes)
{
    context->was_launched = true;
    context->was_passed = passes;
    context->launch_status = context->launch.make ? context->launch.make(context->launch.data) : NOT_SUPPORTED;
    return context->launch_status;
}

// Once a kernel has faulted, warpstep must not go on as if the GPU's memory meant anything.
static enum status call_driver(const struct tap_call *call)
{
    enum status status = driver_call_for_device(call);
    return dump_is_waiting() ? LAUNCH_FAILURE : status;
}

static enum status find_launch(const struct tap_launch_search *search)
{
    sticky_status = search->status;
    log_find_launch(search, shared_area(TAP_BULK_AT));
    return SUCCESS;
}

enum status carry_out_command(enum tap_command command, const void *payload, size_t size,
                              struct request_context *context)
{
    switch (command) {
    case TAP_COMMAND_CALL:
        return call_driver(payload);
    case TAP_COMMAND_FIND_LAUNCH:
        return find_launch(payload);
    case TAP_COMMAND_ENTER_CONTEXT:
        return context_enter(*(const uint64_t *)payload);
    case TAP_COMMAND_VARIABLE:
        return module_find_variable(context->module, payload, shared_area(TAP_WORDS_AT));
    case TAP_COMMAND_MERGE:
        return merge_into_host(payload);
    case TAP_COMMAND_PRINT:
        return print_text(payload, size);
    case TAP_COMMAND_LAUNCH:
    case TAP_COMMAND_PASS:
        return launch_on_gpu(context, command == TAP_COMMAND_PASS);
    default:
        return NOT_SUPPORTED;
    }
}

void require_link(bool works)
{
    if (works)
        return;
    if (is_out_of_descriptors(errno))
        dprintf(STDERR_FILENO, "warpstep: the program cannot reach warpstep: %s\n", describe_errno(errno));
    else
        dprintf(STDERR_FILENO, "warpstep: the program lost its connection to warpstep\n");
    _exit(EXIT_CANNOT_CONTINUE);
}

void send_request(struct link *link, struct request request, const void *payload)
{
    request.thread = gettid();
    require_link(link_send_request(link, &request, payload));
}

struct reply await_reply(struct link *link, command_handler *handler, struct request_context *context, void **payload)
{
    for (;;) {
        struct reply reply;
        AUTO_FREE char *body = NULL;
        require_link(link_receive_reply(link, &reply, NULL));
        require_link(link_receive_reply_body(link, &reply, &body));

        if (reply.status == TAP_COMMAND_STATUS) {
            uint32_t status = handler((enum tap_command)reply.command, body, reply.payload_size, context);
            require_link(link_send(link, &status, sizeof status));
            continue;
        }

        reply_print_output(&reply, body);
        if (payload) {
            *payload = body;
            body = NULL;
        }
        return reply;
    }
}
