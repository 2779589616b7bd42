// Numbers the program's contexts, and notices when they end.
#include "inject/tap/contexts.h"

#include "inject/tap/connection.h"
#include "inject/tap/failures.h"
#include "inject/tap/helper_thread.h"
#include "inject/tap/margins.h"
#include "inject/tap/modules.h"
#include "inject/tap/tables.h"

// A primary context that has been reset comes back with the same handle and another id.
struct tap_context {
    CUcontext handle; // It is null where the number is free.
    uint64_t id;
};

static struct tap_context contexts[MOST_CONTEXTS];

static void end_context(unsigned number)
{
    contexts[number] = (struct tap_context){0};
    kernels_forget_context(number);
    quarantine_forget_context(number);
    connection_notify((struct tap_notification){.kind = NOTIFY_CONTEXT_GONE, .memory = {.device = number}});
}

// With a null handle, this finds a free number.
static unsigned find_number(CUcontext handle)
{
    for (unsigned number = 0; number < MOST_CONTEXTS; number++)
        if (contexts[number].handle == handle)
            return number;
    return NO_CONTEXT;
}

static unsigned assign_number(struct tap_context context)
{
    TABLES_LOCKED;
    unsigned known = find_number(context.handle);
    if (known != NO_CONTEXT) {
        if (contexts[known].id == context.id)
            return known;
        end_context(known);
    }

    unsigned number = find_number(NULL);
    if (number != NO_CONTEXT)
        contexts[number] = context;
    return number;
}

unsigned current_context_number(CUcontext *handle)
{
    struct tap_context current = {0};
    DRIVER(cuCtxGetCurrent)(&current.handle);
    if (handle)
        *handle = current.handle;
    if (!current.handle)
        return NO_CONTEXT;

    DRIVER(cuCtxGetId)(current.handle, &current.id);
    helper_thread_start();
    return assign_number(current);
}

CUcontext context_handle(uint64_t number)
{
    return contexts[number % MOST_CONTEXTS].handle;
}

enum status context_enter(uint64_t number)
{
    struct tap_context context = contexts[number % MOST_CONTEXTS];
    uint64_t id = 0;
    if (!context.handle || DRIVER(cuCtxGetId)(context.handle, &id) != SUCCESS || id != context.id)
        return INVALID_CONTEXT;
    return DRIVER(cuCtxSetCurrent)(context.handle);
}

HOOK(cuCtxDestroy_v2, 4000, (CUcontext context), (context))
{
    enum status status = original(context);
    if (status != SUCCESS)
        return status;

    TABLES_LOCKED;
    unsigned number = find_number(context);
    if (number != NO_CONTEXT) {
        end_context(number);
        sticky_status = SUCCESS;
    }
    return SUCCESS;
}

// The end of the context is noticed at its next use, by its new id.
HOOK(cuDevicePrimaryCtxReset, 7000, (CUdevice device), (device))
{
    sticky_status = SUCCESS;
    return original(device);
}

HOOK(cuDevicePrimaryCtxReset_v2, 11000, (CUdevice device), (device))
{
    sticky_status = SUCCESS;
    return original(device);
}
