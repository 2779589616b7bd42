// One bug in each kernel. Usage: bugs NAME [fixed]. The line that is marked with the name is where it is reported.
#include <cassert>
#include <cstdio>
#include <cuda_pipeline.h>
#include <cstring>
#include <string>

#define ALL 0xffffffffu

struct Particle {
    char tag;
    float mass;
    int cells[2];
};

__device__ int ticket, lock_word;
__constant__ int limits[4];

__device__ __noinline__ void fill(int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = i;                                                  // @local_neighbour
}

__global__ void local_neighbour(int *data, bool fixed)
{
    int first[4], second[4], third[4];
    fill(first, 4), fill(third, 4), fill(second, fixed ? 4 : 5);
    data[threadIdx.x] = first[0] + second[1] + third[2];
}

__global__ void member_overrun(int *data, bool fixed)
{
    Particle *particles = (Particle *)data;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        particles[fixed ? 63 : 64].cells[1] = 1;                        // @member_overrun
}

__global__ void before_start(int *data, bool fixed)
{
    int t = threadIdx.x;
    data[128 + t] = t || !fixed ? data[t - 1] : 0;                      // @before_start
}

__global__ void constant_overrun(int *data, bool fixed)
{
    data[threadIdx.x] = limits[threadIdx.x % (fixed ? 4 : 5)];          // @constant_overrun
}

__global__ void misaligned(int *data, bool fixed)
{
    data[64 + threadIdx.x] = *(int *)((char *)data + (fixed ? 4 : 2));  // @misaligned
}

__global__ void null_pointer(int *data, bool fixed)
{
    int *missing = fixed ? data : nullptr;
    missing[threadIdx.x + 3] = 1;                                       // @null_pointer
}

__global__ void heap_after_free(int *data, bool fixed)
{
    int *cell = (int *)malloc(sizeof *cell);
    *cell = 1;
    if (!fixed)
        free(cell);
    data[threadIdx.x] = *cell;                                          // @heap_after_free
}

__global__ void heap_double_free(int *data, bool fixed)
{
    void *cell = malloc(4);
    free(cell);
    if (!fixed)
        free(cell);                                                     // @heap_double_free
}

__global__ void unwritten_global(int *data, bool fixed)
{
    data[threadIdx.x] = data[(fixed ? 64 : 200) + threadIdx.x % 8] * 2; // @unwritten_global
}

__global__ void unwritten_counter(int *data, bool fixed)
{
    atomicAdd(&data[fixed ? 0 : 200], 1);                               // @unwritten_counter
}

__global__ void unwritten_local(int *data, bool fixed)
{
    int bins[8];
    for (int i = 0; i < (fixed ? 8 : 7); i++)
        bins[i] = data[64 + i];
    data[threadIdx.x] = bins[threadIdx.x % 8] + 1;                      // @unwritten_local
}

__global__ void unwritten_copied(int *data, bool fixed)
{
    __shared__ Particle staged[64];
    Particle own;
    own.tag = 'a', own.cells[0] = own.cells[1] = 0;
    if (fixed)
        own.mass = 1;
    staged[threadIdx.x] = own;
    __syncthreads();
    Particle other = staged[63 - threadIdx.x];
    data[threadIdx.x] = other.tag + other.cells[1];
    if (other.mass > 0)                                                 // @unwritten_copied
        data[threadIdx.x]++;
}

__global__ void unassigned_variable(int *data, bool fixed)
{
    int sum;
    if (fixed)
        sum = 0;
    for (int i = 0; i < 4; i++)
        sum += data[64 + i];                                            // @unassigned_variable
    data[threadIdx.x] = sum;
}

__global__ void race_of_lanes(int *data, bool fixed)
{
    __shared__ int cells[64];
    cells[threadIdx.x] = threadIdx.x;
    if (fixed)
        __syncwarp();
    data[threadIdx.x] = cells[threadIdx.x ^ 1];                         // @race_of_lanes
}

__global__ void race_reading_early(int *data, bool fixed)
{
    __shared__ int cells[64];
    cells[threadIdx.x] = threadIdx.x;                                   // @race_reading_early
    if (fixed)
        __syncthreads();
    data[threadIdx.x] = cells[63 - threadIdx.x] + 1;
}

__global__ void race_despite_volatile(int *data, bool fixed)
{
    __shared__ volatile int cells[128];
    int t = threadIdx.x;
    cells[t] = cells[t + 64] = t;
    __syncthreads();
    for (int step = 16; step && t < 32; step /= 2) {
        int sum = cells[t] + cells[t + step];
        if (fixed)
            __syncwarp();
        cells[t] = sum;                                                 // @race_despite_volatile
        if (fixed)
            __syncwarp();
    }
}

__global__ void race_of_values(int *data, bool fixed)
{
    data[0] = fixed ? 7 : threadIdx.x;                                  // @race_of_values
}

__global__ void race_with_atomic(int *data, bool fixed)
{
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    atomicAdd(&count, 1);
    if (fixed)
        __syncthreads();
    data[threadIdx.x] = count;                                          // @race_with_atomic
}

