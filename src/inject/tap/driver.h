// Calls into the real driver, which pass the tap's own hooks by.
#pragma once

#include "cuda/driver_functions.h"
#include "protocol/tap.h"

typedef void *dlsym_fn(void *library, const char *name);

// The C library's dlsym. The tap exports one of its own.
dlsym_fn *real_dlsym(void);

// Gives null if the driver has no such symbol, or there is no driver.
void *driver_symbol(const char *name);

// Never gives null. A function that the driver lacks is replaced by one that gives NOT_SUPPORTED.
void *driver_function(const char *name);

// As driver_function, but looks only while `*cache` is null.
static inline void *driver_function_cached(const char *name, void **cache)
{
    if (!*cache)
        *cache = driver_function(name);
    return *cache;
}

// The driver's function of this name, with its proper type: DRIVER(cuCtxGetCurrent)(&context).
#define DRIVER(name) \
    ({ \
        static void *cache_; \
        (name##_fn *)driver_function_cached(#name, &cache_); \
    })

// Makes a call that the device has asked for by name.
enum status driver_call_for_device(const struct tap_call *call);

// Notes where the program called from. The hook's own caller is most often NVIDIA's runtime, whose frames have no lines
// and are passed over later.
void record_caller(uint64_t origin[ORIGIN_DEPTH]);
