// The handles that the shim gives the program are pointers to its own objects. Each is checked before use, so a stale
// or mistaken one gives CUDA's error instead of a crash.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum handle_kind {
    HANDLE_STREAM = 1,
    HANDLE_EVENT,
    HANDLE_ARRAY,
    HANDLE_MIPMAP,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_USER_OBJECT,
    HANDLE_MODULE,
    HANDLE_CONTEXT,
    HANDLE_SHARE,
    HANDLE_NOTIFICATION,
    HANDLE_POOL,
    HANDLE_LINKER,
    HANDLE_PHYSICAL,
    HANDLE_BLAS,
};

// Allocates a zeroed object.
void *handle_new(enum handle_kind kind, size_t size);
bool handle_is(enum handle_kind kind, const void *handle);
void handle_free(void *handle);
