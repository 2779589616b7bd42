// The driver's contexts. A context only says which GPU is meant: those of one GPU share its memory and streams. Each
// thread has a stack of them, and its current device follows the top.
#pragma once

#include <stdbool.h>

#include "cuda/status.h"

struct shim_context {
    unsigned device;
    unsigned flags;
    unsigned retain_count; // Only a primary context is retained.
};

void driver_initialize(void);
bool driver_is_initialized(void);

// The runtime initializes the driver for every thread, and gives this thread its device's primary context.
void note_use_of_runtime(void);

struct shim_context *primary_context(unsigned device);
bool context_is_primary(const struct shim_context *context);

// Gives null if the thread has none.
struct shim_context *current_context(void);

enum status context_push(struct shim_context *context);
void context_pop(void);

// Replaces the top of the stack. A null context only removes it.
enum status context_set_current(struct shim_context *context);
