// All the device code that warpstep has seen, parsed once. It outlives each run of the program.
#pragma once

#include "symbols/symbols.h"

enum package_defect { DEFECT_UNREADABLE, DEFECT_LINK_TIME_IR, DEFECT_LATER_GPU, DEFECT_MACHINE_CODE };

// What one fatbin gave.
struct package {
    VEC(struct symbols *) units; // Each is a PTX module with its debug information.
    char *problem;               // Why there are none.
    enum package_defect defect;  // The kind of that problem.
    char *source;                // The path that nvcc was given, if the fatbin says.
    uintptr_t origin;            // Where the fatbin lay when it was first seen.
    bool recovered;              // Its PTX came out of the machine code.
    unsigned architecture, lowest_architecture;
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
// Frees the cubins, for a reader that launches nothing.
void library_drop_machine_code(struct library *library);
// Empties the library, but keeps its symbols valid until it is released.
void library_retire(struct library *library);
void library_release(struct library *library);

// The architecture that suits a fatbin best, given that chosen for those before it (or zero).
unsigned library_choose_architecture(struct bytes fatbin, unsigned so_far);
