// Makes the stand-in for a GPU write a core dump, as a driver would have by the time that the program waits. The dump
// is a recorded one, which RECORDED_DUMP names.
// nvcc: -Xlinker --wrap=cudaDeviceSynchronize -lcuda
#include <cstdlib>
#include <fstream>

#include <cuda.h>

extern "C" cudaError_t __real_cudaDeviceSynchronize();

extern "C" cudaError_t __wrap_cudaDeviceSynchronize()
{
    static bool has_dumped;
    char path[1024];
    size_t size = sizeof path;
    if (!has_dumped && cuCoredumpGetAttributeGlobal(CU_COREDUMP_FILE, path, &size) == CUDA_SUCCESS)
        std::ofstream(path) << std::ifstream(getenv("RECORDED_DUMP")).rdbuf();

    has_dumped = true;
    return __real_cudaDeviceSynchronize();
}