__global__ void race_without_fence(int *data, bool fixed)
{
    if (threadIdx.x)
        return;
    data[blockIdx.x] = blockIdx.x;
    if (fixed)
        __threadfence();
    bool is_last = atomicAdd(&ticket, 1) == gridDim.x - 1;
    __threadfence();
    for (int i = 0; is_last && i < gridDim.x; i++)
        data[100] += data[i];                                           // @race_without_fence
}

__global__ void race_with_narrow_fence(int *data, bool fixed)
{
    if (threadIdx.x)
        return;
    while (atomicCAS(&lock_word, 0, 1)) {
    }
    __threadfence();
    data[0] += 1;                                                       // @race_with_narrow_fence
    fixed ? __threadfence() : __threadfence_block();
    atomicExch(&lock_word, 0);
}

__global__ void race_far_apart(int *data, bool fixed)
{
    for (int i = 0; i < 300; i++) // Long enough for blocks to run ahead on other threads.
        __syncthreads();
    if (threadIdx.x == 0)
        data[blockIdx.x == 90 && !fixed ? 40 : blockIdx.x] = blockIdx.x; // @race_far_apart
}

__global__ void barrier_in_loop(int *data, bool fixed)
{
    for (int i = threadIdx.x; i < (fixed ? 128 : 96); i += 64)
        __syncthreads();                                                // @barrier_in_loop
    data[threadIdx.x] = 1;
}

__global__ void barrier_skipped_first(int *data, bool fixed)
{
    if (threadIdx.x >= 32 || fixed)
        __syncthreads();                                                // @barrier_skipped_first
    data[threadIdx.x] = 1;
    __syncthreads();
}

__global__ void absent_lane(int *data, bool fixed)
{
    int t = threadIdx.x, sum = t;
    if (t < 16)
        sum += __shfl_down_sync(0xffff, sum, 8, fixed ? 16 : 32);       // @absent_lane
    data[t] = sum;
}

__global__ void outside_mask(int *data, bool fixed)
{
    unsigned mask = __ballot_sync(~0u, threadIdx.x % 32 < 16);
    if (threadIdx.x % 32 < (fixed ? 16 : 17))
        __syncwarp(mask);                                               // @outside_mask
}

__global__ void copy_in_flight(int *data, bool fixed)
{
    __shared__ int stages[2][64];
    for (int stage = 0; stage < 2; stage++) {
        __pipeline_memcpy_async(&stages[stage][threadIdx.x], data + stage * 64 + threadIdx.x, sizeof(int));
        __pipeline_commit();
    }
    __pipeline_wait_prior(1);
    __syncthreads();
    int sum = stages[0][63 - threadIdx.x];
    if (fixed)
        __pipeline_wait_prior(0);
    data[128 + threadIdx.x] = sum + stages[1][threadIdx.x];             // @copy_in_flight
}

__global__ void wait_after_barrier(int *data, bool fixed)
{
    __shared__ int tile[64];
    __pipeline_memcpy_async(&tile[threadIdx.x], data + threadIdx.x, sizeof(int));
    __pipeline_commit();
    __syncthreads();
    __pipeline_wait_prior(0);
    if (fixed)
        __syncthreads();
    data[128 + threadIdx.x] = tile[threadIdx.x ^ 1];                    // @wait_after_barrier
}

__global__ void crossed_barriers(int *data, bool fixed)
{
    if (threadIdx.x < 32 && !fixed)
        asm volatile("bar.sync 1, 64;");                                // @crossed_barriers
    asm volatile("bar.sync 2, 64;");
}

__global__ void endless_wait(int *data, bool fixed)
{
    if (threadIdx.x == 63 && fixed)
        atomicExch(&ticket, 1);
    while (!*(volatile int *)&ticket) {}                                // @endless_wait
}

__global__ void failed_assertion(int *data, bool fixed)
{
    assert(fixed || threadIdx.x != 37);                                 // @failed_assertion
}

__global__ void trapped(int *data, bool fixed)
{
    if (!fixed)
        __trap();                                                       // @trapped
}

__device__ int descend(int n) { return n > 300 ? 0 : descend(n + 1) * n % 77; } // @deep_recursion

__global__ void deep_recursion(int *data, bool fixed)
{
    data[threadIdx.x] = descend(threadIdx.x % 2);
}

__global__ void not_a_number(int *data, bool fixed)
{
    float x = threadIdx.x - 8.0f, safe = expf(-200 * x * x) + logf(x * x + 1) + powf(fabsf(x), 3) + tanhf(50 * x);
    float root = sqrtf(fixed ? fabsf(x) : x);                           // @not_a_number
    ((float *)data)[threadIdx.x] = 2 * root + safe;
}

__global__ void infinite(int *data, bool fixed)
{
    float best = -INFINITY, x = threadIdx.x + fixed;
    float ratio = 1 / x;                                                // @infinite
    ((float *)data)[threadIdx.x] = fmaxf(best - 1, ratio) + 1;
}

__global__ void produce(int *data) { data[threadIdx.x] = threadIdx.x + 1; }

