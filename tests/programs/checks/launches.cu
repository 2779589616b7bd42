// Launches with bad arguments, or that CUDA turns down. Usage: launches arguments|rejected|sound.
// Each bad launch is on a marked line.
// nvcc: -lcuda --extended-lambda
#include <cuda.h>
#include <string>

#ifdef __CUDA_ARCH__
#define ON_DEVICE(device, host) device
#else
#define ON_DEVICE(device, host) host
#endif

struct ON_DEVICE(__align__(16), ) Vector {
    float x, y, z, w;
};

struct Settings {
    int steps;
    Vector gravity;
};

struct Range {
    ON_DEVICE(int first; int last, int last; int first);
};

struct Job : Range {
    double weight;
};

struct Scale {
    ON_DEVICE(float, double) factor;
    double offset;
};

struct Tagged {
    int value;
    ON_DEVICE(, int tag;)
};

struct Empty {
};

struct Mixed : Empty {
    char letter;
    Empty nothing;
    unsigned low : 3, high : 9;
    union {
        float real;
        long whole;
    };
    static constexpr int LIMIT = 4;
};

__global__ void fall(int *out, Settings settings)
{
    *out = settings.steps;
}

static __global__ void work(int *out, Job job)
{
    *out = job.first;
}

template <typename... Values> __global__ void take(int *out, Values... values)
{
    *out = sizeof...(values);
}

template <typename Function> __global__ void call(int *out, Function function, int after)
{
    *out = function() + after;
}

__global__ void store(int *out, int value)
{
    *out = value;
}

__global__ void __launch_bounds__(64) bounded(int *out)
{
}

void launch_packed(int *out, size_t size)
{
    struct {
        int *out;
        int value;
    } packed = {out, 1};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    CUfunction function;
    cudaGetFuncBySymbol(&function, (void *)store);
    cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra);                   // @packed
}

void pass_bad_arguments(int *out)
{
    cudaLaunchConfig_t one_thread = {1, 1};
    fall<<<1, 1>>>(out, {});                                                            // @aligned
    work<<<1, 1>>>(out, {});                                                            // @reordered
    take<<<1, 1>>>(out, 'a', Scale{});                                                  // @retyped
    cudaLaunchKernelEx(&one_thread, take<Tagged>, out, Tagged{});                       // @extended
    launch_packed(out, sizeof out);
}

void be_rejected(int *out)
{
    cudaLaunchConfig_t too_wide = {1, 2048};
    store<<<1, 2048>>>(out, 1);                                                         // @wide_block
    store<<<0, 1>>>(out, 1);                                                            // @empty_grid
    store<<<dim3(1, 70000), 1>>>(out, 1);                                               // @tall_grid
    store<<<1, 1, 100000>>>(out, 1);                                                    // @much_shared
    bounded<<<1, 128>>>(out);                                                           // @past_bounds
    cudaLaunchKernelEx(&too_wide, store, out, 1);                                       // @configured
    cudaLaunchKernel((void *)nullptr, 1, 1, nullptr, 0, 0);                             // @no_kernel
    cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20);  // @attribute
    launch_packed(out, 2 * sizeof out);
}

// The host wraps each kind of lambda in a type of its own.
void pass_sound_arguments(int *out)
{
    char letter = 1;
    double real = 2;
    take<<<1, 1>>>(out, Empty{}, true, Mixed{}, (short)1, make_float4(1, 2, 3, 4));
    call<<<1, 1>>>(out, [] __device__ { return 1; }, 1);
    call<<<1, 1>>>(out, [=] __device__ { return letter + real; }, 1);
    call<<<1, 1>>>(out, [] __host__ __device__ { return 1; }, 1);
    call<<<1, 1>>>(out, [=] __host__ __device__ { return letter; }, 1);
    call<<<1, 1>>>(out, [=] __host__ __device__ { return real + letter; }, 1);
    launch_packed(out, sizeof out + sizeof(int));
}

int main(int count, char **arguments)
{
    int *out;
    cudaMalloc(&out, sizeof *out);

    std::string name = arguments[1];
    if (name == "arguments")
        pass_bad_arguments(out);
    else if (name == "rejected")
        be_rejected(out);
    else
        pass_sound_arguments(out);
    return cudaDeviceSynchronize() != cudaSuccess;
}
