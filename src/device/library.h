// All the device code that warpstep has seen, parsed once. It outlives each run of the program.
#pragma once

#include "protocol/producers.h"
#include "ptx/module.h"

struct executable;

// Why a fatbin gave no PTX.
enum package_defect {
    DEFECT_UNREADABLE,
    DEFECT_LINK_TIME_IR, // It was built with -dlto, and holds neither PTX nor machine code.
    DEFECT_LATER_GPU,    // All its code is for a later architecture.
    DEFECT_MACHINE_CODE, // It holds only machine code.
};

// What one fatbin gave.
struct package {
    VEC(struct symbols *) units;  // Each is a PTX module with its debug information.
    bool recovered;               // The units came out of the machine code, and not from the fatbin's own PTX.
    char *problem;                // Why there are no units, or null.
    enum package_defect defect;   // The kind of that problem.
    unsigned lowest_architecture; // The oldest that it has code for. It is set only with a defect.

    enum producer producer;
    char *source;     // The path that nvcc was given, if the fatbin says.
    uintptr_t origin; // Where the fatbin lay when it was first seen.

    struct Elf *cubin; // The machine code, for its register counts. It may be null.
    char *cubin_bytes;

    // These two say whether a fatbin has been seen already.
    uint64_t hash;
    unsigned architecture; // The one that the code was chosen for.
};

// A zeroed library is empty.
struct library {
    const struct executable *executable; // Source files are found through it. Without one, none is read.
    VEC(struct package *) packages;
    VEC(struct package *) retired;
    VEC(struct symbols *) units; // Those of all the packages.
    struct number_map unit_of_module;
};

// Picks the code that suits the architecture, and parses it. With `resources_only`, no PTX is parsed. A fatbin that is
// of no use still gives a package, which says why.
const struct package *library_add(struct library *library, struct bytes fatbin, unsigned architecture,
                                  bool resources_only);
// The same for code that nvcc may not have made.
const struct package *library_add_made_by(struct library *library, struct bytes fatbin, unsigned architecture,
                                          bool resources_only, enum producer producer);
struct symbols *library_symbols(const struct library *library, const struct ptx_module *module);
// Frees the cubins, for a reader that launches nothing.
void library_drop_machine_code(struct library *library);
// Empties the library, but keeps its symbols valid until it is released.
void library_retire(struct library *library);
void library_release(struct library *library);

// Gives the architecture that suits a fatbin best, given the one chosen for those before it, or zero for the first.
unsigned library_choose_architecture(struct bytes fatbin, unsigned so_far);

// What the program has compiled as it ran. It is null unless there is an executable that can be run.
struct supplies *library_supplies(const struct library *library);
