// A piece of work, as a stream runs it or a graph keeps it.
#pragma once

#include "base/memory.h"
#include "cuda/streams.h"
#include "protocol/messages.h"

// A function of the program that runs in a stream's turn. Exactly one of the two kinds is set.
struct stream_host_call {
    CUhostFn function;
    void (*callback)(CUstream stream, enum status status, void *data); // This is the older kind.
    CUstream stream;                                                   // It is only passed to the callback.
    void *data;
};

// A function that takes one by value takes over its parameters, whether or not it succeeds.
struct work_item {
    struct request request; // The stream that runs it fills in its own members.

    // A launch has these two.
    void *parameters;     // The request's payload, on the heap.
    const void *function; // The kernel, as the program named it.

    struct stream_host_call host_call;
};

static inline struct work_item copy_work(struct copy_request copy)
{
    return (struct work_item){.request = {.kind = REQUEST_COPY, .copy = copy}};
}

static inline struct work_item fill_work(struct fill_request fill)
{
    return (struct work_item){.request = {.kind = REQUEST_FILL, .fill = fill}};
}

static inline struct work_item host_call_work(struct stream_host_call call)
{
    return (struct work_item){.request = {.kind = REQUEST_HOST_CALL}, .host_call = call};
}

// `kind` is REQUEST_RECORD or REQUEST_WAIT_EVENT.
static inline struct work_item event_work(enum request_kind kind, uint64_t event_id)
{
    return (struct work_item){.request = {.kind = kind, .event = event_id}};
}

// Gives a copy with parameters of its own.
static inline struct work_item work_duplicate(struct work_item work)
{
    if (work.parameters)
        work.parameters = memcpy(allocate(work.request.payload_size), work.parameters, work.request.payload_size);
    return work;
}
