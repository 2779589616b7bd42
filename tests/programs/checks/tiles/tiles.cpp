// The part of the library that is compiled on its own.
#include <cuda_runtime.h>

namespace tiles {

int *allocate(int count)
{
    void *cells;
    cudaMalloc(&cells, count * sizeof(int));                            // @allocate
    return static_cast<int *>(cells);
}

} // namespace tiles
