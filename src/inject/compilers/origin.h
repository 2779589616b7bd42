// Tells whose code something is by the file that it was loaded from.
#pragma once

#include "protocol/producers.h"

// Gives PRODUCER_NVCC unless the file is one of PyTorch's, CuPy's or NVIDIA's libraries.
enum producer producer_of_file(const char *path);

// The same for the file that holds an address. In a program that has PyTorch, any other library is taken for an
// extension.
enum producer producer_at(const void *address);
