// The kernels that need Blackwell.
#include "cases.cuh"
#include "instructions.cuh"

#include "tensor_memory.cuh"
