// Kernels whose blocks a GPU and the CPU must share without any block taking effect twice. The argument picks one.
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>

constexpr int BLOCKS = 40, THREADS = 64, COUNT = BLOCKS * THREADS;

struct Options {
    short step;
    double weight;
    const int *table;
};

__device__ unsigned long long total = 5;
__constant__ int offsets[4];

__device__ int weigh(int value, const Options &options)
{
    int weighed = value * options.weight;
    return weighed; // @weighed
}

__global__ void tally(int *values, int *mapped, Options options)
{
    __shared__ int tile[THREADS];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    signed char small = -(i % 100);
    float ratio = i / 8.0f;
    int history[2] = {i, values[i]};
    tile[threadIdx.x] = options.table[i % 4] + offsets[i % 4] + i;
    __syncthreads();
    int added = weigh(tile[THREADS - 1 - threadIdx.x], options) + options.step;
    values[i] += added + small * 0 + (int)ratio * 0 + history[i % 2] * 0; // @add
    atomicAdd(&total, added);
    if (threadIdx.x == 0) {
        mapped[blockIdx.x] += 1;
        if (blockIdx.x % 10 == 0)
            printf("block %d\n", blockIdx.x);
    }
}

__global__ void take_tickets(int *values, int *next)
{
    int ticket = atomicAdd(next, 1);
    values[ticket] += 1; // @ticket
}

__global__ void overrun(int *values, int *limit)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[blockIdx.x == 31 ? i + COUNT : i] = *limit; // @overrun
}

__global__ void in_step(int *values)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = i;
    cooperative_groups::this_grid().sync();
    int opposite = values[gridDim.x * blockDim.x - 1 - i];
    values[COUNT / 2 + i] = opposite; // @opposite
}

__global__ void meet(int *values, int *arrived)
{
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        while (atomicAdd(arrived, 0) < gridDim.x)
            continue;
        values[blockIdx.x] = atomicAdd(arrived, 0); // @met
    }
}

__device__ int *kept;

__global__ void keep(int value)
{
    kept = (int *)malloc(sizeof(int));
    *kept = value; // @keep
}

__global__ void use_kept(int *values)
{
    values[0] = *kept;
    free(kept);
}

__global__ void depend_on_device(int *values)
{
    unsigned long long launch;
    asm volatile("mov.u64 %0, %%gridid;" : "=l"(launch));
    __syncthreads();
    values[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x < 3 ? 7 + launch * 0 : clock(); // @launch
}

__global__ void count_for_ever(int *values)
{
    for (int round = 0;; round++)
        values[threadIdx.x] = round; // @round
}

__global__ void await(volatile int *flag)
{
    while (!*flag)
        continue;
}

void keep_busy(int *values, int *counter, int *table, volatile int *flag)
{
    await<<<1, 1>>>(flag);
    *flag = 1; // @busy
    take_tickets<<<BLOCKS, THREADS>>>(values, counter);
}

void capture(int *values, int *counter, int *table)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    take_tickets<<<BLOCKS, THREADS, 0, stream>>>(values, counter);
    cudaStreamEndCapture(stream, &graph); // @capture
    cudaGraphInstantiateWithFlags(&ready, graph, 0);
    cudaGraphLaunch(ready, stream);
}

int main(int argc, char **argv)
{
    int *values, *counter, *mapped, *table;
    static int results[COUNT];
    const int small[4] = {3, 1, 4, 1};
    cudaMalloc(&counter, sizeof(int));
    cudaMalloc(&table, sizeof small);
    cudaMalloc(&values, sizeof results); // Last, so that a GPU puts nothing after it.
    cudaHostAlloc(&mapped, BLOCKS * sizeof(int), cudaHostAllocMapped);
    memset(mapped, 0, BLOCKS * sizeof(int));
    cudaMemcpy(table, small, sizeof small, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(offsets, small, sizeof small);
    cudaMemset(counter, 0, sizeof(int));
    const char *job = argv[1];
    cudaMemset(values, 0, sizeof results - (strcmp(job, "unwritten") ? 0 : sizeof(int)));
    void *arguments[] = {&values};
    if (!strcmp(job, "tally") || !strcmp(job, "unwritten"))
        for (int step = 1; step <= 2; step++)
            tally<<<BLOCKS, THREADS>>>(values, mapped, Options{(short)step, 2.0, table}); // @launch_tally
    else if (!strcmp(job, "tickets"))
        take_tickets<<<BLOCKS, THREADS>>>(values, counter);
    else if (!strcmp(job, "overrun"))
        overrun<<<BLOCKS, THREADS>>>(values, table);
    else if (!strcmp(job, "cooperative"))
        cudaLaunchCooperativeKernel((void *)in_step, 4, THREADS, arguments);
    else if (!strcmp(job, "meet"))
        meet<<<4, THREADS>>>(values, counter);
    else if (!strcmp(job, "heap"))
        keep<<<1, 1>>>(42), use_kept<<<1, 1>>>(values);
    else if (!strcmp(job, "device"))
        depend_on_device<<<4, 256>>>(values);
    else if (!strcmp(job, "for_ever"))
        count_for_ever<<<2, THREADS>>>(values);
    else if (!strcmp(job, "busy"))
        keep_busy(values, counter, table, mapped);
    else if (!strcmp(job, "capture"))
        capture(values, counter, table);
    else if (!strcmp(job, "long_copy"))
        take_tickets<<<1, 1>>>(values, counter), cudaMemcpy(results, table, sizeof small + 4, cudaMemcpyDeviceToHost); // @copy
    cudaError_t status = cudaDeviceSynchronize();
    unsigned long long device_total = 0, sum = 0, marks = 0; // @results
    cudaMemcpy(results, values, sizeof results, cudaMemcpyDeviceToHost);
    cudaMemcpyFromSymbol(&device_total, total, sizeof total);
    for (int i = 0; i < COUNT; i++)
        sum += results[i], marks += i < BLOCKS ? mapped[i] : 0;
    printf("%s: sum %llu, total %llu, marks %llu\n", cudaGetErrorName(status), sum, device_total, marks);
}
