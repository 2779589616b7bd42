// The driver API, as far as its files share it.
#pragma once

#include "shim/shim.h"

// Enters the function in the table that cuGetProcAddress and the manual use.
#define DRIVER_ENTRY(name, function) ENTER(entry_##name, name, function, 0, 0)

// Defines an exported driver call. Most need a current context, which also says which GPU is meant.
#define DRIVER_CALL(name, needs_context, parameters, arguments) \
    static enum status do_##name parameters; \
    EXPORT enum status name parameters; \
    enum status name parameters \
    { \
        enum status status = driver_begin(needs_context); \
        return driver_status(status == SUCCESS ? do_##name arguments : status); \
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

enum status driver_begin(bool needs_context);
enum status driver_status(enum status status);
