// All the device code that warpstep has seen, parsed once. It outlives each run of the program.
#pragma once

#include "symbols/symbols.h"

// What one fatbin gave.
struct package {
    VEC(struct symbols *) units; // Each is a PTX module with its debug information.
    char *problem;               // Why there are none.
    unsigned architecture;
    struct Elf *cubin; // For register counts; may be null.
    char *cubin_bytes;
    uint64_t hash;
};

struct library {
    VEC(struct package *) packages;
    VEC(struct package *) retired;
    VEC(struct symbols *) units;
    struct number_map unit_of_module;
};

// `architecture` is the virtual GPU's. With `resources_only`, no PTX is parsed.
const struct package *library_add(struct library *library, struct bytes fatbin, unsigned architecture,
                                  bool resources_only);
struct symbols *library_symbols(const struct library *library, const struct ptx_module *module);
// Empties the library, but keeps its symbols valid until it is released.
void library_retire(struct library *library);
void library_release(struct library *library);

// The architecture that suits a fatbin best, given that chosen for those before it (or zero).
unsigned library_choose_architecture(struct bytes fatbin, unsigned so_far);
