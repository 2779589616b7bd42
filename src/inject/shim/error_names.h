// What CUDA's two APIs call their errors.
#pragma once

#include "cuda/status.h"

// A member is null if that API has no such error.
struct error_names {
    int code;
    const char *runtime_name;
    const char *driver_name;
    const char *meaning; // In the driver's words.
};

// Gives no names at all for a code that is not known.
struct error_names error_names_of(enum status status);
