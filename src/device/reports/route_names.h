// Writes out, as the user would, the element that a route leads to from one variable.
#pragma once

#include "device/reports/access_routes.h"
#include "engine/threads.h"

// The access that is to be named, and the stopped thread and call whose variables are read.
struct naming {
    struct thread thread;
    struct call_frame call;
    uint64_t address;
    uint32_t size;
    struct arena *arena;
};

struct route_name {
    const char *text; // Null if the route does not lead to the address. It is the arena's.
    uint64_t pointer; // Where the last leg starts.
    bool fits_types;  // The route's index and the access's size are just those of the element's type.
};

// The route starts from the variable's register or, if it starts from a symbol, lies in the variable's memory.
struct route_name name_route(const struct naming *naming, const struct variable *variable, struct access_route route);

// The object that a variable is, refers to or points at.
struct typed_place {
    const char *name;
    const struct type *type;
    uint64_t address;
    bool is_pointer;
};

struct place_part {
    const char *name; // Null if the place has no such part.
    uint64_t size;
    bool is_beyond_pointee; // It is reached by indexing a pointer.
    const struct type *type;
};

// Gives false unless the variable is in memory, or is a pointer or a reference that has a value.
bool find_typed_place(const struct naming *naming, const struct variable *variable, struct typed_place *place);
// Names the largest part of the place that starts at an address and has at most `size` bytes.
struct place_part name_place_part(struct arena *arena, struct typed_place place, uint64_t address, uint64_t size);
