// A small project's tests, for CTest and for compute-sanitizer's options. Each argument names something to do.
#include <string>

constexpr int COUNT = 32;
constexpr int Limit = COUNT;  // With this name, a line of the kernel looks like one of the defects that CTest counts.

template <int FIRST, int STEP>
__global__ void fill(int *values)
{
    int i = FIRST + STEP * threadIdx.x;
    values[i] = i == Limit ? 0 : i;
}

__global__ void collide(int *values)
{
    values[0] = threadIdx.x;  // @collide
}

// One stream allocates and frees, and the other waits for neither.
static void misuse_stream_ordered_memory()
{
    cudaStream_t owner, user;
    cudaStreamCreateWithFlags(&owner, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&user, cudaStreamNonBlocking);

    int *values;
    cudaMallocAsync(&values, COUNT * sizeof(int), owner);
    fill<0, 1><<<1, COUNT, 0, user>>>(values);  // @early_use
    cudaFreeAsync(values, owner);               // @early_free
    cudaDeviceSynchronize();
}

int main(int count, char **arguments)
{
    int *values;
    cudaMalloc(&values, COUNT * sizeof(int));

    int status = 0;
    for (int i = 1; i < count; i++) {
        std::string job = arguments[i];
        if (job == "clean")
            fill<0, 1><<<1, COUNT>>>(values);
        else if (job == "overrun")
            fill<1, 1><<<1, COUNT>>>(values);
        else if (job == "race")
            collide<<<1, COUNT>>>(values);
        else if (job == "bad-call")
            cudaSetDevice(-1);
        else if (job == "stream-ordered")
            misuse_stream_ordered_memory();
        else if (job == "leak")
            values = nullptr;
        else if (job == "skip")
            status = 77;
    }

    cudaFree(values);
    return status;
}
