// What the host's DWARF says of a .cu file. The host's compiler saw the same source with the same -D and -I flags, and
// records more of it than the device's does.
#pragma once

#include "base/memory.h"
#include "symbols/types.h"

// A typedef or a variable at namespace scope.
struct host_declaration {
    const char *name, *path;
    unsigned line;
    const struct type *type; // Null unless it is a constant number whose value is recorded.
    uint64_t bits;
};

// A zeroed unit says nothing. Its strings are in the arena that it was read with.
struct host_unit {
    const char *folder;   // The one that the compiler ran in.
    const char *standard; // The value of __cplusplus.
    VEC(const char *) files;
    VEC(struct host_declaration) declarations;
};

// `main_file` is the path that nvcc was given. Nothing is read unless exactly one of the binary's units fits it.
void host_unit_read(struct host_unit *unit, const char *binary, const char *main_file, struct arena *arena);
void host_unit_release(struct host_unit *unit);
