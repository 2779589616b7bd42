// The tap is the library that warpstep loads into a program that runs on a real GPU. It stands between the program's
// own runtime and the real driver, notes modules and allocations, and holds the launches that could stop. It needs only
// libc.
//
// It does all that from hooks. A hook has the name and the type of a driver function, and the program gets it in that
// function's place. Any of the program's threads may be in a hook at any time.
#pragma once

#include "base/memory.h"
#include "inject/export.h"
#include "inject/python/answering.h"
#include "inject/tap/driver.h"

struct hook {
    const char *name;
    void *replacement;
    void *original; // It is null until the first call.
    int since;      // The version of CUDA from which cuGetProcAddress gives this form of the function.
};

// Defines a hook. Its body follows, and sees the parameters, `hook`, and the driver's function as `original`.
// `arguments` repeats the names in `parameters`.
#define HOOK(symbol, since, parameters, arguments) \
    HOOK_BODY(symbol, parameters); \
    HOOK_SYMBOL(symbol, symbol, since, parameters, arguments) \
    HOOK_BODY(symbol, parameters)

// Also hooks the twin, whose name ends in _ptsz or _ptds, that takes a null stream for the per-thread default stream.
#define STREAM_HOOK(symbol, suffix, since, parameters, arguments) \
    HOOK_BODY(symbol, parameters); \
    HOOK_SYMBOL(symbol, symbol, since, parameters, arguments) \
    HOOK_SYMBOL(symbol##suffix, symbol, MAX(since, PER_THREAD_STREAMS_SINCE), parameters, arguments) \
    HOOK_BODY(symbol, parameters)

// Turns a null stream into the one that this hook's caller means, as the functions without a suffix understand it.
CUstream hook_explicit_stream(const struct hook *hook, CUstream stream);

// The rest is how the two macros work. The section collects every hook into one table.

enum { PER_THREAD_STREAMS_SINCE = 7000 };

#define AFTER_COMMA(...) , ##__VA_ARGS__

#define HOOK_BODY(symbol, parameters) \
    static enum status on_##symbol(const struct hook *hook, symbol##_fn *original AFTER_COMMA parameters)

#define HOOK_SYMBOL(symbol, body, version, parameters, arguments) \
    EXPORT body##_fn symbol; \
    static struct hook hook_##symbol __attribute__((used, section("warpstep_hooks"), aligned(8))) = { \
        .name = #symbol, .replacement = symbol, .since = (version)}; \
    enum status symbol parameters \
    { \
        if (answering_thread_refuses_call(#symbol)) \
            return NOT_SUPPORTED; \
        body##_fn *original = driver_function_cached(#symbol, &hook_##symbol.original); \
        return on_##body(&hook_##symbol, original AFTER_COMMA arguments); \
    }
