// *Bare* code was built without -G, so it has no variable information of its own. The files in this folder put together
// what can still be known of its variables, from mangled names, the host's debug information and the source. Whatever
// comes from those is checked against the sizes in the PTX.
//
// This is what they remember about one module. Only src/symbols includes it.
#pragma once

#include "base/map.h"

// A zeroed state has nothing in it yet. What its tables hold is in the symbols' arena.
struct bare_state {
    const char *host_file;     // The binary that holds the module's stubs. Null stands for the executable.
    struct number_map stubs;   // By kernel, the address that its stub has in that file, once the program has used it.
    struct number_map kernels; // Of struct bare_kernel, by function.
    struct number_map statics; // Of bare_static_list, by function.
};

static inline void bare_state_release(struct bare_state *state)
{
    number_map_release(&state->stubs);
    number_map_release(&state->kernels);
    number_map_release(&state->statics);
}
