// The runtime API's types that more than one of its files needs.
#pragma once

#include "inject/shim/driver.h"

// Defines NAME and NAMEAsync, which takes a stream as well. The body sees `stream` and `waiting`.
#define TRANSFER(name, parameters, arguments) \
    static enum status transfer_##name(SPREAD parameters, void *stream, enum waiting waiting); \
    RUNTIME(name, parameters, arguments) \
    { \
        return transfer_##name(SPREAD arguments, NULL, WAIT_UNTIL_DONE); \
    } \
    RUNTIME(name##Async, (SPREAD parameters, void *stream), (SPREAD arguments, stream)) \
    { \
        return transfer_##name(SPREAD arguments, stream, WAIT_NEVER); \
    } \
    static enum status transfer_##name(SPREAD parameters, void *stream, enum waiting waiting)

struct pitched_pointer {
    void *pointer;
    size_t pitch, width, height;
};

struct volume_copy {
    struct volume {
        struct array *array;
        struct extent position;
        struct pitched_pointer memory;
    } from, to;
    struct extent extent;
    int direction;
};

struct pool_properties {
    int allocation_type, handle_types, location_type, device;
    void *security;
    uint8_t reserved[64];
};

struct fill_node {
    void *to;
    size_t pitch;
    unsigned value, element_size;
    size_t width, height;
};

struct host_node {
    void (*function)(void *data);
    void *data;
};

enum { GRAPH_FREES_ON_LAUNCH = 1 };

// Fills as much of `nodes` as *count says, or counts them if it is null.
enum status give_nodes(const node_list *list, struct node **nodes, size_t *count);
enum status symbol_range(const void *symbol, size_t size, size_t offset, void **address);
enum status read_volume_copy(const struct volume_copy *parameters, struct copy_request *copy);
