// The virtual GPU. The shim replaces CUDA inside the program and sends each call here, device memory lies in the pool,
// and the engine runs every block.
#pragma once

#include "device/backend.h"

extern const struct backend virtual_backend;
