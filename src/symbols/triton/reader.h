// Reads a kernel's description, and checks it against the PTX. Only src/symbols/triton includes this.
#pragma once

#include "symbols/triton/description.h"

// `json` is the comment's text. What the kernel is given lives in the arena. After an error, it must not be used.
MUST_CHECK struct error *read_triton_description(struct bytes json, const struct ptx_function *function,
                                                 struct arena *arena, struct triton_kernel *kernel);
