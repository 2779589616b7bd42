// nvcc: -lcuda
// Waits that nothing can end. The first argument chooses the scenario, and a second, "fixed", repairs it.
#include <cuda.h>

#include <cuda/barrier>
#include <string>
#include <thread>

using block_barrier = cuda::barrier<cuda::thread_scope_block>;

// Each thread's stack is its own, and no atomic operation works there.
__global__ void meet(bool is_fixed)
{
    __shared__ alignas(block_barrier) char shared[sizeof(block_barrier)];
    alignas(block_barrier) char on_stack[sizeof(block_barrier)];
    block_barrier *barrier = reinterpret_cast<block_barrier *>(is_fixed ? shared : on_stack);

    if (threadIdx.x == 0 || !is_fixed)
        init(barrier, blockDim.x);
    __syncthreads();
    barrier->arrive_and_wait();  // @meet
}

__global__ void set_flag(int *flag, int value)
{
    *flag = value;
}

static int *allocate_zero()
{
    int *word;
    cudaMalloc(&word, sizeof(int));
    cudaMemset(word, 0, sizeof(int));
    return word;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

static void await_value(bool is_fixed)
{
    int *flag = allocate_zero();
    cudaDeviceSynchronize();

    cuStreamWaitValue32(new_stream(), (CUdeviceptr)flag, 2, CU_STREAM_WAIT_VALUE_EQ);  // @await
    set_flag<<<1, 1, 0, new_stream()>>>(flag, is_fixed ? 2 : 1);
}

// This is correct. The value comes late, from another thread of the host.
static void await_thread()
{
    int *flag;
    cudaMallocHost(&flag, sizeof(int));
    *flag = 0;
    cuStreamWaitValue32(new_stream(), (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_EQ);

    std::thread([flag] {
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
        __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    }).detach();
}

// This is correct. One stream waits for the end of a long chain of others, each of which waits for the next.
static void await_chain()
{
    constexpr int LINKS = 20;
    CUdeviceptr count = (CUdeviceptr)allocate_zero();
    cudaDeviceSynchronize();
    cuStreamWaitValue32(new_stream(), count, LINKS, CU_STREAM_WAIT_VALUE_EQ);

    for (int link = LINKS; link > 0; link--) {
        cudaStream_t stream = new_stream();
        cuStreamWaitValue32(stream, count, link - 1, CU_STREAM_WAIT_VALUE_GEQ);
        cuStreamWriteValue32(stream, count, link, 0);
    }
}

int main(int count, char **arguments)
{
    std::string scenario = arguments[1];
    bool is_fixed = count > 2;
    if (scenario == "barrier")
        meet<<<1, 64>>>(is_fixed);
    else if (scenario == "chain")
        await_chain();
    else if (scenario == "value")
        await_value(is_fixed);
    else
        await_thread();
    return cudaDeviceSynchronize() != cudaSuccess;
}
