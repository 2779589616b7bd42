// Says where an object of the selected host frame is, and what the device would call its type.
#pragma once

#include "base/error.h"
#include "symbols/types.h"

struct debugger;

// If the device does not know the type, it is an array of bytes.
MUST_CHECK struct error *host_locate(struct debugger *debugger, const char *expression, struct arena *arena,
                                     uint64_t *address, const struct type **type);
// Here a pointer stands for what it points to, and an integer for the `void` at that address. If the device does not
// know the type, it is a struct with no members, so that nothing takes its bytes for numbers.
MUST_CHECK struct error *host_locate_pointee(struct debugger *debugger, const char *expression, struct arena *arena,
                                             uint64_t *address, const struct type **type);

// The type of that name in any of the device's code, or null.
const struct type *host_find_device_type(struct debugger *debugger, const char *name, struct arena *arena);
