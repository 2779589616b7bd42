// The table of live handles.
#include "inject/shim/handles.h"

#include "base/map.h"
#include "inject/shim/threads.h"

static struct number_map kinds; // By handle. Each value is a kind, and not a pointer.

void *handle_new(enum handle_kind kind, size_t size)
{
    SHIM_LOCKED;
    void *handle = allocate(size);
    number_map_put(&kinds, (uintptr_t)handle, (void *)(uintptr_t)kind);
    return handle;
}

bool handle_is(enum handle_kind kind, const void *handle)
{
    SHIM_LOCKED;
    return (uintptr_t)number_map_get(&kinds, (uintptr_t)handle) == kind;
}

void handle_free(void *handle)
{
    SHIM_LOCKED;
    number_map_remove(&kinds, (uintptr_t)handle);
    free(handle);
}