__global__ void consume(int *data)
{
    data[64 + threadIdx.x] = data[threadIdx.x];                         // @race_of_streams
}

static void misuse_host(const std::string &name, int *data, bool fixed)
{
    int local[300] = {}, *other;
    cudaStream_t first, second;
    cudaEvent_t done;
    if (name == "race_of_streams" || name == "race_with_copy") {
        cudaStreamCreate(&first), cudaStreamCreate(&second), cudaEventCreate(&done);
        produce<<<1, 64, 0, first>>>(data);
        cudaEventRecord(done, first);
        if (fixed)
            cudaStreamWaitEvent(second, done);
    }
    if (name == "race_of_streams")
        consume<<<1, 64, 0, second>>>(data);
    if (name == "race_with_copy")
        cudaMemcpyAsync(local, data, 256, cudaMemcpyDeviceToHost, second); // @race_with_copy
    if (name == "read_too_soon") {
        cudaMallocManaged(&other, 64 * sizeof *other);
        produce<<<1, 64>>>(other);
        if (fixed)
            cudaDeviceSynchronize();
        printf("%d\n", other[5]);                                       // @read_too_soon
    }
    if (name == "reuse_too_soon") {
        cudaStreamCreate(&first), cudaEventCreate(&done), cudaMallocHost(&other, 256);
        cudaMemcpyAsync(data, other, 256, cudaMemcpyHostToDevice, first);
        cudaEventRecord(done, first);
        local[0] = other[1];
        while (fixed && cudaEventQuery(done) == cudaErrorNotReady)
            continue;
        other[2] = local[0] + 1;                                        // @reuse_too_soon
    }
    if (name == "free_too_soon") {
        cudaStreamCreate(&first), cudaStreamCreate(&second), cudaMallocAsync(&other, 256, first);
        produce<<<1, 64, 0, first>>>(other);
        cudaFreeAsync(other, fixed ? first : second);                   // @free_too_soon
    }
    if (name == "long_copy")
        cudaMemcpy(data, local, fixed ? 1024 : 1028, cudaMemcpyHostToDevice); // @long_copy
    if (name == "swapped_copy")
        cudaMemcpy(fixed ? data : local, fixed ? local : data, 4, cudaMemcpyHostToDevice); // @swapped_copy
    if (name == "no_such_device")
        cudaSetDevice(fixed ? 0 : 9);                                   // @no_such_device
    if (name == "device_pointer")
        printf("%d\n", fixed ? local[3] : data[3]);                     // @device_pointer
    if (name == "double_free" || name == "leak")
        cudaMalloc(&other, 40);                                         // @leak
    if (name == "double_free" || (name == "leak" && fixed))
        cudaFree(other);
    if (name == "double_free" && !fixed)
        cudaFree(other);                                                // @double_free
}

#define KERNEL(name, blocks) {#name, name, blocks}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*kernel)(int *, bool);
        int blocks;
    } kernels[] = {
        KERNEL(local_neighbour, 1), KERNEL(member_overrun, 1), KERNEL(before_start, 1), KERNEL(constant_overrun, 1),
        KERNEL(misaligned, 1), KERNEL(null_pointer, 1), KERNEL(heap_after_free, 1), KERNEL(heap_double_free, 1),
        KERNEL(unwritten_global, 1), KERNEL(unwritten_counter, 1), KERNEL(unwritten_local, 1),
        KERNEL(unwritten_copied, 1), KERNEL(unassigned_variable, 1), KERNEL(race_of_lanes, 1),
        KERNEL(race_despite_volatile, 1), KERNEL(race_of_values, 2), KERNEL(race_with_atomic, 1),
        KERNEL(race_without_fence, 50), KERNEL(race_with_narrow_fence, 4), KERNEL(race_far_apart, 100),
        KERNEL(barrier_in_loop, 1), KERNEL(barrier_skipped_first, 1), KERNEL(absent_lane, 1),
        KERNEL(crossed_barriers, 1), KERNEL(endless_wait, 1), KERNEL(failed_assertion, 1), KERNEL(trapped, 1),
        KERNEL(deep_recursion, 1), KERNEL(not_a_number, 1), KERNEL(infinite, 1), KERNEL(race_reading_early, 1),
        KERNEL(outside_mask, 1), KERNEL(copy_in_flight, 1), KERNEL(wait_after_barrier, 1)};
    int *data;
    bool fixed = count > 2;
    cudaMalloc(&data, 256 * sizeof *data);                              // @allocation
    cudaMemset(data, 0, 200 * sizeof *data);
    if (fixed)
        cudaDeviceSetLimit(cudaLimitStackSize, 32768);
    produce<<<1, 1>>>(data + 199);
    for (const auto &entry : kernels)
        if (strstr(arguments[1], entry.name))
            entry.kernel<<<entry.blocks, 64>>>(data, fixed);            // @launch
    misuse_host(arguments[1], data, fixed);
    bool failed = cudaDeviceSynchronize() || strcmp(arguments[1], "fail") == 0;
    cudaFree(data);
    return failed;
}
