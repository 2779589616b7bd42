// The driver's contexts. A context says which GPU is meant, and keeps a few settings. Those of one GPU share its memory
// and streams. Each thread has a stack of them, which both APIs use, and its current device follows the top.
#pragma once

#include <stdbool.h>

#include "cuda/contexts.h"
#include "cuda/status.h"

struct shim_context {
    uint64_t id; // No other context of the process has had it.
    unsigned device;
    unsigned flags;
    CUfunc_cache cache_preference;

    // A primary context is active while the program or the runtime holds it.
    unsigned retain_count;
    bool is_held_by_runtime;

    unsigned green_share; // The multiprocessors of a green context. It is zero for any other.
};

// This fails, each time, if CUDA_VISIBLE_DEVICES leaves the program no GPU.
enum status driver_initialize(void);
bool driver_is_initialized(void);

struct shim_context *context_create(unsigned device, unsigned flags);

struct shim_context *primary_context(unsigned device);
bool context_is_primary(const struct shim_context *context);
bool context_is_active(const struct shim_context *context);

// The handle need not be valid.
bool context_is_green(const struct shim_context *context);

// Gives null if the thread has none.
struct shim_context *current_context(void);

// Checks a handle from the program. A null one stands for the current context, and is replaced by it.
enum status context_find(struct shim_context **context);

// As the runtime does, this makes the primary context of the thread's device current if the thread has no context.
void context_provide(void);

enum status context_push(struct shim_context *context);
void context_pop(void);

// Replaces the top of the stack. A null context only removes it.
enum status context_set_current(struct shim_context *context);

enum status context_check_flags(unsigned flags);
unsigned context_flags(const struct shim_context *context);

// Waits for the work of the context's GPU.
enum status context_wait(const struct shim_context *context);

// Resets the GPU, and the settings of its primary context.
enum status primary_context_reset(unsigned device);
