// Launches that a real driver makes hard. The argument names a job, and each job adds twice its index to every
// element.
#include <cuda.h>

#include <cstdio>
#include <cstring>

constexpr int BLOCKS = 4, THREADS = 64, COUNT = BLOCKS * THREADS;

__device__ __noinline__ int twice(int i)
{
    return 2 * i;
}

__device__ int (*chosen)(int);

__global__ void choose()
{
    chosen = twice;
}

// The pointer was made on the GPU, so the virtual GPU finds out only at the call that it cannot follow it.
__global__ void call_chosen(int *values)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] += i;
    values[i] += chosen(i) - i;  // @pointer
}

// The scout has a function of this name, so the driver turns it down.
extern "C" __global__ void warpstep_poll(int *values)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] += 2 * i;  // @clash
}

struct alignas(64) Factor {
    int value;
};

__global__ void scale(int *values, const __grid_constant__ Factor factor)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] += factor.value * i;  // @packed
}

template <class Function> Function *driver_function(const char *name)
{
    void *function;
    cudaGetDriverEntryPointByVersion(name, &function, 12040, cudaEnableDefault);
    return (Function *)function;
}

void launch_packed(int *values)
{
    CUfunction function;
    cudaGetFuncBySymbol(&function, (void *)scale);
    size_t offset, size;
    driver_function<decltype(cuFuncGetParamInfo)>("cuFuncGetParamInfo")(function, 1, &offset, &size);

    char buffer[256] = {};
    Factor factor = {2};
    memcpy(buffer, &values, sizeof values);
    memcpy(buffer + offset, &factor, sizeof factor);
    size += offset;

    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    auto launch = driver_function<decltype(cuLaunchKernel)>("cuLaunchKernel");
    launch(function, BLOCKS, 1, 1, THREADS, 1, 1, 0, nullptr, nullptr, extra);
}

int main(int, char **arguments)
{
    int *values, results[COUNT] = {};
    cudaMalloc(&values, sizeof results);
    cudaMemset(values, 0, sizeof results);

    if (!strcmp(arguments[1], "pointer")) {
        choose<<<1, 1>>>();
        call_chosen<<<BLOCKS, THREADS>>>(values);
    } else if (!strcmp(arguments[1], "clash")) {
        warpstep_poll<<<BLOCKS, THREADS>>>(values);
    } else {
        launch_packed(values);
    }

    cudaError_t status = cudaMemcpy(results, values, sizeof results, cudaMemcpyDeviceToHost);
    int sum = 0;
    for (int result : results)
        sum += result;
    printf("%s: sum %d\n", cudaGetErrorName(status), sum);
}
