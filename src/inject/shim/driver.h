// The driver API, as far as its files share it.
#pragma once

#include "inject/shim/shim.h"

#define SPREAD(...) __VA_ARGS__

// Enters the function in the table that cuGetProcAddress and the manual use.
#define DRIVER_ENTRY(name, function) ENTER(entry_##name, name, function, 0, 0)

// Defines an exported driver call. Most need a current context, which also says which GPU is meant.
#define DRIVER_CALL(name, needs_context, parameters, arguments) \
    static enum status do_##name parameters; \
    EXPORT enum status name parameters; \
    enum status name parameters \
    { \
        enum status status = driver_begin(needs_context); \
        return report_failure(#name, driver_status(status == SUCCESS ? do_##name arguments : status)); \
    } \
    DRIVER_ENTRY(name, name); \
    static enum status do_##name parameters
#define DRIVER(name, parameters, arguments) DRIVER_CALL(name, true, parameters, arguments)
#define DRIVER_ANYWHERE(name, parameters, arguments) DRIVER_CALL(name, false, parameters, arguments)
// Another name for a call: a later version with the same parameters, or one for per-thread default streams, whose
// work then simply takes its turn with the legacy stream's.
#define DRIVER_ALIAS(name, function) \
    EXPORT __typeof__(function) name __attribute__((alias(#function))); \
    DRIVER_ENTRY(name, name)

// Defines a runtime call, as RUNTIME_AS does, and with the same body a driver call, which has no `current_call`.
#define BOTH_APIS_AS(function, name, since, before, driver_name, parameters, arguments) \
    static enum status both_##function parameters; \
    RUNTIME_AS(function, name, since, before, parameters, arguments) \
    { \
        return both_##function arguments; \
    } \
    DRIVER_ANYWHERE(driver_name, parameters, arguments) \
    { \
        return both_##function arguments; \
    } \
    static enum status both_##function parameters
#define BOTH_APIS(name, driver_name, parameters, arguments) \
    BOTH_APIS_AS(name, name, 0, 0, driver_name, parameters, arguments)

enum status driver_begin(bool needs_context);
enum status driver_status(enum status status);
EXPORT enum status cuGetErrorName(int status, const char **name);

// driver_refused.c: a function that stops the program by that name, or null if the driver has no such call.
any_function *find_refused_call(const char *name);

// driver_memory.c

struct driver_volume_copy {
    struct driver_volume {
        size_t x, y, z, level;
        enum driver_memory { IN_HOST = 1, IN_DEVICE, IN_ARRAY } kind;
        uint64_t host, device;
        const struct array *array;
        const void *context;
        size_t pitch, height;
    } from, to;
    struct extent extent;
};

enum status read_driver_copy(const struct driver_volume_copy *parameters, struct copy_request *copy);
void describe_format(struct channel_format format, uint32_t *code, uint32_t *channels);

// runtime_graphs.c

#define NODE_PLACE struct node **node, struct graph *graph, struct node *const *after, size_t count

struct kernel_node {
    const void *function;
    struct dim3 grid, block;
    unsigned dynamic_shared;
    void **arguments, **extra;
};

struct any_node;
enum status kernel_node_command(const struct kernel_node *node, struct command *command);
enum status add_described_node(NODE_PLACE, struct any_node *any);
enum status condition_create(void **handle, struct graph *graph, unsigned initial, bool is_reset);
