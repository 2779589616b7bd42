// A piece of work, as a stream runs it or a graph keeps it.
#pragma once

#include "base/memory.h"
#include "cuda/graphs.h"
#include "inject/shim/attributes.h"
#include "protocol/messages.h"

// A function of the program that runs in a stream's turn. Exactly one of the two kinds is set.
struct stream_host_call {
    CUhostFn function;
    void (*callback)(CUstream stream, enum status status, void *data); // This is the older kind.
    CUstream stream;                                                   // It is only passed to the callback.
    void *data;
};

struct shim_stream;
struct work_item;

// Work that is not one request, and that the shim carries out itself. Its parameters say what to do.
struct work_routine {
    CUgraphNodeType node_type;
    enum status (*run)(const struct shim_stream *stream, const struct work_item *work);
    bool may_block; // It may wait for work that is submitted after it.
};

// A function that takes one by value takes over its parameters, whether or not it succeeds.
struct work_item {
    struct request request; // The stream that runs it fills in its own members.

    void *parameters; // Those of a launch or a routine, on the heap. Their size is that of the request's payload.

    const void *function;              // A launch's kernel, as the program named it.
    struct work_attributes attributes; // Those of a launch in a graph.

    const struct work_routine *routine;
    struct stream_host_call host_call;
    struct shim_event *event; // The one that is recorded or awaited. It may have been destroyed since.
    size_t allocation_size;
    uint64_t source_buffer, destination_buffer; // For a copy in a graph: see host_buffers.h. Zero is none.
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

static inline struct work_item routine_work(const struct work_routine *routine, const void *parameters, size_t size)
{
    return (struct work_item){
        .request = {.payload_size = size}, .parameters = memcpy(allocate(size), parameters, size), .routine = routine};
}

// Gives a copy with parameters of its own.
static inline struct work_item work_duplicate(struct work_item work)
{
    if (work.parameters)
        work.parameters = memcpy(allocate(work.request.payload_size), work.parameters, work.request.payload_size);
    return work;
}
