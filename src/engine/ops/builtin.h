// The functions that the driver provides to device code: printf, assert, the heap and device-side launches.
//
// What they do cannot be taken back, so a block that runs ahead waits for its turn first. They run a lane at a time,
// under the launch's lock.
#pragma once

#include "base/text.h"
#include "engine/launch.h"
#include "engine/lowering/decoder.h"

// Emits the call and gives true, if the function is one of them.
bool emit_builtin(struct decoder *decoder, const char *name, const struct call_site *site);

// One lane's call.
struct builtin_call {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
    struct launch *launch;
    struct text *output; // What the warp's lanes print. It is shown once they have all succeeded.
};

// A builtin gives false once it has stopped the warp, and so do builtin_load and builtin_store.
typedef bool builtin_fn(const struct builtin_call *call);

uint64_t builtin_argument(const struct builtin_call *call, unsigned index);
bool builtin_return(const struct builtin_call *call, uint64_t result); // Always true.
bool builtin_load(const struct builtin_call *call, uint64_t address, void *bytes, size_t size);
bool builtin_store(const struct builtin_call *call, uint64_t address, void *bytes, size_t size);

// Counts an effect outside the launch, and gives whether it is happening for the first time, and not in a replay.
bool launch_claim_output(struct launch *launch);
