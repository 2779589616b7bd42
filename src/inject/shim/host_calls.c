// The thread that runs host functions.
#include "inject/shim/host_calls.h"

#include <pthread.h>

#include "inject/shim/connection.h"
#include "inject/shim/threads.h"

static bool has_thread;

static void *run_host_calls(void *unused)
{
    struct reply reply;
    while (ask((struct request){.kind = REQUEST_NEXT_HOST_CALL}, &reply) == SUCCESS) {
        AUTO_FREE struct stream_host_call *call = (struct stream_host_call *)(uintptr_t)reply.host_call;
        if (call->function)
            call->function(call->data);
        else
            call->callback(call->stream, SUCCESS, call->data);
    }
    return NULL;
}

enum status host_call_prepare(const struct stream_host_call *call, uint64_t *token)
{
    SHIM_LOCKED;
    if (!has_thread) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_host_calls, NULL) != 0)
            return OUT_OF_MEMORY;
        pthread_detach(thread);
        has_thread = true;
    }

    struct stream_host_call *copy = NEW(struct stream_host_call);
    *copy = *call;
    *token = (uintptr_t)copy;
    return SUCCESS;
}

void host_calls_forget_thread(void)
{
    has_thread = false;
}
