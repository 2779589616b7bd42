// Finds the function that some host code belongs to, and tells the user's own from those that nvcc makes up.
#pragma once

#include "base/map.h"
#include "symbols/entries.h"

struct host_function_range;

// The functions of one compilation unit. Set `unit`, and zero the rest. They are read when they are first needed.
struct host_functions {
    Dwarf_Die *unit;
    bool is_read;
    VEC(struct host_function_range) ranges;
    struct name_map kernels;     // The entries of the launch stubs, by their kernels' qualified names.
    struct number_map launchers; // By entry offset.
    struct arena arena;
};

struct host_function {
    bool is_users;       // It does not merely stand in for a kernel or a device function.
    unsigned first_line; // Zero if it is not known.
};

// Describes the function whose line, in the file, the code at the address is on. It may be an inlined one. Code that is
// in no function counts as the user's.
struct host_function host_function_at(struct host_functions *functions, Dwarf_Addr address, const char *file);

void host_functions_release(struct host_functions *functions);
